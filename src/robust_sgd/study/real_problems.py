"""Regression on real data, with some training targets corrupted: diabetes, or a user's file."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from robust_sgd.common.messages import UserError
from robust_sgd.convex.losses import Array
from robust_sgd.convex.problems import RESIDUAL_LOSSES, HeldOut, Problem, ProblemKind, chosen
from robust_sgd.inputs.features import Features
from robust_sgd.inputs.files import OWN_FILES
from robust_sgd.inputs.samples import read_npz, unread_arrays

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
    file = OWN_FILES[name]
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


NORMAL_MEDIAN_DEVIATION = 0.6745


def robust_scale(values: Array) -> tuple[Array, Array]:
    """Return each column's median, and its median absolute deviation (MAD).

    The MAD is scaled to match a normal standard deviation. It ignores entries that equal the
    centre, since otherwise an indicator column would have a MAD of zero.
    """
    centres = np.median(values, axis=0)
    distances = np.abs(values - centres).reshape(len(values), -1)
    medians = [np.median(column[column > 0]) if column.any() else 1 for column in distances.T]
    return centres, np.reshape(medians, centres.shape) / NORMAL_MEDIAN_DEVIATION


HELD_OUT_SHARE = 0.2


def real_regression(rng: Generator, dataset: str = DIABETES, eps: float = 0) -> Problem:
    """A regression on a real table, with a fraction `eps` of outliers among the training targets.

    Outliers follow N(m + 3s, (3s)²), for the true targets' mean m and standard deviation s. For all
    methods, the table is scaled by its training rows' median and MAD, and gets a column of ones.
    """
    encode, targets, groups, test_rows, _ = table_named(dataset)
    order = np.arange(len(targets)) if test_rows else rng.permutation(len(targets))
    is_test = np.arange(len(order)) >= len(order) - test_rows
    if not test_rows:  # keep duplicate rows on the same side of the split
        in_order = list(dict.fromkeys(groups[order].tolist()))
        is_test = np.isin(groups[order], in_order[-max(1, round(HELD_OUT_SHARE * len(in_order))) :])
    training, test = order[~is_test], order[is_test]
    features = encode(training)
    true = targets[training]
    wild = true.mean() + 3 * true.std() * (1 + rng.normal(size=len(true)))
    given = np.where(chosen(rng, len(true), eps), wild, true)
    (centres, scales), (centre, scale) = robust_scale(features[training]), robust_scale(given)
    A = np.column_stack([(features - centres) / scales, np.ones(len(features))])
    held_out = HeldOut(A[test], (targets[test] - centre) / scale, float(scale))
    unknown = np.full(A.shape[1], np.nan)
    trace = float(np.sum(A[training] ** 2)) / len(training)
    return Problem(A[training], (given - centre) / scale, unknown, trace, False, held_out)


MEASURES = "test_error", "objective"
REAL_REGRESSION = ProblemKind(real_regression, RESIDUAL_LOSSES, MEASURES, one_solution=True)
