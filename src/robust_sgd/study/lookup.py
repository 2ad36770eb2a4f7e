"""Find the cell and the runs that a user names."""

from contextlib import suppress

from robust_sgd.errors import UserError
from robust_sgd.study.catalogue import Result
from robust_sgd.study.cells import Cell, cells_of
from robust_sgd.study.plan import Plan
from robust_sgd.study.specs import canonical_column
from robust_sgd.study.store import Run


def network_cells(plan: Plan) -> list[Cell]:
    result = plan.wanted[0]
    if len(plan.wanted) == 1 and isinstance(result, Result) and len(result.experiments) == 1:
        evidence = [plan.evidence[name] for name in result.reads]
        if evidence[0].runs:
            return (result.tabulate(evidence).cells if result.typeset else None) or cells_of(
                evidence[0].runs
            )
    tables = [name for name, each in plan.tables.items() if each.typeset]
    raise UserError(f"Name one table of network runs, such as {', '.join(tables)}.")


def canonical_label(text: str) -> str:
    variant, colon, column = text.lower().rpartition(":")
    with suppress(ValueError):
        column = canonical_column(column)
    return f"{variant.strip()}: {column}" if colon else column


def find_cell(plan: Plan, eps: str, column: str, dataset: str | None) -> Cell:
    """Without `dataset`, the table's first."""
    cells = [cell for cell in network_cells(plan) if cell.runs]
    name = dataset.lower().replace("-", "") if dataset else cells[0].dataset
    with suppress(ValueError):
        for cell in cells:
            if (cell.dataset, cell.eps, cell.label.lower()) == (
                name,
                float(eps),
                canonical_label(column),
            ):
                return cell
    columns: dict[str, list[str]] = {}
    several = len({cell.dataset for cell in cells}) > 1 or name != cells[0].dataset
    for cell in cells:
        row = f"--dataset {cell.dataset} " * several + f"--eps {cell.eps:g}"
        columns.setdefault(row, []).append(repr(cell.label) if cell.variant else cell.label)
    listed = "".join(f"\n  {row} --column {' | '.join(names)}" for row, names in columns.items())
    raise UserError(
        f"{plan.wanted[0].name} has no cell at eps {eps}, column {column}. It has:{listed}"
    )


def runs_of_seed(cell: Cell, seed: int | None) -> list[Run]:
    if runs := [run for run in cell.runs if seed in (None, run.spec.seed)]:
        return runs
    seeds = ", ".join(str(run.spec.seed) for run in cell.runs)
    raise UserError(f"This cell has no seed {seed}. It has {seeds}.")
