"""The table of labels behind scores that were made elsewhere, in whichever form they came."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.cautions import Caution
from aucopt.core.errors import InputError, check_choice
from aucopt.core.messages import Message
from aucopt.data.datasets.frames import build_table
from aucopt.data.names import folded, name_list
from aucopt.data.parsing import unknown_labels
from aucopt.data.parsing.cells import Cells
from aucopt.data.parsing.special_columns import named_periods
from aucopt.data.roles import Roles
from aucopt.data.table import Table
from aucopt.metrics.targets import group_numbers
from aucopt.pairs.many import MISSING, MULTI_CLASS, ManyLabels
from aucopt.pairs.target import CensoredTarget

PARTS = ("train", "test")
# These may be known of a row, beside its label.
FACTS = ("weight", "group", "segment", "event", "within")
# This maps "train" and "test" to the rows that a method scores there, and their scores.
Sides = dict[str, tuple[Indices, Floats]]


class GivenSplit(NamedTuple):
    """One seed and fold, with the scores of each method that has them.

    `fold` is None if there are no folds. `name` says which split this is, in the user's own words.
    """

    seed: int
    fold: int | None
    name: str
    methods: dict[str, Sides]

    def rows_in(self, part: str) -> Indices:
        """Return the sorted positions of the "train" or "test" rows that any method scores."""
        rows = [sides[part][0] for sides in self.methods.values() if part in sides]
        return np.flatnonzero(np.bincount(np.concatenate([np.empty(0, np.int64), *rows])))


@dataclass(frozen=True)
class ScoredTable:
    """One dataset's labels, as a table with no features, and the scores that methods gave its rows.

    `source` names the table of which this dataset is a variant, if there is one. `is_from_study`
    tells that the scores are already those by which a study judges each model.
    """

    name: str
    table: Table
    methods: list[str]
    splits: list[GivenSplit]
    source: str | None = None
    is_from_study: bool = False


@dataclass(frozen=True)
class LabelOptions:
    """The arguments of `compare_scores` that say how to read the labels."""

    positive: object = None
    ordered: Any = None
    multi_class: str | None = None
    horizon: Any = None
    competing: Any = None
    na_values: Any = None
    keep_default_na: bool = True


@dataclass(frozen=True)
class ScoreCells(Cells):
    """A parser of cells for `compare_scores`, whose errors name no option for reading files."""

    prefix: str = ""
    are_in_memory: bool = True

    def _not_a_number_error(
        self, column: pd.Series, stray: Flags, cell: str, advice: Message | str
    ) -> InputError:
        return InputError(self.describe(column, stray), ", which is not a number", advice, ".")

    def finite_numbers(self, column: pd.Series) -> Floats:
        """Parse a column of scores or weights, with NaN where missing. Refuse an infinite value."""
        column = column.astype(float) if column.dtype.kind == "b" else column
        is_infinite = pd.to_numeric(column, errors="coerce").isin([np.inf, -np.inf]).to_numpy()
        if is_infinite.any():
            raise InputError(self.describe(column, is_infinite), ", but it must be finite.")
        return self.numbers(column)


def table_of_labels(
    labels: pd.DataFrame, facts: pd.DataFrame, options: LabelOptions, row_names: Sequence[Any]
) -> Table:
    """Build a table with no features from the scored rows' labels, weights, groups and so on.

    `labels` has one column, or one for each class or label. Rows with no known label are left out,
    and the table's `rows` are the positions of the others. Errors call a row by its `row_names`.
    """
    cells = ScoreCells(
        where=lambda row: f"row {row_names[row]}", keep_default_na=options.keep_default_na
    )
    has_columns = labels.shape[1] > 1
    if options.multi_class is not None:
        check_choice("multi_class", options.multi_class, MULTI_CLASS)
        if not has_columns:
            raise InputError(
                "With multi_class, each row needs a score for each class: an array with a column "
                "for each, or in a DataFrame a line for each, named in the column output."
            )
        if "within" in facts:
            raise InputError("within does not go with many classes; remove it.")
    labels, facts, cautions = _with_unknown_blank(labels, facts, options)
    _check_facts(facts, cells)
    # A class or label may itself be called "weight" or "group".
    taken = set(map(folded, labels))
    columns: dict[str, Any] = {
        role: f"({role})" if role in taken else role for role in FACTS if role in facts
    }
    roles = Roles(
        list(labels),
        positive=options.positive,
        ordered=options.ordered,
        horizon=options.horizon,
        competing=options.competing,
        **columns,
    )
    frame = pd.concat([labels, facts[list(columns)].rename(columns=columns)], axis=1)
    no_features = sparse.csr_matrix((len(frame), 0))
    table = build_table(
        frame, cells, "The table of labels", roles, matrix=no_features, are_unknown_blank=True
    )
    if options.multi_class is not None:
        table = _as_classes(table, options.multi_class, row_names)
    facts = facts.take(table.rows)
    if "competing" in facts:
        table = _with_competing_rows(table, facts["competing"], options)
    table = _with_given_relations(table, facts)
    return replace(table, doubts=[*cautions, *table.doubts])


def _with_unknown_blank(
    labels: pd.DataFrame, facts: pd.DataFrame, options: LabelOptions
) -> tuple[pd.DataFrame, pd.DataFrame, list[Caution]]:
    """Blank the labels and events that mean "unknown", and say so unless the user listed them."""
    of_labels = of_events = name_list(options.na_values)
    cautions: list[Caution] = []
    if options.na_values is None:
        if "event" in facts:
            of_labels = unknown_labels.MARKERS
            of_events = unknown_labels.markers_among_classes(facts[["event"]], options.positive)
        elif len(grades := name_list(options.ordered)) > 1:
            of_labels = [marker for marker in unknown_labels.MARKERS if marker not in grades]
        elif options.ordered:
            of_labels, cautions = unknown_labels.markers_among_amounts(labels.iloc[:, 0])
        else:
            of_labels = unknown_labels.markers_among_classes(labels, options.positive)
    labels, found = unknown_labels.blanked(labels, of_labels)
    if "event" in facts:
        events, in_events = unknown_labels.blanked(facts[["event"]], of_events)
        facts, found = facts.assign(event=events["event"]), found + in_events
    return labels, facts, cautions + unknown_cautions(found, options)


def unknown_cautions(markers: list[str], options: LabelOptions) -> list[Caution]:
    """Return a caution that some markers were read as "unknown", unless the user listed them."""
    if not markers or options.na_values is not None:
        return []
    text = (
        f"A label of {' or '.join(dict.fromkeys(markers))} is taken to mean unknown, and is left "
        "out. If it is a real value, give na_values=[]."
    )
    return [Caution(text, "rows")]


def _check_facts(facts: pd.DataFrame, cells: ScoreCells) -> None:
    """Refuse infinite weights and doubtful groups, in words that suit `compare_scores`."""
    if "weight" in facts:
        cells.finite_numbers(facts["weight"])
    for role in ("group", "within", "segment"):
        if role in facts and len(names := facts[role].dropna().unique()):
            group_numbers(np.asarray(names), len(names), role)


def _as_classes(table: Table, how: str, row_names: Sequence[Any]) -> Table:
    """Turn a table of many labels, of which each row has exactly one, into one of many classes."""
    assert isinstance(table.target, ManyLabels)
    marks = table.target.marks
    is_odd = ((marks == 1).sum(axis=1) != 1) | (marks == MISSING).any(axis=1)
    if is_odd.any():
        raise InputError(
            "With multi_class, a row has the label 1 for one class and 0 for each other, but row "
            f"{row_names[table.rows[is_odd.argmax()]]} has not. For many labels, remove "
            "multi_class."
        )
    return replace(table, target=MULTI_CLASS[how]((marks == 1).argmax(axis=1), marks.shape[1]))


def _with_competing_rows(table: Table, marks: pd.Series, options: LabelOptions) -> Table:
    """Return a table of censored times in which the rows marked 1 ended in a competing event."""
    target, competed = table.target, marks.isin([1, True]).to_numpy()
    if options.competing is not None:
        raise InputError("The scores have a column competing already, so remove the argument.")
    is_plain = marks.isin([0, 1, False, True]).all()
    if not (isinstance(target, CensoredTarget) and is_plain) or (competed & target.event).any():
        raise InputError(
            "The column competing goes with the column event. It is 1 where another event ruled "
            "the event out, and 0 in every other row."
        )
    return replace(table, target=replace(target, competing=competed))


def _with_given_relations(table: Table, facts: pd.DataFrame) -> Table:
    """Add the rows' periods to a table, and keep numbered groups in the order of their numbers."""
    relations = table.relations
    if "period" in facts:
        segments = table.segments | {"period": ("period", named_periods(facts["period"]))}
        relations = replace(relations, segments=segments)
    if "group" in facts and facts["group"].dtype.kind in "iuf":
        # A bootstrap draws groups by their order, so a study's scores get the study's own draws.
        numbers = np.unique(facts["group"].to_numpy(), return_inverse=True)[1]
        relations = replace(relations, groups=numbers, linked=numbers)
    return replace(table, relations=relations)
