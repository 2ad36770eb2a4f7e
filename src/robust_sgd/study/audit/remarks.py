"""What an audit finds."""

import os
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Problem:
    file: str
    where: str
    """The cell, run or line."""
    what: str
    mend: str


@dataclass
class Audit:
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    not_computed: list[str] = field(default_factory=list)
    checked: dict[str, int] = field(default_factory=dict)
    provenance: list[dict[str, object]] = field(default_factory=list)
    recomputed: list[dict[str, object]] = field(default_factory=list)

    def count(self, kind: str) -> None:
        self.checked[kind] = self.checked.get(kind, 0) + 1

    def report(self, file: Path, where: str, what: str, mend: str) -> None:
        inside = file.resolve().is_relative_to(Path.cwd())
        self.problems.append(
            Problem(os.path.relpath(file) if inside else str(file), where, what, mend)
        )
