"""Numba's `njit`, with a disk cache that cannot go stale."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

from robust_sgd.common.digests import files_digest

Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: sums keep their written order, and tests for NaN stay in.
OPTIONS = {"error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile a function that only other compiled code calls."""
    return cast(Function, njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS)(function))


def entry_point(package: str, **options: Any) -> Callable[[Function], Function]:
    """Return a decorator that compiles a function for calls from Python, with a disk cache.

    Its callees must lie in `package` or in `common`. Numba misses edits to a callee in another
    file, so their hash is added to `__qualname__`, which names the cache's file.
    """

    def decorate(function: Function) -> Function:
        function.__qualname__ += f"_{files_digest(package, 'common')}"
        try:
            return cast(Function, njit(cache=True, **OPTIONS | options)(function))
        except RuntimeError:  # no folder for the cache can be written, as in many containers
            return cast(Function, njit(**OPTIONS | options)(function))

    return decorate
