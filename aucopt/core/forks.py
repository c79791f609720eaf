"""Forks of this process, which have its libraries and data at once, where a new one takes seconds.

Only a command forks. A caller's own program may have threads or a GPU that a fork would break.
"""

import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_FORKS = 4
_is_a_command = False


def allow_forks() -> None:
    """Declare that this process is one of aucopt's commands."""
    global _is_a_command
    _is_a_command = True


def may_fork() -> bool:
    """Tell whether a fork is safe: in a command, on Linux, and not beside PyTorch."""
    return _is_a_command and sys.platform == "linux" and "torch" not in sys.modules


def start_fork(task: Callable[..., None], *arguments: Any) -> Any:
    """Run a task in a fork of this process, and return that `multiprocessing.Process`."""
    process = multiprocessing.get_context("fork").Process(target=task, args=arguments, daemon=True)
    # Python warns of a fork beside threads. Ours are idle, and a fork uses none of their pools.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        process.start()
    return process


def map_in_forks(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return the function's result for each item, sharing the work among the cores if it may fork.

    The function must have no side effects. If a fork fails, this process does its share again, so
    any error is raised here.
    """
    is_one_core = not may_fork() or os.environ.get("OMP_NUM_THREADS") == "1"
    n_shares = 1 if is_one_core else min(len(os.sched_getaffinity(0)), _MOST_FORKS, len(items)) or 1

    def do_share(share: int) -> list[Result]:
        return [function(item) for item in items[share::n_shares]]

    def answer(share: int, reading: Any, writing: Any) -> None:
        reading.close()  # Otherwise the fork would wait for ever if this process were killed.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        with suppress(Exception):
            writing.send(do_share(share))

    pipes = {}
    for share in range(1, n_shares):
        pipes[share], writing = multiprocessing.Pipe(duplex=False)
        start_fork(answer, share, pipes[share], writing)
        writing.close()
    results: list[Any] = [None] * len(items)
    results[::n_shares] = do_share(0)
    for share, pipe in pipes.items():
        try:
            results[share::n_shares] = pipe.recv()
        except (EOFError, OSError):
            results[share::n_shares] = do_share(share)
    return results
