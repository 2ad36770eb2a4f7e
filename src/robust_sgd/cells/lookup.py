"""Find the table cell and the runs that a user names on the command line."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import Any

from robust_sgd.analysis.evidence import Cell
from robust_sgd.cells.points import same
from robust_sgd.common.messages import UserError
from robust_sgd.inputs.files import without_digest
from robust_sgd.study.columns import canonical_column_name
from robust_sgd.study.runs import Run
from robust_sgd.workflow.plan import Plan


def network_cells(plan: Plan) -> list[Cell]:
    catalogue = plan.catalogue
    result = catalogue.results.get(plan.wanted[0].name)
    if result and len(plan.wanted) == 1:
        evidence = [plan.evidence[name] for name in result.experiments]
        datasets = {each.runs[0].spec.dataset for each in evidence if each.runs}
        if 0 < len(datasets) == len(evidence):  # or the options would not tell its cells apart
            # A typeset table may pick its cells from several experiments, or add some.
            shown = catalogue.tabulate(result).cells if result.typeset else None
            cells = shown or [c for each in evidence for c in each.cells if result.shows(c.spec)]
            tried = (evidence[0].search or evidence[0]).tried_cells
            return [cell for cell in cells if cell.runs] + tried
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
    experiment = plan.evidence[cells[0].runs[0].experiment].experiment
    if variation := experiment.variation:
        cells.sort(key=lambda cell: experiment.is_original(cell.runs[0].grid))
        if not any(cell.name.lower() == canonical_cell_name(column) for cell in cells):
            column = f"{variation.label}{',' if ':' in column else ':'} {column}"
    datasets = list(dict.fromkeys(cell.spec.dataset for cell in cells))
    asked = datasets[0]
    if dataset:
        typed = plain(Path(dataset).stem)
        asked = next((each for each in datasets if plain(each) == typed), dataset)
    for cell in cells:
        is_in_row = cell.spec.dataset == asked and same(eps, cell.spec.eps, 0)
        in_the_config = f"{cell.runs[0].grid.label()}: {cell.runs[0].name}".lower()
        if is_in_row and canonical_cell_name(column) in (cell.name.lower(), in_the_config):
            return cell
    name, options = plan.wanted[0].name, cell_list(cells)
    raise UserError(f"{name} has no cell at eps {eps}, column {column}. It has:{options}")


def cell_options(cells: list[Cell]) -> list[str]:
    """The command-line options that name each of the cells, with a line for each table row."""
    columns, names_data = dict[str, list[str]](), len({cell.spec.dataset for cell in cells}) > 1
    for cell in cells:
        row = f"--dataset {cell.spec.dataset} " * names_data + f"--eps {cell.spec.eps:g}"
        columns.setdefault(row, []).append(shlex.quote(cell.name))
    return [f"{row} --column {' | '.join(names)}" for row, names in columns.items()]


def cell_list(cells: list[Cell]) -> str:
    return "".join(f"\n  {line}" for line in cell_options(cells))


def runs_to_train(
    plan: Plan, rates: list[str], columns: list[str], seeds: list[int]
) -> tuple[list[Run], list[Run]]:
    """Return the table's runs that match, in the order of training, and the missing ones of them.

    An empty list matches all. A single run that is named in full is missing unless it is local.
    """
    if len(rates) == len(columns) == len(seeds) == 1:
        runs = runs_of_seed(find_cell(plan, rates[0], columns[0], None), seeds[0])
        return runs, [run for run in runs if run.source != "local"]
    cells = network_cells(plan)
    found = [(cell, run) for cell in cells for run in cell.runs]
    tests: list[tuple[str, Sequence[Any], Callable[[Any, Cell, Run], bool]]] = [
        ("eps", rates, lambda typed, cell, run: same(typed, cell.spec.eps, 0)),
        ("column", columns, lambda typed, cell, run: canonical_cell_name(typed) in names_of(cell)),
        ("seed", seeds, lambda typed, cell, run: typed == run.spec.seed),
    ]
    for option, values, matches in tests:
        for typed in values:
            if not any(matches(typed, *each) for each in found):
                has = cell_list(cells)
                known = ", ".join(map(str, sorted({run.spec.seed for _, run in found})))
                raise UserError(f"No run matches --{option} {typed}. Seeds: {known}. Cells:{has}")
        found = [each for each in found if not values or any(matches(v, *each) for v in values)]
    chosen = {id(run) for _, run in found}
    runs = [run for run in plan.runs() if id(run) in chosen]
    return runs, [run for run in runs if run.is_missing]


def names_of(cell: Cell) -> set[str]:
    """The cell's column with and without its variant, and the tuned column that it is a try of."""
    return {name.lower() for name in (cell.name, cell.runs[0].name, cell.column.tunes)}


def runs_of_seeds(cell: Cell, wanted: int) -> list[Run]:
    """Return `wanted` runs of a table cell, each with a different seed. The cell's existing runs
    come first. If there are too few, untrained runs with the lowest unused seeds are added."""
    first, known = cell.runs[0], {run.spec.seed for run in cell.runs}
    new = islice((seed for seed in count() if seed not in known), max(0, wanted - len(known)))
    specs = (first.spec.model_copy(update={"seed": seed}) for seed in new)
    return cell.runs[:wanted] + [replace(first, spec=s, stored=None, published=None) for s in specs]


def runs_of_seed(cell: Cell, seed: int | None) -> list[Run]:
    if runs := [run for run in cell.runs if seed in (None, run.spec.seed)]:
        return runs
    seeds = ", ".join(str(run.spec.seed) for run in cell.runs)
    raise UserError(f"This cell has no seed {seed}. It has {seeds}.")
