"""The search picks by held-out labels alone, and `rivals-mnist` has what it picked."""

from planted import with_runs

from robust_sgd.paper.catalogue import Catalogue
from robust_sgd.paper.search import search_table, setting_of
from robust_sgd.study.config import shipped_experiments

SEARCH = shipped_experiments()["rivals-search"]
AS_IN_THE_PAPER = {"sgd", "warm", "oracle"}
SETTING = ["method", "parameter", "learning_rate"]


def test_the_score_is_on_held_out_labels_at_the_epoch_that_is_tested(workspace):
    def outcome(spec):
        peak, end = {0.008: (70, 50), 0.02: (60, 60), 0.05: (99, 99)}[spec.learning_rate]
        overflows = spec.learning_rate == 0.05 and spec.seed == 100
        return {
            "status": "diverged" if overflows else "ok",
            "test_accuracy": 1000 * spec.learning_rate,
            "picked_epoch": 1,
            "curves": {"validation_accuracy": [peak, end]},
        }

    tidy = search_table(with_runs(workspace, SEARCH, outcome)).tidy
    rates = tidy[tidy.chosen].set_index("method").learning_rate
    assert set(rates[["Early stopping", "ITLM"]]) == {0.008}
    assert set(rates.drop(["Early stopping", "ITLM"])) == {0.02}


def test_each_method_is_searched_alike_on_other_seeds_and_runs_as_it_was_picked(workspace):
    evidence = Catalogue(workspace).evidence
    tidy = search_table(evidence["rivals-search"]).tidy
    tried = tidy.groupby("method").size()
    assert set(tried.drop(["SGD", "Early stopping"])) == {9}
    assert min(run.spec.seed for run in evidence["rivals-search"].runs) >= 100

    tuned = [run.spec for run in evidence["rivals-mnist"].runs if run.name not in AS_IN_THE_PAPER]
    picked = set(tidy[tidy.chosen][SETTING].itertuples(index=False, name=None))
    assert {tuple(setting_of(spec).values()) for spec in tuned} == picked


def test_the_runs_on_pretrained_features_have_what_their_search_picked(workspace):
    evidence = Catalogue(workspace).evidence
    picked, used = (evidence[f"cifar10n-pretrained{part}"].cells for part in ("-search", ""))
    assert [cell.spec for cell in picked] == [
        cell.spec.model_copy(update={"seed": 100}) for cell in used
    ]
    assert all(run.spec.seed < 100 for cell in used for run in cell.runs)
