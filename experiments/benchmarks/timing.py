"""Helpers that time several functions side by side, and format the results."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Line(NamedTuple):
    """One line of a benchmark's table: aucopt's time or memory beside that of a peer.

    A line may have a target. `faster` is the least speed-up over the peer that meets the target,
    and `at_most` is the greatest ratio of ours to theirs.
    """

    work: str
    peer: str
    ours: float
    theirs: float
    faster: float | None = None
    at_most: float | None = None
    unit: str = "s"

    def cells(self) -> dict[str, str]:
        """Return the text of this benchmark line's table cells, by column heading."""
        ratio = self.ours / self.theirs
        result = f"{ratio:.3g}×"
        target = met = ""
        if self.faster:
            result = f"{1 / ratio:.1f}× faster"
            target = f"{self.faster:g}× faster"
            met = "yes" if 1 / ratio >= self.faster else "NO"
        elif self.at_most:
            target = f"≤ {self.at_most:g}×"
            met = "yes" if ratio <= self.at_most else "NO"
        return {
            "Work": self.work,
            "Peer": self.peer,
            "aucopt": _format_amount(self.ours, self.unit),
            "Peer's": _format_amount(self.theirs, self.unit),
            "Ratio": result,
            "Target": target,
            "Met": met,
        }


def _format_amount(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = 1000 * value, "ms"
    return f"{value:.3g} {unit}" if value < 999 else f"{value:,.0f} {unit}"


def race(
    *contestants: Callable[[], object], rounds: int, clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """Call the functions in turn for several rounds, and return each one's median time in seconds.

    There is no warm-up round, since callers have run each function once to check its answer.
    """
    times = np.empty((rounds, len(contestants)))
    for i in range(rounds):
        for j, contestant in enumerate(contestants):
            start = clock()
            contestant()
            times[i, j] = clock() - start
    return np.median(times, axis=0).tolist()


def agree(what: str, ours: float, theirs: float, tolerance: float) -> None:
    """Stop the benchmark unless two answers agree within a relative tolerance."""
    if not abs(ours - theirs) <= tolerance * abs(theirs):
        raise SystemExit(f"{what}: the answers differ, {ours!r} against {theirs!r}.")


def fitted(make: Callable[[], Any], X: Any, y: Any) -> Any:
    """Create and fit a model, and stop the benchmark if the fit does not converge."""
    model = make().fit(X, y)
    if not getattr(model, "converged_", True):
        raise SystemExit(f"{model} did not converge.")
    return model
