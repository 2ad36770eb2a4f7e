"""Put the report together."""

import datetime
import os
from collections import Counter
from importlib.metadata import version
from importlib.util import decode_source
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup
from pygments.formatters import HtmlFormatter

from robust_sgd.analysis.cells import Cell
from robust_sgd.analysis.network_tables import CellText, our_value
from robust_sgd.analysis.results import Result
from robust_sgd.common.digests import text_digest
from robust_sgd.paper.catalogue import Catalogue
from robust_sgd.paper.notes import with_repair
from robust_sgd.paper.terms import TERMS, Term, terms_in
from robust_sgd.paper.topics import CLAIMS
from robust_sgd.reporting import documentation
from robust_sgd.reporting.report.code import Link, Listings
from robust_sgd.reporting.report.figures import command, figure_view
from robust_sgd.reporting.report.notes import EmbeddedNote, embedded_note
from robust_sgd.reporting.templates import SETTINGS_PAGE, render
from robust_sgd.study.provenance import git_state
from robust_sgd.training.datasets import dataset_label
from robust_sgd.training.noise import noise_words

FIGURE_GROUPS = {
    "MKL-SGD": ("paper", "mkl-fig", "table", "mkl"),
    "aProx": ("aprox",),
    "Both together, and their rivals": ("",),
}
VERDICTS = ("fails", "mixed", "inconclusive", "holds with conditions", "holds", "not tested")


def html(markdown: str) -> Markup:
    return Markup(MarkdownIt("commonmark", {"html": False}).enable("table").render(markdown))


def settings_page() -> Markup:
    """Without its title, and with its headings a level lower."""
    _, _, text = SETTINGS_PAGE.read_text("utf-8-sig").partition("\n")
    return html(text.replace("\n## ", "\n### "))


def cell_anchor(cell: Cell) -> str:
    return "cell-" + text_digest(cell.runs[0].experiment, str(cell.spec.eps), cell.name)


def cell_options(cell: Cell) -> list[str]:
    return [cell.runs[0].experiment, "--eps", f"{cell.spec.eps:g}", "--column", cell.name]


def anchor_of(result: Result) -> str:
    return f"table-{result.name}" if result.typeset else f"figure-{result.name}"


def claims(catalogue: Catalogue, notes: list[EmbeddedNote]) -> list[dict[str, Any]]:
    needs = {claim.id: claim.needs for claim in CLAIMS}
    headings = {claim: heading for note in notes for claim, heading in note.headings.items()}
    rows = []
    for claim in documentation.claim_rows(catalogue):
        results = [catalogue.results.get(name) for name in needs.get(claim["id"], ())]
        heading = headings.get(claim["id"])
        evidence = with_repair(claim["found"], claim["repair"]) if heading else claim["evidence"]
        links = {anchor_of(each): each.title for each in results if each}
        rows.append(claim | {"evidence": evidence, "heading": heading, "links": links})
    return rows


def grouped_figures(catalogue: Catalogue, listings: Listings) -> dict[str, list[Any]]:
    waiting, groups = (
        [each for each in catalogue.results.values() if each.draw],
        dict[str, list[Any]](),
    )
    for title, prefixes in ({"": ("",)} if catalogue.config_file else FIGURE_GROUPS).items():
        for prefix in prefixes:
            for result in [each for each in waiting if each.name.startswith(prefix)]:
                groups.setdefault(title, []).append(figure_view(catalogue, result, listings))
                waiting.remove(result)
    return groups


def own_code(catalogue: Catalogue) -> dict[str, list[Link]]:
    """The user's files as they were hashed, by their paths from the config file."""
    grids = (grid for each in catalogue.experiments.values() for grid in each.grids)
    sources = (source for grid in grids for file in grid.files for source in file.sources)
    start = catalogue.config_file.parent if catalogue.config_file else ""
    return {os.path.relpath(path, start): [Link(decode_source(code), "")] for path, code in sources}


def own_terms(sheets: list[Any], figures: dict[str, list[Any]]) -> list[Term]:
    """The terms that a user's study shows."""
    texts = [text for _, sheet in sheets for text in (*sheet.texts(), *sheet.notes)]
    rows = (row for views in figures.values() for view in views for row in view.rows)
    return terms_in(*texts, *(row.get("method", "") for row in rows))


def render_report(catalogue: Catalogue) -> str:
    own, listings = catalogue.config_file, Listings()
    typeset = (result for result in catalogue.results.values() if result.typeset)
    sheets = [(result, catalogue.tabulate(result).sheet) for result in typeset]
    texts = (text for _, sheet in sheets if sheet for text in sheet.texts())
    cells = [text.cell for text in texts if isinstance(text, CellText) and text.cell.runs]
    notes = [embedded_note(note) for note in catalogue.notes]
    rows = [] if own else claims(catalogue, notes)
    counts, (commit, dirty) = Counter(row["verdict"] for row in rows), git_state()
    figures = grouped_figures(catalogue, listings)
    return render(
        "report.html",
        config_name=own.name if own else "",
        made={"version": version("robust-sgd"), "commit": commit, "dirty": dirty},
        date=datetime.date.today().isoformat(),
        findings="" if own else html(documentation.findings(catalogue, "", "#claims-proofs")),
        limits="" if own else html(documentation.limits(catalogue)),
        sheets=sheets,
        cells={cell_anchor(cell): cell for cell in cells},
        figures=figures,
        claims=rows,
        verdict_counts={verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]},
        notes=notes,
        settings="" if own else settings_page(),
        data=catalogue.data_summaries(),
        code=own_code(catalogue) | listings.modules(),
        colours=Markup(HtmlFormatter().get_style_defs(".highlight")),
        all_terms=own_terms(sheets, figures) if own else TERMS,
        terms_in=terms_in,
        case_counts=documentation.case_counts,
        cell_anchor=cell_anchor,
        cell_command=lambda verb, cell: command(catalogue, verb, *cell_options(cell)),
        dataset_label=dataset_label,
        noise_words=noise_words,
        our_value=our_value,
    )
