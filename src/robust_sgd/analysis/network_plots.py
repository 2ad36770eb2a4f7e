"""The figures of network runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import pandas as pd

from robust_sgd.analysis import style
from robust_sgd.analysis.style import Drawing
from robust_sgd.inputs.files import is_own
from robust_sgd.study.columns import method_label
from robust_sgd.training.datasets import DATASETS, dataset_label
from robust_sgd.training.noise import is_simulated, noise_words

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CURVE_NAMES = {
    "train_loss": "Loss on all noisy training labels",
    "test_loss": "Test loss",
    "test_accuracy": "Test accuracy (%)",
}


def methods(rows: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    """Each method's rows, with its label and look."""
    keys = ["method", "base", "selection", "model", "warmup"]
    spare = cycle(style.OWN_LOOKS)
    for (label, base, *settings), line in rows.groupby(keys, sort=False):
        is_plain = label == method_label(base, *settings) and not is_own(base)
        look = style.network_look(base, *settings) if is_plain else dict(next(spare))
        if line.outdated.any():
            label += " ‡ (an earlier definition)"
        if not line.n.any():
            label += " (not run)"
        yield line, look | {"label": style.plain(label)}


def panel_title(dataset: str, noise: str, eps: float | None, *more: str) -> str:
    parts = dataset_label(dataset), noise_words(noise, eps), *more
    return style.plain(", ".join(filter(None, parts)))


def with_notes(caption: str, table: pd.DataFrame) -> str:
    """A note ends in a command, so each stands on a line of its own."""
    return caption + "".join(f"\n{note}\n" for note in table.note.unique() if note)


def range_of(rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The 95% interval of the mean, or for two seeds their two values."""
    two = rows.n == 2
    return rows.lowest.where(two, rows.ci_low), rows.highest.where(two, rows.ci_high)


def range_words(table: pd.DataFrame) -> str:
    if set(table.n) <= {0, 2}:
        return "reach from one of the two seeds to the other"
    words = "are their 95% t intervals"
    return f"{words}, or span the values where there are two" if 2 in set(table.n) else words


def seed_words(counts: pd.Series) -> str:
    """How many seeds the drawn curves have, such as "3–5 seeds"."""
    drawn = counts[counts > 0]
    if drawn.empty:
        return "not run"
    span = "–".join(map(str, sorted({drawn.min(), drawn.max()})))
    return "1 seed" if span == "1" else f"{span} seeds"


def draw_curves(table: pd.DataFrame, names: Mapping[str, str] = CURVE_NAMES) -> Drawing:
    """`names` has the label of each metric that gets a panel."""
    rows = table.groupby(["dataset", "noise", "eps", "variant", "scale"], sort=False)
    figure, grid = style.panels(len(rows), len(names))
    for row, ((dataset, noise, eps, variant, scale), cells) in zip(grid, rows, strict=True):
        title = panel_title(dataset, noise, eps, variant, seed_words(cells.n))
        row[1].set_title(f"{title}\n{scale}" if scale else title)
        row[1].title.set_color(style.RED if scale else style.BLACK)
        for axes, (metric, name) in zip(row, names.items(), strict=True):
            axes.set(xlabel="Epoch", ylabel=name)
            axes.xaxis.get_major_locator().set_params(integer=True)
            for curve, look in methods(cells[cells.metric == metric]):
                draw_curve(axes, curve, look)
            # A t interval of few seeds can reach far below zero, where no value lies.
            bottom, top = axes.get_ylim()
            axes.set_ylim(bottom=max(bottom, -0.03 * top))
    caption = f"Means over seeds; bands {range_words(table)}."
    return Drawing(figure, with_notes(caption, table))


def draw_curve(axes: Axes, curve: pd.DataFrame, look: dict[str, Any]) -> None:
    if diverged := curve.diverged.max():
        look["label"] += f" ({diverged} diverged)"
    if curve["mean"].count() > 1:  # a single point makes no line, and keeps its marker
        look["marker"] = ""
    axes.plot(curve.epoch, curve["mean"], **look)
    style.band(axes, curve.epoch, *range_of(curve), look["color"])


def draw_by_noise_rate(table: pd.DataFrame) -> Drawing:
    panels = table.groupby(["dataset", "noise", "variant"], sort=False)
    figure, grid = style.wrapped_panels(len(panels), sharey=True)
    for axes, ((dataset, noise, variant), cells) in zip(grid, panels, strict=True):
        axes.set(title=panel_title(dataset, noise, None, variant), ylabel="Test accuracy (%)")
        if is_simulated(noise):
            axes.set(xlabel="Share of wrong labels, ε", xticks=cells.eps.unique())
        else:  # there is no rate, so the methods stand side by side
            cells = cells.assign(eps=range(len(cells)))
            axes.set(xlabel="Method", xticks=[], xlim=(-0.5, len(cells) - 0.5))
        for line, look in methods(cells.sort_values("eps", kind="stable")):
            reach = [(end - line["mean"]).abs() for end in range_of(line)]
            bars = {"yerr": reach, "capsize": 3, "elinewidth": 0.8}
            axes.errorbar(line.eps, line["mean"], **bars, **look)
    # Only now, since setting the limits of a shared axis stops it from growing.
    low, high = grid[0].get_ylim()
    grid[0].set_ylim(max(low, 0), min(high, 100))
    caption = f"Means over seeds; bars {range_words(table)}."
    of_the_papers_data = table.dataset.isin(list(DATASETS)).any()
    if of_the_papers_data and table.verdict.isin(["not comparable", "not run"]).any():
        caption += " Not the paper's scale or settings: see the table's notes."
    return Drawing(figure, caption)


def draw_learning_rates(table: pd.DataFrame) -> Drawing:
    panels = table.groupby(["dataset", "noise", "eps", "panel"], sort=False)
    figure, grid = style.wrapped_panels(len(panels), width=4.4, height=3.6, sharey=True)
    for axes, ((dataset, noise, eps, rest), cells) in zip(grid, panels, strict=True):
        title = panel_title(dataset, noise, eps, rest)
        axes.set(title=title, xscale="log")
        axes.set(xlabel="Initial learning rate", ylabel="Test accuracy (%)")
        lines = list(methods(cells.sort_values("learning_rate", kind="stable")))
        for place, (line, look) in enumerate(lines):
            rates = line.learning_rate * 1.05 ** (place - (len(lines) - 1) / 2)
            axes.plot(rates, line["mean"], fillstyle="none", **look)
            for rate, by_seed in zip(rates, line.by_seed, strict=True):
                seeds = list(map(float, by_seed.split()))
                axes.scatter([rate] * len(seeds), seeds, s=12, color=look["color"], linewidths=0)
    caption = (
        "Lines are means, and dots single seeds, shifted sideways to stay apart. A run that "
        "overflows scores 0."
    )
    return Drawing(figure, with_notes(" ".join([caption, *table.scale.unique()]), table))
