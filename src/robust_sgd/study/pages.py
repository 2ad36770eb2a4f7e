"""What can be asked for by name besides tables and figures: the notes, the report and the docs."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from robust_sgd.study import layout

DOCS_STAMP = layout.STAMPS / "docs.json"


@dataclass(frozen=True)
class Page:
    name: str
    title: str
    outputs: list[Path]
    shown: list[Path]
    experiments: ClassVar[tuple[str, ...]] = ()
    reads: ClassVar[tuple[str, ...]] = ()


@dataclass(frozen=True)
class Note(Page):
    source: Path

    @property
    def page(self) -> Path:
        return self.outputs[0]

    @property
    def verdicts(self) -> Path:
        return self.outputs[1]


def notes() -> list[Note]:
    found = []
    for source in sorted(layout.HOME.glob("notes/*.py")):
        page = layout.NOTES / f"{source.stem}.html"
        heading = re.search(r"^# # (.+)", source.read_text("utf-8-sig"), re.MULTILINE)
        name = "note-" + source.stem.lstrip("0123456789_").replace("_", "-")
        outputs = [page, page.with_suffix(".json")]
        found.append(Note(name, heading[1] if heading else name, outputs, [page], source))
    return found


def pages() -> dict[str, Page]:
    found: list[Page] = [*notes()]
    if Path.cwd() == layout.HOME:  # elsewhere, a README is the user's own
        found.append(
            Page("docs", "The results that the docs quote", [DOCS_STAMP], [Path("docs/results.md")])
        )
    found.append(Page("report", "Everything on one page", [layout.REPORT], [layout.REPORT]))
    return {page.name: page for page in found}
