"""A table's rows in the form in which they are searched for units and copies."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Matrix
from aucopt.data.copies import HashedRows
from aucopt.data.identifiers import Values, is_named_like_an_id, is_row_id
from aucopt.data.parsing.cells import Cells
from aucopt.data.parsing.row_facts import RowFacts
from aucopt.data.roles import PER_ROW

# A column with one of these roles is what the user says it is, and so names no unit.
_DECLARED = (*PER_ROW, "scores", "segment", "increasing", "decreasing")
# From here on, floats cannot tell whole numbers apart.
_LARGEST_EXACT = 2**53


@dataclass(frozen=True)
class Rows:
    """The rows to relate: their raw cells, and all that is known of them already.

    `named` lists the columns of each role. `parsed` holds any columns that have been parsed.
    `matrix` has the features, if they are sparse or images. `is_test` marks a separate test set,
    and `paired` the rows that are in some pair. Monitored rows are not `to_be_split`.
    """

    frame: pd.DataFrame
    cells: Cells
    named: dict[str, list[str]]
    facts: RowFacts
    parsed: Mapping[str, Values] = field(default_factory=dict)
    matrix: Matrix = None
    is_test: Flags | None = None
    paired: Flags | None = None
    to_be_split: bool = True

    @cached_property
    def columns(self) -> dict[str, Values]:
        """Return the columns in which rows are compared, those of the target first."""
        found = {}
        for name in dict.fromkeys([*self.named["target"], *self.frame.columns]):
            if not name or name in self.named["folds"]:
                continue
            values = self.parsed[name] if name in self.parsed else self._loosely_parsed(name)
            if is_named_like_an_id(name) and _may_hide_ids(values):
                values = self._as_codes(name)
            # A test set need not have the columns that are dropped.
            if self.is_test is None or not pd.isna(values[self.is_test]).all():
                found[name] = values
        return found

    def _loosely_parsed(self, name: str) -> Values:
        numbers = self.cells.plain_numbers(self.frame[name])
        return self._as_codes(name) if numbers is None else numbers

    def _as_codes(self, name: str) -> pd.Categorical:
        """Parse cells with all their digits, whatever their letter case or needless zeros."""
        codes, distinct = pd.factorize(_with_plain_cells(self.frame[name]))
        text = self.cells.text(distinct.to_series()).to_pandas().str.lower()
        merged, names = pd.factorize(text.str.replace(r"^0+|\.0$", "", regex=True))
        # A blank cell has the code −1, which picks the appended entry.
        return pd.Categorical.from_codes(np.append(merged, -1)[codes], range(len(names)))

    @property
    def kept_features(self) -> list[str]:
        """Return the columns whose type the user has declared, and so wants as features."""
        return self.named["categorical"] + self.named["numeric"]

    @cached_property
    def candidates(self) -> list[str]:
        """Return the columns that might name a unit: those that have no role, and are no dates."""
        declared = {name for role in _DECLARED for name in self.named[role]}
        declared.update(name for name in self.kept_features if not is_named_like_an_id(name))
        return [name for name in self.columns if name not in declared and not self._is_date(name)]

    def _is_date(self, name: str) -> bool:
        is_unparsed_text = name not in self.parsed and isinstance(
            self.columns[name], pd.Categorical
        )
        return is_unparsed_text and self.cells.holds_dates(_with_plain_cells(self.frame[name]))

    def hashed(self, without: list[str]) -> HashedRows:
        """Hash the rows in every column but the row ids, and those listed in `without`."""
        left_out = {*without, *self.row_ids}
        columns = [values for name, values in self.columns.items() if name not in left_out]
        return HashedRows(len(self.frame), columns, self.matrix)

    @cached_property
    def row_ids(self) -> list[str]:
        """Return the columns that have another value in each row, and say nothing else of it."""
        return list(filter(self._numbers_the_rows, self.candidates))

    def _numbers_the_rows(self, name: str) -> bool:
        values = self.columns[name]
        if not isinstance(values, pd.Categorical):
            return is_row_id(name, values, self.is_test)
        codes = values.codes if self.is_test is None else values.codes[~self.is_test]
        return len(values.categories) >= len(codes) and pd.Index(codes).is_unique


def _with_plain_cells(column: pd.Series) -> pd.Series:
    """Turn cells such as lists or bytes, which a column that is no feature may hold, into text."""
    if column.dtype.kind != "O" or pd.api.types.infer_dtype(column) in ("string", "categorical"):
        return column
    return column.astype(object).map(str, na_action="ignore")


def _may_hide_ids(values: Values) -> bool:
    """Tell whether a column, as parsed, might split or merge the values of an id."""
    return isinstance(values, pd.Categorical) or bool((np.abs(values) >= _LARGEST_EXACT).any())
