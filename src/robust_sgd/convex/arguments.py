"""Check and convert what users pass, constraints included, since compiled code checks nothing."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from robust_sgd.convex import loop
from robust_sgd.convex.losses import LOSSES, Array
from robust_sgd.convex.models import MODELS
from robust_sgd.convex.regions import BUNDLES
from robust_sgd.convex.vectors import padded

MOST_CLASSES, MOST_DRAWN, MOST_LINES = 100_000, 1_000_000, 1000


def known(argument: str, name: object, names: Collection[str]) -> str:
    key = str(name).strip().lower().replace("-", "_")
    if key not in names:
        raise ValueError(f"{argument} must be one of {', '.join(names)}, not {name!r}")
    return key


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def whole(argument: str, value: Any, least: int, most: float = math.inf) -> int:
    if not is_number(value) or value % 1 or not least <= value <= most:
        limits = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise ValueError(f"{argument} must be a whole number {limits}, not {value!r}")
    return int(value)


def positive(argument: str, value: Any) -> float:
    if not is_number(value) or value <= 0:
        raise ValueError(f"{argument} must be a positive finite number, not {value!r}")
    return float(value)


def proportion(argument: str, value: Any) -> float:
    if not is_number(value) or not 0 <= value <= 1:
        raise ValueError(f"{argument} must be a number from 0 to 1, not {value!r}")
    return float(value)


def finite_array(argument: str, value: ArrayLike, *dimensions: int) -> Array:
    """Return `value` as a contiguous, writable float64 array, copying only if needed. Check that it
    is finite and non-empty, with an ndim in `dimensions`. Errors call it `argument`."""
    if hasattr(value, "toarray"):
        raise ValueError(f"{argument} is a sparse matrix. Pass a dense one: {argument}.toarray()")
    try:
        if np.iscomplexobj(value) or np.ma.is_masked(value):
            raise TypeError("it has complex or masked entries")
        array = np.require(value, np.float64, ["C", "A", "W", "E"])
    except (TypeError, ValueError) as error:
        raise ValueError(f"{argument} must be an array of real numbers: {error}") from None
    if array.ndim not in dimensions or not array.size:
        wanted = f"{' or '.join(map(str, dimensions))} dimensions and not be empty"
        raise ValueError(f"{argument} must have {wanted}, but its shape is {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{argument} holds NaN or infinity")
    return array


def rows_and_targets(A: ArrayLike, b: ArrayLike) -> tuple[Array, Array]:
    rows, targets = finite_array("A", A, 2), finite_array("b", b, 1, 2)
    if targets.shape not in [(len(rows),), (len(rows), 1)]:
        raise ValueError(f"b must have one entry for each of {len(rows)} rows, not {targets.shape}")
    return rows, targets.ravel()


def selection(n: int, k: Any, rank: Any, replace: Any) -> tuple[int, int]:
    """Check the selection's arguments, and return k and the rank, counted from 1."""
    if replace not in (True, False):
        raise ValueError(f"replace must be True or False, not {replace!r}")
    k = whole("k", k, 1, MOST_DRAWN)
    if k > n and not replace:
        raise ValueError(f"k must be at most n = {n} without replacement, not {k}")
    return k, (k + 1) // 2 if rank == "median" else whole("rank", rank, 1, k)


def iterate_shape(
    loss: str, rows: Array, targets: Array, given: Array | None, names: tuple[str, str, str]
) -> tuple[int, ...]:
    """Return the shape that users see for the iterate x, and check the iterate `given` against it.
    `names` holds the names that error messages use for `rows`, `targets` and `given`."""
    width = rows.shape[1]
    shape: tuple[int, ...] = (width,)
    if LOSSES[loss].blocks == "halves" and width % 2:
        raise ValueError(f"{names[0]} must have two equal halves for {loss}, not {width} features")
    if loss == "logistic" and (np.abs(targets) != 1).any():
        raise ValueError(f"{names[1]} must hold the labels −1 and 1. For 0 and 1, pass 2 * b - 1")
    if LOSSES[loss].blocks == "classes":
        classes = MOST_CLASSES if given is None else len(given)
        if (targets % 1).any() or targets.min() < 0 or targets.max() >= classes:
            raise ValueError(f"{names[1]} must hold class labels from 0 to {classes - 1}")
        shape = (max(2, int(targets.max()) + 1 if given is None else classes), width)
        if given is not None and given.ndim == width == 1:
            shape = shape[:1]  # with one feature, a plain list of class weights is clear
    if given is not None and given.shape != shape:
        raise ValueError(f"{names[2]} must have shape {shape} to fit {names[0]}, not {given.shape}")
    return shape


def as_samples(loss: str, rows: Array, targets: Array, size: int) -> loop.PaddedRows:
    """Lay out the data as the compiled loop needs it, for an iterate of `size` numbers."""
    features = rows.reshape(len(rows), 2 if LOSSES[loss].blocks == "halves" else 1, -1)
    norms = np.einsum("ijk,ijk->ij", features, features)
    return loop.PaddedRows(padded(features), norms.repeat(size // rows.shape[1], axis=1), targets)


@dataclass(frozen=True)
class Ball:
    """The set of all x with ‖x‖ ≤ radius. For a matrix x, this is the Frobenius norm.

    >>> Ball(radius=5).project([6, 8])
    array([3., 4.])
    """

    radius: float = 1.0
    _region: ClassVar[str] = "ball"

    def __post_init__(self) -> None:
        positive("radius", self.radius)

    def project(self, x: ArrayLike) -> Array:
        """The nearest point of the set."""
        point = np.array(x, float)
        return np.asarray(point * (self.radius / max(self.radius, math.hypot(*point.flat))))

    def _bounds(self, shape: tuple[int, ...], blocks: int) -> Array:
        return np.full((1, 1, 1), float(self.radius))


@dataclass(frozen=True, eq=False)
class Box:
    """The set of all x with low ≤ x ≤ high. A bound is a number or has x's shape, and may be ±∞.

    >>> Box(0, np.inf).project([-1, 2])
    array([0., 2.])
    """

    low: ArrayLike = -math.inf
    high: ArrayLike = math.inf
    _region: ClassVar[str] = "box"

    def __post_init__(self) -> None:
        try:
            low, high = self._arrays()
            has_a_point = (low <= high) & (low < math.inf) & (high > -math.inf)
        except (TypeError, ValueError) as error:
            raise ValueError(f"low and high must be real numbers of one shape: {error}") from None
        if not has_a_point.all():
            raise ValueError("low must be at most high, with a finite number between them")

    def project(self, x: ArrayLike) -> Array:
        """The nearest point of the set."""
        return np.asarray(np.clip(np.asarray(x, float), *self._arrays()))

    def _arrays(self) -> tuple[Array, Array]:
        return np.asarray(self.low, float), np.asarray(self.high, float)

    def _bounds(self, shape: tuple[int, ...], blocks: int) -> Array:
        try:
            both = np.stack([np.broadcast_to(bound, shape) for bound in self._arrays()])
        except ValueError:
            raise ValueError(f"the Box's bounds must be numbers, or have shape {shape}") from None
        return padded(both.reshape(2, blocks, -1))


Constraint = Ball | Box


class Rule(NamedTuple):
    """What each step minimises, and over which set."""

    loss: str
    model: str
    constraint: Constraint | None = None
    lines: int = 2

    def checked(self) -> "Rule":
        loss, model = known("loss", self.loss, LOSSES), known("model", self.model, MODELS)
        if not isinstance(self.constraint, Constraint | None):
            raise ValueError(f"constraint must be a Ball, a Box or None, not {self.constraint!r}")
        if (lines := whole("lines", self.lines, 1, MOST_LINES)) != 2 and model not in BUNDLES:
            raise ValueError(f"lines is a setting of {' and '.join(BUNDLES)}, not of {model!r}")
        return Rule(loss, model, self.constraint, lines)

    def compiled(self, template: loop.Compiled = loop.take_steps) -> loop.Compiled:
        loss, model, constraint, _ = self
        region = constraint._region if constraint else "free"
        try:
            return loop.compiled(template, loss, model, region)
        except ValueError as why:
            where = f" in a {region.capitalize()}" if constraint else ""
            raise ValueError(f"model {model!r} does not suit loss {loss!r}{where}: {why}") from None

    def bounds(self, shape: tuple[int, ...], blocks: int) -> Array:
        return self.constraint._bounds(shape, blocks) if self.constraint else np.zeros((1, 1, 1))

    def projected(self, x: Array) -> Array:
        return self.constraint.project(x) if self.constraint else x
