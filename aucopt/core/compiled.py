"""The decorators that compile a function with Numba, and cache the result on disk."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, fastmath: set[str] | bool) -> Function:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither the install nor the home folder is writable.
        return cast(Function, numba.njit(**options)(function))


def kernel(function: Function) -> Function:
    """Compile a function with Numba, keeping the order of its floating-point operations.

    A kernel calls only kernels of its own file: Numba's cache misses edits to other files.
    """
    return _compile(function, False)


def vector_kernel(function: Function) -> Function:
    """Compile a function with Numba, which may reorder its sums so that they vectorise."""
    return _compile(function, {"reassoc", "contract"})
