"""All the experiments and results that can be asked for: the paper's, or a user's own."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from robust_sgd.analysis.agreement import Reference
from robust_sgd.analysis.convex_plots import draw_distances
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.results import Result, default_result, search_result, study_result
from robust_sgd.analysis.tables import Table
from robust_sgd.common.digests import text_digest
from robust_sgd.common.files import Workspace
from robust_sgd.common.messages import UserError
from robust_sgd.paper.notes import notes_in
from robust_sgd.paper.printed import reference
from robust_sgd.paper.regression import draw_figure3
from robust_sgd.reporting import topics
from robust_sgd.reporting.topics import CLAIMS_RESULT, ResultText, result_texts
from robust_sgd.study import config
from robust_sgd.study.config import SEARCH, Experiment
from robust_sgd.study.runs import Store

PAGES = ("docs", "report", "article")
OPTIONAL = {"table4"}
"""The experiments that a result does without if they are taken out of `config/`."""


class Catalogue:
    def __init__(
        self, workspace: Workspace, config_file: Path | None = None, strict: bool = True
    ) -> None:
        """Read the paper's experiments, or those of `config_file`."""
        self.workspace, self.config_file = workspace, config_file
        self.store = Store(workspace, strict)
        self.notes = [] if config_file else notes_in(workspace)
        if config_file:
            self.experiments = own_experiments(config_file, workspace)
            results = own_results(self.experiments)
        else:
            self.experiments = config.shipped_experiments()
            results = shipped_results(self.experiments)
        self.results = {r.name: r for r in sorted(map(self.with_heading, results), key=order)}
        self.evidence = {
            name: Evidence(name, each, self.store, self.reference_for(each), self.config_arguments)
            for name, each in self.experiments.items()
        }
        for name, evidence in self.evidence.items():
            if isinstance(each := evidence.experiment, config.NetworkExperiment) and each.search():
                evidence.search = self.evidence[name + SEARCH]

    def reference_for(self, experiment: Experiment) -> Reference:
        """The paper's values and its scale, as far as the experiment is measured against them."""
        variation = experiment.variation
        is_the_papers = not (variation.of if variation else self.config_file)
        tables = () if variation else reference().tables
        return Reference(tables, reference().full_scale if is_the_papers else {})

    @property
    def config_arguments(self) -> list[str]:
        """The command-line arguments that locate the user's config file from the working folder."""
        if not self.config_file:
            return []
        here = [] if self.workspace.is_checkout else ["--directory", "."]
        return ["--config-file", os.path.relpath(self.config_file, self.workspace.original), *here]

    @property
    def settings_digest(self) -> str:
        """A hash of all experiments' settings, and of the contents of the user's data and code."""
        without_text = {"grids": {"__all__": {"files"}}}
        dumps = (each.model_dump_json(exclude=without_text) for each in self.experiments.values())
        return text_digest(*self.experiments, *dumps, *self.config_arguments)

    @property
    def report(self) -> Path:
        """The report's path. Each config file has its own, so that studies can share a folder."""
        study = self.config_file and re.sub(r"\W+", "-", self.config_file.stem)
        return self.workspace.report.with_stem(f"report-{study}" if study else "report")

    @property
    def latest_report(self) -> Path:
        """The path to which the report of the user's most recently built config is also copied."""
        return self.workspace.report.with_stem("own-" * self.workspace.is_checkout + "report")

    @property
    def has_article(self) -> bool:
        """Whether the config has all the experiments that the findings and the article quote."""
        if self.config_file or set(result_texts()) <= set(self.results):  # without parsing claims
            return not self.config_file
        return all(set(claim.needs) <= set(self.experiments) for claim in topics.all_claims())

    def data_summaries(self) -> list[str]:
        each = (evidence.data_summaries for evidence in self.evidence.values())
        return list(dict.fromkeys(chain.from_iterable(each))) if self.config_file else []

    def with_heading(self, result: Result) -> Result:
        """Return `result` with its words and its part, from the config or `results.yaml`."""
        variation = getattr(self.experiments.get(result.name), "variation", None)
        if variation and result.draw is draw_distances and variation.varies == "mkl-fig3":
            result = replace(result, draw=draw_figure3)
        text = ResultText() if self.config_file else result_texts().get(result.name, ResultText())
        heading = self.experiments.get(result.name, text)
        title = heading.title or text.title or result.title or result.name
        words: Any = {"title": title, "caption": heading.caption, "footnotes": text.footnotes}
        return replace(result, part=text.part or result.part, **words)

    def is_costly(self, experiments: Iterable[str]) -> bool:
        return any(self.experiments[name].costly for name in experiments)

    def tabulate(self, result: Result) -> Table:
        table = result.tabulate(*(self.evidence[name] for name in result.reads))
        for sheet in filter(None, [table.sheet, table.for_print]):
            sheet.prepend_footnotes(*result.footnotes)
        return table


def order(result: Result) -> tuple[int, int]:
    """Sort results by their part, and then as `results.yaml` and the sources list them."""
    names = [*result_texts(), result.name]
    return list(topics.HEADINGS).index(result.part), names.index(result.name)


def own_results(experiments: dict[str, Experiment]) -> list[Result]:
    """Make a result of each of a user's experiments, and another of a tuned one's search."""
    tuned = [n for n, each in experiments.items() if getattr(each, "is_tuned", False)]
    searches = {n: n + SEARCH if n + SEARCH in experiments else n for n in tuned}
    apart = {search for name, search in searches.items() if search != name}
    results = [study_result(*each) for each in experiments.items() if each[0] not in apart]
    return results + [search_result(*each) for each in searches.items() if each[0] not in apart]


def shipped_results(experiments: dict[str, Experiment]) -> list[Result]:
    """The project's built-in results, without those that need an experiment not in `config/`."""
    results = {}
    for name, experiment in experiments.items():
        result = default_result(name, experiment)
        results[name] = replace(result, draw=None) if result.typeset else result
    has_convex = any(isinstance(each, config.ConvexExperiment) for each in experiments.values())
    for result in topics.RESULTS:
        # The illustrations belong with the convex experiments, and go if those are taken out.
        own = tuple(name for name in result.experiments if name in experiments)
        also = tuple(name for name in result.also if name in experiments)
        is_whole = set(result.experiments) - OPTIONAL <= set(own)
        if is_whole and (result.experiments or has_convex):
            results[result.name] = replace(result, experiments=own, also=also)
    return [*results.values(), replace(CLAIMS_RESULT, also=tuple(experiments))]


def own_experiments(file: Path, workspace: Workspace) -> dict[str, Experiment]:
    experiments = config.read_experiments(file)
    taken = {*result_texts(), *(note.name for note in notes_in(workspace))}
    taken.update(PAGES, config.shipped_experiments(experiments))
    if clashes := sorted(taken.intersection(experiments)):
        raise UserError(f"{file}: {clashes[0]} names one of the paper's results. Rename it.")
    return experiments
