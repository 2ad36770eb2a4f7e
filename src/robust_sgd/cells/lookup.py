"""Find the table cell and the runs that a user names on the command line."""

from contextlib import suppress
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

from robust_sgd.analysis.cells import Cell
from robust_sgd.common.errors import UserError
from robust_sgd.inputs.files import without_digest
from robust_sgd.study.columns import canonical_column_name
from robust_sgd.study.runs import Run
from robust_sgd.study.variations import is_original
from robust_sgd.workflow.plan import Plan


def network_cells(plan: Plan) -> list[Cell]:
    catalogue = plan.catalogue
    result = catalogue.results.get(plan.wanted[0].name)
    if result and len(plan.wanted) == len(result.experiments) == 1:
        evidence = plan.evidence[result.experiments[0]]
        if evidence.runs:
            # A typeset table may pick its cells from several experiments, or add some.
            shown = catalogue.tabulate(result).cells if result.typeset else None
            return [cell for cell in shown or evidence.cells if cell.runs] + evidence.tried_cells
    tables = [name for name, each in catalogue.results.items() if each.typeset]
    raise UserError(f"Name one table of network runs, such as {', '.join(tables)}.")


def canonical_cell_name(text: str) -> str:
    variant, colon, column = text.lower().rpartition(":")
    column = canonical_column_name(column)
    return f"{variant.strip()}: {column}" if colon else column


def plain(dataset: str) -> str:
    return without_digest(dataset).lower().replace("-", "")


def find_cell(plan: Plan, eps: str, column: str, dataset: str | None) -> Cell:
    """The table's cell at this noise rate, column and data set (by default, the table's first)."""
    cells = network_cells(plan)
    if variation := plan.evidence[cells[0].runs[0].experiment].experiment.variation:
        cells.sort(key=lambda cell: is_original(cell.variant))
        if not any(cell.name.lower() == canonical_cell_name(column) for cell in cells):
            column = f"{variation.label}{',' if ':' in column else ':'} {column}"
    datasets = list(dict.fromkeys(cell.spec.dataset for cell in cells))
    asked = datasets[0]
    if dataset:
        typed = plain(Path(dataset).stem)
        asked = next((each for each in datasets if plain(each) == typed), dataset)
    with suppress(ValueError):
        place = asked, float(eps), canonical_cell_name(column)
        for cell in cells:
            if (cell.spec.dataset, cell.spec.eps, cell.name.lower()) == place:
                return cell
    name, options = plan.wanted[0].name, options_of(cells, asked)
    raise UserError(f"{name} has no cell at eps {eps}, column {column}. It has:{options}")


def options_of(cells: list[Cell], assumed_dataset: str) -> str:
    """List the command-line options that name each of the cells, with a line for each table row."""
    columns: dict[str, list[str]] = {}
    for cell in cells:
        row = f"--eps {cell.spec.eps:g}"
        if any(each.spec.dataset != assumed_dataset for each in cells):
            row = f"--dataset {cell.spec.dataset} {row}"
        columns.setdefault(row, []).append(repr(cell.name) if cell.variant else cell.name)
    return "".join(f"\n  {row} --column {' | '.join(names)}" for row, names in columns.items())


def runs_of_seeds(cell: Cell, wanted: int) -> list[Run]:
    """Return `wanted` runs of a table cell, each with a different seed. The cell's existing runs
    come first. If there are too few, untrained runs with the lowest unused seeds are added."""
    first, known = cell.runs[0], {run.spec.seed for run in cell.runs}
    new = islice((seed for seed in count() if seed not in known), max(0, wanted - len(known)))
    specs = (first.spec.model_copy(update={"seed": seed}) for seed in new)
    return [*cell.runs[:wanted], *(replace(first, spec=spec, stored=None) for spec in specs)]


def runs_of_seed(cell: Cell, seed: int | None) -> list[Run]:
    if runs := [run for run in cell.runs if seed in (None, run.spec.seed)]:
        return runs
    seeds = ", ".join(str(run.spec.seed) for run in cell.runs)
    raise UserError(f"This cell has no seed {seed}. It has {seeds}.")
