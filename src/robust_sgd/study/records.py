"""A record is the stored result of a run. `docs/records.md` describes each field."""

import platform
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import Field, ValidationError

from robust_sgd.common.commits import code_state, git
from robust_sgd.common.documents import Frozen, first_problem
from robust_sgd.common.files import HOME, INSTALLED
from robust_sgd.common.messages import UserError
from robust_sgd.training.engines import THREADS
from robust_sgd.training.spec import Spec

Measured = float | None
"""A measured number, or None if it is not finite, since JSON cannot hold such a value."""


class Metrics(Frozen):
    test_accuracy: float
    test_loss: Measured
    train_loss: Measured
    class_accuracy: list[float]
    noise_rate: float | None
    clean_share: float | None
    """The fraction of the samples used in gradient steps that had the correct label. It is None for
    a user's own objective and, like `noise_rate`, if the true labels are unknown."""
    loss_at_step_20: Measured
    curves: dict[str, list[Measured]]
    kept_share: float | None = None
    last_accuracy: float | None = None
    picked_epoch: int | None = None
    validation_accuracy: float | None = None
    auc: Measured = None
    precision: Measured = None
    recall: Measured = None
    margin_auc: Measured = None
    margin_precision: Measured = None
    margin_recall: Measured = None


class Provenance(Frozen):
    engine: str
    device: str
    data_hash: str
    source_digest: str
    commit: str | None
    dirty: bool | None
    versions: dict[str, str]
    processor: str
    threads: int
    seconds: float
    cpu_seconds: float | None = None
    """The run's CPU time, which other load on the machine hardly changes. A record may lack it."""
    tf32: bool | None = None
    """On a GPU, whether convolutions or matrix products may have rounded to TensorFloat-32."""
    resumed_from: tuple[str, ...] = ()
    """The other processors or GPUs that trained some epochs before the run was resumed."""
    files_read: dict[str, str] = Field(default_factory=dict)
    """The hashes of the files that a user's code read, as `inputs/reads.py` names them."""


class Record(Frozen):
    format: Literal[1]
    spec: Spec
    status: Literal["ok", "diverged"]
    metrics: Metrics
    provenance: Provenance

    def known_metrics(self) -> dict[str, Any]:
        """Return the metrics as a dict. Those that need true labels are cleared if the true labels
        are unknown, and a missing validation accuracy is read from its learning curve."""
        known = self.metrics.model_dump(exclude_unset=True)
        if not self.spec.knows_true_labels:  # a record may hold 0 and 1 in their place
            known |= {"noise_rate": None, "clean_share": None}
            known["curves"].pop("clean_share", None)
        if (curve := known["curves"].get("validation_accuracy")) and self.metrics.picked_epoch:
            known.setdefault("validation_accuracy", curve[self.metrics.picked_epoch - 1])
        return known

    def line(self) -> str:
        # Omit the fields that were absent when it was read, so that an old record stays unchanged.
        return self.model_dump_json(exclude_unset=True) + "\n"


class TrialsRecord(Frozen):
    """The record of a convex grid. Each list in `metrics` has one value per trial."""

    format: Literal[1]
    spec: dict[str, Any]
    status: Literal["ok", "diverged"]
    metrics: dict[str, list[Any]]
    curve_steps: list[int]
    provenance: Provenance


Kind = TypeVar("Kind", Record, TrialsRecord)


def parse_record(kind: type[Kind], text: bytes, origin: str) -> Kind:
    try:
        return kind.model_validate_json(text.decode("utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise UserError(f"{origin} is not a valid record: {first_problem(error)}") from error


def read_record(path: Path) -> Record:
    return parse_record(Record, path.read_bytes(), str(path))


def read_trials(path: Path) -> TrialsRecord:
    return parse_record(TrialsRecord, path.read_bytes(), str(path))


class RecordFile(NamedTuple):
    records: dict[Spec, Record]
    bad_lines: dict[int, str]
    """The error message for each line that was left out, by line number."""


def read_lines(path: Path) -> RecordFile:
    """Read a JSON Lines file of records. A missing file counts as empty."""
    found = RecordFile({}, {})
    for number, line in enumerate(path.read_bytes().splitlines() if path.exists() else [], 1):
        try:
            if line.strip():
                origin = f"{path}, line {number},"
                record = parse_record(Record, line, origin)
                if record.spec in found.records:
                    raise UserError(f"{origin} repeats the run {record.spec.id}")
                found.records[record.spec] = record
        except UserError as error:
            found.bad_lines[number] = str(error)
    return found


@cache
def known_commits() -> frozenset[str] | None:
    """The hashes of all git commits, or None in a wheel, an archive or a shallow clone."""
    if INSTALLED or not code_state()[0]:
        return None
    root, shallow = git("rev-parse", "--show-toplevel", "--is-shallow-repository").splitlines()
    if Path(root) != HOME.resolve() or shallow != "false":
        return None
    return frozenset(git("rev-list", "--all", "HEAD").split())


def processor(device: str) -> str:
    if device.startswith("cuda"):
        import torch

        return torch.cuda.get_device_name(device)
    from llvmlite.binding import get_host_cpu_name

    return f"{platform.machine()} {get_host_cpu_name()}"


def describe(
    engine: str, libraries: Sequence[str], device: str, digest: str, data_hash: str = ""
) -> Provenance:
    """Return a run's provenance: the current commit, package versions and hardware. Call this
    before training, because the checkout may move to another commit while the run trains."""
    commit, dirty = code_state()
    versions = {name: version(name) for name in ("robust-sgd", *libraries)}
    if device.startswith("cuda"):
        import torch

        versions |= {"cuda": str(torch.version.cuda), "cudnn": str(torch.backends.cudnn.version())}
    return Provenance(
        engine=engine,
        device=device,
        data_hash=data_hash,
        source_digest=digest,
        commit=commit,
        dirty=dirty,
        versions={"python": platform.python_version(), **versions},
        processor=processor(device),
        threads=THREADS,
        seconds=0,
    )


def precision(device: str) -> dict[str, bool]:
    """Say whether a GPU may round to TF32. Call this after training, which may have changed it."""
    if not device.startswith("cuda"):
        return {}
    import torch

    # The older `allow_tf32` raises an error once this newer setting has been used.
    backends: Any = torch.backends
    kinds = backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn
    return {"tf32": any(each.fp32_precision == "tf32" for each in kinds)}
