"""The one look of all figures. Matplotlib is loaded only by a job that draws."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from robust_sgd.study.convex_methods import ConvexMethod
from robust_sgd.training.methods import METHODS, ORACLE, SGD, kept_share_of, kind_of

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.text import Text

# The colour-blind-safe palette of Okabe and Ito.
BLUE, SKY, GREEN, ORANGE = "#0072B2", "#56B4E9", "#009E73", "#E69F00"
RED, PURPLE, BLACK, GREY = "#D55E00", "#CC79A7", "#000000", "#777777"
DARK_PURPLE, BROWN, NAVY = "#882255", "#8C510A", "#08306B"  # where those run out
BAND_OPACITY = 0.18
FONT_SIZE = 9.5
"""The size in points for which the figures' sizes are given. All text is relative to a style's."""
GROWTH = 0.75
"""A figure grows by this power of a larger font, so that the text gains on it, and yet fits."""
LETTER_WIDTH, LINE_HEIGHT = 0.55 / 72, 1.25 / 72  # in inches for each point of a font's size

STYLE = {
    "figure.constrained_layout.use": True,
    "figure.titleweight": "bold",
    "figure.titlesize": "large",
    "savefig.dpi": 130,
    "font.size": FONT_SIZE,
    "axes.titlesize": "medium",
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
    caption: str = ""
    """What the figure's lines, bands and markers stand for."""


Look = dict[str, Any]


def look(color: str, line: Any, marker: str) -> Look:
    return {"color": color, "linestyle": line, "marker": marker}


MODEL_LOOKS = {
    "linear": look(RED, "--", "o"),
    "truncated": look(GREEN, "-", "s"),
    "proximal": look(BLACK, ":", "x"),
    "bundle": look(ORANGE, "-.", "^"),
    "bundle_floored": look(PURPLE, "--", "v"),
    "prox_linear": look(SKY, "-.", "+"),
}
SELECTION_LOOKS: dict[str, Look] = {
    "min2": look(SKY, "-", "^"),
    "min3": look(GREEN, (0, (4, 1)), "v"),
    "min5": look(NAVY, "-", "D"),
    "median3": look(ORANGE, "-.", "P"),
    "median5": look(PURPLE, "-.", "X"),
}
SPARE_LOOKS = list(map(look, [GREEN, GREY, BLACK, ORANGE, SKY], repeat(":"), "s*<>p"))


def convex_look(model: str, selection: str = "uniform", others: Sequence[str] = ()) -> Look:
    """The colour, line and marker of a convex method. Plain SGD steps are coloured by `selection`.

    `others` lists all selections in the figure, so that those with no preset style still differ.
    """
    of_the_model = MODEL_LOOKS.get(model, SPARE_LOOKS[1])
    if selection == "uniform":
        return dict(of_the_model)
    spare = [each for each in others if each not in ("uniform", *SELECTION_LOOKS)]
    own = SELECTION_LOOKS.get(selection) or SPARE_LOOKS[spare.index(selection) % len(SPARE_LOOKS)]
    if model == "linear":
        return dict(own)
    purple = DARK_PURPLE if selection == "min5" else PURPLE
    color = purple if model == "truncated" else of_the_model["color"]
    return own | {"color": color, "linestyle": (0, (5, 1))}


LOSS_LOOKS = {"absolute": look(ORANGE, "--", "<"), "huber": look(BROWN, "--", ">")}
ESTIMATOR_LOOKS = {
    "torrent": look(BLACK, ":", "P"),
    "huberregressor": look(BROWN, ":", "p"),
    "quantileregressor": look(ORANGE, ":", "h"),
    "ransacregressor": look(GREY, ":", "X"),
    "mklregressor": look(GREEN, "-", "*"),
}


def method_look(method: ConvexMethod, selections: Sequence[str]) -> Look:
    if method.is_estimator:
        return dict(ESTIMATOR_LOOKS.get(method.model, SPARE_LOOKS[0]))
    return convex_look(method.model, method.selection, selections) | LOSS_LOOKS.get(method.loss, {})


NAMED_LOOKS = {
    SGD: look(RED, "--", "o"),
    ORACLE: look(BLACK, ":", "D"),
    "auto": look(ORANGE, "-", "*"),
}
RIVAL_COLORS = [GREY, GREEN, PURPLE, SKY, DARK_PURPLE, BROWN, BLUE]
RIVAL_LOOKS = list(map(look, RIVAL_COLORS, repeat(":"), "x<>phd+"))
OWN_LOOKS = list(map(look, [GREEN, PURPLE, BROWN, GREY, SKY], repeat("-"), "sPXhd"))
STEP_LOOKS = {  # by a network's model, and whether it selects
    ("truncated", False): MODEL_LOOKS["truncated"],
    ("truncated", True): look(PURPLE, "-.", "P"),
    ("truncated_adagrad", False): look(ORANGE, "-.", "^"),
    ("truncated_adagrad", True): look(BROWN, "-.", "v"),
    ("adam", False): look(GREY, ":", "<"),
    ("adam", True): look(BLACK, ":", ">"),
}


def network_look(name: str, selection: str, model: str, warmup: int) -> Look:
    """The colour, line and marker of a method. MKL-SGD is blue, and darker if it keeps less."""
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    if model != "linear":
        return dict(STEP_LOOKS[model, kind_of(name).judges])
    if share := kept_share_of(name):
        if selection == "by_label":
            return look(GREEN, "-", "s")
        if selection == "random":
            return look(GREY, "-.", "x")
        shade = to_hex(colormaps["Blues"](min(1.0, 1.35 - share)))
        return look(shade, "-.", "^") if warmup else look(shade, "-", "v")
    if name in NAMED_LOOKS:
        return dict(NAMED_LOOKS[name])
    others = [each for each in METHODS if each not in NAMED_LOOKS]
    return dict(RIVAL_LOOKS[others.index(name) % len(RIVAL_LOOKS)])


def shades_of(usual: Look) -> Iterator[Look]:
    """Yield a lighter and a darker look, for two variants of a method."""
    from matplotlib.colors import to_hex, to_rgb

    for towards, line, marker in ((1, "-.", "P"), (0, ":", "X")):
        yield look(to_hex(0.5 * np.array(to_rgb(usual["color"])) + 0.5 * towards), line, marker)


def band(axes: Axes, x: Any, low: Any, high: Any, color: str, series: int = 1) -> None:
    """Draw a band, which is paler in a panel of more than three series."""
    opacity = BAND_OPACITY if series <= 3 else BAND_OPACITY / 2.5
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
        axes.text(column, row, text, ha="center", va="center", size="small", color=color)
    axes.set_xticks(range(len(values.columns)), values.columns, rotation=35, ha="right")
    axes.set_yticks(range(len(values.index)), values.index)
    axes.grid(False)


def plain(text: str) -> str:
    """Escape a user's text, so that Matplotlib does not read it as mathematics."""
    return text.replace("$", r"\$")


def scale_title(axes: Axes, title: str, scale: str) -> None:
    """Set a panel's title, which is red and says so if the sentence `scale` is not empty."""
    axes.set_title(f"{title}\n{scale.partition(':')[0]}".strip(), color=RED if scale else BLACK)


def font_size() -> float:
    from matplotlib import rcParams

    return float(rcParams["font.size"])


def panels(rows: int, columns: int, width: float = 3.4, height: float = 2.7, **shared: Any) -> Any:
    """Return a figure and its grid of axes. `finish` adds room for a legend and a caption."""
    from matplotlib.figure import Figure

    growth = max(1, font_size() / FONT_SIZE) ** GROWTH
    figure = Figure(figsize=growth * np.array([max(7.0, width * columns), height * rows + 0.3]))
    return figure, figure.subplots(rows, columns, squeeze=False, **shared)


def wrapped_panels(count: int, per_row: int = 3, **options: Any) -> Any:
    """A figure and a flat list of `count` axes."""
    figure, grid = panels(math.ceil(count / per_row), min(count, per_row), **options)
    for unused in grid.flat[count:]:
        unused.remove()
    return figure, list(grid.flat[:count])


def wrap_to(text: Text, inches: float) -> float:
    """Break a text's lines to fit this length, and return its height in inches."""
    size = float(text.get_fontsize())
    letters = int(inches / (LETTER_WIDTH * size * (1.15 if text.get_fontweight() == "bold" else 1)))
    # A break at a hyphen would cut a flag or a name in two.
    wrap = partial(textwrap.wrap, width=letters, break_on_hyphens=False)
    lines = [line for part in text.get_text().splitlines() for line in wrap(part.strip())]
    text.set_text("\n".join(lines))
    return LINE_HEIGHT * size * len(lines)


def finish(figure: Figure, title: str, caption: str) -> None:
    """Put a title over the panels, and one legend and a caption under them. The figure grows by
    their height, so that the panels keep their size."""
    (width, height), size = figure.get_size_inches(), font_size()
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
        box = axes.get_position()
        wrap_to(axes.title, 1.15 * box.width * width)
        wrap_to(axes.xaxis.label, 1.15 * box.width * width)
        wrap_to(axes.yaxis.label, 1.05 * box.height * height)
    above = wrap_to(figure.suptitle(title, parse_math=False), width) + 0.1 if title else 0
    centred = {"ha": "center", "va": "bottom", "size": "small"}
    words = figure.text(0.5, 0.005, caption, parse_math=False, **centred)
    beneath = wrap_to(words, width) + 0.08
    lengths = [size * LETTER_WIDTH * (len(label) + 9) for label in entries] or [width]
    per_row = len(lengths) if sum(lengths) < width else max(1, int(width / max(lengths)))
    rows = math.ceil(len(entries) / per_row)
    below = beneath + rows * 1.3 * LINE_HEIGHT * size + 0.08 * bool(rows)
    figure.set_figheight(height := height + above + below)
    if entries:
        place = {"loc": "lower center", "bbox_to_anchor": (0.5, beneath / height)}
        columns = math.ceil(len(entries) / rows)
        figure.legend(entries.values(), entries.keys(), borderaxespad=0, ncols=columns, **place)
    figure.set_layout_engine("constrained", rect=(0, below / height, 1, 1 - below / height))
