"""What the runs of one command share: tables, the current split, and its encoded matrices."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from aucopt.config.component import Component
from aucopt.config.settings import Settings
from aucopt.core.digests import digest
from aucopt.core.errors import InputError
from aucopt.data.splits import Split
from aucopt.data.table import Table
from aucopt.pairs.target import Kind

Item = TypeVar("Item")
_MOST_TABLES = 4
_MOST_CELLS = 50_000_000


class Cache:
    def __init__(self) -> None:
        self._tables: dict[str, Table] = {}
        self._outlines: dict[str, tuple[Kind, bool]] = {}
        self._split: tuple[str, Split, dict[str, Any]] | None = None
        self._rows, self._cells = "", 0
        self._kept: dict[Any, Any] = {}
        self.given_folds: dict[tuple[str, str], list[Component]] = {}
        self.scores_done: set[str] = set()

    def table(self, settings: Settings) -> Table:
        dataset = settings.dataset
        if dataset.key not in self._tables:
            table = dataset.build()
            if not isinstance(table, Table):
                raise InputError(
                    "A dataset's _target_ must return aucopt.table_from_frame(frame, target)."
                )
            if len(self._tables) == _MOST_TABLES:
                del self._tables[next(iter(self._tables))]
            self._tables[dataset.key] = table
        return self._tables[dataset.key]

    def kind(self, settings: Settings) -> Kind:
        return self._outline(settings)[0]

    def spans_time(self, settings: Settings) -> bool:
        """Whether it has earlier and later rows, and no test rows of its own."""
        return self._outline(settings)[1]

    def _outline(self, settings: Settings) -> tuple[Kind, bool]:
        """It is remembered after its table is dropped."""
        if settings.dataset.key not in self._outlines:
            table = self.table(settings)
            spans = table.is_test is None and table.times is not None and np.ptp(table.times) > 0
            self._outlines[settings.dataset.key] = table.target.kind, bool(spans)
        return self._outlines[settings.dataset.key]

    def unchanged_table(self, settings: Settings, fingerprint: str | None) -> Table:
        table = self.table(settings)
        if table.fingerprint != fingerprint:
            raise InputError(
                f"The table {settings.dataset.name} has changed since the comparison, whose "
                "figures would not describe this model. Run the comparison again first."
            )
        return table

    def split(self, settings: Settings, table: Table) -> tuple[Split, dict[str, Any]]:
        """The split and its summary. What `keep` holds is dropped when the rows change."""
        key = digest([table.identity, settings.split.key, settings.seed])
        if self._split is None or self._split[0] != key:
            split = settings.split.build()(table, settings.seed)
            self._split = key, split, split.summary(table)
            rows = digest([table.identity, self._split[2]])
            if rows != self._rows:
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
