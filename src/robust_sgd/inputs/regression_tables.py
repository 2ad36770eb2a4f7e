"""Real data for regression: scikit-learn's diabetes table, or a user's file."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robust_sgd.common.errors import UserError
from robust_sgd.inputs.features import Features
from robust_sgd.inputs.files import PLACES
from robust_sgd.inputs.npz_files import read_npz, unread_arrays

DIABETES = "diabetes"
LEAST_ROWS, MOST_COLUMNS = 10, 1000


class RegressionTable(NamedTuple):
    features: Callable[[Any], NDArray[np.float64]]
    """A function that fits the feature encoding on the given rows, and returns all rows encoded."""
    targets: NDArray[np.float64]
    groups: NDArray[np.int64]
    """A group id for each row. The rows of a group stay on one side of the split."""
    test_rows: int = 0
    """How many of the last rows the file sets apart for testing."""
    summary: str = ""


def of_arrays(rows: NDArray[np.float64], targets: NDArray[np.float64]) -> RegressionTable:
    return RegressionTable(lambda _: rows, targets, Features(rows).groups())


@cache
def table_named(name: str) -> RegressionTable:
    if name == DIABETES:  # of Efron, Hastie, Johnstone and Tibshirani (2004)
        from sklearn.datasets import load_diabetes

        return of_arrays(*load_diabetes(return_X_y=True, scaled=False))
    file = PLACES[name]
    if file.path.suffix.lower() == ".npz":
        parts = [part for part in read_npz(file.path) if part]
        if any(part.targets.dtype.kind in "US" for part in parts):
            raise UserError(f"{file.path}: the targets of a regression must be numbers")
        rows = [part.inputs.reshape(len(part.inputs), -1) for part in parts]
        targets = np.concatenate([part.targets for part in parts], dtype=float)
        unread = ", ".join(unread_arrays(file.path))
        table = of_arrays(np.concatenate(rows, dtype=float), targets)._replace(
            test_rows=sum(map(len, rows[1:])),
            summary=unread and f"{file.path.name} has arrays that are not read: {unread}.",
        )
    else:
        from robust_sgd.inputs.tables import table_of  # which loads pandas

        read = table_of(file)
        if (features := read.features()).images:
            raise UserError(f"{file.path}: a regression takes no images. Ignore their column.")
        table = RegressionTable(
            lambda rows: np.hstack([features.plain(rows), *features.embedded(None, rows)]),
            read.numeric_targets(),
            features.groups(read.given_groups()),
            summary=read.summary(),
        )
    count, columns = table.features(slice(None)).shape
    if count - table.test_rows < LEAST_ROWS or columns > MOST_COLUMNS:
        raise UserError(
            f"{file.path} has {count - table.test_rows:,} training rows and {columns:,} features. "
            f"A regression needs at least {LEAST_ROWS} rows, and at most {MOST_COLUMNS:,} features."
        )
    return table
