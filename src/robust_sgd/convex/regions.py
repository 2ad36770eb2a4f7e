"""The steps that have no closed form: those inside a constraint set X, and those of bundles.

Each is the exact minimiser over X, unlike a projected unconstrained step. It takes a `Site` before
the arguments that `losses` describes, and ends at the projection P(x − t·G), for some direction G
and length t. Block j of G is g_j·a_j. Along that path the linear function ⟨G, ·⟩ only falls:

    fall(site, z, s, g, t)   returns ⟨G, x − P(x − t·G)⟩, and its derivative in t
    project(x, bounds)       moves x to P(x)
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from robust_sgd.convex import models
from robust_sgd.convex.kernels import inlined
from robust_sgd.convex.losses import Array, Loss, clip
from robust_sgd.convex.models import inner, scale
from robust_sgd.convex.vectors import clipped_sums, dot

MOST_ITERATIONS = 200
ROUNDING = 1e-14


class Site(NamedTuple):
    """The iterate, sample and constraint of one step."""

    x: Array
    a: Array
    """The sample's features."""
    bounds: Array
    """A box's lower and upper bounds, each of x's shape, or just a ball's radius."""
    lines: int
    """The number of tangents in a bundle model."""


class Region(NamedTuple):
    fall: Callable[[Site, Array, Array, Array, float], tuple[float, float]]
    project: Callable[[Array, Array], None]


@inlined
def squared_norm(x: Array) -> float:
    total = 0.0
    for block in range(len(x)):
        total += dot(x[block], x[block])
    return total


@inlined
def free_fall(site: Site, z: Array, s: Array, g: Array, t: float) -> tuple[float, float]:
    rate = inner(g, g, s)
    return t * rate, rate


@inlined
def leave(x: Array, bounds: Array) -> None:
    pass


@inlined
def ball_fall(site: Site, z: Array, s: Array, g: Array, t: float) -> tuple[float, float]:
    radius, gg, xg = site.bounds[0, 0, 0], inner(g, g, s), 0.0
    for block in range(len(z)):
        xg += g[block] * z[block]
    if not gg:
        return 0.0, 0.0
    # Split x − t·G into its parts along G and across it. Only the first depends on t.
    along = xg - t * gg
    across_squared = max(squared_norm(site.x) - xg * xg / gg, 0.0)
    length_squared = across_squared + along * along / gg
    if length_squared <= radius * radius:
        return t * gg, gg
    shrink = radius / math.sqrt(length_squared)
    return xg - shrink * along, shrink * gg * across_squared / length_squared


@inlined
def ball_project(x: Array, bounds: Array) -> None:
    radius, length = bounds[0, 0, 0], math.sqrt(squared_norm(x))
    if length > radius:
        shrink = radius / length
        for block in range(len(x)):
            for i in range(x.shape[1]):
                x[block, i] *= shrink


@inlined
def box_fall(site: Site, z: Array, s: Array, g: Array, t: float) -> tuple[float, float]:
    fall = rate = 0.0
    for block in range(len(z)):
        if g[block]:
            a, low, high = site.a[block if len(site.a) > 1 else 0], site.bounds[0], site.bounds[1]
            moved, free = clipped_sums(site.x[block], a, low[block], high[block], t * g[block])
            fall += g[block] * moved
            rate += g[block] * g[block] * free
    return fall, rate


@inlined
def box_project(x: Array, bounds: Array) -> None:
    for block in range(len(x)):
        row, low, high = x[block], bounds[0, block], bounds[1, block]
        for i in range(len(row)):
            row[i] = clip(row[i], low[i], high[i])


REGIONS = {
    "free": Region(free_fall, leave),
    "ball": Region(ball_fall, ball_project),
    "box": Region(box_fall, box_project),
}


def length_finder(region: Region) -> Callable[..., float]:
    fall_at = region.fall

    @inlined
    def length(
        site: Site, z: Array, s: Array, g: Array, wanted: float, low: float, high: float
    ) -> float:
        """The t in [low, high] at which the region's `fall` is nearest to `wanted`.

        It uses Newton's method from the unconstrained step, and bisects if that leaves the bracket.
        """
        gg = inner(g, g, s)
        if not gg:
            return low
        t, low_tried, high_tried = clip(wanted / gg, low, high), False, False
        for _ in range(MOST_ITERATIONS):
            fall, rate = fall_at(site, z, s, g, t)
            if fall < wanted:
                low, low_tried = t, True
            else:
                high, high_tried = t, True
            guess = t + (wanted - fall) / rate
            if low == high or fall == wanted or abs(guess - t) <= ROUNDING * abs(t):
                break
            if low < guess < high:
                t = guess
            elif not (low_tried and high_tried):
                t = high if low_tried else low
            elif high - low > ROUNDING * abs(t):
                t = (low + high) / 2
            else:
                break
        return t

    return length


SiteStep = Callable[[Site, Array, Array, float, float, Array, Array], None]
NOT_EXACT = "its step has several multipliers, and no exact solver here"


def linear(loss: Loss, region: str) -> SiteStep:
    """The projected SGD step. For the linear model, projecting the unconstrained step is exact."""
    free_step = models.linear(loss)

    @inlined
    def step(site: Site, z: Array, s: Array, b: float, alpha: float, g: Array, w: Array) -> None:
        free_step(z, s, b, alpha, g, w)

    return step


def prox_linear(loss: Loss, region: str) -> SiteStep:
    """The prox-linear step within a constraint set. If x lies outside the set and the tangent is
    already negative at its projection P(x), the step may go along +g instead of −g."""
    if loss.convex:
        return proximal(loss, region)
    if loss.prox_linear:
        raise ValueError("it has no constrained step")
    return truncated(loss, region, may_go_back=True)


def truncated(loss: Loss, region: str, may_go_back: bool = False) -> SiteStep:
    """The truncated step, which follows P(x − t·g) until the tangent reaches 0 or t reaches α."""
    value, length = loss.value, length_finder(REGIONS[region])

    @inlined
    def step(site: Site, z: Array, s: Array, b: float, alpha: float, g: Array, w: Array) -> None:
        f = value(z, s, b, g)
        scale(g, length(site, z, s, g, f, -alpha if may_go_back else 0.0, alpha))

    return step


def proximal(loss: Loss, region: str) -> SiteStep:
    if loss.convex and loss.blocks == "one":
        return proximal_of_one_score(loss, region)
    if region == "ball":
        return proximal_in_ball(loss)
    raise ValueError(NOT_EXACT)


def proximal_of_one_score(loss: Loss, region: str) -> SiteStep:
    """The constrained proximal step to P(x − c·a), for a convex loss of the one score ⟨a, x⟩.
    Bisection finds the c that equals α times the loss's slope at that new point."""
    value, fall = loss.value, REGIONS[region].fall

    @inlined
    def step(site: Site, z: Array, s: Array, b: float, alpha: float, c: Array, w: Array) -> None:
        along_a, score = w[0], w[1]
        along_a[0] = 1
        t, low, high = 0.0, -math.inf, math.inf
        for _ in range(MOST_ITERATIONS):
            score[0] = z[0] - fall(site, z, s, along_a, t)[0]
            value(score, s, b, c)
            # The slope falls as t grows, so the answer lies between t and α times the slope.
            low, high = max(low, min(t, alpha * c[0])), min(high, max(t, alpha * c[0]))
            t = (low + high) / 2
            if not high - low > ROUNDING * abs(t):
                break
        c[0] = t

    return step


def proximal_in_ball(loss: Loss) -> SiteStep:
    """The proximal step in a ball, as a shorter unconstrained step from θ·x.

    The ball's Lagrange multiplier shrinks x. Bisection finds the θ ≤ 1 that ends on the sphere.
    """
    free_step, weak_convexity = loss.proximal, loss.rho

    @inlined
    def step(site: Site, z: Array, s: Array, b: float, alpha: float, c: Array, w: Array) -> None:
        radius, xx = site.bounds[0, 0, 0], squared_norm(site.x)
        rho, scores = weak_convexity(s), w[1]
        theta, low, high = 1.0, 0.0, 1.0
        for _ in range(MOST_ITERATIONS):
            xc = 0.0
            for block in range(len(z)):
                scores[block] = theta * z[block]
            free_step(scores, s, b, 1 / ((1 / alpha + rho) / theta - rho), c, w)
            for block in range(len(z)):
                xc += scores[block] * c[block]
            if theta * theta * xx - 2 * xc + inner(c, c, s) <= radius * radius:
                low = theta
            else:
                high = theta
            if high - low <= ROUNDING * high:
                break
            theta = (low + high) / 2
        scale(c, 1 / theta)

    return step


def bundle(loss: Loss, region: str, floored: bool = False) -> SiteStep:
    """The step of a bundle model, a maximum of tangents of the loss. Each new tangent is taken at
    the point that the step would reach with the tangents so far.

    Unless it is `floored` at 0, it can diverge: on the squared loss, two tangents give SGD's step
    with step size α/2.
    """
    if not loss.convex:
        raise ValueError("a tangent taken elsewhere is no lower bound of a nonconvex loss")
    if loss.blocks == "one":
        return bundle_of_one_score(loss, region, floored)
    if region == "free":
        return bundle_of_hinges(loss, floored)
    raise ValueError(NOT_EXACT)


def bundle_of_one_score(loss: Loss, region: str, floored: bool) -> SiteStep:
    """The bundle step for a loss of one score. A line is stored as its slope and its value at x.

    In one dimension only two lines matter: the latest on each side of the minimiser.
    """
    value, fall, length = loss.value, REGIONS[region].fall, length_finder(REGIONS[region])

    @inlined
    def step(site: Site, z: Array, s: Array, b: float, alpha: float, c: Array, w: Array) -> None:
        along_a, score = w[0], w[1]
        along_a[0] = 1
        height = value(z, s, b, c)
        tangent = c[0], height
        floor = (0.0, 0.0) if floored else tangent
        left, right = (floor, tangent) if c[0] > 0 else (tangent, floor)
        for line in range(1, site.lines + 1):
            t = alpha * left[0]
            if left[0] < right[0]:
                to_crossing = (right[1] - left[1]) / (right[0] - left[0])
                t = length(site, z, s, along_a, to_crossing, t, alpha * right[0])
            if line == site.lines:
                break
            moved = fall(site, z, s, along_a, t)[0]
            score[0] = z[0] - moved
            height = value(score, s, b, c) + c[0] * moved
            tangent = c[0], height
            if alpha * c[0] > t:
                left, right = (right if alpha * right[0] <= t else left), tangent
            elif alpha * c[0] < t:
                left, right = tangent, (left if alpha * left[0] >= t else right)
            else:
                break  # this is the proximal step
        c[0] = t

    return step


def bundle_of_hinges(loss: Loss, floored: bool) -> SiteStep:
    """The bundle step for the hinge loss, whose tangents are each 0 or one wrong class's piece.

    So the bundle is the hinge loss over the classes met so far, and its step is the proximal one.
    """
    value, free_step = loss.value, loss.proximal

    @inlined
    def step(site: Site, z: Array, s: Array, b: float, alpha: float, c: Array, w: Array) -> None:
        label, has_floor, trial, met = int(b), floored, w[0], w[1]
        for other in range(len(z)):
            c[other], met[other] = 0, -math.inf
        for _ in range(site.lines):
            for other in range(len(z)):
                trial[other] = z[other] - c[other] * s[0]
            has_floor |= value(trial, s, b, c) == 0
            for other in range(len(z)):
                met[other] = z[other] if c[other] > 0 else met[other]
            # Until 0 is one of the lines, lift the others so high that no step reaches it.
            met[label] = z[label] if has_floor else z[label] - 4 * alpha * s[0]
            free_step(met, s, b, alpha, c, w)

    return step


REGION_MODELS: dict[str, Callable[[Loss, str], SiteStep]] = {
    model.__name__: model for model in (linear, truncated, bundle, prox_linear, proximal)
} | {"bundle_floored": partial(bundle, floored=True)}
BUNDLES = ("bundle", "bundle_floored")
