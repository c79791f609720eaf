"""Find the column that names each row's unit: the person, firm or other thing that it is about.

docs/data.md states the rule.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.data.identifiers import FEWEST_IDS, Values, could_be_ids, is_named_like_an_id

# A candidate is judged by this many pairs of rows, in this many other columns.
_MOST_PAIRS = 2000
_MOST_COLUMNS = 100
# That a column never changes, or never repeats, is evidence if chance would do so this often.
_BY_CHANCE = 10
# Fractions that differ by less than this may have been saved with fewer digits.
_ROUNDING = 1e-6
# A panel's years would pass every test that its firms pass.
_TIME_NAME = re.compile(r"(?i)(^|[\W_])(year|yr|quarter|month|week|day|date|time|period|age)s?$")


class Unit(NamedTuple):
    """A column that names the rows' units, with a number for each row's unit and the evidence.

    `fixes` lists the columns that never change within a unit. `counted_by` is one that never
    repeats within a unit, as the year of a panel, or else None.
    """

    name: str
    numbers: Indices
    is_named: bool
    fixes: list[str]
    comes_in_runs: bool
    counted_by: str | None


class Units(NamedTuple):
    """The columns that may name a unit, the likeliest first.

    `restarting` are the named ids whose values mean other units in a separate test set.
    """

    found: list[Unit]
    restarting: list[str]


class _Witness:
    """A column against which candidates are judged, as floats with NaN where it is blank."""

    def __init__(self, values: Values) -> None:
        self.is_text = isinstance(values, pd.Categorical)
        if isinstance(values, pd.Categorical):
            values = np.where(values.codes < 0, np.nan, values.codes)
        self.values: Floats = values
        sample = values[:: len(values) // _MOST_PAIRS + 1]
        counts = np.unique(sample[~np.isnan(sample)], return_counts=True)[1]
        self._chance_to_differ = 1 - counts @ counts / max(counts.sum() ** 2, 1)

    def _differs(self, rows: Indices, partners: Indices) -> Flags:
        """Mark the rows that differ from their partner. Blanks and rounding do not count."""
        ours, theirs = self.values[rows], self.values[partners]
        slack = np.where((ours % 1 > 0) & (theirs % 1 > 0), _ROUNDING * (1 + np.abs(ours)), 0)
        return np.abs(ours - theirs) > slack

    def changes(self, rows: Indices, partners: Indices) -> bool:
        """Tell whether the column differs between any row and its partner."""
        # Most columns plainly change in the first pairs, which is far quicker to see.
        for row, partner in zip(rows[:3].tolist(), partners[:3].tolist(), strict=True):
            ours, theirs = self.values.item(row), self.values.item(partner)
            if abs(ours - theirs) > _ROUNDING * (1 + abs(ours)):
                return True
        return bool(self._differs(rows, partners).any())

    def is_fixed(self, rows: Indices, partners: Indices) -> bool:
        """Tell whether the column is equal in each row and its partner, and not just by chance."""
        if self.changes(rows, partners):
            return False
        n_compared = np.count_nonzero(~np.isnan(self.values[rows] - self.values[partners]))
        return bool(n_compared * self._chance_to_differ >= _BY_CHANCE)

    def never_repeats(self, rows: Indices, partners: Indices) -> bool:
        """Tell whether the column differs in each row and its partner, and not just by chance."""
        if len(rows) * (1 - self._chance_to_differ) < _BY_CHANCE:
            return False
        return bool((np.abs(self.values[rows] - self.values[partners]) > 0).all())

    def follows(self, ordered_rows: Indices) -> bool:
        """Tell whether the column is a plain function of a candidate, such as its log or its bands.

        `ordered_rows` has a row for each of the candidate's values, from the lowest up.
        """
        values = self.values[ordered_rows]
        steps = np.diff(values[~np.isnan(values)])
        steps = steps[steps != 0]
        if self.is_text:
            return len(steps) < len(np.unique(values[~np.isnan(values)]))
        return int(np.count_nonzero(np.diff(np.sign(steps)))) <= 1  # A square may fall, then rise.


def find_units(
    columns: Mapping[str, Values], candidates: Iterable[str], equal: Indices, is_test: Flags | None
) -> Units:
    """Judge which of some `candidates` among a table's columns name the rows' units.

    Rows that are equal in every column share a number in `equal`. They are no evidence.
    """
    witnesses: dict[str, _Witness] = {}
    found, restarting = [], []
    for name in candidates:
        if _TIME_NAME.search(name):
            continue
        is_named = is_named_like_an_id(name)
        codes = _codes_of_a_candidate(columns[name], is_named)
        if codes is None:
            continue
        if not witnesses:
            witnesses = {key: _Witness(columns[key]) for key in islice(columns, _MOST_COLUMNS)}
        others = {key: witness for key, witness in witnesses.items() if key != name}
        if is_test is not None and _starts_anew(codes, is_test, others.values()):
            codes = _apart(codes, is_test)
            if is_named:
                restarting.append(name)
        if unit := _as_unit(name, codes, is_named, others, equal):
            found.append(unit)
    found.sort(key=lambda unit: (not unit.is_named, -len(unit.fixes), unit.numbers.max()))
    return Units(found, restarting)


def _codes_of_a_candidate(values: Values, is_named: bool) -> Indices | None:
    """Return a code for each value in order, and −1 for a blank, if a column could name a unit."""
    if isinstance(values, pd.Categorical):
        codes = values.codes.astype(np.int64)
    elif is_named or could_be_ids(values):
        codes = pd.factorize(values, sort=True)[0]
    else:
        return None
    sizes = np.bincount(codes + 1)[1:]
    n_repeating = sizes[sizes > 1].sum()
    if np.count_nonzero(sizes) < FEWEST_IDS or not n_repeating:
        return None
    if is_named:
        return codes if sizes.max() <= len(codes) / 2 else None
    return codes if sizes.max() <= len(codes) / 4 and n_repeating >= len(codes) / 10 else None


def _first_rows(codes: Indices) -> Indices:
    """Return the position of the first row with each code. The last entry is for a blank."""
    first = np.zeros(codes.max() + 2, np.int64)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    return first


def _pairs_that_share_a_value(codes: Indices, wanted: Flags) -> tuple[Indices, Indices]:
    """Return some of the `wanted` rows that repeat a value, and the first row with each value."""
    first = _first_rows(codes)[codes]
    rows = np.flatnonzero(wanted & (codes >= 0) & (first != np.arange(len(codes))))
    rows = rows[:: len(rows) // _MOST_PAIRS + 1]
    return rows, first[rows]


def _apart(codes: Indices, is_test: Flags) -> Indices:
    return np.where(is_test & (codes >= 0), codes + codes.max() + 1, codes)


def _starts_anew(codes: Indices, is_test: Flags, others: Iterable[_Witness]) -> bool:
    """Tell whether a column's values mean other units in the test set than in training.

    They mean the same if the rows that share one agree in at least half of the columns that it
    fixes. If it fixes none, they mean the same only if it recurs on one side too.
    """
    across = _pairs_that_share_a_value(codes, is_test & np.isin(codes, codes[~is_test]))
    if not len(across[0]):
        return False
    inside = _pairs_that_share_a_value(_apart(codes, is_test), np.ones(len(codes), bool))
    n_agreeing = n_differing = 0
    for other in others:
        if other.is_fixed(*across):
            n_agreeing += 1
        elif other.is_fixed(*inside) and other.changes(*across):
            n_differing += 1
    if n_agreeing or n_differing:
        return n_differing > n_agreeing
    return not len(inside[0])


def _as_unit(
    name: str, codes: Indices, is_named: bool, others: Mapping[str, _Witness], equal: Indices
) -> Unit | None:
    """Return a candidate as a `Unit` if it has the name of an id, or two pieces of evidence."""
    sizes, first = np.bincount(codes + 1)[1:], _first_rows(codes)
    n_repeats = sizes.sum() - np.count_nonzero(sizes)
    if not n_repeats:
        return None
    pairs = _pairs_that_share_a_value(codes, equal != equal[first][codes])
    fixes = [key for key, other in others.items() if other.is_fixed(*pairs)]
    n_next_to_their_like = np.count_nonzero((np.diff(codes) == 0) & (codes[1:] >= 0))
    comes_in_runs = n_next_to_their_like >= 0.9 * n_repeats
    if not comes_in_runs:
        fixes = [key for key in fixes if not others[key].follows(first[:-1][sizes > 0])]
    if not (is_named or fixes or comes_in_runs):  # One more piece of evidence would not do.
        return None
    counted_by = next((key for key, other in others.items() if other.never_repeats(*pairs)), None)
    if not is_named and len(fixes) + comes_in_runs + (counted_by is not None) < 2:
        return None
    # Each blank cell is a unit of its own.
    numbers = np.where(codes >= 0, codes, codes.max() + np.cumsum(codes < 0))
    numbers = np.unique(numbers, return_inverse=True)[1]
    return Unit(name, numbers, is_named, fixes, comes_in_runs, counted_by)
