"""All the experiments and results that can be asked for: the paper's, or a user's own."""

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.results import Result, default_result, own_result
from robust_sgd.analysis.tables import Table
from robust_sgd.common.errors import UserError
from robust_sgd.common.workspace import Workspace
from robust_sgd.paper.notes import notes_in
from robust_sgd.paper.printed import reference
from robust_sgd.paper.topics import CLAIMS, CLAIMS_RESULT, RESULTS
from robust_sgd.study.config import (
    ConvexExperiment,
    Experiment,
    read_experiments,
    shipped_experiments,
)
from robust_sgd.study.store import Store
from robust_sgd.study.versions import trains_alike

PAGES = ("docs", "report", "article")
ARTICLE_FIGURES = (
    "paper-vs-ours",
    "table4-medium",
    "table4-long-curves",
    "table4-long",
    "mkl-fig3",
    "aprox-regression-low-noise",
    "aprox-sensitivity",
    "combined-regression",
)
ARTICLE_READS = (*ARTICLE_FIGURES, "table2", "table3", "table3-explained", "effects", "cifar10n")


class Catalogue:
    def __init__(
        self,
        workspace: Workspace,
        config_file: Path | None = None,
        strict: bool = True,
        only: Collection[str] | None = None,
    ) -> None:
        """With a `config_file`, it holds that file's experiments. `only` names those to read."""
        self.workspace, self.config_file = workspace, config_file
        self.store = Store(workspace, trains_alike, strict)
        self.notes = [] if config_file else notes_in(workspace)
        if config_file:
            self.experiments = own_experiments(config_file, workspace, only)
            results = [own_result(*each) for each in self.experiments.items()]
        else:
            self.experiments = shipped_experiments(only)
            results = shipped_results(self.experiments, only or ())
        self.results = {each.name: self.with_heading(each) for each in sorted(results, key=order)}
        self.evidence = {
            name: Evidence(name, experiment, self.store, reference(), self.config_arguments)
            for name, experiment in self.experiments.items()
        }

    @property
    def config_arguments(self) -> list[str]:
        """What a command in the working folder needs to find these experiments."""
        if not self.config_file:
            return []
        return ["--config-file", os.path.relpath(self.config_file, self.workspace.root)]

    @property
    def report(self) -> Path:
        """Each config file has its own, so that several studies can share a folder."""
        report = self.workspace.report
        return report.with_stem(f"report-{self.study}") if self.config_file else report

    @property
    def latest_report(self) -> Path:
        """A copy of the last study's. In the checkout, it must not replace the paper's."""
        report = self.workspace.report
        return report.with_stem("own-report") if self.workspace.is_checkout else report

    @property
    def has_article(self) -> bool:
        return set(ARTICLE_READS) <= set(self.results)

    @property
    def study(self) -> str:
        return re.sub(r"\W+", "-", self.config_file.stem) if self.config_file else ""

    def data_summaries(self) -> list[str]:
        each = (evidence.data_summaries for evidence in self.evidence.values())
        return list(dict.fromkeys(chain.from_iterable(each))) if self.config_file else []

    @property
    def report_stamp(self) -> Path:
        return self.workspace.stamps / f"{self.report.stem}.json"

    def with_heading(self, result: Result) -> Result:
        """An experiment's own result takes its title and caption from the config."""
        if experiment := self.experiments.get(result.name):
            return replace(
                result, title=experiment.title or result.name, caption=experiment.caption
            )
        return result

    def is_costly(self, experiments: Iterable[str]) -> bool:
        return any(self.experiments[name].costly for name in experiments)

    def tabulate(self, result: Result) -> Table:
        return result.tabulate(*(self.evidence[name] for name in result.reads))


def alone(name: str, workspace: Workspace, config_file: Path | None) -> Catalogue:
    """A catalogue that is sure to hold only this result. A job needs no more, and it is quick."""
    if name == CLAIMS_RESULT.name:
        return Catalogue(workspace)
    reads = (each.reads for each in RESULTS if each.name == name)
    return Catalogue(workspace, config_file, only=[name, *next(reads, ())])


def order(result: Result) -> tuple[bool, bool, str]:
    """The paper's numbered tables, then the other tables, then the figures."""
    return not result.typeset, not result.name.startswith("table"), result.name


def shipped_results(
    experiments: dict[str, Experiment], asked: Collection[str] = ()
) -> list[Result]:
    """The results whose experiments are in `config/`, each with the claims that rest on it."""
    results = {}
    for name, experiment in experiments.items():
        result = default_result(name, experiment)
        results[name] = replace(result, draw=None) if result.typeset else result
    has_convex = any(isinstance(each, ConvexExperiment) for each in experiments.values())
    for result in RESULTS:
        # The illustrations belong with the convex experiments, and go if those are taken out.
        is_wanted = result.experiments or has_convex or result.name in asked
        if set(result.experiments) <= set(experiments) and is_wanted:
            also = tuple(name for name in result.also if name in experiments)
            results[result.name] = replace(result, also=also)
    with_claims = [
        replace(result, claims=tuple(claim for claim in CLAIMS if name in claim.needs))
        for name, result in results.items()
    ]
    return [*with_claims, replace(CLAIMS_RESULT, also=tuple(experiments), claims=tuple(CLAIMS))]


def own_experiments(
    file: Path, workspace: Workspace, only: Collection[str] | None
) -> dict[str, Experiment]:
    experiments = read_experiments(file, only=only)
    shipped = (each.name for each in (*RESULTS, CLAIMS_RESULT))
    notes = (note.name for note in notes_in(workspace))
    if clashes := sorted(
        {*shipped, *notes, *PAGES, *shipped_experiments(experiments)} & set(experiments)
    ):
        raise UserError(f"{file}: {clashes[0]} names one of the paper's results. Rename it.")
    return experiments
