"""Find the fit that a majority of the rows lie closest to: an S-estimate, from many starts.

The estimate is that of Rousseeuw and Yohai (1984), and the steps are those of Salibián-Barrera and
Yohai (2006).
"""

import numpy as np
from scipy.linalg import lu

from robust_sgd.convex import solve
from robust_sgd.convex.losses import Array
from robust_sgd.estimators.rows import Rows
from robust_sgd.estimators.units import LEAST_DEVIATION, directions

BISQUARE = 1.548
"""In deviations. With it, half of the rows may be outliers, and the scale is right if none is."""
FAINT = 1e-8
"""A weight that decides only what no other row does, such as the mean of a group that was lost."""
MOST_SUBSETS, WORK_FOR_SUBSETS = 500, 2 * 10**7
STEPS_A_COLUMN, LEAST_STEPS = 100, 10_000
ABSOLUTE_ROUNDS, SCALE_ROUNDS, MOST_ROUNDS, SETTLED = 8, 5, 100, 1e-3


def best_majority(rows: Rows, k: int, rng: np.random.Generator) -> tuple[Array, float]:
    """The fit and its scale. All starts take two steps, the best quarter go on, and so on."""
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
    """Toward the scale at which the bisquare losses add up to half of the rows' freedom."""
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
    """Roughly. This start suits many groups, each with a few wrong targets."""
    for _ in range(ABSOLUTE_ROUNDS):
        residuals = rows.residuals(fit)
        sizes = np.abs(residuals)
        fit = fit + rows.step(residuals, 1 / (sizes + np.median(sizes) / 10 + LEAST_DEVIATION))
    return fit


def by_lowest_loss(rows: Rows, plain: Array, k: int, rng: np.random.Generator) -> list[Array]:
    """Two runs of MKL-SGD. They suit many columns, where no random subset is free of outliers."""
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
    """Exact fits through random rows, as many as there are columns. They suit far clusters.

    Elimination picks the longest row that adds a direction. So with random lengths it picks a
    random subset that determines a fit, even if columns are categorical (Koller and Stahel, 2017).
    """
    count, columns = rows.A.shape
    subsets = min(MOST_SUBSETS, WORK_FOR_SUBSETS // (count * max(columns, 10) ** 2))
    if not subsets or count <= columns:
        return np.zeros((0, columns))
    lengths = (rows.counts / rng.exponential(size=(subsets, count))) ** 2
    order, _, _ = lu(directions(rows.A) * lengths[:, :, None], p_indices=True, check_finite=False)
    picked = np.argsort(order.reshape(subsets, count), axis=1)[:, :columns]
    return np.asarray((np.linalg.pinv(rows.A[picked]) @ rows.b[picked, None])[..., 0])
