"""Timing contestants side by side."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Line(NamedTuple):
    """A measurement beside its peer's. A target is a least speed-up or a greatest ratio."""

    work: str
    peer: str
    ours: float
    theirs: float
    faster: float | None = None
    at_most: float | None = None
    unit: str = "s"

    def cells(self) -> dict[str, str]:
        ratio = self.ours / self.theirs
        result, target, met = f"{ratio:.3g}×", "", ""
        if self.faster:
            result, target = f"{1 / ratio:.1f}× faster", f"{self.faster:g}× faster"
            met = "yes" if 1 / ratio >= self.faster else "NO"
        elif self.at_most:
            target, met = f"≤ {self.at_most:g}×", "yes" if ratio <= self.at_most else "NO"
        ours, theirs = (_amount(value, self.unit) for value in (self.ours, self.theirs))
        sides = {"Work": self.work, "Peer": self.peer, "aucopt": ours, "Peer's": theirs}
        return {**sides, "Ratio": result, "Target": target, "Met": met}


def _amount(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = 1000 * value, "ms"
    return f"{value:.3g} {unit}" if value < 999 else f"{value:,.0f} {unit}"


def race(*contestants: Callable[[], object], rounds: int) -> list[float]:
    """Each contestant's median time. Callers have run each once already, to check its answer."""
    times = np.empty((rounds, len(contestants)))
    for i in range(rounds):
        for j, contestant in enumerate(contestants):
            start = time.perf_counter()
            contestant()
            times[i, j] = time.perf_counter() - start
    return np.median(times, axis=0).tolist()


def agree(what: str, ours: float, theirs: float, tolerance: float) -> None:
    if not abs(ours - theirs) <= tolerance * abs(theirs):
        raise SystemExit(f"{what}: the answers differ, {ours!r} against {theirs!r}.")


def fitted(make: Callable[[], Any], X: Any, y: Any) -> Any:
    model = make().fit(X, y)
    if not getattr(model, "converged_", True):
        raise SystemExit(f"{model} did not converge.")
    return model
