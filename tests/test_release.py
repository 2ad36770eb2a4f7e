"""What the first release wrote still opens, and what it offered is still there."""

import hashlib
import json
import shutil
import subprocess
import sys

import pytest
from planted import with_trials

from robust_sgd import convex, networks
from robust_sgd.common.files import HOME, Workspace
from robust_sgd.reporting.catalogue import Catalogue
from robust_sgd.study.config import read_experiments
from robust_sgd.study.records import read_lines, read_record
from robust_sgd.workflow.plan import targets_of
from robust_sgd.workflow.worker import train_network

RELEASED = HOME / "tests/released"
INTERFACE = json.loads((RELEASED / "interface.json").read_text())
MEASURED = dict.fromkeys(("last", "average", "moving_average", "steps"), 1) | {"curve": [1, 1]}
CONFIG = RELEASED / "mine.yaml"


def assert_trained_alike(ours, theirs):
    """Another processor rounds differently, but runs this short stay close."""
    assert (ours.spec, ours.status) == (theirs.spec, theirs.status)
    new, old = ours.metrics, theirs.metrics
    assert (new.noise_rate, new.curves.keys()) == (old.noise_rate, old.curves.keys())
    assert new.curves["kept_loss"] == pytest.approx(old.curves["kept_loss"], rel=0.01)
    assert new.test_loss == pytest.approx(old.test_loss, rel=0.01)
    if ours.provenance.processor == theirs.provenance.processor:
        assert new.loss_at_step_20 == pytest.approx(old.loss_at_step_20, rel=1e-5)


@pytest.fixture
def upgraded(workspace_with_digits):
    """A user's folder, as the release left it."""
    shutil.copytree(RELEASED / "runs", workspace_with_digits.runs)
    return workspace_with_digits


def test_its_config_gives_the_same_run_ids():
    experiments = read_experiments(*sorted(RELEASED.glob("shipped-config/*.yaml")))
    for name, expected in INTERFACE["id_hashes"].items():
        ids = "\n".join(spec.id for grid in experiments[name].grids for spec in grid.specs())
        assert hashlib.sha256(ids.encode()).hexdigest()[:16] == expected


def test_its_names_and_exports_are_still_there():
    assert set(INTERFACE["names"]) <= set(targets_of(Catalogue(Workspace(HOME))))
    assert {"Truncated", "keep_lowest"} <= set(networks.__all__)
    assert {"Solution", "Surrogate", "pick_probabilities", "solve", "step"} <= set(convex.__all__)


@pytest.mark.slow
def test_the_code_still_writes_its_csv_columns(workspace):
    catalogue = Catalogue(workspace)
    for name, evidence in catalogue.evidence.items():
        if evidence.trial_sets:  # which have no stored records, and get made-up ones
            grids = [g.model_copy(update={"seeds": (0, 1)}) for g in evidence.experiment.grids]
            small = evidence.experiment.model_copy(update={"grids": grids})
            catalogue.evidence[name] = with_trials(workspace, small, lambda trial: MEASURED, name)
    for file, header in INTERFACE["csv_headers"].items():
        ours = ",".join(catalogue.tabulate(catalogue.results[file.removesuffix(".csv")]).tidy)
        assert f"{ours},".startswith(f"{header},"), file


def test_its_records_are_written_back_as_they_were():
    for file in RELEASED.glob("runs/*/*/*.json"):
        assert read_record(file).line() == file.read_text()
    file = HOME / "results/published/table3.jsonl"
    assert "".join(each.line() for each in read_lines(file).records.values()) == file.read_text()


@pytest.mark.parametrize("name", ["short-fused", "short-torch"])
def test_its_local_records_are_current_and_training_gives_them_again(upgraded, name):
    for run in Catalogue(upgraded, CONFIG).evidence[name].runs:
        assert run.source == "local"
        train_network(upgraded, run.spec, run.engine, "cpu", again := run.path_in(upgraded.reruns))
        assert_trained_alike(read_record(again), run.record)


def test_its_checkpoint_is_resumed(upgraded):
    [run] = Catalogue(upgraded, CONFIG).evidence["interrupted"].runs
    train_network(upgraded, run.spec, run.engine, "cpu", output := run.path_in(upgraded.runs))
    log = upgraded.log_of(output).read_text()
    assert log.startswith("resuming after epoch 2\nit began on an unrecorded processor")
    assert [line.split()[1] for line in log.splitlines() if line.startswith("epoch")] == ["3"]
    assert_trained_alike(read_record(output), read_record(RELEASED / "uninterrupted.json"))


def assert_same_shape(ours, theirs):
    if isinstance(theirs, dict):
        for key in theirs:
            assert_same_shape(ours[key], theirs[key])
    elif isinstance(theirs, list) and ours and theirs:
        assert_same_shape(ours[0], theirs[0])
    else:
        assert type(ours) is type(theirs)


@pytest.mark.slow
def test_the_commands_json_has_all_that_it_had(upgraded):
    def printed(*arguments):
        command = [sys.executable, "-m", "robust_sgd", *map(str, arguments), "--json"]
        return json.loads(subprocess.run(command, capture_output=True, text=True).stdout)

    cell = ("cell", "short-fused", "--eps", "0.3", "--column", "plain: 0.6")
    ours = printed(*cell, "--config-file", CONFIG, "--directory", upgraded.root)
    theirs = json.loads((RELEASED / "cell.json").read_text())
    assert_same_shape(ours, theirs)
    assert ours["seeds"][0]["published"] == theirs["seeds"][0]["published"]
    audit = printed("audit", "table2")  # without a name, a fresh clone would rebuild everything
    assert_same_shape(audit, json.loads((RELEASED / "audit.json").read_text()))


@pytest.fixture
def own_study(workspace):
    shutil.copytree(RELEASED / "own/runs", workspace.runs)
    rows = (f"{i % 10},{i * 7 % 13},{'ab'[i % 10 > 4]}\n" for i in range(100))
    (workspace.root / "points.csv").write_text("x,y,kind\n" + "".join(rows))
    config = shutil.copy(RELEASED / "own/mine.yaml", workspace.root / "mine.yaml")
    return Catalogue(workspace, config).evidence


def test_only_the_records_of_a_changed_method_are_stale(own_study):
    given = own_study["given"]
    assert [run.source for run in given.runs] == ["local", "local", None]
    assert ["-auto-" in file.name for file in given.stale_records] == [True]
    assert given.frame[["noise_rate", "clean_share"]].isna().all(axis=None)


def test_a_checkpoint_keeps_its_best_epoch(own_study, workspace):
    [run] = own_study["stopped"].runs
    output = run.path_in(workspace.runs)
    train_network(workspace, run.spec, run.engine, "cpu", output)
    assert workspace.log_of(output).read_text().startswith("resuming after epoch 5")
    ours = read_record(output)
    assert_trained_alike(ours, read_record(RELEASED / "own/uninterrupted.json"))
    assert ours.metrics.margin_auc is None  # the checkpoint lacks the earlier epochs' margins
