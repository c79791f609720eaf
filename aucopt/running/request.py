"""`Request`, a command or call that asks for runs, and `Outcome`, what became of each run."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

from aucopt.config.settings import Settings
from aucopt.core.times import now
from aucopt.metrics.scored import Scores
from aucopt.records.record import Record
from aucopt.records.run import Run


@dataclass(frozen=True)
class Request:
    """One command or Python call that asks for runs, and what it wants done with them.

    `draw` makes a run's histogram, and returns its bytes and any warnings. `token` is unique to the
    request, so that it shares no cache with an earlier one. Its runs count as asked for at the time
    `started`, however late they finish.
    """

    command: str
    draw: Callable[[Record, dict[str, Scores]], tuple[bytes, list[str]]]
    stores: bool = True
    keeps_models: bool = False
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    started: str = field(default_factory=now)


@dataclass(frozen=True)
class Outcome:
    """A run that has ended, the settings that asked for it, and whether it was stored already."""

    settings: Settings
    run: Run
    reused: bool = False
