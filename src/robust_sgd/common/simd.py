"""Fixed-width vectors for numba, which LLVM maps onto the processor's SIMD registers.

Numba's own vectoriser does not keep running sums in registers, and reorders sums in ways that
depend on the processor. A scalar may stand for any operand; it is repeated in every lane.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike, NDArray

CACHE_LINE = 64  # bytes
LANE = ir.IntType(32)
NUMBERS = {types.float32: ir.FloatType(), types.float64: ir.DoubleType()}
Typed = tuple[Any, Callable[..., Any]]
"""The definition of a numba intrinsic: its signature, and a function that emits its code."""


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = float) -> NDArray[Any]:
    """An array of zeros that starts on a cache line, since a vector that spans two is slow."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, offset=-memory.ctypes.data % CACHE_LINE)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width, self.llvm = dtype, width, ir.VectorType(NUMBERS[dtype], width)
        super().__init__(f"Vector({dtype}, {width})")


@register_model(Vector)
class VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def operation(definition: Callable[..., Typed]) -> Callable[..., Any]:
    return intrinsic(prefer_literal=True)(definition)  # type: ignore[no-any-return]


def shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(LANE, len(lanes))(lanes))


def as_vector(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    scalar = context.cast(builder, value, kind, vector.dtype)
    first_lane = builder.insert_element(vector.llvm(ir.Undefined), scalar, LANE(0))
    return shuffle(builder, first_lane, [0] * vector.width)


def address(context: Any, builder: Any, signature: Any, args: Any, llvm_type: Any) -> Any:
    """The address of `args[0][args[1]]`, unchecked."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, args[0])
    indices = [
        context.cast(builder, index, kind, types.intp)
        for index, kind in zip(cgutils.unpack_tuple(builder, args[1]), index_type, strict=True)
    ]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, indices)
    return builder.bitcast(pointer, llvm_type.as_pointer())


def lanewise(operands: tuple[Any, ...], emit: Callable[..., Any]) -> Typed:
    (vector,) = {kind for kind in operands if isinstance(kind, Vector)}

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, signature.args, strict=True)
        return emit(builder, *(as_vector(context, builder, *pair, vector) for pair in pairs))

    return vector(*operands), codegen


@operation
def zeros(_: Any, kind: Any, width: Any) -> Typed:
    vector = Vector(kind.dtype, width.literal_value)
    return vector(kind, width), lambda *_: vector.llvm([0.0] * vector.width)


@operation
def load(_: Any, array: Any, index: Any, width: Any) -> Typed:
    """Load `width` consecutive values, starting at `array[index]`. Bytes become floats."""
    are_bytes = array.dtype == types.uint8
    vector = Vector(types.float32 if are_bytes else array.dtype, width.literal_value)
    stored = ir.VectorType(ir.IntType(8), vector.width) if are_bytes else vector.llvm

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(address(context, builder, signature, args, stored), align=1)
        return builder.uitofp(values, vector.llvm) if are_bytes else values

    return vector(array, index, width), codegen


@operation
def store(_: Any, array: Any, index: Any, vector: Any) -> Typed:
    """Store the vector's lanes in consecutive elements, starting at `array[index]`."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], address(context, builder, signature, args, vector.llvm), align=1)

    return types.void(array, index, vector), codegen


def define_operator(symbol: Any, instruction: Callable[..., Any]) -> None:
    apply = operation(lambda _, a, b: lanewise((a, b), instruction))
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if type(a) is Vector else None)


define_operator(operator.add, ir.IRBuilder.fadd)
define_operator(operator.sub, ir.IRBuilder.fsub)
define_operator(operator.mul, ir.IRBuilder.fmul)


@operation
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Typed:
    """a · b + c, in one instruction where the processor has it."""

    def emit(builder: Any, *operands: Any) -> Any:
        llvm = operands[0].type
        function = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(llvm, [llvm] * 3), f"llvm.fmuladd.v{llvm.count}f32"
        )
        return builder.call(function, operands)

    return lanewise((a, b, c), emit)


@operation
def if_greater(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Typed:
    """Select `then` in the lanes where a > b, and `otherwise` in the rest."""

    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", a, b), then, otherwise)

    return lanewise((a, b, then, otherwise), emit)


@operation
def total(_: Any, vector: Any) -> Typed:
    """The sum of the lanes, by halving. The width must be a power of two."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values, lanes = args[0], list(range(vector.width))
        while len(lanes) > 1:
            lanes, upper = lanes[: len(lanes) // 2], lanes[len(lanes) // 2 :]
            values = builder.fadd(shuffle(builder, values, lanes), shuffle(builder, values, upper))
        return builder.extract_element(values, LANE(0))

    return vector.dtype(vector), codegen
