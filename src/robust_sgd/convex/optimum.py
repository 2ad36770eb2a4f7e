"""How far iterates are from the least mean loss, F(x) − F*."""

from collections.abc import Callable

import numpy as np

from robust_sgd.convex.arguments import as_samples
from robust_sgd.convex.losses import Array
from robust_sgd.convex.problems import Problem
from robust_sgd.convex.solver import objective


def least_hinge_loss(A: Array, labels: Array, classes: int) -> float:
    """By the dual linear program: a weight for each sample and rival, at most 1 a sample in all,
    under which the pulls on each class's weights cancel."""
    from scipy import sparse
    from scipy.optimize import linprog

    sample, rival = np.nonzero(np.arange(classes) != labels[:, None])
    pulls = np.eye(classes)[rival] - np.eye(classes)[labels[sample].astype(int)]
    balance = sparse.vstack([sparse.csr_array(A[sample].T * pull) for pull in pulls.T[1:]])
    budget = sparse.csr_array((np.ones(len(sample)), (sample, np.arange(len(sample)))))
    limits = budget, np.ones(len(A)), balance, np.zeros(balance.shape[0])
    program = linprog(-np.ones(len(sample)), *limits, method="highs-ipm")
    if not program.success:
        raise RuntimeError(f"the hinge loss's linear program failed: {program.message}")
    return float(-program.fun / len(A))


def within(problem: Problem, loss: str, accuracy: float) -> Callable[[Array], Array]:
    """A test of F(x) − F* ≤ accuracy, for each point of a path.

    F* is known for the squared and the hinge loss, and wherever it is zero.
    """
    A, b = problem.A, problem.b
    if loss == "squared":  # a quadratic form, which is much cheaper than a pass over the data
        best, factor = (
            np.linalg.lstsq(A, b)[0],
            np.transpose(np.linalg.qr(A, "r")) / np.sqrt(2 * len(A)),
        )

        def close(path: Array) -> Array:
            with np.errstate(over="ignore", invalid="ignore"):
                scaled = (path - best) @ factor
                return np.asarray(np.einsum("ij,ij->i", scaled, scaled) <= accuracy)

        return close
    least = 0 if problem.interpolated else least_hinge_loss(A, b, len(problem.truth))
    samples = as_samples(loss, A, b, problem.truth.size)
    return lambda path: np.isfinite(objective(loss, samples, path, cap=least + accuracy))
