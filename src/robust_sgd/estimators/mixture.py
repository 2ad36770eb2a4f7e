"""Refit by least squares, weighting each row by its probability of being an inlier."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from robust_sgd.convex.losses import Array
from robust_sgd.estimators.rows import Rows
from robust_sgd.estimators.search import faint_weights

MOST_ROUNDS = 200
OUTLIERS_ARE_WIDER = 2
"""The smallest allowed ratio of the outliers' standard deviation to the inliers'."""
NORMAL_GEOMETRIC_MEAN = 0.53
"""The geometric mean of |z|, for a standard normal z."""
PRIOR_ROWS, PRIOR_SHARE = 150, 0.02
TIGHTER = 3
CAUTION = 5
"""A row's weight is its inlier probability to the power 1 + CAUTION · the outlier share. Outliers
often pull one way, which the mixture does not model, so doubtful rows are better down-weighted."""


class Prior(NamedTuple):
    """A prior that acts as `rows` extra rows, with the S-estimate's scale and few outliers.

    It keeps the fit of a small table from collapsing onto a few rows that happen to agree.
    """

    scale: float
    rows: float
    least_deviation: float


class Mixture(NamedTuple):
    """A mixture of two zero-mean Gaussians for the residuals. The wider one is the outliers'."""

    deviation: float
    outlier_deviation: float
    outlier_share: float

    @classmethod
    def estimate(cls, rows: Rows, residuals: Array, trust: Array, prior: Prior) -> Self:
        trusted, doubted = rows.counts * trust, rows.counts * (1 - trust + 1e-9)
        squares = trusted @ residuals**2 + prior.rows * prior.scale**2
        freedom = max(trusted.sum() - rows.A.shape[1], 1) + prior.rows
        narrow = max(float(np.sqrt(squares / freedom)), prior.least_deviation)
        # Use the geometric mean, since a few huge outliers hardly move it.
        typical = np.exp(np.average(np.log(np.abs(residuals) + narrow / 100), weights=doubted))
        wide = max(typical / NORMAL_GEOMETRIC_MEAN, OUTLIERS_ARE_WIDER * narrow)
        share = (doubted.sum() + prior.rows * PRIOR_SHARE) / (rows.counts.sum() + prior.rows)
        return cls(narrow, wide, min(share, 0.5))

    def trust(self, residuals: Array) -> Array:
        """Each row's posterior probability of being an inlier."""
        narrow, wide, share = self
        odds_at_zero = (1 - share) * wide / (share * narrow)
        return np.asarray(expit(np.log(odds_at_zero) - residuals**2 * (narrow**-2 - wide**-2) / 2))


class Refit(NamedTuple):
    fit: Array
    mixture: Mixture
    prior: Prior

    @classmethod
    def first(cls, fit: Array, prior: Prior) -> Self:
        """Return the state from which refitting starts. The inliers' scale starts small, because
        refitting never shrinks a scale that is too large."""
        deviation = max(prior.scale / 2, prior.least_deviation)
        return cls(fit, Mixture(deviation, OUTLIERS_ARE_WIDER * deviation, 0.5), prior)

    def explains(self, rows: Rows) -> NDArray[np.bool_]:
        return self.mixture.trust(rows.residuals(self.fit)) > 0.5


def refitted(rows: Rows, start: Refit, settled: float) -> Refit:
    """Run iteratively reweighted least squares from `start`, and return the final state.

    It stops when a round changes the fit by less than `settled` inlier standard deviations. For
    speed, all rounds take their direction from the first round's Gram matrix, then line-search.
    """
    fit, mixture, prior = start
    residuals, inverse = rows.residuals(fit), None
    for _ in range(MOST_ROUNDS):
        trust = mixture.trust(residuals)
        caution = 1 + CAUTION * mixture.outlier_share
        weights = trust**caution + faint_weights(residuals, mixture.deviation)
        inverse = np.linalg.inv(rows.gram(weights)) if inverse is None else inverse
        weights *= rows.counts
        direction = inverse @ ((weights * residuals) @ rows.A)
        change = rows.A @ direction
        curvature = weights @ change**2
        length = weights @ (change * residuals) / curvature if curvature else 0
        fit, residuals = fit + length * direction, residuals - length * change
        before, mixture = mixture, Mixture.estimate(rows, residuals, trust, prior)
        moved = abs(length) * np.sqrt(curvature / weights.sum())
        if moved + abs(mixture.deviation - before.deviation) < settled * mixture.deviation:
            break
    return Refit(fit, mixture, prior)


def tight_minority(rows: Rows, fit: Array, prior: Prior) -> Refit | None:
    """Look near `fit` for a model that fits fewer than half of the rows, but with far smaller
    residuals than the prior's scale. Return that refit, or None if there is no such model."""
    found = refitted(rows, Refit.first(fit, prior._replace(rows=0)), settled=0.01)
    is_minority = 2 * rows.A.shape[1] < found.explains(rows) @ rows.counts < rows.counts.sum() / 2
    return found if is_minority and found.mixture.deviation < prior.scale / TIGHTER else None
