"""Each primary claim, and each on convex trials, is given a true world and a false one."""

import re

import pandas as pd
import pytest
from planted import with_runs, with_trials

from robust_sgd.analysis.claims import judge_all
from robust_sgd.analysis.comparisons import picks_of_other_seeds
from robust_sgd.paper.printed import printed_table
from robust_sgd.reporting.catalogue import Catalogue
from robust_sgd.reporting.topics import (
    all_claims,
    replication_verdict,
    result_texts,
)
from robust_sgd.study.config import shipped_experiments
from robust_sgd.study.convex_methods import selection_named

CLAIMS = all_claims()
BY_ID = {claim.id: claim for claim in CLAIMS}
SHIPPED = shipped_experiments()


def verdict_of(id, evidence):
    return BY_ID[id].verdict(judge_all([BY_ID[id]], evidence)[id].cases)


def against(cases):
    return [case.name for case in cases if case.outcome == "against"]


def k_of(trial):
    return selection_named(trial["selection"]).k


def rank_of(trial):
    return selection_named(trial["selection"]).rank


def lower_if(favoured, true):
    return 1 if favoured == true else 2


def closer_with_larger_k(trial, true):
    return {"moving_average": 1 / k_of(trial) if true else k_of(trial)}


def closer_at_the_lowest_rank(trial, true):
    return {"moving_average": lower_if(rank_of(trial) == 1 and k_of(trial) > 1, true)}


def slower_with_larger_k(trial, true):
    wait = k_of(trial) if true else 6 - k_of(trial)
    return {"curve": [1] * wait + [0.1] * (6 - wait)}


def wider_with_better_models(trial, true):
    tolerant = (trial["model"] != "linear") == true
    return {"steps": 5 if tolerant or 0.9 < trial["stepsize"] < 1.1 else None}


def only_both_survive(trial, true):
    both = trial["model"] != "linear" and k_of(trial) > 1
    return {"last": 0.01 if both or not true else 1}


def wins_if(*methods):
    def outcome(trial, true):
        favoured = (trial["model"], trial["selection"]) in methods
        return {"moving_average": lower_if(favoured, true), "milliseconds": 1}

    return outcome


def large_steps_cost_with_flips(trial, true):
    return {"last": trial["stepsize"] * (trial["eps"] if true else 1 - trial["eps"])}


WORLDS = {
    "confirm-step-sizes": wider_with_better_models,
    "aprox-other-problems": wider_with_better_models,
    "combined-hinge-flips": large_steps_cost_with_flips,
    "combined-hinge-selection": lambda t, true: {"last": lower_if(k_of(t) > 1, true)},
    "combined-hinge-price": lambda t, true: {"last": lower_if(k_of(t) == 1, true)},
    "combined-phase-retrieval": lambda t, true: {"last": lower_if(k_of(t) > 1, true)},
    "rivals-torrent": wins_if(("torrent", "uniform")),
    "rivals-robust-losses": wins_if(("linear", "min5")),
    "rivals-regressor": wins_if(("mklregressor", "uniform")),
    "mkl-regression": closer_with_larger_k,
    "mkl-added-outliers": closer_with_larger_k,
    "mkl-more-robust": closer_with_larger_k,
    "mkl-slower": slower_with_larger_k,
    "mkl-beats-median": closer_at_the_lowest_rank,
    "mkl-best-rank": closer_at_the_lowest_rank,
    "mkl-smart-start": lambda t, true: {"moving_average": lower_if(t["start"] != "random", true)},
    "combined-regression": only_both_survive,
    "aprox-stricter": wider_with_better_models,
    "aprox-step-sizes": wider_with_better_models,
    "aprox-step-sizes-tuned": wider_with_better_models,
    "mkl-conditioning": lambda t, true: {"moving_average": lower_if(t["kappa"] == 1, true)},
    "aprox-prox-linear": wider_with_better_models,
    "aprox-bundle": wider_with_better_models,
    "aprox-nothing-worse": lambda t, true: {"steps": lower_if(t["model"] != "linear", true)},
    "aprox-blow-up": lambda t, true: {"curve": [1, 99 if (t["model"] == "linear") == true else 1]},
}


def with_six_seeds(experiment):
    """The fewest with which the sign test can decide."""
    grids = [grid.model_copy(update={"seeds": tuple(range(6))}) for grid in experiment.grids]
    return experiment.model_copy(update={"grids": grids})


def test_every_claim_on_convex_trials_has_its_worlds():
    convex = {c.id for c in CLAIMS if any(not SHIPPED[name].costly for name in c.needs)}
    assert convex == set(WORLDS)


@pytest.mark.parametrize(("true", "verdict"), [(True, "holds"), (False, "fails")])
@pytest.mark.parametrize("id", WORLDS)
def test_a_claim_holds_where_it_is_true_and_fails_where_it_is_not(workspace, id, true, verdict):
    evidence = {
        name: with_trials(
            workspace, with_six_seeds(SHIPPED[name]), lambda t: WORLDS[id](t, true), name
        )
        for name in BY_ID[id].needs
    }
    assert verdict_of(id, evidence) == verdict


def test_every_claim_whose_runs_are_published_finds_them(workspace):
    evidence = Catalogue(workspace).evidence
    ready = [claim for claim in CLAIMS if all(evidence[name].complete for name in claim.needs)]
    assert len(ready) > 15
    assert [claim.id for claim in ready if not claim.judge(evidence).cases] == []


def test_any_kept_fraction_counts_as_selection(workspace):
    def outcome(spec):
        return {"class_accuracy": [0 if spec.column == "0.45" else 90] + [90] * 9}

    entry = {
        "dataset": "mnist",
        "noise": "random",
        "eps": 0.2,
        "columns": ["sgd", 0.45],
        "seeds": 2,
    }
    table = with_runs(workspace, entry, outcome)
    assert {case.effect.mean for case in BY_ID["class-starvation"].examine(table, table)} == {100}


def smaller_cifar_tables(workspace, outcome):
    names = BY_ID["auto-cifar"].needs
    return [with_runs(workspace, SHIPPED[name], outcome) for name in names]


@pytest.mark.parametrize(("lead", "verdict"), [(2, "holds"), (-2, "fails")])
def test_auto_is_compared_with_sgd_on_as_many_images(workspace, lead, verdict):
    def outcome(spec):
        sgd = spec.train_size / 1000 + spec.seed
        return {"test_accuracy": sgd + lead * (spec.column == "auto")}

    cases = BY_ID["auto-cifar"].examine(*smaller_cifar_tables(workspace, outcome))
    assert BY_ID["auto-cifar"].verdict(cases) == verdict
    assert [case.effect.mean for case in cases] == [lead] * 3


@pytest.mark.parametrize(("lead", "verdict"), [(2, "holds"), (-2, "fails")])
def test_the_warm_up_is_judged_apart_from_the_other_selections(workspace, lead, verdict):
    def outcome(spec):
        over_sgd = 0 if spec.column == "sgd" else lead if spec.warmup else -lead
        return {"test_accuracy": 50 + spec.seed + over_sgd}

    cases = BY_ID["cifar-warm-up"].examine(with_runs(workspace, SHIPPED["table4-small"], outcome))
    assert BY_ID["cifar-warm-up"].verdict(cases) == verdict
    assert [case.effect.mean for case in cases] == [lead] * 2


def test_each_run_in_which_auto_drops_nothing_is_named(workspace):
    def outcome(spec):
        if (spec.train_size, spec.seed) == (50000, 0):
            return {"kept_share": None}  # a stored record may lack it
        drops = spec.column == "auto" and (spec.eps, spec.seed) != (0.4, 1)
        return {"kept_share": 0.8 if drops else 1}

    cases = BY_ID["auto-drops-labels"].examine(*smaller_cifar_tables(workspace, outcome))
    assert against(cases) == ["Auto, ε = 0.4, 5,000 images, seed 1"]
    assert len(cases) == 8


def test_one_starved_run_counts_against_its_own_remedy_only(workspace):
    def outcome(spec):
        starved = spec.column == "0.5" and (not spec.warmup or (spec.eps, spec.seed) == (0.4, 1))
        return {"class_accuracy": [0 if starved else 90] + [90] * 9}

    cases = BY_ID["cifar-remedies"].examine(*smaller_cifar_tables(workspace, outcome))
    assert len(cases) == 5
    assert against(cases) == ["MKL-SGD 0.5, warm-up 5, ε = 0.4, 5,000 images"]


def test_picking_an_option_on_the_other_seeds_gives_nothing_for_luck():
    options = pd.DataFrame({"steady": [90, 90, 90], "lucky once": [99, 88, 88]})
    assert [options.loc[pick] for pick in picks_of_other_seeds(options).items()] == [90, 88, 88]


@pytest.mark.parametrize(("ahead", "verdict"), [("auto", "holds"), ("gce", "mixed")])
def test_a_rival_that_beats_auto_is_named(workspace, ahead, verdict):
    def outcome(spec):
        lead = 2 * (spec.column == ahead and spec.noise == "pair") + (spec.column == "auto")
        return {"test_accuracy": 90 + lead + spec.seed}

    cases = BY_ID["auto-beats-rivals"].examine(
        with_runs(workspace, SHIPPED["rivals-mnist"], outcome)
    )
    assert BY_ID["auto-beats-rivals"].verdict(cases) == verdict
    assert against(cases) == (["GCE, pair 0.45"] if ahead == "gce" else [])


def test_table3s_reading_is_judged_against_the_printed_row_in_its_place(workspace):
    def outcome(spec):
        row = {0.1: 0.1, 0.3: 0.2, 0.5: 0.3, 0.7: 0.4}[spec.eps]
        miss = 5 if (spec.eps, spec.column) == (0.5, "sgd") else 0
        return {"test_accuracy": printed_table("table3").value(row, spec.column) + miss}

    evidence = with_runs(workspace, SHIPPED["table3-explained"], outcome)
    cases = BY_ID["table3-explained"].examine(evidence)
    assert (len(cases), against(cases)) == (28, ["SGD, ε = 0.5"])


either_way = pytest.mark.parametrize(("true", "verdict"), [(True, "holds"), (False, "fails")])


def verdict_on(workspace, id, outcome):
    evidence = {
        name: with_runs(workspace, SHIPPED[name], outcome, name) for name in BY_ID[id].needs
    }
    return verdict_of(id, evidence)


@either_way
def test_the_long_grid_is_compared_with_the_paper_by_its_order_alone(workspace, true, verdict):
    def outcome(spec):
        printed = printed_table("table4").value(spec.eps, spec.column)
        is_in_order = true and spec.selection == "lowest"
        return {"test_accuracy": printed / 2 if is_in_order else 100 - printed}

    assert verdict_on(workspace, "long-ordering", outcome) == verdict


@either_way
@pytest.mark.parametrize("id", ["long-recovery", "fresh-recovery"])
def test_only_a_class_that_was_starved_can_come_back(workspace, id, true, verdict):
    def outcome(spec):
        curves = {f"class_{label}": [50] * 200 for label in range(9)}
        return {"curves": curves | {"class_9": [0] * 199 + [30 if true else 0]}}

    assert verdict_on(workspace, id, outcome) == verdict


@either_way
@pytest.mark.parametrize("id", ["fresh-lost-class", "fresh-worst-class"])
def test_a_lost_class_counts_against_the_method_that_lost_it(workspace, id, true, verdict):
    def outcome(spec):
        is_plain = spec.column == "0.5" and spec.selection == "lowest"
        return {"class_accuracy": [4.9 if is_plain == true else 5] + [60] * 9}

    assert verdict_on(workspace, id, outcome) == verdict


@pytest.mark.parametrize(
    ("seeds", "worst", "verdict"), [(1, 4, "holds"), (7, 30, "inconclusive"), (8, 30, "fails")]
)
def test_only_all_seeds_can_show_that_no_class_is_lost(workspace, seeds, worst, verdict):
    def outcome(spec):
        has_run = spec.seed < 1000 + seeds and spec.column == "0.5"
        return {"class_accuracy": [worst] + [60] * 9} if has_run else None

    assert verdict_on(workspace, "causes-groupnorm", outcome) == verdict


@either_way
def test_the_second_pass_is_compared_with_one_pass(workspace, true, verdict):
    def outcome(spec):
        value = 40 if spec.one_pass == true else 50
        return {"test_accuracy": value, "class_accuracy": [value] * 10}

    assert verdict_on(workspace, "fresh-second-pass", outcome) == verdict


def test_selection_can_beat_sgds_end_and_lose_to_its_peak(workspace):
    def outcome(spec):
        curve = [55, 40] if spec.column == "sgd" else [60, 50]
        return {"test_accuracy": curve[-1], "curves": {"test_accuracy": curve}}

    cases = BY_ID["fresh-cifar"].examine(with_runs(workspace, SHIPPED["starvation"], outcome))
    assert [case.effect.mean for case in cases] == [10, -5, 10, -5]


@either_way
def test_mkl_must_beat_sgds_peak_and_not_its_end(workspace, true, verdict):
    def outcome(spec):
        curve = [45 if true else 55, 40] if spec.column == "sgd" else [60, 50]
        return {"test_accuracy": curve[-1], "curves": {"test_accuracy": curve}}

    assert verdict_on(workspace, "long-early-stopping", outcome) == verdict


@either_way
@pytest.mark.parametrize("id", ["aprox-networks", "aprox-adam"])
def test_a_networks_step_sizes_count_if_most_seeds_reach_the_target(workspace, id, true, verdict):
    def outcome(spec):
        is_tolerant = spec.model.startswith("truncated") == true
        succeeds = is_tolerant or spec.learning_rate == 0.1 or spec.seed == 0
        return {"curves": {"test_accuracy": [10, 99 if succeeds else None]}}

    assert verdict_on(workspace, id, outcome) == verdict


@pytest.mark.parametrize(("gap", "verdict"), [(0.4, "holds"), (0.6, "fails")])
def test_the_engines_agree_only_within_the_margin(workspace, gap, verdict):
    def planted(name, accuracy):
        return with_runs(workspace, SHIPPED[name], lambda spec: {"test_accuracy": accuracy}, name)

    evidence = planted("controls-engines", 97 + gap), planted("table2", 97)
    assert BY_ID["control-engines"].verdict(BY_ID["control-engines"].examine(*evidence)) == verdict


FAVOURED = {
    "confirm-directed": lambda spec: spec.column == "0.6",
    "confirm-random": lambda spec: spec.column == "sgd" and spec.learning_rate < 0.05,
    "confirm-clean": lambda spec: spec.column == "sgd" and spec.learning_rate == 0.05,
    "confirm-clustering": lambda spec: spec.column == "auto" and not spec.parameters,
    "confirm-starvation": lambda spec: spec.column == "sgd",
    "confirm-by-label": lambda spec: spec.selection == "by_label",
    "confirm-combined": lambda spec: spec.model == "truncated" and spec.column == "0.6",
}


def leading_by(id, leads):
    def outcome(spec):
        value = 50 + spec.seed % 7 + FAVOURED[id](spec) * leads[spec.seed % len(leads)]
        return {"test_accuracy": value, "class_accuracy": [value] + [99] * 9}

    return outcome


def test_every_primary_claim_has_its_worlds_and_there_are_at_most_eight():
    primary = {claim.id for claim in CLAIMS if claim.primary}
    assert primary == {*FAVOURED, "confirm-step-sizes"}
    assert len(primary) <= 8


@pytest.mark.parametrize(
    ("leads", "verdict"), [((4, 5), "holds"), ((-4, -5), "fails"), ((4, -4), "inconclusive")]
)
@pytest.mark.parametrize("id", FAVOURED)
def test_a_primary_claim_can_hold_fail_or_stay_open(workspace, id, leads, verdict):
    assert verdict_on(workspace, id, leading_by(id, leads)) == verdict


def test_a_primary_claim_waits_for_all_its_seeds(workspace):
    id, leading = "confirm-by-label", leading_by("confirm-by-label", (4, 5))

    def outcome(spec):
        return None if spec.seed == 1003 else leading(spec)

    assert verdict_on(workspace, id, outcome) == "not tested"


def test_a_lead_that_is_significant_alone_need_not_survive_holms_correction(workspace):
    id, outcome = "confirm-directed", leading_by("confirm-directed", (4, 0))
    assert verdict_on(workspace, id, outcome) == "holds"
    evidence = {"confirmation": with_runs(workspace, SHIPPED["confirmation"], outcome)}
    judged = judge_all([claim for claim in CLAIMS if claim.primary], evidence)[id]
    assert judged.adjusted_p == pytest.approx(8 * judged.cases[0].p_value)
    assert BY_ID[id].verdict(judged.cases) == "inconclusive"


def judged(outcomes, conditions="", experiment="table"):
    groups, names = [{"cells": [[experiment]]}], {"+": "for", "-": "against", "?": "undecided"}
    cases = [{"outcome": names[each], "groups": groups} for each in outcomes]
    return {"cases": cases, "conditions": conditions}


@pytest.mark.parametrize(
    ("claims", "word"),
    [
        ([judged("+++")], "reproduced"),
        ([judged("+++-")], "mostly reproduced"),
        ([judged("++?")], "partly reproduced"),
        ([judged("+"), judged("-")], "not reproduced"),
        ([judged("??")], "inconclusive"),
        ([judged("+", "We tuned it.")], "reproduced after tuning"),
        ([judged("+"), judged("--", experiment="another")], "reproduced"),
        ([judged("+"), judged("")], "partly tested"),
        ([judged("")], "not tested"),
    ],
)
def test_a_sources_result_gets_its_word_from_its_own_cases(claims, word):
    assert replication_verdict(claims, ["table"]) == word


def test_each_result_has_a_part_and_the_sources_come_first_in_their_order(workspace):
    results = Catalogue(workspace).results
    assert set(result_texts()) == set(results)
    parts = [each.part for each in results.values()]
    assert parts == sorted(parts, key=["replication", "extension", "support"].index)
    numbered = [name for name in results if re.fullmatch(r"table\d|mkl-fig\d", name)]
    assert "".join(name[0] + name[-1] for name in numbered) == "m1m2m3t1m4m5m6m7t2t3t4"
    deciding = {id for text in result_texts().values() for id in text.claims}
    assert {BY_ID[id].part for id in deciding} == {"replication"}


def test_no_two_claims_share_an_id():
    assert len(BY_ID) == len(CLAIMS)
