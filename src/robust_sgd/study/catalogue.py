"""The tables and figures, and the experiments that each rests on."""

from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from robust_sgd.digests import text_digest
from robust_sgd.study import layout
from robust_sgd.study.evidence import Evidence
from robust_sgd.study.experiments import ConvexExperiment, Experiment

if TYPE_CHECKING:
    from robust_sgd.study.tables.table import Table


@dataclass(frozen=True)
class Result:
    name: str
    title: str
    table: str
    """The function in `study.tables` that makes its tidy table."""
    figure: str | None = None
    """The function in `robust_sgd.plots` that draws it."""
    typeset: bool = False
    """Whether it is also laid out as Markdown and LaTeX."""
    experiments: tuple[str, ...] = ()
    also: tuple[str, ...] = ()
    """Experiments whose records it shows too, but which retraining it does not train."""
    caption: str = ""

    @property
    def reads(self) -> tuple[str, ...]:
        return self.experiments + self.also

    @property
    def csv(self) -> Path:
        return layout.TABLES / f"{self.name}.csv"

    @property
    def png(self) -> Path:
        return layout.FIGURES / f"{self.name}.png"

    @property
    def table_files(self) -> list[Path]:
        return [self.csv, *(self.csv.with_suffix(kind) for kind in (".md", ".tex") if self.typeset)]

    @property
    def shown(self) -> list[Path]:
        """The files to look at."""
        typeset = [self.csv.with_suffix(".md")] * self.typeset
        return typeset + [self.png] * bool(self.figure) or [self.csv]

    @property
    def table_stamp(self) -> Path:
        return layout.STAMPS / f"{self.name}.table.json"

    @property
    def figure_stamp(self) -> Path:
        return layout.STAMPS / f"{self.name}.figure.json"

    @property
    def outputs(self) -> list[Path]:
        drawn = [self.png, self.png.with_suffix(".pdf"), self.figure_stamp]
        return [*self.table_files, self.table_stamp, *(drawn if self.figure else [])]

    @property
    def computes(self) -> bool:
        """Whether its table calls the solver itself."""
        return self.table.startswith("illustrations.")

    def tabulate(self, evidence: list[Evidence]) -> "Table":
        table: Table = resolve_name(f"robust_sgd.study.tables.{self.table}")(*evidence)
        return table

    def texts(self, evidence: list[Evidence]) -> dict[Path, str]:
        return dict(zip(self.table_files, self.tabulate(evidence).texts(self.title), strict=False))


def figure_signature(table: Path) -> str:
    """Kept inside a PNG, to tie it to the numbers that it shows."""
    return f"{table.name} {text_digest(table.read_text('utf-8-sig', errors='replace'))}"


def illustration(name: str, title: str, function: str, caption: str) -> Result:
    table = figure = f"illustrations.{function}"
    return Result(name, title, table, figure, caption=caption)


DERIVED = (
    Result(
        "table1",
        "Table 1: SGD, MKL-SGD and the oracle",
        "networks.summary",
        typeset=True,
        experiments=("table2",),
        also=("table4",),
    ),
    Result(
        "paper-vs-ours",
        "The paper's test accuracies and ours",
        "networks.accuracies",
        "networks.paper_vs_ours",
        experiments=("table2", "table3"),
        caption="These are the cells of Tables 2 and 3.",
    ),
)
ILLUSTRATIONS = (
    illustration(
        "mkl-fig1",
        "Figure 1: the surrogate loss is not convex",
        "surface",
        "Even without noise or outliers, the loss that MKL-SGD descends has ridges.",
    ),
    illustration(
        "mkl-fig2",
        "Figure 2: when bad local minima exist",
        "landscapes",
        "Both sides of the paper's Condition 1, computed exactly.",
    ),
    illustration(
        "aprox-models",
        "The models of a loss, and where each one steps",
        "models",
        "A step minimises the model plus the squared distance moved, over 2α.",
    ),
    illustration(
        "aprox-divergence",
        "Divergence of a gradient method",
        "divergence",
        "On x⁴/4 each gradient step overshoots further. Better models cannot.",
    ),
    illustration(
        "aprox-moreau",
        "The Moreau envelope of |x|",
        "moreau",
        "The talk's slope λx holds only between −1/λ and 1/λ.",
    ),
)
CLAIMS = Result("claims", "Every claim, with its verdict", "claims.claims")
# Results of the paper's own experiments that show more than their default.
EXTENDED = {
    "mkl-fig4": {"also": ("table4", "table4-small")},
    "controls": {"also": ("table2", "table3"), "table": "controls.controls"},
}


def default_result(name: str, experiment: Experiment, plot_tables: bool) -> Result:
    """The table and the figure that suit what the experiment varies and measures."""

    def result(table: str, figure: str | None, typeset: bool = False) -> Result:
        title = experiment.title or name
        return Result(name, title, table, figure, typeset, (name,), caption=experiment.caption)

    if isinstance(experiment, ConvexExperiment):
        grid = experiment.grids[0]
        if grid.measure == "time":
            return result("convex.times", "convex.times")
        if grid.measure != "distance":
            return result("convex.paths", "convex.paths")
        both_vary = len(grid.stepsizes) > 1 and len(grid.eps or ()) > 1
        return result("convex.distances", "convex.heatmaps" if both_vary else "convex.distances")
    if all(grid.evaluate_every_epoch for grid in experiment.grids):
        return result("networks.curves", "networks.curves")
    if len({grid.learning_rate for grid in experiment.grids}) > 1:
        return result("networks.learning_rates", "networks.learning_rates")
    return result("networks.accuracies", "networks.by_noise_rate" if plot_tables else None, True)


def catalogue(experiments: dict[str, Experiment], own: bool) -> dict[str, Result]:
    """With the user's `own` experiments there is nothing but their results."""
    results = [default_result(name, each, plot_tables=own) for name, each in experiments.items()]
    if not own:
        results = [replace(each, **EXTENDED.get(each.name, {})) for each in results]  # type: ignore[arg-type]
        results += [each for each in DERIVED if set(each.experiments) <= set(experiments)]
        # They belong with the convex experiments, and go when those are taken out of config/.
        if any(isinstance(each, ConvexExperiment) for each in experiments.values()):
            results += ILLUSTRATIONS
        results.append(replace(CLAIMS, also=tuple(experiments)))
    results.sort(
        key=lambda result: (not result.typeset, not result.name.startswith("table"), result.name)
    )
    return {
        each.name: replace(each, also=tuple(name for name in each.also if name in experiments))
        for each in results
    }
