"""How often MKL-SGD fails to learn a class of CIFAR-10, and whether the class comes back."""

from collections.abc import Iterable, Iterator

import pandas as pd

from robust_sgd.analysis import network_tables
from robust_sgd.analysis.claims import Case, more_often, observed
from robust_sgd.analysis.comparisons import STARVED_BELOW, accuracy
from robust_sgd.analysis.evidence import Cell, Evidence
from robust_sgd.analysis.frames import by_seed, rows_where, traced
from robust_sgd.analysis.network_plots import draw_curves
from robust_sgd.analysis.network_tables import Curve, CurveReaders, Line, mean_line, our_value
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.analysis.tables import Table
from robust_sgd.paper.cifar import CLASSES, LONG, draw_classes, tidy_classes

SHORT_RUN = 20
"""The epoch count of `table4-small` and `table4-medium`, where MKL-SGD fails to learn a class."""


def by_class(curves: dict[str, Curve]) -> pd.DataFrame:
    """A column of accuracies for each class, and a row for each epoch until the run diverged."""
    columns = {name: curves[f"class_{label}"] for label, name in enumerate(CLASSES)}
    return pd.DataFrame(columns, dtype=float).dropna()


CLASS_CURVES: CurveReaders = {
    "test_accuracy": network_tables.CURVES["test_accuracy"],
    "worst_class": lambda curves: list(by_class(curves).min(axis=1)),
    "starved_classes": lambda curves: list((by_class(curves) < STARVED_BELOW).sum(axis=1)),
}
CLASS_CURVE_NAMES = {
    "test_accuracy": "Test accuracy (%)",
    "worst_class": "Worst class's accuracy (%)",
    "starved_classes": f"Lost classes (below {STARVED_BELOW}%)",
}


def class_curve_table(evidence: Evidence) -> Table:
    return network_tables.curve_table(evidence, metrics=CLASS_CURVES)


def draw_class_curves(table: pd.DataFrame) -> Drawing:
    return draw_curves(table.assign(variant=""), CLASS_CURVE_NAMES)


def lost_class_table(evidence: Evidence) -> Table:
    def runs_with_a_lost_class(cell: Cell) -> str:
        lost = cell.rows.worst_class < STARVED_BELOW
        return f"{lost.sum()} of {len(lost)}" if len(lost) else ""

    lines: dict[str, Line] = {
        "accuracy": our_value,
        "gain": network_tables.gain_line(evidence.cells),
        "at its best epoch": mean_line("best_accuracy"),
        "mean worst class": mean_line("worst_class", ".1f"),
        "runs that lose a class": runs_with_a_lost_class,
    }
    return network_tables.cell_table(evidence, lines)._replace(tidy=tidy_classes(evidence))


def classes_come_back(evidence: Evidence) -> list[Case]:
    """Make a case of each class that a run of MKL-SGD has lost after `SHORT_RUN` epochs."""
    cases, runs = [], rows_where(evidence.frame, curves_by_class=True, name="0.5")
    for place, seed, curves in runs[["seed", "curves"]].itertuples():
        for name, curve in by_class(curves).to_dict("list").items():
            if curve[:SHORT_RUN][-1] < STARVED_BELOW:
                run = by_seed(runs.loc[[place]].assign(one_class=(end := curve[-1])), "one_class")
                cases.append(observed(f"{name}, seed {seed}", end >= STARVED_BELOW, end, run))
    return cases


def only_plain_selection_loses_a_class(runs: Evidence) -> list[Case]:
    cases = []
    for label, name in {"MKL-SGD": "0.5", "SGD": "sgd", "by label": "by-label"}.items():
        worst = accuracy(runs, "worst_class", name=name)
        lost = worst < STARVED_BELOW
        cases.append(observed(label, lost.any() == (name == "0.5"), lost.sum(), worst))
    return cases


def starves_on_all_images(table: Evidence) -> list[Case]:
    worst = accuracy(table, "worst_class", name="0.5")
    lost = worst < STARVED_BELOW
    return [observed(f"seed {n}", lost[n], value, worst[[n]]) for n, value in worst.items()]


def plain_runs(runs: pd.DataFrame) -> pd.DataFrame:
    """Keep only the runs of the paper's methods: drop our filter `auto` and runs with a warm-up."""
    return runs[(runs.column != "auto") & (runs.warmup == 0)]


def starves(cifar: Evidence, *mnist: Evidence) -> list[Case]:
    cases = []
    for name, tables in {"CIFAR-10": [cifar], "MNIST": list(mnist)}.items():
        runs = plain_runs(pd.concat(table.frame for table in tables))
        ours, others = (traced(runs[each], "worst_class") for each in (runs.selects, ~runs.selects))
        cases.append(more_often(name, ours, others, below=STARVED_BELOW))
    return cases


def cells_in(tables: Iterable[Evidence], *names: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield a label and the runs for each noise rate of each method in `names`, in all `tables`."""
    for runs in (table.frame for table in tables):
        for _, rows in runs[runs.name.isin(names)].groupby(["eps", "method"], sort=False):
            run = rows.iloc[0]
            yield f"{run.method}, ε = {run.eps}, {run.train_size:,} images", rows


def remedies_starve_no_class(*tables: Evidence) -> list[Case]:
    cases = []
    for name, runs in cells_in(tables, "auto", "warm"):
        worst = by_seed(runs, "worst_class")
        starved = worst < STARVED_BELOW
        cases.append(observed(name, not starved.any(), starved.sum(), worst))
    return cases


RESULTS = [
    Result.of("starvation", lost_class_table, draw_classes, typeset=True),
    Result("starvation-curves", class_curve_table, draw_class_curves, experiments=("starvation",)),
    Result(f"{LONG}-curves", class_curve_table, draw_class_curves, experiments=(LONG,)),
]
