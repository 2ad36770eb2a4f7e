"""The report: one page with everything in it."""

import base64
import re
import shlex
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from robust_sgd.names import DATASETS, column_name
from robust_sgd.study import documentation, layout
from robust_sgd.study.catalogue import Result
from robust_sgd.study.cells import Cell
from robust_sgd.study.plan import Plan
from robust_sgd.study.tables.networks import arranged, our_value


def templates() -> Environment:
    loader = FileSystemLoader(layout.HOME / "workflow/templates")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)


def html(markdown: str) -> Markup:
    return Markup(MarkdownIt("commonmark", {"html": False}).enable("table").render(markdown))


def embedded(image: Path) -> str:
    return "data:image/png;base64," + base64.b64encode(image.read_bytes()).decode()


def rerun_command(result: Result, cell: Cell) -> str:
    options = ["--eps", f"{cell.eps:g}", "--column", cell.label]
    options += ["--dataset", cell.dataset] * (result.name == "table1")
    return shlex.join(["robust-sgd", "cell", result.name, *options])


def open_settings() -> str:
    """The tables of `docs/settings.md`, without the rows that a source states."""
    text = (layout.HOME / "docs/settings.md").read_text("utf-8-sig")
    lines, item = [], ""
    for line in text[text.index("\n## ") :].splitlines():
        if row := re.fullmatch(r"\|([^|]*)(\|.*\| *([^|]*?) *\|)", line):
            item = row[1] if row[1].strip() else item  # a blank item continues the one above
            lines += [f"|{item}{row[2]}"] * (row[3] != "source")
        elif line.startswith("## "):
            lines += ["", f"#{line}", ""]
    return "\n".join(lines)


def claims() -> dict[str, list[dict[str, Any]]]:
    groups: dict[str, list[dict[str, Any]]] = {"Experiments": [], "Proofs": []}
    for claim in documentation.rows("claims"):
        if found := re.match(r"See notes/(\w+)\.py\. ", claim["evidence"]):
            link = f"notes/{found[1]}.html#{claim['id']}"
            groups["Proofs"].append(
                claim | {"link": link, "evidence": claim["evidence"][found.end() :]}
            )
        else:
            groups["Experiments"].append(claim | {"link": None})
    return groups


def render_report(plan: Plan) -> str:
    results = plan.tables.values()
    tables = [
        (result, result.tabulate([plan.evidence[name] for name in result.reads]))
        for result in results
        if result.typeset
    ]
    figures = sorted((each for each in results if each.figure), key=figure_order)
    helpers = (arranged, column_name, embedded, our_value, rerun_command)
    return (
        templates()
        .get_template("report.html")
        .render(
            findings=html(documentation.findings()),
            tables=tables,
            figures=figures,
            claims=claims(),
            settings=html(open_settings()),
            datasets=DATASETS,
            **{helper.__name__: helper for helper in helpers},
        )
    )


def figure_order(result: Result) -> tuple[int, str]:
    kinds = ("paper", "mkl-fig", "mkl", "aprox", "")
    return next(i for i, kind in enumerate(kinds) if result.name.startswith(kind)), result.name
