"""What every solver returns, and how it reports progress on the way."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum

from aucopt.core.arrays import Floats

Step = dict[str, float]

# Set by whoever wants to show a fit's progress.
listener: ContextVar[Callable[[Step], None] | None] = ContextVar("listener", default=None)


class Stop(StrEnum):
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
    def __init__(self) -> None:
        self.steps: list[Step] = []

    def add(self, **values: float) -> None:
        step = {"iteration": len(self.steps), **{k: float(v) for k, v in values.items()}}
        self.steps.append(step)
        if notify := listener.get():
            notify(step)


@dataclass(frozen=True)
class Result:
    point: Floats
    value: float
    iterations: int
    calls: int
    stop: Stop
    trace: list[Step]
    duality_gap: float | None = None
