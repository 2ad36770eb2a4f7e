"""Apply corrected labels to a copy of a user's data, in which nothing else changes.

A corrected row gets the very cell of another row of its new class. So the label keeps the type, the
spelling and the quotes that the file uses.
"""

import csv
import io
import os
import re
import zipfile
from itertools import pairwise, product
from pathlib import Path
from string import ascii_uppercase
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from robust_sgd.common.files import as_text, as_typed
from robust_sgd.common.messages import UserError
from robust_sgd.inputs.classes import as_written, class_key, class_number
from robust_sgd.inputs.features import Integers
from robust_sgd.inputs.files import IMAGE_SUFFIXES, Roles
from robust_sgd.inputs.samples import Samples, read_npz, read_samples
from robust_sgd.inputs.table_files import read_cells
from robust_sgd.inputs.tables import UserTable
from robust_sgd.inputs.values import as_texts, refusal


def relabelled(path: Path, roles: Roles, corrections: Path, output: Path) -> tuple[bytes, int]:
    """Return the content of the corrected copy, and the number of labels that change."""
    if output.suffix.lower() != (suffix := ".csv" if path.is_dir() else path.suffix.lower()):
        raise UserError(f"The copy of {path} is a {suffix} file, so --output must end in {suffix}")
    samples = read_samples(path, roles, labels_only=True)
    labels = corrected(samples, corrections)
    changed = np.flatnonzero(labels != samples.labels)
    sources = np.arange(len(labels))
    sources[changed] = samples.typical_spellings()[labels[changed]]
    if not samples.table:
        return checked(copy_of_arrays(path, sources), path, samples, sources), len(changed)
    if path.is_dir():
        return list_of_images(path, samples.table, sources, output.parent), len(changed)
    first_cells = map(str, samples.table.cells.frame.iloc[0])
    images = [Path(each) for each in first_cells if each.lower().endswith(IMAGE_SUFFIXES)]
    if any((path.parent / each).exists() > (output.parent / each).exists() for each in images):
        raise UserError(f"Its images' paths start at its folder, so put the copy beside {path}")
    copiers = {".xlsx": copy_of_workbook, ".parquet": copy_of_parquet}
    content = copiers.get(suffix, copy_of_csv)(path, samples.table, sources)
    return checked(content, path, samples, sources), len(changed)


def checked(content: bytes, path: Path, samples: Samples, sources: Integers) -> bytes:
    """Read a copy back, and return it if exactly the corrected labels differ from the original."""
    with TemporaryDirectory() as folder:
        (copy := Path(folder, path.name)).write_bytes(content)
        if table := samples.table:
            old, new = table.cells.frame, read_cells(copy, table.target, table.cells.sheet).frame
            labels = old[table.target].iloc[sources].set_axis(old.index)
            is_right = new.equals(old.assign(**{table.target: labels}))
        else:
            labels = np.concatenate([part.targets for part in read_npz(copy) if part])
            is_right = np.array_equal(labels, samples.written[sources])
    if not is_right:
        raise UserError(
            f"A copy of {path} would differ in more than the corrected labels, as if their cells "
            f"were merged, so none was written. Give each row a plain cell for its label."
        )
    return content


def corrected(samples: Samples, file: Path) -> Integers:
    """Each row's class after the corrections in `file`. An empty `new_label` changes nothing."""
    fixes = read_cells(file, "new_label").frame.rename(columns=str.lower)
    if "row" not in fixes or fixes.columns.duplicated().any():
        raise UserError(f"{file} must have one column named row, and one named new_label")
    fixes = pd.DataFrame({name: as_texts(each).map(as_typed) for name, each in fixes.items()})
    labels, fixed = samples.labels.copy(), set()
    frame = samples.table.cells.frame if samples.table else pd.DataFrame()
    files = as_texts(frame["file"]) if "file" in frame and frame["file"].is_unique else []
    rows_of_files = {name: row for row, name in enumerate(files)}
    for line, fix in fixes[fixes.new_label != ""].iterrows():
        if rows_of_files and fix.get("file"):  # which still holds after other images are deleted
            if (row := rows_of_files.get(fix.file, -1)) < 0:
                raise refusal(file, fixes.file, line, f"is not in {samples.source}")
        elif not 0 <= (row := row_number(fix.row)) < len(labels):
            raise refusal(file, fixes.row, line, f"is no row from 0 to {len(labels) - 1}")
        if fix.get("label") and class_key(fix.label) != class_key(as_written(samples.written[row])):
            problem = f"is not that of row {row} in {samples.source}. Has the data changed?"
            raise refusal(file, fixes.label, line, problem)
        try:
            label = class_number(fix.new_label, samples.class_names)
        except ValueError as error:
            raise UserError(f"{file}, row {line}: {error}") from error
        if row in fixed and labels[row] != label:
            raise refusal(file, fixes.row, line, "has another new label further up")
        labels[row] = label
        fixed.add(row)
    return labels


def row_number(text: str) -> int:
    """The number in `7`, or in `7.0` as pandas may save it, or else −1."""
    return int(found[1]) if (found := re.fullmatch(r"(\d+)([.,]0+)?", text)) else -1


def moves(table: UserTable, sources: Integers) -> tuple[int, dict[int, int]]:
    """Return the position of the labels' column. Also map the number of each row that changes, as
    a spreadsheet counts, to that of the row whose label it gets."""
    frame = table.cells.frame
    pairs = zip(frame.index, frame.index[sources], strict=True)
    place = table.cells.places[frame.columns.get_loc(table.target)]
    return place, {row: source for row, source in pairs if row != source}


def copy_of_csv(path: Path, table: UserTable, sources: Integers) -> bytes:
    text = path.read_bytes().decode()
    mark = "\ufeff" * text.startswith("\ufeff")  # it would hide a quote that opens the first cell
    lines = list(io.StringIO(text.removeprefix(mark), newline=""))
    reader = csv.reader(lines, delimiter=table.cells.separator, skipinitialspace=True)
    ends = [0, *(reader.line_num for _ in reader)]
    rows = [mark, *("".join(lines[start:end]) for start, end in pairwise(ends))]
    (place, changes), separator = moves(table, sources), re.escape(table.cells.separator)
    cell = rf'(?: *"(?:[^"]|"")*")?[^{separator}\r\n]*'
    parts = re.compile(rf"((?:(?>{cell}){separator}){{{place}}})({cell})(.*)", re.DOTALL)
    split = {row: parts.split(rows[row])[1:4] for row in {*changes, *changes.values()}}
    for row, source in changes.items():
        rows[row] = split[row][0] + split[source][1] + split[row][2]
    return "".join(rows).encode()


def copy_of_workbook(path: Path, table: UserTable, sources: Integers) -> bytes:
    """Edit the sheet's XML, since a library would drop charts and computed values on saving."""
    with zipfile.ZipFile(path) as book:
        sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        [sheet] = (each.attrib for each in sheets if each.get("name") == table.cells.sheet)
        links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
        [link] = (each.attrib["Target"] for each in links if each.get("Id") in sheet.values())
        member = "xl/" + link.removeprefix("/xl/")
        text = book.read(member).decode()
    place, changes = moves(table, sources)
    letters = ["".join(each) for n in (1, 2, 3) for each in product(ascii_uppercase, repeat=n)]
    cell = re.compile(rf'<c r="{letters[place]}(\d+)"( s="\d+")?([^>/]*>.*?</c>)', re.S)
    contents = {int(row): content for row, _, content in cell.findall(text)}
    if odd := [row for row in {*changes, *changes.values()} if "<f" in contents.get(row, "<f")]:
        raise UserError(f"{path}, row {min(odd)}: its label is merged or a formula. Type it in.")

    def changed(found: re.Match[str]) -> str:
        row = int(found[1])
        return f"{found[0].removesuffix(found[3])}{contents[changes.get(row, row)]}"

    return with_members(path, {member: cell.sub(changed, text).encode()})


def copy_of_parquet(path: Path, table: UserTable, sources: Integers) -> bytes:
    from pyarrow import parquet

    whole = parquet.read_table(path)
    place = whole.schema.get_field_index(table.target)
    labels = whole.column(place)
    takeable = labels.cast("string") if labels.type == "string_view" else labels
    whole = whole.set_column(place, whole.field(place), takeable.take(sources).cast(labels.type))
    parquet.write_table(whole, content := io.BytesIO())
    return content.getvalue()


def copy_of_arrays(path: Path, sources: Integers) -> bytes:
    with np.load(path, allow_pickle=False) as file:
        names = [name for part in ("y_train", "y_test") for name in file if name.lower() == part]
        parts = [file[name] for name in names]
    labels, members = np.concatenate([part.ravel() for part in parts])[sources], {}
    for name, part, new in zip(names, parts, np.split(labels, [len(parts[0])]), strict=False):
        np.save(content := io.BytesIO(), new.reshape(part.shape))
        members[f"{name}.npy"] = content.getvalue()
    return with_members(path, members)


def with_members(path: Path, members: dict[str, bytes]) -> bytes:
    """A copy of a zip archive in which these members are replaced."""
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(content := io.BytesIO(), "w") as new:
        for each in old.infolist():
            new.writestr(each, members.get(each.filename) or old.read(each))
    return content.getvalue()


def list_of_images(folder: Path, table: UserTable, sources: Integers, start: Path) -> bytes:
    """A CSV file of each image's path from the folder `start`, and its label."""
    files, labels = table.cells.frame.file, table.cells.frame.label.to_numpy()[sources]
    prefix = Path(os.path.relpath(folder.resolve(), start.resolve())).as_posix()
    paths = (f"./{each}" if as_text(each) != each else each for each in prefix + "/" + files)
    lines = pd.DataFrame({"file": paths, "label": map(as_text, labels)})
    return str(lines.to_csv(index=False, lineterminator="\n")).encode()
