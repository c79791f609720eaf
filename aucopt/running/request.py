"""One command or call, and what became of each of its runs."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

from aucopt.metrics.scored import Scores
from aucopt.records.record import Record
from aucopt.records.run import Run


@dataclass(frozen=True)
class Request:
    """`token` is unique to it, so nothing is shared with an earlier one.

    `draw` makes a run's histogram, and returns its bytes and any warnings.
    """

    command: str
    draw: Callable[[Record, dict[str, Scores]], tuple[bytes, list[str]]]
    stores: bool = True
    keeps_models: bool = False
    token: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass(frozen=True)
class Outcome:
    run: Run
    reused: bool = False
