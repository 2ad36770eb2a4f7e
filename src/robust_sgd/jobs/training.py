"""Jobs that train a network."""

import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import TextIO, cast

import numpy as np

from robust_sgd.datasets.corruption import NoisyLabels
from robust_sgd.files import write_atomically
from robust_sgd.networks.convnet import IMAGE
from robust_sgd.networks.training import Examples, evaluate, train
from robust_sgd.study import layout
from robust_sgd.study.devices import claimed
from robust_sgd.study.provenance import describe
from robust_sgd.study.records import Provenance, Record
from robust_sgd.study.reference import sources
from robust_sgd.study.runs import History, load_examples, run, start_engine
from robust_sgd.study.specs import SGD, EngineName, Spec
from robust_sgd.study.store import log_file


def compile_engine() -> None:
    """Fill numba's cache from one process, by one step on a blank image."""
    spec = Spec(dataset="digits", noise="directed", eps=0, column=SGD, seed=0)
    engine = start_engine(spec, "fused")
    blank = Examples(np.zeros((1, 1, IMAGE, IMAGE), np.float32), np.zeros(1, np.int64))
    next(train(engine, blank, [0.0], batch_size=1, keep=1, dropout=0, seed=0))
    evaluate(engine, blank)


def train_network(
    spec: Spec, engine: EngineName, device: str, digest: str, labels: Path, output: Path
) -> None:
    saved, log = output.with_suffix(".pt"), log_file(output)
    log.parent.mkdir(parents=True, exist_ok=True)
    with claimed(device) as free_device, log.open("w", buffering=1) as progress:
        provenance = describe(engine, free_device, digest, sources()[spec.dataset].data_hash)
        record = train_resumably(spec, provenance, NoisyLabels.load(labels), saved, progress)
    write_atomically(output, record.line())
    saved.unlink(missing_ok=True)
    outcome = f"{record.metrics.test_accuracy:.2f}%" if record.status == "ok" else record.status
    print(f"{spec.id}: {outcome} in {record.provenance.seconds} s", file=sys.stderr)


def train_resumably(
    spec: Spec, provenance: Provenance, noisy: NoisyLabels, saved: Path, log: TextIO
) -> Record:
    start = time.perf_counter()
    training, test = load_examples(sources()[spec.dataset], layout.DOWNLOADS / spec.dataset, noisy)
    engine = start_engine(spec, cast(EngineName, provenance.engine), provenance.device)
    checkpoint, history = None, History()
    if model := getattr(engine, "model", None):  # a fused run is too short to need checkpoints
        from robust_sgd.networks.checkpoints import Checkpoint

        checkpoint = Checkpoint(saved, f"{spec.id} {provenance.source_digest}", model)
        if earlier := checkpoint.restore():
            start -= earlier.pop("seconds")
            history = History(**earlier)
            print(f"resuming after epoch {history.epochs}", file=log)

    def between_epochs(history: History) -> None:
        if checkpoint:
            checkpoint.save(asdict(history) | {"seconds": time.perf_counter() - start})
        loss = history.curves["kept_loss"][-1]
        print(f"epoch {history.epochs} of {spec.epochs}: kept loss {loss:.4f}", file=log)

    metrics, diverged = run(spec, engine, training, noisy.wrong, test, history, between_epochs)
    seconds = round(time.perf_counter() - start, 1)
    return Record(
        format=1,
        spec=spec,
        status="diverged" if diverged else "ok",
        metrics=metrics,
        provenance=provenance.model_copy(update={"seconds": seconds}),
    )
