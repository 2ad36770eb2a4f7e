"""A claim names a function from records to cases, such as noise rates.

A statistical test decides each case, and the verdict follows from those by a fixed rule.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

import pandas as pd
import scipy

from robust_sgd.analysis.agreement import Estimate, interval
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.frames import NotInConfig, paired
from robust_sgd.common.documents import Frozen

Outcome = Literal["for", "against", "undecided"]
OUTCOMES: tuple[Outcome, ...] = ("for", "against", "undecided")
SIGNIFICANCE = 0.05


class Case(NamedTuple):
    """One setting in which a claim is tested. It is a row of the claim's table of evidence."""

    name: str
    outcome: Outcome
    effect: Estimate
    seeds: int
    test: str = ""
    groups: tuple[pd.Series, ...] = ()
    """The compared values, indexed by seed: first the method's, then any baseline's."""
    p_value: float = math.nan


def outcome_of(is_for: object, is_against: object) -> Outcome:
    return "for" if is_for else "against" if is_against else "undecided"


def exactly(value: float) -> Estimate:
    return Estimate(float(value), math.nan, math.nan)


def observed(name: str, is_true: object, value: float, *groups: pd.Series) -> Case:
    """Make a case without a statistical test: "for" the claim if `is_true`, else "against"."""
    seeds = groups[0].index.nunique() if groups else 0
    return Case(name, outcome_of(is_true, not is_true), exactly(value), seeds, groups=groups)


def gain(name: str, values: pd.Series, others: pd.Series) -> Case:
    """Test whether `values` are higher than `others`, with a t test that pairs them by seed."""
    groups = values, others = paired(values, others)
    differences = values - others
    effect = interval(list(differences))
    p_value = float(not effect.mean)  # for differences that are all equal, where t is undefined
    if error := differences.sem():
        p_value = 2 * float(scipy.special.stdtr(len(values) - 1, -abs(effect.mean) / error))
    outcome = outcome_of(effect.low > 0, effect.high < 0)
    return Case(name, outcome, effect, len(values), "paired t test", groups, p_value)


def equivalent(name: str, values: pd.Series, others: pd.Series, margin: float) -> Case:
    """Test whether the mean difference is within ±margin, by two one-sided paired t tests.

    The case is against the claim if the 95% interval of the difference lies wholly outside.
    """
    case = gain(name, values, others)
    inner = interval(list(case.groups[0] - case.groups[1]), confidence=1 - 2 * SIGNIFICANCE)
    is_inside = -margin < inner.low and inner.high < margin
    is_outside = case.effect.low > margin or case.effect.high < -margin
    outcome = outcome_of(is_inside, is_outside)
    return case._replace(outcome=outcome, test="two one-sided t tests", p_value=math.nan)


def no_worse(name: str, values: pd.Series, others: pd.Series, margin: float) -> Case:
    """Test whether `values` lie less than `margin` below `others`, by a paired t interval."""
    case = gain(name, values, others)
    outcome = outcome_of(case.effect.low > -margin, case.effect.high < -margin)
    return case._replace(outcome=outcome, p_value=math.nan)


def more_often(name: str, values: pd.Series, others: pd.Series, below: float) -> Case:
    """Test whether `values` lie below a limit more often than `others` do (Fisher's test).

    The case's effect is the difference between the two rates, in percentage points.
    """
    events = values < below, others < below
    counts = [[each.sum(), len(each) - each.sum()] for each in events]
    differs = scipy.stats.fisher_exact(counts).pvalue <= SIGNIFICANCE
    excess = 100 * (events[0].mean() - events[1].mean())
    outcome = outcome_of(differs and excess > 0, differs)
    seeds = values.index.nunique()
    return Case(name, outcome, exactly(excess), seeds, "Fisher's exact test", (values, others))


@cache
def exact_interval(successes: int, trials: int) -> tuple[float, float]:
    """The 95% interval of a binomial proportion, by Clopper and Pearson."""
    low, high = scipy.stats.binomtest(successes, trials).proportion_ci()
    return low, high


def mostly_lower(name: str, values: pd.Series, others: pd.Series, slack: float = 1) -> Case:
    """Test whether `values` are lower in most seeds. The effect is the percentage of such seeds.

    This is the two-sided sign test, which needs 15 of 20 seeds. A tie helps neither side.
    `others` count `slack` times their value.
    """
    groups = values, others = paired(values, others)

    def percentage(wins: pd.Series) -> Estimate:
        low, high = exact_interval(int(wins.sum()), len(wins))
        return Estimate(100 * wins.mean(), 100 * low, 100 * high)

    lower, higher = percentage(values < slack * others), percentage(values > slack * others)
    outcome = outcome_of(lower.low > 50, higher.low > 50)
    return Case(name, outcome, lower, len(values), "sign test", groups)


def weakest(cases: Iterable[Case]) -> Case:
    """Return the case that supports the claim least, for a claim that needs all of `cases`."""
    ranks = {"against": 0, "undecided": 1, "for": 2}
    return min(cases, key=lambda case: (ranks[case.outcome], case.effect.mean))


Verdict = Literal["holds", "holds with conditions", "mixed", "fails", "inconclusive", "not tested"]
Part = Literal["replication", "extension", "support"]


class Judgement(NamedTuple):
    """The result of testing a claim on the stored runs: a case for each setting tested."""

    cases: Sequence[Case] = ()
    lacks: str = ""
    """If the claim could not be tested, the experiment or the settings whose runs are missing."""
    adjusted_p: float = math.nan
    """For a primary claim, its p-value after Holm's correction."""


class Claim(Frozen):
    """An entry of `workflow/templates/claims-PART.yaml`."""

    id: str
    part: Part
    statement: str
    effect: str
    """What each case's effect size measures, such as "points of test accuracy gained"."""
    source: Literal["MKL-SGD paper", "aProx talk", "Asi's code", "ours"] = "ours"
    conditions: str = ""
    """Conditions that we had to add. If set, the best verdict is "holds with conditions"."""
    caveat: str = ""
    needs: tuple[str, ...] = ()
    test: str
    given: Mapping[str, Any] = {}
    partial: bool = False
    """Whether the claim is tested on the finished runs even while other runs are missing."""
    primary: bool = False
    """Whether the claim is a single pre-registered t test. All other claims are exploratory."""
    needs_majority: bool = False
    """If true, a claim with cases against it fails unless more cases are for it than against."""

    def examine(self, *evidence: Evidence) -> list[Case]:
        return list(resolve_name(f"robust_sgd.{self.test}")(*evidence, **self.given))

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
