"""Audit the records, and the commits behind them."""

from collections import Counter
from pathlib import Path

from robust_sgd.errors import UserError
from robust_sgd.study import layout
from robust_sgd.study.audit.remarks import Audit
from robust_sgd.study.dependencies import training_digest
from robust_sgd.study.evidence import Evidence
from robust_sgd.study.experiments import NetworkExperiment
from robust_sgd.study.records import Record, parse_record, read_trials
from robust_sgd.study.reference import sources
from robust_sgd.study.store import published_file


def restore(file: Path) -> str:
    return f"git restore {layout.PUBLISHED / file.name}"


def check_records(audit: Audit, evidence: Evidence) -> bool:
    """Returns whether they can be read, so that what rests on them can be checked too."""
    if evidence.experiment.costly and not check_published(audit, evidence):
        return False
    try:
        for batch in evidence.batches:
            if batch.source:
                audit.count("records")
                if read_trials(batch.path).spec != batch.grid.model_dump(
                    mode="json", exclude_none=True
                ):
                    raise UserError(f"{batch.path} holds other settings than the config's")
        for run in evidence.runs:
            if run.record and run.source == "local":
                check_record(audit, run.path, run.record, f"rm {run.path}; {evidence.command}")
    except UserError as error:
        mend = f"delete that file; {evidence.command}"
        audit.report(layout.RUNS / evidence.name, "", str(error), mend)
        return False
    return True


def check_published(audit: Audit, evidence: Evidence) -> bool:
    assert isinstance(evidence.experiment, NetworkExperiment)
    file, readable = published_file(evidence.name), True
    asked = {spec: grid for grid in evidence.experiment.grids for spec in grid.specs()}
    records = {}
    for number, line in enumerate(file.read_bytes().splitlines() if file.exists() else [], 1):
        try:
            if line.strip():
                record = parse_record(Record, line, "it")
                if record.spec in records:
                    raise UserError(f"it repeats the run {record.spec.id}")
                records[record.spec] = record
        except UserError as error:
            audit.report(file, f"line {number}", str(error), restore(file))
            readable = False
    retrain = f"{evidence.command} && robust-sgd publish {evidence.name}"
    for spec, record in records.items():
        check_record(audit, file, record, restore(file))
        if spec not in asked:
            mend = f"git restore config {layout.PUBLISHED}; or delete its line, then {retrain}"
            audit.report(file, spec.id, "the config asks for no run with these settings", mend)
        elif record.provenance.dirty is not False and Path.cwd() == layout.HOME:
            audit.report(file, spec.id, "no commit holds the code that computed it", retrain)
    if missing := [spec.id for spec in asked if spec not in records]:
        which = f", such as {missing[0]}" * bool(records)
        audit.notes.append(
            f"{evidence.name}: {len(missing)} of {len(asked)} runs are not published{which}."
        )
    trace_commits(audit, evidence.name, list(records.values()))
    return readable


def check_record(audit: Audit, file: Path, record: Record, mend: str) -> None:
    audit.count("records")
    source, metrics = sources()[record.spec.dataset], record.metrics
    if record.provenance.data_hash != source.data_hash:
        audit.report(file, record.spec.id, f"its data hash is not that of {source.name}", mend)
    sizes = source.test_class_sizes
    by_class = sum(a * n for a, n in zip(metrics.class_accuracy, sizes, strict=False)) / sum(sizes)
    if abs(by_class - metrics.test_accuracy) > 0.0051:  # class accuracies have two decimals
        what = f"its accuracy is {metrics.test_accuracy}, but its classes add up to {by_class:.2f}"
        audit.report(file, record.spec.id, what, mend)


def trace_commits(audit: Audit, name: str, records: list[Record]) -> None:
    origins = Counter(
        (each.commit, each.dirty, each.engine, each.source_digest)
        for each in (record.provenance for record in records)
    )
    for (commit, dirty, engine, digest), count in origins.items():
        changed = engine == "convex" or digest != training_digest(engine)
        origin = {"experiment": name, "records": count, "engine": engine, "commit": commit}
        audit.provenance.append(origin | {"dirty": dirty, "training_code_changed": changed})
