"""The training loop: the epochs of one run, on any engine and with any method."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from robust_sgd.common.errors import UserError
from robust_sgd.common.streams import seed_global_generators, stream
from robust_sgd.datasets.augmentation import flipped_and_cropped
from robust_sgd.datasets.examples import Examples
from robust_sgd.experiments.assembly import method_class, method_for, rule_for, task_for
from robust_sgd.networks.arrays import Floats, Integers, as_indices, cross_entropies, hits
from robust_sgd.networks.training import Epoch, train_epoch
from robust_sgd.own.loading import unload

if TYPE_CHECKING:
    from robust_sgd.experiments.labelling import Data
    from robust_sgd.networks.architectures import Blueprint
    from robust_sgd.networks.engine import Engine, Weights
    from robust_sgd.records.specs import Spec

REPLAY_STEP = 20


@dataclass
class History:
    """The curves of a run so far."""

    curves: dict[str, list[float]] = field(default_factory=dict)
    first_losses: list[float] = field(default_factory=list)

    @property
    def epochs(self) -> int:
        return len(self.curves.get("kept_loss", []))

    @property
    def diverged(self) -> bool:
        return not all(map(math.isfinite, self.curves.get("kept_loss", [])))

    def append(self, **values: Any) -> None:
        for name, value in values.items():
            self.curves.setdefault(name, []).append(float(value))


@dataclass
class Progress:
    """The best epoch so far on the held-out labels, and the area under each sample's margin."""

    most_hits: int = -1
    best: Weights = field(default_factory=dict)
    best_epoch: int | None = None
    margins: Any = None
    """Two rows: each sample's sum of margins, and how many passes saw it."""


class Training:
    """A run in progress. Its state is the engine's weights, `method`, `history` and `progress`."""

    def __init__(
        self, spec: Spec, data: Data, start: Callable[[Blueprint, str], Engine], device: str = "cpu"
    ) -> None:
        self.spec, self.data = spec, data
        unload()
        seed_global_generators(spec.seed, "start")
        kind, count = method_class(spec), len(data.training.labels)
        self.engine = start(spec.blueprint._replace(has_peer=kind.has_peer), device)
        self.start = self.engine.weights()
        share = spec.validation or kind.held_out_share
        # The samples are in random order, so the first ones are held out.
        self.held_out = np.arange(max(1, round(share * count)) if share else 0)
        self.trained = slice(len(self.held_out), None)
        self.examples = Examples(*(array[self.trained] for array in data.training))
        self.method = method_for(spec, task_for(spec, data, self.trained, device))
        self.rule = rule_for(spec, self.method)
        self.history = History()
        self.progress = Progress(margins=np.zeros((2, len(self.examples.labels))))

    def epochs(self) -> Iterator[int]:
        """Train the epochs that are left, and yield how many are done after each.

        A run stops after an epoch in which its loss was not finite.
        """
        while self.history.epochs < len(self.method.learning_rates) and not self.history.diverged:
            self.train_next_epoch()
            yield self.history.epochs

    def train_next_epoch(self) -> None:
        spec, done = self.spec, self.history.epochs
        seed_global_generators(spec.seed, "epoch", done)
        used = self.kept()
        if len(used) < spec.batch_size:
            raise UserError(f"{spec.id} has {len(used)} samples to train on, less than one batch")
        select_from = self.rule.select_from if done >= spec.method.warmup else None
        epoch = train_epoch(
            self.engine,
            self.examples_to_step_on(),
            used,
            self.rule._replace(epoch=done, select_from=select_from),
            self.method.learning_rates[done],
            batch_size=spec.batch_size,
            dropout=spec.dropout,
            seed=spec.seed,
        )
        network = BetweenEpochs(self)  # its one pass over the training set serves all that follows
        self.note(epoch)
        if spec.has_curves:
            self.note_test(network)
        if len(self.held_out):
            self.validate()
        if not self.history.diverged:
            self.method.end_epoch(network)

    def kept(self) -> Integers:
        try:
            return as_indices(self.method.kept, len(self.examples.labels))
        except ValueError as error:
            raise UserError(f"{type(self.method).__name__}.kept must hold {error}") from None

    def examples_to_step_on(self) -> Examples:
        """`end_epoch` and the curves see the training set as it is, without augmentation."""
        if not self.spec.augment:
            return self.examples
        rng = stream(self.spec.seed, "augmentation", self.history.epochs)
        moved = flipped_and_cropped(self.data.training.inputs, rng)
        return self.examples._replace(inputs=moved[self.trained])

    def note(self, epoch: Epoch) -> None:
        history, wrong, margins = self.history, self.data.wrong, self.progress.margins
        history.first_losses += epoch.loss[: REPLAY_STEP - len(history.first_losses)].tolist()
        history.append(kept_loss=epoch.loss.mean(dtype=np.float64))
        if wrong is not None:
            wrong_kept = wrong[self.trained][epoch.kept].sum()
            history.append(clean_share=1 - wrong_kept / max(1, len(epoch.kept)))
        if margins is not None:
            has_pass = np.isfinite(epoch.margins)
            np.add.at(margins[0], epoch.seen[has_pass], epoch.margins[has_pass])
            np.add.at(margins[1], epoch.seen[has_pass], 1)

    def note_test(self, network: BetweenEpochs) -> None:
        test = self.data.test
        logits = self.engine.logits(test.inputs)
        correct = hits(logits, test.labels)
        self.history.append(
            train_loss=mean_loss(network.all_logits, self.data.training.labels),
            test_loss=mean_loss(logits, test.labels),
            test_accuracy=100 * correct.mean(),
        )
        if self.spec.curves_by_class:
            by_class = enumerate(class_accuracies(correct, test.labels))
            self.history.append(**{f"class_{label}": value for label, value in by_class})

    def validate(self) -> None:
        (inputs, labels), progress = self.data.training, self.progress
        correct = hits(self.engine.logits(inputs, self.held_out), labels[self.held_out])
        if self.spec.validation:
            self.history.append(validation_accuracy=100 * correct.mean())
        if correct.sum() > progress.most_hits and not self.history.diverged:
            progress.most_hits, progress.best = int(correct.sum()), self.engine.weights()
            progress.best_epoch = self.history.epochs


class BetweenEpochs:
    """The `Network` that `Method.end_epoch` is given."""

    def __init__(self, training: Training) -> None:
        self._training = training

    @property
    def epochs_done(self) -> int:
        return self._training.history.epochs

    @cached_property
    def all_logits(self) -> Floats:
        """With those of the held-out samples."""
        return self._training.engine.logits(self._training.data.training.inputs)

    @property
    def logits(self) -> Floats:
        return self.all_logits[self._training.trained]

    def return_to_best(self) -> None:
        if best := self._training.progress.best:
            self._load(best)

    def restart(self) -> None:
        self._load(self._training.start)
        self._training.progress = Progress(margins=self._training.progress.margins)

    def _load(self, weights: Weights) -> None:
        self._training.engine.load(weights)
        vars(self).pop("all_logits", None)


def mean_loss(logits: Floats, labels: Integers) -> float:
    with np.errstate(invalid="ignore"):
        return float(np.mean(cross_entropies(logits, labels)))


def class_accuracies(correct: Any, labels: Integers) -> Any:
    """In percent."""
    return 100 * (np.bincount(labels, correct) / np.bincount(labels))
