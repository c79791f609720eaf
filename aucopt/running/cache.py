"""What the runs of one command share: tables, the current split, and its encoded matrices."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

from aucopt.config.settings import Settings, stored
from aucopt.core.digests import digest
from aucopt.core.errors import InputError
from aucopt.data.splits import Split
from aucopt.data.table import Table
from aucopt.running.building import build, given

Item = TypeVar("Item")
_MOST_TABLES = 4
_MOST_CELLS = 50_000_000


@dataclass(frozen=True)
class Request:
    """One command or call. `token` is unique to it, so nothing is shared with an earlier one."""

    command: str
    token: str
    stores: bool = True
    keeps_models: bool = False


class Cache:
    def __init__(self) -> None:
        self._tables: dict[str, Table] = {}
        self._split: tuple[str, Split, dict[str, Any]] | None = None
        self._rows, self._cells = "", 0
        self._kept: dict[Any, Any] = {}
        self.scores_done: set[str] = set()

    def table(self, settings: Settings) -> Table:
        if (table := given(settings.dataset)[0]) is not None:
            return table
        if (key := digest(stored(settings.dataset))) not in self._tables:
            if not isinstance(table := build("dataset", settings.dataset), Table):
                raise InputError(
                    "A dataset's _target_ must return aucopt.table_from_frame(frame, target)."
                )
            self._tables = dict(list(self._tables.items())[1 - _MOST_TABLES :]) | {key: table}
        return self._tables[key]

    def unchanged_table(self, settings: Settings, fingerprint: str | None) -> Table:
        table = self.table(settings)
        if table.fingerprint != fingerprint:
            raise InputError(
                f"The table {settings.dataset['name']} has changed since the comparison, whose "
                "figures would not describe this model. Run the comparison again first."
            )
        return table

    def split(self, settings: Settings, table: Table) -> tuple[Split, dict[str, Any]]:
        """The split and its summary. What `keep` holds is dropped when the rows change."""
        key = digest([table.fingerprint, stored(settings.split), settings.seed])
        if self._split is None or self._split[0] != key:
            split = build("split", settings.split)(table, settings.seed)
            self._split = key, split, split.summary(table)
            if (rows := digest([table.fingerprint, self._split[2]])) != self._rows:
                self._rows, self._cells, self._kept = rows, 0, {}
        return self._split[1:]

    def keep(
        self, key: Any, make: Callable[[], Item], cells: Callable[[Item], int] = lambda _: 0
    ) -> Item:
        """`make()`, made once for this split if memory allows."""
        if key in self._kept:
            return self._kept[key]
        item = make()
        if self._cells + cells(item) <= _MOST_CELLS:
            self._kept[key], self._cells = item, self._cells + cells(item)
        return item


@lru_cache(maxsize=1)
def cache_for(token: str) -> Cache:
    """Each worker process has its own."""
    return Cache()
