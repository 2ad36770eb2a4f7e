"""How a note states the outcome of a check."""

from collections.abc import Iterable
from typing import Any

import numpy as np

SOURCES = {"mkl": "MKL-SGD paper", "aprox": "aProx talk"}
VERDICTS: list[dict[str, Any]] = []
"""What the notes that have run in this process have concluded."""


class Bound:
    """A numerical check of left ≤ right on many (left, right) pairs. It is true if all hold."""

    def __init__(self, sides: Iterable[tuple[float, float]]) -> None:
        left, right = np.array(list(sides), float).reshape(-1, 2).T
        self.count = len(left)
        self.violations = int(np.sum(~(left <= right + 1e-9 * (1 + np.abs(right)))))
        self.tightest = float(np.max(left[right > 1e-6] / right[right > 1e-6], initial=0))

    def __bool__(self) -> bool:
        return self.count > 0 and not self.violations

    def __str__(self) -> str:
        return (
            f"{self.violations or 'no'} violations in {self.count:,} instances, "
            f"the tightest at {self.tightest:.1%} of the bound"
        )


def conclude(
    id: str,
    statement: str,
    evidence: str,
    *,
    confirmed: object,
    refuted: object = False,
    limited: object = False,
    slip: bool = False,
    repair: str = "",
) -> None:
    """Print a note's verdict on a source's statement, and add it to `VERDICTS`.

    `confirmed`: the statement, or else its corrected form `repair`, passed. If false, this raises.
    `refuted`: a counterexample breaks the statement as printed, however charitably it is read.
    `limited`: a counterexample breaks the statement only by violating an unstated condition.
    `slip`: the source states that condition elsewhere, so the statement is only misprinted.
    """
    if not confirmed:
        raise AssertionError(f"{id} should hold, but its check failed. {evidence} {repair}")
    verdict = "fails" if refuted else "holds with conditions" if limited else "holds"
    repair = repair if refuted or limited else ""
    row = {"id": id, "source": SOURCES[id.partition("-")[0]], "statement": statement}
    VERDICTS.append(row | {"verdict": verdict, "found": evidence, "repair": repair, "slip": slip})
    print(f"{id}: {verdict}. {evidence}{' Repair: ' * bool(repair)}{repair}")
