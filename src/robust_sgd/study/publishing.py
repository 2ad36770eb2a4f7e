"""The only code that writes `results/published/`."""

from robust_sgd.files import write_atomically
from robust_sgd.study import layout
from robust_sgd.study.records import Record, read_records
from robust_sgd.study.store import Run, published_file


def publish_runs(name: str, runs: list[Run]) -> list[Record]:
    """Move an experiment's current local records into its published file, and return them."""
    local = {run.path: run.record for run in runs if run.record and run.source == "local"}
    if local:
        records = {run.spec: run.record for run in runs if run.record}
        # Published runs that the config no longer asks for stay, at the end.
        for spec, record in read_records(published_file(name)).items():
            records.setdefault(spec, record)
        lines = "".join(record.line() for record in records.values())
        write_atomically(layout.PUBLISHED / f"{name}.jsonl", lines)
        for path in local:
            path.unlink()
    return list(local.values())
