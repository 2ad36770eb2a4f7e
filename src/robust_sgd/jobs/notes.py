"""The job that executes a note, and keeps its page and its verdicts."""

import html
import json
import re
from tempfile import TemporaryDirectory
from typing import Any

import jupytext
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from latex2mathml.converter import convert
from markupsafe import Markup
from nbclient import NotebookClient
from nbconvert import HTMLExporter
from pygments.formatters import HtmlFormatter

from robust_sgd.checks import VERDICT_TYPE
from robust_sgd.files import write_atomically
from robust_sgd.study.pages import notes
from robust_sgd.study.report import templates


def execute(notebook: Any) -> None:
    with TemporaryDirectory() as folder:
        # This Python's own kernel, whatever the user has registered, and no port to compete for.
        kernel = AsyncKernelManager(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            transport="ipc",
            connection_file=f"{folder}/kernel.json",
        )
        NotebookClient(notebook, kernel, record_timing=False).execute(cleanup_kc=True)


def typeset(page: str) -> str:
    """Formulas as MathML, which browsers show without scripts or a network."""

    def mathml(formula: re.Match[str]) -> str:
        display = "block" if formula[1] == "$$" else "inline"
        return str(convert(html.unescape(formula[2]), display=display))

    return re.sub(r"(\$\$?)(.+?)\1", mathml, page, flags=re.DOTALL)


def execute_note(name: str) -> None:
    [note] = [each for each in notes() if each.name == name]
    notebook = jupytext.read(note.source)
    execute(notebook)
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    verdicts = [each.data[VERDICT_TYPE] for each in outputs if VERDICT_TYPE in each.get("data", {})]
    for verdict in verdicts:
        verdict["evidence"] = f"See notes/{note.source.name}. {verdict['evidence']}"
    exporter = HTMLExporter(
        template_name="basic",
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    body, _ = exporter.from_notebook_node(notebook)
    colours = HtmlFormatter().get_style_defs(".highlight")
    page = templates().get_template("note.html")
    write_atomically(
        note.page,
        page.render(title=note.title, body=Markup(typeset(body)), colours=Markup(colours)),
    )
    write_atomically(note.verdicts, json.dumps(verdicts, indent=1))
