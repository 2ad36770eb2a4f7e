"""A cell of an accuracy table: the records of one rate and one column, beside the paper's value."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Self

from robust_sgd.study.records import Record
from robust_sgd.study.reference import Printed, printed_for
from robust_sgd.study.store import Run
from robust_sgd.study.verdicts import Verdict, judge


@dataclass(frozen=True)
class Cell:
    dataset: str
    noise: str
    eps: float
    column: str
    runs: list[Run]
    printed: Printed | None
    variant: str = ""
    best_epoch: bool = False
    """Whether each run counts with its best test accuracy, not its last."""

    @property
    def label(self) -> str:
        """Its `column` in a tidy table."""
        return f"{self.variant}: {self.column}" if self.variant else self.column

    @property
    def records(self) -> list[Record]:
        return [run.record for run in self.runs if run.record]

    @property
    def accuracies(self) -> list[float]:
        """Diverged runs count too: leaving them out would flatter the method."""
        return list(map(self.accuracy, self.records))

    def accuracy(self, record: Record) -> float:
        if self.best_epoch:
            return max(value or 0 for value in record.metrics.curves["test_accuracy"])
        return record.metrics.test_accuracy

    def at_best_epoch(self) -> Self:
        return replace(self, variant=f"{self.variant}, best epoch", best_epoch=True)

    @property
    def diverged(self) -> int:
        return sum(record.status == "diverged" for record in self.records)

    @property
    def source(self) -> str:
        sources = {run.source for run in self.runs if run.source}
        return "mixed" if len(sources) > 1 else "".join(sources)

    @property
    def paper(self) -> float | None:
        return self.printed.value(self.eps, self.column) if self.printed else None

    @property
    def verdict(self) -> Verdict:
        if not self.records:
            return "not run"
        same = self.printed and self.printed.followed_by(self.runs[0].spec) and not self.best_epoch
        if not (self.printed and same) or self.paper is None:
            return "not comparable"
        return judge(self.accuracies, self.paper, self.printed.runs)


def cells_of(runs: list[Run]) -> list[Cell]:
    grouped = defaultdict(list)
    for run in runs:
        grouped[run.grid.variant, run.spec.eps, run.spec.column].append(run)
    return [
        Cell(spec.dataset, spec.noise, eps, column, its_runs, printed_for(spec), variant)
        for (variant, eps, column), its_runs in grouped.items()
        for spec in [its_runs[0].spec]
    ]
