"""Train one spec to its record, going on from a checkpoint if there is one."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from robust_sgd.common.files import write_atomically
from robust_sgd.datasets.registry import dataset_named
from robust_sgd.experiments.labelling import Data
from robust_sgd.experiments.measuring import measure
from robust_sgd.experiments.sample_files import samples_csv
from robust_sgd.experiments.training import History, Progress, Training
from robust_sgd.experiments.versions import trains_alike
from robust_sgd.networks.engine import plain_weights
from robust_sgd.networks.engines import ENGINES
from robust_sgd.own.loading import loaded_modules
from robust_sgd.records.formats import Metrics, Provenance, Record
from robust_sgd.records.specs import Spec

Log = Callable[[str], None]


class Effort:
    """The time that a run has taken, by the clock and on the processor, and where it ran."""

    def __init__(self, processor: str) -> None:
        self.start, self.cpu_start = time.perf_counter(), time.process_time()
        self.processor = processor
        self.elsewhere: list[str] = []

    def times(self) -> dict[str, float]:
        return {
            "seconds": round(time.perf_counter() - self.start, 1),
            "cpu_seconds": round(time.process_time() - self.cpu_start, 1),
        }

    def to_save(self) -> dict[str, Any]:
        return self.times() | {"processors": [*self.elsewhere, self.processor]}

    def take_from(self, history: dict[str, Any]) -> None:
        """Add what a checkpoint's history says, and remove it from there."""
        seconds = history.pop("seconds")
        self.start -= seconds
        self.cpu_start -= history.pop("cpu_seconds", seconds)
        earlier = history.pop("processors", ["an unrecorded processor"])
        self.elsewhere = [each for each in earlier if each != self.processor]

    def for_provenance(self) -> dict[str, Any]:
        return self.times() | ({"resumed_from": tuple(self.elsewhere)} if self.elsewhere else {})


@dataclass(frozen=True)
class Checkpoints:
    """The checkpoints of one run. They lie beside records, at `EXPERIMENT/DIGEST/ID.pt`."""

    record: Path
    spec: Spec

    @property
    def own(self) -> Path:
        return self.record.with_suffix(".pt")

    def found(self) -> list[Path]:
        """This run's checkpoints of any experiment and any code, the newest first."""
        files = (folder / self.own.name for folder in self.record.parents[2].glob("*/*"))
        return sorted(filter(Path.exists, files), key=lambda file: -file.stat().st_mtime)

    def restore(self, training: Training, effort: Effort, log: Log) -> None:
        """Continue from the newest usable one."""
        from robust_sgd.networks.autograd import states
        from robust_sgd.networks.autograd.checkpoints import read_checkpoint

        for file in self.found():
            checkpoint = read_checkpoint(file)
            run, _, digest = checkpoint.identity.rpartition(" ") if checkpoint else ("", "", "")
            if not checkpoint:
                log(f"not resuming from {file}: it is damaged")
            elif run != self.spec.id or not trains_alike(self.spec, digest):
                log(f"not resuming from {file}: other training code wrote it")
            else:
                effort.take_from(checkpoint.history)
                training.engine.load(checkpoint.weights)
                states.restore(training.method, checkpoint.method)
                training.history = History(**checkpoint.history)
                if training.data.wrong is None:
                    training.history.curves.pop("clean_share", None)
                saved = {field.name for field in fields(Progress)} & checkpoint.progress.keys()
                training.progress = Progress(**{name: checkpoint.progress[name] for name in saved})
                log(f"resuming after epoch {training.history.epochs}")
                if effort.elsewhere:
                    log(f"it began on {' and '.join(effort.elsewhere)}, which may round otherwise")
                return

    def save(self, training: Training, effort: Effort) -> None:
        from robust_sgd.networks.autograd import states
        from robust_sgd.networks.autograd.checkpoints import Checkpoint, save_checkpoint

        checkpoint = Checkpoint(
            f"{self.spec.id} {self.record.parent.name}",
            training.engine.weights(),
            asdict(training.history) | effort.to_save(),
            vars(training.progress),
            states.state_of(training.method),
        )
        save_checkpoint(self.own, checkpoint)

    def delete(self) -> None:
        """Checkpoints of other code stay, as that code's records do."""
        for file in self.found():
            if trains_alike(self.spec, file.parent.name):
                file.unlink(missing_ok=True)


def unsaved_state(training: Training) -> bytes | None:
    """A digest of what the user's code remembers beyond a checkpoint. None if it is unknown."""
    from robust_sgd.networks.autograd import states
    from robust_sgd.networks.autograd.engine import TorchEngine

    code = [name for name in training.spec.own_names if name != training.spec.dataset]
    if not code or not isinstance(training.engine, TorchEngine):
        return b""
    networks = [learner.network for learner in training.engine.learners]
    return states.unsaved_digest(training.method, networks, loaded_modules())


def train_with_checkpoints(
    start: Callable[[], Training], checkpoints: Checkpoints, effort: Effort, log: Log
) -> Training:
    """A run whose code remembers more than a checkpoint holds goes without checkpoints."""
    training = start()
    at_the_start = unsaved_state(training)
    checkpoints.restore(training, effort, log)
    has_resumed = training.history.epochs > 0
    for _ in training.epochs():
        if at_the_start is None or unsaved_state(training) != at_the_start:
            log("its code keeps state that no checkpoint holds, so if stopped it starts again")
            checkpoints.delete()
            return train_through(start() if has_resumed else training, log)
        checkpoints.save(training, effort)
        log(epoch_line(training))
    return training


def train_through(training: Training, log: Log) -> Training:
    for _ in training.epochs():
        log(epoch_line(training))
    return training


def epoch_line(training: Training) -> str:
    losses, epochs = training.history.curves["kept_loss"], len(training.method.learning_rates)
    return f"epoch {len(losses)} of {epochs}: kept loss {losses[-1]:.4f}"


def train_to_record(
    spec: Spec, data: Data, provenance: Provenance, output: Path, log: Log
) -> Record:
    """`log` gets a line an epoch, and what a user should know about resuming."""
    effort, kind = Effort(provenance.processor), ENGINES[provenance.engine]
    checkpoints = Checkpoints(output, spec)

    def start() -> Training:
        return Training(spec, data, kind.start, provenance.device)

    if kind.checkpoints:
        training = train_with_checkpoints(start, checkpoints, effort, log)
    else:
        training = train_through(start(), log)
    metrics = Metrics(**measure(training))
    record = Record(
        format=1,
        spec=spec,
        status="diverged" if training.history.diverged or metrics.test_loss is None else "ok",
        metrics=metrics,
        provenance=provenance.model_copy(update=effort.for_provenance()),
    )
    samples = samples_csv(training, dataset_named(spec.dataset).class_names)
    write_atomically(output.with_suffix(".samples.csv"), samples)
    if spec.save_weights:
        from robust_sgd.networks.autograd.checkpoints import save_state_dict

        save_state_dict(output.with_suffix(".weights.pt"), plain_weights(training.engine.weights()))
    write_atomically(output, record.line())  # last, since it says that the run is finished
    checkpoints.delete()
    return record
