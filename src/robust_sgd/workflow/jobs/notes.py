"""The job that runs a note cell by cell, and keeps its page and its verdicts."""

import base64
import io
import json
import re
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from matplotlib import pyplot
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from robust_sgd.common.files import Workspace, write_atomically
from robust_sgd.paper.checks import VERDICTS
from robust_sgd.paper.notes import notes_in
from robust_sgd.reporting.templates import render

CELL = re.compile(r"^# %%(.*)\n((?:(?!# %%).*\n)*)", re.MULTILINE)


def mathml(formula: str, options: dict[str, Any]) -> str:
    """Typeset a formula as MathML, which browsers show without scripts or a network."""
    return str(convert(formula, display="block" if options["display_mode"] else "inline"))


def shown_figures() -> Iterator[str]:
    for figure in map(pyplot.figure, pyplot.get_fignums()):
        figure.savefig(image := io.BytesIO(), dpi=100, metadata={"Software": None})
        pyplot.close(figure)
        yield base64.b64encode(image.getvalue()).decode()


def executed(script: Path) -> Iterator[dict[str, Any]]:
    """Run a script in Jupytext's percent format, and yield what each of its cells shows."""
    pyplot.switch_backend("agg")
    markdown = MarkdownIt().use(dollarmath_plugin, renderer=mathml, allow_blank_lines=False)
    source, names, heading = script.read_text("utf-8-sig") + "\n", {"__name__": "__main__"}, ""
    for cell in CELL.finditer(source):
        if "markdown" in cell[1]:
            text = re.sub(r"(?m)^# ?", "", cell[2])
            heading = [heading, *re.findall(r"(?m)^## (.*)", text)][-1]
            yield {"words": markdown.render(text), "heading": heading}
            continue
        VERDICTS.clear()
        code = "\n" * source.count("\n", 0, cell.start(2)) + cell[2]  # for a traceback's lines
        with redirect_stdout(printed := io.StringIO()):
            exec(compile(code, script, "exec"), names)
        shown = {"code": highlight(cell[2], PythonLexer(), HtmlFormatter()), "heading": heading}
        shown |= {"printed": printed.getvalue(), "figures": list(shown_figures())}
        yield shown | {"verdicts": [each | {"heading": heading} for each in VERDICTS]}


def execute_note(workspace: Workspace, name: str) -> None:
    [note] = [each for each in notes_in(workspace) if each.script.stem == name]
    cells, colours = list(executed(note.script)), HtmlFormatter().get_style_defs(".highlight")
    verdicts = [each for cell in cells for each in cell.get("verdicts", [])]
    page = render("note.html", title=note.title, cells=cells, verdicts=verdicts, colours=colours)
    write_atomically(note.page, page)
    write_atomically(note.verdicts, json.dumps(verdicts, indent=1))
