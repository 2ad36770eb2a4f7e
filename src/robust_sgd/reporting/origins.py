"""What each table and figure was made from: settings and other files.

The workflow remakes an output when that changes, and writes it to `results/origins/` with the
output's own digest. So the audit can tell an outdated or edited output, in a fresh clone too. It
holds no digest of code, so that an edit which changes no result changes no tracked file.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from pydantic import Field

from robust_sgd.common.digests import content_digest
from robust_sgd.common.fields import Frozen
from robust_sgd.common.files import write_atomically
from robust_sgd.common.workspace import HOME, Workspace

Digests = dict[str, str]


class Origin(Frozen):
    settings: Digests = Field(default={})
    """By experiment."""
    inputs: Digests = Field(default={})
    """By file."""
    outputs: Digests = Field(default={})
    trials: Digests = Field(default={})
    """By convex grid, a digest of its first seed's results."""
    passages: dict[str, list[str]] = Field(default={})
    """By page of the docs, the names of its generated passages."""

    def write(self, path: Path) -> None:
        write_atomically(path, self.model_dump_json(indent=1, exclude_defaults=True) + "\n")


def read_origin(path: Path) -> Origin | None:
    """None if it is missing or damaged: then it vouches for nothing."""
    try:
        return Origin.model_validate_json(path.read_text("utf-8-sig"))
    except (OSError, ValueError):
        return None


def file_digest(file: Path) -> str:
    """The digest of a text is the same whatever its line ends."""
    if file.suffix in (".png", ".pdf"):
        return hashlib.sha256(file.read_bytes()).hexdigest()[:12]
    return content_digest(file)


def name_of(workspace: Workspace, file: Path) -> str:
    """Its path from the working folder or from the installed files, whichever lies nearer."""
    names = workspace.relative(file), Workspace(HOME).relative(file)
    return min(names, key=lambda name: len(name.parts)).as_posix()


def file_digests(workspace: Workspace, files: Iterable[Path]) -> Digests:
    return {name_of(workspace, file): file_digest(file) for file in files if file.exists()}
