"""Find the fit that a majority of the rows lie closest to: an S-estimate, from many starts.

The estimate is that of Rousseeuw and Yohai (1984), and the steps are those of Salibián-Barrera and
Yohai (2006).
"""

import numpy as np
from scipy.linalg import lu

from robust_sgd.convex import solve
from robust_sgd.convex.losses import Array
from robust_sgd.estimators.rows import LEAST_DEVIATION, Rows, directions

BISQUARE = 1.548
"""Tukey's bisquare constant for a breakdown point of 50% and a consistent scale on normal data."""
FAINT = 1e-8
"""A tiny weight for outliers. It keeps a coefficient determined even if only outliers inform it."""
MOST_SUBSETS, WORK_FOR_SUBSETS = 500, 2 * 10**7
STEPS_A_COLUMN, LEAST_STEPS = 100, 10_000
ABSOLUTE_ROUNDS, SCALE_ROUNDS, MOST_ROUNDS, SETTLED = 8, 5, 100, 1e-3


def best_majority(rows: Rows, k: int, rng: np.random.Generator) -> tuple[Array, float]:
    """Return the S-estimate's coefficients and residual scale. From many starting fits, each round
    improves every fit by two reweighting steps and keeps the quarter with the smallest scale."""
    plain = rows.step(rows.b, np.ones(len(rows.b)))
    starts = [plain, least_absolute(rows, plain), *by_lowest_loss(rows, plain, k, rng)]
    fits = np.array([*starts, *through_subsets(rows, rng)])
    scales = np.median(np.abs(rows.residuals(fits)), axis=1) + LEAST_DEVIATION
    while len(fits) > 1:
        fits, scales = improved(rows, *improved(rows, fits, scales))
        scales = robust_scales(rows, rows.residuals(fits), scales)
        best = np.argsort(scales, kind="stable")[: (len(fits) + 3) // 4]
        fits, scales = fits[best], scales[best]
    for _ in range(MOST_ROUNDS):
        before = scales[0]
        fits, scales = improved(rows, *improved(rows, fits, scales))
        if abs(scales[0] / before - 1) < SETTLED:
            break
    return fits[0], float(scales[0])


def closeness(residuals: Array, scales: Array) -> Array:
    return np.asarray(np.maximum(1 - (residuals / (BISQUARE * scales[:, None])) ** 2, 0))


def robust_scales(rows: Rows, residuals: Array, scales: Array) -> Array:
    """Iterate towards the M-scale, where the bisquare losses sum to half the degrees of freedom."""
    for _ in range(SCALE_ROUNDS):
        near = closeness(residuals, scales)
        losses = (1 - near * near * near) @ rows.counts
        scales = np.maximum(scales * np.sqrt(2 * losses / rows.freedom), LEAST_DEVIATION)
    return scales


def faint_weights(residuals: Array, scales: Array | float) -> Array:
    return np.asarray(FAINT * scales / (scales + np.abs(residuals)))


def improved(rows: Rows, fits: Array, scales: Array) -> tuple[Array, Array]:
    residuals = rows.residuals(fits)
    scales = robust_scales(rows, residuals, scales)
    weights = closeness(residuals, scales) ** 2 + faint_weights(residuals, scales[:, None])
    return fits + rows.step(residuals, weights), scales


def least_absolute(rows: Rows, fit: Array) -> Array:
    """Return an approximate least-absolute-deviations fit, starting from `fit`. It is a good start
    for the search when the data has many categories with a few outliers in each."""
    for _ in range(ABSOLUTE_ROUNDS):
        residuals = rows.residuals(fit)
        sizes = np.abs(residuals)
        fit = fit + rows.step(residuals, 1 / (sizes + np.median(sizes) / 10 + LEAST_DEVIATION))
    return fit


def by_lowest_loss(rows: Rows, plain: Array, k: int, rng: np.random.Generator) -> list[Array]:
    """Return up to two fits by MKL-SGD, started from zero and from the least-squares fit `plain`.
    They are good starts when there are so many columns that every random subset has an outlier."""
    count, columns = rows.A.shape
    places = (np.arange(count) + 0.5) / count * rows.counts.sum()
    A, b, _ = rows.take(np.searchsorted(rows.counts.cumsum(), places))  # as often as each counts
    steps, size = max(LEAST_STEPS, STEPS_A_COLUMN * columns), 10 / columns
    runs = (
        solve(A, b, k=k, stepsize=size, steps=steps, seed=int(rng.integers(2**31)), start=start)
        for start in (0 * plain, plain)
    )
    return [run.moving_average for run in runs if run.status == "ok"]


def through_subsets(rows: Rows, rng: np.random.Generator) -> Array:
    """Return exact fits to random minimal subsets of rows: good starts if outliers form clusters.

    LU pivoting picks the longest row that adds a direction. So with random lengths it picks a
    random nonsingular subset, even if columns are categorical (Koller and Stahel, 2017).
    """
    count, columns = rows.A.shape
    subsets = min(MOST_SUBSETS, WORK_FOR_SUBSETS // (count * max(columns, 10) ** 2))
    if not subsets or count <= columns:
        return np.zeros((0, columns))
    lengths = (rows.counts / rng.exponential(size=(subsets, count))) ** 2
    order, _, _ = lu(directions(rows.A) * lengths[:, :, None], p_indices=True, check_finite=False)
    picked = np.nonzero(order < columns)[-1].reshape(subsets, columns)
    return np.asarray((np.linalg.pinv(rows.A[picked]) @ rows.b[picked, None])[..., 0])
