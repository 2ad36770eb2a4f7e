"""Train one network run, from its spec to its metrics.

`train_run` loads the data, starts the networks and the method, trains epoch by epoch, and measures.
`Method.objective` defines one step: an engine takes a gradient step on it for each batch.
"""

import math
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from robust_sgd.common.messages import UserError
from robust_sgd.common.streams import seed_global_generators, stream
from robust_sgd.inputs.files import is_own
from robust_sgd.networks import arrays
from robust_sgd.networks.arrays import Floats, Integers, Scores, Weights
from robust_sgd.networks.method import HOW_TO_RELABEL, Task
from robust_sgd.training import assembly
from robust_sgd.training.checkpoints import Checkpoints, Log, State
from robust_sgd.training.data import Data, Labelling, load_data
from robust_sgd.training.engines import ENGINES, Steps, plain_weights
from robust_sgd.training.epochs import Examples, draw_epoch, draw_moves
from robust_sgd.training.metrics import class_accuracies, detections, mean_loss, percent, rounded
from robust_sgd.training.own_code import loaded_modules, place_of, unload
from robust_sgd.training.spec import Spec

REPLAY_STEP = 20


class Outcome(NamedTuple):
    status: str
    metrics: dict[str, Any]
    """The fields of a record's `metrics`."""
    labelling: Labelling
    findings: dict[str, Any]
    """The arrays `suspicion`, `kept` and `margin`, if available, for the non-validation samples."""
    weights: Weights
    """The state dict of the network that was tested."""


def train_run(
    spec: Spec, downloads: Path, engine: str, device: str, checkpoints: Checkpoints | None, log: Log
) -> Outcome:
    """Train a run, resuming from its newest checkpoint if any. `log` gets a line for each epoch.

    If a user's code turns out to keep state that a checkpoint cannot hold, the run continues
    without checkpoints, and a run that had resumed starts again from the beginning.
    """
    unload()  # so that a user's files run afresh
    training = Training(spec, load_data(spec, downloads), engine, device)
    unsaved = training.unsaved_state() if checkpoints else None
    if resumed := checkpoints and checkpoints.newest(log):
        training.restore(resumed)
    began = time.perf_counter()
    for done in training.epochs():
        if checkpoints and (unsaved is None or training.unsaved_state() != unsaved):
            log("its code keeps state that no checkpoint holds, so if stopped it starts again")
            checkpoints.delete()
            checkpoints = None
            if resumed:
                return train_run(spec, downloads, engine, device, None, log)
        if checkpoints:
            checkpoints.save_if_due(training.state)
        epochs, seconds = len(training.method.learning_rates), time.perf_counter() - began
        log(f"epoch {done} of {epochs} at {seconds:.1f} s: {training.latest()}")
    return training.outcome()


@dataclass
class History:
    """A run's learning curves so far, and the losses of its first steps."""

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
class Standing:
    """The best epoch so far by validation accuracy, and each sample's running sum of margins."""

    most_hits: int = -1
    best: Weights = field(default_factory=dict)
    best_epoch: int | None = None
    margins: Any = None
    """Row 0 is each sample's sum of margins, and row 1 how many were summed. None if unknown."""


class Training:
    """A run in progress. Its state is the engine's weights, `method`, `history` and `standing`."""

    # The start

    def __init__(self, spec: Spec, data: Data, engine: str, device: str = "cpu") -> None:
        self.spec, self.data = spec, data
        kind = assembly.method_class(spec)
        blueprint = spec.blueprint._replace(shape=data.training.inputs.shape[1:])
        networks = [blueprint._replace(number=each) for each in range(kind.network_count)]
        self.engine = ENGINES[engine].start(networks, spec, device)
        self.start = self.engine.weights()

        # The samples are in random order, so the first ones are held out.
        share = spec.validation or kind.held_out_share
        self.held_out = np.arange(max(1, round(share * spec.train_size)) if share else 0)
        self.trained = slice(len(self.held_out), None)
        self.examples = Examples(*(array[self.trained] for array in data.training))
        self.wrong = None if data.wrong is None else data.wrong[self.trained]

        labels, rates = self.examples.labels.copy(), assembly.learning_rates(spec)
        task = Task(labels, data.classes, rates, device, warmup=spec.warmup, one_pass=spec.one_pass)
        self.task = assembly.with_what_it_is_told(kind, task, spec, self.wrong)
        self.called: set[str] = set()
        """The column's `loss` and `select`, once a user's class has called them."""
        self.method = assembly.method_for(kind, self.task, spec, self.called)
        self.history = History()
        self.standing = Standing(margins=np.zeros((2, len(task.labels))))

    # The epochs

    def epochs(self) -> Iterator[int]:
        """Train the remaining epochs, and after each yield the number that are done.

        A run stops after an epoch in which its loss was not finite.
        """
        while self.history.epochs < len(self.method.learning_rates) and not self.history.diverged:
            self.train_next_epoch()
            yield self.history.epochs

    def train_next_epoch(self) -> None:
        spec, done, used = self.spec, self.history.epochs, self.kept()
        seed_global_generators(spec.seed, "epoch", done)
        if len(used) < spec.batch_size:
            raise UserError(f"{spec.id} has {len(used)} samples to train on, less than one batch")
        dropout = self.engine.dropout_units, spec.dropout
        epoch = draw_epoch(done, used, spec.batch_size, *dropout, spec.seed)
        if spec.augment:
            moves = draw_moves(stream(spec.seed, "augmentation", done), len(self.data.training[1]))
            epoch = epoch._replace(moves=moves[self.trained])
        self.note_steps(self.engine.train(self.method, self.examples, epoch), epoch.batches)
        network = BetweenEpochs(self)  # caches the training set's logits for the calls below
        if spec.has_curves:
            self.note_test(network)
        if len(self.held_out):
            self.validate()
        if not self.history.diverged:
            self.method.end_epoch(network)
        if not np.array_equal(self.task.labels, self.examples.labels):
            name = type(self.method).__name__
            raise UserError(f"{name} changed task.labels, which is read-only. {HOW_TO_RELABEL}")

    def kept(self) -> Integers:
        """The indices of the samples that the method keeps for the next epoch."""
        try:
            return arrays.as_indices(self.method.kept, len(self.examples.labels))
        except ValueError as error:
            raise UserError(f"{type(self.method).__name__}.kept must hold {error}") from None

    def note_steps(self, steps: Steps, batches: Integers) -> None:
        history, standing, self.remark = self.history, self.standing, steps.remark
        history.first_losses += steps.loss[: REPLAY_STEP - len(history.first_losses)].tolist()
        history.append(kept_loss=steps.loss.mean(dtype=np.float64))
        if self.wrong is not None and steps.kept is not None:
            kept = batches[steps.kept]
            history.append(clean_share=1 - self.wrong[kept].sum() / max(1, len(kept)))
        if steps.logits is None or standing.margins is None:
            standing.margins = None
            return
        seen = batches.ravel()
        found = arrays.margins(steps.logits.reshape(len(seen), -1), self.examples.labels[seen])
        has_pass = np.isfinite(found)
        np.add.at(standing.margins[0], seen[has_pass], found[has_pass])
        np.add.at(standing.margins[1], seen[has_pass], 1)

    def note_test(self, network: "BetweenEpochs") -> None:
        inputs, labels = self.data.test
        correct = arrays.hits(logits := self.engine.logits(inputs), labels)
        self.history.append(
            train_loss=mean_loss(network.all_logits, self.data.training.labels),
            test_loss=mean_loss(logits, labels),
            test_accuracy=100 * correct.mean(),
        )
        if self.spec.curves_by_class:
            by_class = enumerate(class_accuracies(correct, labels))
            self.history.append(**{f"class_{label}": value for label, value in by_class})

    def held_out_hits(self) -> Any:
        inputs, labels = self.data.training
        return arrays.hits(self.engine.logits(inputs, self.held_out), labels[self.held_out])

    def validate(self) -> None:
        correct, standing = self.held_out_hits(), self.standing
        self.held_out_accuracy = 100 * correct.mean()
        if self.spec.validation:
            self.history.append(validation_accuracy=self.held_out_accuracy)
        if correct.sum() > standing.most_hits and not self.history.diverged:
            standing.most_hits, standing.best = int(correct.sum()), self.engine.weights()
            standing.best_epoch = self.history.epochs

    def latest(self) -> str:
        """What the last epoch measured, as a line for the log."""
        curves = self.history.curves
        words = [f"kept loss {curves['kept_loss'][-1]:.4f}"]
        words += [f"held-out accuracy {self.held_out_accuracy:.2f}%"] if len(self.held_out) else []
        words += [f"on the test set {each:.2f}%" for each in curves.get("test_accuracy", [])[-1:]]
        return ", ".join(filter(None, [*words, self.remark]))

    # The end

    def outcome(self) -> Outcome:
        """Compute the final metrics. With a validation set, the best epoch's weights are tested."""
        spec, history, (inputs, labels) = self.spec, self.history, self.data.test
        if spec.own_code and not any(history.curves["kept_loss"]):
            raise UserError(f"{spec.id} never took a step: it kept no sample, or gave no objective")
        for hook in ("loss", "select") if is_own(spec.column) and not history.diverged else ():
            if getattr(spec, hook) and hook not in self.called:
                raise UserError(f"{hook}: {place_of(spec.column)} ignores it, and never called it")
        network, picking = BetweenEpochs(self), dict[str, Any]()
        if len(self.held_out):
            picking["last_accuracy"] = percent(arrays.hits(self.engine.logits(inputs), labels))
            picking["picked_epoch"] = self.standing.best_epoch
            network.return_to_best()
            picking["validation_accuracy"] = percent(self.held_out_hits())
        correct = arrays.hits(logits := self.engine.logits(inputs), labels)
        kept = np.isin(np.arange(len(self.examples.labels)), self.kept())
        suspicion, areas = self.suspicion(), self.areas_under_the_margin()
        wrong, clean_shares = self.data.wrong, history.curves.get("clean_share")
        replayed = history.first_losses[REPLAY_STEP - 1 :]
        curves = {name: [rounded(v, 4) for v in each] for name, each in history.curves.items()}
        metrics = {
            "test_accuracy": percent(correct),
            "test_loss": rounded(mean_loss(logits, labels)),
            "train_loss": rounded(mean_loss(network.all_logits, self.data.training.labels)),
            "class_accuracy": class_accuracies(correct, labels).round(2).tolist(),
            "noise_rate": None if wrong is None else round(wrong.mean(), 6),
            "clean_share": rounded(float(np.mean(clean_shares))) if clean_shares else None,
            "loss_at_step_20": rounded(replayed[0], 7) if replayed else None,
            "curves": curves,
            "kept_share": round(kept.mean(), 6),
            **picking,
            **({} if self.wrong is None else detections(self.wrong, kept, suspicion, areas)),
        }
        has_judged = suspicion is not None or not kept.all()
        findings = {"suspicion": suspicion, "kept": kept if has_judged else None, "margin": areas}
        return Outcome(
            "diverged" if history.diverged or metrics["test_loss"] is None else "ok",
            metrics,
            self.data.labelling,
            {name: values for name, values in findings.items() if values is not None},
            plain_weights(self.engine.weights()),
        )

    def suspicion(self) -> Scores | None:
        method, count = self.method, len(self.examples.labels)
        if method.suspicion is None:
            return None
        scores = arrays.as_array(method.suspicion)
        if scores.shape != (count,) or scores.dtype.kind not in "biuf":
            wanted = f"{count} numbers, one a sample, but its shape is {scores.shape}"
            raise UserError(f"{type(method).__name__}.suspicion must hold {wanted}")
        return scores.astype(np.float64)

    def areas_under_the_margin(self) -> Scores | None:
        """Return each sample's mean margin over training (Pleiss et al., 2020), or None if no
        margins were recorded. A low value suggests a wrong label."""
        if self.standing.margins is None:
            return None
        sums, passes = self.standing.margins
        return np.asarray(sums / np.where(passes > 0, passes, np.nan))

    # Checkpoints. These methods load PyTorch, which a run on the fused engine never needs.

    def state(self) -> State:
        from robust_sgd.training.states import state_of

        return {
            "model": self.engine.weights(),
            "history": asdict(self.history),
            "filter": vars(self.standing),
            "method": state_of(self.method),
            "called": sorted(self.called),
        }

    def restore(self, state: State) -> None:
        from robust_sgd.training.states import restore

        self.engine.load(state["model"])
        restore(self.method, state["method"])
        self.history = History(**state["history"])
        self.called.update(state.get("called", ("loss", "select")))
        if self.wrong is None:
            self.history.curves.pop("clean_share", None)
        saved = {each.name for each in fields(Standing)} & state["filter"].keys()
        self.standing = Standing(**{name: state["filter"][name] for name in saved})

    def unsaved_state(self) -> bytes | None:
        """Return a hash of the state of the user's code that checkpoints do not save, or None if
        that state cannot be pickled."""
        from robust_sgd.training.states import unsaved_digest

        if not self.spec.own_code:
            return b""
        return unsaved_digest(self.method, getattr(self.engine, "networks", ()), loaded_modules())


class BetweenEpochs:
    """The implementation of `Network` that is passed to `Method.end_epoch`."""

    def __init__(self, training: Training) -> None:
        self._training = training

    @property
    def epochs_done(self) -> int:
        return self._training.history.epochs

    @cached_property
    def all_logits(self) -> Floats:
        """The logits of the training samples and of the held-out ones."""
        return self._training.engine.logits(self._training.data.training.inputs)

    @property
    def logits(self) -> Floats:
        return self.all_logits[self._training.trained]

    def return_to_best(self) -> None:
        if best := self._training.standing.best:
            self._load(best)

    def restart(self) -> None:
        self._load(self._training.start)
        self._training.standing = Standing(margins=self._training.standing.margins)

    def _load(self, weights: Weights) -> None:
        self._training.engine.load(weights)
        vars(self).pop("all_logits", None)
