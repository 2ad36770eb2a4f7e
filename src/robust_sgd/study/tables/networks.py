"""The tables of network runs."""

import math
from collections import defaultdict
from collections.abc import Callable

import pandas as pd

from robust_sgd.names import DATASETS, column_name
from robust_sgd.study.cells import Cell, cells_of
from robust_sgd.study.evidence import Evidence
from robust_sgd.study.reference import paper, reduction
from robust_sgd.study.store import Run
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
    return Table(tidy_cells(cells), accuracy_sheet(cells, notes), cells)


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
    notes.append(TABLE1_FOOTNOTE)
    return Table(tidy_cells(cells), accuracy_sheet(cells, notes), cells)


def curves(*evidence: Evidence) -> Table:
    """Means over seeds by epoch. From the epoch in which a run diverged, they are left empty.

    Each data set is shown from the first experiment that has curves of it, so a reduced one stands
    in only until the full one has run.
    """
    watched = [[run for run in each.runs if run.spec.evaluate_every_epoch] for each in evidence]
    shown: dict[str, int] = {}
    for place in sorted(range(len(watched)), key=lambda i: not any(r.record for r in watched[i])):
        for run in watched[place]:
            shown.setdefault(run.spec.dataset, place)
    rows = []
    for place in sorted(set(shown.values())):
        for cell in cells_of(watched[place]):
            spec, absent = cell.runs[0].spec, missing_note(evidence[place], watched[place])
            marks = {"diverged": cell.diverged, "source": cell.source, "scale": reduction(spec)}
            for metric in CURVES:
                by_seed = [record.metrics.curves[metric] for record in cell.records]
                for epoch in range(spec.epochs):
                    values = [value_at(curve, epoch) for curve in by_seed]
                    point = {"metric": metric, "epoch": epoch + 1} | estimate(values)
                    rows.append(position(cell) | point | marks | {"note": absent})
    return Table(pd.DataFrame(rows))


def learning_rates(evidence: Evidence) -> Table:
    """With the extremes over seeds, since a run that dies makes an interval meaningless."""
    rows = [
        position(cell)
        | {"model": spec.model, "learning_rate": spec.learning_rate, "keep": cell.column}
        | estimate(cell.accuracies)
        | {
            "lowest": min(cell.accuracies, default=None),
            "highest": max(cell.accuracies, default=None),
        }
        | {"diverged": cell.diverged, "source": cell.source, "scale": reduction(spec)}
        | {"note": missing_note(evidence, evidence.runs)}
        for cell in cells_of(evidence.runs)
        for spec in [cell.runs[0].spec]
    ]
    return Table(pd.DataFrame(rows))


def value_at(curve: list[float | None], epoch: int) -> float:
    value = curve[epoch] if epoch < len(curve) else None
    return math.nan if value is None else value


def missing_note(evidence: Evidence, runs: list[Run]) -> str:
    missing = sum(run.record is None for run in runs)
    count = f"{missing} of {len(runs)} runs of {evidence.name}"
    return f"{count} are not run. To train them: {evidence.command}" if missing else ""


def caveats(evidence: Evidence) -> list[str]:
    marks = dict.fromkeys(reduction(run.spec) for run in evidence.runs)
    return list(filter(None, [*marks, missing_note(evidence, evidence.runs)]))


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

    header, rows = arranged(cells)
    blocks = [
        [
            [name * (line == "ours"), line, *(text(cell) if cell else "" for cell in row)]
            for line, text in lines.items()
        ]
        for name, row in rows.items()
    ]
    return Sheet(["ε", "", *header], blocks, legend + notes)


def arranged(cells: list[Cell]) -> tuple[list[str], dict[str, list[Cell | None]]]:
    """As in the paper: a column for each method, and a row for each noise rate and variant."""
    side_by_side = len({cell.dataset for cell in cells if not cell.variant}) > 1
    rows: dict[str, dict[str, Cell]] = defaultdict(dict)
    for cell in cells:
        column = f"{DATASETS[cell.dataset]} " * side_by_side + column_name(cell.column)
        rows[f"{cell.eps:g}" + f", {cell.variant}" * bool(cell.variant)][column] = cell
    header = list(dict.fromkeys(column for row in rows.values() for column in row))
    return header, {name: list(map(row.get, header)) for name, row in rows.items()}
