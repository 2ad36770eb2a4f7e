"""The numba helpers that compile the solver's small functions into one loop."""

from collections.abc import Callable
from types import FunctionType
from typing import Any, cast

from numba import njit

from robust_sgd.common.compiling import OPTIONS, Function, entry_point

# Nothing here allocates, and counting references to arrays would cost more than a step does.
LEAN = {**OPTIONS, "_nrt": False, "no_cfunc_wrapper": True}


def inlined(function: Function) -> Function:
    """Compile a function into the loops that call it. `.py_func` is the Python original."""
    return cast(Function, njit(forceinline=True, no_cpython_wrapper=True, **LEAN)(function))


def specialised(template: Callable[..., Any], name: str, **parts: Any) -> Callable[..., Any]:
    """Compile a copy of `template` in which the global names in `parts` have these values.

    Parts passed as arguments or held in a closure would defeat numba's disk cache. That cache is
    keyed by function name, so the copy's name includes `name`.
    """
    function = FunctionType(template.__code__, template.__globals__ | parts)
    function.__qualname__ += f"_{name}"
    return entry_point("convex", **LEAN)(function)
