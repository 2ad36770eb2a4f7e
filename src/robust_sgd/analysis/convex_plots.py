"""The figures of convex trials. Each has a panel for every setting that its table varies."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from robust_sgd.analysis import style
from robust_sgd.analysis.style import Drawing, Look
from robust_sgd.common.messages import seed_words
from robust_sgd.study.convex_methods import ConvexMethod

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SETTING_NAMES = {
    "variant": "{}",
    "noise_variance": "noise variance {:g}",
    "kappa": "κ = {:g}",
    "eps": "ε = {:g}",
    "stepsize": "step size {:g}",
    "iterate": "{}",
}
AXIS_NAMES = {"eps": "Share of outliers, ε", "stepsize": "Initial step size, α₀"}
ITERATE_NAMES = {"last": "last iterate", "average": "average", "moving_average": "moving average"}
ERROR_NAMES = {
    "misclassified": "Clean test points misclassified (%)",
    "rmse": "RMSE on true held-out targets",
    "distance up to sign": "Distance from ±w*",
}
LARGEST = 1e30
"""The largest error that is drawn. Larger and infinite ones are drawn at this value."""
GOOD_ERROR = 0.1
LINEAR_BELOW = 1e-3


def settings(table: pd.DataFrame, *on_axes: str) -> list[tuple[str, pd.DataFrame]]:
    """Split `table` into (title, rows) panels, one per combination of the settings that vary.

    `on_axes` names the settings that are plotted within a panel, which do not split the table.
    """
    table = table.replace({"iterate": ITERATE_NAMES})
    # A setting that only differs between variants is already named by them.
    variety = table.groupby("variant").nunique().max().to_dict()
    variety["variant"] = table.variant.nunique()
    keys = [key for key in SETTING_NAMES if variety.get(key, 0) > 1 and key not in on_axes]
    if not keys:
        return [("", table)]
    template = ", ".join(SETTING_NAMES[key] for key in keys)
    groups = table.groupby(keys, sort=False, dropna=False)
    return [(style.plain(template.format(*at)), rows) for at, rows in groups]


def methods(rows: pd.DataFrame, table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, Look]]:
    """Yield each method's part of `rows`, with the Matplotlib style arguments for its line.

    `table` is the whole figure's data, so that a method has the same style in every panel.
    """
    selections = list(table.selection.unique())
    for name, line in rows.groupby("method", sort=False):
        method = ConvexMethod.named(name)
        look = style.method_look(method, selections) | {"label": method.label, "fillstyle": "none"}
        if method.start != "random":
            look |= {"linestyle": ":", "fillstyle": "full"}
        yield line.assign(**line[["median", "low", "high"]].clip(upper=LARGEST)), look


def range_notes(table: pd.DataFrame) -> str:
    floored = " Values below 1e-10 are drawn there." if table.low.min() <= 1e-10 else ""
    return floored + (" Trials that diverged count as the worst." if table.diverged.any() else "")


def with_outlier_rates(table: pd.DataFrame) -> pd.DataFrame:
    """Fill in an outlier rate of 0 for the problems that have no such setting."""
    return table.fillna({"eps": 0})


def draw_times(table: pd.DataFrame) -> Drawing:
    panels, left_out = settings(table, "stepsize"), ""
    if panels[1:] and (stuck := [title for title, rows in panels if not rows.success_rate.any()]):
        panels = [panel for panel in panels if panel[0] not in stuck] or panels
        left_out = f" No trial of any method gets there with: {'; '.join(stuck)}."
    figure, grid = style.wrapped_panels(len(panels), width=4.0, height=3.3)
    for axes, (title, rows) in zip(grid, panels, strict=True):
        cap, accuracy = rows.cap.max(), rows.accuracy.max()
        axes.set(title=title, xscale="log", xlabel=AXIS_NAMES["stepsize"], ylim=(0, 1.06 * cap))
        axes.set_ylabel(f"Steps until F − F* ≤ {accuracy:g}")
        axes.axhline(cap, color=style.GREY, linewidth=0.7)
        lines = list(methods(rows, table))
        for place, (line, look) in enumerate(lines):
            line = line.sort_values("stepsize")
            every = (place, len(lines)) if len(line) > 20 else None
            if not place:  # wider, so that it shows where the others cover it
                look |= {"linewidth": 3, "markersize": 10}
            axes.plot(line.stepsize, line["median"], markevery=every, **look)
            style.band(axes, line.stepsize, line.low, line.high, look["color"], len(lines))
    capped = "A trial that diverges or never gets there counts at the cap, the grey line."
    return Drawing(figure, f"{medians_note(table)} {capped}{left_out}")


def medians_note(table: pd.DataFrame) -> str:
    return f"Medians over {seed_words(table.trials)}; bands span 5% to 95% of them."


def draw_paths(table: pd.DataFrame) -> Drawing:
    panels = settings(table)
    scale, name = "linear", "Mean loss, F(x)"
    if table.measure[0] == "path":
        scale, name = "log", error_name(table, "Distance of the iterate from w*")
    figure, grid = style.wrapped_panels(len(panels), width=3.9, height=3.3)
    for axes, (title, rows) in zip(grid, panels, strict=True):
        axes.set(title=title, xlabel="Step", yscale="log", xscale=scale)
        for line, look in methods(rows, table):
            axes.plot(line.step, line["median"], **look | {"marker": ""})
            style.band(axes, line.step, line.low, line.high, look["color"], rows.method.nunique())
        axes.set_xlim(max(1, rows.step.max() / 2000), max(2, rows.step.max()))
    grid[0].set_ylabel(name)
    return Drawing(figure, medians_note(table) + range_notes(table))


def draw_distances(table: pd.DataFrame) -> Drawing:
    table = with_outlier_rates(table)
    x = "eps" if "eps" in table and table.stepsize.nunique() == 1 else "stepsize"
    panels = settings(table, x)
    per_row = 2 if len(panels) == 4 else 3
    figure, grid = style.wrapped_panels(len(panels), per_row, width=4.0, height=3)
    for axes, (title, rows) in zip(grid, panels, strict=True):
        axes.set(title=title, xlabel=AXIS_NAMES[x], ylabel=error_name(table))
        axes.set(**({"xticks": rows.eps.unique()} if x == "eps" else {"xscale": "log"}))
        lines = list(methods(rows, table))
        for place, (line, look) in enumerate(lines):
            line, shift = line.sort_values(x), place - (len(lines) - 1) / 2
            places = line.eps + 0.006 * shift if x == "eps" else line.stepsize * 1.04**shift
            axes.plot(places, line["median"], markersize=5, **look)
            axes.vlines(places, line.low, line.high, color=look["color"], linewidth=0.9)
        if rows.low.min() < LINEAR_BELOW:
            axes.set_yscale("symlog", linthresh=LINEAR_BELOW, linscale=0.4)
            axes.set_ylim(-LINEAR_BELOW / 3, 2 * max(LINEAR_BELOW, min(rows.high.max(), LARGEST)))
        elif rows.high.max() > 30 * rows.low.min():
            axes.set_yscale("log")
        else:
            axes.set_ylim(bottom=0)
    return Drawing(figure, whiskers_note(table) + range_notes(table))


def whiskers_note(table: pd.DataFrame) -> str:
    iterates = " or ".join(ITERATE_NAMES[each] for each in table.iterate.unique())
    return (
        f"At the {iterates}. Medians over {seed_words(table.trials)}; whiskers span 5% to "
        f"95% of them. Points are shifted sideways to stay apart."
    )


def error_name(table: pd.DataFrame, name: str = "Distance from w*") -> str:
    if "error" in table:
        name = ERROR_NAMES.get(table.error.iloc[0], name)
    return f"{name}, relative to ‖w*‖" if table.relative.any() else name


def draw_heatmaps(table: pd.DataFrame) -> Drawing:
    table = with_outlier_rates(table)
    labels = [ConvexMethod.named(name).label for name in table.method]
    # All panels share these axes, so a variant that lacks a row or a column leaves it blank.
    block, names = pd.factorize(pd.Series(labels))
    within, rates = pd.factorize(table.eps, sort=True)
    x, stepsizes = pd.factorize(table.stepsize, sort=True)
    panels = settings(table.assign(x=x, y=block * len(rates) + within), "eps", "stepsize")
    height = len(names) * len(rates)
    figure, [grid] = style.panels(1, len(panels), 2.25, 0.15 * height + 1.3)
    for axes, (title, rows) in zip(grid, panels, strict=True):
        axes.set_title(title.replace(", ", "\n"))
        image = draw_heatmap(axes, rows, height, stepsizes)
        borders = np.arange(1, len(names)) * len(rates) - 0.5
        axes.hlines(borders, -0.5, len(stepsizes) - 0.5, "white", linewidth=2)
    label_blocks(grid[0], names, rates)
    label = f"{error_name(table)} (median)"
    figure.colorbar(image, ax=grid, label=label, aspect=45, pad=0.01, extend="both")
    return Drawing(
        figure,
        f"{seed_words(table.trials)} a cell. A dot marks a median under {GOOD_ERROR}, and a "
        f"larger one that 95% of the seeds are too. A cross marks that most seeds diverged.",
    )


def draw_heatmap(axes: Axes, rows: pd.DataFrame, height: int, stepsizes: pd.Index) -> Any:
    errors = np.full((height, len(stepsizes)), np.nan)
    errors[rows.y, rows.x] = rows["median"].clip(upper=LARGEST)
    image = axes.imshow(errors, "cividis", "log", vmin=1e-3, vmax=3, aspect="auto")
    for column, size in (("median", 1.5), ("high", 3.5)):
        good = rows[rows[column] < GOOD_ERROR]
        axes.plot(good.x, good.y, "o", color="white", markersize=size)
    dead = rows[2 * rows.diverged > rows.trials]
    axes.plot(dead.x, dead.y, "x", color=style.BLACK, markersize=4, markeredgewidth=0.7)
    ticks = range(0, len(stepsizes), math.ceil(len(stepsizes) / 5))
    texts = [f"{stepsizes[tick]:.0e}".replace("e+0", "e").replace("e-0", "e-") for tick in ticks]
    axes.set_xticks(ticks, texts, size="small")
    axes.set(xlabel=AXIS_NAMES["stepsize"], yticks=[])
    axes.grid(False)
    return image


def label_blocks(axes: Axes, names: pd.Index, rates: pd.Index) -> None:
    """Label a heat map that has a block of rows for each method, and a row for each rate."""
    rows = [f"ε = {rate:g}" for rate in rates] * len(names)
    axes.set_yticks(range(len(rows)), rows, size="x-small")
    outer = axes.secondary_yaxis(-0.3)
    middles = (np.arange(len(names)) + 0.5) * len(rates) - 0.5
    outer.set_yticks(middles, names.str.replace(", ", ",\n"))
    outer.tick_params(length=0)
    outer.spines["left"].set_visible(False)
