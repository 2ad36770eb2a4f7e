"""`MKLRegressor`, which searches for the inliers and fits them by weighted least squares."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from robust_sgd.convex import arguments as check
from robust_sgd.convex.losses import Array
from robust_sgd.estimators.mixture import PRIOR_ROWS, Prior, Refit, refitted, tight_minority
from robust_sgd.estimators.rows import LEAST_DEVIATION, Rows, Units, least_deviation
from robust_sgd.estimators.search import best_majority

SEARCH_ROWS, SEARCH_ROWS_A_COLUMN = 2000, 20
"""The search subsamples about 2000 rows, or 20 for each column if that is more."""
SETTLED, SETTLED_ON_A_SAMPLE = 1e-7, 3e-4
"""The refit's convergence tolerances, in standard deviations of the residuals."""
SETTLED_IF_LARGE = 0.5
"""The looser tolerance for a large table's costly rounds, in standard errors of a fitted value."""
CUT_OFF, SET_ASIDE = 3, 1e-6


class MKLRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Linear regression that ignores outliers, as long as they are under half of the samples.

    From many starts, including MKL-SGD's, it searches for the fit that a majority of the samples
    lie closest to. That is refitted by least squares, with each sample weighted by its probability
    of being an inlier. It needs no scaling of the columns, and no step size.

    Each kind of start suits other data: least squares clean data, least absolute deviations many
    groups, exact fits through random rows a far cluster, and MKL-SGD many columns. If the winner
    rests on a minority of rows that agree almost exactly, those are set aside and the search is
    repeated. Past 2,000 rows, the search sees a sample that favours unusual rows.

    Args:
        k: each step of MKL-SGD takes the lowest loss of this many samples.
        fit_intercept: whether to fit an intercept.
        random_state: seeds the draws. By default a fit gives the same result each time.

    Attributes:
        coef_: a weight for each column.
        intercept_: the intercept, or 0 if none is fitted.
        scale_: the standard deviation of the inliers' residuals.
        outliers_: for each training sample, whether its residual is above 3 · `scale_`.

    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> y = X @ [2, -1] + 5
    >>> y[:60] = 999
    >>> model = MKLRegressor().fit(X, y)
    >>> model.coef_.round(6), round(model.intercept_, 6), int(model.outliers_.sum())
    (array([ 2., -1.]), 5.0, 60)
    """

    def __init__(self, k: int = 5, fit_intercept: bool = True, random_state: Any = 0) -> None:
        self.k = k
        self.fit_intercept = fit_intercept
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model. If all sample weights are integers, they act as repeat counts of the rows.
        Otherwise only their ratios matter."""
        k = check.whole("k", self.k, 1, 100)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        table, targets = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        raw = Rows(table, targets.astype(float), counts_from(sample_weight, len(table)))
        used = raw if raw.counts.all() else raw.take(raw.counts > 0)
        size = max(SEARCH_ROWS, SEARCH_ROWS_A_COLUMN * table.shape[1])
        some = used.take(rng.permutation(len(used.b))[:size])
        units = Units.of(used, some, bool(self.fit_intercept))
        rows = units.applied(raw)
        counted = rows if used is raw else rows.take(raw.counts > 0)
        fit, deviation = robust_fit(counted, size, k, rng)
        self.coef_, self.intercept_ = units.undone(fit)
        self.scale_ = float(deviation * units.scales[-1])
        # From the centred rows, since an offset such as a Unix time would round the residuals.
        self.outliers_ = np.abs(rows.residuals(fit)) > CUT_OFF * deviation
        return self

    def predict(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, reset=False) @ self.coef_ + self.intercept_)


def counts_from(sample_weight: ArrayLike | None, samples: int) -> Array:
    if sample_weight is None:
        return np.ones(samples)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (samples,):
        raise ValueError(f"sample_weight has shape {weights.shape}, for {samples} samples")
    if weights.min() < 0 or not weights.any():
        raise ValueError("each sample_weight must be positive or zero, and not all zero")
    return np.asarray(weights / weights[weights > 0].mean() if (weights % 1).any() else weights)


def robust_fit(rows: Rows, size: int, k: int, rng: np.random.Generator) -> tuple[Array, float]:
    """Return the fitted coefficients and the inliers' residual standard deviation. The search for a
    starting fit uses a subsample of about `size` rows, and the final refit uses all rows."""
    columns = rows.A.shape[1]
    if not columns:  # every column is zero, and the scale is that of the targets
        return np.zeros(0), 1
    if rows.freedom < 1:
        return rows.step(rows.b, np.ones(len(rows.b))), LEAST_DEVIATION
    sample = rows.sample(size, rng)
    fit, scale = best_majority(sample, k, rng)
    prior = Prior(scale, PRIOR_ROWS * columns / sample.freedom, least_deviation(sample))
    if minority := tight_minority(sample, fit, prior):
        # A tiny weight lets its rows decide what no others can, such as their own group's mean.
        counts = rows.counts * np.where(minority.explains(rows), SET_ASIDE, 1)
        return robust_fit(rows._replace(counts=counts), size, k, rng)
    found = Refit.first(fit, prior)
    if sample is rows:
        found = refitted(rows, found, SETTLED)
    else:
        tolerance = SETTLED_IF_LARGE * np.sqrt(columns / len(rows.b))
        found = refitted(rows, refitted(sample, found, SETTLED_ON_A_SAMPLE), tolerance)
    return found.fit, found.mixture.deviation
