"""MKL-SGD on MNIST: the paper's Tables 2 and 3, and with CIFAR-10 its Table 1 and Figure 4."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

import pandas as pd

from robust_sgd.analysis import network_tables, style
from robust_sgd.analysis.claims import Case, gain
from robust_sgd.analysis.comparisons import accuracy, agreement_of, tuned_on_other_seeds
from robust_sgd.analysis.evidence import Cell, Evidence
from robust_sgd.analysis.frames import by_seed, network_frame, runs_where
from robust_sgd.analysis.network_plots import draw_curves, draw_learning_rates
from robust_sgd.analysis.network_tables import (
    accuracy_table,
    caveats,
    cells_with_curves,
    tidy_cells,
)
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.analysis.tables import Table
from robust_sgd.paper.cifar import TORCHVISION, as_printed
from robust_sgd.paper.printed import printed_tables
from robust_sgd.training.datasets import DATASETS
from robust_sgd.training.methods import METHODS, SGD
from robust_sgd.training.spec import Spec

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLANNED_SEEDS = 5
AGREEMENT_LOOKS = {
    "reproduced": {"color": style.BLUE, "marker": "o"},
    "differs": {"color": style.RED, "marker": "s"},
    "inconclusive": {"color": style.ORANGE, "marker": "^"},
    "not comparable": {"color": style.GREY, "marker": "v"},
}


def table1(*evidence: Evidence) -> Table:
    """Build Table 1 from our runs for Tables 2 and 4, compared with the paper's own Table 1.

    Until `table4` has runs, those of its other reading stand in, if that has any.
    """

    def place(spec: Spec) -> tuple[str, str, float, str]:
        return spec.dataset, spec.noise, spec.eps, spec.column

    ours, notes, cells = dict[tuple[str, str, float, str], Cell](), [], []
    for each in first_to_have_run(evidence, lambda each: each.cells):
        shown = as_printed(each) if each.name == TORCHVISION else each.cells
        ours |= {place(cell.spec): cell for cell in shown if cell.printed}
        notes += [f"CIFAR-10 is from {each.name}."] * (each.name == TORCHVISION) + caveats(each)
    for printed in printed_tables()["table1"]:
        for eps, column in product(printed.rows, printed.columns):
            spec = Spec(**printed.settings, eps=eps, column=column, seed=0)
            cell = ours.get(place(spec), Cell(spec, "", [], network_frame([]), printed, scale=""))
            settings = cell.printed.settings if cell.printed else printed.settings
            cells.append(replace(cell, printed=printed.model_copy(update={"settings": settings})))
    return Table(tidy_cells(cells), network_tables.accuracy_sheet(cells, notes), cells)


def first_to_have_run(
    evidence: Sequence[Evidence], cells_in: Callable[[Evidence], list[Cell]]
) -> list[Evidence]:
    """For each data set, the first experiment with runs in these cells, or else its first."""
    started = [each for each in evidence if any(len(cell.rows) for cell in cells_in(each))]
    shown: dict[str, str] = {}
    for each in [*started, *evidence]:
        for cell in cells_in(each):
            shown.setdefault(cell.spec.dataset, each.name)
    return [each for each in evidence if each.name in shown.values()]


def in_table1(spec: Spec) -> bool:
    return any(spec.column in printed.columns for printed in printed_tables()["table1"])


def figure4(*evidence: Evidence) -> Table:
    """Tabulate Figure 4's curves, for each data set at the largest scale that has run."""
    tidy = network_tables.curve_table(*first_to_have_run(evidence, cells_with_curves)).tidy
    return Table(tidy[tidy.base.isin([SGD, "0.5"])])


def draw_figure4(table: pd.DataFrame) -> Drawing:
    """Draw the curves, and name the data sets on which the test loss contradicts the paper."""
    figure, marks = draw_curves(table)
    losses = table[table.metric == "test_loss"].groupby(["dataset", "base"])["mean"].last()
    for dataset, ends in losses.unstack().iterrows():
        if ends.get("0.5", math.nan) > ends[SGD]:
            ours = f"our {DATASETS[dataset].label} runs"
            marks += f" Unlike in the paper, MKL-SGD's mean test loss ends above SGD's on {ours}."
    return Drawing(figure, marks)


def draw_paper_vs_ours(table: pd.DataFrame) -> Drawing:
    rows = table.groupby(["dataset", "noise"], sort=False)
    rates = sorted(table.eps.unique())
    figure, grid = style.panels(len(rows), len(rates), width=3.1, sharey=True)
    for row, ((dataset, noise), cells) in zip(grid, rows, strict=True):
        row[0].set_ylabel(f"{DATASETS[dataset].label}, {noise} noise\nTest accuracy (%)")
        for axes, eps in zip(row, rates, strict=True):
            axes.set_title(f"ε = {eps:g}")
            compare_cells(axes, cells[cells.eps == eps].reset_index())
    for axes in grid[-1]:
        axes.set_xlabel("Fraction of each batch kept")
    return Drawing(figure, "Bars are 95% confidence intervals of our mean over seeds.")


def compare_cells(axes: "Axes", cells: pd.DataFrame) -> None:
    labels = {name: method.title for name, method in METHODS.items()}
    axes.set_xticks(cells.index, cells["column"].replace(labels), size="small")
    hollow = {"color": style.BLACK, "markerfacecolor": "none", "markersize": 7}
    axes.plot(cells.index, cells.paper, "D", label="The paper", zorder=3, **hollow)
    for agreement, look in AGREEMENT_LOOKS.items():
        ours = cells[cells.verdict == agreement]
        if len(ours):
            gap = {"color": look["color"], "linewidth": 7, "alpha": style.BAND_OPACITY}
            axes.vlines(ours.index, ours.paper, ours["mean"], **gap)
            bars = {"linestyle": "", "markersize": 4.5, "capsize": 2, "elinewidth": 1, **look}
            half_width = ours.ci_high - ours["mean"]
            axes.errorbar(ours.index, ours["mean"], half_width, label=f"Ours: {agreement}", **bars)
    for place in cells.index[cells.verdict == "not run"]:
        where = axes.get_xaxis_transform()
        axes.text(place, 0.03, "not run", rotation=90, ha="center", transform=where)


def table2_as_planned(table: Evidence) -> list[Case]:
    return agreement_of(replace(cell, rows=cell.rows.head(PLANNED_SEEDS)) for cell in table.cells)


def generalisation(*tables: Evidence) -> list[Case]:
    cases, names = [], ("MNIST", "CIFAR-10", "All of CIFAR-10", "Five convolutions on CIFAR-10")
    for name, evidence in zip(names, tables, strict=True):
        sgd, mkl = (runs_where(evidence.frame, eps=0.2, name=each) for each in ("sgd", "0.5"))
        training = by_seed(mkl, "train_loss"), by_seed(sgd, "train_loss")
        test = by_seed(sgd, "test_loss"), by_seed(mkl, "test_loss")
        cases += [gain(f"{name}, training loss", *training), gain(f"{name}, test loss", *test)]
    return cases


def at_best_fraction(table: Evidence, eps: float) -> pd.Series:
    """Each seed's MKL-SGD accuracy, with the batch fraction to keep tuned on the other seeds."""
    return tuned_on_other_seeds(runs_where(table.frame, eps=eps, selects=True), "column")


def tuning(table: Evidence) -> list[Case]:
    return [
        gain(f"ε = {eps}", at_best_fraction(table, eps), accuracy(table, eps=eps, column="0.5"))
        for eps in table.frame.eps.unique()
    ]


def tuning_over_rate(rates: Evidence, table: Evidence) -> list[Case]:
    cases = []
    for eps, runs in rates.frame.groupby("eps"):
        tuned_sgd = tuned_on_other_seeds(runs, "learning_rate")
        cases.append(gain(f"ε = {eps}", at_best_fraction(table, eps), tuned_sgd))
    return cases


def directed_noise(*tables: Evidence) -> list[Case]:
    return [
        gain(f"ε = {eps}", *(accuracy(table, eps=eps, column="sgd") for table in tables))
        for eps in tables[0].frame.eps.unique()
    ]


def rates_beside_mkl(rates: Evidence, *tables: Evidence) -> Table:
    """SGD's accuracy at each learning rate, beside MKL-SGD's mean in Table 2."""
    cells = (cell for table in tables for cell in table.cells if cell.spec.column == "0.6")
    means = {cell.spec.eps: cell.rows.test_accuracy.mean() for cell in cells}
    tidy = network_tables.learning_rate_table(rates).tidy
    return Table(tidy.assign(mkl_mean=tidy.eps.map(means).astype(float).round(4)))


def draw_rates_beside_mkl(table: pd.DataFrame) -> Drawing:
    drawing = draw_learning_rates(table)
    means = table.groupby("eps", sort=False).mkl_mean.first()
    for axes, mean in zip(drawing.figure.axes, means, strict=True):
        axes.axhline(mean, color=style.BLUE, label="MKL-SGD 0.6, at the paper's rate of 0.05")
        axes.autoscale()
    return drawing


TABLE1 = Result("table1", table1, typeset=True, experiments=("table2", "table4"), shows=in_table1)
FIGURE4 = Result("mkl-fig4", figure4, draw_figure4, experiments=("mkl-fig4", "table4"))
RESULTS = [
    replace(TABLE1, also=(TORCHVISION,)),
    replace(FIGURE4, also=(TORCHVISION, "table4-medium"), shows=lambda spec: spec.has_curves),
    Result("paper-vs-ours", accuracy_table, draw_paper_vs_ours, experiments=("table2", "table3")),
    Result.of("mkl-learning-rates", rates_beside_mkl, draw_rates_beside_mkl, also=("table2",)),
]
