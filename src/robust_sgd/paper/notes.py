"""The notes in `notes/`, which check the sources' formal statements."""

import re
from dataclasses import dataclass
from pathlib import Path

from robust_sgd.common.digests import content_digest, files_digest, text_digest
from robust_sgd.common.files import HOME, TEMPLATES, Workspace

NOTE_CODE = ("convex", "common", "analysis/style", "study/convex_methods", "paper/checks")
"""The code that the notes call."""


@dataclass(frozen=True)
class Note:
    name: str
    title: str
    script: Path
    page: Path
    verdicts: Path


def note_digest(stem: str) -> str:
    """Hash the note `notes/{stem}.py`, the code that it calls and the templates of its page."""
    templates = (TEMPLATES / name for name in ("note.html", "page.html", "page.css"))
    texts = content_digest(HOME / f"notes/{stem}.py", *templates)
    return text_digest(texts, files_digest(*NOTE_CODE, "workflow/jobs/notes"))


def notes_in(workspace: Workspace) -> list[Note]:
    found = []
    for script in sorted(HOME.glob("notes/*.py")):
        name = "note-" + script.stem.lstrip("0123456789_").replace("_", "-")
        heading = re.search(r"^# # (.+)", script.read_text("utf-8-sig"), re.MULTILINE)
        page = workspace.notes / f"{script.stem}.html"
        title = heading[1] if heading else name
        found.append(Note(name, title, script, page, page.with_suffix(".verdicts.json")))
    return found
