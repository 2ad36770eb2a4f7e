"""The controls, each beside the cell of Table 2 or 3 that it varies."""

from robust_sgd.names import column_name
from robust_sgd.study.cells import Cell, cells_of
from robust_sgd.study.evidence import Evidence
from robust_sgd.study.tables.networks import basis, caveats, our_value, tidy_cells
from robust_sgd.study.tables.table import Table
from robust_sgd.study.tables.typesetting import Sheet

NOTES = [
    "Test accuracy in percent: mean ± half its 95% t interval, after the last epoch unless it says "
    "best epoch.",
    "The best epoch is picked on the test set, so it bounds what early stopping could give.",
    "Unchanged and paper values are for the same noise, rate and method in Tables 2 and 3.",
]


def controls(evidence: Evidence, *tables: Evidence) -> Table:
    cells = cells_of(evidence.runs)
    watched = [cell for cell in cells if cell.runs[0].spec.evaluate_every_epoch]
    cells += [cell.at_best_epoch() for cell in watched]
    plain = {place(cell): cell for each in tables for cell in cells_of(each.runs)}
    blocks: dict[str, list[list[str]]] = {}
    for cell in cells:
        blocks.setdefault(cell.runs[0].grid.variant, []).append(
            [
                cell.variant,
                column_name(cell.column).replace("MKL-SGD", "Keep"),
                f"{cell.noise}, {cell.eps:g}",
                our_value(cell),
                basis(cell),
                our_value(plain[place(cell)]) if place(cell) in plain else "",
                "" if cell.paper is None else f"{cell.paper:.2f}",
            ]
        )
    header = ["Control", "Method", "Noise, ε", "Ours", "Records", "Ours, unchanged", "Paper"]
    sheet = Sheet(header, list(blocks.values()), NOTES + caveats(evidence))
    return Table(tidy_cells(cells), sheet, cells)


def place(cell: Cell) -> tuple[str, float, str]:
    return cell.noise, cell.eps, cell.column
