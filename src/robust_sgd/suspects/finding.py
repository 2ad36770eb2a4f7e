"""`find_suspects`: from a user's data or predictions to the list of suspect labels."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse import issparse
from threadpoolctl import threadpool_limits

from robust_sgd.common.documents import as_list
from robust_sgd.common.messages import UserError, listed
from robust_sgd.inputs.classes import NUMBER
from robust_sgd.inputs.encoders import IMAGE_ENCODER, TEXT_ENCODER, encoder_named
from robust_sgd.inputs.features import Features
from robust_sgd.inputs.files import Roles
from robust_sgd.inputs.samples import Samples, as_pictures, from_table, in_memory, read_samples
from robust_sgd.inputs.table_files import Cells
from robust_sgd.inputs.tables import sorted_columns
from robust_sgd.suspects.giveaways import giveaways
from robust_sgd.suspects.judging import judge
from robust_sgd.suspects.listing import findings, ranked

LEAST_ROWS, MOST_ROWS, MOST_CLASSES, MOST_COLUMNS, MOST_NUMBERS = 10, 10**6, 200, 5000, 10**8
FEW_DECIMALS, FEW_WHOLE_NUMBERS = 10, 20


def find_suspects(
    data: Any = None,
    labels: Any = None,
    *,
    probabilities: ArrayLike | None = None,
    ignore: Sequence[str] = (),
    use: Sequence[str] = (),
    group: Any = None,
    encoder: str | None = None,
    sheet: str = "",
) -> pd.DataFrame:
    """Rank the rows by how suspect their label is, and flag those that are probably wrong.

    `data` is a data frame, an array with a row for each sample, a list of texts, or the path of a
    file or folder. `labels` and `group` each name a column, or give a value for each row. Instead
    of `data`, `probabilities` may give a model's out-of-fold predictions, as rows × classes.

    The result has the columns `row` (a position, from 0), `label`, `suggested`, `suspicion` and
    `flagged`. Read its `.attrs["summary"]`: if `.attrs["can_tell"]` is false, nothing is flagged.

    >>> from sklearn.datasets import load_wine
    >>> features, labels = load_wine(return_X_y=True)
    >>> labels[7] = 2
    >>> find_suspects(features, labels).query("flagged")[["row", "label", "suggested"]]
       row  label  suggested
    0    7      2          0
    """
    ignore, use = (tuple(map(str, as_list(each))) for each in (ignore, use))
    try:
        if (data is None) == (probabilities is None):
            raise UserError("Give either data or probabilities")
        if probabilities is not None and (ignore or use or encoder or group is not None):
            raise UserError("ignore, use, group and encoder are for data, not for probabilities")
        if probabilities is not None:
            return from_probabilities(probabilities, np.asarray(labels))
        if isinstance(data, str | PathLike):
            roles = Roles(labels or "", "", ignore, use, group or "", sheet)
            return suspects_among(read_samples(Path(data), roles), encoder)
        samples = samples_of(data, labels, group, Roles(ignore=ignore, use=use))
        return suspects_among(samples, encoder)
    except UserError as error:
        raise ValueError(str(error)) from None


def samples_of(data: Any, labels: Any, group: Any, roles: Roles) -> Samples:
    """Read a data frame, texts or arrays as the command reads a table or an `.npz` file."""
    data = pd.DataFrame(data) if isinstance(data, dict) else data
    if issparse(data):
        raise UserError("data is a sparse matrix. Pass its texts instead, or data.toarray().")
    for name, values in {"labels": labels, "group": group}.items():
        are_indexed = all(isinstance(each, pd.Series | pd.DataFrame) for each in (data, values))
        if are_indexed and not values.index.equals(data.index):
            raise UserError(f"data and {name} have different indexes, so their rows may not match")
        if np.ndim(values) and len(values) != len(data):
            raise UserError(f"data has {len(data):,} rows, but {name} has {len(values):,}")
    if not isinstance(data, pd.DataFrame) and np.asarray(data[:1]).dtype.kind not in "OU":
        if any(roles):
            raise UserError("ignore and use name the columns of a data frame")
        if (labels := np.asarray(labels)).dtype == object and not np.any(pd.isna(labels)):
            labels = np.array(labels.tolist())
        samples = in_memory(np.asarray(data), labels)
        given = None if group is None else pd.factorize(np.asarray(group), use_na_sentinel=False)[0]
        return samples._replace(groups=samples.features.groups(given))
    frame, names = pd.DataFrame({"text": data} if np.asarray(data[:1]).ndim == 1 else data), {}
    is_new = any(frame.index.names) and not frame.columns.isin(frame.index.names).any()
    frame = frame.reset_index(drop=not is_new).rename(columns=str)
    for role, values in {"target": labels, "group": group}.items():
        if values is not None:
            names[role] = f"(given {role})" if np.ndim(values) else str(values)
        if np.ndim(values):
            frame[names[role]] = np.asarray(values)
    roles = roles._replace(target=names.get("target", ""), group=names.get("group", ""))
    return from_table(sorted_columns("The input", Cells(frame), roles, Path.cwd()))


def from_probabilities(probabilities: Any, written: NDArray[Any]) -> pd.DataFrame:
    chances = np.asarray(probabilities, float)
    if chances.ndim != 2 or written.shape != chances.shape[:1] or chances.shape[1] < 2:
        raise UserError(f"probabilities has shape {chances.shape}, for {written.size:,} labels")
    if not (is_valid := (chances >= 0).all(axis=1) & (abs(chances.sum(axis=1) - 1) < 0.02)).all():
        raise UserError(f"probabilities: row {is_valid.argmin()} must be at least 0 and sum to 1")
    check_sizes("The input", len(chances), chances.shape[1], 0)
    # The columns are the classes that a data frame names, or 0, 1, …, or the sorted labels.
    given = pd.Index(written).unique()
    orders = getattr(probabilities, "columns", []), range(chances.shape[1]), given.sort_values()
    fitting = (each for each in orders if len(each) == chances.shape[1] and given.isin(each).all())
    if (classes := next(fitting, None)) is None or given.hasnans:
        raise UserError(f"probabilities has {chances.shape[1]} columns, for labels {list(given)}")
    labels, names = pd.Index(classes).get_indexer(written), np.asarray(classes)
    check_order(chances, labels, names)
    with threadpool_limits(1):
        verdict = judge([chances], labels)
    lines = ranked(verdict, written, names, None)
    summary = findings(verdict, labels, names, "A better model may help.")
    lines.attrs = {"summary": "\n".join(summary), "can_tell": verdict.can_tell}
    return lines


def check_order(chances: NDArray[Any], labels: NDArray[Any], names: NDArray[Any]) -> None:
    """Refuse columns that fit the labels clearly better in another order. The noise model would
    take that for noise, and undo it without a word."""
    counts = np.zeros((len(names), len(names)))
    np.add.at(counts, (chances.argmax(axis=1), labels), 1)
    columns, order = linear_sum_assignment(counts, maximize=True)
    gain, moved = counts[columns, order] - counts.diagonal(), counts[columns != order].sum()
    if gain.sum() > 3 * np.sqrt(moved):  # three standard deviations of chance
        raise UserError(
            f"probabilities: its columns were read as the classes {names.tolist()}, but fit the "
            f"labels far better as {names[order].tolist()}. Put them in order, or name them in a "
            f"data frame."
        )


def suspects_among(samples: Samples, encoder: str | None) -> pd.DataFrame:
    """Return the list of suspects, with the summary in its `attrs`."""
    # Imported here, since scikit-learn is slow to load.
    from robust_sgd.suspects.predictions import poorly_known, predictions_of

    features, table = samples.features, samples.table
    if encoder and not (features.texts or features.images):
        pictures = as_pictures(features.numbers)
        features = Features(np.empty((len(pictures), 0)), images={"": pictures})
    check_samples(samples._replace(features=features))
    summary = [samples.summary]
    if leaks := [name for name in giveaways(samples) if not (table and name in table.used)]:
        features = features.without(leaks)
        summary.append(
            f"Left out, since each gives the label away: {listed(leaks)}. If one is a real "
            f"measurement, name it in `use`."
        )
    embedded = features.embedded(encoder_named(encoder) if encoder else None)
    # Classes are numbered by their first rows, so that their names change nothing.
    labels, classes = pd.factorize(samples.labels)
    groups = features.groups(table.given_groups()) if table and leaks else samples.groups
    with threadpool_limits(1):  # so that the result repeats exactly
        predictions, refit, is_wide = predictions_of(features.plain(), embedded, labels, groups)
        verdict = judge(predictions, labels, refit, is_wide)
    is_doubtful = poorly_known(features.numbers, labels) & verdict.flagged
    if is_doubtful.any():
        suspicion = np.where(is_doubtful, verdict.suspicion / 2, verdict.suspicion)
        verdict = verdict._replace(suspicion=suspicion, flagged=verdict.flagged & ~is_doubtful)
        rows = listed(list(map(str, np.flatnonzero(is_doubtful))))
        summary.append(f"Not flagged, since a telling column has a gap or a far value: row {rows}.")
    names = samples.written[samples.typical_spellings()][classes]
    summary += findings(verdict, labels, names, advice(samples.features, encoder))
    lines = ranked(verdict, samples.written, names, table)
    lines.attrs = {"summary": "\n".join(summary), "can_tell": verdict.can_tell}
    return lines


def advice(features: Features, encoder: str | None) -> str:
    if not encoder and features.numbers.ndim > 2:
        return f"Pixels say little. Try --encoder {IMAGE_ENCODER}."
    if not encoder and features.texts and not features.images:
        return f"For the texts, try --encoder {TEXT_ENCODER}."
    return "More rows may help, or features that say more about the class."


def check_sizes(source: str, rows: int, classes: int, columns: int) -> None:
    sizes = {
        "rows": (rows, MOST_ROWS),
        "classes": (classes, MOST_CLASSES),
        "numbers a row": (columns, MOST_COLUMNS),
        "numbers, counting one for each row and class": (rows * (columns + classes), MOST_NUMBERS),
    }
    for what, (size, limit) in sizes.items():
        if size > limit:
            raise UserError(f"{source} has {size:,} {what}, and the limit is {limit:,}")
    if rows < LEAST_ROWS or classes > rows / 2:
        needs = f"It needs {LEAST_ROWS} rows or more, and a target that is a class."
        raise UserError(f"{source} has {classes} classes in {rows} rows. {needs}")


def check_samples(samples: Samples) -> None:
    names = [name.replace(",", ".") for name in samples.class_names]
    if all(map(NUMBER.fullmatch, names)) and is_a_quantity(np.sort(np.array(names, float))):
        raise UserError(
            f"{samples.source}: the labels look like a quantity, with {len(names):,} different "
            f"numbers. If they are classes, write them as names."
        )
    check_sizes(samples.source, len(samples.labels), len(names), samples.features.width)


def is_a_quantity(values: NDArray[Any]) -> bool:
    if (values % 1).any():
        return len(values) > FEW_DECIMALS
    # Class numbers start at 0 or 1, and codes lie far apart. Ages do neither.
    is_a_range = values[0] not in (0, 1) and np.median(np.diff(values)) == 1
    return bool(is_a_range and len(values) > FEW_WHOLE_NUMBERS)
