"""An experiment with its runs: all that a table may read."""

from dataclasses import dataclass
from functools import cached_property

from robust_sgd.study.experiments import ConvexExperiment, Experiment, NetworkExperiment
from robust_sgd.study.store import Batch, Run, find_batches, find_runs


@dataclass
class Evidence:
    name: str
    experiment: Experiment
    command: str
    """The command that trains its missing runs."""

    @cached_property
    def runs(self) -> list[Run]:
        if isinstance(self.experiment, NetworkExperiment):
            return find_runs(self.name, self.experiment)
        return []

    @cached_property
    def batches(self) -> list[Batch]:
        if isinstance(self.experiment, ConvexExperiment):
            return find_batches(self.name, self.experiment)
        return []

    @property
    def parts(self) -> list[Run | Batch]:
        """Whichever it has. Each is one job and one record."""
        return [*self.runs, *self.batches]
