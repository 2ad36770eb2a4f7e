"""How wide a range of step sizes a method tolerates."""

from __future__ import annotations

from collections.abc import Iterable
from math import log10
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from robust_sgd.analysis.findings import Outcome

NO_RANGE = -1


def good_decades(success_rates: Iterable[tuple[float, float]]) -> float:
    """The decades from the least to the greatest step size at which most trials succeed.

    It takes pairs of a step size and its share of successes. If none is good, it is `NO_RANGE`.
    """
    good = [stepsize for stepsize, share in success_rates if share > 0.5]
    return log10(max(good) / min(good)) if good else NO_RANGE


def wider_by_a_decade(decades: float, rivals_decades: float) -> Outcome:
    """Against if the range is narrower than the rival's."""
    if decades >= max(rivals_decades, 0) + 0.999:
        return "for"
    return "against" if decades < rivals_decades - 0.001 else "undecided"
