"""The chance that MKL-SGD picks each sample, and the surrogate loss that it thus descends."""

from fractions import Fraction
from functools import cache
from itertools import pairwise, product
from math import comb
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robust_sgd.convex import arguments as check
from robust_sgd.convex.losses import Array


def pick_counts(n: int, k: int, replace: bool, rank: int | str) -> tuple[list[int], int]:
    """Count the equally likely ways to draw k of n samples. Return how many of them pick each
    sample (listed from the lowest loss up), and how many there are in all."""
    n = check.whole("n", n, 1)
    k, rank = check.selection(n, k, rank, replace)
    if not replace:
        return [comb(i, rank - 1) * comb(n - 1 - i, k - rank) for i in range(n)], comb(n, k)
    # The pick lies beyond the lowest i samples if fewer than `rank` draws fall among them.
    beyond = [
        sum(comb(k, among) * i**among * (n - i) ** (k - among) for among in range(rank))
        for i in range(n + 1)
    ]
    return [before - after for before, after in pairwise(beyond)], n**k


def pick_probabilities(
    n: int, k: int, replace: bool = True, *, rank: int | Literal["median"] = 1
) -> Array:
    """The chance that a step picks each of n samples, listed by rank, lowest loss first.

    For the lowest of k this is equation 3 of "Choosing the Sample with Lowest Loss makes SGD
    Robust": ((n − i + 1)^k − (n − i)^k)/n^k with replacement, and C(n − i, k − 1)/C(n, k) without.

    >>> pick_probabilities(4, 2) * 16
    array([7., 5., 3., 1.])
    """
    counts, total = pick_counts(n, k, replace, rank)
    return np.array([count / total for count in counts])


Numbers = NDArray[Any]
"""An array of floats, or of Fractions for exact arithmetic."""
MOST_DISTINCT_SAMPLES = 7
TIE = 1e-10


def shares(losses: Numbers, by_rank: Numbers) -> Numbers:
    """Return each sample's probability of being picked, given the `losses` (along the last axis)
    and each rank's probability, `by_rank`. Tied samples get the mean over their ranks."""
    own, other = losses[..., :, None], losses[..., None, :]
    slack = TIE * abs(own) + TIE**2 if losses.dtype == float else 0
    below, up_to = (other < own - slack).sum(-1), (other <= own + slack).sum(-1)
    cumulative = np.concatenate([[0], np.cumsum(by_rank)])
    return np.asarray((cumulative[up_to] - cumulative[below]) / (up_to - below))


@cache
def rankings(count: int) -> NDArray[np.int64]:
    """Every way to rank `count` things, ties allowed."""
    places = product(range(count), repeat=count)
    return np.array([each for each in places if len(set(each)) == max(each) + 1])


def as_fractions(array: Numbers) -> Numbers:
    return np.asarray(np.frompyfunc(Fraction, 1, 1)(array))


def numbers(argument: str, value: ArrayLike, *dimensions: int) -> Numbers:
    floats, given = check.finite_array(argument, value, *dimensions), np.asarray(value)
    if given.dtype == object and any(isinstance(each, Fraction) for each in given.flat):
        return as_fractions(given)
    return floats.copy()


class Surrogate:
    """F~(w) = Σ p_i(w)·f_i(w), the expected lowest of k losses f_i(w) = l_i·‖A_i·w − b_i‖².

    p_i(w) is the probability of picking sample i, and the l_i are `weights`. Each A_i is a row or a
    matrix. As in the MKL-SGD paper, there is no factor ½. For w in Fractions, results are exact.

    >>> surrogate = Surrogate([[1], [1], [1]], [0, 0, 1], k=2)
    >>> surrogate.value([Fraction(1, 4)])
    Fraction(17, 144)
    >>> surrogate.stationary_points() * 9
    array([[1.],
           [5.]])
    """

    def __init__(
        self, A: ArrayLike, b: ArrayLike, k: int, replace: bool = True, weights: ArrayLike = 1
    ) -> None:
        matrices, targets = numbers("A", A, 2, 3), numbers("b", b, 1, 2)
        if targets.shape != matrices.shape[:-1]:
            raise ValueError(f"b must have shape {matrices.shape[:-1]}, not {targets.shape}")
        n, scales = len(matrices), numbers("weights", weights, 0, 1)
        if scales.size not in (1, n) or scales.min() <= 0:
            raise ValueError(f"weights must be one positive number, or {n}")
        matrices = matrices.reshape(n, -1, matrices.shape[-1])
        self._given = matrices, targets.reshape(n, -1), np.broadcast_to(scales, n)
        by_rank = pick_probabilities(n, k, replace)
        self._floats = [*(each.astype(float) for each in self._given), by_rank]
        self._selection = n, k, replace

    @classmethod
    def bowls(
        cls, centres: ArrayLike, k: int, replace: bool = True, weights: ArrayLike = 1
    ) -> Self:
        """The surrogate for f_i(w) = l_i·‖w − c_i‖², as in the paper's equations 4 and 7."""
        points = numbers("centres", centres, 1, 2)
        points = points.reshape(len(points), -1)
        identities = np.tile(np.eye(points.shape[1]), (len(points), 1, 1))
        return cls(identities, points, k, replace, weights)

    def _at(self, w: ArrayLike) -> tuple[Numbers, Numbers, Numbers]:
        point = numbers("w", w, 1)
        A, b, weights, by_rank = self._floats
        if point.shape != A.shape[2:]:
            raise ValueError(f"w must have shape {A.shape[2:]}, not {point.shape}")
        if point.dtype == object:
            A, b, weights = map(as_fractions, self._given)
            counts, total = pick_counts(*self._selection, rank=1)
            by_rank = np.array([Fraction(count, total) for count in counts])
        residuals = A @ point - b
        gradients = 2 * weights[:, None] * (A * residuals[..., None]).sum(1)
        return weights * (residuals**2).sum(1), gradients, by_rank

    def losses(self, w: ArrayLike) -> Numbers:
        """Each sample's f_i(w)."""
        return self._at(w)[0]

    def gradients(self, w: ArrayLike) -> Numbers:
        """Each sample's ∇f_i(w)."""
        return self._at(w)[1]

    def probabilities(self, w: ArrayLike) -> Numbers:
        """Each sample's probability p_i(w) of being picked. Tied samples share their mean."""
        losses, _, by_rank = self._at(w)
        return shares(losses, by_rank)

    def value(self, w: ArrayLike) -> Any:
        losses, _, by_rank = self._at(w)
        # Summed in order, since the last bit of a BLAS product depends on the processor.
        return np.cumsum(np.sort(losses) * by_rank)[-1]

    def gradient(self, w: ArrayLike) -> Numbers:
        """The expected gradient of a step, Σ p_i(w)·∇f_i(w)."""
        losses, gradients, by_rank = self._at(w)
        return np.asarray(shares(losses, by_rank) @ gradients)

    def stationary_points(self, ridges: bool = False) -> Array:
        """Every isolated zero of the gradient, a row each, for up to seven distinct samples.

        Each ranking fixes the probabilities, and so one weighted least-squares solution. That is
        stationary if it gives those probabilities back. Where samples of different slope tie, F~
        has a ridge and no gradient; `ridges` adds such points if the expected step is zero there.
        """
        A, b, weights, by_rank = self._floats
        flat = np.column_stack([A.reshape(len(A), -1), b, weights])
        distinct, kind = np.unique(flat, axis=0, return_inverse=True)
        if len(distinct) > MOST_DISTINCT_SAMPLES:
            raise ValueError(
                f"A has {len(distinct)} distinct samples, "
                f"and rankings are enumerated for at most {MOST_DISTINCT_SAMPLES}"
            )
        assumed = shares(rankings(len(distinct))[:, kind], by_rank)
        hessians = np.tensordot(assumed * weights, A.mT @ A, 1)
        pulls = np.tensordot(assumed * weights, A.mT @ b[..., None], 1)
        isolated = np.linalg.matrix_rank(hessians, hermitian=True) == A.shape[2]
        points = np.linalg.solve(hessians[isolated], pulls[isolated])[..., 0]
        losses = weights * ((np.einsum("ird,pd->pir", A, points) - b) ** 2).sum(2)
        consistent = np.isclose(shares(losses, by_rank), assumed[isolated], 1e-9, 0).all(1)
        _, first = np.unique(points[consistent].round(9) + 0.0, axis=0, return_index=True)
        found = points[consistent][first]
        return np.asarray(found[[ridges or not self._on_ridge(point) for point in found]], float)

    def _on_ridge(self, w: Array) -> bool:
        """Whether the expected gradient at w depends on how ties between losses are broken."""
        losses, gradients, by_rank = self._at(w)
        order = np.argsort(losses)
        departure = by_rank - shares(losses, by_rank)[order]
        rounding = 1e-9 * np.abs(gradients).max() + TIE
        return bool(np.abs(departure @ gradients[order]).max() > rounding)
