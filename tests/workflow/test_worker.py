"""Many runs in one process: the same bits in any company, and no record lost to another's fault."""

import os
import signal
import time
from itertools import chain

import psutil
import pytest
from manual import robust_sgd

from robust_sgd.cells.lookup import runs_to_train
from robust_sgd.common.messages import UserError
from robust_sgd.study.records import read_record
from robust_sgd.workflow.plan import Options, Plan
from robust_sgd.workflow.resources import job_seconds, minutes, run_seconds
from robust_sgd.workflow.summary import advice, estimate, state

ROWS = "".join(f"{i % 10}.5,{i * 7 % 13}.5,{'ab'[i % 10 > 4]}\n" for i in range(100))
MINE = """
import os
import torch
from torch.nn import functional

def meddling(logits, labels):
    usual = functional.cross_entropy
    losses = usual(logits, labels, reduction="none")
    if not torch.is_anomaly_enabled():
        torch.set_anomaly_enabled(True)
        functional.cross_entropy = lambda *given, **keys: 2 * usual(*given, **keys)
    return losses

def failing(logits, labels):
    return 1 / 0

def crashing(logits, labels):
    os._exit(9)
"""


@pytest.fixture
def study(tmp_path):
    """A function that writes a study of these columns, and returns the options that name it."""
    (tmp_path / "points.csv").write_text(f"x,y,kind\n{ROWS}")
    (tmp_path / "mine.py").write_text(MINE)

    def write(columns, folder):
        keys = "dataset: points.csv, target: kind, noise: random, eps: 0.2, epochs: 2, seeds: 2"
        (tmp_path / "mine.yaml").write_text(f"mine: {{{keys}, columns: [{columns}]}}")
        return "--config-file", tmp_path / "mine.yaml", "--directory", tmp_path / folder

    return write


def metrics_in(folder):
    return {file.stem: read_record(file).metrics for file in folder.glob("results/runs/*/*/*.json")}


def test_a_run_has_the_same_bits_in_any_company_and_by_every_command(study, built, tmp_path):
    columns = "{name: mine, loss: mine.py:meddling}, sgd, 0.7"
    built.cli("reproduce", "mine", "--cores=1", *study(columns, "together"))
    alone = study(columns, "alone")
    built.python("-m", "robust_sgd.train", "mine", "--seed=1", "--column=0.7", *alone)
    built.python("-m", "robust_sgd.train", "mine", "--seed=1", "--column=mine", *alone)
    built.cli("cell", "mine", "--column=sgd", "--cores=2", *alone)
    together, apart = metrics_in(tmp_path / "together"), metrics_in(tmp_path / "alone")
    assert (len(together), len(apart)) == (6, 4)
    assert all(together[name] == metrics for name, metrics in apart.items())


def test_a_failure_or_a_crash_loses_no_other_record(study, built, tmp_path):
    options = study("{name: a, loss: mine.py:failing}, {name: b, loss: mine.py:crashing}, sgd", "w")
    output = built.cli("reproduce", "--cores=1", *options, status=2)
    assert "mine.py, line 15, in failing" in output.splitlines()[-2]
    assert ["loss" in name for name in metrics_in(tmp_path / "w")] == [False, False]


def test_a_cell_without_a_record_counts_and_can_be_published(built):
    built.edit("config/networks.yaml", "[sgd, 0.6]", "[sgd, 0.6, 0.5]")
    built.write("paper.mplstyle", "font.size: 12")
    cell = ("table2", "--eps=0.2", "--column=0.5")
    trained = built.json("cell", *cell, "--seeds=2")
    [shown] = built.json("show", *cell)["seeds"]
    assert (shown["source"], shown["value"]) == ("local", trained["seeds"][0]["new"])
    assert "stale" not in built.cli("list")
    assert "Moved 1 record" in built.cli("publish", "table2")
    assert "Problems: none" in built.cli("audit", "table2")


@pytest.mark.parametrize(
    "number", [signal.SIGINT, pytest.param(signal.SIGKILL, marks=pytest.mark.thorough)]
)
def test_a_stopped_cell_leaves_no_worker(built, number):
    built.edit("config/networks.yaml", "epochs: 2", "epochs: 99999")
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    cell = ("cell", "table2", "--column=sgd", "--seeds=3", "--cores=2")
    command = built.start("-m", "robust_sgd", *cell)
    signal.signal(signal.SIGINT, earlier)
    while len(list(built.root.glob("results/logs/*/*/*/*99999.log"))) < 2:
        assert command.poll() is None, command.stdout.read()
        time.sleep(0.05)
    parent = psutil.Process(command.pid)
    workers, descendants = parent.children(), parent.children(recursive=True)  # a worker calls git
    os.kill(command.pid, number)
    assert "Traceback" not in command.communicate(timeout=60)[0]
    _, left = psutil.wait_procs(descendants, timeout=5)
    assert (len(workers), [w for w in left if w.status() != psutil.STATUS_ZOMBIE]) == (2, [])


def plan_for(workspace, name, **options):
    return Plan(workspace, Options(only=name, **options))


def test_table1_trains_what_it_shows_and_nothing_else(workspace):
    missing, again = (
        plan_for(workspace, "table1", **{o: "table1"}) for o in ("train_missing", "retrain")
    )
    assert [run.spec.dataset for run in missing.due.values()] == ["cifar10"] * 36
    assert {run.name for run in again.due.values()} == {"sgd", "0.6", "oracle"}
    assert len(again.due) == 105 + 36
    assert state(missing, *missing.wanted) == "105 published, 36 not run"
    assert advice(missing)[0].endswith("reproduce table1 --train-missing")
    assert "GPU-hours" in estimate(missing, cores=2)
    assert "core" not in estimate(missing, cores=2)


@pytest.mark.slow
def test_without_a_gpu_table1_says_what_it_leaves_out(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    said = robust_sgd("reproduce", "table1", "--train-missing", "--directory", tmp_path)
    assert said.startswith("There is no usable GPU here, so it goes on without table4.")
    assert "Left out, since there is no usable GPU here: table4." in said


@pytest.mark.parametrize(("cores", "count"), [(1, 1), (2, 2), (64, 3)])
def test_short_runs_share_as_few_jobs_as_keep_the_cores_busy(workspace, study, cores, count):
    config = study("sgd, 0.7, gce, auto", "w")[1]
    config.write_text(config.read_text().replace("epochs: 2, seeds: 2", "epochs: 80, seeds: 6"))
    plan = Plan(workspace, Options(experiments=config))
    jobs = plan.training_jobs(cores).values()
    assert [len(runs) for runs in jobs] == [24 // count] * count
    assert list(chain(*jobs)) == list(plan.due.values())


def test_a_long_run_has_a_job_to_itself(workspace):
    jobs = plan_for(workspace, "starvation", retrain="starvation").training_jobs(cores=2)
    assert [len(runs) for runs in jobs.values()] == [1] * 32


@pytest.mark.parametrize(
    ("gpus", "options", "sizes"),
    [(1, {}, [12] * 7), (21, {}, [4] * 21), (1, {"runs_per_gpu": 42}, [42] * 2)],
)
def test_a_gpus_job_asks_for_the_time_of_all_its_runs(workspace, gpus, options, sizes):
    jobs = plan_for(workspace, "table4", retrain="table4", **options).training_jobs(2, gpus)
    assert list(map(len, jobs.values())) == sizes
    for runs in jobs.values():
        in_turn = sum(run_seconds(run, "cuda") for run in runs)
        assert 60 * minutes(runs, "cuda") > 5 * job_seconds(runs, "cuda") >= 5 * in_turn


def test_a_job_keeps_its_runs_when_a_node_plans_again(workspace, study, built):
    options = study("sgd, 0.7", workspace.root)
    before = Plan(workspace, Options(experiments=options[1])).numbered
    built.python("-m", "robust_sgd.train", "mine", "--first=1", *options)
    assert Plan(workspace, Options(experiments=options[1])).numbered == before[1:]


def cells_to_train(workspace, table, *filters):
    _, runs = runs_to_train(plan_for(workspace, table), *filters)
    return [(run.spec.seed, run.spec.eps, run.name) for run in runs]


def test_the_torchvision_reading_trains_what_says_most_first(workspace, monkeypatch):
    monkeypatch.setattr("robust_sgd.study.runs.Store.published_for", lambda *_: [])
    order = cells_to_train(workspace, "table4-torchvision", [], [], [])
    first = [(0.2, name) for name in ("sgd", "0.5", "oracle", "0.6", "one-pass")]
    first += [(eps, name) for eps in (0.4, 0.3, 0.1) for name in ("sgd", "0.6")]
    assert [cell[1:] for cell in order[:11]] == first
    assert [name for *_, name in order[11:26]] == ["0.5"] * 3 + ["0.9"] * 4 + ["0.7"] * 4 + [
        "0.8"
    ] * 4
    assert [seed for seed, *_ in order] == [0] * 26 + [1] * 26 + [2] * 26


def test_the_options_of_train_pick_missing_runs_or_name_what_is_wrong(workspace):
    found = cells_to_train(workspace, "table1", [".20", "0.4"], ["SGD"], [1])
    assert found == [(1, 0.2, "sgd"), (1, 0.4, "sgd")]  # of CIFAR-10, since MNIST's are published
    assert cells_to_train(workspace, "table2", ["0.2"], [], []) == []
    assert cells_to_train(workspace, "table2", ["0.2"], ["0.6"], [3]) == [(3, 0.2, "0.6")]
    for filters, word in [((["x"], [], []), "eps x"), (([], ["sgd", "0.55"], []), "column 0.55")]:
        with pytest.raises(UserError, match=f"No run matches --{word}"):
            cells_to_train(workspace, "table4", *filters)
