"""Real data for regression: scikit-learn's diabetes table, or a user's file."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robust_sgd.common.errors import UserError
from robust_sgd.own.csv_files import read_csv
from robust_sgd.own.files import PLACES
from robust_sgd.own.npz_files import read_npz

DIABETES = "diabetes"
LEAST_ROWS, MOST_COLUMNS = 10, 1000


class RegressionTable(NamedTuple):
    features: NDArray[np.float64]
    targets: NDArray[np.float64]
    test_rows: int = 0
    """How many of the last rows the file sets apart for testing."""


@cache
def table_named(name: str) -> RegressionTable:
    if name == DIABETES:  # of Efron, Hastie, Johnstone and Tibshirani (2004)
        from sklearn.datasets import load_diabetes

        return RegressionTable(*load_diabetes(return_X_y=True, scaled=False))
    file = PLACES[name]
    if file.path.suffix.lower() == ".npz":
        parts = [part for part in read_npz(file.path) if part]
        if any(part.targets.dtype.kind in "US" for part in parts):
            raise UserError(f"{file.path}: the targets of a regression must be numbers")
        rows = [part.inputs.reshape(len(part.inputs), -1) for part in parts]
        targets = np.concatenate([part.targets for part in parts], dtype=float)
        table = RegressionTable(np.concatenate(rows, dtype=float), targets, sum(map(len, rows[1:])))
    else:
        read = read_csv(file.path, file.part, file.true_target, file.ignore)
        table = RegressionTable(read.features, read.numeric_targets())
    count, columns = table.features.shape
    if count - table.test_rows < LEAST_ROWS or columns > MOST_COLUMNS:
        raise UserError(
            f"{file.path} has {count - table.test_rows:,} training rows and {columns:,} features. "
            f"A regression needs at least {LEAST_ROWS} rows, and at most {MOST_COLUMNS:,} features."
        )
    return table
