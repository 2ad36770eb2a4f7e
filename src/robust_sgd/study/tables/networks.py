"""The tables of network runs."""

import math
from collections import defaultdict
from collections.abc import Callable

import pandas as pd

from robust_sgd.names import DATASETS, column_name
from robust_sgd.study.cells import Cell, cells_of
from robust_sgd.study.reference import paper, reduction
from robust_sgd.study.store import Evidence, Run
from robust_sgd.study.tables.table import Table
from robust_sgd.study.tables.typesetting import Sheet
from robust_sgd.study.verdicts import interval

CURVES = ("train_loss", "test_loss", "test_accuracy")
TABLE1_FOOTNOTE = (
    "Our MKL-SGD column keeps 0.6 of each batch, as the paper's caption (k = 5/3) says. The "
    "paper's MNIST entries come from other columns: 95.76, 95.96 and 94.20 are Table 2's 0.5 "
    "column, and 96.49 appears only in Table 3, under random noise."
)


def accuracies(*evidence: Evidence) -> Table:
    cells = [cell for each in evidence for cell in cells_of(each.runs)]
    notes = [note for each in evidence for note in caveats(each)]
    return Table(tidy_cells(cells), accuracy_sheet(cells, notes))


def summary(*evidence: Evidence) -> Table:
    """Table 1, which selects from the other tables' runs."""
    runs: dict[tuple[str, str, float, str], list[Run]] = defaultdict(list)
    for each in evidence:
        for run in each.runs:
            runs[run.spec.dataset, run.spec.noise, run.spec.eps, run.spec.column].append(run)
    cells = [
        Cell(*key, runs[key], printed)
        for printed in paper()["table1"]
        for eps in printed.rows
        for column in printed.columns
        for key in [(printed.dataset, printed.noise, eps, column)]
    ]
    notes = [note for each in evidence for note in caveats(each)]
    notes += [TABLE1_FOOTNOTE, "The workflow has no CIFAR-10 experiment."]
    return Table(tidy_cells(cells), accuracy_sheet(cells, notes))


def curves(*evidence: Evidence) -> Table:
    """Means over seeds by epoch. From the epoch in which a run diverged, they are left empty."""
    rows = []
    for each in evidence:
        for cell in cells_of(each.runs):
            shared = {
                "diverged": cell.diverged,
                "source": cell.source,
                "note": " ".join(caveats(each)),
            }
            for metric in CURVES:
                by_seed = [record.metrics.curves[metric] for record in cell.records]
                for epoch in range(cell.runs[0].spec.epochs):
                    values = [value_at(curve, epoch) for curve in by_seed]
                    point = {"metric": metric, "epoch": epoch + 1}
                    rows.append(position(cell) | point | estimate(values) | shared)
    return Table(pd.DataFrame(rows))


def value_at(curve: list[float | None], epoch: int) -> float:
    value = curve[epoch] if epoch < len(curve) else None
    return math.nan if value is None else value


def caveats(evidence: Evidence) -> list[str]:
    notes = list(dict.fromkeys(map(reduction, evidence.experiment.grids)))
    if missing := sum(run.record is None for run in evidence.runs):
        count = f"{missing} of {len(evidence.runs)} runs of {evidence.name}"
        notes.append(f"{count} are not run. To train them: {evidence.command}")
    return list(filter(None, notes))


def position(cell: Cell) -> dict[str, object]:
    return {"dataset": cell.dataset, "noise": cell.noise, "eps": cell.eps, "column": cell.label}


def estimate(values: list[float]) -> dict[str, object]:
    mean, low, high = (round(value, 4) for value in interval(values))
    return {"n": len(values), "mean": mean, "ci_low": low, "ci_high": high}


def tidy_cells(cells: list[Cell]) -> pd.DataFrame:
    return pd.DataFrame(
        position(cell)
        | estimate(cell.accuracies)
        | {"paper": cell.paper, "verdict": cell.verdict, "source": cell.source}
        for cell in cells
    )


def our_value(cell: Cell) -> str:
    if not cell.records:
        return "not run"
    mean, _, high = interval(cell.accuracies)
    text = f"{mean:.2f}" if math.isnan(high) else f"{mean:.2f} ± {high - mean:.2f}"
    return text + (f" ({cell.diverged} diverged)" if cell.diverged else "")


def basis(cell: Cell) -> str:
    return f"{len(cell.records)} {cell.source}" if cell.records else ""


def accuracy_sheet(cells: list[Cell], notes: list[str]) -> Sheet:
    """As in the paper: a row for each noise rate, a column for each method."""
    lines: dict[str, Callable[[Cell], str]] = {"ours": our_value}
    legend = ["Test accuracy in percent after the last epoch: mean ± half its 95% t interval."]
    if any(cell.paper is not None for cell in cells):
        lines["paper"] = lambda cell: "" if cell.paper is None else f"{cell.paper:.2f}"
        lines["verdict"] = lambda cell: cell.verdict
    else:
        legend.append("The paper has no such cells, so every verdict is not comparable.")
    bases = {basis(cell) for cell in cells} - {""}
    if len(bases) > 1:
        lines["records"] = basis
    elif bases:
        legend.append(f"Each of our values rests on {bases.pop()} records, one a seed.")

    rows = defaultdict(list)
    for cell in cells:
        rows[cell.eps].append(cell)
    several = len({cell.dataset for cell in cells}) > 1
    header = [
        f"{DATASETS[cell.dataset]} " * several + column_name(cell.column)
        for cell in rows[cells[0].eps]
    ]
    blocks = [
        [[f"{eps:g}" * (name == "ours"), name, *map(text, row)] for name, text in lines.items()]
        for eps, row in rows.items()
    ]
    return Sheet(["ε", "", *header], blocks, legend + notes)
