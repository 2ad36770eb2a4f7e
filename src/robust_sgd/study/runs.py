"""Train one spec and measure it."""

import math
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

from robust_sgd.datasets.corruption import NoisyLabels
from robust_sgd.datasets.readers import read_labels, read_pixels, standardise
from robust_sgd.datasets.source import Source
from robust_sgd.errors import UserError
from robust_sgd.networks.convnet import initial_weights
from robust_sgd.networks.engine import Engine
from robust_sgd.networks.training import Examples, evaluate, step_decay, train
from robust_sgd.streams import stream
from robust_sgd.study.records import Metrics
from robust_sgd.study.specs import ORACLE, SGD, EngineName, Spec

THREADS = 1  # the thread count changes PyTorch's rounding
REPLAY_STEP = 20


def start_engine(spec: Spec, name: EngineName, device: str = "cpu") -> Engine:
    weights = initial_weights(stream(spec.seed, "init"))
    # Imported here, so that a fused run does not spend seconds loading PyTorch.
    if name == "fused":
        from robust_sgd.networks.fused.engine import FusedEngine

        return FusedEngine(weights, spec.dropout)

    import torch

    from robust_sgd.networks.architectures import mnist_convnet
    from robust_sgd.networks.torch_engine import TorchEngine

    torch.set_num_threads(THREADS)
    return TorchEngine(mnist_convnet(weights, spec.dropout), device)


def load_examples(source: Source, folder: Path, noisy: NoisyLabels) -> tuple[Examples, Examples]:
    """The training set with its noisy labels, and the test set with its true ones."""
    training_pixels = read_pixels(source, folder, "train")[noisy.subset]
    test_pixels = read_pixels(source, folder, "t10k")
    return (
        Examples(standardise(training_pixels), noisy.labels),
        Examples(standardise(test_pixels), read_labels(source, folder, "t10k")),
    )


def stored(value: float, digits: int = 6) -> float | None:
    return round(float(value), digits) if math.isfinite(value) else None


def run(
    spec: Spec,
    engine: Engine,
    training: Examples,
    wrong: np.ndarray,
    test: Examples,
    report: Callable[[str], object] = lambda _: None,
) -> tuple[Metrics, bool]:
    """The run's metrics, and whether it diverged. It stops after an epoch in which it did."""
    used = ~wrong if spec.column == ORACLE else np.ones_like(wrong)
    if used.sum() < spec.batch_size:
        raise UserError(f"{spec.id} has {used.sum()} samples to train on, less than one batch")
    epochs = train(
        engine,
        Examples(training.images[used], training.labels[used]),
        step_decay(spec.learning_rate, spec.decay_factor, spec.decay_every, spec.epochs),
        batch_size=spec.batch_size,
        keep=1.0 if spec.column in (SGD, ORACLE) else float(spec.column),
        dropout=spec.dropout,
        seed=spec.seed,
    )
    curves: dict[str, list[float]] = defaultdict(list)
    first_losses: list[float] = []
    for number, epoch in enumerate(epochs, 1):
        first_losses += epoch.loss[: REPLAY_STEP - len(first_losses)].tolist()
        curves["kept_loss"].append(float(epoch.loss.mean(dtype=np.float64)))
        curves["clean_share"].append(1 - wrong[used][epoch.kept].mean())
        report(f"epoch {number} of {spec.epochs}: kept loss {curves['kept_loss'][-1]:.4f}")
        diverged = not math.isfinite(curves["kept_loss"][-1])
        if spec.evaluate_every_epoch or diverged or number == spec.epochs:
            on_training, on_test = evaluate(engine, training), evaluate(engine, test)
        if spec.evaluate_every_epoch:
            curves["train_loss"].append(on_training.loss)
            curves["test_loss"].append(on_test.loss)
            curves["test_accuracy"].append(100 * on_test.correct.mean())
        if diverged:
            break
    hits_by_class = np.bincount(test.labels, on_test.correct) / np.bincount(test.labels)
    metrics = Metrics(
        test_accuracy=round(100 * on_test.correct.mean(), 4),
        test_loss=stored(on_test.loss),
        train_loss=stored(on_training.loss),
        class_accuracy=(100 * hits_by_class).round(2).tolist(),
        noise_rate=round(wrong.mean(), 6),
        clean_share=round(float(np.mean(curves["clean_share"])), 6),
        loss_at_step_20=stored(first_losses[-1], 7) if len(first_losses) == REPLAY_STEP else None,
        curves={name: [stored(value, 4) for value in curve] for name, curve in curves.items()},
    )
    return metrics, diverged or not math.isfinite(on_test.loss)
