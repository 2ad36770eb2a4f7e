"""The figures of network runs."""

from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes

from robust_sgd.names import DATASETS, column_name, model_name
from robust_sgd.plots import style
from robust_sgd.plots.style import Drawing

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


def curves(table: pd.DataFrame) -> Drawing:
    table["variant"] = table["column"].str.rpartition(": ")[0]
    rows = table.groupby(["dataset", "noise", "eps", "variant", "scale"], sort=False)
    figure, grid = style.panels(len(rows), len(CURVE_NAMES))
    for row, ((dataset, noise, eps, variant, scale), cells) in zip(grid, rows, strict=True):
        seeds = "–".join(map(str, sorted({cells.n.min(), cells.n.max()})))
        parts = [DATASETS[dataset], f"{noise} noise", f"ε = {eps:g}", variant, f"{seeds} seeds"]
        row[1].set_title(style.plain(", ".join(filter(None, parts)) + f"\n{scale}" * bool(scale)))
        row[1].title.set_color(style.RED if scale else style.BLACK)
        for axes, (metric, name) in zip(row, CURVE_NAMES.items(), strict=True):
            axes.set(xlabel="Epoch", ylabel=name)
            axes.xaxis.get_major_locator().set_params(integer=True)
            for column, curve in cells[cells.metric == metric].groupby("column", sort=False):
                draw_curve(axes, column.rpartition(": ")[2], curve)
    return Drawing(figure, f"Means over seeds; bands are their 95% t intervals. {notes(table)}")


def notes(table: pd.DataFrame, column: str = "note") -> str:
    return " ".join(table[column].unique())


def draw_curve(axes: Axes, column: str, curve: pd.DataFrame) -> None:
    diverged = curve.diverged.max()
    mark = f" ({diverged} diverged)" * bool(diverged) if curve.n.max() else " (not run)"
    look = style.column_look(column)
    marker = "o" if curve["mean"].count() == 1 else ""  # one point makes no line
    axes.plot(curve.epoch, curve["mean"], label=column_name(column) + mark, marker=marker, **look)
    style.band(axes, curve.epoch, curve.ci_low, curve.ci_high, look["color"])


def by_noise_rate(table: pd.DataFrame) -> Drawing:
    table[["variant", "keep"]] = table["column"].str.rpartition(": ")[[0, 2]]
    variants = table.groupby(["dataset", "noise", "variant"], sort=False)
    figure, grid = style.wrapped_panels(len(variants), sharey=True)
    for axes, ((dataset, noise, variant), cells) in zip(grid, variants, strict=True):
        title = ", ".join(filter(None, [DATASETS[dataset], f"{noise} noise", variant]))
        axes.set(title=style.plain(title), xlabel="Share of wrong labels, ε")
        axes.set(ylabel="Test accuracy (%)", xticks=cells.eps.unique())
        for (keep, line), marker in zip(cells.groupby("keep", sort=False), cycle("os^vD<>")):
            line, look = line.sort_values("eps"), style.column_look(keep)
            label = column_name(keep) + " (not run)" * (not line.n.any())
            bars = {"yerr": line.ci_high - line["mean"], "capsize": 3, "elinewidth": 0.8}
            axes.errorbar(line.eps, line["mean"], label=label, marker=marker, **bars, **look)
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, 0), min(high, 100))
    compared = table.verdict.isin(["not comparable", "not run"])
    mark = "Not the paper's scale or settings: see the table's notes." * bool(compared.any())
    return Drawing(figure, f"Means over seeds; bars are their 95% t intervals. {mark}")


def learning_rates(table: pd.DataFrame) -> Drawing:
    # What is left of a variant's name once the swept rate and model are taken out.
    variant = table["column"].str.rpartition(": ")[0]
    table["variant"] = variant.str.replace(r"(^|, )(learning_rate|model) [^,]+", "", regex=True)
    settings = table.groupby(["dataset", "noise", "eps", "variant"], sort=False)
    figure, grid = style.wrapped_panels(len(settings), height=3.6, sharey=True)
    for axes, ((dataset, noise, eps, rest), cells) in zip(grid, settings, strict=True):
        parts = [DATASETS[dataset], f"{noise} noise", f"ε = {eps:g}", rest.strip(", ")]
        axes.set(title=style.plain(", ".join(filter(None, parts))), xscale="log", ylim=(-3, 100))
        axes.set(xlabel="Initial learning rate", ylabel="Test accuracy (%)")
        for (model, keep), line in cells.groupby(["model", "keep"], sort=False):
            line = line.sort_values("learning_rate")
            look = style.method_look(model, "uniform" if keep == "sgd" else "min3")
            look |= style.column_look(keep) if model == "linear" else {}
            kept = {"sgd": "keep all", "oracle": "oracle"}.get(keep, f"keep {keep}")
            label = f"{model_name(model)}, {kept}"
            axes.plot(line.learning_rate, line["mean"], label=label, fillstyle="none", **look)
            style.band(axes, line.learning_rate, line.lowest, line.highest, look["color"])
    caption = "Means over seeds; bands span the seeds. A run that overflows scores 0."
    return Drawing(figure, f"{caption} {notes(table, 'scale')} {notes(table)}")


def paper_vs_ours(table: pd.DataFrame) -> Drawing:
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
    return Drawing(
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
