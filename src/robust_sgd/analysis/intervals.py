"""Student's confidence intervals, and a check for runs that fall into two groups."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

import scipy  # its parts load on first use

LEAST_GAP = 5.0
"""Runs fall into two groups only if more than this many points of accuracy lie between them."""


class Estimate(NamedTuple):
    """A mean and the ends of its interval. What cannot be estimated is NaN."""

    mean: float
    low: float
    high: float


def spread(values: Sequence[float], confidence: float = 0.95) -> float:
    """The t quantile times the sample standard deviation: at 95%, t(0.975, n − 1) · s.

    The result is NaN if there are fewer than two values, or if any value is not finite.
    """
    if len(values) < 2 or not all(map(math.isfinite, values)):
        return math.nan
    quantile = float(scipy.special.stdtrit(len(values) - 1, (1 + confidence) / 2))
    return quantile * statistics.stdev(values)


def interval(values: Sequence[float], confidence: float = 0.95) -> Estimate:
    if not values:
        return Estimate(math.nan, math.nan, math.nan)
    mean, half_width = statistics.fmean(values), spread(values, confidence) / math.sqrt(len(values))
    return Estimate(mean, mean - half_width, mean + half_width)


def two_groups(values: Sequence[float]) -> tuple[list[float], list[float]] | None:
    """Split bimodal values at their widest gap into (lower, higher), or else return None.

    Each group needs at least two values. The gap must exceed `LEAST_GAP` and each group's range.
    """
    ordered = sorted(values)
    if len(ordered) < 4:
        return None
    cut = max(range(2, len(ordered) - 1), key=lambda place: ordered[place] - ordered[place - 1])
    lower, higher = ordered[:cut], ordered[cut:]
    widths = lower[-1] - lower[0], higher[-1] - higher[0]
    return (lower, higher) if higher[0] - lower[-1] > max(LEAST_GAP, *widths) else None
