"""A stamp says what a job made on this machine, with which code and from which local files.

Without it a fresh clone would look up to date, and so would a table that git or an editor changed.
A job is given a token, and writes it into its stamp. The token holds a digest of the job's code.
It stays the same only while the outputs are as the job left them, so Snakemake mends an edit.
"""

from collections.abc import Iterable
from pathlib import Path

from pydantic import Field

from robust_sgd.common.fields import Frozen
from robust_sgd.common.files import write_atomically
from robust_sgd.common.workspace import Workspace
from robust_sgd.reporting.origins import Digests, file_digests


class Stamp(Frozen):
    token: str = ""
    inputs: Digests = Field(default={})
    outputs: Digests = Field(default={})

    @property
    def code(self) -> str:
        return self.token.partition("-")[0]


def read_stamp(path: Path) -> Stamp:
    """An empty one if it is missing or damaged."""
    try:
        return Stamp.model_validate_json(path.read_bytes())
    except (OSError, ValueError):
        return Stamp()


def write_stamp(
    workspace: Workspace,
    path: Path,
    token: str,
    outputs: Iterable[Path],
    inputs: Iterable[Path] = (),
) -> None:
    made, read = file_digests(workspace, outputs), file_digests(workspace, inputs)
    write_atomically(path, Stamp(token=token, inputs=read, outputs=made).model_dump_json(indent=1))


def next_token(workspace: Workspace, path: Path, code: str) -> str:
    """What to give to the job whose stamp is at `path`. It changes no file."""
    if not path.exists():
        return code
    stamp = read_stamp(path)
    outputs = [workspace.root / name for name in stamp.outputs]
    if stamp.code == code and file_digests(workspace, outputs) == stamp.outputs:
        return stamp.token
    return f"{code}-{path.stat().st_mtime_ns}"
