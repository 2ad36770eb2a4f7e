"""Train one spec and measure it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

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


@dataclass
class History:
    """What a run has measured so far."""

    curves: dict[str, list[float]] = field(default_factory=dict)
    first_losses: list[float] = field(default_factory=list)

    @property
    def epochs(self) -> int:
        return len(self.curves.get("kept_loss", []))

    def append(self, **values: Any) -> None:
        for name, value in values.items():
            self.curves.setdefault(name, []).append(float(value))


def start_engine(spec: Spec, name: EngineName, device: str = "cpu") -> Engine:
    rng = stream(spec.seed, "init")
    # Imported here, so that a fused run does not spend seconds loading PyTorch.
    if name == "fused":
        from robust_sgd.networks.fused.engine import FusedEngine

        return FusedEngine(initial_weights(rng), spec.dropout)

    import torch

    from robust_sgd.networks.architectures import mnist_convnet, resnet18
    from robust_sgd.networks.torch_engine import TorchEngine

    torch.set_num_threads(THREADS)
    if spec.dataset == "cifar10":
        model = resnet18(spec.width, seed=int(rng.integers(2**32)))
    else:
        model = mnist_convnet(initial_weights(rng), spec.dropout)
    return TorchEngine(model, device, truncated=spec.model == "truncated")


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
    history: History | None = None,
    between_epochs: Callable[[History], object] = lambda _: None,
) -> tuple[Metrics, bool]:
    """The run's metrics, and whether it diverged. It stops after an epoch in which it did.

    Given a `history` from `between_epochs`, and the engine as it was then, it goes on from there.
    """
    history = history or History()
    used = ~wrong if spec.column == ORACLE else np.ones_like(wrong)
    if used.sum() < spec.batch_size:
        raise UserError(f"{spec.id} has {used.sum()} samples to train on, less than one batch")
    epochs = train(
        engine,
        training if used.all() else Examples(training.images[used], training.labels[used]),
        step_decay(
            spec.learning_rate, spec.decay_factor, spec.decay_every, spec.epochs, spec.decay_power
        ),
        batch_size=spec.batch_size,
        keep=1.0 if spec.column in (SGD, ORACLE) else float(spec.column),
        dropout=spec.dropout,
        seed=spec.seed,
        at_random=spec.selection == "random",
        epochs_done=history.epochs,
    )
    curves, first_losses = history.curves, history.first_losses
    for epoch in epochs:
        first_losses += epoch.loss[: REPLAY_STEP - len(first_losses)].tolist()
        history.append(
            kept_loss=epoch.loss.mean(dtype=np.float64),
            clean_share=1 - wrong[used][epoch.kept].mean(),
        )
        diverged = not math.isfinite(curves["kept_loss"][-1])
        last = diverged or history.epochs == spec.epochs
        if spec.evaluate_every_epoch or last:
            on_training, on_test = evaluate(engine, training), evaluate(engine, test)
        if spec.evaluate_every_epoch:
            accuracy = 100 * on_test.correct.mean()
            history.append(
                train_loss=on_training.loss, test_loss=on_test.loss, test_accuracy=accuracy
            )
        if last:
            break
        between_epochs(history)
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
