"""A labelled table, ready to be split and encoded."""

import hashlib
import json
import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.cautions import Caution
from aucopt.core.digests import digest
from aucopt.core.privacy import FEWEST_SHOWN
from aucopt.metrics.inputs import with_mean_one
from aucopt.pairs.pairs import Pairs
from aucopt.pairs.relations import Relations
from aucopt.pairs.target import TWO_CLASSES, Target

# Messages use this name for a test set that does not come from a file.
TEST_SET = "the test set"


@dataclass(frozen=True, eq=False)
class Table:
    """A labelled table. Build one with `table_from_frame`.

    Attributes
    ----------
    features : DataFrame, CSR matrix or ndarray
        Float and categorical columns, sparse ones numbered from `first_index`, or an array of three
        or more dimensions, such as images.
    target : object
        What is predicted, which decides the pairs that count. `positive`, `values` and `within`
        are read from it.
    positive : ndarray of bool or None
        The positive rows, or the events. An ordered target has none.
    rows : ndarray of int
        Each row's position in its source.
    labels : tuple of str
        The negative class's name and the positive's; `classes` has them in the target's type.
    weights : ndarray or None
        Each row's weight.
    groups : ndarray or None
        Rows that share a number are not independent, and count as one observation in inference.
    times : ndarray or None
        Times are seconds since 1970 if `dated`.
    utc_offsets : ndarray or None
        The seconds by which each row's own clock is ahead of `times`, if the dates have a zone.
    is_test : ndarray of bool or None
        Marks the rows of a separate test set, which reports call `test_name`.
    scores : dict of str to ndarray
        Existing scores, turned so that higher is riskier, and NaN where missing.
    directions : dict of str to int
        1 or −1 for each feature in which the score must be monotone.
    special : dict of str to list of float
        Each feature's special codes.
    segments : dict
        Under "segment" and "period", a column's name and each row's category.
    group_names : list of str or None
        What each number in `groups` stands for.
    folds : Categorical or None
        Each row's fold, if a column gives the folds.
    values : ndarray or None
        An ordered target, or the censored times. Grades are places in `order`, from 0.
    order : list of str or None
        The grades, or the names of many classes or labels, in the order of their scores.
    within : ndarray of int or None
        The groups inside which pairs count. `pair_columns` names the target, event and within.
    origin : str
        Where the table came from, in words.
    linked : ndarray of int or None
        Rows that share a number stay on one side of a split: those of one group or id, and copies.
    given_groups : Categorical or None
        The groups as the user named them.
    relations : object
        Holds the groups, links, times and segments above, and makes folds that respect them.
    roles : dict
        The columns and positive values that a model expects again when it is monitored.
    notes : list of str
        Sentences on the rows and columns that were left out, or treated specially.
    warnings : list of str
        Sentences on what looks wrong with the table.

    Examples
    --------
    >>> table = aucopt.table_from_frame(pd.DataFrame({"x": [2.5, 1.5], "y": [0, 1]}), "y")
    >>> table.labels, table.features.shape
    (('0', '1'), (2, 1))
    """

    features: Any
    target: Target
    rows: Indices
    labels: tuple[str, str]
    weights: Floats | None = None
    relations: Relations = field(default_factory=Relations)
    is_test: Flags | None = None
    first_index: int = 0
    cell_options: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    doubts: list[Caution] = field(default_factory=list)
    classes: list[Any] | None = None
    scores: dict[str, Floats] = field(default_factory=dict)
    directions: dict[str, int] = field(default_factory=dict)
    special: dict[str, list[float]] = field(default_factory=dict)
    origin: str = "a DataFrame"
    folds: pd.Categorical | None = None
    order: list[str] | None = None
    pair_columns: dict[str, str] = field(default_factory=dict)
    roles: dict[str, Any] = field(default_factory=dict)
    test_name: str = TEST_SET
    # These rows have their class flipped whenever they train, which simulates label noise.
    mislabelled: Flags | None = None

    @property
    def groups(self) -> Indices | None:
        return self.relations.groups

    @property
    def linked(self) -> Indices | None:
        return self.relations.linked

    @property
    def given_groups(self) -> pd.Categorical | None:
        return self.relations.given_groups

    @property
    def group_names(self) -> list[str] | None:
        return None if self.given_groups is None else list(self.given_groups.categories)

    @property
    def times(self) -> Floats | None:
        return self.relations.times

    @property
    def dated(self) -> bool:
        return self.relations.dated

    @property
    def utc_offsets(self) -> Floats | None:
        return self.relations.utc_offsets

    @property
    def segments(self) -> dict[str, tuple[str, pd.Categorical]]:
        return self.relations.segments

    @property
    def is_sparse(self) -> bool:
        return hasattr(self.features, "tocsr")

    @property
    def item_shape(self) -> list[int] | None:
        """Return the shape of one row's features if they are images or the like, or else None."""
        return list(self.features.shape[1:]) if isinstance(self.features, np.ndarray) else None

    @property
    def has_columns(self) -> bool:
        return isinstance(self.features, pd.DataFrame)

    @cached_property
    def cautions(self) -> list[Caution]:
        """Return the reasons to doubt results on this table, such as a column that leaks.

        Leaks are looked for only on first use, so that a resumed sweep loads no compiled code.
        """
        from aucopt.data.leakage_checks import leak_cautions

        names = self.order if self.target.has_many_scores else None
        return [*leak_cautions(self.features, self.target, self.first_index, names), *self.doubts]

    def with_cautions(self, *cautions: Caution) -> "Table":
        """Return a copy of the table with more cautions, which are reasons to doubt its results.

        Cautions about how rows were treated are also added to the table's notes.
        """
        notes = [caution.text for caution in cautions if caution.kind == "rows"]
        return replace(self, notes=self.notes + notes, doubts=[*self.doubts, *cautions])

    @property
    def shown_labels(self) -> list[str]:
        """Return the names of the classes, or a numeric target's range, as a report may show them.

        An end of the range is rounded unless many rows have it, since it could point to a person.
        """
        if self.target.type != "ordered" or self.order:
            return list(self.labels)
        values = self.target.labels
        shown = []
        for label, end in zip(self.labels, (values.min(), values.max()), strict=True):
            if (values == end).sum() >= FEWEST_SHOWN:
                shown.append(label)
            else:
                two_digits = float(f"{end:.2g}")
                shown.append(f"about {two_digits:g}")
        return shown

    @property
    def warnings(self) -> list[str]:
        return [caution.text for caution in self.cautions]

    @property
    def positive(self) -> Any:
        return self.target.flags

    @property
    def values(self) -> Floats | None:
        return None if self.target.has_classes else self.target.labels

    @property
    def within(self) -> Indices | None:
        return self.target.within

    @cached_property
    def strata(self) -> Indices:
        """Return each row's stratum, such as its class, for stratified splitting."""
        return self.relations.strata_of(self.target)

    def classes_among(self, rows: Indices) -> tuple[Target, Floats | None]:
        """Return the target and the weights of some rows.

        Censored times with a horizon become two weighted classes: an event by then, or none.
        """
        return self.target.take(rows).as_classes(self.weights_of(rows))

    def pairs_among(self, rows: Indices) -> Pairs:
        """Return the `Pairs` that say which of the given rows should score above which."""
        target, weights = self.classes_among(rows)
        return target.pairs(weights)

    def units_among(self, rows: Indices) -> float:
        """Return the effective number of independent rows or groups in the rarer class of `rows`.

        For other targets, the rarer side of the pairs takes the place of the rarer class.
        """
        groups = None if self.groups is None else self.groups[rows]
        return self.pairs_among(rows).independent_units(groups)

    def count_pairs(self, rows: Indices) -> int:
        """Count the comparable pairs among some rows, whatever their weights."""
        facts = self._pair_facts_of(rows)
        if facts:
            return facts["count"]
        return math.prod(int(side.sum()) for side in self.pairs_among(rows).sides())

    @property
    def asks_for_review(self) -> bool:
        """Tell whether the table's report should review a model for use, as in a credit sign-off.

        It should if the user gave existing scores, monotone directions, special codes, a segment or
        a horizon.
        """
        is_described = self.scores or self.directions or self.special or "segment" in self.segments
        return bool(is_described or self.target.kind.horizon)

    def features_of(self, rows: Indices) -> Any:
        """Return the table's raw features at the row positions `rows`, in their stored form."""
        return self.features.take(rows) if self.has_columns else self.features[rows]

    def weights_of(self, rows: Indices) -> Floats | None:
        """Return the weights of some rows, or None if the table has no weights."""
        return None if self.weights is None else self.weights[rows]

    def fit_weights_of(self, rows: Indices) -> Floats | None:
        """Return some rows' weights scaled to a mean of 1 for fitting, or None without weights."""
        return None if self.weights is None else with_mean_one(self.weights[rows])

    def summary(self, rows: Indices | None = None) -> dict[str, Any]:
        """Return a dict that describes the table, or some rows of it, for a run's stored record."""
        target = self.target if rows is None else self.target.take(rows)
        pairs = self._pair_facts if rows is None else self._pair_facts_of(rows)
        categorical = int((self.features.dtypes == "category").sum()) if self.has_columns else 0
        return {
            "rows": len(target.labels),
            "positives": target.n_positive,
            "pairs": pairs,
            "labels": self.shown_labels,
            "numeric_columns": math.prod(self.features.shape[1:]) - categorical,
            "categorical_columns": categorical,
            "weighted": self.weights is not None,
            "grouped": self.groups is not None,
            "notes": self.notes,
            "origin": self.origin,
            "directions": self.directions,
            "has_missing_scores": any(np.isnan(scores).any() for scores in self.scores.values()),
            "test_set": None if self.is_test is None else self.test_name,
            "segments": {
                kind: {"column": name, "levels": list(values.categories)}
                for kind, (name, values) in self.segments.items()
            },
        }

    @cached_property
    def _pair_facts(self) -> dict[str, Any] | None:
        return self._pair_facts_of(np.arange(len(self.rows)))

    def _pair_facts_of(self, rows: Indices) -> dict[str, Any] | None:
        """Return a dict of the target's type and the numbers of pairs and groups among some rows.

        Return None for two classes without groups.
        """
        if self.target.kind == TWO_CLASSES:
            return None
        from aucopt.pairs.layout import Layout

        layouts = []
        for contrast in self.target.take(rows).contrasts(self.weights_of(rows)):
            # With weights of 0 or 1, the total weight of the pairs is their number.
            counts = None if contrast.weights is None else np.sign(contrast.weights)
            layouts.append(Layout(contrast.target.pairs(counts)))
        return {
            "target": self.target.type,
            "columns": self.pair_columns,
            "order": self.order,
            "horizon": self.target.kind.horizon,
            "events_by_horizon": self._events_by_horizon(rows),
            "count": sum(round(layout.pair_weights.sum() * layout.unit**2) for layout in layouts),
            "groups": max((int(layout.has_pairs.sum()) for layout in layouts), default=0),
            "groups_left_out": sum(layout.groups_left_out for layout in layouts),
        }

    def _events_by_horizon(self, rows: Indices) -> int | None:
        return self.classes_among(rows)[0].n_positive if self.target.kind.horizon else None

    @cached_property
    def fingerprint(self) -> str:
        """Return a hash of the table's cells, which stays the same from release to release."""
        hashed = hashlib.sha256()

        def add(item: Any) -> None:
            if isinstance(item, np.ndarray):
                hashed.update(np.ascontiguousarray(item, "<f8").data)
            else:
                hashed.update(json.dumps(item).encode())

        add([self.labels, self.first_index, self.features.shape])
        for item in (self.positive, self.rows, self.weights, self.groups, self.times, self.is_test):
            add(item)
        if self.is_sparse:
            for part in (self.features.data, self.features.indices, self.features.indptr):
                add(part)
        elif self.item_shape:
            add(self.features.dtype.str)
            for item in self.features:  # Going row by row avoids a copy of the whole array.
                hashed.update(np.ascontiguousarray(item).data)
        else:
            for name, column in self.features.items():
                is_category = column.dtype == "category"
                add([name, list(column.cat.categories) if is_category else None])
                add((column.cat.codes if is_category else column).to_numpy())
        for name, values in self.scores.items():
            add(name)
            add(values)
        if "segment" in self.segments:
            add(self.segments["segment"][1].codes)
        if self.target.kind != TWO_CLASSES:
            add(self.target.labels if self.positive is None else self.values)
            add(self.within)
        if self.target.has_many_scores:
            add([self.target.type, self.order])
        competing = self.target.columns().get("competing")
        for further in (self.target.kind.horizon, self.mislabelled, competing):
            if further is not None:
                add(further)
        if self.directions or self.special:
            add([self.directions, self.special])
        return hashed.hexdigest()

    @cached_property
    def identity(self) -> str:
        """Return a hash of the table's cells and of all else about it that affects a stored run."""
        segment_codes = [values.codes for _, values in self.segments.values()]
        arrays = [
            array.tobytes()
            for array in (*segment_codes, self.utc_offsets, self.linked)
            if array is not None
        ]
        facts = [
            self.summary() | {"origin": None},
            self.classes,
            self.cell_options,
            self.doubts,
            self.roles,
        ]
        return digest([self.fingerprint, hashlib.sha256(b"".join(arrays)).hexdigest(), facts])
