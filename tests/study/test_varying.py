"""`--set`, `tune`, `--style`, `load_curves` and progress."""

import json
import re
import shlex

import pandas as pd
import pytest
from manual import robust_sgd, snippets
from matplotlib.image import imread

from robust_sgd import load_curves, load_records
from robust_sgd.common.files import HOME, Workspace
from robust_sgd.common.messages import UserError
from robust_sgd.reporting.catalogue import Catalogue
from robust_sgd.reporting.figures import check_style
from robust_sgd.study.config import read_experiments, variation_of
from robust_sgd.study.records import read_lines
from robust_sgd.workflow.opening import open_plan
from robust_sgd.workflow.progress import Progress, job_log
from robust_sgd.workflow.summary import estimate, state

SEARCH = """\
mine:
  dataset: digits
  noise: random
  eps: 0.4
  seeds: 2
  validation: 0.1
  tune: {learning_rate: [0.01, 0.1, 1]}
  columns: [sgd, {name: elr, method: elr, tune: {strength: [1, 3]}}]
"""


def varied(folder, name, *settings, **options):
    return open_plan(folder, None, writes=True, settings=settings, only=[name], **options)


def test_a_variation_stands_beside_the_original_and_gets_no_verdict(tmp_path):
    plan = varied(tmp_path, "table2", "eps=0.3, 0.5", "Columns=0.7", retrain=["table2"])
    [result] = plan.catalogue.results.values()
    assert "with columns=0.7, eps=0.3, 0.5" in result.title
    rows = plan.catalogue.tabulate(result).tidy.set_index(["variant", "eps", "base"])
    assert rows.paper.isna().all()
    # The row 0.3 is published, and so is not trained again.
    changed = rows.loc["columns=0.7, eps=0.3, 0.5"]
    assert changed["mean"][0.3, "0.7"] == rows["mean"]["original", 0.3, "0.7"]
    assert [(run.spec.eps, run.spec.seed) for run in plan.due.values()] == [
        (0.5, n) for n in range(5)
    ]


def test_a_variation_never_trains_the_original_and_is_marked_if_smaller(tmp_path):
    plan = varied(tmp_path, "table4", "epochs=2", retrain=["table4"])
    assert {run.spec.epochs for run in plan.due.values()} == {2}
    assert "2 epochs (paper: 200)" in plan.evidence["table4--epochs-2"].cells[-1].scale


def test_one_that_cannot_share_a_table_with_the_original_says_so(tmp_path):
    plan = varied(tmp_path, "table2", "dataset=digits")
    assert {run.spec.dataset for run in plan.runs()} == {"digits"}
    assert "too unlike it to share" in plan.catalogue.results["table2--dataset-digits"].caption


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("table2", ["lr=1"], "The nearest keys are: learning_rate"),
        ("mkl-fig3", ["featurs=1"], "The nearest keys are: features"),
        ("table2", ["epochs=0"], "table2 with epochs=0: epochs: Input should be greater"),
        ("table2", ["epochs"], "--set takes KEY=VALUE"),
        ("table2", ["epochs=1", "epochs=2"], "each key once"),
        ("table2", ["eps=[0.1"], "--set, line 1"),
        ("table1", ["epochs=1"], "--set varies an entry of a config"),
        ("all", ["epochs=1"], "name one table or figure"),
    ],
)
def test_a_bad_setting_is_refused_and_leaves_nothing(tmp_path, name, settings, cause):
    with pytest.raises(UserError, match=re.escape(cause)):
        varied(tmp_path, name, *settings)
    assert not list(tmp_path.iterdir())


def searched(workspace, held_out, test, study=SEARCH, name="mine"):
    """The tables of `study`, with records for `name` whose two scores are functions of the spec."""
    (config := workspace.root / "mine.yaml").write_text(study)
    model = next(iter(read_lines(HOME / "results/published/table3.jsonl").records.values()))
    for run in Catalogue(workspace, config).evidence[name].runs:
        path, record = run.path_in(workspace.runs), json.loads(model.line())
        record["spec"], record["provenance"]["source_digest"] = (
            run.spec.model_dump(),
            path.parent.name,
        )
        record["metrics"] |= {
            "validation_accuracy": held_out(run.spec),
            "test_accuracy": test(run.spec),
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(record))
    catalogue = Catalogue(workspace, config)
    return [catalogue.tabulate(catalogue.results[name]) for name in ("mine", "mine-search")]


def test_held_out_labels_pick_the_settings_and_test_labels_have_no_say(workspace):
    def held_out(spec):  # seed 0 alone would pick the rate 1
        by_rate = {0.01: (50, 50), 0.1: (60, 60), 1: (70, 40)}
        return by_rate[spec.learning_rate][spec.seed] - dict(spec.parameters).get("strength", 3)

    for sign in (1, -1):
        table, search = searched(
            workspace, held_out, lambda spec, s=sign: 50 + s * spec.learning_rate
        )
        assert table.sheet.header[2:] == ["SGD", "ELR"]
        assert table.tidy.pick.tolist() == [
            "learning_rate=0.1",
            "learning_rate=0.1, strength=1 (edge)",
        ]
        assert table.tidy["mean"].tolist() == [50 + sign * 0.1] * 2
        assert search.tidy.held_out.tolist() == [47, 57, 52, 49, 47, 59, 57, 54, 52]
    assert "at the end of its range" in " ".join(table.sheet.footnotes)
    assert (
        load_records("mine", workspace.root / "mine.yaml", workspace.root).validation_accuracy.max()
        == 69
    )
    next(workspace.runs.glob("*/*/*sgd-seed0*")).unlink()
    catalogue = Catalogue(workspace, workspace.root / "mine.yaml")
    assert catalogue.evidence["mine"].cells[0].pick == "none yet"


APART = SEARCH + "  tune_seeds: [100, 101]\n"


def test_only_the_picks_of_a_search_on_other_seeds_are_trained(workspace):
    def due():
        return [run.spec for run in open_plan(workspace.root, config).due.values()]

    (config := workspace.root / "mine.yaml").write_text(APART)
    assert (len(due()), {spec.seed for spec in due()}) == (18, {100, 101})
    table, search = searched(
        workspace,
        lambda spec: 50 - abs(spec.learning_rate - 0.1),
        lambda _: 1,
        APART,
        "mine-search",
    )
    assert (list(table.tidy.n), list(search.tidy.n)) == ([0, 0], [2] * 9)
    picks = [(spec.column, spec.learning_rate, spec.seed) for spec in due()]
    assert picks == [("sgd", 0.1, 0), ("elr", 0.1, 0), ("sgd", 0.1, 1), ("elr", 0.1, 1)]
    table, _ = searched(workspace, lambda _: 0, lambda spec: 60 + spec.seed, APART)
    assert (list(table.tidy["column"]), list(table.tidy["mean"])) == (["sgd", "elr"], [60.5] * 2)
    assert table.tidy.pick[1] == "learning_rate=0.1, strength=1 (edge)"
    assert due() == []


@pytest.mark.slow
def test_one_command_searches_and_then_trains_the_picks(built):
    study = APART.replace("columns: [sgd, ", "epochs: 1\n  train_size: 100\n  columns: [")
    built.write("mine.yaml", study.replace("0.01, ", ""))
    built.cli("reproduce", "mine", "--config-file", "mine.yaml", "--bare")
    [pick] = (row for row in built.table("mine-search") if row["picked"] == "True")
    [row], trained = built.table("mine"), [file.name for file in built.record_files("mine")]
    assert (row["n"], len(trained), len(built.record_files("mine-search"))) == ("2", 2, 8)
    assert row["pick"].replace(" (edge)", "").replace(",", "") == pick["settings"]
    heights = [len(imread(built.root / f"figures/{at}mine.png")) for at in ("styled/", "")]
    assert heights[0] < heights[1] - 40  # without the title and the caption


def columns_of(tmp_path, columns, more=""):
    text = f"mine: {{dataset: digits, noise: random, eps: 0.2, columns: {columns}, {more}}}"
    (config := tmp_path / "mine.yaml").write_text(text)
    [grid] = read_experiments(config)["mine"].grids
    return [(each.name, grid.labels[each.name], grid.spec(0.2, each, 0)) for each in grid.columns]


@pytest.mark.parametrize(
    ("column", "name", "heading", "method"),
    [
        ("{name: Co-teaching, learning_rate: 0.1}", "co-teaching", "Co-teaching", "coteaching"),
        ("{name: x, label: Early Stopping}", "x", "Early Stopping", "early-stopping"),
        ("{name: SCE (ours), learning_rate: 0.1}", "sce (ours)", "SCE (ours)", "sgd"),
        ("{name: no early stopping, epochs: 1}", "no early stopping", "no early stopping", "sgd"),
        ("{name: sgd2, epochs: 1}", "sgd2", "sgd2", "sgd"),
        ("{name: Orcale, method: sgd, epochs: 1}", "orcale", "Orcale", "sgd"),
        ("{name: sce, keep: 0.5, label: 'SCE: ours'}", "sce", "SCE: ours", "0.5"),
        (
            "{name: Fast, learning_rate: [0.1]}",
            "fast learning_rate=0.1",
            "Fast learning_rate=0.1",
            "sgd",
        ),
        ("{name: a, label: A, epochs: [1]}", "a epochs=1", "A epochs=1", "sgd"),
    ],
)
def test_a_heading_is_as_written_and_never_names_another_method(
    tmp_path, column, name, heading, method
):
    [(stored, shown, spec)] = columns_of(tmp_path, f"[{column}]")
    assert (stored, shown, spec.column) == (name, heading, method)


@pytest.mark.parametrize("name", ["name: MKL-SGD", "name: mkl sgd 0.6", "name: a, label: MKL"])
def test_mkl_sgd_without_a_kept_fraction_is_refused(tmp_path, name):
    with pytest.raises(UserError, match="needs the fraction that it keeps"):
        columns_of(tmp_path, f"[{{{name}, learning_rate: 0.1}}]")


@pytest.mark.parametrize(
    ("column", "meant"),
    [
        ("{name: Co-teachng}", "coteaching"),
        ("{name: Co-teachng, learning_rate: [0.1, 1]}", "coteaching"),
        ("{name: a, label: Orcale}", "oracle"),
    ],
)
def test_a_misspelt_method_is_not_trained_as_sgd(tmp_path, column, meant):
    with pytest.raises(UserError, match=f"add method: {meant}, or else method: sgd"):
        columns_of(tmp_path, f"[{column}]")


@pytest.mark.slow
def test_a_dry_run_prints_only_a_summary(built):
    jobs, records = built.cli("reproduce", "table2", "--retrain", "--dry-run").splitlines()
    assert re.fullmatch(r"Jobs: .*\d+ train.*\.", jobs)
    assert "records would be computed" in records


def test_an_entrys_search_leaves_what_a_column_sets(tmp_path):
    columns = "[{name: a, method: elr, parameters: {strength: 5}}, elr]"
    found = columns_of(tmp_path, columns, "validation: 0.1, tune: {strength: [1, 2]}")
    assert [dict(spec.parameters)["strength"] for *_, spec in found] == [5, 1, 2]
    found = columns_of(
        tmp_path, "[sgd, {name: MKL-SGD}]", "validation: 0.1, tune: {keep: [0.5, 0.7]}"
    )
    assert [spec.column for *_, spec in found] == ["sgd", "0.5", "0.7"]


def test_variations_whose_values_differ_have_other_names():
    values = [".1", "1", "1.", "0.1", "0-1", "1e-1", "1e1"]
    assert len({variation_of("mkl-fig3", [f"stepsizes={v}"], None).name for v in values}) == 7


def test_a_variation_gives_the_command_that_trains_each_of_its_missing_runs(tmp_path):
    plan = varied(tmp_path, "table4", "seeds=1", "epochs=2")
    [result] = plan.catalogue.results.values()
    original, ours = (n for n in plan.catalogue.tabulate(result).sheet.footnotes if "not run" in n)
    assert original.startswith("84 of 84 runs of table4 are not run")
    assert "reproduce table4 --train-missing" in original
    assert ours.startswith(f"28 of 28 runs of {result.name} are not run")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("seeds: 2", "tune_seeds: 2", "0 is one of `seeds` too"),
        ("{learning_rate: [0.01, 0.1, 1]}", "{keep: [0.5, 0.7]}", "every column sets its own keep"),
        ("validation: 0.1", "epochs: 1", "so add validation"),
        ("{learning_rate:", "{train_size:", "would change the held-out labels"),
        ("{learning_rate:", "{learningrate:", "Is it learning_rate?"),
        ("{strength: [1, 3]}", "[1, 3]", "expected keys with values"),
    ],
)
def test_a_bad_search_is_refused(tmp_path, old, new, cause):
    (config := tmp_path / "mine.yaml").write_text(SEARCH.replace(old, new))
    with pytest.raises(UserError, match=re.escape(cause)):
        read_experiments(config)


def test_a_value_that_is_set_is_no_longer_searched(tmp_path):
    (config := tmp_path / "mine.yaml").write_text(SEARCH)
    plan = open_plan(tmp_path, config, settings=["learning_rate=0.5"], only=["mine"])
    changed = [run.spec for run in plan.runs() if run.grid.variant != "original"]
    assert ({spec.learning_rate for spec in changed}, len(changed)) == ({0.5}, 6)


def test_the_curves_are_those_of_the_records():
    curves = load_curves("mkl-fig4")
    for spec, record in read_lines(HOME / "results/published/mkl-fig4.jsonl").records.items():
        rows = curves[curves.id == spec.id]
        assert rows.epoch.tolist() == list(range(1, spec.epochs + 1))
        assert {
            name: rows[name].tolist() for name in record.metrics.curves
        } == record.metrics.curves


@pytest.mark.parametrize("line", ["font.sise: 9", "font.size: big", "font.family: No Such Font"])
def test_a_style_that_matplotlib_would_pass_over_is_refused(tmp_path, line):
    (file := tmp_path / "mine.mplstyle").write_text("\ufefffont.size: 12\r\n", "utf-8")
    check_style(file)
    file.write_text(line)
    with pytest.raises(UserError, match="no style that can be drawn"):
        check_style(file)


def test_progress_counts_epochs_by_their_cost_and_list_sees_a_run_under_way(tmp_path):
    plan = varied(
        tmp_path, "table2", "epochs=8,800", "eps=0.1", "columns=sgd", "seeds=1", retrain=["table2"]
    )
    (short, little), (long, much) = plan.expected_seconds().items()
    assert much / little == pytest.approx(100, rel=0.15)
    assert len({run.short_name for run in plan.due.values()}) == 2
    assert "2 records would be computed, in roughly 3 minutes" in estimate(plan, 2)
    progress = Progress(plan.workspace, {short: 1e4, long: 99e4})
    progress.jobs = 2
    with job_log(plan.workspace, long) as log:
        log("epoch 1 of 800\nepoch 400 of 800: kept loss 1")
        assert progress.share() == pytest.approx(0.495, abs=1e-3)
        assert "1 under way" in state(plan, *plan.wanted)
    assert "under way" not in state(plan, *plan.wanted)


@pytest.mark.slow
def test_a_variation_changes_no_tracked_file_and_a_cell_reuses_its_runs(built):
    built.write("results/mine.mplstyle", "figure.facecolor: black\n")
    options = "table2", "--set", "epochs=1"
    first = built.json("cell", *options, "--column", "0.6")
    original = next(row for row in built.table("table2") if row["column"] == "0.6")
    assert first["seeds"][0]["published"] == float(original["mean"]) != first["mean"]
    said = built.cli("reproduce", *options, "--retrain", "--style", "results/mine.mplstyle")
    assert "2 published, 1 computed now, 1 local" in said
    assert "figures/table2--epochs-1.png figures/table2--epochs-1.pdf" in said
    assert float(built.table("table2--epochs-1")[-1]["mean"]) == first["mean"]
    corners = [
        imread(built.root / f"figures/{at}table2--epochs-1.png")[0, 0, 0] for at in ("", "styled/")
    ]
    assert corners == [1, 0]
    assert not built.git("status", "--porcelain")


@pytest.mark.thorough
def test_the_manuals_examples_run(tmp_path, mnist):
    page = [HOME / "docs/varying.md"]
    (tmp_path / "data").mkdir()
    (tmp_path / "data/downloads").symlink_to(mnist)
    (tmp_path / "search.yaml").write_text("".join(snippets("yaml", page)))
    (tmp_path / "paper.mplstyle").write_text("".join(snippets("ini", page)))
    for line in "".join(snippets("sh", page)).splitlines():
        robust_sgd(*shlex.split(line)[1:], "--directory", ".", cwd=tmp_path)
    exec("".join(snippets("python", page)), {})
    assert pd.read_csv(tmp_path / "results/tables/my-search-search.csv").picked.sum() == 2
    assert set(pd.read_csv(tmp_path / "results/tables/mkl-fig3--features-50.csv").variant) == {
        "original",
        "features=50",
    }
    assert (Workspace(tmp_path).figures / "styled/mkl-fig4.pdf").exists()
