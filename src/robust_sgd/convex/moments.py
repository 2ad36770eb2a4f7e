"""Exact expected distances on least squares, where Monte Carlo would miss rare large errors."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from robust_sgd.convex.losses import Array
from robust_sgd.convex.solver import step


def expected_squared_distances(
    A: Array, b: Array, start: Array, stepsizes: Iterable[float], model: str
) -> Array:
    """E‖x − x*‖² after each step, under uniform sampling, for the linear or the proximal model.

    Their steps are affine in x, so they act on the second moments of (x − x*, 1) as matrices,
    which are read off the solver's own `step`.
    """
    best = np.linalg.lstsq(A, b)[0]
    corners = np.vstack([np.eye(len(best)), np.zeros(len(best))])

    @cache
    def maps(stepsize: float) -> Array:
        moved = [
            [step(best + corner, a, target, stepsize, "squared", model) for corner in corners]
            for a, target in zip(A, b, strict=True)
        ]
        images = np.pad(np.array(moved) - best, ((0, 0), (0, 0), (0, 1)), constant_values=1)
        images[:, :-1] -= images[:, -1:]
        return images

    state = np.append(start - best, 1)
    moments, distances = np.outer(state, state), []
    for stepsize in stepsizes:
        moments = (maps(stepsize).mT @ moments @ maps(stepsize)).mean(axis=0)
        distances.append(np.trace(moments) - moments[-1, -1])
    return np.array(distances)
