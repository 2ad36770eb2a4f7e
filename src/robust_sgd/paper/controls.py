"""The controls of the replication: a referee's first objections, each answered by one change."""

import pandas as pd

from robust_sgd.analysis import network_tables
from robust_sgd.analysis.agreement import judge
from robust_sgd.analysis.claims import Case, gain, observed
from robust_sgd.analysis.comparisons import COLLAPSED, accuracy, picks_of_other_seeds
from robust_sgd.analysis.evidence import Cell, Evidence
from robust_sgd.analysis.frames import by_seed, runs_where
from robust_sgd.analysis.network_tables import Line, cells_with_curves, our_value
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.tables import Table
from robust_sgd.paper.aprox import STRICTER, problems, wider_on_each_seed
from robust_sgd.paper.printed import printed_table
from robust_sgd.study.columns import label_of


def control_table(controls: Evidence, *tables: Evidence) -> Table:
    """Tabulate each control experiment beside the same cell of Table 2 or 3 without the change."""

    def place(cell: Cell) -> tuple[str, float, str]:
        return cell.spec.noise, cell.spec.eps, cell.spec.column

    cells = controls.cells + [cell.at_best_epoch() for cell in cells_with_curves(controls)]
    unchanged = {place(cell): our_value(cell) for table in tables for cell in table.cells}
    columns: dict[str, Line] = {
        "Control": lambda cell: cell.variant,
        "Method": lambda cell: label_of(cell.spec),
        "Noise, ε": lambda cell: f"{cell.spec.noise}, {cell.spec.eps:g}",
        "Ours": our_value,
        "Records": network_tables.basis,
        "Ours, unchanged": lambda cell: unchanged.get(place(cell), ""),
        "Paper": network_tables.paper_value,
    }
    return network_tables.cell_table(controls, columns, cells, row_for_each=True)


def best_epoch(figure: Evidence) -> list[Case]:
    def at_fair_epoch(column: str) -> pd.Series:
        runs = runs_where(figure.frame, column=column)
        by_epoch = pd.DataFrame(list(runs.curves.str["test_accuracy"]), runs.index, dtype=float)
        picks = picks_of_other_seeds(by_epoch)
        values = pd.Series({run: by_epoch.loc[run, epoch] for run, epoch in picks.items()})
        return by_seed(runs.loc[values.index].assign(at_fair_epoch=values), "at_fair_epoch")

    peaks = (accuracy(figure, "best_accuracy", column=column) for column in ("0.5", "sgd"))
    return [
        gain("each run at its own best epoch", *peaks),
        gain("at the best epoch of the other seeds", at_fair_epoch("0.5"), at_fair_epoch("sgd")),
    ]


def collapse(*experiments: Evidence) -> list[Case]:
    cases = []
    for runs in (runs_where(each.frame, eps=0, column="0.5") for each in experiments):
        ends = by_seed(runs, "test_accuracy")
        count = (ends < COLLAPSED).sum()
        cases.append(observed(runs.engine.iloc[0], count, count, ends))
    return cases


def dropout(controls: Evidence) -> list[Case]:
    printed, cases = printed_table("table3"), []
    for column, value in zip(printed.columns, printed.rows[0.4], strict=True):
        ours = accuracy(controls, eps=0.4, column=column, dropout=0)
        agrees = judge(list(ours), value, printed.runs) != "differs"
        cases.append(observed(column, agrees, ours.mean() - value, ours))
    return cases


def with_a_stricter_target(experiment: Evidence) -> list[Case]:
    return [wider_on_each_seed(*each) for each in problems(experiment) if each[0] in STRICTER]


RESULTS = [Result.of("controls", control_table, typeset=True, also=("table2", "table3"))]
