"""MKL-SGD on CIFAR-10: the paper's Table 4, and our smaller versions of it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from robust_sgd.analysis import style
from robust_sgd.analysis.claims import Claim, claim
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.findings import Case, Finding, fact, gain
from robust_sgd.analysis.frames import by_seed, runs_where
from robust_sgd.analysis.network_plots import draw_curves, methods
from robust_sgd.analysis.network_tables import accuracy_table, curve_table
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.analysis.tables import Table
from robust_sgd.paper.comparisons import STARVED_BELOW, beats_sgd, matches_the_paper, starvation
from robust_sgd.paper.printed import OURS, PAPER

CLASSES = ("plane", "car", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
FLAT_ORACLE = (
    "The paper's oracle hardly changes with ε, although the clean samples grow fewer, so it "
    "probably saw all true labels. Ours sees only the clean samples."
)


def table_with_classes(evidence: Evidence) -> Table:
    """`class_accuracy` holds each seed's values, with semicolons between seeds."""
    tidy, sheet, cells = accuracy_table(evidence)
    assert sheet is not None
    assert cells is not None
    by_class = [
        "; ".join(" ".join(map(str, run)) for run in cell.rows.class_accuracy) for cell in cells
    ]
    tidy = tidy.assign(class_accuracy=by_class, scale=[cell.scale for cell in cells])
    return Table(tidy, sheet._replace(notes=[*sheet.notes, FLAT_ORACLE]), cells)


def draw_classes(table: pd.DataFrame) -> Drawing:
    panels = table.groupby("eps")
    figure, grid = style.panels(len(panels), 1, width=10, height=3.2)
    for [axes], (eps, cells) in zip(grid, panels, strict=True):
        lines = list(methods(cells))
        for place, (cell, look) in enumerate(lines):
            seeds = [run.split() for run in cell.class_accuracy.iloc[0].split(";") if run]
            values = np.array(seeds, float).reshape(-1, len(CLASSES))
            x = np.arange(len(CLASSES)) + 0.8 * ((place + 0.5) / len(lines) - 0.5)
            axes.plot(
                np.tile(x, len(values)),
                values.ravel(),
                **look | {"linestyle": "", "fillstyle": ["full", "none"][place % 2]},
            )
        axes.set_xticks(range(len(CLASSES)), CLASSES)
        axes.grid(False, axis="x")
        axes.vlines(np.arange(1, len(CLASSES)) - 0.5, -4, 100, color=style.GREY, linewidth=0.5)
        axes.set_title(f"ε = {eps:g}\n{cells.scale.iloc[0]}", color=style.RED, size=9)
        axes.set(ylim=(-4, 100), xlabel="True class", ylabel="Test accuracy in the class (%)")
    return Drawing(figure, "Each mark is one seed. A mark at zero is a class that the run lost.")


def plain_runs(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs of the paper's own methods."""
    return runs[(runs.column != "auto") & (runs.warmup == 0)]


def over_sgd(runs: pd.DataFrame) -> list[Case]:
    """A case for each cell that selects."""
    cases = []
    for (eps, method), rows in runs[runs.selects].groupby(["eps", "method"], sort=False):
        sgd = by_seed(runs_where(runs, eps=eps, column="sgd"), "test_accuracy")
        cases.append(gain(f"{method} at ε = {eps}", by_seed(rows, "test_accuracy"), sgd))
    return cases


@claim(
    "cifar-medium",
    OURS,
    "On all 50,000 CIFAR-10 images, with a narrow network and 20 epochs, MKL-SGD beats SGD.",
    "table4-medium",
    partial=True,
)
def on_all_images(table: Evidence) -> Finding:
    cases = over_sgd(plain_runs(table.frame))
    return Finding(cases, "Points over SGD", scale=table.cells[0].scale)


@claim(
    "cifar-medium-starvation",
    OURS,
    "On all 50,000 images too, MKL-SGD starves a class.",
    "table4-medium",
    partial=True,
)
def starves_on_all_images(table: Evidence) -> Finding:
    runs = runs_where(plain_runs(table.frame), selects=True)
    worst = by_seed(runs, "worst_class")
    cases = [fact(f"seed {seed}", value < STARVED_BELOW) for seed, value in worst.items()]
    ends = ", ".join(f"{value:g}% with seed {seed}" for seed, value in worst.items())
    remark = f"The worst class ends at {ends}."
    return Finding(cases, f"Some class ends below {STARVED_BELOW}%", remark, table.cells[0].scale)


@claim(
    "cifar-reduced",
    OURS,
    "MKL-SGD beats SGD on CIFAR-10 at our reduced scale, which says little about the paper's.",
    "table4-small",
    partial=True,
)
def reduced(table: Evidence) -> Finding:
    runs = plain_runs(table.frame)
    cases = over_sgd(runs)
    _, counts = starvation("CIFAR-10", runs)
    remark = f"Here {counts}"
    return Finding(cases, "Points over SGD", remark, table.cells[0].scale)


@claim(
    "cifar-warm-up",
    OURS,
    "After a warm-up, MKL-SGD beats SGD on CIFAR-10 at our reduced scale.",
    "table4-small",
    partial=True,
)
def warmed_up(table: Evidence) -> Finding:
    runs = table.frame
    cases = over_sgd(runs[(runs.column == "sgd") | (runs.warmup > 0)])
    remark = "We added this claim after seeing three of its six runs with a warm-up."
    return Finding(cases, "Points over SGD", remark, table.cells[0].scale)


@claim(
    "class-starvation",
    OURS,
    "Low-loss selection can starve a whole class.",
    "table4-small",
    "table2",
    "table3",
    partial=True,
)
def starves(cifar: Evidence, *mnist: Evidence) -> Finding:
    on_cifar, cifar_counts = starvation("CIFAR-10 at reduced scale", plain_runs(cifar.frame))
    on_mnist, mnist_counts = starvation("MNIST", pd.concat(table.frame for table in mnist))
    return Finding(
        [on_cifar, on_mnist],
        "It does so more often than SGD and the oracle (Fisher's test, 5%)",
        f"On CIFAR-10, {cifar_counts} In Tables 2 and 3, {mnist_counts}",
    )


def cells_of(runs: pd.DataFrame) -> Iterator[tuple[str, float, pd.DataFrame]]:
    """Each cell's name, noise rate and runs."""
    for _, rows in runs.groupby(["eps", "method"], sort=False):
        run = rows.iloc[0]
        yield f"{run.method} at ε = {run.eps}, {run.train_size:,} images", run.eps, rows


@claim(
    "auto-cifar",
    OURS,
    "On CIFAR-10 at reduced scale, auto beats SGD, with the settings that it has on MNIST.",
    "table4-small",
    "table4-medium",
    partial=True,
)
def auto_beats_sgd(*tables: Evidence) -> Finding:
    cases = []
    for runs in (table.frame for table in tables):
        for name, eps, rows in cells_of(runs[runs.column == "auto"]):
            sgd = by_seed(runs_where(runs, eps=eps, column="sgd"), "test_accuracy")
            cases.append(gain(name, by_seed(rows, "test_accuracy"), sgd))
    return Finding(cases, "Points over SGD", scale=tables[-1].cells[0].scale)


@claim(
    "auto-drops-labels",
    OURS,
    "On CIFAR-10 at reduced scale, auto's safeguards let it drop wrong labels.",
    "table4-small",
    "table4-medium",
    partial=True,
)
def auto_drops_labels(*tables: Evidence) -> Finding:
    cases = [
        fact(f"ε = {run.eps}, {run.train_size:,} images, seed {run.seed}", run.kept_share < 1)
        for runs in (table.frame for table in tables)
        for run in runs[runs.column == "auto"].dropna(subset="kept_share").itertuples()
    ]
    remark = "We added this claim after seeing three runs that drop nothing."
    return Finding(
        cases, "Its last epoch leaves out some labels", remark, tables[-1].cells[0].scale
    )


@claim(
    "cifar-remedies",
    OURS,
    "On CIFAR-10 at reduced scale, neither auto nor MKL-SGD after a warm-up starves a class.",
    "table4-small",
    "table4-medium",
    partial=True,
)
def remedies_starve_no_class(*tables: Evidence) -> Finding:
    cases, counts = [], []
    for runs in (table.frame for table in tables):
        for name, _, rows in cells_of(runs.drop(plain_runs(runs).index)):
            starved = rows.worst_class < STARVED_BELOW
            cases.append(fact(name, not starved.any()))
            counts.append(f"{starved.sum()} of {len(rows)} ({name})")
    return Finding(
        cases,
        f"No class of any seed ends below {STARVED_BELOW}%",
        f"Runs that starve one: {'; '.join(counts)}.",
        tables[-1].cells[0].scale,
    )


RESULTS = [
    *(
        Result(name, table_with_classes, draw_classes, typeset=True, experiments=(name,))
        for name in ("table4-small", "table4-medium")
    ),
    Result(
        "table4-medium-curves",
        curve_table,
        draw_curves,
        title="Figure 4 on all 50,000 CIFAR-10 images, at reduced width and length",
        caption="The paper names no data set for this figure. Its batch of 16 is CIFAR-10's.",
        experiments=("table4-medium",),
    ),
]
BEATS_SGD = "With directed label noise, MKL-SGD beats SGD on CIFAR-10."
CLAIMS = [
    Claim(
        "mkl-table4", PAPER, "The accuracies are those of Table 4.", ("table4",), matches_the_paper
    ),
    Claim("mkl-cifar", PAPER, BEATS_SGD, ("table4",), beats_sgd),
    on_all_images,
    starves_on_all_images,
    reduced,
    warmed_up,
    starves,
    auto_beats_sgd,
    auto_drops_labels,
    remedies_starve_no_class,
]
