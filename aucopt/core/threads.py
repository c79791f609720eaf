"""Running two tasks at once, and holding BLAS to one thread."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import threadpool_limits

First = TypeVar("First")
Second = TypeVar("Second")

# Below this many elements, waking a thread costs more than it saves.
PARALLEL_FROM = 60_000
_lock = threading.Lock()
_limit = ExitStack()
_holders = 0


@cache
def _helper(process_id: int) -> ThreadPoolExecutor:
    """Return this process's helper thread. A forked process needs its own."""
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
    """Run a task on each half of `size` rows, on two threads if that pays."""
    middle = size // 2
    return both(lambda: task(slice(0, middle)), lambda: task(slice(middle, size)), size)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread within a block.

    The limit is the whole process's, so the first thread to enter sets it and the last lifts it.
    """
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
