"""The record of a run. `docs/records.md` describes each field."""

from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import ValidationError

from robust_sgd.errors import UserError
from robust_sgd.study.specs import EngineName, Frozen, Spec

Loss = float | None
"""None stands for a loss that is not finite, which JSON cannot hold."""


class Metrics(Frozen):
    test_accuracy: float
    test_loss: Loss
    train_loss: Loss
    class_accuracy: list[float]
    noise_rate: float
    clean_share: float
    loss_at_step_20: Loss
    curves: dict[str, list[float | None]]


class Provenance(Frozen):
    engine: EngineName | Literal["convex"]
    device: str
    data_hash: str
    source_digest: str
    commit: str | None
    dirty: bool | None
    versions: dict[str, str]
    processor: str
    threads: int
    seconds: float


class Record(Frozen):
    format: Literal[1]
    spec: Spec
    status: Literal["ok", "diverged"]
    metrics: Metrics
    provenance: Provenance

    def line(self) -> str:
        return self.model_dump_json() + "\n"


class TrialsRecord(Frozen):
    """All trials of a convex grid. Its `metrics` are columns, with an entry for each trial."""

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
        problem = error.errors()[0]
        field = "".join(f"{part}: " for part in problem["loc"])
        raise UserError(f"{origin} is not a valid record: {field}{problem['msg']}") from error


def read_record(path: Path) -> Record:
    return parse_record(Record, path.read_bytes(), str(path))


def read_trials(path: Path) -> TrialsRecord:
    return parse_record(TrialsRecord, path.read_bytes(), str(path))


def read_records(path: Path) -> dict[Spec, Record]:
    """The records of a file that holds one a line. A missing file holds none."""
    records: dict[Spec, Record] = {}
    for number, line in enumerate(path.read_bytes().splitlines() if path.exists() else [], 1):
        if line.strip():
            record = parse_record(Record, line, f"{path}, line {number},")
            if records.setdefault(record.spec, record) is not record:
                raise UserError(f"{path}, line {number}, repeats the run {record.spec.id}")
    return records
