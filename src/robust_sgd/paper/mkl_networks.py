"""MKL-SGD on MNIST: the paper's Tables 1 to 3 and Figure 4."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from robust_sgd.analysis import style
from robust_sgd.analysis.cells import Cell
from robust_sgd.analysis.claims import Claim, claim
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.findings import Finding, gain
from robust_sgd.analysis.frames import by_seed, network_frame, paired, runs_where
from robust_sgd.analysis.network_plots import draw_curves, draw_learning_rates
from robust_sgd.analysis.network_tables import (
    accuracy_sheet,
    accuracy_table,
    caveats,
    cells_with_curves,
    curve_table,
    learning_rate_table,
    tidy_cells,
)
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.analysis.tables import Table
from robust_sgd.paper.comparisons import (
    accuracy,
    beats_sgd,
    best_on_other_seeds,
    matches_the_paper,
    options_by_seed,
)
from robust_sgd.paper.printed import OURS, PAPER, printed_tables
from robust_sgd.training.datasets import DATASETS
from robust_sgd.training.methods import METHODS
from robust_sgd.training.spec import Spec

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RATES = (0.1, 0.2, 0.3, 0.4)
FRACTIONS = ("0.9", "0.8", "0.7", "0.6", "0.5")
TABLE1_FOOTNOTE = (
    "Our MKL-SGD column keeps 0.6 of each batch, as the paper's caption (k = 5/3) says. The "
    "paper's MNIST entries come from other columns: 95.76, 95.96 and 94.20 are Table 2's 0.5 "
    "column, and 96.49 appears only in Table 3, under random noise."
)
AGREEMENT_LOOKS = {
    "reproduced": {"color": style.BLUE, "marker": "o"},
    "differs": {"color": style.RED, "marker": "s"},
    "inconclusive": {"color": style.ORANGE, "marker": "^"},
    "not comparable": {"color": style.GREY, "marker": "v"},
}


def table1(*evidence: Evidence) -> Table:
    """It picks cells from Tables 2 and 4, and has printed values of its own."""

    def place(spec: Spec) -> tuple[str, str, float, str]:
        return spec.dataset, spec.noise, spec.eps, spec.column

    ours = {place(cell.spec): cell for each in evidence for cell in each.cells}
    cells = []
    for printed in printed_tables()["table1"]:
        for eps in printed.rows:
            for column in printed.columns:
                spec = Spec(**printed.settings, eps=eps, column=column, seed=0)
                empty = Cell(spec, "", [], network_frame([]), printed, scale="")
                cells.append(replace(ours.get(place(spec), empty), printed=printed))
    notes = [note for each in evidence for note in caveats(each)]
    return Table(tidy_cells(cells), accuracy_sheet(cells, [*notes, TABLE1_FOOTNOTE]), cells)


def figure4(*evidence: Evidence) -> Table:
    """Each data set is shown from the first experiment that has curves of it.

    So a reduced experiment stands in only until the full one has run.
    """

    def has_run(each: Evidence) -> bool:
        return any(len(cell.rows) for cell in cells_with_curves(each))

    shown: dict[str, str] = {}
    for each in [*filter(has_run, evidence), *evidence]:
        for cell in cells_with_curves(each):
            shown.setdefault(cell.spec.dataset, each.name)
    return curve_table(*(each for each in evidence if each.name in shown.values()))


def draw_paper_vs_ours(table: pd.DataFrame) -> Drawing:
    rows = table.groupby(["dataset", "noise"], sort=False)
    rates = sorted(table.eps.unique())
    figure, grid = style.panels(len(rows), len(rates), width=2.9, sharey=True)
    for row, ((dataset, noise), cells) in zip(grid, rows, strict=True):
        tally = f"{(cells.verdict == 'reproduced').sum()} of {len(cells)} cells reproduced"
        row[0].set_ylabel(f"{DATASETS[dataset].label}, {noise} noise\n{tally}\n\nTest accuracy (%)")
        for axes, eps in zip(row, rates, strict=True):
            axes.set_title(f"ε = {eps:g}")
            compare_cells(axes, cells[cells.eps == eps].reset_index())
    for axes in grid[-1]:
        axes.set_xlabel("Fraction of each batch kept")
    return Drawing(
        figure,
        "Bars are 95% t intervals of our mean over seeds. A cell differs if the gap exceeds both "
        "one point and what seed noise explains. Agreement within a tolerance of over three "
        "points is inconclusive.",
    )


def compare_cells(axes: Axes, cells: pd.DataFrame) -> None:
    labels = {name: method.title for name, method in METHODS.items()}
    axes.set_xticks(cells.index, cells["column"].replace(labels))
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


@claim(
    "mkl-generalisation",
    PAPER,
    "MKL-SGD has a higher training loss and a lower test loss than SGD.",
    "mkl-fig4",
    "table4-small",
)
def generalisation(mnist: Evidence, cifar: Evidence) -> Finding:
    cases = []
    for name, evidence in {"MNIST": mnist, "CIFAR-10 at reduced scale": cifar}.items():
        runs = runs_where(evidence.frame, eps=0.2, warmup=0)
        sgd, mkl = (runs_where(runs, column=each) for each in ("sgd", "0.5"))
        training = by_seed(mkl, "train_loss"), by_seed(sgd, "train_loss")
        test = by_seed(sgd, "test_loss"), by_seed(mkl, "test_loss")
        cases += [
            gain(f"{name}: training loss above SGD's", *training),
            gain(f"{name}: test loss below SGD's", *test),
        ]
    return Finding(cases, "After the last epoch of Figure 4")


@claim("mkl-fig4-best-epoch", OURS, "In Figure 4, MKL-SGD's best epoch beats SGD's.", "mkl-fig4")
def best_epoch(figure: Evidence) -> Finding:
    def by_epoch(column: str) -> pd.DataFrame:
        curves = by_seed(runs_where(figure.frame, eps=0.2, column=column), "curves")
        return pd.DataFrame([each["test_accuracy"] for each in curves], curves.index, dtype=float)

    sgd, mkl = by_epoch("sgd"), by_epoch("0.5")
    sgd_peak, mkl_peak = paired(sgd.max(axis="columns"), mkl.max(axis="columns"))
    sgd_fair, mkl_fair = best_on_other_seeds(sgd), best_on_other_seeds(mkl)
    cases = [
        gain("each run at its own best epoch", mkl_peak, sgd_peak),
        gain("at the epoch that is best for the other seeds", mkl_fair, sgd_fair),
    ]
    return Finding(
        cases,
        "Points of keep 0.5 over SGD on MNIST",
        f"SGD's best epoch is ahead in {(sgd_peak > mkl_peak).sum()} of {len(sgd_peak)} seeds. "
        f"Picking a run's own best epoch on the test set is worth "
        f"{(sgd_peak - sgd_fair).mean():.2f} points to SGD, and "
        f"{(mkl_peak - mkl_fair).mean():.2f} to MKL-SGD.",
    )


def kept_fractions(table: Evidence, eps: float) -> pd.DataFrame:
    return pd.DataFrame({keep: accuracy(table, eps=eps, column=keep) for keep in FRACTIONS})


@claim(
    "mkl-tuning-over-rate",
    PAPER,
    "Tuning the kept fraction pays more than tuning SGD's learning rate.",
    "mkl-learning-rates",
    "table2",
)
def tuning_over_rate(rates: Evidence, table: Evidence) -> Finding:
    cases, best_rates = [], []
    for eps, runs in rates.frame.groupby("eps"):
        sgd = options_by_seed(runs, "learning_rate")
        tuned_k = best_on_other_seeds(kept_fractions(table, eps))
        cases.append(gain(f"ε = {eps}", tuned_k, best_on_other_seeds(sgd)))
        best_rates.append(f"{sgd.mean().idxmax():g} at ε = {eps}")
    test = "Points of the best fraction over the best rate, both picked on the other seeds"
    return Finding(cases, test, f"SGD's best rate is {' and '.join(best_rates)}.")


@claim("mkl-tuning", PAPER, "Tuning the kept fraction pays.", "table2")
def tuning(table: Evidence) -> Finding:
    cases = []
    for eps in RATES:
        options = kept_fractions(table, eps)
        cases.append(gain(f"ε = {eps}", best_on_other_seeds(options), options["0.5"]))
    return Finding(cases, "Points over k = 2 of the fraction that is best on the other seeds")


@claim(
    "mkl-directed-noise",
    PAPER,
    "Directed noise does more harm than random noise.",
    "table2",
    "table3",
)
def directed_noise(directed: Evidence, random: Evidence) -> Finding:
    cases = [
        gain(
            f"ε = {eps}",
            accuracy(random, eps=eps, column="sgd"),
            accuracy(directed, eps=eps, column="sgd"),
        )
        for eps in RATES
    ]
    return Finding(cases, "SGD's points under random over directed noise")


def rates_beside_mkl(rates: Evidence, *tables: Evidence) -> Table:
    """Also MKL-SGD's mean in Table 2, at the paper's rate."""
    cells = (cell for table in tables for cell in table.cells if cell.spec.column == "0.6")
    means = {cell.spec.eps: cell.rows.test_accuracy.mean() for cell in cells}
    tidy = learning_rate_table(rates).tidy
    return Table(tidy.assign(mkl_mean=tidy.eps.map(means).astype(float).round(4)))


def draw_rates_beside_mkl(table: pd.DataFrame) -> Drawing:
    drawing = draw_learning_rates(table)
    means = table.groupby("eps", sort=False).mkl_mean.first()
    for axes, mean in zip(drawing.figure.axes, means, strict=True):
        axes.axhline(mean, color=style.BLUE, label="MKL-SGD 0.6, at the paper's rate of 0.05")
        axes.autoscale()
    return drawing


RESULTS = [
    Result(
        "mkl-learning-rates",
        rates_beside_mkl,
        draw_rates_beside_mkl,
        experiments=("mkl-learning-rates",),
        also=("table2",),
    ),
    Result(
        "table1",
        table1,
        title="Table 1: SGD, MKL-SGD and the oracle",
        typeset=True,
        experiments=("table2",),
        also=("table4",),
    ),
    Result(
        "paper-vs-ours",
        accuracy_table,
        draw_paper_vs_ours,
        title="The paper's test accuracies and ours",
        caption="These are the cells of Tables 2 and 3.",
        experiments=("table2", "table3"),
    ),
    Result(
        "mkl-fig4", figure4, draw_curves, experiments=("mkl-fig4",), also=("table4", "table4-small")
    ),
]
BEATS_SGD = "With {} label noise, MKL-SGD beats SGD on MNIST."
CLAIMS = [
    Claim(
        "mkl-table2", PAPER, "The accuracies are those of Table 2.", ("table2",), matches_the_paper
    ),
    Claim(
        "mkl-table3", PAPER, "The accuracies are those of Table 3.", ("table3",), matches_the_paper
    ),
    Claim("mkl-mnist-directed", PAPER, BEATS_SGD.format("directed"), ("table2",), beats_sgd),
    Claim("mkl-mnist-random", PAPER, BEATS_SGD.format("random"), ("table3",), beats_sgd),
    generalisation,
    best_epoch,
    tuning,
    tuning_over_rate,
    directed_noise,
]
