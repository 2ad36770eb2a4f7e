"""What a claim is, and the tests by which claims are judged."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import bdtrc

from robust_sgd.study.evidence import Evidence
from robust_sgd.study.verdicts import interval

Verdict = Literal["holds", "holds with conditions", "fails", "not tested"]
PAPER, TALK, OURS = "MKL-SGD paper", "aProx talk", "ours"
MOST_NAMED = 6


class Finding(NamedTuple):
    verdict: Verdict
    evidence: str


class Claim(NamedTuple):
    id: str
    source: str
    statement: str
    needs: tuple[str, ...]
    """The experiments whose evidence `judge` takes."""
    judge: Callable[..., Finding]

    def finding(self, evidence: Mapping[str, Evidence]) -> Finding:
        for name in self.needs:
            if name not in evidence or not all(part.source for part in evidence[name].parts):
                return Finding("not tested", f"It needs all runs of {name}.")
        try:
            return self.judge(*(evidence[name] for name in self.needs))
        except KeyError as absent:
            return Finding("not tested", f"The config has no runs for {absent}.")


def claim(id: str, source: str, statement: str, *needs: str) -> Callable[[Any], Claim]:
    return lambda judge: Claim(id, source, statement, needs, judge)


def tally(cases: Mapping[str, bool], test: str) -> Finding:
    """It holds if all cases pass the test, with conditions if some do, and fails if none does."""
    if not cases:
        return Finding("not tested", "The config has no runs for it.")
    passed, failed = ([name for name in cases if bool(cases[name]) is ok] for ok in (True, False))
    text = f"{test} in {len(passed)} of {len(cases)} cases."
    words, named = ("Not in", failed) if len(failed) <= len(passed) else ("Only in", passed)
    if named:
        more = f"; and {len(named) - MOST_NAMED} more" * (len(named) > MOST_NAMED)
        text += f" {words}: {'; '.join(named[:MOST_NAMED])}{more}."
    return Finding("fails" if not passed else "holds with conditions" if failed else "holds", text)


def mostly_lower(values: Any, others: Any) -> bool:
    """By the two-sided sign test at 5%: 15 of 20 paired seeds. Ties count against."""
    wins = int(np.sum(np.asarray(values) < np.asarray(others)))
    return bool(wins and bdtrc(wins - 1, len(values), 0.5) <= 0.025)


def gain(values: Sequence[float], others: Sequence[float]) -> tuple[float, float, float]:
    """The mean paired difference, and its 95% t interval."""
    if len(values) != len(others):
        raise KeyError("pairing every seed")
    return interval([value - other for value, other in zip(values, others, strict=True)])


def gain_text(values: Sequence[float], others: Sequence[float]) -> str:
    return "{:+.2f} ({:+.2f} to {:+.2f})".format(*gain(values, others))


def gains(pairs: Mapping[str, tuple[Sequence[float], Sequence[float]]], what: str) -> Finding:
    """Whether the first of each pair is higher, by its paired interval."""
    intervals = {name: gain(*pair)[1:] for name, pair in pairs.items()}
    listed = "; ".join(f"{name}, {gain_text(*pair)}" for name, pair in pairs.items())
    text = f"{what}, with paired 95% intervals: {listed}."
    if not any(low > 0 or high < 0 for low, high in intervals.values()):
        return Finding("not tested", f"Too few seeds to tell. {text}")
    return Finding(tally({name: low > 0 for name, (low, _) in intervals.items()}, "").verdict, text)
