import numpy as np
import pytest
from matplotlib.figure import Figure
from planted import drawn, with_runs, with_trials

from robust_sgd.analysis.network_tables import CURVES
from robust_sgd.analysis.results import default_result
from robust_sgd.reporting.figures import saved

NETWORKS = {"dataset": "digits", "noise": "random", "train_size": 500, "eps": 0.2, "seeds": 2}
CONVEX = {"problem": "regression", "stepsizes": 0.1, "steps": 3, "seeds": 3}


def figure_of(workspace, evidence):
    return drawn(workspace, default_result("mine", evidence.experiment), evidence)


def lines_by_label(axes):
    return {
        line.get_label(): list(line.get_ydata())
        for line in axes.lines
        if line.get_label()[0] != "_"
    }


def test_the_last_bits_of_a_layout_do_not_show_in_its_pdf():
    def pdf(bottom):
        (figure := Figure()).add_axes((0.2, bottom, 0.7, 0.7)).set_ylabel("Loss")
        return saved(figure, "pdf")

    assert pdf(0.2) == pdf(0.2 + 1e-12) != pdf(0.201)


def test_panels_that_share_an_axis_all_show_their_points(workspace):
    entry = NETWORKS | {"columns": "sgd", "epochs": [1, 8]}
    evidence = with_runs(workspace, entry, lambda spec: {"test_accuracy": 10 * spec.epochs})
    for axes, accuracy in zip(figure_of(workspace, evidence).axes, (10, 80), strict=True):
        assert axes.get_xlim()[0] < accuracy < axes.get_xlim()[1]


@pytest.mark.parametrize(("seeds", "bands", "lines"), [(3, 0, 4), (5, 1, 1)])
def test_few_seeds_are_each_drawn_and_only_many_get_a_band(workspace, seeds, bands, lines):
    def outcome(spec):
        return {"curves": {name: [0, 90 * (spec.seed == 0)] for name in CURVES}}

    entry = NETWORKS | {"columns": "sgd", "epochs": 2, "evaluate_every_epoch": True}
    evidence = with_runs(workspace, entry | {"seeds": seeds}, outcome)
    for axes in figure_of(workspace, evidence).axes:
        assert (len(axes.collections), len(axes.lines)) == (bands, lines)
        assert -5 < axes.get_ylim()[0] < 0  # though the t interval reaches far below zero


def test_a_noise_mapping_is_drawn_at_the_share_of_labels_that_it_makes_wrong(workspace):
    entry = NETWORKS | {"columns": "sgd", "noise": {2: 7, 3: 8, 5: 6}, "eps": [0.2, 0.4]}
    evidence = with_runs(workspace, entry, lambda spec: {"noise_rate": 0.3 * spec.eps})
    assert figure_of(workspace, evidence).axes[0].get_xticks().tolist() == [0.06, 0.12]


def colours_by_panel(workspace, entry, outcome=lambda spec: {}):
    evidence = with_runs(workspace, NETWORKS | {"eps": [0.1, 0.2]} | entry, outcome)
    return [
        {bars.get_label(): bars[0].get_color() for bars in axes.containers}
        for axes in figure_of(workspace, evidence).axes
    ]


def test_a_method_has_its_colour_under_any_name_and_a_variant_of_it_has_another(workspace):
    by_label = {"name": "fair", "keep": 0.5, "selection": "by_label"}
    one_pass = {"name": "quick", "keep": 0.5, "one_pass": True}
    [plain] = colours_by_panel(workspace, {"columns": [one_pass, 0.5, by_label]})
    [renamed] = colours_by_panel(workspace, {"columns": [by_label | {"epochs": 3}]})
    [alone] = colours_by_panel(workspace, {"columns": [0.5]})
    assert len(set(plain.values())) == 3
    assert renamed["fair"] == plain["MKL-SGD 0.5 by label"]
    assert plain["MKL-SGD 0.5"] == alone["MKL-SGD 0.5"]


def test_a_method_has_one_colour_and_one_legend_entry_in_all_panels(workspace):
    slow, fast = ({"name": f"b{size}", "keep": "sgd", "batch_size": size} for size in (5, 20))
    variants = {"a": {"columns": ["sgd", slow, fast]}, "b": {"columns": ["sgd", fast], "epochs": 2}}
    first, second = colours_by_panel(
        workspace, {"variants": variants}, lambda spec: None if spec.epochs == 2 else {}
    )
    assert second.items() < first.items()


def test_learning_rates_are_an_axis_and_other_swept_settings_are_panels(workspace):
    sweeps = {"learning_rate": [1, 0.1], "model": ["linear", "truncated"], "epochs": [1, 2]}
    evidence = with_runs(
        workspace,
        NETWORKS | sweeps | {"columns": 0.5},
        lambda spec: {"test_accuracy": 50 * spec.learning_rate + spec.epochs},
    )
    _, second = figure_of(workspace, evidence).axes
    assert second.get_title().endswith("ε = 0.2, epochs 2, 2 seeds")
    assert lines_by_label(second) == {"MKL-SGD 0.5": [7, 52], "MKL-SGD 0.5 (truncated)": [7, 52]}


@pytest.mark.parametrize("relative", [False, True])
def test_a_path_is_the_median_by_step_and_says_if_it_is_relative(workspace, relative):
    entry = CONVEX | {"measure": "path", "relative": relative}
    evidence = with_trials(workspace, entry, lambda trial: {"curve": [9, 5, 1 + trial["seed"]]})
    [axes] = figure_of(workspace, evidence).axes
    assert lines_by_label(axes) == {"SGD": [9, 5, 2]}
    assert ("relative" in axes.get_ylabel()) == relative


def test_a_trial_that_never_gets_there_is_drawn_at_the_cap(workspace):
    entry = CONVEX | {"measure": "time", "stepsizes": [0.1, 1]}
    evidence = with_trials(workspace, entry, lambda t: {"steps": None if t["stepsize"] == 1 else 2})
    assert lines_by_label(figure_of(workspace, evidence).axes[0])["SGD"] == [2, 3]


@pytest.mark.parametrize("stepsizes", [0.1, [0.1, 1]])
def test_a_variant_without_outliers_is_drawn_at_a_rate_of_zero(workspace, stepsizes):
    variants = {"a": {}, "b": {"problem": "least_squares", "eps": None}}
    entry = CONVEX | {"eps": [0.1, 0.2], "stepsizes": stepsizes, "variants": variants}
    evidence = with_trials(workspace, entry, lambda t: {"moving_average": 1 + t.get("eps", 0)})
    panel = figure_of(workspace, evidence).axes[1]
    if panel.images:
        shown = panel.images[0].get_array().filled(np.nan)
        np.testing.assert_equal(shown, [[1, 1], [np.nan, np.nan], [np.nan, np.nan]])
    else:
        assert panel.lines[0].get_xydata().tolist() == [[0, 1]]
