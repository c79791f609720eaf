"""Running two tasks at once."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

First = TypeVar("First")
Second = TypeVar("Second")

# Below this many elements, waking a thread costs more than it saves.
PARALLEL_FROM = 60_000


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
