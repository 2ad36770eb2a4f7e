"""The one look of all figures. Matplotlib is loaded only by a job that draws."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from robust_sgd.study.convex_methods import ConvexMethod
from robust_sgd.training.methods import METHODS, ORACLE, SGD, kept_share_of, kind_of

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The colour-blind-safe palette of Okabe and Ito.
BLUE, SKY, GREEN, ORANGE = "#0072B2", "#56B4E9", "#009E73", "#E69F00"
RED, PURPLE, BLACK, GREY = "#D55E00", "#CC79A7", "#000000", "#777777"
DARK_PURPLE, BROWN = "#882255", "#8C510A"  # where those run out
BAND_OPACITY = 0.18

STYLE = {
    "figure.constrained_layout.use": True,
    "figure.titleweight": "bold",
    "figure.titlesize": 12,
    "savefig.dpi": 130,
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#EAEAEA",
    "legend.frameon": False,
    "lines.linewidth": 1.7,
    "pdf.fonttype": 42,
}


class Drawing(NamedTuple):
    figure: Figure
    caption: str
    """What the figure's lines, bands and markers stand for."""


MODEL_LOOKS = {
    "linear": {"color": RED, "linestyle": "--", "marker": "o"},
    "truncated": {"color": GREEN, "linestyle": "-", "marker": "s"},
    "proximal": {"color": BLACK, "linestyle": ":", "marker": "x"},
    "bundle": {"color": ORANGE, "linestyle": "-.", "marker": "^"},
    "bundle_floored": {"color": PURPLE, "linestyle": "--", "marker": "v"},
    "prox_linear": {"color": SKY, "linestyle": "-.", "marker": "+"},
}
SELECTION_LOOKS = {
    "min2": {"color": SKY, "linestyle": "-", "marker": "^"},
    "min3": {"color": BLUE, "linestyle": "-", "marker": "v"},
    "min5": {"color": "#08306B", "linestyle": "-", "marker": "D"},
    "median3": {"color": ORANGE, "linestyle": "-.", "marker": "P"},
    "median5": {"color": PURPLE, "linestyle": "-.", "marker": "X"},
}
SPARE_LOOKS = [
    {"color": color, "linestyle": ":", "marker": marker}
    for color, marker in zip([GREEN, GREY, BLACK, ORANGE, SKY], "s*<>p", strict=True)
]


def convex_look(
    model: str, selection: str = "uniform", others: Sequence[str] = ()
) -> dict[str, Any]:
    """The colour, line and marker of a convex method. Plain SGD steps are coloured by `selection`.

    `others` lists all selections in the figure, so that those with no preset style still differ.
    """
    look = MODEL_LOOKS.get(model, SPARE_LOOKS[1])
    if selection == "uniform":
        return dict(look)
    spare = [each for each in others if each not in ("uniform", *SELECTION_LOOKS)]
    own = SELECTION_LOOKS.get(selection) or SPARE_LOOKS[spare.index(selection) % len(SPARE_LOOKS)]
    if model == "linear":
        return dict(own)
    purple = DARK_PURPLE if selection == "min5" else PURPLE
    color = purple if model == "truncated" else look["color"]
    return own | {"color": color, "linestyle": (0, (5, 1))}


LOSS_LOOKS = {
    "absolute": {"color": ORANGE, "linestyle": "--", "marker": "<"},
    "huber": {"color": BROWN, "linestyle": "--", "marker": ">"},
}
ESTIMATOR_LOOKS = {
    "torrent": {"color": BLACK, "linestyle": ":", "marker": "P"},
    "huberregressor": {"color": BROWN, "linestyle": ":", "marker": "p"},
    "quantileregressor": {"color": ORANGE, "linestyle": ":", "marker": "h"},
    "ransacregressor": {"color": GREY, "linestyle": ":", "marker": "X"},
    "mklregressor": {"color": GREEN, "linestyle": "-", "marker": "*"},
}


def method_look(method: ConvexMethod, selections: Sequence[str]) -> dict[str, Any]:
    if method.is_estimator:
        return dict(ESTIMATOR_LOOKS.get(method.model, SPARE_LOOKS[0]))
    look = convex_look(method.model, method.selection, selections)
    return look | LOSS_LOOKS.get(method.loss, {})


NAMED_LOOKS = {
    SGD: {"color": RED, "linestyle": "--", "marker": "o"},
    ORACLE: {"color": BLACK, "linestyle": ":", "marker": "D"},
    "auto": {"color": ORANGE, "linestyle": "-", "marker": "*"},
}
RIVAL_LOOKS = [
    {"color": color, "linestyle": ":", "marker": marker}
    for color, marker in zip(
        [GREY, GREEN, PURPLE, SKY, DARK_PURPLE, BROWN, BLUE], "x<>phd+", strict=True
    )
]
OWN_LOOKS = [
    {"color": color, "linestyle": "-", "marker": marker}
    for color, marker in zip([GREEN, PURPLE, BROWN, GREY, SKY], "sPXhd", strict=True)
]
STEP_LOOKS = {  # by a network's model, and whether it selects
    ("truncated", False): MODEL_LOOKS["truncated"],
    ("truncated", True): {"color": PURPLE, "linestyle": "-.", "marker": "P"},
    ("truncated_adagrad", False): {"color": ORANGE, "linestyle": "-.", "marker": "^"},
    ("truncated_adagrad", True): {"color": BROWN, "linestyle": "-.", "marker": "v"},
    ("adam", False): {"color": GREY, "linestyle": ":", "marker": "<"},
    ("adam", True): {"color": BLACK, "linestyle": ":", "marker": ">"},
}


def network_look(name: str, selection: str, model: str, warmup: int) -> dict[str, Any]:
    """The colour, line and marker of a method. MKL-SGD is blue, and darker if it keeps less."""
    if model != "linear":
        return dict(STEP_LOOKS[model, kind_of(name).judges])
    if share := kept_share_of(name):
        if selection == "by_label":
            return {"color": GREEN, "linestyle": "-", "marker": "s"}
        if selection == "random":
            return {"color": GREY, "linestyle": "-.", "marker": "x"}
        shade = shade_of("Blues", min(1.0, 1.35 - share))
        if warmup:
            return {"color": shade, "linestyle": "-.", "marker": "^"}
        return {"color": shade, "linestyle": "-", "marker": "v"}
    if name in NAMED_LOOKS:
        return dict(NAMED_LOOKS[name])
    others = [each for each in METHODS if each not in NAMED_LOOKS]
    return dict(RIVAL_LOOKS[others.index(name) % len(RIVAL_LOOKS)])


def shade_of(colormap: str, share: float) -> str:
    from matplotlib import colormaps, colors

    return colors.to_hex(colormaps[colormap](share))


def band(
    axes: Axes, x: Any, low: Any, high: Any, color: str, opacity: float = BAND_OPACITY
) -> None:
    axes.fill_between(x, low, high, color=color, alpha=opacity, linewidth=0)


def draw_numbers(axes: Axes, values: pd.DataFrame, number: str, ends: tuple[float, float]) -> None:
    """Draw `values` as a heat map, with each value printed in the format string `number`.

    `ends` holds the values that get the lightest and the darkest shade, in that order.
    """
    worst, best = ends
    goodness = ((values - worst) / (best - worst)).clip(0, 1).to_numpy()
    axes.imshow(goodness, "Blues", vmin=0, vmax=1.2, aspect="auto")
    for (row, column), value in np.ndenumerate(values.to_numpy()):
        text = "" if np.isnan(value) else number.format(value)
        color = "white" if goodness[row, column] > 0.75 else BLACK
        axes.text(column, row, text, ha="center", va="center", size=8.5, color=color)
    axes.set_xticks(range(len(values.columns)), values.columns, rotation=35, ha="right")
    axes.set_yticks(range(len(values.index)), values.index)
    axes.grid(False)


def plain(text: str) -> str:
    """Escape a user's text, so that Matplotlib does not read it as mathematics."""
    return text.replace("$", r"\$")


def scale_title(axes: Axes, title: str, scale: str) -> None:
    """Set a panel's title. A non-empty `scale` note is added below it, and turns both red."""
    lines = [title, *textwrap.wrap(scale, 48)]
    axes.set_title("\n".join(lines), color=RED if scale else BLACK, size=9 if scale else 10)


def panels(rows: int, columns: int, width: float = 3.4, height: float = 2.7, **shared: Any) -> Any:
    """A figure, with room for a title, a legend and a caption, and its grid of axes."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(max(7.0, width * columns), height * rows + 1.2))
    return figure, figure.subplots(rows, columns, squeeze=False, **shared)


def wrapped_panels(count: int, per_row: int = 3, **options: Any) -> Any:
    """A figure and a flat list of `count` axes."""
    figure, grid = panels(math.ceil(count / per_row), min(count, per_row), **options)
    for unused in grid.flat[count:]:
        unused.remove()
    return figure, list(grid.flat[:count])


def finish(figure: Figure, title: str, caption: str) -> None:
    """Put a title over the panels, and one legend and a caption under them."""
    # A break at a hyphen would cut a flag or a name in two.
    wrap = partial(textwrap.wrap, break_on_hyphens=False)
    if title:
        figure.suptitle("\n".join(wrap(title, int(figure.get_figwidth() * 10))), parse_math=False)
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    width = int(figure.get_figwidth() * 15)
    lines = [line for part in caption.splitlines() for line in wrap(part.strip(), width)]
    caption_height = (0.15 * len(lines) + 0.1) / figure.get_figheight()
    figure.text(0.5, 0.01, "\n".join(lines), ha="center", va="bottom", size=8.5, parse_math=False)
    bottom = caption_height
    if entries:
        from matplotlib import rcParams

        scale = rcParams["font.size"] / 9.5  # which a user's style may change
        inches = [scale * (0.6 + 0.072 * len(label)) for label in entries]
        fits_one_row = sum(inches) < figure.get_figwidth()
        per_row = len(inches) if fits_one_row else max(1, int(figure.get_figwidth() / max(inches)))
        place = {"loc": "lower center", "bbox_to_anchor": (0.5, caption_height), "ncols": per_row}
        figure.legend(list(entries.values()), list(entries), borderaxespad=0, **place)
        bottom += (0.21 * scale * math.ceil(len(entries) / per_row) + 0.08) / figure.get_figheight()
    figure.set_layout_engine("constrained", rect=(0, bottom, 1, 1 - bottom))
