"""Pick each tuned column's settings by its accuracy on held-out labels. No test label has a say."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from robust_sgd.analysis.cells import Cell
from robust_sgd.study.columns import setting_text

AT_AN_END, NO_PICK = " (edge)", "none yet"


def searches(cells: Sequence[Cell]) -> list[list[Cell]]:
    """Group the cells that compete for one place in the table. An untuned cell is alone."""
    found: dict[tuple[str, float, str], list[Cell]] = defaultdict(list)
    for cell in cells:
        found[cell.variant, cell.spec.eps, cell.column.tunes or cell.column.name].append(cell)
    return list(found.values())


def winner(search: Sequence[Cell]) -> Cell | None:
    """The first cell with the best mean held-out score, or None until all have all their runs."""
    is_finished = all(len(cell.rows) == len(cell.runs) for cell in search)
    return max(search, key=lambda cell: cell.held_out_score) if is_finished else None


def picked(search: Sequence[Cell]) -> Cell:
    """The cell that stands for a search in tables and figures."""
    first = search[0]
    if not first.column.tunes:
        return first
    if not (best := winner(search)):
        return replace(first, rows=first.rows[:0], pick=NO_PICK)
    words = []
    for key, value in best.column.tried:
        tried = [dict(cell.column.tried).get(key) for cell in search]
        numbers = {
            each for each in tried if isinstance(each, int | float) and type(each) is not bool
        }
        is_at_an_end = len(numbers) > 1 and value in (min(numbers), max(numbers))
        words.append(f"{setting_text(key, value)}{AT_AN_END * is_at_an_end}")
    return replace(best, pick=", ".join(words))
