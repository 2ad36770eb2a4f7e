"""Everything that can be asked for by name, and the experiments that it rests on."""

from pathlib import Path
from typing import NamedTuple

from robust_sgd.study import layout
from robust_sgd.study.experiments import NetworkExperiment


class Result(NamedTuple):
    name: str
    title: str
    experiments: tuple[str, ...]
    table: str
    """The function in `study.tables` that makes its tidy table."""
    figure: str | None = None
    """The function in `robust_sgd.plots` that draws it. Without one it is typeset as a table."""

    @property
    def csv(self) -> Path:
        return layout.TABLES / f"{self.name}.csv"

    @property
    def shown(self) -> Path:
        """The file to look at."""
        return layout.FIGURES / f"{self.name}.png" if self.figure else self.csv.with_suffix(".md")

    @property
    def files(self) -> list[Path]:
        other = self.shown.with_suffix(".pdf" if self.figure else ".tex")
        return [self.csv, self.shown, other]

    @property
    def stamp(self) -> Path:
        """Touched by the last job that makes it."""
        return layout.STAMPS / f"{self.name}.{'drawn' if self.figure else 'typeset'}"


DERIVED = (
    Result("table1", "Table 1: SGD, MKL-SGD and the oracle", ("table2",), "networks.summary"),
    Result(
        "paper-vs-ours",
        "The paper's test accuracies and ours",
        ("table2", "table3"),
        "networks.accuracies",
        "networks.paper_vs_ours",
    ),
)


def catalogue(experiments: dict[str, NetworkExperiment]) -> dict[str, Result]:
    results = [result for result in DERIVED if set(result.experiments) <= set(experiments)]
    for name, experiment in experiments.items():
        title = experiment.title or name
        if all(grid.evaluate_every_epoch for grid in experiment.grids):
            results.append(Result(name, title, (name,), "networks.curves", "networks.curves"))
        else:
            results.append(Result(name, title, (name,), "networks.accuracies"))
    results.sort(key=lambda result: (result.figure is not None, result.name))
    return {result.name: result for result in results}
