"""The cache of tables, splits and encoded features that the runs of one command share."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from aucopt.config.settings import Settings
from aucopt.core.digests import digest
from aucopt.core.errors import InputError
from aucopt.data.splits.split import Split
from aucopt.data.table import Table
from aucopt.records.record import Record
from aucopt.running.result import Result

Item = TypeVar("Item")
# The most numbers that are kept of each: tables, a split's encoded features, and fitted scores.
_MOST_TABLE_CELLS = 100_000_000
_MOST_ENCODED_CELLS = 50_000_000
_MOST_SCORES = 20_000_000


class Cache:
    """Loads each table and makes each split once for all runs that need it, if memory allows."""

    def __init__(self) -> None:
        self._tables: dict[str, Table] = {}
        self._split_key = ""
        self._split: Split
        self.split_facts: dict[str, Any] = {}
        self._rows_key = ""
        self._kept: dict[Any, Any] = {}
        self._kept_cells = 0
        self._results: dict[str, Result] = {}

    def table(self, settings: Settings) -> Table:
        """Return the table of these settings, and load it unless it is still in memory."""
        key = settings.dataset.key
        if key not in self._tables:
            # A study goes through its tables twice, to plan and to fit. So the first ones stay,
            # and only the latest makes room.
            if sum(table.features.size for table in self._tables.values()) > _MOST_TABLE_CELLS:
                self._tables.popitem()
            self._tables[key] = _load_table(settings)
        return self._tables[key]

    def unchanged_table(self, settings: Settings, fingerprint: str | None) -> Table:
        """Return a run's table, and raise if its content no longer has the given fingerprint."""
        table = self.table(settings)
        if table.fingerprint != fingerprint:
            raise InputError(
                f"The table {settings.dataset.name} has changed since the comparison, whose "
                "figures would not describe this model. Run the comparison again first."
            )
        return table

    def split(self, settings: Settings, table: Table) -> Split:
        """Return a run's split into training and test rows, made anew unless it was the last used.

        What was cached for the previous split is dropped, unless both have the same rows.
        """
        key = digest([table.identity, settings.split.key, settings.seed])
        if key != self._split_key:
            split = settings.split.build()(table, settings.seed)
            summary = split.summary(table)
            self._split_key, self._split, self.split_facts = key, split, summary
            rows_key = digest([table.identity, summary])
            if rows_key != self._rows_key:
                self._rows_key = rows_key
                self._kept, self._kept_cells, self._results = {}, 0, {}
        return self._split

    def keep(
        self, key: Any, make: Callable[[], Item], cells: Callable[[Item], int] = lambda _: 0
    ) -> Item:
        """Return the value that is cached under `key` for the current split, or else `make()` it.

        A new value is cached only if there is room for its size, which `cells` gives.
        """
        if key in self._kept:
            return self._kept[key]
        item = make()
        if self._kept_cells + cells(item) <= _MOST_ENCODED_CELLS:
            self._kept[key] = item
            self._kept_cells += cells(item)
        return item

    def result_of_other_seed(self, settings: Settings, record: Record) -> Result | None:
        """Return the cached result of the same method and rows under another seed, or None.

        Only a result that does not depend on its seed is cached.
        """
        return self._results.get(_seedless_key(settings, record))

    def keep_for_other_seeds(self, settings: Settings, result: Result) -> None:
        """Cache a fit's result for other seeds, if it is not random and there is room."""
        record = result.record
        if not record.is_random and record.data.rows * len(self._results) < _MOST_SCORES:
            self._results[_seedless_key(settings, record)] = result


def _seedless_key(settings: Settings, record: Record) -> str:
    return digest([settings.identity() | {"seed": None}, record.code_hash])


def _load_table(settings: Settings) -> Table:
    table = settings.dataset.build()
    if not isinstance(table, Table):
        raise InputError("A dataset's _target_ must return aucopt.table_from_frame(frame, target).")
    return table


@lru_cache(maxsize=1)
def cache_for(token: str) -> Cache:
    """Return this process's cache of tables, splits and features for one command or call.

    `token` identifies that command. A new token gets an empty cache.
    """
    return Cache()
