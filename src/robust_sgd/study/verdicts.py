"""Intervals, and the rule by which a cell is judged against the paper, fixed before any run."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from scipy.special import stdtrit

Verdict = Literal["reproduced", "differs", "inconclusive", "not comparable", "not run"]
LEAST_TOLERANCE = 1.0
"""In points of accuracy. Smaller gaps are within what unstated settings can cause."""
MOST_TOLERANCE = 3.0
"""Agreement within more than this shows nothing, so noisy seeds cannot earn `reproduced`."""


def spread(values: Sequence[float]) -> float:
    """t(0.975, n − 1) · s, or NaN if it cannot be estimated."""
    if len(values) < 2 or not all(map(math.isfinite, values)):
        return math.nan
    return float(stdtrit(len(values) - 1, 0.975)) * statistics.stdev(values)


def interval(values: Sequence[float]) -> tuple[float, float, float]:
    """The mean and the ends of its 95% t interval. What cannot be estimated is NaN."""
    if not values:
        return math.nan, math.nan, math.nan
    mean, half_width = statistics.fmean(values), spread(values) / math.sqrt(len(values))
    return mean, mean - half_width, mean + half_width


def judge(values: Sequence[float], paper: float, paper_runs: int) -> Verdict:
    """The paper gives no spread, so ours stands in for both."""
    if len(values) < paper_runs:
        return "not comparable"
    tolerance = max(LEAST_TOLERANCE, spread(values) * math.sqrt(1 / len(values) + 1 / paper_runs))
    # Rounded, so that a gap of exactly one point does not exceed it in binary.
    if round(abs(statistics.fmean(values) - paper), 9) > tolerance:
        return "differs"
    return "inconclusive" if tolerance > MOST_TOLERANCE else "reproduced"


def count_verdicts(verdicts: Iterable[str]) -> str:
    """For example "of 28 cells, 25 reproduced and 3 differ"."""
    counts = Counter(verdict.replace("differs", "differ") for verdict in verdicts)
    *most, last = (f"{count} {verdict}" for verdict, count in counts.most_common())
    return f"of {counts.total()} cells, " + " and ".join(filter(None, [", ".join(most), last]))
