"""Read a user's table of numbers with a target column, as spreadsheets save it."""

import csv
import math
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robust_sgd.common.errors import UserError

SEPARATORS = ",;\t|"
MOST_BYTES = 200 * 10**6
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "?")
DECIMAL = re.compile(r"[-+]?\d+([.,])\d+")
LARGEST = 1e30
"""Networks compute in single precision."""
Row = tuple[int, list[str]]
"""Its line in the file, and its cells."""


class CsvTable(NamedTuple):
    features: NDArray[np.float64]
    targets: list[str]
    true_targets: list[str]
    lines: list[int]
    """Where each row is in the file."""
    path: Path
    target: str
    decimal_comma: bool

    def numeric_targets(self) -> NDArray[np.float64]:
        cells = zip(self.lines, self.targets, strict=True)
        places = ((text, place(self.path, line, self.target)) for line, text in cells)
        return np.array([number(text, self.decimal_comma, where) for text, where in places])


def read_csv(path: Path, target: str, truth: str = "", ignore: Sequence[str] = ()) -> CsvTable:
    if (size := path.stat().st_size) > MOST_BYTES:
        raise UserError(f"{path} has {size:,} bytes, and the limit for a CSV is {MOST_BYTES:,}")
    try:
        separator = max(SEPARATORS, key=lambda each: fit_of(path, each, target))
        rows = rows_of(path, separator)
        if decimal_comma := separator == ";":
            rows = with_one_decimal_mark(path, rows)
        return parse(path, rows, target, truth, ignore, decimal_comma)
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error
    except csv.Error as error:
        raise UserError(f"{path} is not a CSV file: {error}") from error


def rows_of(path: Path, separator: str) -> Iterator[Row]:
    """Without empty rows, and without spaces around cells."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells


def with_one_decimal_mark(path: Path, rows: Iterator[Row]) -> Iterator[Row]:
    """Beside 0,5 the number 1.234 may mean 1234."""
    examples: dict[str, str] = {}
    for line, cells in rows:
        for match in filter(None, map(DECIMAL.fullmatch, cells)):
            examples.setdefault(match[1], f"{match[0]} in row {line}")
        if len(examples) > 1:
            raise UserError(
                f"{path} has {' and '.join(examples.values())}. Use one decimal mark, and no mark "
                f"between thousands."
            )
        yield line, cells


def fit_of(path: Path, separator: str, target: str) -> tuple[bool, int]:
    """Whether this separator finds the target in the header, and how many columns."""
    _, header = next(rows_of(path, separator), (0, []))
    return target.lower() in map(str.lower, header), len(header)


def parse(
    path: Path,
    rows: Iterator[Row],
    target: str,
    truth: str,
    ignore: Sequence[str],
    decimal_comma: bool,
) -> CsvTable:
    names = header_of(path, rows, target)
    index_of = {name.lower(): index for index, name in enumerate(names)}
    named = [name for name in (target, truth, *ignore) if name]
    if absent := [name for name in named if name.lower() not in index_of]:
        raise UserError(f"{path} has no column {absent[0]!r}. It has {', '.join(names):.200}")
    features = sorted(set(index_of.values()) - {index_of[name.lower()] for name in named})
    if not features:
        raise UserError(f"{path} has no column left to predict {target!r} from")
    labels: dict[str, list[str]] = {name: [] for name in (target, truth) if name}
    values, lines = array("d"), []
    for line, cells in rows:
        if len(cells) < len(names) or any(cells[len(names) :]):
            raise UserError(
                f"{path}, row {line}: it has {len(cells)} values, and the header {len(names)} names"
            )
        values.extend(
            number(cells[i], decimal_comma, place(path, line, names[i])) for i in features
        )
        for name, found in labels.items():
            column = index_of[name.lower()]
            if cells[column].lower() in MISSING:
                raise UserError(f"{place(path, line, names[column])}: the value is missing")
            found.append(cells[column])
        lines.append(line)
    if not lines:
        raise UserError(f"{path} has a header and no rows")
    matrix = np.frombuffer(values).reshape(len(lines), len(features))
    as_written = names[index_of[target.lower()]]
    targets = labels[target], labels.get(truth, [])
    return CsvTable(matrix, *targets, lines, path, as_written, decimal_comma)


def header_of(path: Path, rows: Iterator[Row], target: str) -> list[str]:
    line, names = next(rows, (1, []))
    while names and not names[-1]:  # a spreadsheet saves columns that were once used
        names.pop()
    where, counts = f"{path}, row {line}", Counter(name.lower() for name in names)
    if not names:
        raise UserError(f"{path} is empty")
    if target.lower() not in counts or len(names) == 1:
        raise UserError(
            f"{where}: expected a header with the column {target!r} and at least one other, but "
            f"found {', '.join(names):.200}. If that is a title above the header, delete it."
        )
    if "" in counts:
        raise UserError(
            f"{where}, column {names.index('') + 1}: it has no name. If it numbers the rows, "
            f"delete it, or else name it."
        )
    if (repeated := counts.most_common(1)[0])[1] > 1:
        raise UserError(f"{where}: two columns are named {repeated[0]!r}")
    return names


def place(path: Path, line: int, column: str) -> str:
    return f"{path}, row {line}, column {column!r}"


def number(text: str, decimal_comma: bool, where: str) -> float:
    if text.lower() in MISSING:
        raise UserError(f"{where}: the value is missing")
    try:
        value = float(text.replace(",", ".") if decimal_comma else text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise UserError(f"{where}: {text!r:.60} is not a number, such as -1234.5 or 1e-3")
    if abs(value) > LARGEST:
        raise UserError(f"{where}: {text} is beyond the limit of ±{LARGEST:g}")
    return value
