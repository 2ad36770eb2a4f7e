"""The synthetic problems and their least losses. A config sets a generator's keywords."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from robust_sgd.convex.arguments import Box, Constraint, as_samples
from robust_sgd.convex.losses import Array
from robust_sgd.convex.solver import objective

Outliers = Literal["replaced", "added", "rival", "features"]
MOST_ROUNDS, TEST_POINTS = 1000, 2000
FAR = 10
"""The factor by which outliers are scaled up, in the features or in phase retrieval."""


class HeldOut(NamedTuple):
    """A test set with true targets, which no method trains on."""

    A: Array
    b: Array
    unit: float = 1
    """The factor that converts a target back to the data's original units."""

    def error(self, x: Array) -> float:
        """The percentage misclassified if x has a row for each class, or else the RMSE."""
        if x.ndim == 2:
            return float(100 * np.mean((self.A @ x.T).argmax(axis=1) != self.b))
        return float(self.unit * np.sqrt(np.mean((scores(self.A, x) - self.b) ** 2)))


@dataclass(frozen=True)
class Problem:
    A: Array
    b: Array
    truth: Array
    """The true parameters, which generated the clean targets."""
    trace: float
    """The expected ‖a‖²."""
    interpolated: bool
    """Whether some x has zero loss on every sample."""
    held_out: HeldOut | None = None


def scores(A: Array, x: Array) -> Array:
    """A·x, summed in the same order on every processor, which BLAS does not promise."""
    return np.asarray((A * x).sum(axis=1))


def chosen(rng: Generator, samples: int, eps: float) -> Array:
    """Return a random mask of round(eps·samples) samples. With the same random state, the samples
    chosen at one `eps` are also chosen at every higher `eps`."""
    return np.asarray(rng.permutation(samples) < round(eps * samples))


def regression(
    rng: Generator,
    samples: int = 1000,
    features: int = 10,
    kappa: float = 1,
    noise_variance: float = 0,
    eps: float = 0,
    outliers: Outliers = "replaced",
) -> Problem:
    """The MKL-SGD paper's problem: rows from N(0, diag(κ, 1, …, 1)), a share `eps` of outliers.

    Depending on the value of `outliers`, an outlier's target is N(0, 1) ("replaced"), the clean
    target plus N(0, 1) ("added"), or the prediction of a second linear model ("rival"). With
    "features", the target stays and the row is redrawn from `FAR`·N(0, I).
    """
    A = rng.normal(size=(samples, features))
    A[:, 0] *= np.sqrt(kappa)
    truth, rival = rng.normal(size=(2, features))
    noise, wild = rng.normal(size=(2, samples))
    clean = scores(A, truth) + np.sqrt(noise_variance) * noise
    hit = chosen(rng, samples, eps)
    corrupt = {"replaced": wild, "added": clean + wild, "rival": scores(A, rival)}
    b = np.where(hit, corrupt.get(outliers, clean), clean)
    if outliers == "features":
        A = np.where(hit[:, None], FAR * rng.normal(size=A.shape), A)
    return Problem(A, b, truth, kappa + features - 1, eps == noise_variance == 0)


def least_squares(
    rng: Generator,
    samples: int = 1000,
    features: int = 40,
    kappa: float = 1,
    noise_variance: float = 0,
    scaled: bool = True,
    nonnegative: bool = False,
) -> Problem:
    """The aProx paper's problem: A = Q·diag(1 … κ) with orthonormal Q, times √samples if `scaled`.

    If `nonnegative`, the negative entries of the true x are set to zero.
    """
    Q, R = np.linalg.qr(rng.normal(size=(samples, features)))
    A = Q * np.sign(R.diagonal()) * np.linspace(1, kappa, features)
    A *= np.sqrt(samples) if scaled else 1
    truth = rng.normal(size=features).clip(min=0 if nonnegative else -np.inf)
    b = scores(A, truth) + np.sqrt(noise_variance) * rng.normal(size=samples)
    return Problem(A, b, truth, float(np.sum(A**2)) / samples, noise_variance == 0)


def classification(
    rng: Generator,
    samples: int = 1000,
    features: int = 15,
    classes: int = 10,
    margin: float = 1,
    eps: float = 0,
) -> Problem:
    """Gaussian points whose top two scores differ by ≥ `margin`; a share `eps` is mislabelled."""
    truth = rng.normal(size=(classes, features))
    A = points_with_margin(rng, truth, samples, margin)
    shift = chosen(rng, samples, eps) * rng.integers(1, classes, samples)
    labels = ((A @ truth.T).argmax(axis=1) + shift) % classes
    test = points_with_margin(rng, truth, TEST_POINTS, margin)
    held_out = HeldOut(test, (test @ truth.T).argmax(axis=1))
    return Problem(A, labels.astype(float), truth, features, eps == 0, held_out)


def points_with_margin(rng: Generator, truth: Array, count: int, margin: float) -> Array:
    A = np.empty((0, truth.shape[1]))
    for _ in range(MOST_ROUNDS):
        points = rng.normal(size=(count, truth.shape[1]))
        second, best = np.sort(points @ truth.T)[:, -2:].T
        A = np.concatenate([A, points[best - second >= margin]])[:count]
        if len(A) == count:
            return A
    raise ValueError(f"margin: hardly any point has a margin of {margin}")


def unit_rows(rng: Generator, samples: int, features: int) -> Array:
    A = rng.normal(size=(samples, features))
    return np.asarray(A / np.linalg.norm(A, axis=1, keepdims=True))


def phase_retrieval(rng: Generator, samples: int = 1000, features: int = 10) -> Problem:
    """A noiseless phase retrieval, with rows on the unit sphere and b = (A·truth)²."""
    A, truth = unit_rows(rng, samples, features), rng.normal(size=features)
    return Problem(A, scores(A, truth) ** 2, truth, 1, True)


def robust_phase_retrieval(
    rng: Generator, samples: int = 1000, features: int = 10, eps: float = 0
) -> Problem:
    """A phase retrieval with a share `eps` of the measurements replaced by `FAR`·|N(0, 1)|."""
    clean = phase_retrieval(rng, samples, features)
    b = np.where(chosen(rng, samples, eps), FAR * np.abs(rng.normal(size=samples)), clean.b)
    return Problem(clean.A, b, clean.truth, 1, eps == 0)


def projections(rng: Generator, samples: int = 1000, features: int = 40) -> Problem:
    """A feasibility problem: ⟨a, x⟩ ≤ b for unit rows a, with a mean slack of 0.1 at the truth."""
    A, truth = unit_rows(rng, samples, features), rng.normal(size=features)
    return Problem(A, scores(A, truth) + rng.exponential(0.1, samples), truth, 1, True)


def deconvolution(rng: Generator, samples: int = 1000, features: int = 10) -> Problem:
    """A blind deconvolution: b = ⟨v, x⟩⟨w, y⟩ for unit v and w, each with `features` entries."""
    v, w = unit_rows(rng, samples, features), unit_rows(rng, samples, features)
    x, y = rng.normal(size=(2, features))
    return Problem(np.hstack([v, w]), scores(v, x) * scores(w, y), np.append(x, y), 2, True)


class ProblemKind(NamedTuple):
    generate: Callable[..., Problem]
    losses: tuple[str, ...]
    """The names of the losses that suit the problem. The first is the default."""
    measures: tuple[str, ...]
    one_solution: bool = False
    up_to_sign: bool = False
    """Whether the solution is determined only up to its sign."""


RESIDUAL_LOSSES = ("squared", "absolute", "huber", "quartic")
OF_LOSS = ("time", "objective")
OF_BOTH = (*OF_LOSS, "distance", "path")
PHASE = ProblemKind(phase_retrieval, ("phase", "phase_huber"), OF_BOTH, up_to_sign=True)
PROBLEMS = {
    "regression": ProblemKind(regression, RESIDUAL_LOSSES, OF_BOTH, one_solution=True),
    "least_squares": ProblemKind(least_squares, RESIDUAL_LOSSES, OF_BOTH, one_solution=True),
    "classification": ProblemKind(classification, ("hinge",), (*OF_LOSS, "test_error")),
    "phase_retrieval": PHASE,
    "robust_phase_retrieval": PHASE._replace(generate=robust_phase_retrieval),
    "projections": ProblemKind(projections, ("halfspace",), OF_LOSS),
    "deconvolution": ProblemKind(deconvolution, ("deconvolution",), OF_LOSS),
}


def least_hinge_loss(A: Array, labels: Array, classes: int) -> float:
    """Return the minimum of the mean hinge loss, by solving the dual linear program.

    The program has a weight for each pair of a sample and a wrong class. A sample's weights sum to
    at most 1, and the weighted subgradients must sum to zero.
    """
    from scipy import sparse
    from scipy.optimize import linprog

    sample, rival = np.nonzero(np.arange(classes) != labels[:, None])
    pulls = np.eye(classes)[rival] - np.eye(classes)[labels[sample].astype(int)]
    balance = sparse.vstack([sparse.csr_array(A[sample].T * pull) for pull in pulls.T[1:]])
    budget = sparse.csr_array((np.ones(len(sample)), (sample, np.arange(len(sample)))))
    limits = budget, np.ones(len(A)), balance, np.zeros(balance.shape[0])
    options = {"presolve": False}  # it only adds time here
    program = linprog(-np.ones(len(sample)), *limits, method="highs-ipm", options=options)
    if not program.success:
        raise RuntimeError(f"the hinge loss's linear program failed: {program.message}")
    return float(-program.fun / len(A))


def least_squares_in(region: Constraint, R: Array, free: Array) -> Array:
    """The point x of `region` that minimises ‖R(x − free)‖."""
    from scipy.optimize import brentq, lsq_linear

    if np.array_equal(region.project(free), free):
        return free
    if isinstance(region, Box):
        if np.array_equal(region.low, region.high):
            return region.project(free)
        return np.asarray(lsq_linear(R, R @ free, (region.low, region.high), method="bvls").x)
    _, singular, axes = np.linalg.svd(R, full_matrices=False)

    def ridge(penalty: float) -> Array:
        return np.asarray(singular**2 / (singular**2 + penalty) * (axes @ free) @ axes)

    enough = singular.max() ** 2 * np.linalg.norm(free) / region.radius
    return ridge(brentq(lambda each: np.linalg.norm(ridge(each)) - region.radius, 0, enough))


def within(
    problem: Problem, loss: str, accuracy: float, region: Constraint | None = None
) -> Callable[[Array], Array]:
    """Return a function that maps a path to a mask of its iterates with F(x) − F* ≤ `accuracy`.

    Entries after the first true one may be left false. F* is the minimum loss in `region`. It is
    known for the squared loss, for the unconstrained hinge loss, and wherever it is zero.
    """
    A, b = problem.A, problem.b
    if loss == "squared":  # a quadratic form, which is much cheaper than a pass over the data
        free = np.linalg.lstsq(A, b)[0].astype(float)
        R = np.linalg.qr(A, "r") / np.sqrt(2 * len(A))

        def above_the_free_minimum(path: Array) -> Array:
            with np.errstate(over="ignore", invalid="ignore"):
                scaled = (path - free) @ R.T
                return np.asarray(np.einsum("ij,ij->i", scaled, scaled))

        best = least_squares_in(region, R, free) if region else free
        [least] = above_the_free_minimum(best[None])
        return lambda path: above_the_free_minimum(path) <= least + accuracy
    samples = as_samples(loss, A, b, problem.truth.size)
    if region and objective(loss, samples, region.project(problem.truth)[None])[0] > 1e-12:
        raise ValueError(f"measure: time needs the least {loss} loss, unknown in this constraint")
    least = 0 if problem.interpolated else least_hinge_loss(A, b, len(problem.truth))
    return lambda path: np.isfinite(objective(loss, samples, path, cap=least + accuracy))
