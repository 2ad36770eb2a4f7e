"""Jobs that train a network."""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

from robust_sgd.datasets.corruption import NoisyLabels
from robust_sgd.errors import UserError
from robust_sgd.files import write_atomically
from robust_sgd.networks.convnet import IMAGE
from robust_sgd.networks.training import Examples, evaluate, train
from robust_sgd.study import layout
from robust_sgd.study.provenance import describe
from robust_sgd.study.records import Record
from robust_sgd.study.reference import sources
from robust_sgd.study.runs import load_examples, run, start_engine
from robust_sgd.study.specs import SGD, EngineName, Spec


def compile_engine() -> None:
    """Fill numba's cache from one process, by one step on a blank image."""
    spec = Spec(dataset="digits", noise="directed", eps=0, column=SGD, seed=0)
    engine = start_engine(spec, "fused")
    blank = Examples(np.zeros((1, 1, IMAGE, IMAGE), np.float32), np.zeros(1, np.int64))
    next(train(engine, blank, [0.0], batch_size=1, keep=1, dropout=0, seed=0))
    evaluate(engine, blank)


def check_device(device: str) -> None:
    if device != "cpu":
        import torch

        if (torch.device(device).index or 0) >= torch.cuda.device_count():
            raise UserError(f"PyTorch finds no {device} device here. Set `device: cpu`.")


def train_network(
    spec: Spec, engine: EngineName, device: str, digest: str, labels: Path, output: Path, log: Path
) -> None:
    check_device(device)
    source = sources()[spec.dataset]
    provenance = describe(engine, device, source.data_hash)
    if provenance.source_digest != digest:
        raise UserError("The training code was edited while the workflow ran. Start it again.")
    start = time.perf_counter()
    noisy = NoisyLabels.load(labels)
    training, test = load_examples(source, layout.DOWNLOADS / spec.dataset, noisy)
    with log.open("w") as progress:
        report = partial(print, file=progress, flush=True)
        network = start_engine(spec, engine, device)
        metrics, diverged = run(spec, network, training, noisy.wrong, test, report)
    seconds = round(time.perf_counter() - start, 1)
    record = Record(
        format=1,
        spec=spec,
        status="diverged" if diverged else "ok",
        metrics=metrics,
        provenance=provenance.model_copy(update={"seconds": seconds}),
    )
    write_atomically(output, record.line())
    outcome = "diverged" if diverged else f"{metrics.test_accuracy:.2f}%"
    print(f"{spec.id}: {outcome} in {seconds} s", file=sys.stderr)
