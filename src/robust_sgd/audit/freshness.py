"""The general check: each output is as its job left it, and was made from what is here now."""

from collections.abc import Collection, Iterable
from pathlib import Path

from robust_sgd.audit.remarks import Audit
from robust_sgd.common.workspace import HOME
from robust_sgd.reporting.origins import Digests, Origin, file_digests, read_origin
from robust_sgd.reporting.stamps import read_stamp


def differing(then: Digests, now: Digests) -> list[str]:
    return [key for key in {**then, **now} if then.get(key) != now.get(key)]


def check_origin(audit: Audit, file: Path, now: Origin, outputs: list[Path], mend: str) -> bool:
    """`file` holds the origin of the `outputs`. Returns whether all of it still holds."""
    faults, workspace = len(audit.faults), audit.workspace
    if not (then := read_origin(file)):
        audit.report(file, "", "it is missing or damaged, so nothing vouches for its outputs", mend)
        return False
    origin = workspace.relative(file)
    for name in differing(then.outputs, file_digests(workspace, outputs)):
        audit.report(workspace.root / name, "", f"it is not the file that {origin} describes", mend)
    if names := differing(then.settings, now.settings):
        what = "it is outdated: it was made under other settings or data than today's"
        audit.report(outputs[0], ", ".join(names), what, mend)
    for name in differing(then.inputs, now.inputs):
        source = workspace.root / name if (workspace.root / name).exists() else HOME / name
        audit.report(
            outputs[0], "", f"it is outdated: it was not made from {name} as it is now", mend
        )
        if not any(fault.file == str(workspace.relative(source)) for fault in audit.faults):
            audit.report(source, "", f"it changed after {outputs[0].name} was made from it", mend)
    return len(audit.faults) == faults


def changed_since(audit: Audit, stamp: Path, outputs: Iterable[Path]) -> list[Path]:
    """The outputs that are not as their job left them on this machine."""
    made = read_stamp(stamp)
    now = file_digests(audit.workspace, outputs)
    return [audit.workspace.root / name for name in now if made.outputs.get(name) != now[name]]


def check_untracked(audit: Audit, stamp: Path, outputs: Iterable[Path], mend: str) -> None:
    """PDFs, notes and the report are made on each machine, so their stamps vouch for them."""
    for file in changed_since(audit, stamp, outputs):
        audit.report(file, "", "it is not the file that the workflow wrote", mend)


def check_local_records(audit: Audit, stamp: Path, used: Collection[Path], remake: str) -> None:
    read = read_stamp(stamp).inputs
    for name, digest in file_digests(audit.workspace, used).items():
        if read.get(name, digest) != digest:
            file = audit.workspace.root / name
            what = "it changed after a table was made from it"
            audit.report(file, "", what, f"{audit.remove(file)}; {remake}")
