import pandas as pd
import pytest
from planted import with_runs
from scipy import stats

from robust_sgd.analysis.claims import (
    Case,
    Claim,
    equivalent,
    exactly,
    gain,
    holm,
    more_often,
    mostly_lower,
)


def claim(**keys):
    words = {"id": "id", "part": "support", "statement": "", "effect": ""}
    return Claim(**words, test="analysis.comparisons:beats", **keys)


ENTRY = {"dataset": "mnist", "noise": "random", "eps": 0.2, "columns": ["sgd", 0.5], "seeds": 3}


def test_a_gain_pairs_by_seed_and_not_by_position():
    values, others = pd.Series([5.0, 7, 6, 9, 12]), pd.Series([1.0, 2, 3, 4, 5, 99])
    expected, case = stats.ttest_rel(values, others[:5]), gain("", values[::-1], others)
    assert case.effect[1:] == pytest.approx(expected.confidence_interval())
    assert case.p_value == pytest.approx(expected.pvalue)


def test_holms_correction_steps_down_and_never_falls():
    adjusted = holm({"a": 0.04, "b": 0.01, "c": 0.03, "d": 0.6})
    assert adjusted == pytest.approx({"b": 0.04, "c": 0.09, "a": 0.09, "d": 0.6})


@pytest.mark.parametrize(
    ("values", "outcome"),
    [([5, 6, 7], "for"), ([-5, -6, -7], "against"), ([9, -1, 7], "undecided")],
)
def test_a_gain_goes_by_its_interval(values, outcome):
    assert gain("", pd.Series(values, dtype=float), pd.Series([0.0] * 3)).outcome == outcome


@pytest.mark.parametrize(
    ("lower", "higher", "outcome"),
    [(15, 5, "for"), (14, 6, "undecided"), (14, 0, "undecided"), (5, 15, "against")],
)
def test_the_sign_test_needs_15_of_20_seeds(lower, higher, outcome):
    values = pd.Series([0] * lower + [2] * higher + [1] * (20 - lower - higher))
    assert mostly_lower("", values, pd.Series([1] * 20)).outcome == outcome


@pytest.mark.parametrize(
    ("outcomes", "verdict"),
    [
        (["for", "for"], "holds"),
        (["for", "undecided"], "holds with conditions"),
        (["for", "for", "against"], "mixed"),
        (["against", "undecided"], "fails"),
        (["undecided"], "inconclusive"),
        ([], "not tested"),
    ],
)
def test_the_verdict_follows_from_the_cases(outcomes, verdict):
    cases = [Case("", outcome, exactly(0), 1) for outcome in outcomes]
    assert claim().verdict(cases) == verdict


@pytest.mark.parametrize(
    ("gaps", "outcome"),
    [([0.5, 0.6, 0.4, 0.7], "for"), ([8, -8, 5, -5], "undecided"), ([3, 3.5, 2.5, 3], "against")],
)
def test_agreeing_takes_two_one_sided_tests_and_not_a_wide_interval(gaps, outcome):
    above, below = (
        stats.ttest_1samp(gaps, m, alternative=a) for m, a in [(-1, "greater"), (1, "less")]
    )
    assert (max(above.pvalue, below.pvalue) < 0.05) == (outcome == "for")
    assert equivalent("", pd.Series(gaps, dtype=float), pd.Series([0.0] * 4), 1).outcome == outcome


@pytest.mark.parametrize(
    ("events", "others", "outcome"),
    [((2, 200), (0, 80), "undecided"), ((12, 12), (0, 12), "for"), ((0, 12), (12, 12), "against")],
)
def test_a_rare_event_is_no_evidence(events, others, outcome):
    events, others = (pd.Series([0] * k + [9] * (n - k)) for k, n in (events, others))
    assert more_often("", events, others, below=5).outcome == outcome


def judged_with(workspace, method="0.5", **settings):
    given = {"methods": [method], "others": ["sgd"]} | settings
    evidence = with_runs(workspace, ENTRY, lambda spec: {"test_accuracy": 90})
    return claim(needs=("mine",), given=given).judge({"mine": evidence})


@pytest.mark.parametrize("settings", [{"esp": 0.2}, {"selection": "radnom"}])
def test_a_misspelling_in_a_claim_is_an_error(workspace, settings):
    with pytest.raises((KeyError, ValueError)):
        judged_with(workspace, **settings)


def test_a_claim_on_runs_that_the_config_lacks_says_which(workspace):
    judged = judged_with(workspace, "0.9")
    assert (judged.cases, judged.lacks) == ((), "name 0.9")
