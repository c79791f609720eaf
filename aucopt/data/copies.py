"""Find the equal rows of a table, and tell real copies from rows that are equal by chance.

Rows are compared by a hash, which is the sum of a hash of each cell. So a row's hash without one of
its cells is a subtraction away. docs/data.md states the rule.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats, Indices, Matrix
from aucopt.core.digests import equal_items
from aucopt.data.identifiers import Values

_MIXER = np.uint64(0x9E3779B97F4A7C15)
# Whether a table is coarse is judged by this many of its repeated rows.
_SAMPLE_SIZE = 1000
_COARSE_SHARE = 2 / 3
# More equal rows than this, with a near twin, are a common case and no copies.
_MOST_COPIES = 20


class HashedRows:
    """The rows of some columns, and perhaps of a sparse matrix or an array of images beside them.

    `equal` has a number for each row, which is the same for equal rows.
    """

    def __init__(self, n_rows: int, columns: Iterable[Values], matrix: Matrix = None) -> None:
        self._columns = list(columns)
        self._sparse = matrix if hasattr(matrix, "tocsr") else None
        self._hashes = np.zeros(n_rows, np.uint64)
        for hashes in self._hashes_by_column():
            self._hashes += hashes
        if self._sparse is not None:
            np.add.at(self._hashes, *self._hashes_of_entries())
        elif matrix is not None:
            self._hashes += _hashed(equal_items(matrix)[1] + 1.0, np.array([-1]))
        self.equal: Indices = pd.factorize(self._hashes)[0]

    def _hashes_by_column(self) -> Iterator[Any]:
        for place, values in enumerate(self._columns):
            numbers = values.codes + 2.0 if isinstance(values, pd.Categorical) else values
            yield _hashed(numbers, np.array([-2 - place]))

    def _hashes_of_entries(self) -> tuple[Indices, Any]:
        """Return the row and the hash of each stored cell of the sparse matrix."""
        X: Any = self._sparse
        return np.arange(X.shape[0]).repeat(np.diff(X.indptr)), _hashed(X.data, X.indices)

    def _without_one_cell(self, rows: Flags) -> Iterator[tuple[Indices, Any]]:
        """Yield positions among the marked `rows`, and their hashes without each cell in turn."""
        places = np.flatnonzero(rows)
        whole = self._hashes[places]
        yield places, whole
        for hashes in self._hashes_by_column():
            yield places, whole - hashes[places]
        if self._sparse is not None:
            row, hashes = self._hashes_of_entries()
            row, hashes = row[rows[row]], hashes[rows[row]]
            yield row, self._hashes[row] - hashes

    def have_a_near_twin(self, rows: Indices) -> Flags:
        """Tell for each of some rows whether another row differs from it in just one column.

        A zero counts as no cell, so a category that is spread over indicators is one column too.
        """
        is_first = ~pd.Series(self.equal).duplicated().to_numpy()
        is_asked = is_first & np.isin(self.equal, self.equal[rows])
        wanted = pd.Index(np.concatenate([keys for _, keys in self._without_one_cell(is_asked)]))
        wanted = wanted.unique()
        matches = []
        for places, keys in self._without_one_cell(is_first):
            key = wanted.get_indexer(keys)
            matches.append(np.stack([key[key >= 0], self.equal[places[key >= 0]]]))
        found = pd.DataFrame(np.hstack(matches).T, columns=["key", "row"]).drop_duplicates()
        return np.isin(self.equal[rows], found["row"][found["key"].duplicated(keep=False)])


def _hashed(numbers: Floats, places: Indices) -> Any:
    """Hash each cell with the place of its column. A zero gets the hash 0."""
    # A copy may have been saved in single precision. Adding zero turns −0.0 into 0.0.
    with np.errstate(over="ignore"):
        numbers = np.where(np.abs(numbers) < 2**24, numbers.astype(np.float32), numbers) + 0.0
    numbers[np.isnan(numbers)] = np.nan
    bits = numbers.view(np.uint64)
    bits ^= bits >> np.uint64(32)
    bits *= (2 * places.astype(np.uint64) + np.uint64(1)) * _MIXER
    bits ^= bits >> np.uint64(29)
    bits *= _MIXER
    bits ^= bits >> np.uint64(32)
    return bits


def find_copies(rows: HashedRows) -> Indices | None:
    """Return a number for each row that copies share, or None if the table has no copies."""
    equal = rows.equal
    sizes = np.bincount(equal)[equal]
    repeated = np.flatnonzero(sizes > 1)
    if not len(repeated):
        return None
    sample = repeated[:: len(repeated) // _SAMPLE_SIZE + 1]
    has_twin = rows.have_a_near_twin(sample)
    if has_twin.mean() >= _COARSE_SHARE:
        return None
    is_common = (sizes > _MOST_COPIES) & np.isin(equal, equal[sample[has_twin]])
    return pd.factorize(np.where(is_common, -1 - np.arange(len(equal)), equal))[0]
