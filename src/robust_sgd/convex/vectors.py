"""The loop's two operations on rows, four numbers at a time.

The compiler would vectorise a sum only if it could reorder it, which makes results depend on the
processor, and its loops are slow on rows this short. Rows are padded with zeros to fit.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from robust_sgd.convex.losses import Array

LANES = 4
VECTOR = ir.VectorType(ir.DoubleType(), LANES)


def padded(array: Array) -> Array:
    width = array.shape[-1]
    if not width % LANES:
        return np.ascontiguousarray(array)
    wider = np.zeros((*array.shape[:-1], width + -width % LANES))
    wider[..., :width] = array
    return wider


def for_each_vector(
    context: Any, builder: Any, kinds: Any, rows: Any, body: Callable[..., Any]
) -> None:
    """Emit a loop that gives `body` a pointer to the next four numbers of each row."""
    arrays = [
        context.make_array(kind)(context, builder, row)
        for kind, row in zip(kinds, rows, strict=True)
    ]
    starts = [builder.bitcast(array.data, VECTOR.as_pointer()) for array in arrays]
    count = builder.udiv(arrays[0].nitems, arrays[0].nitems.type(LANES))
    with cgutils.for_range(builder, count) as loop:
        body(*(builder.gep(start, [loop.index]) for start in starts))
        last_block = builder.block
    # Unrolling would add more set-up than these loops have work.
    hints = ir.MDValue(builder.module, [], name=str(len(builder.module.metadata)))
    hints.operands = (hints, builder.module.add_metadata(["llvm.loop.unroll.disable"]))
    last_block.terminator.set_metadata("llvm.loop", hints)


def _dot(_: Any, a: Any, x: Any) -> Any:
    """⟨a, x⟩."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = cgutils.alloca_once_value(builder, VECTOR([0.0] * LANES))

        def add_products(a: Any, x: Any) -> None:
            products = builder.fmul(builder.load(a, align=8), builder.load(x, align=8))
            builder.store(builder.fadd(builder.load(sums), products), sums)

        for_each_vector(context, builder, signature.args, arguments, add_products)
        s = [builder.extract_element(builder.load(sums), cgutils.int32_t(i)) for i in range(LANES)]
        return builder.fadd(builder.fadd(s[0], s[2]), builder.fadd(s[1], s[3]))

    return types.float64(a, x), emit


def _advance(_: Any, x: Any, total: Any, average: Any, a: Any, c: Any, weight: Any) -> Any:
    """x −= c·a, then total += x and average += weight·(x − average)."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def repeated(number: Any) -> Any:
            vector = VECTOR(ir.Undefined)
            for lane in range(LANES):
                vector = builder.insert_element(vector, number, cgutils.int32_t(lane))
            return vector

        def update(*pointers: Any) -> None:
            x, total, average, a = (builder.load(pointer, align=8) for pointer in pointers)
            x = builder.fsub(x, builder.fmul(c, a))
            average = builder.fadd(average, builder.fmul(weight, builder.fsub(x, average)))
            for value, pointer in zip((x, builder.fadd(total, x), average), pointers, strict=False):
                builder.store(value, pointer, align=8)

        c, weight = map(repeated, arguments[4:])
        for_each_vector(context, builder, signature.args[:4], arguments[:4], update)

    return types.void(x, total, average, a, types.float64, types.float64), emit


dot, advance = intrinsic(_dot), intrinsic(_advance)
