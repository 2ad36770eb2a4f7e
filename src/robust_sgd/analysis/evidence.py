"""An experiment with its records and its cells: all that a table or a claim may read.

A cell holds the runs of one method at one noise rate. A tuned column's cell has the settings that
are best on held-out labels. No test label has a say.
"""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from robust_sgd.analysis.agreement import Agreement, Printed, Reference, judge
from robust_sgd.analysis.frames import network_frame, trial_frame
from robust_sgd.study.columns import Column, label_of, setting_text
from robust_sgd.study.config import ConvexExperiment, Experiment, NetworkExperiment
from robust_sgd.study.real_problems import table_named
from robust_sgd.study.runs import NO_PICK, Run, Store, TrialSet, runs_in
from robust_sgd.training.datasets import dataset_named
from robust_sgd.training.noise import noise_label
from robust_sgd.training.spec import Spec


@dataclass(frozen=True)
class Cell:
    spec: Spec
    """The full training settings of the cell's first run. The other runs differ in their seed."""
    variant: str
    runs: list[Run]
    rows: pd.DataFrame
    """A data frame with the settings and metrics of each finished run of this cell."""
    printed: Printed | None
    scale: str
    """A sentence on how the runs are scaled down from the paper's, or "" at full scale."""
    measure: str = "test_accuracy"
    pick: str = ""
    """If the cell stands for a tuned column, the settings that were picked."""

    @property
    def column(self) -> Column:
        return self.runs[0].column

    @property
    def is_a_try(self) -> bool:
        """Whether the cell has one of the settings that a search tries."""
        return bool(self.column.tunes and not self.pick)

    @property
    def held_out_score(self) -> float:
        """The mean accuracy on held-out given labels, or NaN if none are held out."""
        return round(float(self.rows.validation_accuracy.astype(float).mean()), 4)

    @property
    def name(self) -> str:
        """The cell's column name, as the `--column` option takes it and the CSV files store it."""
        column = self.runs[0].name if self.runs else self.spec.column
        column = self.column.tunes if self.pick else column
        return f"{self.variant}: {column}" if self.variant else column

    def options_in(self, table: str) -> tuple[str, ...]:
        """The arguments by which `show` and `cell` find this cell in a table that shows it."""
        is_shared = table != self.runs[0].experiment  # then it may have several data sets
        dataset = ("--dataset", self.spec.dataset) if is_shared else ()
        return table, *dataset, "--eps", f"{self.spec.eps:g}", "--column", self.name

    @property
    def label(self) -> str:
        if self.pick:
            return self.runs[0].heading
        return self.runs[0].label if self.runs else label_of(self.spec)

    @property
    def class_names(self) -> tuple[str, ...]:
        """The data set's class names. Only a data set from a user's own file has any."""
        return dataset_named(self.spec.dataset).class_names

    @property
    def noise(self) -> str:
        """The display name of the cell's label noise, such as "random" or "cat→dog"."""
        names = self.class_names
        return noise_label(self.spec.noise, names) if names else self.spec.noise

    @property
    def accuracies(self) -> list[float]:
        """Each seed's accuracy. Diverged runs count, since omitting them would bias the mean."""
        return list(self.rows[self.measure])

    @property
    def by_seed(self) -> dict[int, float]:
        return dict(zip(self.rows.seed.tolist(), self.accuracies, strict=True))

    @property
    def worst_class(self) -> float:
        """The lowest accuracy of any class in any seed."""
        return float(self.rows.worst_class.min())

    def at_best_epoch(self) -> Self:
        return replace(self, variant=f"{self.variant}, best epoch", measure="best_accuracy")

    @property
    def diverged(self) -> int:
        return int((self.rows.status == "diverged").sum())

    @property
    def is_outdated(self) -> bool:
        """Whether any run of the cell was trained with an older version of the method's code."""
        return bool(self.rows.outdated.any())

    @property
    def source(self) -> str:
        sources = set(self.rows.source)
        return "mixed" if len(sources) > 1 else "".join(sources)

    @property
    def paper(self) -> float | None:
        spec = self.spec
        is_plain = (spec.selection == "lowest" or not spec.kept_share) and spec.model == "linear"
        if not self.printed or not is_plain or spec.loss or spec.select or spec.warmup:
            return None
        return self.printed.value(spec.eps, spec.column)

    @property
    def agreement(self) -> Agreement:
        if self.rows.empty:
            return "not run"
        if self.printed is None or self.paper is None or not all(run.stored for run in self.runs):
            return "not comparable"
        if self.measure != "test_accuracy" or not self.printed.followed_by(self.spec):
            return "not comparable"
        return judge(self.accuracies, self.paper, self.printed.runs)

    @property
    def is_judged(self) -> bool:
        return self.agreement not in ("not run", "not comparable")


def cells_of(runs: list[Run], frame: pd.DataFrame, reference: Reference) -> list[Cell]:
    """Group runs into cells. `frame` has a row for each of the `runs`, in their order."""
    cells = []
    for (variant, *_), rows in frame.groupby(["variant", "eps", "name"], sort=False):
        its_runs = [runs[index] for index in rows.index]
        spec, finished = its_runs[0].spec, rows[rows.source != ""]
        printed, scale = reference.printed_for(spec), reference.reduction(spec)
        cells.append(Cell(spec, variant, its_runs, finished, printed, scale, pick=its_runs[0].pick))
    return cells


AT_AN_END = " (edge)"


def searches(cells: Sequence[Cell]) -> list[list[Cell]]:
    """Group the cells that compete for one place in the table. An untuned cell is alone."""
    found: dict[tuple[str, float, str], list[Cell]] = defaultdict(list)
    for cell in cells:
        found[cell.variant, cell.spec.eps, cell.column.tunes or cell.column.name].append(cell)
    return list(found.values())


def winner(search: Sequence[Cell]) -> Cell | None:
    """The first cell with the best mean held-out score, or None until all have all their runs."""
    is_finished = all(len(cell.rows) == len(cell.runs) for cell in search)
    return max(search, key=lambda cell: cell.held_out_score) if is_finished else None


def picked(search: Sequence[Cell]) -> Cell:
    """The cell that stands for a search in tables and figures."""
    first = search[0]
    if not first.is_a_try:
        return first
    if not (best := winner(search)):
        return replace(first, rows=first.rows[:0], pick=NO_PICK)
    words = []
    for key, value in best.column.tried:
        tried: list[Any] = [dict(cell.column.tried).get(key) for cell in search]
        numbers = {each for each in tried if type(each) in (int, float)}
        is_at_an_end = len(numbers) > 1 and value in (min(numbers), max(numbers))
        words.append(f"{setting_text(key, value)}{AT_AN_END * is_at_an_end}")
    return replace(best, pick=", ".join(words))


@dataclass
class Evidence:
    name: str
    experiment: Experiment
    store: Store
    reference: Reference
    config_arguments: Sequence[str] = ()
    """The command-line arguments, such as `--config-file`, that locate a user's experiment."""
    search: Self | None = None
    """The experiment that picks this one's settings on `tune_seeds`."""
    not_run: Sequence[Run] = ()
    """The runs that `finished` has left out."""

    @cached_property
    def runs(self) -> list[Run]:
        if not isinstance(self.experiment, NetworkExperiment):
            return []
        searched = self.search.cells if self.search else []
        picks = {(cell.variant, cell.spec.eps, cell.column.name): cell.pick for cell in searched}
        runs = (run for grid in self.experiment.grids for run in runs_in(self.name, grid, picks))
        return [self.store.with_record(run) for run in runs]

    @cached_property
    def trial_sets(self) -> list[TrialSet]:
        if not isinstance(self.experiment, ConvexExperiment):
            return []
        return [self.store.trial_set(self.name, grid) for grid in self.experiment.grids]

    @property
    def jobs(self) -> list[Run | TrialSet]:
        """The experiment's network runs, or its sets of convex trials. Each gives one record."""
        return [*self.runs, *self.trial_sets]

    @property
    def complete(self) -> bool:
        return all(job.source for job in self.jobs)

    def finished(self) -> Self:
        """The same evidence without the network runs that have no record."""
        if self.complete:
            return self
        narrower = replace(self, not_run=[run for run in self.runs if not run.source])
        narrower.runs = [run for run in self.runs if run.source]
        return narrower

    @cached_property
    def frame(self) -> pd.DataFrame:
        """A data frame with a row for each run or trial."""
        if self.trial_sets:
            return pd.concat(map(trial_frame, self.trial_sets), ignore_index=True)
        return network_frame(self.runs)

    @cached_property
    def searches(self) -> list[list[Cell]]:
        return searches(cells_of(self.runs, self.frame, self.reference)) if self.runs else []

    @cached_property
    def cells(self) -> list[Cell]:
        """The table's cells. A tuned column has only that of its best settings."""
        return list(map(picked, self.searches))

    @property
    def tried_cells(self) -> list[Cell]:
        """The cells of all settings that the tuned columns tried."""
        return [cell for search in self.searches for cell in search if cell.is_a_try]

    @property
    def stale_records(self) -> list[Path]:
        """The experiment's local record files whose code, data or settings are out of date."""
        files = set((self.store.workspace.runs / self.name).glob("*/*.json"))
        current = (each.file for run in self.runs for each in self.store.local_records(run.spec))
        return sorted(files.difference(current)) if files else []

    @property
    def data_summaries(self) -> list[str]:
        """A short description of each user-supplied data file that the experiment reads."""
        of_networks = (dataset_named(run.spec.dataset).summary for run in self.runs)
        grids = (each.grid for each in self.trial_sets)
        of_trials = (table_named(grid.dataset).summary for grid in grids if grid.dataset)
        return list(dict.fromkeys(filter(None, [*of_networks, *of_trials])))

    @property
    def to_compute(self) -> list[str]:
        """The arguments that make `robust-sgd reproduce` compute the missing runs."""
        if not self.experiment.costly:
            return [self.name]
        some_published = any(run.source == "published" for run in self.runs)
        return [self.name, "--train-missing" if some_published else "--retrain"]

    def leaves_out(self, run: Run) -> bool:
        """Whether the run is a costly one of a variation's original, which only that trains."""
        return self.experiment.is_original(run.grid) and self.experiment.costly

    def training_command(self, run: Run) -> str:
        """The shell command that trains this run and its like, from the working folder."""
        words = [*self.to_compute, *self.config_arguments]
        if (variation := self.experiment.variation) and self.leaves_out(run):
            config = ["--config-file", str(variation.of)] if variation.of else []
            words = [variation.varies, "--train-missing", *config, *self.config_arguments[2:]]
        return shlex.join(["robust-sgd", "reproduce", *words])
