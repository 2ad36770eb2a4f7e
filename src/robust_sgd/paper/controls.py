"""Our controls on MNIST: a referee's first objections, each answered by one change."""

import statistics

from robust_sgd.analysis.agreement import judge
from robust_sgd.analysis.cells import Cell
from robust_sgd.analysis.claims import claim
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.findings import Finding, equivalent, fact, gain
from robust_sgd.analysis.frames import by_seed, runs_where
from robust_sgd.analysis.network_tables import (
    basis,
    caveats,
    cells_with_curves,
    our_value,
    paper_value,
    reading_notes,
    tidy_cells,
)
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.tables import Sheet, Table
from robust_sgd.paper.comparisons import accuracy
from robust_sgd.paper.printed import OURS, printed_table
from robust_sgd.study.columns import label_of

COLLAPSED = 20
HEADER = ["Control", "Method", "Noise, ε", "Ours", "Records", "Ours, unchanged", "Paper"]
NOTES = [
    "Test accuracy in percent: mean ± half its 95% t interval, after the last epoch unless it says "
    "best epoch.",
    "The best epoch is picked on the test set, so it bounds what early stopping could give.",
    "Unchanged and paper values are for the same noise, rate and method in Tables 2 and 3.",
]


def control_table(controls: Evidence, *tables: Evidence) -> Table:
    """Each control beside the cell of Table 2 or 3 that it varies."""

    def place(cell: Cell) -> tuple[str, float, str]:
        return cell.spec.noise, cell.spec.eps, cell.spec.column

    cells = controls.cells + [cell.at_best_epoch() for cell in cells_with_curves(controls)]
    unchanged = {place(cell): our_value(cell) for table in tables for cell in table.cells}
    blocks: dict[str, list[list[str]]] = {}
    for cell in cells:
        spec = cell.spec
        labels = [cell.variant, label_of(spec), f"{spec.noise}, {spec.eps:g}"]
        values = [our_value(cell), basis(cell), unchanged.get(place(cell), ""), paper_value(cell)]
        blocks.setdefault(cell.runs[0].grid.variant, []).append(labels + values)
    sheet = Sheet(HEADER, list(blocks.values()), NOTES + reading_notes(cells) + caveats(controls))
    return Table(tidy_cells(cells), sheet, cells)


@claim("control-clean-labels", OURS, "On clean labels, selection costs accuracy.", "controls")
def clean_labels(controls: Evidence) -> Finding:
    sgd, most, half = (accuracy(controls, eps=0, column=name) for name in ("sgd", "0.7", "0.5"))
    cases = [gain("keep 0.7", sgd, most), gain("keep 0.5", sgd, half)]
    remark = f"Keeping 0.5, {(half < COLLAPSED).sum()} of {len(half)} runs end below {COLLAPSED}%."
    return Finding(cases, "Points lost against SGD", remark)


@claim(
    "control-random-half",
    OURS,
    "The gain comes from selection, not from a smaller batch.",
    "controls",
    "table2",
)
def random_half(controls: Evidence, table: Evidence) -> Finding:
    lowest = accuracy(table, eps=0.4, column="0.5")
    random = accuracy(controls, eps=0.4, column="0.5", selection="random")
    return Finding(
        [gain("ε = 0.4", lowest, random)], "Points of the lowest half over a random half"
    )


@claim(
    "control-early-stopping",
    OURS,
    "MKL-SGD beats SGD that is stopped at its best epoch.",
    "controls",
)
def early_stopping(controls: Evidence) -> Finding:
    runs = runs_where(controls.frame, eps=0.4, evaluate_every_epoch=True)
    stopped = by_seed(runs_where(runs, column="sgd"), "best_accuracy")
    mkl = runs_where(runs, column="0.5")
    cases = [
        gain("at its last epoch", by_seed(mkl, "test_accuracy"), stopped),
        gain("at its own best", by_seed(mkl, "best_accuracy"), stopped),
    ]
    return Finding(cases, "Points of keep 0.5 over SGD's best epoch on the test set, at ε = 0.4")


@claim(
    "control-engines",
    OURS,
    "The two engines agree over whole runs.",
    "controls-engines",
    "table2",
    partial=True,
)
def engines(on_torch: Evidence, table: Evidence) -> Finding:
    """The cell and the margin were fixed before its runs on the torch engine."""
    torch, fused = (accuracy(each, eps=0.2, column="0.6") for each in (on_torch, table))
    case = equivalent("keep 0.6 at ε = 0.2", torch, fused, margin=0.5)
    remark = "To agree, the gap must be shown to lie within 0.5 points (two one-sided tests, 5%)."
    return Finding([case], "Points of the torch engine over the fused one", remark)


@claim(
    "control-collapse",
    OURS,
    "On clean labels, keep 0.5 collapses on either engine.",
    "controls",
    "controls-engines",
    partial=True,
)
def collapse(*experiments: Evidence) -> Finding:
    cases, counts = [], []
    for evidence in experiments:
        runs = runs_where(evidence.frame, eps=0, column="0.5")
        engine = runs.engine.iloc[0]
        collapsed = runs.test_accuracy < COLLAPSED
        cases.append(fact(engine, collapsed.any()))
        counts.append(f"{collapsed.sum()} of {len(runs)} on the {engine} engine")
    return Finding(cases, f"Some run ends below {COLLAPSED}%", f"They are {' and '.join(counts)}.")


@claim(
    "control-dropout", OURS, "Table 3's last row was made without dropout.", "controls", "table3"
)
def dropout(controls: Evidence, table: Evidence) -> Finding:
    printed = printed_table("table3")
    cases, gaps_without, usual_gaps = [], [], []
    for column, value in zip(printed.columns, printed.rows[0.4], strict=True):
        without = accuracy(controls, eps=0.4, column=column, dropout=0)
        cases.append(fact(column, judge(list(without), value, printed.runs) != "differs"))
        gaps_without.append(abs(without.mean() - value))
        usual_gaps.append(abs(accuracy(table, eps=0.4, column=column).mean() - value))
    within = sum(case.outcome == "for" for case in cases)
    return Finding(
        cases,
        remark=f"If we remove dropout, the mean gap to the last row falls from "
        f"{statistics.fmean(usual_gaps):.1f} to {statistics.fmean(gaps_without):.1f} points, and "
        f"{within} of {len(cases)} cells are within tolerance.",
    )


RESULTS = [
    Result(
        "controls",
        control_table,
        typeset=True,
        experiments=("controls",),
        also=("table2", "table3"),
    )
]
CLAIMS = [clean_labels, random_half, early_stopping, engines, collapse, dropout]
