"""The rule by which a cell is judged against its printed value, fixed before any run."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from robust_sgd.analysis.intervals import spread
from robust_sgd.common.words import by_count, counted

Agreement = Literal["reproduced", "differs", "inconclusive", "not comparable", "not run"]
LEAST_TOLERANCE = 1.0
"""In points of accuracy. Smaller gaps are within what unstated settings can cause."""
MOST_TOLERANCE = 3.0
"""Agreement within more than this shows nothing, so noisy seeds cannot earn `reproduced`."""


def judge(values: Sequence[float], paper: float, paper_runs: int) -> Agreement:
    """The paper gives no spread, so ours stands in for both."""
    if len(values) < paper_runs:
        return "not comparable"
    tolerance = max(LEAST_TOLERANCE, spread(values) * math.sqrt(1 / len(values) + 1 / paper_runs))
    # Rounded, so that a gap of exactly one point does not exceed it in binary.
    if round(abs(statistics.fmean(values) - paper), 9) > tolerance:
        return "differs"
    return "inconclusive" if tolerance > MOST_TOLERANCE else "reproduced"


def count_agreements(agreements: Iterable[str]) -> str:
    """For example "of 28 cells, 25 reproduced and 3 differ"."""
    counts = Counter(agreements)
    *most, last = (
        f"{count} {by_count(count, 'differs', 'differ') if verdict == 'differs' else verdict}"
        for verdict, count in counts.most_common()
    )
    listed = " and ".join(filter(None, [", ".join(most), last]))
    return f"of {counted(counts.total(), 'cell')}, {listed}"
