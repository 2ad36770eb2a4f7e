"""Read the cells of a user's table from a CSV, Excel or Parquet file, or list a folder of images.

Each reader returns a data frame whose index holds the row numbers that a spreadsheet would show.
"""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Mapping
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from robust_sgd.common.messages import UserError, listed
from robust_sgd.inputs.classes import NUMBER
from robust_sgd.inputs.files import IMAGE_SUFFIXES, files_in

SEPARATORS = ",;\t|"
MOST_BYTES, MOST_CELLS = 200 * 10**6, 10**8
HEADER_WITHIN = 30
SPLIT = r"(?i)(?:.*[\W_])?(?:train(?:ing)?|test(?:ing)?|val(?:id|idation)?|dev|eval)(?:[\W_].*)?"
Rows = list[list[Any]]


class Cells(NamedTuple):
    frame: pd.DataFrame
    remark: str = ""
    """A sentence about the parts of the file or folder that were not read."""
    separator: str = ""
    sheet: str = ""
    places: tuple[int, ...] = ()
    """Each column's position in the rows of a CSV file or a sheet, counted from 0."""


def read_cells(path: Path, target: str, sheet: str = "") -> Cells:
    if sheet and path.suffix.lower() != ".xlsx":
        raise UserError(f"{path} is no workbook, so it has no sheet {sheet!r}")
    if path.is_dir():
        return of_folder(path)
    check_size(path, path.stat().st_size, MOST_BYTES, "bytes")
    try:
        match path.suffix.lower():
            case ".xlsx":
                return of_workbook(path, target, sheet)
            case ".parquet":
                return of_parquet(path)
        return of_csv(path, target)
    except UserError:
        raise
    except UnicodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error
    except Exception as error:  # the libraries raise errors of many kinds
        raise UserError(f"{path} cannot be read as a table: {error}") from error


def check_size(path: Path, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise UserError(f"{path} has {size:,} {unit}, and the limit for a table is {limit:,}")


def of_folder(folder: Path) -> Cells:
    files = [file.relative_to(folder) for file in files_in(folder)]
    images = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES and file.parent.name]
    cells = pd.DataFrame([(f.as_posix(), f.parts[0]) for f in images], columns=["file", "label"])
    if cells.label.astype(str).str.fullmatch(SPLIT).all():
        raise UserError(f"{folder} must have a subfolder of images for each class, not each split")
    inner = Counter(name for _, name in {file.parts[:2] for file in images if file.parts[2:]})
    if len(shared := [n for n in sorted(inner) if inner[n] > 1 and not re.fullmatch(SPLIT, n)]) > 1:
        raise UserError(
            f"Several subfolders of {folder} hold the folders {listed(shared, 3)}, so either level "
            f"may be the classes. Name one subfolder, or a table of paths and labels."
        )
    others = sorted(map(str, set(files) - set(images)))
    remark = f"Files that are no images of a class ({len(others):,}): {listed(others, 3)}."
    return Cells(cells.set_axis(cells.index + 1), remark if others else "")


def of_parquet(path: Path) -> Cells:
    from pyarrow import parquet

    sizes = parquet.read_metadata(path)
    check_size(path, sizes.num_rows * sizes.num_columns, MOST_CELLS, "cells")
    # pandas cannot read back the names that it has given to its nested types.
    frame = parquet.read_table(path).to_pandas(
        types_mapper=lambda kind: pd.ArrowDtype(kind) if kind.num_fields else None
    )
    frame = frame.reset_index(drop=not any(frame.index.names)).rename(columns=str)
    return Cells(frame.set_axis(frame.index + 1))


def of_workbook(path: Path, target: str, sheet: str) -> Cells:
    """Read the named sheet, or else the first visible one that has a column named `target`."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    check_size(path, unpacked, MOST_BYTES, "bytes, unpacked")
    visible = SheetVisibleEnum.Visible
    with CalamineWorkbook.from_path(path) as book:
        shown = [each.name for each in book.sheets_metadata if each.visible == visible]
        names = [n for n in book.sheet_names if n.lower() == sheet.lower()] if sheet else shown
        if not names:
            raise UserError(f"{path} has no sheet {sheet!r}. It has {listed(book.sheet_names)}.")
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=True) for name in names}
    rows = {name: each.to_python(skip_empty_area=False) for name, each in sheets.items()}
    (name, above), *others = find_headers(path, rows, target)
    if larger := [other for other, _ in others if len(rows[other]) > len(rows[name])]:
        raise UserError(
            f"{path}: the sheets {name!r} and {larger[0]!r} both have the column {target!r}. "
            f"Name one with --sheet, or in a study with `sheet`."
        )
    # Excel stores every number as a float.
    cells = [[int(c) if type(c) is float and c % 1 == 0 else c for c in row] for row in rows[name]]
    for (top, left), (bottom, right) in sheets[name].merged_cell_ranges or ():
        for row in cells[top : bottom + 1] if top > above else ():
            row[left : right + 1] = cells[top][left : left + 1] * len(row[left : right + 1])
    remark = f"Only the sheet {name} is read." if book.sheet_names[1:] else ""
    return below_header(path, cells, above)._replace(remark=remark, sheet=name)


def of_csv(path: Path, target: str) -> Cells:
    def rows_in(text: str, separator: str) -> Rows:
        rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        return [list(map(str.strip, row)) for row in rows]

    text = path.read_text("utf-8-sig")
    csv.field_size_limit(MOST_BYTES)
    start = "".join(islice(io.StringIO(text), HEADER_WITHIN))
    headers = find_headers(path, {each: rows_in(start, each) for each in SEPARATORS}, target)
    separator, above = min(headers, key=itemgetter(1))
    rows = rows_in(text, separator)
    if '"' in text:
        check_quotes(path, rows, above, separator, target)
    return below_header(path, rows, above)._replace(separator=separator)


def check_quotes(path: Path, rows: Rows, above: int, separator: str, target: str) -> None:
    """Refuse a cell with line breaks that holds other rows, as one with a stray quote does."""
    column = [name.lower() for name in rows[above]].index(target.lower())
    column -= len(rows[above])  # counted from the right, since R writes its header one name short
    labels = {row[column] for row in rows[above:] if len(row) >= -column}

    def is_a_row(line: str) -> bool:
        cells = [cell.strip(' "') for cell in line.split(separator)]
        is_wide_enough = len(cells) - len(rows[above]) in (0, 1)
        return is_wide_enough and bool(cells[column] in labels or NUMBER.fullmatch(cells[column]))

    for number, row in enumerate(rows[above:], above + 1):
        lines = separator.join(row).split("\n")
        if len(lines) > 1 and sum(map(is_a_row, lines)) > 1:
            raise UserError(
                f"{path}, row {number}: a cell starts with a quote, and so runs on over the next "
                f"{len(lines) - 1:,} lines. Remove the quote from {lines[0]!r:.80}."
            )


def find_headers(path: Path, readings: Mapping[str, Rows], target: str) -> list[tuple[str, int]]:
    """Find the rows that name `target`, among a workbook's sheets or among a CSV file's readings
    with each separator. Return each with its reading's key and its index."""
    names = {
        (key, above): list(filter(None, (str(cell).strip() for cell in row)))
        for key, rows in readings.items()
        for above, row in enumerate(rows[:HEADER_WITHIN])
    }
    headers = [at for at, row in names.items() if row[1:] and target.lower() in map(str.lower, row)]
    if not headers:
        widest = max(names.values() or [["nothing"]], key=len)
        raise UserError(
            f"{path}: expected a header with the column {target!r} and at least one other, within "
            f"the limit of {HEADER_WITHIN} rows, but found {', '.join(widest):.300}"
            f"{'. Name the labels with --target.' * (target == 'label')}"
        )
    return headers


def below_header(path: Path, rows: Rows, above: int) -> Cells:
    """The rows under the header `rows[above]`, without empty rows and nameless empty columns."""
    names = [str(name).strip() for name in rows[above]]
    # Spreadsheets save empty rows that were once used, and joined exports repeat their header.
    data = {
        number: row
        for number, row in enumerate(rows[above + 1 :], above + 2)
        if row.count("") < len(row) and row != rows[above]
    }
    lengths = set(map(len, data.values()))
    if lengths == {len(names) + 1} and any(row[-1] != "" for row in data.values()):
        names.insert(0, "")  # R gives the column of row names no name
    for number, row in data.items():
        if any(row[len(names) :]):
            raise UserError(f"{path}, row {number} has {len(row)} cells, for {len(names)} names")
        if len(row) != len(names):
            data[number] = (row + [""] * len(names))[: len(names)]
    columns = [name or f"Unnamed: {place}" for place, name in enumerate(names)]
    cells = pd.DataFrame(list(data.values()), list(data), columns, dtype=object)
    places = [at for at, name in enumerate(names) if name or (cells.iloc[:, at] != "").any()]
    return Cells(cells.iloc[:, places], places=tuple(places))
