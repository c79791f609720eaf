"""The result that every solver returns, and the trace in which it reports its progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from aucopt.core.arrays import Floats
from aucopt.core.clock import working_seconds

Step = dict[str, float]

# A caller that wants to show a fit's progress sets this to a function, which gets each step.
listener: ContextVar[Callable[[Step], None] | None] = ContextVar("listener", default=None)
paths_wanted = ContextVar("paths_wanted", default=False)


class Stop(StrEnum):
    """The reason why a solver stopped."""

    TOLERANCE = "tolerance reached"
    SIMPLEX_COLLAPSED = "simplex collapsed"
    PROVEN_OPTIMAL = "proven optimal"
    SEARCH_ENDED = "search completed"
    ITERATION_CAP = "stopped at the iteration cap"
    STALLED = "stalled at the limit of floating-point precision"

    @property
    def converged(self) -> bool:
        return self not in (Stop.ITERATION_CAP, Stop.STALLED)


class Trace:
    """The figures of each step that a solver took.

    `path` also holds each step's coefficients, but only inside `keeping_paths`.
    """

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.path: list[Floats] = []

    def add(self, coef: Floats, **values: float) -> None:
        """Record a solver's step with the current time, and pass it to any progress listener."""
        step = {"iteration": len(self.steps), **{k: float(v) for k, v in values.items()}}
        step["seconds"] = working_seconds()
        self.steps.append(step)
        if paths_wanted.get():
            self.path.append(coef.copy())
        notify = listener.get()
        if notify:
            notify(step)


@contextmanager
def keeping_paths() -> Iterator[None]:
    """Make solvers keep the coefficients of every step, for fits inside this context."""
    token = paths_wanted.set(True)
    try:
        yield
    finally:
        paths_wanted.reset(token)


class Solution(NamedTuple):
    """A solver's final point under the penalty `l2`, from which a fit under another can start."""

    point: Floats
    l2: float


@dataclass(frozen=True)
class Result:
    """A solver's final point and its value, with the work that it took and why it stopped."""

    point: Floats
    value: float
    iterations: int
    calls: int
    stop: Stop
    trace: Trace
    duality_gap: float | None = None
