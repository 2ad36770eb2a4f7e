"""The rows that are fitted, with how often each counts."""

from typing import Any, NamedTuple, Self

import numpy as np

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
        """How many more rows there are than a fit can pass through."""
        return float(self.counts.sum() - self.A.shape[1])

    def residuals(self, fits: Array) -> Array:
        """The residuals of one fit, or a row of them for each of several fits."""
        return np.asarray(self.b - fits @ self.A.T)

    def gram(self, weights: Array) -> Array:
        """Aᵀ·diag(weights·counts)·A, with a trace of a ridge so that it can be inverted."""
        columns, roots = self.A.shape[1], np.sqrt(weights * self.counts)
        gram = np.zeros((*weights.shape[:-1], columns, columns))
        for start in range(0, len(self.b), ROWS_IN_CACHE):
            part = slice(start, start + ROWS_IN_CACHE)
            scaled = self.A[part] * roots[..., part, None]
            gram += scaled.mT @ scaled
        ridge = RIDGE * np.linalg.trace(gram)[..., None, None]
        return np.asarray(gram + ridge * np.eye(columns))

    def step(self, residuals: Array, weights: Array) -> Array:
        """From the fits with these residuals to those of weighted least squares."""
        pull = (weights * self.counts * residuals) @ self.A
        return np.asarray(np.linalg.solve(self.gram(weights), pull[..., None])[..., 0])

    def sample(self, size: int, rng: np.random.Generator) -> Self:
        """About `size` rows that stand for all. Unusual ones, as of a rare group, are kept."""
        if len(self.b) <= size:
            return self
        leverage = np.einsum("ij,ij->i", self.A, self.A)
        shares = (self.counts / self.counts.sum() + leverage / leverage.sum()) / 2
        chances = np.minimum(size * shares, 1)
        drawn = rng.random(len(chances)) < chances
        return self._replace(counts=self.counts / chances).take(drawn)
