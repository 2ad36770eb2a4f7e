import codecs
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from robust_sgd.errors import UserError
from robust_sgd.files import write_atomically
from robust_sgd.study import layout
from robust_sgd.study.documentation import findings
from robust_sgd.study.evidence import Evidence
from robust_sgd.study.experiments import NetworkExperiment, shipped_experiments
from robust_sgd.study.network_grids import NetworkGrid
from robust_sgd.study.records import read_records
from robust_sgd.study.store import Run, published_file
from robust_sgd.study.tables import networks
from robust_sgd.study.tables.typesetting import Sheet, latex, markdown
from robust_sgd.study.verdicts import interval, judge

TEMPLATE = next(iter(read_records(published_file("table2")).values()))


def seeds(mean, deviation):
    return list(mean + deviation * stats.zscore(range(5), ddof=1))


def test_the_interval_is_students():
    values = [91.0, 93.5, 92.25, 96.0]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert interval(values) == pytest.approx((np.mean(values), *expected))


# With five runs on each side the tolerance is 2.776 · √0.4 = 1.756 deviations.
@pytest.mark.parametrize(
    ("values", "verdict"),
    [
        ([91.0] * 5, "reproduced"),
        (seeds(91.01, 0.1), "differs"),
        (seeds(88.99, 0.1), "differs"),
        (seeds(91.75, 1), "reproduced"),
        (seeds(91.76, 1), "differs"),
        (seeds(90, 1.70), "reproduced"),
        (seeds(90, 1.71), "inconclusive"),
        (seeds(94, 2), "differs"),
        ([90.0] * 4, "not comparable"),
    ],
)
def test_the_verdict(values, verdict):
    assert judge(values, paper=90, paper_runs=5) == verdict


def evidence(outcomes, **changes):
    """Table 2's first cell, where the paper has 96.76. An outcome is (source, status, metrics)."""
    cell = {"dataset": "mnist", "noise": "directed", "eps": 0.1, "columns": "sgd"}
    grid = NetworkGrid(**cell | changes, seeds=len(outcomes))
    made = Evidence("mine", NetworkExperiment(grids=[grid]), "the command")
    made.runs = []
    for spec, (source, status, changed) in zip(grid.specs(), outcomes, strict=True):
        metrics = TEMPLATE.metrics.model_copy(update=changed)
        record = TEMPLATE.model_copy(update={"spec": spec, "status": status, "metrics": metrics})
        made.runs.append(Run(spec, grid, Path(), record if source else None, source))
    return made


GOOD, MISSING = ("published", "ok", {"test_accuracy": 96.5}), (None, "ok", {})


def test_the_tidy_table_has_the_documented_columns():
    assert networks.accuracies(evidence([GOOD] * 5)).csv() == (
        "dataset,noise,eps,column,n,mean,ci_low,ci_high,paper,verdict,source\n"
        "mnist,directed,0.1,sgd,5,96.5,96.5,96.5,96.76,reproduced,published\n"
    )


def test_a_cell_without_records_says_not_run_and_gives_the_command():
    table = networks.accuracies(evidence([MISSING] * 5))
    assert table.csv().endswith("sgd,0,,,,96.76,not run,\n")
    assert "the command" in markdown("", table.sheet)


def test_other_settings_or_fewer_seeds_earn_no_verdict():
    reduced = networks.accuracies(evidence([GOOD] * 5, epochs=8))
    partial = networks.accuracies(evidence([GOOD] * 4 + [MISSING]))
    assert [*reduced.tidy.verdict, *partial.tidy.verdict] == ["not comparable"] * 2
    assert "Reduced scale" in markdown("", reduced.sheet)
    assert "Reduced scale" in latex("", reduced.sheet)


def test_a_diverged_run_counts_and_is_marked():
    table = networks.accuracies(
        evidence([GOOD] * 4 + [("local", "diverged", {"test_accuracy": 0})])
    )
    assert (table.tidy["mean"][0], table.tidy.source[0]) == (77.2, "mixed")
    assert "(1 diverged)" in markdown("", table.sheet)


def curve(status, *values):
    return "local", status, {"curves": dict.fromkeys(networks.CURVES, values)}


def test_a_curve_ends_where_one_of_its_runs_diverged():
    runs = [curve("ok", 1, 1, 1), curve("diverged", 2, None)]
    tidy = networks.curves(evidence(runs, epochs=3, evaluate_every_epoch=True)).tidy
    np.testing.assert_equal(list(tidy["mean"]), [1.5, math.nan, math.nan] * 3)
    assert set(tidy.diverged) == {1}


def test_reduced_curves_stand_in_only_until_full_ones_exist():
    cifar = {"dataset": "cifar10", "evaluate_every_epoch": True}
    small = evidence([curve("ok", 1)], epochs=1, **cifar)
    absent, full = (evidence([run], **cifar) for run in (MISSING, curve("ok", *[2] * 200)))
    assert networks.curves(absent, small).tidy.scale.str.startswith("Reduced").all()
    assert set(networks.curves(full, small).tidy["mean"]) == {2}


def test_table1_takes_its_mnist_half_from_table2(workspace):
    table2 = Evidence("table2", shipped_experiments()["table2"], "")
    full = networks.accuracies(table2).tidy.set_index(["eps", "column"])
    short = networks.summary(table2).tidy.set_index(["dataset", "eps", "column"]).sort_index()
    assert set(short.loc["cifar10"].verdict) == {"not run"}
    assert short.loc["mnist", 0.4, "0.6"].paper == 94.20
    assert len(short.loc["mnist"]) == 12
    for cell, row in short.loc["mnist"].iterrows():
        assert (row.n, row["mean"]) == (5, full.loc[cell]["mean"])


@pytest.mark.parametrize(("verdict", "stated"), [("fails", True), ("not tested", False)])
def test_the_reduced_cifar_headline_needs_a_verdict(workspace, verdict, stated):
    write_atomically(layout.TABLES / "table4-small.csv", "mean\n46.0\n")
    write_atomically(layout.TABLES / "claims.csv", f"id,verdict,evidence\ncifar-reduced,{verdict},")
    assert ("shows no gain" in findings()) is stated


def test_users_text_stays_text():
    sheet = Sheet(["a", "b|c"], [[["1", "2"]]], ["--retrain"])
    title = r"<b> 5% & $x_1$ \input"
    assert r"# \<b\> 5% \& \$x\_1\$ \\input" in markdown(title, sheet)
    assert r"| b\|c |" in markdown(title, sheet)
    escaped = r"\textless{}b\textgreater{} 5\% \& \$x\_1\$ \textbackslash{}input"
    assert escaped in latex(title, sheet)
    assert "-{}-retrain" in latex(title, sheet)


def test_published_records_survive_an_editor_but_not_a_repeat(tmp_path):
    file = tmp_path / "saved.jsonl"
    file.write_bytes(codecs.BOM_UTF8 + TEMPLATE.line().replace("\n", "\r\n\r\n").encode())
    assert read_records(file) == {TEMPLATE.spec: TEMPLATE}
    file.write_text(TEMPLATE.line() * 2)
    with pytest.raises(UserError, match="line 2, repeats"):
        read_records(file)
