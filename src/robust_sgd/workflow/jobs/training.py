"""The jobs that draw a run's labels and train it."""

from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from robust_sgd.common.errors import UserError
from robust_sgd.common.files import write_atomically
from robust_sgd.common.workspace import Workspace
from robust_sgd.study.config import experiment_named
from robust_sgd.study.recording import train_to_record
from robust_sgd.study.records import Record
from robust_sgd.study.runs import Run, RunName, run_named
from robust_sgd.study.sample_files import drawing_of, labels_file, samples_csv
from robust_sgd.study.versions import check_unchanged, training_digest
from robust_sgd.training.data import Data, Labelling, downloads_of, load_data
from robust_sgd.training.datasets import score_name
from robust_sgd.training.epochs import Examples
from robust_sgd.training.loading import errors_traced_to
from robust_sgd.training.run import Training
from robust_sgd.training.spec import Spec
from robust_sgd.workflow.devices import claimed
from robust_sgd.workflow.jobs.data import fetch_dataset
from robust_sgd.workflow.progress import job_log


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
    """Write a run's noisy labels to a CSV file. Raise UserError if an existing file differs."""
    drawing, file = drawing_of(spec), labels_file(workspace, spec)
    with errors_traced_to(drawing.own_code):
        text = samples_csv(spec, load_data(drawing, workspace.downloads).labelling, {})
    if not file.exists():
        write_atomically(file, text)
    elif file.read_text("utf-8-sig", "replace").split() != text.split():
        raise UserError(f"The labels in results/labels are not those of {spec.id}. Delete them.")


def prepare_data(workspace: Workspace, spec: Spec) -> None:
    """Do in this process what the jobs before a run's training do."""
    with FileLock(workspace.results / "data.lock"):  # many processes may start at once
        for name in downloads_of(spec):
            fetch_dataset(workspace, name)
        if spec.encoder or not labels_file(workspace, spec).exists():
            write_labels(workspace, spec)


def compile_engine(workspace: Workspace) -> None:
    """Fill numba's cache from one process, by a run of one step on blank images."""
    spec = Spec(dataset="digits", noise="directed", eps=0, column="sgd", seed=0, epochs=1)
    labels = np.arange(spec.batch_size)
    blank = Examples(np.zeros((len(labels), *spec.blueprint.shape), np.float32), labels)
    training = Training(spec, Data(blank, blank, Labelling(labels, labels, None), 10), "fused")
    training.train_next_epoch()
    training.outcome()


def train(
    workspace: Workspace, output: Path, device: str = "cpu", runs_per_gpu: int = 1, **named: Any
) -> None:
    run = find(**named)
    train_network(workspace, run.spec, run.engine, device, output, runs_per_gpu)


def train_network(
    workspace: Workspace,
    spec: Spec,
    engine: str,
    device: str,
    output: Path,
    runs_per_gpu: int = 1,
) -> Record:
    """Train one run and write its record to `output`. Every command trains through this."""
    check_unchanged(planned=output, today=Path(training_digest(spec, engine), f"{spec.id}.json"))
    write_labels(workspace, spec)
    with (
        claimed(workspace, device, runs_per_gpu) as free_device,
        errors_traced_to(spec.own_code),
        job_log(workspace, output) as log,
    ):
        record = train_to_record(spec, workspace.downloads, engine, free_device, output, log)
        score = (
            f"{score_name(spec.dataset, spec.noise).lower()} {record.metrics.test_accuracy:.2f}%"
        )
        log(f"{score if record.status == 'ok' else record.status} in {record.provenance.seconds} s")
    return record
