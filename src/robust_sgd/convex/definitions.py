"""The aProx models as plain functions, and their exact moments, for plots and checks."""

from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from robust_sgd.convex.arguments import as_samples
from robust_sgd.convex.losses import LOSSES, Array
from robust_sgd.convex.solver import step

Function = Callable[[Array], float]


def loss_and_gradient(x: Array, a: Array, b: float, loss: str) -> tuple[float, Array]:
    [norms] = as_samples(loss, a[None], np.array([b]), x.size).norms
    features = a.reshape(-1, x.size // len(norms))
    scores, slopes = (features * x.reshape(len(norms), -1)).sum(axis=1), np.empty(len(norms))
    value = LOSSES[loss].value.py_func(scores, norms, b, slopes)  # type: ignore[attr-defined]
    return float(value), (slopes[:, None] * features).reshape(x.shape)


def weak_convexity(a: Array, loss: str) -> float:
    """The ρ for which the sample's loss plus ρ‖x‖²/2 is convex."""
    [norms] = as_samples(loss, a[None], np.zeros(1), a.size).norms
    return float(LOSSES[loss].rho.py_func(norms))  # type: ignore[attr-defined]


def model_function(x: Array, a: Array, b: float, alpha: float, loss: str, model: str) -> Function:
    def tangent(point: Array) -> Function:
        value, slope = loss_and_gradient(point, a, b, loss)
        return lambda y: float(value + np.vdot(slope, y - point))

    def regularised(y: Array) -> float:
        return loss_and_gradient(y, a, b, loss)[0] + rho / 2 * float(np.vdot(y - x, y - x))

    def linearised(y: Array) -> float:
        if loss == "phase_huber":  # ⟨a, y⟩² becomes ⟨a, x⟩⟨a, 2y − x⟩
            return loss_and_gradient(2 * y - x, (a @ x) * a, b, "huber")[0]
        return regularised(y) if LOSSES[loss].convex else abs(line(y))

    (f, g), rho = loss_and_gradient(x, a, b, loss), weak_convexity(a, loss)
    truncated_stepsize = min(alpha, f / np.vdot(g, g)) if g.any() else 0
    line, far, near = (tangent(x - t * g) for t in (0, alpha, truncated_stepsize))
    functions: dict[str, Function] = {
        "linear": line,
        "truncated": lambda y: max(line(y), 0),
        "bundle": lambda y: max(line(y), far(y)),
        "bundle_floored": lambda y: max(line(y), near(y), 0),
        "prox_linear": linearised,
        "proximal": regularised,
    }
    return functions[model]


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
