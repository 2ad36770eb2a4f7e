"""Read the cells of a user's table from a CSV, Excel or Parquet file, or list a folder of images.

Each reader returns a data frame whose index holds the row numbers that a spreadsheet would show.
"""

import csv
import io
import zipfile
from collections.abc import Iterator, Mapping
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from robust_sgd.common.errors import UserError
from robust_sgd.common.words import listed
from robust_sgd.inputs.classes import NUMBER
from robust_sgd.inputs.files import IMAGE_SUFFIXES, files_in

SEPARATORS = ",;\t|"
MOST_BYTES, MOST_CELLS = 200 * 10**6, 10**8
HEADER_WITHIN = 30
SPLITS = {"train", "test", "val", "valid", "validation"}


class Cells(NamedTuple):
    frame: pd.DataFrame
    remark: str = ""
    """A sentence about the parts of the file or folder that were not read."""
    separator: str = ""
    sheet: str = ""
    places: tuple[int, ...] = ()
    """Each column's position in the rows of a CSV file or a sheet, counted from 0."""


def read_cells(path: Path, target: str) -> Cells:
    if path.is_dir():
        return of_folder(path)
    check_size(path, path.stat().st_size, MOST_BYTES, "bytes")
    readers = {".xlsx": of_workbook, ".parquet": of_parquet}
    return readers.get(path.suffix.lower(), of_csv)(path, target)


def check_size(path: Path, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise UserError(f"{path} has {size:,} {unit}, and the limit for a table is {limit:,}")


def of_folder(folder: Path) -> Cells:
    files = [file.relative_to(folder) for file in files_in(folder)]
    images = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES and file.parent.name]
    cells = pd.DataFrame(
        {"file": map(Path.as_posix, images), "label": (f.parts[0] for f in images)}
    )
    if set(cells.label.astype(str).str.lower()) <= SPLITS:
        raise UserError(f"{folder} must have a subfolder of images for each class")
    others = sorted(map(str, set(files) - set(images)))
    remark = f"Files that are no images of a class ({len(others):,}): {listed(others, 3)}."
    return Cells(cells.set_axis(cells.index + 1), remark if others else "")


def of_parquet(path: Path, target: str) -> Cells:
    from pyarrow import ArrowException, parquet

    try:
        sizes = parquet.read_metadata(path)
        check_size(path, sizes.num_rows * sizes.num_columns, MOST_CELLS, "cells")
        frame = pd.read_parquet(path)
    except ArrowException as error:
        raise UserError(f"{path} is not a Parquet file: {error}") from error
    frame = frame.reset_index(drop=not any(frame.index.names))
    return Cells(frame.set_axis(frame.index + 1))


def of_workbook(path: Path, target: str) -> Cells:
    """Read the first sheet that has a column named `target`."""
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_size(path, unpacked, MOST_BYTES, "bytes, unpacked")
        options = {"header": None, "dtype": object, "na_filter": False, "engine": "openpyxl"}
        sheets = pd.read_excel(path, sheet_name=None, **options)
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise UserError(f"{path} is not an Excel workbook: {error}") from error
    rows = {name: sheet.fillna("").to_numpy().tolist() for name, sheet in sheets.items()}
    name, above = find_header(path, rows, target, by_row=False)
    remark = f"Only the sheet {name} is read." if len(sheets) > 1 else ""
    return below_header(path, rows[name], above)._replace(remark=remark, sheet=name)


def of_csv(path: Path, target: str) -> Cells:
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error
    start = "".join(islice(io.StringIO(text), HEADER_WITHIN))
    starts = {each: list(csv_rows(path, start, each)) for each in SEPARATORS}
    separator, above = find_header(path, starts, target, by_row=True)
    rows = list(csv_rows(path, text, separator))
    if '"' in text:
        check_quotes(path, rows, above, separator, target)
    return below_header(path, rows, above)._replace(separator=separator)


def csv_rows(path: Path, text: str, separator: str) -> Iterator[list[str]]:
    count = 0
    try:
        for row in csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True):
            count += 1
            yield list(map(str.strip, row))
    except csv.Error as error:
        raise UserError(f"{path}, row {count + 1}: {error}. Is a quote left open?") from error


def check_quotes(
    path: Path, rows: list[list[str]], above: int, separator: str, target: str
) -> None:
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


def find_header(
    path: Path, readings: Mapping[str, list[list[Any]]], target: str, by_row: bool
) -> tuple[str, int]:
    """Find the first row that names `target`, among a workbook's sheets or among a CSV file's
    readings with each separator. Return the reading's key, and the row's index in it."""
    places = list(product(readings, range(HEADER_WITHIN)))
    widest: list[str] = []
    for key, above in sorted(places, key=lambda place: by_row * place[1]):
        cells = [str(cell).strip() for row in readings[key][above : above + 1] for cell in row]
        names = list(filter(None, cells))
        if len(names) > 1 and target.lower() in map(str.lower, names):
            return key, above
        widest = max(widest, names, key=len)
    raise UserError(
        f"{path}: expected a header with the column {target!r} and at least one other, within the "
        f"limit of {HEADER_WITHIN} rows, but found {', '.join(widest) or 'nothing':.300}"
        f"{'. Name the labels with --target.' * (target == 'label')}"
    )


def below_header(path: Path, rows: list[list[Any]], above: int) -> Cells:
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
