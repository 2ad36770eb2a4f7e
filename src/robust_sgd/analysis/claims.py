"""A claim is a function from records to cases. Its verdict follows from those by a fixed rule."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from robust_sgd.analysis.cases import SIGNIFICANCE, Case
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.frames import NotInConfig

Verdict = Literal["holds", "holds with conditions", "mixed", "fails", "inconclusive", "not tested"]
Examine = Callable[..., list[Case]]


class Judgement(NamedTuple):
    """The result of testing a claim on the stored runs: a case for each setting tested."""

    cases: Sequence[Case] = ()
    lacks: str = ""
    """If the claim could not be tested, the experiment or the settings whose runs are missing."""
    adjusted_p: float = math.nan
    """For a primary claim, its p-value after Holm's correction."""


class Claim(NamedTuple):
    id: str
    needs: tuple[str, ...]
    """The names of the experiments whose `Evidence` is passed to `examine`, in this order."""
    examine: Examine
    partial: bool = False
    """Whether the claim is tested on the finished runs even while other runs are missing."""
    primary: bool = False
    """Whether the claim is a single pre-registered t test. All other claims are exploratory."""
    needs_majority: bool = False
    """If true, a claim with cases against it fails unless more cases are for it than against."""

    def judge(self, evidence: Mapping[str, Evidence]) -> Judgement:
        for name in self.needs:
            found = [job.source for job in evidence[name].jobs] if name in evidence else [None]
            if not (any(found) if self.partial else all(found)):
                return Judgement(lacks=name)
        try:
            return Judgement(self.examine(*(evidence[name].finished() for name in self.needs)))
        except NotInConfig as absent:
            return Judgement(lacks=str(absent))

    def verdict(self, cases: Sequence[Case]) -> Verdict:
        outcomes = [case.outcome for case in cases]
        support, objections = outcomes.count("for"), outcomes.count("against")
        if objections:
            return "mixed" if support > (objections if self.needs_majority else 0) else "fails"
        if not support:
            return "inconclusive" if cases else "not tested"
        return "holds" if support == len(cases) else "holds with conditions"


def claim(id: str, *needs: str, **options: bool) -> Callable[[Examine], Claim]:
    """Return a decorator that turns a function from evidence to cases into a `Claim`."""
    return lambda examine: Claim(id, needs, examine, **options)


def judge_all(claims: Sequence[Claim], evidence: Mapping[str, Evidence]) -> dict[str, Judgement]:
    """Return each claim's judgement by id. The primary claims get Holm's p-value correction."""
    judged = {each.id: each.judge(evidence) for each in claims}
    primary = {each.id: judged[each.id].cases for each in claims if each.primary}
    # A claim that is not tested yet counts as p = 1, so its runs can only help the others.
    p_values = {id: min(1.0, cases[0].p_value) if cases else 1.0 for id, cases in primary.items()}
    for id, adjusted in holm(p_values).items():
        if primary[id]:
            [case] = primary[id]
            outcome = case.outcome if adjusted <= SIGNIFICANCE else "undecided"
            judged[id] = Judgement([case._replace(outcome=outcome)], adjusted_p=adjusted)
    return judged


def holm(p_values: Mapping[str, float]) -> dict[str, float]:
    """Holm's adjusted p-values, which bound the chance of any false rejection among them."""
    adjusted, highest = {}, 0.0
    for rank, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        adjusted[name] = highest = max(highest, min(1, (len(p_values) - rank) * p_values[name]))
    return adjusted
