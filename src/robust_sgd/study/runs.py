"""An experiment's network runs and sets of convex trials, and the records that count for them.

Local records are at `results/runs/EXPERIMENT/DIGEST/ID.json`. That path holds the hash of the
training code and every setting, so no edit can overwrite a record.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import product
from operator import itemgetter
from pathlib import Path
from typing import Literal, NamedTuple

from robust_sgd.common.digests import files_digest, text_digest
from robust_sgd.common.files import HOME, Workspace, write_atomically
from robust_sgd.common.messages import UserError
from robust_sgd.inputs.files import OWN_NAME
from robust_sgd.study.columns import Column, with_values
from robust_sgd.study.convex_grids import ConvexGrid
from robust_sgd.study.grids import Grid
from robust_sgd.study.network_grids import NetworkGrid
from robust_sgd.study.records import Record, RecordFile, read_lines, read_record
from robust_sgd.study.versions import CONVEX_CODE, is_current, training_digest, trains_alike
from robust_sgd.training.datasets import dataset_named
from robust_sgd.training.noise import is_simulated
from robust_sgd.training.spec import Spec


class Stored(NamedTuple):
    record: Record
    source: Literal["local", "published"]
    file: Path

    @property
    def experiment(self) -> str:
        """The experiment that the record was trained for."""
        return self.file.stem if self.source == "published" else self.file.parents[1].name


def without_file_name(name: str) -> str:
    """Strip the user's file name from a run id or data set name such as `birds@3fa2c1d9e0ab`. The
    content hash remains, so records are still found after the file is renamed."""
    return name.partition("@")[2] if OWN_NAME.match(name) else name


class Store:
    def __init__(self, workspace: Workspace, strict: bool = True) -> None:
        """Open a folder's records. An unreadable published one is an error only if `strict`."""
        self.workspace, self.strict = workspace, strict
        self.published, self.published_file = cache(self.read_published), cache(self.find_published)

    @cached_property
    def published_names(self) -> list[str]:
        folders = self.workspace.published, Workspace(HOME).published
        return sorted({file.stem for folder in folders for file in folder.glob("*.jsonl")})

    def find_published(self, experiment: str) -> Path:
        """Return the path of the experiment's published records: the working folder's file if it
        exists, and otherwise the one that ships with the package."""
        own = self.workspace.published / f"{experiment}.jsonl"
        return own if own.exists() else Workspace(HOME).published / own.name

    def read_published(self, experiment: str) -> RecordFile:
        file = read_lines(self.find_published(experiment))
        if self.strict and file.bad_lines:
            raise UserError(file.bad_lines[min(file.bad_lines)])
        return file

    @cached_property
    def local_files(self) -> dict[str, list[Path]]:
        """The paths of the local records, by run id without the name of a user's data file."""
        by_id = defaultdict(list)
        for file in sorted(self.workspace.runs.glob("*/*/*.json")):
            by_id[without_file_name(file.stem)].append(file)
        return dict(by_id)

    def local_records(self, spec: Spec) -> Iterator[Stored]:
        """Yield the local records of `spec` that today's code and data would give again."""
        files = self.local_files.get(without_file_name(spec.id), [])
        for file in (file for file in files if trains_alike(spec, file.parent.name)):
            record = read_record(file)
            if without_file_name(record.spec.dataset) == without_file_name(spec.dataset):
                renamed = record.spec.model_copy(update={"dataset": spec.dataset})
                record = record.model_copy(update={"spec": renamed})
            if (record.spec, record.provenance.source_digest) != (spec, file.parent.name):
                raise UserError(f"{file} holds another run than its path says. Move or delete it.")
            if is_current(record):
                yield Stored(record, "local", file)

    def published_for(self, run: Run) -> Iterator[Stored]:
        """Yield the run's published records. If its own is current, no other file is read."""
        for name in dict.fromkeys([run.experiment, *self.published_names]):
            if record := self.published(name).records.get(run.spec):
                yield Stored(record, "published", self.published_file(name))
                is_own = (name, record.provenance.engine) == (run.experiment, run.engine)
                if is_own and is_current(record):
                    return

    def with_record(self, run: Run) -> Run:
        """Return the run with the record that counts for it.

        That is the experiment's own: a current local one, or else a published one. Without either,
        it borrows one of the same engine: from an experiment that published the run, or from any.
        """
        if run.pick == NO_PICK:
            return run
        is_costly = dataset_named(run.spec.dataset).costly
        published = run.best_of(self.published_for(run) if is_costly else ())
        local = self.local_records(run.spec)
        if published:
            local = (s for s in local if s.experiment in (run.experiment, published.experiment))
        return replace(run, stored=run.best_of(local) or published, published=published)

    def trial_set(self, experiment: str, grid: ConvexGrid) -> TrialSet:
        file = f"{grid.problem}-{text_digest(json.dumps(grid.spec()))}.json"
        folder = self.workspace.runs / experiment / files_digest(*CONVEX_CODE)
        return TrialSet(experiment, grid, folder / file)


def publish_records(store: Store, experiment: str, used: Sequence[Stored]) -> list[Record]:
    """Move the local records among `used` into the experiment's published file, and return them.

    No other code writes `results/published/`.
    """
    local = [each for each in used if each.source == "local"]
    if local:
        own_file = store.published_file(experiment)
        kept = (each for each in used if each.source == "local" or each.file == own_file)
        records = {each.record.spec: each.record for each in kept}
        # Published runs that the config no longer asks for stay, at the end.
        for spec, record in store.published(experiment).records.items():
            records.setdefault(spec, record)
        lines = "".join(record.line() for record in records.values())
        write_atomically(store.workspace.published / own_file.name, lines)
        for each in local:
            each.file.unlink(missing_ok=True)
    return [each.record for each in local]


NO_PICK = "none yet"
Picks = Mapping[tuple[str, float, str], str]
"""The settings that a search picked, in words, by the variant, rate and name of their column."""


class RunName(NamedTuple):
    """Identifies a run by its place in the config. `seed` may be one that the config omits."""

    experiment: str
    variant: str
    column: str
    eps: float
    seed: int


@dataclass(frozen=True)
class Run:
    """One network to train."""

    experiment: str
    column: Column
    spec: Spec
    grid: NetworkGrid
    engine: str
    stored: Stored | None = field(default=None, hash=False)
    published: Stored | None = field(default=None, hash=False)
    """The run's published record, even if a local one is used instead."""
    pick: str = ""
    """If a search on other seeds has picked the run's settings, those, or else `NO_PICK`."""

    @property
    def name(self) -> str:
        """The name of the run's column in its table."""
        return self.column.tunes if self.pick else self.column.name

    @property
    def lender(self) -> str | None:
        """The experiment that has published the run, which is usually its own."""
        return self.published.experiment if self.published else None

    @property
    def record(self) -> Record | None:
        return self.stored.record if self.stored else None

    @property
    def source(self) -> Literal["local", "published"] | None:
        return self.stored.source if self.stored else None

    @cached_property
    def is_outdated(self) -> bool:
        """Whether the run has a record whose results the current code would not reproduce."""
        return bool(self.record and not is_current(self.record))

    @property
    def is_missing(self) -> bool:
        """Whether the run has no current record, local or published, and could be trained."""
        return (not self.stored or self.is_outdated) and self.pick != NO_PICK

    @property
    def heading(self) -> str:
        """The heading of the run's column in tables and figures."""
        return self.grid.labels[self.column.name]

    @property
    def label(self) -> str:
        """The heading, with the settings that the run tries if it is part of a search."""
        return self.heading if self.pick else with_values(self.heading, dict(self.column.tried))

    @property
    def full_name(self) -> RunName:
        cell = self.experiment, self.grid.label(), self.column.name, self.spec.eps
        return RunName(*cell, self.spec.seed)

    @property
    def short_name(self) -> str:
        row = f"eps {self.spec.eps:g}" if is_simulated(self.spec.noise) else self.spec.noise
        place = filter(None, [self.experiment, self.grid.label(), row, self.name])
        return f"{' '.join(place)} seed {self.spec.seed}"

    def best_of(self, records: Iterable[Stored]) -> Stored | None:
        """Prefer the experiment's own record, then a current one, then one of the run's engine."""
        ranks = []
        for each in records:
            is_borrowed = each.experiment != self.experiment
            of_another_engine = each.record.provenance.engine != self.engine
            if not (of_another_engine and (is_borrowed or self.grid.engine)):
                ranks.append(((is_borrowed, not is_current(each.record), of_another_engine), each))
        return min(ranks, key=itemgetter(0))[1] if ranks else None

    def path_in(self, folder: Path) -> Path:
        """The path under `folder` to which the current code would write this run's record."""
        digest = training_digest(self.spec, self.engine)
        return folder / self.experiment / digest / f"{self.spec.id}.json"


@dataclass(frozen=True)
class TrialSet:
    """All trials of one convex grid. One job computes them and writes one local record."""

    experiment: str
    grid: ConvexGrid
    path: Path

    @property
    def source(self) -> Literal["local"] | None:
        return "local" if self.path.exists() else None


def run_named(grids: Iterable[Grid], name: RunName) -> Run:
    """The run that `name` identifies among the grids. Its stored record is not looked up."""
    for grid in grids:
        if isinstance(grid, NetworkGrid) and grid.label() == name.variant:
            for column in (each for each in grid.columns if each.name == name.column):
                spec = grid.spec(name.eps, column, name.seed)
                return Run(name.experiment, column, spec, grid, grid.engine_for(spec))
    raise UserError(f"{name.experiment} has no column {name.column} in a variant {name.variant!r}")


def runs_in(experiment: str, grid: NetworkGrid, picks: Picks) -> Iterator[Run]:
    """Yield a grid's runs, without records. With `tune_seeds`, a tuned column has only its pick."""
    for eps, column in product(grid.eps, grid.columns):
        pick = picks.get((grid.label(), eps, column.name), "")
        if pick or not (column.tunes and grid.tune_seeds):
            specs = grid.specs_at(eps, column)
            engine = grid.engine_for(specs[0])
            yield from (Run(experiment, column, spec, grid, engine, pick=pick) for spec in specs)
