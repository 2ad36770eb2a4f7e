"""The aProx models, from "The importance of better models in stochastic optimization".

A model m approximates the sample's loss f near x, and the next iterate minimises
m(y) + ‖y − x‖²/(2α). Each function takes a loss and returns that step, in the form that
`losses` describes. Below, g is a subgradient of f at x.
"""

from collections.abc import Callable

from robust_sgd.convex.kernels import inlined
from robust_sgd.convex.losses import Array, Loss, Step, clip

SCRATCH_ROWS = 2


@inlined
def inner(g: Array, h: Array, s: Array) -> float:
    """The inner product of the gradients with blocks g_j·a_j and h_j·a_j, where s_j = ‖a_j‖²."""
    total = 0.0
    for block in range(len(g)):
        total += g[block] * h[block] * s[block]
    return total


@inlined
def scale(g: Array, factor: float) -> None:
    for block in range(len(g)):
        g[block] *= factor


@inlined
def best_weight(slope: float, curvature: float, limit: float) -> float:
    """The t in [0, limit] that maximises slope·t − curvature·t²/2."""
    if curvature > 0:
        return clip(slope / curvature, 0.0, limit)
    return limit if slope > 0 else 0.0


def linear(loss: Loss) -> Step:
    """SGD's step, x − αg, from the model m(y) = f(x) + ⟨g, y − x⟩."""
    value = loss.value

    @inlined
    def step(z: Array, s: Array, b: float, alpha: float, g: Array, w: Array) -> None:
        value(z, s, b, g)
        scale(g, alpha)

    return step


def truncated(loss: Loss) -> Step:
    """The step x − min(α, f(x)/‖g‖²)·g, from the model m(y) = max(f(x) + ⟨g, y − x⟩, 0)."""
    value = loss.value

    @inlined
    def step(z: Array, s: Array, b: float, alpha: float, g: Array, w: Array) -> None:
        f = value(z, s, b, g)
        scale(g, best_weight(f, inner(g, g, s), alpha))

    return step


def prox_linear(loss: Loss) -> Step:
    """The step for m(y) = h(c(x) + ∇c(x)ᵀ(y − x)), where the loss is f = h(c(x)).

    The convex losses have a linear c, so m is f. Where h = |·|, the minimiser is the truncated
    model's. Any other loss brings its own step.
    """
    return loss.prox_linear or (proximal(loss) if loss.convex else truncated(loss))


def proximal(loss: Loss) -> Step:
    """The step for m = f, plus ρ‖y − x‖²/2 if f is only ρ-weakly convex."""
    return loss.proximal


MODELS: dict[str, Callable[[Loss], Step] | None] = {
    "linear": linear,
    "truncated": truncated,
    "bundle": None,
    "bundle_floored": None,
    "prox_linear": prox_linear,
    "proximal": proximal,
}
"""Each model's unconstrained step in closed form, or None if `regions` has to search for it."""
