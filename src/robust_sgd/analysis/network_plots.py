"""The figures of network runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import chain, cycle
from typing import TYPE_CHECKING

import pandas as pd

from robust_sgd.analysis import style
from robust_sgd.analysis.style import Drawing, Look
from robust_sgd.common.messages import seed_words
from robust_sgd.inputs.files import is_own
from robust_sgd.study.columns import method_label
from robust_sgd.training.datasets import dataset_label, score_name
from robust_sgd.training.noise import noise_words

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEAST_SEEDS = 5
"""The fewest seeds for which an interval is drawn. With fewer, each seed is drawn instead."""
KIND = ["base", "selection", "model", "warmup"]
"""The columns of a table that decide a method's style."""
BESIDE = {"ha": "right", "va": "center", "backgroundcolor": "white"}
LOSS_NAMES = {"train_loss": "Training loss, on all labels", "test_loss": "Test loss"}
CURVE_NAMES = LOSS_NAMES | {"test_accuracy": ""}
"""The axis label of each metric. An empty one stands for the name of the data set's score."""


def looks_in(table: pd.DataFrame) -> dict[str, Look]:
    """The style of each method in a figure. A method keeps its own style under any name, unless the
    figure also has it under its plain name. Then it gets another shade, or else a spare colour."""
    lines = table.drop_duplicates("method").set_index("method")
    kinds = {label: tuple(row) for label, row in lines[KIND].iterrows() if not is_own(row.base)}
    plain_first = sorted(kinds, key=lambda label: label != method_label(*kinds[label]))
    owners = {kinds[label]: label for label in reversed(plain_first)}
    looks = {label: style.network_look(*kind) for kind, label in owners.items()}
    taken = [look["color"] for look in looks.values()]
    spare = cycle(sorted(style.OWN_LOOKS, key=lambda look: look["color"] in taken))
    shades = {kind: style.shades_of(looks[label]) for kind, label in owners.items()}
    for label in (each for each in lines.index if each not in looks):
        looks[label] = next(chain(shades.get(kinds.get(label, ()), ()), spare))
    return looks


def methods(rows: pd.DataFrame, table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, Look]]:
    """Yield each method's part of `rows`, with the Matplotlib label and style for its line.

    `table` is the whole figure's data, so that a method has one style and one legend entry.
    """
    looks = looks_in(table)
    for method, line in rows.groupby("method", sort=False):
        everywhere = table[table.method == method]
        marks = " ‡ (an earlier definition)" if everywhere.outdated.any() else ""
        marks += "" if everywhere.n.any() else " (not run)"
        yield line, looks[method] | {"label": style.plain(method + marks)}


def panel_title(dataset: str, noise: str, eps: float | None, *more: str) -> str:
    parts = dataset_label(dataset), noise_words(noise, eps), *more
    return style.plain(", ".join(filter(None, parts)))


def score_label(rows: pd.DataFrame) -> str:
    """The axis label for the accuracies in these rows of one data set and noise."""
    return f"{score_name(rows.dataset.iloc[0], rows.noise.iloc[0])} (%)"


def with_notes(caption: str, table: pd.DataFrame) -> str:
    """Return `caption` with the table's scale, and its notes on missing runs on their own lines."""
    caption = " ".join(filter(None, [caption.strip(), *table.scale.unique()]))
    return caption + "".join(f"\n{note}\n" for note in table.note.unique() if note)


def seeds_of(rows: pd.DataFrame) -> pd.DataFrame:
    """The values behind each row's mean, with a column for each seed."""
    return rows.by_seed.str.split(expand=True).astype(float)


def spread_words(table: pd.DataFrame, single: str, interval: str) -> str:
    """Return the caption's sentences that explain how the variation between seeds is drawn.

    `single` names the marks for single seeds ("Dots"), and `interval` those for intervals ("Bars").
    """
    few = f"{single} are single seeds." if table.n.between(2, LEAST_SEEDS - 1).any() else ""
    many = f"{interval} are 95% confidence intervals." if table.n.max() >= LEAST_SEEDS else ""
    return " ".join(filter(None, [few, many]))


def draw_curves(table: pd.DataFrame, names: Mapping[str, str] = CURVE_NAMES) -> Drawing:
    """Plot training curves, with a column of panels for each metric in `names`."""
    rows = table.groupby(["dataset", "noise", "eps", "variant", "scale"], sort=False)
    figure, grid = style.panels(len(rows), len(names))
    for row, ((dataset, noise, eps, variant, scale), cells) in zip(grid, rows, strict=True):
        row[0].set_title(panel_title(dataset, noise, eps))
        row[1].set_title(style.plain(", ".join(filter(None, [variant, seed_words(cells.n)]))))
        style.scale_title(row[2], "", scale)
        for axes, (metric, name) in zip(row, names.items(), strict=True):
            axes.set(xlabel="Epoch", ylabel=name or score_label(cells))
            axes.xaxis.get_major_locator().set_params(integer=True)
            for curve, look in methods(cells[cells.metric == metric], table):
                draw_curve(axes, curve, look)
            # A t interval of few seeds can reach far below zero, where no value lies.
            bottom, top = axes.get_ylim()
            axes.set_ylim(bottom=max(bottom, -0.03 * top))
    caption = f"Thick lines are means. {spread_words(table, 'Thin lines', 'Bands')}"
    return Drawing(figure, with_notes(caption, table))


def draw_curve(axes: Axes, curve: pd.DataFrame, look: Look) -> None:
    if diverged := curve.diverged.max():
        look["label"] += f" ({diverged} diverged)"
    if curve["mean"].count() > 1:  # a single point makes no line, and keeps its marker
        look["marker"] = ""
    axes.plot(curve.epoch, curve["mean"], **look)
    if curve.n.max() >= LEAST_SEEDS:
        style.band(axes, curve.epoch, curve.ci_low, curve.ci_high, look["color"])
    elif curve.n.max() > 1:
        axes.plot(curve.epoch, seeds_of(curve), color=look["color"], linewidth=0.5, alpha=0.7)


def draw_by_noise_rate(table: pd.DataFrame) -> Drawing:
    panels = table.groupby(["dataset", "noise", "variant"], sort=False)
    figure, grid = style.wrapped_panels(len(panels), sharey=True)
    for axes, ((dataset, noise, variant), cells) in zip(grid, panels, strict=True):
        title = panel_title(dataset, noise, None, variant, seed_words(cells.n))
        axes.set(title=title, ylabel=score_label(cells))
        # The measured share, since a mapping or a user's noise corrupts fewer labels than ε.
        shares = cells.groupby("eps").noise_rate.transform("mean").round(2)
        shares = shares.where((shares - cells.eps).abs() > 0.03, cells.eps)
        axes.set(xlabel="Share of wrong labels", xticks=shares.unique())
        by_rate = cells.assign(share=shares).sort_values("eps", kind="stable")
        for line, look in methods(by_rate, table):
            reach = (line.ci_high - line["mean"]).where(line.n >= LEAST_SEEDS, 0)
            axes.errorbar(line.share, line["mean"], reach, elinewidth=0.8, **look)
            few = line[line.n.between(2, LEAST_SEEDS - 1)]
            if len(few):
                axes.plot(few.share, seeds_of(few), ".", color=look["color"], markersize=4)
    # Only now, since setting the limits of a shared axis stops it from growing.
    low, high = grid[0].get_ylim()
    grid[0].set_ylim(max(low, 0), min(high, 100))
    return Drawing(figure, f"Lines are means. {spread_words(table, 'Dots', 'Bars')}")


def draw_by_method(table: pd.DataFrame, labels: Mapping[str, str] | None = None) -> Drawing:
    """Plot test accuracy by method, a panel per noise setting. `labels` renames the methods."""
    names = list(table.method.unique())
    panels = table.groupby(["dataset", "noise", "eps", "variant"], sort=False)
    size = {"width": 2.8, "height": 1 + 0.27 * len(names), "sharex": True, "sharey": True}
    figure, grid = style.wrapped_panels(len(panels), per_row=4, **size)
    for axes, ((_, noise, _, variant), cells) in zip(grid, panels, strict=True):
        share, title = cells.noise_rate.mean(), variant or noise_words(noise, None)
        wrong = f"\n{share:.0%} wrong labels" if share >= 0 else ""
        axes.set(title=style.plain(title) + wrong, xlabel=score_label(cells))
        for cell, look in methods(cells, table):
            place, mean = names.index(cell.method.iloc[0]), cell["mean"].iloc[0]
            seeds = seeds_of(cell).iloc[0]
            axes.plot(seeds, [place] * len(seeds), "o", color=look["color"], alpha=0.5, ms=4)
            axes.plot(mean, place, "|", color=style.BLACK, markersize=11)
            text = f"{mean:.1f}{' ‡' * cell.outdated.any().item()}" if len(seeds) else "not run"
            axes.text(0.99, place, text, transform=axes.get_yaxis_transform(), **BESIDE)
    low, high = grid[0].get_xlim()
    ticks = [tick for tick in grid[0].get_xticks() if low <= tick <= min(high, 100)]
    grid[0].set(xticks=ticks[:: len(ticks) // 6 + 1], xlim=(low, high + 0.27 * (high - low)))
    grid[0].set_yticks(range(len(names)), [style.plain((labels or {}).get(n, n)) for n in names])
    grid[0].set(ylabel="Method", ylim=(len(names) - 0.5, -0.5))
    data = ", ".join(map(dataset_label, table.dataset.unique()))
    outdated = " ‡ comes from an earlier definition." if table.outdated.any() else ""
    marks = "Each dot is a run, and the stroke and the number give the mean"
    return Drawing(figure, f"{data}, {seed_words(table.n)}. {marks}.{outdated}")


def draw_learning_rates(table: pd.DataFrame) -> Drawing:
    panels = table.groupby(["dataset", "noise", "eps", "panel"], sort=False)
    figure, grid = style.wrapped_panels(len(panels), width=4.4, height=3.6, sharey=True)
    for axes, ((dataset, noise, eps, rest), cells) in zip(grid, panels, strict=True):
        title = panel_title(dataset, noise, eps, rest, seed_words(cells.n))
        axes.set(title=title, xscale="log")
        axes.set(xlabel="Initial learning rate", ylabel=score_label(cells))
        lines = list(methods(cells.sort_values("learning_rate", kind="stable"), table))
        for place, (line, look) in enumerate(lines):
            rates = line.learning_rate * 1.05 ** (place - (len(lines) - 1) / 2)
            axes.plot(rates, line["mean"], fillstyle="none", **look)
            if line.n.any():
                axes.plot(rates, seeds_of(line), ".", color=look["color"], markersize=4)
    caption = (
        "Lines are means, and dots single seeds, shifted sideways to stay apart. A run that "
        "overflows scores 0."
    )
    return Drawing(figure, with_notes(caption, table))
