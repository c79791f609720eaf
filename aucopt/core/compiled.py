"""Compiled kernels, and running two of them at once."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
First = TypeVar("First")
Second = TypeVar("Second")

# Below this many elements, waking a thread costs more than it saves.
PARALLEL_FROM = 60_000


def _compile(function: Function, fastmath: set[str] | bool) -> Function:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither the install nor the home folder is writable.
        return cast(Function, numba.njit(**options)(function))


def kernel(function: Function) -> Function:
    """Compile with strict floating-point order.

    A kernel calls only kernels of its own file: Numba's cache misses edits to other files.
    """
    return _compile(function, False)


def vector_kernel(function: Function) -> Function:
    """Compile with freedom to reorder sums, so that they vectorise."""
    return _compile(function, {"reassoc", "contract"})


@cache
def _helper(process_id: int) -> ThreadPoolExecutor:
    """One helper thread for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(1)


def both(
    first: Callable[[], First], second: Callable[[], Second], size: int
) -> tuple[First, Second]:
    """Run two independent tasks, on two threads if `size` elements make that pay.

    The tasks are the same either way, so results never depend on the thread count.
    Launchers that share out cores set OMP_NUM_THREADS, which is honoured.
    """
    if size < PARALLEL_FROM or os.environ.get("OMP_NUM_THREADS") == "1":
        return first(), second()
    pending = _helper(os.getpid()).submit(second)
    return first(), pending.result()


def in_halves(task: Callable[[slice], First], size: int) -> tuple[First, First]:
    """`both`, for one task on each half of `size` rows."""
    middle = size // 2
    return both(lambda: task(slice(0, middle)), lambda: task(slice(middle, size)), size)
