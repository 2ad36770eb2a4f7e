import numpy as np
import pandas as pd
import pytest
from planted import with_runs, with_trials

from robust_sgd.analysis.network_tables import CURVES, accuracy_table
from robust_sgd.analysis.style import finish
from robust_sgd.common.workspace import HOME, Workspace
from robust_sgd.paper.catalogue import Catalogue
from robust_sgd.paper.headlines import headlines, human_labels, replicates
from robust_sgd.paper.mkl_networks import figure4, table1
from robust_sgd.paper.mkl_regression import path_and_stuck_table
from robust_sgd.paper.printed import printed_table
from robust_sgd.paper.quoting import gain_words
from robust_sgd.paper.rivals import time_over_sgd
from robust_sgd.reporting.figures import read_tidy
from robust_sgd.reporting.files import ResultFiles

CHECKOUT = Workspace(HOME)
RESULTS = Catalogue(CHECKOUT).results
FIGURES = {result.draw: result for result in RESULTS.values() if result.draw}


@pytest.mark.parametrize("result", FIGURES.values(), ids=lambda result: result.name)
def test_each_kind_of_figure_has_labelled_axes_and_something_in_every_panel(result):
    figure, caption = result.draw(read_tidy(ResultFiles.of(result, CHECKOUT)))
    finish(figure, result.title, caption)
    assert any(axes.get_xlabel() for axes in figure.axes)
    assert any(axes.get_ylabel() for axes in figure.axes)
    for axes in figure.axes:
        assert axes.has_data()
        assert axes.dataLim.overlaps(axes.viewLim) or axes.name == "3d"


def test_a_command_in_a_caption_ends_its_line_and_keeps_its_flags_whole():
    result, command = RESULTS["table4-medium-curves"], "robust-sgd reproduce mine --train-missing"
    tidy = read_tidy(ResultFiles.of(result, CHECKOUT))
    figure, marks = result.draw(tidy.assign(note=f"To train them: {command}"))
    finish(
        figure,
        "MKL-SGD " * 40 + "table4-medium " * 20,
        f"{marks} More words.{' --train-missing' * 40}",
    )
    lines = figure.texts[-1].get_text().splitlines()
    assert f"To train them: {command}" in lines
    assert not any(line.endswith("-") for line in lines + figure.get_suptitle().splitlines())


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, result in RESULTS.items() if not result.reads])
def test_the_illustrations_give_their_tracked_numbers(name):
    ours, tracked = RESULTS[name].tabulate().tidy, read_tidy(ResultFiles(CHECKOUT, name))
    for column in tracked.select_dtypes("number"):
        np.testing.assert_allclose(ours[column], tracked[column], rtol=1e-5, atol=2e-6)


def test_reduced_curves_stand_in_only_until_full_ones_exist(workspace):
    def cifar(name, epochs, value):
        entry = {
            "dataset": "cifar10",
            "noise": "directed",
            "eps": 0.2,
            "columns": "sgd",
            "seeds": 1,
        }
        entry |= {"epochs": epochs, "evaluate_every_epoch": True}
        outcome = {"curves": dict.fromkeys(CURVES, [value] * epochs)} if value else None
        return with_runs(workspace, entry, lambda spec: outcome, name)

    small = cifar("small", 1, 1)
    assert figure4(cifar("full", 200, None), small).tidy.scale.str.startswith("Reduced").all()
    assert set(figure4(cifar("full", 200, 2), small).tidy["mean"]) == {2}


def test_table1_takes_its_mnist_half_from_table2(workspace):
    table2 = Catalogue(workspace).evidence["table2"]
    full = accuracy_table(table2).tidy.set_index(["eps", "column"])
    short = table1(table2).tidy.set_index(["dataset", "eps", "column"]).sort_index()
    assert set(short.loc["cifar10"].verdict) == {"not run"}
    assert short.loc["mnist", 0.4, "0.6"].paper == 94.20
    assert len(short.loc["mnist"]) == 12
    for cell, row in short.loc["mnist"].iterrows():
        assert (row.n, row["mean"]) == (full.loc[cell].n, full.loc[cell]["mean"])


def test_runs_that_stick_are_counted_and_left_out_of_the_curve(workspace):
    def outcome(trial):
        end = 1 if trial["selection"] == "uniform" else [0.1, 7, 8, 9][trial["seed"]]
        return {"moving_average": end, "curve": [5, end]}

    entry = {"problem": "regression", "selections": ["uniform", "min5"], "stepsizes": 0.1}
    entry |= {"steps": 2, "seeds": 4, "measure": "path"}
    last = path_and_stuck_table(with_trials(workspace, entry, outcome)).tidy.iloc[-1]
    assert (last["median"], last.unstuck_median, last.stuck_share) == (7.5, 0.1, 0.75)


def test_time_is_compared_on_the_same_processor():
    runs = pd.DataFrame(
        [
            ("sgd", "a", 10, None),
            ("0.6", "a", 8, None),
            ("sgd", "b", 99, 20),
            ("auto", "b", 99, 30),
        ],
        columns=["column", "processor", "seconds", "cpu_seconds"],
    )
    assert time_over_sgd(runs).tolist() == [1, 0.8, 1, 1.5]


def test_the_headlines_are_few_and_each_needs_its_claims_to_be_tested():
    def rows(name):
        return ResultFiles(CHECKOUT, name).rows()

    def without_cifar(name):
        return [
            row | {"verdict": "not tested"} if row.get("id", "").startswith("cifar-") else row
            for row in rows(name)
        ]

    assert len(headlines(rows)) == 8
    [left_out] = set(headlines(rows)) - set(headlines(without_cifar))
    assert left_out.evidence.startswith("cifar-")

    def without_a_column(name):
        return [{key: row[key] for key in row if key != "gain_low"} for row in rows(name)]

    with pytest.raises(KeyError, match="gain_low"):
        headlines(without_a_column)


@pytest.mark.parametrize(
    ("low", "high", "outdated", "words"),
    [("-0.04", "5.83", "False", "+0.9 (+0.0 to +5.8)"), ("", "", "True", "+0.9 (one seed) ‡")],
)
def test_a_quoted_gain_has_its_interval_or_says_why_not(low, high, outdated, words):
    row = {"gain": "0.877", "gain_low": low, "gain_high": high, "outdated": outdated}
    assert gain_words(row) == words


@pytest.mark.parametrize(("auto", "leader"), [("99", "our `auto`"), ("1", "a rival")])
def test_the_headline_on_human_labels_follows_whoever_leads(auto, leader):
    def rows(name):
        tracked = ResultFiles(CHECKOUT, name).rows()
        return [row | {"mean": auto} if row.get("base") == "auto" else row for row in tracked]

    headline = human_labels(rows("claims"), rows)
    assert headline.lead.endswith(f"{leader} leads.")
    assert f"`auto` {auto}.0%" in headline.detail


@pytest.mark.parametrize("outdated", [True, False])
def test_a_headline_marks_an_accuracy_of_an_earlier_definition(outdated):
    def rows(name):
        changes = {"mean": "61.04", "outdated": str(outdated)} if name == "cifar10n" else {}
        return [row | changes for row in ResultFiles(CHECKOUT, name).rows()]

    [detail] = [each.detail for each in headlines(rows) if each.evidence == "human-rivals"]
    assert "`auto` 61.0%" in detail
    assert ("`auto` 61.0% ‡" in detail) == outdated


@pytest.mark.parametrize("mean", ["", "47.04"])
def test_the_headline_on_cifar_quotes_the_long_schedule_only_if_it_has_run(mean):
    def rows(name):
        changes = {"mean": mean, "best_epoch": "55.56"} if name == "table4-long" else {}
        return [row | changes for row in ResultFiles(CHECKOUT, name).rows()]

    detail = headlines(rows)[0].detail
    assert ("ends at 47.0%, while SGD's best test epoch has 55.6%" in detail) == bool(mean)
    assert ("200 epochs" in detail) == bool(mean)


@pytest.mark.parametrize(
    ("cases", "word"), [((3, 1, 0), "mostly"), ((2, 1, 1), "partly"), ((1, 3, 0), "partly")]
)
def test_a_mixed_claim_mostly_replicates_only_if_most_cases_are_for_it(cases, word):
    counts = dict(zip(["for", "against", "undecided"], map(str, cases), strict=True))
    claim = {"id": "mkl-table2", "verdict": "mixed", **counts}
    assert replicates([claim], "mkl-table2") == f"{word} replicates"


def test_no_precision_is_shown_where_no_label_is_wrong(tmp_path):
    entry = {"dataset": "cifar10", "noise": "random", "columns": "auto", "seeds": 1}
    entry["variants"] = {"worst": {"eps": 0.4}, "clean": {"eps": 0}}
    evidence = with_runs(Workspace(tmp_path), entry, lambda spec: {"precision": spec.eps})
    precision = RESULTS["cifar10n"].tabulate(evidence).tidy.precision
    np.testing.assert_equal(precision.tolist(), [0.4, np.nan])


def long_table(workspace, name, outcome):
    experiment = Catalogue(workspace).experiments["table4-long"]
    return RESULTS[name].tabulate(with_runs(workspace, experiment, outcome)).tidy


def test_the_long_grids_gains_are_over_sgd_in_every_row(workspace):
    def outcome(spec):
        is_plain_sgd = spec.column == "sgd" and not spec.validation
        return {"test_accuracy": 40 if is_plain_sgd else 43}

    cells = long_table(workspace, "table4-long", outcome)
    assert set(cells.gain[~cells.column.str.endswith(": sgd")]) == {3}
    papers = cells.query("eps == 0.2 and variant == 'grid'").set_index("column").papers_gain
    printed = printed_table("table4")
    assert papers["grid: 0.5"] == pytest.approx(
        printed.value(0.2, "0.5") - printed.value(0.2, "sgd")
    )
    assert papers[["grid: sgd", "grid: by-label"]].isna().all()


def test_starved_classes_are_counted_in_each_epoch(workspace):
    curves = {f"class_{label}": [60] * 200 for label in range(8)}
    curves |= {"class_8": [0] * 50 + [30] * 150, "class_9": [1] * 200, "test_accuracy": [50] * 200}
    table = long_table(workspace, "table4-long-curves", lambda spec: {"curves": curves})
    means = table.query("column == 'curves: 0.5'").set_index(["metric", "epoch"])["mean"]
    assert means["starved_classes"].tolist() == [2] * 50 + [1] * 150
    assert means["worst_class"].tolist() == [0] * 50 + [1] * 150


def test_the_effects_agree_with_the_gains_in_the_table_of_rivals():
    effects = read_tidy(ResultFiles(CHECKOUT, "effects")).query("over == 'sgd'")
    cells = read_tidy(ResultFiles(CHECKOUT, "rivals-mnist")).query("method == 'Auto'")
    ours = effects.query("method == 'auto'")[["gain", "gain_low"]].to_numpy()
    assert ours == pytest.approx(cells[["gain", "gain_low"]].to_numpy(), abs=1e-3)
