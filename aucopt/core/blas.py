"""Holding BLAS to one thread, safely when several threads ask at once."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

_lock = threading.Lock()
_limit = ExitStack()
_holders = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so the first holder sets it and the last lifts it."""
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
