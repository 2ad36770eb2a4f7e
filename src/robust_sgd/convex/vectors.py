"""Operations on rows for the solver's loop, four numbers at a time. Zeros pad the rows to fit."""

from typing import Any

import numpy as np
from numba import types

from robust_sgd.common.simd import aligned_zeros, if_greater, load, operation, store, total, zeros
from robust_sgd.convex.kernels import inlined
from robust_sgd.convex.losses import Array

LANES = 4


def padded(array: Array) -> Array:
    width = array.shape[-1]
    if not width % LANES:
        return np.ascontiguousarray(array)
    wider = aligned_zeros((*array.shape[:-1], width + -width % LANES))
    wider[..., :width] = array
    return wider


@operation
def with_width(_: Any, array: Any, width: Any) -> Any:
    """A view of the array that tells the compiler that its last axis has length `width`.

    `reshape` would hide the length from it, behind a call to numba's C library.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.shape = builder.insert_value(view.shape, arguments[1], array.ndim - 1)
        return view._getvalue()

    return array(array, types.intp), emit


@inlined
def dot(a: Array, x: Array) -> Any:
    sums = zeros(np.float64, LANES)
    for i in range(0, len(a), LANES):
        sums = sums + load(a, (i,), LANES) * load(x, (i,), LANES)
    return total(sums)


@inlined
def subtract(x: Array, a: Array, c: float) -> None:
    """Subtract c·a from x in place."""
    for i in range(0, len(a), LANES):
        store(x, (i,), load(x, (i,), LANES) - load(a, (i,), LANES) * c)


@inlined
def advance(x: Array, sums: Array, average: Array, a: Array, c: float, weight: float) -> None:
    """Update in place: x −= c·a, then sums += x and average += weight·(x − average)."""
    for i in range(0, len(a), LANES):
        new, old = load(x, (i,), LANES) - load(a, (i,), LANES) * c, load(average, (i,), LANES)
        store(x, (i,), new)
        store(sums, (i,), load(sums, (i,), LANES) + new)
        store(average, (i,), old + (new - old) * weight)


@inlined
def clipped_sums(x: Array, a: Array, low: Array, high: Array, c: float) -> tuple[Any, Any]:
    """Return ⟨a, x − y⟩, and ‖a‖² over the unclipped entries, for y = clip(x − c·a, low, high)."""
    moved = free = zeros(np.float64, LANES)
    for i in range(0, len(a), LANES):
        point, row = load(x, (i,), LANES), load(a, (i,), LANES)
        # The move is clipped, not y, so that a small move keeps its precision.
        move, most, least = row * c, point - load(low, (i,), LANES), point - load(high, (i,), LANES)
        kept = if_greater(most, move, move, most)
        moved = moved + row * if_greater(kept, least, kept, least)
        free = free + row * if_greater(move, most, 0, if_greater(least, move, 0, row))
    return total(moved), total(free)
