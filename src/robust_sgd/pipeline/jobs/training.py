"""Jobs that train a network."""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from robust_sgd.common.own_files import OwnFile, remember
from robust_sgd.common.workspace import Workspace
from robust_sgd.datasets.examples import Examples
from robust_sgd.experiments.resuming import train_to_record
from robust_sgd.experiments.run_data import data_hash
from robust_sgd.experiments.versions import check_unchanged, training_digest
from robust_sgd.networks.engine import Rule
from robust_sgd.networks.engines import ENGINES
from robust_sgd.networks.method import Method, Task
from robust_sgd.networks.own_code import errors_traced_to
from robust_sgd.networks.training import train_epoch
from robust_sgd.pipeline.devices import claimed
from robust_sgd.records.provenance import describe
from robust_sgd.records.specs import Spec


def compile_fused_engine() -> None:
    """Fill numba's cache from one process, by one step on a blank image."""
    blueprint = Spec(dataset="digits", noise="directed", eps=0, column="sgd", seed=0).blueprint
    engine = ENGINES["fused"].start(blueprint, "cpu")
    blank = Examples(np.zeros((1, *blueprint.shape), np.float32), np.zeros(1, np.int64))
    rule = Rule(Method(Task(blank.labels, blueprint.classes, [0])))
    train_epoch(engine, blank, np.arange(1), rule, 0, batch_size=1, dropout=0, seed=0)
    engine.logits(blank.inputs)


def train_network(
    workspace: Workspace,
    spec: Spec,
    engine: str,
    device: str,
    output: Path,
    own_files: Sequence[OwnFile] = (),
    runs_per_gpu: int = 1,
) -> None:
    for file in own_files:
        remember(file).check_unchanged()
    own_code = [file for file in own_files if file.name != spec.dataset]
    digest, log_path = training_digest(spec, engine), workspace.log_of(output)
    check_unchanged(planned=output.parent.name, today=digest)
    log_path.parent.mkdir(parents=True, exist_ok=True)
    with (
        claimed(workspace, device, runs_per_gpu) as free_device,
        errors_traced_to(own_code),
        log_path.open("w", buffering=1) as log_file,
    ):

        def progress(line: str) -> None:
            print(line, file=log_file)

        def tell(line: str) -> None:
            progress(line)
            print(f"{spec.id}: {line}", file=sys.stderr)

        libraries = ENGINES[engine].libraries
        provenance = describe(engine, libraries, free_device, digest, data_hash(spec))
        record = train_to_record(spec, provenance, workspace.downloads, output, tell, progress)
        outcome = f"{record.metrics.test_accuracy:.2f}%" if record.status == "ok" else record.status
        tell(f"{outcome} in {record.provenance.seconds} s")
