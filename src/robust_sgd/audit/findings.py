"""What an audit finds, its advice, and how both are shown to a person or a script."""

import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from robust_sgd.common.files import HOME, Workspace
from robust_sgd.common.messages import print_columns


@dataclass
class Audit:
    workspace: Workspace
    command: Callable[..., str]
    """The function that formats a command to suggest."""
    faults: list[dict[str, str]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """What is worth knowing but is no fault. The JSON output calls these "notes"."""
    not_computed: list[str] = field(default_factory=list)
    checked: dict[str, int] = field(default_factory=dict)
    provenance: list[dict[str, object]] = field(default_factory=list)
    recomputed: list[dict[str, object]] = field(default_factory=list)
    all_readable: bool = True
    """Whether every record could be read."""

    def count(self, kind: str, more: int = 1) -> None:
        if more:
            self.checked[kind] = self.checked.get(kind, 0) + more

    def report(self, file: Path, where: str, what: str, mend: str) -> None:
        """Note a fault at `where`, which is the cell, run or line of the file, if any."""
        name = str(self.workspace.relative(file))
        self.faults.append({"file": name, "where": where, "what": what, "mend": mend})

    def republish(self, name: str) -> str:
        return f"{self.command('reproduce', name, '--retrain')} && {self.command('publish', name)}"

    def undo(self, file: Path) -> str:
        """Advise on an edited file. A command that restores it could discard other work."""
        root = self.workspace.root if file.is_relative_to(self.workspace.root) else HOME
        elsewhere = [] if Path.cwd() == root else ["-C", str(root)]
        history = ["git", *elsewhere, "log", "--patch", "--", str(file.relative_to(root))]
        return f"undo the edit, which git diff or {shlex.join(history)} shows"


def print_json(audit: Audit) -> None:
    found = {
        "ok": not audit.faults,
        "problems": audit.faults,
        "notes": audit.remarks,
        "not_computed": audit.not_computed,
        "checked": dict.fromkeys(("records", "tables", "figures", "documents"), 0) | audit.checked,
        "provenance": audit.provenance,
        "recomputed": audit.recomputed,
    }
    print(json.dumps(found, indent=2))


def origin_row(origin: dict[str, object]) -> list[object]:
    commit = str(origin["commit"] or "none")[:12]
    return [
        *(origin[key] for key in ("experiment", "records", "engine")),
        f"{commit} with edits" if origin["dirty"] else commit,
        "changed since" if origin["training_code_changed"] else "matches today's",
    ]


def print_text(audit: Audit) -> None:
    if audit.provenance:
        header = ("PUBLISHED", "RECORDS", "ENGINE", "COMMIT", "TRAINING CODE")
        print_columns(header, map(origin_row, audit.provenance))
    for each in audit.recomputed:
        print("Recomputed {experiment} {run}: {new} against {published}, {rerun}.".format(**each))
    for remark in audit.remarks:
        print(remark)
    if audit.not_computed:
        names = ", ".join(audit.not_computed)
        print(f"Results that are not computed here, which is no failure: {names}.")
    for fault in audit.faults:
        place = ", ".join(filter(None, [fault["file"], fault["where"]]))
        print(f"PROBLEM {place}: {fault['what']}\n  To mend: {fault['mend']}")
    checked = ", ".join(f"{count} {kind}" for kind, count in audit.checked.items()) or "nothing"
    print(f"Checked {checked}. Problems: {len(audit.faults) or 'none'}.")
