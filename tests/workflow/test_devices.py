"""GPU jobs, with pretend GPUs."""

import re
import threading
import time
from contextlib import ExitStack
from functools import partial
from itertools import accumulate

import pytest
import torch

from robust_sgd.common.messages import UserError
from robust_sgd.reporting.catalogue import Catalogue
from robust_sgd.study import recording
from robust_sgd.study.records import precision, read_record
from robust_sgd.training.run import train_run
from robust_sgd.training.spec import Spec
from robust_sgd.workflow import devices
from robust_sgd.workflow.resources import minutes
from robust_sgd.workflow.running import stays_on_this_machine

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
ON_GPU = "epochs: 1, device: cuda"


def test_concurrent_jobs_get_different_gpus_and_the_rest_wait(workspace, monkeypatch):
    monkeypatch.setattr(devices, "gpu_count", lambda: 2)
    third, waited = [], threading.Event()
    monkeypatch.setattr(time, "sleep", lambda _: waited.set())

    def claim():
        with devices.claimed(workspace, "cuda") as device:
            third.append(device)

    with devices.claimed(workspace, "cuda") as first:
        with devices.claimed(workspace, "cuda") as second:
            (job := threading.Thread(target=claim)).start()
            assert waited.wait(60)
            assert third == []
        job.join()
    assert (first, second, *third) == ("cuda:0", "cuda:1", "cuda:1")


def test_a_gpu_that_is_not_there_is_refused(workspace, monkeypatch):
    monkeypatch.setattr(devices, "gpu_count", lambda: 2)
    with pytest.raises(UserError, match="cuda:2"), devices.claimed(workspace, "cuda:2"):
        pass


def test_without_a_gpu_it_stops_at_once_and_says_how_to_use_the_cpu(built):
    built.edit("config/networks.yaml", "epochs: 2", ON_GPU)
    plan = built.snakemake("-n", "--config", "retrain=all", **NO_GPU)
    assert re.search(r"train_on_gpu +1", plan)

    output = built.cli("reproduce", "table2", "--retrain", status=2, **NO_GPU)
    assert output.splitlines()[-1].startswith("Error: table2 is set to train on a GPU")
    assert "--device cpu" in output
    assert built.git("status", "--porcelain") == " M config/networks.yaml\n"

    run = ("table2", "--eps", "0.2", "--column", "0.6", "--seed", "0", "--device", "cpu")
    built.python("-m", "robust_sgd.train", *run, **NO_GPU)
    assert "1 not run, 1 local" in built.cli("list")


@pytest.mark.thorough
def test_retraining_everything_without_a_gpu_trains_the_rest_and_says_so(built):
    entry = built.read("config/networks.yaml").partition("digits:")[0]
    built.write("config/more.yaml", entry.replace("table2", "big").replace("epochs: 2", ON_GPU))
    output = built.cli("reproduce", "--retrain", **NO_GPU)
    assert output.startswith("There is no usable GPU here, so it goes on without big.")
    assert "Left out, since there is no usable GPU here: big." in output
    assert (len(built.record_files("table2")), built.record_files("big")) == (2, [])


def test_a_gpu_that_is_counted_but_cannot_compute_is_refused_with_the_cause(monkeypatch):
    monkeypatch.setattr(devices, "gpu_count", lambda: 1)
    monkeypatch.setattr(devices, "TRY_EACH_GPU", "raise RuntimeError('no kernel image')")
    monkeypatch.setattr(devices, "why_unusable", devices.why_unusable.__wrapped__)
    with pytest.raises(UserError, match=r"(?s)no kernel image.*V100"):
        devices.usable_gpus("table4")


def test_a_full_gpu_is_named_as_such_whatever_hints_follow(monkeypatch):
    hint = "Search for `cudaErrorMemoryAllocation' in the documentation for more information."
    message = f"CUDA error: out of memory\n{hint}"
    error = f"raise type('AcceleratorError', (Exception,), {{}})({message!r})"
    monkeypatch.setattr(devices, "gpu_count", lambda: 1)
    monkeypatch.setattr(devices, "TRY_EACH_GPU", error)
    monkeypatch.setattr(devices, "why_unusable", devices.why_unusable.__wrapped__)
    with pytest.raises(UserError, match="CUDA error: out of memory\nFree its memory"):
        devices.usable_gpus("table4")


def test_the_precision_is_recorded_as_training_left_it(workspace_with_digits, monkeypatch, request):
    def set_while_training(spec, downloads, engine, device, *others):
        torch.backends.cuda.matmul.fp32_precision = "tf32"
        return train_run(spec, downloads, engine, "cpu", *others)

    for kind in (torch.backends.cuda.matmul, torch.backends.cudnn.conv, torch.backends.cudnn.rnn):
        request.addfinalizer(partial(setattr, kind, "fp32_precision", kind.fp32_precision))
        kind.fp32_precision = "ieee"
    assert precision("cuda:0") == {"tf32": False}
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "a GPU")
    monkeypatch.setattr(recording, "train_run", set_while_training)
    spec = Spec(
        dataset="digits", noise="random", eps=0, column="sgd", seed=0, train_size=20, epochs=1
    )
    output = workspace_with_digits.runs / "mine/digest/run.json"
    recording.train_to_record(
        spec, workspace_with_digits.downloads, "torch", "cuda:0", output, print
    )
    assert read_record(output).provenance.tf32


def test_jobs_that_see_other_gpus_do_not_wait_for_each_other(workspace, monkeypatch):
    monkeypatch.setattr(devices, "gpu_count", lambda: 2)
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("it waits"))
    with ExitStack() as jobs:
        for host, visible in [("a", "0,1"), ("a", "2,3"), ("b", "0,1")] * 2:
            monkeypatch.setattr("socket.gethostname", lambda host=host: host)
            monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
            jobs.enter_context(devices.claimed(workspace, "cuda"))
        with pytest.raises(pytest.fail.Exception):
            jobs.enter_context(devices.claimed(workspace, "cuda"))


def test_only_the_gpu_that_is_asked_for_is_tried(monkeypatch):
    monkeypatch.setattr(devices, "gpu_count", lambda: 2)
    first_is_full = "import sys; assert '0' not in sys.argv, 'CUDA out of memory'"
    monkeypatch.setattr(devices, "TRY_EACH_GPU", first_is_full)
    monkeypatch.setattr(devices, "why_unusable", devices.why_unusable.__wrapped__)
    assert devices.usable_gpus("table4", ["cuda:1"]) == 1
    with pytest.raises(UserError, match="Free its memory"):
        devices.usable_gpus("table4", ["cuda"])


PRETEND_JOB = """

import time

def train(workspace, runs, **others):
    with open("events", "a", buffering=1) as events:
        print(len(runs), file=events)
        time.sleep(1.5)
        print(-len(runs), file=events)
"""


@pytest.mark.parametrize(("options", "most"), [((), 4), (("--", "--resources", "gpu=1"), 2)])
@pytest.mark.thorough
def test_no_more_gpu_jobs_run_than_fit_or_than_the_user_allows(built, options, most):
    built.edit("config/networks.yaml", "epochs: 2", ON_GPU)
    built.edit("config/networks.yaml", "seeds: 1", "seeds: 4")
    for file, text in {
        "devices": "usable_gpus = lambda *_: 2",
        "worker": PRETEND_JOB,
    }.items():
        path = f"src/robust_sgd/workflow/{file}.py"
        built.write(path, built.read(path) + text)
    built.cli("reproduce", "table2", "--retrain", "--cores=8", "--runs-per-gpu=2", *options)
    events = list(map(int, built.read("events").split()))
    assert (len(events), max(accumulate(events))) == (8, most)


@pytest.mark.parametrize(
    ("extra", "is_local"),
    [
        (["--keep-going"], True),
        (["--profile", "slurm"], False),
        (["-e", "slurm"], False),
        (["-n"], False),
    ],
)
def test_only_a_cluster_or_a_dry_run_turns_the_check_of_the_gpus_off(extra, is_local):
    assert stays_on_this_machine(extra) == is_local


def test_a_method_with_several_rounds_asks_a_cluster_for_the_time_of_all(workspace):
    runs = {run.name: run for run in Catalogue(workspace).evidence["cifar10n"].runs}
    assert minutes([runs["cleanlab"]], "cpu") > 5 * minutes([runs["sgd"]], "cpu")
    assert all(minutes([run], "cpu") > 5 for run in runs.values())
