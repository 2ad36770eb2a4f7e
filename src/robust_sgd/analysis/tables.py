"""What a table function returns."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from robust_sgd.analysis.agreement import Estimate
from robust_sgd.analysis.evidence import Cell

GAIN_NOTE = "A gain is the mean difference from the first column, paired by seed."
INTERVAL_NOTE = "A number after ± is half the width of a 95% confidence interval (Student's t)."


class Best(str):
    """The text of the best value in its row, which LaTeX sets in bold."""


class Sheet(NamedTuple):
    """A table laid out for reading, as plain text."""

    header: list[str]
    blocks: list[list[list[str]]]
    """Groups of rows."""
    footnotes: list[str]
    labels: int = 2
    """How many columns at the left hold labels."""

    def prepend_footnotes(self, *first: str) -> None:
        """Put these footnotes first, and then one that explains ± if the table uses it."""
        self.footnotes[:0] = [*first, *[INTERVAL_NOTE] * any("±" in text for text in self.texts())]

    def texts(self) -> list[str]:
        return [*self.header, *(text for block in self.blocks for row in block for text in row)]


class Table(NamedTuple):
    tidy: pd.DataFrame
    """The data that is written to the result's CSV file. The figure is drawn from this alone."""
    sheet: Sheet | None = None
    cells: list[Cell] | None = None
    for_print: Sheet | None = None
    """What the LaTeX files hold, if that is not `sheet`."""
    facts: str = ""
    """For the table of claims, the text of `facts.json`."""


def with_the_best_marked(texts: list[str], scores: list[float]) -> list[str]:
    """Mark the texts whose scores are the highest. NaN stands for one that does not compete."""
    best = max((each for each in scores if not math.isnan(each)), default=math.nan)
    return [Best(text) if each == best else text for text, each in zip(texts, scores, strict=True)]


def line_table(*lines: dict[str, object]) -> Table:
    """Tabulate plotted lines, a row per point. Each line is a dict of `x`, `y` and its labels."""
    frames = (pd.DataFrame({**line, "x": np.atleast_1d(np.asarray(line["x"]))}) for line in lines)
    tidy = pd.concat(frames)
    tidy[["x", "y"]] = tidy[["x", "y"]].astype(float).round(6) + 0.0  # adding 0 turns −0 into 0
    return Table(tidy)


def gain_columns(gain: Estimate) -> dict[str, float]:
    values = (float(f"{value:.6g}") for value in gain)
    return dict(zip(("gain", "gain_low", "gain_high"), values, strict=True))


def gain_text(gain: Estimate, digits: str = ".2f") -> str:
    if not math.isfinite(gain.mean):
        return ""
    spread = f" ± {gain.high - gain.mean:{digits}}" if math.isfinite(gain.high) else ""
    return f"{gain.mean:+{digits}}{spread}"


def unless_nan(value: float, layout: str) -> str:
    return "" if math.isnan(value) else format(value, layout)


def significant(tidy: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Round these columns to four significant digits, so that different CPUs give the same CSV."""
    return tidy.assign(**{name: tidy[name].map("{:.4g}".format).astype(float) for name in columns})
