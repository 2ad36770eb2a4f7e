"""A regression's weighted rows, least squares on them, and the units in which they are fitted."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import qr

from robust_sgd.convex.losses import Array

ROWS_IN_CACHE = 512
RIDGE = 1e-15


class Rows(NamedTuple):
    A: Array
    b: Array
    counts: Array

    def take(self, which: Any) -> Self:
        return type(self)(self.A[which], self.b[which], self.counts[which])

    @property
    def freedom(self) -> float:
        """The residual degrees of freedom: the weighted number of rows minus that of columns."""
        return float(self.counts.sum() - self.A.shape[1])

    def residuals(self, fits: Array) -> Array:
        """The residuals of one fit, or a row of them for each of several fits."""
        return np.asarray(self.b - fits @ self.A.T)

    def gram(self, weights: Array) -> Array:
        """The Gram matrix Aᵀ·diag(weights·counts)·A, plus a tiny ridge to make it invertible."""
        columns, weights = self.A.shape[1], weights * self.counts
        gram = np.zeros((*weights.shape[:-1], columns, columns))
        for start in range(0, len(self.b), ROWS_IN_CACHE):
            A = self.A[part := slice(start, start + ROWS_IN_CACHE)]
            if weights[..., 0].size > columns:  # so many fits share each row's outer product
                gram += np.tensordot(weights[:, part], A[:, :, None] * A[:, None], 1)
            else:
                scaled = A * np.sqrt(weights[..., part, None])
                gram += scaled.mT @ scaled
        ridge = RIDGE * np.linalg.trace(gram)[..., None, None]
        return np.asarray(gram + ridge * np.eye(columns))

    def step(self, residuals: Array, weights: Array) -> Array:
        """Return the change in coefficients that turns a fit with these `residuals` into the
        weighted least-squares fit."""
        pull = (weights * self.counts * residuals) @ self.A
        return np.asarray(np.linalg.solve(self.gram(weights), pull[..., None])[..., 0])

    def sample(self, size: int, rng: np.random.Generator) -> Self:
        """Return an importance-weighted subsample of about `size` rows. Rows with high leverage,
        such as those of a rare category, are more likely to be drawn."""
        if len(self.b) <= size:
            return self
        leverage = np.einsum("ij,ij->i", self.A, self.A)
        shares = (self.counts / self.counts.sum() + leverage / leverage.sum()) / 2
        chances = np.minimum(size * shares, 1)
        drawn = rng.random(len(chances)) < chances
        return self._replace(counts=self.counts / chances).take(drawn)


ROUNDING = 1e-14
"""The relative difference below which two values count as equal, as 0.3 and 0.1 + 0.2 should."""
LEAST_SPREAD = 1e-12
"""The singular value of the scaled rows below which their columns count as linearly dependent."""
LEAST_DEVIATION = 1e-9
"""The size below which a residual counts as rounding error, for targets of about unit size."""


def median(values: Array, counts: Array) -> float:
    if counts.min() == counts.max():
        return float(np.median(values))
    order = np.argsort(values)
    totals = counts[order].cumsum()
    below, above = (np.searchsorted(totals, totals[-1] / 2, side) for side in ("left", "right"))
    return float(values[order[below]] + values[order[above]]) / 2


def centre_and_scale(values: Array, counts: Array, centred: bool) -> tuple[float, float]:
    """The median (or 0), and the median non-zero distance from it, or infinity if there is none."""
    centre = median(values, counts) if centred else 0.0
    distances = np.abs(values - centre)
    differs = distances > ROUNDING * abs(centre)
    return centre, median(distances[differs], counts[differs]) if differs.any() else np.inf


def directions(A: Array) -> Array:
    """The rows scaled to unit length, so that distant ones count no more than others."""
    lengths = np.linalg.norm(A, axis=1, keepdims=True)
    return np.asarray(A / np.where(lengths > 0, lengths, 1))


def axes_of(A: Array) -> tuple[Array, Array]:
    """A basis that whitens the rows of A, and a basis of A's null space."""
    _, spreads, axes = np.linalg.svd(qr(A, mode="raw")[1] / np.sqrt(len(A)))
    rank = np.sum(spreads > LEAST_SPREAD)
    return axes[:rank].T / spreads[:rank], axes[rank:].T


class Units(NamedTuple):
    """A table's standardisation. `centres` and `scales` have an entry for each feature column, and
    a last one for the target. A constant feature has scale ∞, so that it is scaled to zero."""

    centres: Array
    scales: Array
    has_intercept: bool
    axes: Array

    @classmethod
    def of(cls, raw: Rows, some: Rows, has_intercept: bool) -> Self:
        """Estimate the standardisation from `some`, a subsample of the table `raw`. The full table
        is read only for columns or directions that are constant in the subsample."""
        found = []
        for few, every in zip([*some.A.T.copy(), some.b], [*raw.A.T, raw.b], strict=True):
            found.append(centre_and_scale(few, some.counts, has_intercept))
            if found[-1][1] == np.inf:
                found[-1] = centre_and_scale(every, raw.counts, has_intercept)
        centres, scales = np.transpose(found)
        scales[-1] = scales[-1] if scales[-1] < np.inf else 1
        units = cls(centres, scales, has_intercept, np.eye(raw.A.shape[1] + has_intercept))
        seen, unseen = axes_of(directions(units.applied(some).A))
        if unseen.size and len(some.b) < len(raw.b):
            rare = units._replace(axes=unseen).applied(raw).A
            lengths = np.linalg.norm(rare, axis=1, keepdims=True)
            seen = np.hstack([seen, unseen @ axes_of(rare / np.maximum(lengths, 1))[0]])
        return units._replace(axes=seen)

    def applied(self, raw: Rows) -> Rows:
        columns = raw.A.shape[1]
        A = np.empty((len(raw.b), self.axes.shape[1]))
        scaled_axes = self.axes[:columns] / self.scales[:-1, None]
        intercept = self.axes[columns:].sum(axis=0)
        for start in range(0, len(A), ROWS_IN_CACHE):  # in chunks, to avoid copying the table
            part = slice(start, start + ROWS_IN_CACHE)
            np.matmul(raw.A[part] - self.centres[:-1], scaled_axes, out=A[part])
            A[part] += intercept
        return Rows(A, (raw.b - self.centres[-1]) / self.scales[-1], raw.counts)

    def undone(self, fit: Array) -> tuple[Array, float]:
        """The coefficients and the intercept in the table's own units."""
        slopes, offset = np.split(self.axes @ fit * self.scales[-1], [len(self.scales) - 1])
        coefficients = slopes / self.scales[:-1]
        intercept = self.centres[-1] + offset.sum() - self.centres[:-1] @ coefficients
        return coefficients, float(intercept)


def least_deviation(rows: Rows) -> float:
    """Return a lower bound on the residual scale: half the targets' apparent rounding step."""
    values, places = np.unique(rows.b, return_inverse=True)
    gaps = np.diff(values, prepend=-np.inf, append=np.inf)
    is_tied = (np.bincount(places) > 1) & (len(values) > 1)
    steps = np.where(is_tied, np.minimum(gaps[:-1], gaps[1:]), 0)
    return max(median(steps[places], rows.counts) / 2, LEAST_DEVIATION)
