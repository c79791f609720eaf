"""A labelled table, ready to be split and encoded."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.data import repeats


@dataclass(frozen=True, eq=False)
class Table:
    """Build one with `table_from_frame`.

    `features` is a frame of float and categorical columns, or a CSR matrix whose columns are
    numbered from `first_index`. `rows` gives each row's position in its source, and `is_test`
    marks those of a separate test file.
    """

    features: Any
    positive: Flags
    rows: Indices
    labels: tuple[str, str]
    weights: Floats | None = None
    groups: Indices | None = None
    times: Floats | None = None
    is_test: Flags | None = None
    first_index: int = 0
    cell_options: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    classes: list[Any] | None = None

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.features, pd.DataFrame)

    def features_of(self, rows: Indices) -> Any:
        return self.features[rows] if self.is_sparse else self.features.iloc[rows]

    def weights_of(self, rows: Indices) -> Floats | None:
        return None if self.weights is None else self.weights[rows]

    def summary(self) -> dict[str, Any]:
        categorical = 0 if self.is_sparse else int((self.features.dtypes == "category").sum())
        return {
            "rows": len(self.positive),
            "positives": int(self.positive.sum()),
            "labels": list(self.labels),
            "numeric_columns": self.features.shape[1] - categorical,
            "categorical_columns": categorical,
            "weighted": self.weights is not None,
            "grouped": self.groups is not None,
            "notes": self.notes,
        }

    @cached_property
    def row_copies(self) -> Indices:
        return repeats.row_copies(self.features)

    @cached_property
    def row_chances(self) -> Floats:
        return repeats.row_chances(self.features)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything that a fit or its stored files depend on."""
        digest = hashlib.sha256()

        def add(item: Any) -> None:
            if isinstance(item, np.ndarray):
                digest.update(np.ascontiguousarray(item, "<f8").data)
            else:
                digest.update(json.dumps(item).encode())

        add([self.labels, self.first_index, self.features.shape])
        for item in (self.positive, self.rows, self.weights, self.groups, self.times, self.is_test):
            add(item)
        if self.is_sparse:
            for part in (self.features.data, self.features.indices, self.features.indptr):
                add(part)
        else:
            for name, column in self.features.items():
                is_category = column.dtype == "category"
                add([name, list(column.cat.categories) if is_category else None])
                add((column.cat.codes if is_category else column).to_numpy())
        return digest.hexdigest()
