"""Which record stands for each run: a current local one, else the published one, else none."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from robust_sgd.digests import source_digest, text_digest
from robust_sgd.errors import UserError
from robust_sgd.study import dependencies, layout
from robust_sgd.study.convex_grids import ConvexGrid
from robust_sgd.study.experiments import ConvexExperiment, NetworkExperiment
from robust_sgd.study.network_grids import NetworkGrid
from robust_sgd.study.records import Record, read_record, read_records
from robust_sgd.study.specs import Corruption, Spec


@dataclass(frozen=True)
class Run:
    spec: Spec
    grid: NetworkGrid
    path: Path
    """Where its local record is, or will be."""
    record: Record | None = field(hash=False)
    source: Literal["local", "published"] | None

    @property
    def experiment(self) -> str:
        return self.path.parents[1].name


@dataclass(frozen=True)
class Batch:
    """The trials of one convex grid, which share a record. They are never published."""

    grid: ConvexGrid
    path: Path

    @property
    def source(self) -> Literal["local"] | None:
        return "local" if self.path.exists() else None


def labels_file(corruption: Corruption) -> Path:
    return layout.LABELS / source_digest(*dependencies.LABELS) / f"{corruption.id}.npz"


def rerun_path(run: Run) -> Path:
    return layout.RERUNS / run.path.relative_to(layout.RUNS)


def log_file(record: Path) -> Path:
    return layout.LOGS.joinpath(*record.parts[1:]).with_suffix(".log")


def published_file(name: str) -> Path:
    """The working folder's own file if it has one, else the checkout's."""
    own = layout.PUBLISHED / f"{name}.jsonl"
    return own if own.exists() else layout.HOME / own


def find_runs(name: str, experiment: NetworkExperiment) -> list[Run]:
    published = read_records(published_file(name)) if experiment.costly else {}
    return [
        find_run(name, spec, grid, published) for grid in experiment.grids for spec in grid.specs()
    ]


def find_run(name: str, spec: Spec, grid: NetworkGrid, published: dict[Spec, Record]) -> Run:
    digest = dependencies.training_digest(grid.engine)
    # The digest and every setting are in the path, so no edit can overwrite a record.
    path = layout.RUNS / name / digest / f"{spec.id}.json"
    if not path.exists():
        return Run(
            spec, grid, path, published.get(spec), "published" if spec in published else None
        )
    record = read_record(path)
    if (record.spec, record.provenance.source_digest) != (spec, digest):
        raise UserError(f"{path} holds another run than its path says. Move or delete it.")
    return Run(spec, grid, path, record, "local")


def find_batches(name: str, experiment: ConvexExperiment) -> list[Batch]:
    folder = layout.RUNS / name / dependencies.convex_digest()
    return [
        Batch(grid, folder / f"{grid.problem}-{text_digest(grid.model_dump_json())}.json")
        for grid in experiment.grids
    ]


def stale_records(name: str, runs: list[Run]) -> list[Path]:
    """Local records of other code or other settings. They are kept, and passed over."""
    return sorted(set((layout.RUNS / name).glob("*/*.json")) - {run.path for run in runs})
