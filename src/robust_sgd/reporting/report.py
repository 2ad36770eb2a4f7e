"""The report: one static page with everything in it, for a reader who has no other file."""

import base64
import datetime
import inspect
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from importlib.metadata import version
from importlib.util import decode_source
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markupsafe import Markup
from pygments.formatters import HtmlFormatter

from robust_sgd.analysis.evidence import Cell, Evidence
from robust_sgd.analysis.network_tables import CellText, our_value
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.tables import Sheet
from robust_sgd.common.commits import code_state
from robust_sgd.common.digests import text_digest
from robust_sgd.common.documents import read_document
from robust_sgd.common.files import TEMPLATES
from robust_sgd.convex.loop import take_steps
from robust_sgd.paper.notes import Note
from robust_sgd.reporting.catalogue import Catalogue
from robust_sgd.reporting.files import ResultFiles
from robust_sgd.reporting.prose import Prose, case_anchor, read_facts
from robust_sgd.reporting.runs_view import GroupViews, cell_view, command, sentence
from robust_sgd.reporting.templates import SETTINGS_PAGE, render
from robust_sgd.reporting.topics import HEADINGS, verdict_on
from robust_sgd.study.convex_grids import METHOD_AXES, ConvexGrid
from robust_sgd.study.convex_methods import ConvexMethod
from robust_sgd.study.runs import Run
from robust_sgd.study.trials import run_trials
from robust_sgd.training.architectures import architecture_named
from robust_sgd.training.assembly import method_for
from robust_sgd.training.datasets import dataset_label, dataset_named
from robust_sgd.training.noise import noise_label, noise_words
from robust_sgd.training.run import train_run


@cache
def phrases() -> dict[str, str]:
    return read_document(dict[str, str], TEMPLATES / "settings.yaml")


def settings_of(evidence: Evidence) -> dict[str, list[str]]:
    """Describe an experiment's settings as lists of phrases, by heading.

    The experiment's name heads the shared settings, and each variant's name heads its other ones.
    """
    variants = {each.grid.label(): convex_settings(each.grid) for each in evidence.trial_sets}
    for label, runs in groupby(evidence.finished().runs, lambda run: run.grid.label()):
        variants[label] = network_settings(list(runs))
    shared = shared_by(variants)
    own = {evidence.name: shared}
    for label, settings in variants.items():
        own[f"{evidence.name}, {label}"] = [each for each in settings if each not in shared]
    return {label: words for label, words in own.items() if words}


def shared_by(groups: Mapping[str, list[str]]) -> list[str]:
    first = next(iter(groups.values()), [])
    return [each for each in first if all(each in group for group in groups.values())]


def convex_settings(grid: ConvexGrid) -> list[str]:
    unsaid = {"variant", "swept", "files", "columns", "lines", *METHOD_AXES}
    unsaid |= set() if grid.measure == "time" else {"accuracy", "check_every"}
    values = grid.problem_defaults() | grid.model_dump(exclude_none=True, exclude=unsaid)
    methods = "; ".join(method.label for method in grid.methods())
    return list(in_words(values | {"methods": methods}))


def network_settings(runs: list[Run]) -> list[str]:
    """Describe the runs in phrases: the shared settings, then each method with its own settings."""
    own = {run.label: list(in_words(values_of(run))) for run in runs}
    shared = shared_by(own)
    differences = {name: [each for each in own[name] if each not in shared] for name in own}
    methods = (f"{name} ({', '.join(its)})" if its else name for name, its in differences.items())
    axes = {key: sorted({getattr(run.spec, key) for run in runs}) for key in ("eps", "seed")}
    return [*shared, *in_words(axes | {"methods": "; ".join(methods)})]


def values_of(run: Run) -> dict[str, object]:
    spec = run.spec
    unsaid = {"eps", "seed", "column", "parameters"}
    unsaid |= set() if architecture_named(spec.architecture_name).has_width else {"width"}
    values = spec.model_dump(exclude=unsaid) | dict(spec.parameters)
    values |= {"dataset": dataset_label(spec.dataset), "architecture": spec.architecture_name}
    return values | {"noise": noise_label(spec.noise, dataset_named(spec.dataset).class_names)}


def in_words(values: Mapping[str, object]) -> Iterator[str]:
    """Yield a readable phrase for each setting in `values`, unless it is None or False."""
    for key, value in values.items():
        text = as_text(value)
        general = phrases().get(key, key.replace("_", " ") + " {}").format(text)
        if value is not None and value is not False:
            yield from filter(None, [phrases().get(f"{key} {text}", general)])


def as_text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {as_text(each)}" for key, each in value.items())
    if not isinstance(value, tuple | list):
        return f"{value:g}" if isinstance(value, float) else str(value)
    if len(value) > 2 and type(value[0]) is int and [*value] == [*range(value[0], value[-1] + 1)]:
        return f"{value[0]} to {value[-1]}"
    return ", ".join(map(as_text, value))


class Link(NamedTuple):
    text: str
    anchor: str


class Listings:
    """Collects the functions that the report links to, and lists their modules' source code."""

    def __init__(self) -> None:
        self.anchors: dict[str, dict[int, str]] = defaultdict(dict)

    def link(self, function: Callable[..., Any]) -> Link:
        name = f"{function.__module__.removeprefix('robust_sgd.')}.{function.__name__}"
        _, line = inspect.getsourcelines(function)
        self.anchors[function.__module__][line - 1] = f"code-{name}"
        return Link(name, f"code-{name}")

    def modules(self) -> dict[str, list[Link]]:
        """Map each module's path to its source code, as a list of (text, HTML anchor) chunks.

        A new chunk starts at each function that was passed to `link`, so that links can jump to it.
        """
        listed = {}
        for module, anchors in sorted(self.anchors.items()):
            lines = inspect.getsourcelines(sys.modules[module])[0]
            cuts = pairwise(sorted({0, *anchors, len(lines)}))
            pieces = [Link("".join(lines[at:end]), anchors.get(at, "")) for at, end in cuts]
            listed[f"src/{module.replace('.', '/')}.py"] = pieces
        return listed


MOST_ROWS = 500
"""The report shows a figure's data up to this many rows. Longer data is only a download."""
SHOWN_FIRST = ("method", "eps", "mean", "ci_low", "ci_high", "median", "low", "high")


class FigureView(NamedTuple):
    result: Result
    image: str
    csv: str
    """The figure's CSV file as a data URL. `image` holds its PNG file in the same way."""
    rows: list[dict[str, str]]
    settings: dict[str, list[str]]
    """The settings in words, by experiment or variant."""
    code: dict[str, list[Link]]
    commands: dict[str, str]

    @property
    def readable(self) -> list[dict[str, str]]:
        """The rows as the page shows them: method and results first, and no empty column."""
        if len(self.rows) > MOST_ROWS:
            return []
        keys = [key for key in self.rows[0] if any(row[key] for row in self.rows)]
        keys = [key for key in dict.fromkeys([*SHOWN_FIRST, *keys]) if key in keys]
        rows = [{key: row[key] for key in keys} for row in self.rows]
        if {"method", "trials"} <= set(keys):
            return [row | {"method": ConvexMethod.named(row["method"]).label} for row in rows]
        return rows


def data_url(file: Path, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(file.read_bytes()).decode()}"


def figure_view(catalogue: Catalogue, result: Result, listings: Listings) -> FigureView:
    files = ResultFiles.of(result, catalogue.workspace)
    evidence, rows = [catalogue.evidence[name] for name in result.reads], files.rows()
    assert result.draw is not None
    functions = {"ran": what_ran(evidence), "tabulated": [result.tabulate], "drew": [result.draw]}
    commands = {"To make it": ["reproduce", result.name]}
    if catalogue.is_costly(result.experiments):
        commands["To train its runs again"] = ["reproduce", result.name, "--retrain"]
    elif evidence and evidence[0].trial_sets:
        point = [f"{k}={rows[0][k]}" for k in ("variant", "method", "eps") if rows[0].get(k)]
        commands["To recompute one line"] = ["cell", result.name, "--where", *point]
    return FigureView(
        result,
        data_url(files.png, "image/png"),
        data_url(files.csv, "text/csv"),
        rows,
        {name: values for each in evidence for name, values in settings_of(each).items()},
        {role: list(map(listings.link, each)) for role, each in functions.items() if each},
        {why: command(catalogue, *words) for why, words in commands.items()},
    )


def what_ran(evidence: list[Evidence]) -> list[Callable[..., Any]]:
    functions: list[Callable[..., Any]] = []
    for each in evidence:
        if each.runs:
            functions += [train_run, method_for]
        for trial_set in each.trial_sets:
            functions += [trial_set.grid.kind.generate, run_trials, take_steps]
    return list(dict.fromkeys(functions))


OPENING = ("scorecard", "findings", "advice", "limits")


def embedded(note: Note) -> Markup:
    """The body of a note's page, without its title, and with its headings two levels lower."""
    body = note.page.read_text("utf-8").partition("</h1>")[2].partition("</main>")[0]
    return Markup(body.replace("../report.html#", "#").replace("h2>", "h4>"))


def html(markdown: str) -> Markup:
    return Markup(MarkdownIt("commonmark", {"html": False}).enable("table").render(markdown))


def settings_page() -> Markup:
    """The manual's page of settings, without its title and with its headings a level lower."""
    _, _, text = SETTINGS_PAGE.read_text("utf-8-sig").partition("\n")
    return html(text.replace("\n## ", "\n### "))


@cache
def all_terms() -> dict[str, tuple[str, str]]:
    return read_document(dict[str, tuple[str, str]], TEMPLATES / "terms.yaml")


def terms_in(*texts: str) -> dict[str, str]:
    """Return the glossary entries (term: definition) for the terms that occur in `texts`."""
    text = " ".join(texts)
    return {name: meaning for name, (sign, meaning) in all_terms().items() if re.search(sign, text)}


def options_of(result: Result, cell: Cell) -> tuple[str, ...]:
    """The arguments that name a cell in the result that shows it, or in the one that lent it."""
    experiment = cell.runs[0].experiment
    return cell.options_in(result.name if experiment in result.experiments else experiment)


def cell_anchor(options: tuple[str, ...]) -> str:
    """An address such as `cell-table2-0.3-0.7`, with a hash if that would lose characters."""
    parts = options[::2]
    is_plain = all(re.fullmatch(r"[a-z0-9.]+", each) for each in parts[1:])
    words = re.sub(r"[^a-z0-9.]+", "-", "-".join(parts).lower())
    return f"cell-{words}" if is_plain else f"cell-{words}-{text_digest(*parts)[:4]}"


def cells_in(sheets: list[tuple[Result, Sheet]]) -> dict[tuple[str, ...], Cell]:
    texts = ((result, text) for result, sheet in sheets for text in sheet.texts())
    cells = ((result, text.cell) for result, text in texts if isinstance(text, CellText))
    return {options_of(result, cell): cell for result, cell in cells if cell.runs}


def own_code(catalogue: Catalogue) -> dict[str, list[Link]]:
    """Map the path of each user code file, relative to the config file, to its source code."""
    grids = (grid for each in catalogue.experiments.values() for grid in each.grids)
    sources = (source for grid in grids for file in grid.files for source in file.sources)
    start = catalogue.config_file.parent if catalogue.config_file else ""
    return {os.path.relpath(path, start): [Link(decode_source(code), "")] for path, code in sources}


def replication_parts(catalogue: Catalogue) -> dict[str, Any]:
    """The template values that only the replication's report has, such as claims and notes."""
    claims = read_facts(catalogue.workspace)
    parts = {
        "claims": claims,
        "verdict_counts": Counter(claim["word"] for claim in claims.values()),
        "notes": {note.title: embedded(note) for note in catalogue.notes},
        "settings": settings_page(),
        "verdicts": {name: verdict_on([name], claims) for name in catalogue.results},
    }
    if not catalogue.has_article:
        return parts
    prose = Prose(claims, link=lambda text, anchor: f"[{text}](#{anchor})")
    passages = {name: html(prose.render(f"{name}.md")) for name in OPENING}
    return parts | passages | {"article": data_url(catalogue.workspace.article, "application/pdf")}


WORDING = (cell_view, sentence, terms_in, dataset_label, noise_words, our_value)
LINKING = (case_anchor, cell_anchor, options_of)
"""The functions that the report's templates call."""


def render_report(catalogue: Catalogue) -> str:
    own, listings = catalogue.config_file, Listings()
    typeset = (result for result in catalogue.results.values() if result.typeset)
    sheets = [(each, sheet) for each in typeset if (sheet := catalogue.tabulate(each).sheet)]
    drawn = (result for result in catalogue.results.values() if result.draw)
    figures = [figure_view(catalogue, result, listings) for result in drawn]
    commit, dirty = code_state(["*.py", ":/config", ":/data", ":/notes", ":/workflow"])
    absent = dict.fromkeys(("claims", "notes", "settings", "article", *OPENING))
    return render(
        "report.html",
        **absent | {"verdicts": {}} | ({} if own else replication_parts(catalogue)),
        config_name=own.name if own else "",
        made={"version": version("robust-sgd"), "commit": commit, "dirty": dirty},
        date=datetime.date.today().isoformat(),
        results=catalogue.results,
        headings_of_parts=HEADINGS,
        sheets=sheets,
        cells=cells_in(sheets),
        group_view=GroupViews(catalogue),
        figures=figures,
        data=catalogue.data_summaries(),
        code=own_code(catalogue) | listings.modules(),
        colours=Markup(HtmlFormatter().get_style_defs(".highlight")),
        all_terms={name: meaning for name, (_, meaning) in all_terms().items()},
        command=partial(command, catalogue),
        **{function.__name__: function for function in (*WORDING, *LINKING)},
    )
