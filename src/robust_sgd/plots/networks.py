"""The figures of network runs."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from robust_sgd.names import DATASETS, column_name
from robust_sgd.plots import style

CURVE_NAMES = {
    "train_loss": "Loss on all noisy training labels",
    "test_loss": "Test loss",
    "test_accuracy": "Test accuracy (%)",
}
VERDICT_LOOKS = {
    "reproduced": {"color": style.BLUE, "marker": "o"},
    "differs": {"color": style.RED, "marker": "s"},
    "inconclusive": {"color": style.ORANGE, "marker": "^"},
    "not comparable": {"color": style.GREY, "marker": "v"},
}


def curves(table: pd.DataFrame) -> Figure:
    rows = table.groupby(["dataset", "noise", "eps"], sort=False)
    figure, grid = style.panels(len(rows), len(CURVE_NAMES))
    for row, ((dataset, noise, eps), cells) in zip(grid, rows, strict=True):
        row[1].set_title(f"{DATASETS[dataset]}, {noise} noise, ε = {eps:g}")
        for axes, (metric, name) in zip(row, CURVE_NAMES.items(), strict=True):
            axes.set(xlabel="Epoch", ylabel=name)
            for column, curve in cells[cells.metric == metric].groupby("column", sort=False):
                draw_curve(axes, column, curve)
    notes = " ".join(table.note.dropna().unique())
    return style.finish(figure, f"Means over seeds; bands are their 95% t intervals. {notes}")


def draw_curve(axes: Axes, column: str, curve: pd.DataFrame) -> None:
    seeds, diverged = curve.n.max(), curve.diverged.max()
    count = f"n = {seeds}" + f", {diverged} diverged" * bool(diverged) if seeds else "not run"
    look = style.column_look(column)
    marker = "o" if curve["mean"].count() == 1 else ""  # one point makes no line
    label = f"{column_name(column)} ({count})"
    axes.plot(curve.epoch, curve["mean"], label=label, marker=marker, **look)
    band = {"color": look["color"], "alpha": style.BAND_OPACITY, "linewidth": 0}
    axes.fill_between(curve.epoch, curve.ci_low, curve.ci_high, **band)


def paper_vs_ours(table: pd.DataFrame) -> Figure:
    rows = table.groupby(["dataset", "noise"], sort=False)
    rates = sorted(table.eps.unique())
    figure, grid = style.panels(len(rows), len(rates), width=2.9, sharey=True)
    for row, ((dataset, noise), cells) in zip(grid, rows, strict=True):
        tally = f"{(cells.verdict == 'reproduced').sum()} of {len(cells)} cells reproduced"
        row[0].set_ylabel(f"{DATASETS[dataset]}, {noise} noise\n{tally}\n\nTest accuracy (%)")
        for axes, eps in zip(row, rates, strict=True):
            axes.set_title(f"ε = {eps:g}")
            compare_cells(axes, cells[cells.eps == eps].reset_index())
    for axes in grid[-1]:
        axes.set_xlabel("Fraction of each batch kept")
    return style.finish(
        figure,
        "Bars are 95% t intervals of our mean over seeds. A cell differs if the gap exceeds both "
        "one point and what seed noise explains. Agreement within a tolerance of over three "
        "points is inconclusive.",
    )


def compare_cells(axes: Axes, cells: pd.DataFrame) -> None:
    axes.set_xticks(cells.index, cells["column"].replace({"sgd": "SGD", "oracle": "Oracle"}))
    hollow = {"color": style.BLACK, "markerfacecolor": "none", "markersize": 7}
    axes.plot(cells.index, cells.paper, "D", label="The paper", zorder=3, **hollow)
    for verdict, look in VERDICT_LOOKS.items():
        ours = cells[cells.verdict == verdict]
        if len(ours):
            gap = {"color": look["color"], "linewidth": 7, "alpha": style.BAND_OPACITY}
            axes.vlines(ours.index, ours.paper, ours["mean"], **gap)
            bars = {"linestyle": "", "markersize": 4.5, "capsize": 2, "elinewidth": 1, **look}
            half_width = ours.ci_high - ours["mean"]
            axes.errorbar(ours.index, ours["mean"], half_width, label=f"Ours: {verdict}", **bars)
    for place in cells.index[cells.verdict == "not run"]:
        where = axes.get_xaxis_transform()
        axes.text(place, 0.03, "not run", rotation=90, ha="center", transform=where)
