"""Decide what each column of a user's table is: labels, a kind of feature, or left out."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from robust_sgd.common.messages import UserError, counted, listed
from robust_sgd.inputs.classes import NUMBER
from robust_sgd.inputs.features import Features, Integers
from robust_sgd.inputs.files import IMAGE_SUFFIXES, OwnFile, Roles
from robust_sgd.inputs.table_files import Cells, read_cells
from robust_sgd.inputs.values import as_texts, is_gap, moments_in, numbers_in, refusal

NAMES_AN_ID = re.compile(r"(?i:unnamed: \d+|row.?(name|number)?s?|index|(.*[\W_])?id)|.*[a-z]I[dD]")
LEAST_GROUPS, LEAST_NUMBERED_ROWS, FEW_VALUES, MOST_CATEGORIES = 10, 10, 20, 100
WORDS_OF_A_SENTENCE = 4
YEARS = 1800, 2100
MOST_NUMBERS = 2 * 10**8
NUMBERS, DATES, CATEGORIES, TEXTS, IMAGES = "Numbers", "Dates", "Categories", "Texts", "Images"
KINDS = NUMBERS, DATES, CATEGORIES, TEXTS, IMAGES


@dataclass
class UserTable:
    source: str
    """What messages call the table, such as its path."""
    cells: Cells
    target: str
    true_target: str
    """The name of the column of true labels, or "". Like `target`, it is spelled as in the file."""
    group: str = ""
    used: tuple[str, ...] = ()
    """The columns that the user names as features."""
    kinds: dict[str, str] = field(default_factory=dict)
    """For each other column, one of `KINDS`, or else the reason why it is left out."""
    values: dict[str, pd.Series] = field(default_factory=dict)
    """The parsed values of each column that is one of `KINDS`."""

    def of_kind(self, *kinds: str) -> dict[str, pd.Series]:
        return {name: self.values[name] for name, kind in self.kinds.items() if kind in kinds}

    def labels(self, column: str) -> NDArray[Any]:
        """The column as text. Raise UserError if a value is missing."""
        cells = as_texts(self.cells.frame[column]).str.strip()
        gaps, lower = is_gap(cells), cells.str.lower()
        if not cells[~gaps].drop_duplicates().str.fullmatch(NUMBER).all():
            # Among names, these may be classes. But a rare NA is more likely R's mark of a gap.
            is_common = (lower == "na").sum() >= max(2, len(cells) / lower.nunique() / 5)
            gaps &= ~lower.isin(["none", "-", "na"] if is_common else ["none", "-"])
        if gaps.any():
            problem = "marks a missing value. Fill it in, remove the row, or rename the class."
            raise refusal(self.source, cells, gaps.idxmax(), problem)
        return np.asarray(cells, object)

    def numeric_targets(self) -> NDArray[np.float64]:
        self.labels(self.target)
        columns = self.cells.frame[[*self.of_kind(NUMBERS), self.target]]
        targets = numbers_in(self.source, columns, (), self.cells.separator).get(self.target)
        if targets is None:
            raise UserError(f"{self.source}: the targets of a regression must be numbers")
        return np.asarray(targets)

    def features(self) -> Features:
        numbers = [
            (name, part)
            for name, values in self.of_kind(NUMBERS, DATES).items()
            for part in (parts_of_dates(values) if self.kinds[name] == DATES else [values])
        ]
        none = np.empty((len(self.cells.frame), 0))
        matrix = np.column_stack([none, *(part for _, part in numbers)])
        codes = {n: pd.factorize(c, sort=True)[0] for n, c in self.of_kind(CATEGORIES).items()}
        lists = ({n: c.tolist() for n, c in self.of_kind(kind).items()} for kind in (TEXTS, IMAGES))
        return Features(matrix, [name for name, _ in numbers], codes, *lists)

    def given_groups(self) -> Integers | None:
        """Number the values of the column `group`, if there is one. Each gap is a group alone."""
        if not self.group:
            return None
        cells = folded(self.cells.frame[self.group])
        return np.asarray(pd.factorize(cells.mask(is_gap(cells), cells.index.to_series()))[0])

    def summary(self) -> str:
        gaps = {name: each.isna().sum() for name, each in self.of_kind(NUMBERS, DATES).items()}
        parts = {kind: list(self.of_kind(kind)) for kind in KINDS} | {
            "Gaps filled in by the median": [f"{name} ({n:,})" for name, n in gaps.items() if n],
            "Rows stay together in every split by": [self.group] if self.group else [],
        }
        sentences = [f"{what}: {listed(names)}." for what, names in parts.items() if names]
        if unused := [f"{name} ({why})" for name, why in self.kinds.items() if why not in KINDS]:
            sentences.append(f"Left out: {', '.join(unused)}.")
        rows = counted(len(self.cells.frame), "row")
        start = f"{Path(self.source).name} has {rows}, with the target {self.target}."
        return " ".join(filter(None, [start, *sentences, self.cells.remark]))


@cache
def table_of(file: OwnFile) -> UserTable:
    return read_table(file.path, file.roles)


def read_table(path: Path, roles: Roles, labels_only: bool = False) -> UserTable:
    cells = read_cells(path, roles.target or "label", roles.sheet)
    if labels_only:
        name = (roles.target or "label").lower()
        others = tuple(each for each in cells.frame if each.lower() != name)
        target = named_columns(str(path), cells, roles._replace(ignore=others)).target
        return UserTable(str(path), cells, target, "")
    folder = path if path.is_dir() else path.parent
    return sorted_columns(str(path), cells, roles, folder.absolute())


def named_columns(source: str, cells: Cells, roles: Roles) -> Roles:
    """Check the table's shape, and return `roles` with each column spelled as in the table."""
    names = cells.frame.columns
    if (repeated := names[names.str.lower().duplicated()]).size:
        raise UserError(f"{source}: two columns are named {repeated[0]!r}")
    if cells.frame.empty:
        raise UserError(f"{source} has a header and no rows")
    spelling = {name.lower(): name for name in names} | {"": ""}

    def spelled(name: str) -> str:
        if name.strip().lower() not in spelling:
            raise UserError(f"{source} has no column {name!r}. It has {', '.join(names):.300}")
        return spelling[name.strip().lower()]

    target, truth, group = map(spelled, [roles.target or "label", roles.true_target, roles.group])
    ignore, use = (tuple(map(spelled, each)) for each in (roles.ignore, roles.use))
    if twice := {*use} & {target, truth, *ignore} or {group} & {target}:
        raise UserError(f"{source}: the column {twice.pop()!r} is given two roles")
    typed = cells.frame.drop(columns=list(ignore)).items() if not cells.places else ()
    for name in (n for n, each in typed if each.dtype.kind in "OS" and any(map(is_nested, each))):
        what = "holds lists, images or other data in its cells, and not numbers or texts"
        raise UserError(f"{source}: the column {name!r} {what}. Split it up, or ignore it.")
    return Roles(target, truth, ignore, use, group)


def is_nested(cell: object) -> bool:
    return b"\0" in cell if isinstance(cell, bytes) else pd.api.types.is_list_like(cell)


def sorted_columns(source: str, cells: Cells, roles: Roles, folder: Path) -> UserTable:
    """Sort the columns into kinds, and parse them. The paths of images start at `folder`."""
    roles, frame = named_columns(source, cells, roles), cells.frame
    table = UserTable(source, cells, roles.target, roles.true_target, roles.group, roles.use)
    names = [name for name in frame if name not in (roles.target, roles.true_target)]
    kinds = {name: "ignored" for name in names if name in roles.ignore}
    named_ids = [n for n in names if n not in (*kinds, *roles.use) and is_an_id(frame[n])]
    if not table.group:  # the coarsest, since patients lie within hospitals
        repeating = {name: frame[name].nunique() for name in named_ids if repeats(frame[name])}
        table.group = min(sorted(repeating), key=repeating.__getitem__, default="")
    kinds |= dict.fromkeys(named_ids, "identifiers")
    if table.group and table.group not in roles.use:
        kinds[table.group] = "groups"
    unsorted = frame[[name for name in names if name not in kinds]]
    numbers, width = numbers_in(source, unsorted, roles.use, cells.separator), 0
    for name, column in unsorted.items():
        if name not in numbers:
            kinds[name], table.values[name] = sorted_text(source, column, name in roles.use, folder)
        else:
            table.values[name] = numbers[name]
            is_position = name not in roles.use and are_row_numbers(numbers[name])
            kinds[name] = "row numbers" if is_position else NUMBERS
        if table.values[name].isna().all():
            kinds[name] = "empty"
        width += replace(table, kinds={name: kinds[name]}).features().width
        if len(frame) * width > MOST_NUMBERS:  # without sorting the other columns, which is slow
            raise UserError(
                f"{source} would become more numbers than the limit of {MOST_NUMBERS:,}. Ignore "
                f"some columns of categories or texts."
            )
    table.kinds = {name: kinds[name] for name in names}
    if not table.of_kind(*KINDS):
        raise UserError(f"No column is left to predict from. {table.summary()}")
    return table


def folded(cells: pd.Series) -> pd.Series:
    """The column as text in lower case, and in one Unicode form."""
    texts = as_texts(cells)
    forms = {text: unicodedata.normalize("NFKC", text).strip().lower() for text in texts.unique()}
    return texts.map(forms).astype(object)


def is_an_id(cells: pd.Series) -> bool:
    """Whether the column is named like an identifier, has many values, and holds no decimals and no
    images. So a `shop_id` with three values is a category."""
    if not NAMES_AN_ID.fullmatch(str(cells.name)):
        return False
    texts = folded(cells)
    is_other = texts.str.fullmatch(r"-?\d+[.,]\d*[1-9]\d*") | texts.str.endswith(IMAGE_SUFFIXES)
    return bool((texts.is_unique or texts.nunique() >= LEAST_GROUPS) and is_other.mean() < 0.5)


def repeats(cells: pd.Series) -> bool:
    texts = folded(cells)
    return not texts[~is_gap(texts)].is_unique


def are_row_numbers(values: pd.Series) -> bool:
    """Whether the numbers count the rows: from 0 or 1 in any order, or rising with some gaps."""
    if len(values) < LEAST_NUMBERED_ROWS or (values % 1 != 0).any() or not values.is_unique:
        return False
    span = values.max() - values.min() + 1
    is_rising = values.is_monotonic_increasing and values.diff().min() == 1
    has_gaps = is_rising and span < 5 * len(values) and not values.between(*YEARS).all()
    return bool((span == len(values) and values.min() in (0, 1)) or has_gaps)


def sorted_text(source: str, cells: pd.Series, used: bool, folder: Path) -> tuple[str, pd.Series]:
    """Return the kind and the values of a column that holds no quantities."""
    if (moments := moments_in(source, cells, used)) is not None:
        return DATES, moments
    texts = folded(cells)
    given = texts[texts != ""]
    distinct = given.drop_duplicates()
    if distinct.str.endswith(IMAGE_SUFFIXES).mean() > 0.5:
        files = as_texts(cells).map(lambda text: folder / text.strip().replace("\\", "/"))
        if not (exists := files.map(Path.is_file)).any() and not used:
            return "no such images beside the table", texts
        if not exists.all():
            raise refusal(source, as_texts(cells), exists.idxmin(), f"is no file in {folder}")
        return IMAGES, files
    words, are_mostly_distinct = distinct.str.count(" ") + 1, len(distinct) > max(2, len(given) / 2)
    is_code = (words <= 2) & distinct.str.contains(r"^[!-~ ]*[\d@][!-~ ]*$")
    if are_mostly_distinct and is_code.mean() > 0.8 and not used:
        return "identifiers", texts
    is_wordy = words.mean() >= WORDS_OF_A_SENTENCE and len(distinct) > FEW_VALUES
    if are_mostly_distinct or is_wordy or len(distinct) > MOST_CATEGORIES:
        return TEXTS, as_texts(cells).str.strip()
    return CATEGORIES, texts if len(given) else texts.mask(texts == "")


def parts_of_dates(moments: pd.Series) -> list[pd.Series]:
    """The time since the first date, and the hour, weekday and day of the year if they vary."""
    hours = (moments - moments.dt.normalize()).dt.total_seconds() / 3600
    cycles = [hours, moments.dt.day_of_week, moments.dt.day_of_year]
    elapsed = (moments - moments.min()).dt.total_seconds()
    return [elapsed, *(each.astype(float) for each in cycles if each.nunique() > 1)]
