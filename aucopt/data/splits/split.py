"""One division of a table's rows into training and test rows."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.errors import InputError
from aucopt.data.parsing.dates import time_text
from aucopt.data.table import Table
from aucopt.pairs.target import BinaryTarget


@dataclass(frozen=True)
class Split:
    """The positions of a table's training rows and test rows.

    `untested` rows are on the test side, but lack an existing score. `unthinned` are the training
    rows before any thinning. `n_linked` counts the rows on neither side, which belong with a row of
    the other side. The `flipped` training rows get the wrong class.
    """

    train: Indices
    test: Indices
    untested: Indices = field(default_factory=lambda: np.empty(0, np.int64))
    unthinned: Indices | None = None
    n_linked: int = 0
    flipped: Indices = field(default_factory=lambda: np.empty(0, np.int64))

    def with_flipped_labels(self, table: Table) -> Table:
        """Return the table with the classes of this split's `flipped` rows swapped, as noise."""
        if not len(self.flipped):
            return table
        noisy = BinaryTarget(table.positive ^ marked(self.flipped, table), within=table.within)
        return replace(table, target=noisy)

    def restoring_factors(self, table: Table) -> Floats | None:
        """Return the two class weights that undo the subsampling of a class's training rows.

        The negatives' weight comes first. Return None if no class was subsampled.
        """
        if self.unthinned is None:
            return None
        before, after = (
            np.bincount(table.target.positive[rows], table.weights_of(rows))
            for rows in (self.unthinned, self.train)
        )
        return before / after

    def restored_weights(self, table: Table) -> Floats | None:
        """Return the training rows' weights, scaled up to undo any subsampling of a class.

        Return None if the table has no weights and no class was subsampled.
        """
        weights, factors = table.weights_of(self.train), self.restoring_factors(table)
        if factors is None:
            return weights
        return factors[table.target.labels[self.train]] * (1.0 if weights is None else weights)

    def summary(self, table: Table) -> dict[str, Any]:
        """Return the hashes and sizes by which a record describes the split."""
        train_id, test_id = (
            hashlib.sha256(rows.astype("<i8").tobytes()).hexdigest()[:16]
            for rows in (np.append(self.train, self.flipped), self.test)
        )
        sizes = {"n_train": len(self.train), "n_test": len(self.test)}
        sizes["positives_train"] = table.target.take(self.train).n_positive
        sizes["positives_test"] = table.target.take(self.test).n_positive
        sizes["n_linked"] = self.n_linked
        if table.is_test is not None and len(self.train) and len(self.test):
            sizes["pairs_train"], sizes["pairs_test"] = map(
                table.count_pairs, (self.train, self.test)
            )
        return {"train_id": train_id, "test_id": test_id, **sizes, "cut_off": self._cut_off(table)}

    def is_forward(self, table: Table) -> bool:
        """Tell whether every training row is earlier than every test row."""
        if table.times is None or not len(self.train) or not len(self.test):
            return False
        return bool(table.times[self.train].max() < table.times[self.test].min())

    def trains_on_the_future(self, table: Table) -> bool:
        """Tell whether any training row is later than some test row."""
        if table.times is None or not len(self.train) or not len(self.test):
            return False
        return bool(table.times[self.train].max() > table.times[self.test].min())

    def _cut_off(self, table: Table) -> str | None:
        """Return the earliest test time as text, or None unless the split runs forward in time."""
        if table.times is None or not self.is_forward(table):
            return None
        first = self.test[table.times[self.test].argmin()]
        offset = 0 if table.utc_offsets is None else table.utc_offsets[first]
        return time_text(table.times[first] + offset, table.dated)


def require_pairs(table: Table, rows: Indices, part: str) -> None:
    """Raise unless some two of these rows make a pair. `part` names the rows in the message."""
    if not table.pairs_among(rows).exist:
        lacking = table.target.take(rows).missing_side(table.weights_of(rows))
        weighted = "" if table.weights is None else " with any weight"
        raise InputError(
            f"{part} hold no {lacking}{weighted}. "
            "Choose another split or seed, or add rows of that kind."
        )


def has_pairs(table: Table, train: Indices, test: Indices) -> bool:
    """Tell whether both the training rows and the test rows hold a pair."""
    return table.pairs_among(train).exist and table.pairs_among(test).exist


def marked(rows: Indices, table: Table) -> Flags:
    """Return a Boolean mask over the table's rows, which is true at the positions `rows`."""
    return np.bincount(rows, minlength=len(table.rows)) > 0
