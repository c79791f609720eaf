"""The clock that fits are timed by."""

import time

from numba.core import event

_compiling = event.TimingListener()
event.register("numba:compiler_lock", _compiling)


def working_seconds() -> float:
    """Return the time in seconds, on a clock that stands still while Numba compiles or loads.

    That work happens once in a process, and is no part of a fit.
    """
    return time.perf_counter() - (_compiling.duration if _compiling.done else 0.0)
