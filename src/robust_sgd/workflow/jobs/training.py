"""The jobs that draw a run's labels and train it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from robust_sgd.common.files import write_atomically
from robust_sgd.common.workspace import Workspace
from robust_sgd.datasets.examples import Examples
from robust_sgd.datasets.registry import dataset_named
from robust_sgd.experiments.config import experiment_named
from robust_sgd.experiments.resuming import train_to_record
from robust_sgd.experiments.run_data import data_hash, labelling_of, load_data
from robust_sgd.experiments.runs import Run, RunName, run_named
from robust_sgd.experiments.sample_files import labels_csv, labels_file, read_labels
from robust_sgd.experiments.versions import check_unchanged, training_digest
from robust_sgd.networks.engine import Rule
from robust_sgd.networks.engines import ENGINES
from robust_sgd.networks.method import Method, Task
from robust_sgd.networks.training import train_epoch
from robust_sgd.own.files import OwnFile
from robust_sgd.own.loading import errors_traced_to
from robust_sgd.records.formats import Record
from robust_sgd.records.provenance import describe
from robust_sgd.records.specs import Spec
from robust_sgd.workflow.devices import claimed


def find(
    name: str,
    column: str,
    eps: float,
    seed: int,
    variant: str = "",
    config_file: Path | None = None,
) -> Run:
    experiment = experiment_named(name, config_file)
    return run_named(experiment.grids, RunName(name, variant, column, eps, seed))


def corrupt_labels(workspace: Workspace, **run: Any) -> None:
    write_labels(workspace, find(**run).spec)


def write_labels(workspace: Workspace, spec: Spec) -> None:
    dataset = dataset_named(spec.dataset)
    training, _ = dataset.load(workspace.downloads / spec.dataset)
    labelling = labelling_of(spec, training.labels, workspace.downloads)
    write_atomically(labels_file(workspace, spec), labels_csv(labelling, dataset.class_names))


def compile_engine(workspace: Workspace) -> None:
    """Fill numba's cache from one process, by one step on a blank image."""
    blueprint = Spec(dataset="digits", noise="directed", eps=0, column="sgd", seed=0).blueprint
    engine = ENGINES["fused"].start(blueprint, "cpu")
    blank = Examples(np.zeros((1, *blueprint.shape), np.float32), np.zeros(1, np.int64))
    rule = Rule(Method(Task(blank.labels, blueprint.classes, [0])))
    train_epoch(engine, blank, np.arange(1), rule, 0, batch_size=1, dropout=0, seed=0)
    engine.logits(blank.inputs)


def train(
    workspace: Workspace, output: Path, device: str = "cpu", runs_per_gpu: int = 1, **named: Any
) -> None:
    run = find(**named)
    train_network(workspace, run.spec, run.engine, device, output, run.own_files, runs_per_gpu)


def train_network(
    workspace: Workspace,
    spec: Spec,
    engine: str,
    device: str,
    output: Path,
    own_files: Sequence[OwnFile] = (),
    runs_per_gpu: int = 1,
) -> Record:
    """The one function that runs a spec, whether a rule, `cell` or a user's script asks."""
    digest, labels = training_digest(spec, engine), labels_file(workspace, spec)
    check_unchanged(planned=output, today=Path(digest, f"{spec.id}.json"))
    if not labels.exists():
        write_labels(workspace, spec)
    log = workspace.log_of(output)
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_bytes(b"")  # and then appended to, since a rule sends errors to the same file
    with (
        claimed(workspace, device, runs_per_gpu) as free_device,
        errors_traced_to([file for file in own_files if file.name != spec.dataset]),
        log.open("a", 1, "utf-8") as log_file,
    ):
        libraries = ENGINES[engine].libraries
        provenance = describe(engine, libraries, free_device, digest, data_hash(spec))
        data = load_data(spec, workspace.downloads, read_labels(labels, spec))
        record = train_to_record(spec, data, provenance, output, partial(print, file=log_file))
        outcome = f"{record.metrics.test_accuracy:.2f}%" if record.status == "ok" else record.status
        print(f"{outcome} in {record.provenance.seconds} s", file=log_file)
    return record
