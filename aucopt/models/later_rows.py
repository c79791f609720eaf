"""Read and score rows that arrived after a model was trained, in order to monitor it."""

import warnings
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

import numpy as np

from aucopt.core.arrays import Flags, Floats
from aucopt.core.cautions import Caution
from aucopt.core.errors import InputError, counted, listing
from aucopt.core.messages import Setting
from aucopt.core.privacy import common_names
from aucopt.data.names import folded, match_roles, name_list
from aucopt.data.parsing.cells import Cells
from aucopt.data.parsing.labels import Labels, read_labels, refuse_new_labels
from aucopt.data.parsing.many import read_many_labels
from aucopt.data.parsing.row_facts import RowFacts, row_facts
from aucopt.data.parsing.special_columns import existing_score
from aucopt.data.parsing.survival import censored_times
from aucopt.data.parsing.targets import places_in
from aucopt.data.readers.dataframes import is_frame
from aucopt.data.roles import ROLES, Roles
from aucopt.data.row_relations import relate_rows
from aucopt.data.rows_to_relate import Rows
from aucopt.metrics.scored import Scores
from aucopt.models.model import Model
from aucopt.models.scoring import read_rows
from aucopt.models.training_spread import Spread, Training, column_spreads, highest, segment_spreads
from aucopt.pairs.many import MULTI_CLASS
from aucopt.pairs.target import CensoredTarget, OrderedTarget, Target


@dataclass(frozen=True)
class LaterRows:
    """Rows that arrived after a model was trained, parsed and scored for monitoring.

    `facts` are their weights, groups and segments. `labels` is None if no target is given.
    `existing` maps the name of a column to scores that the model is compared with.
    """

    features: Any
    scores: Floats
    facts: RowFacts
    labels: Labels | None
    notes: list[str]
    existing: dict[str, Floats]

    @property
    def labelled(self) -> Scores | None:
        """Return the monitored rows that have a label as `Scores`, or None without a target.

        Each row's weight, group, segment and period come with them.
        """
        if self.labels is None:
            return None
        rows = np.flatnonzero(self.labels.labelled)
        weights, within, _, relations = self.facts
        relations = relations.take(rows)
        target = replace(self.labels.target, within=None if within is None else within[rows])
        weights = None if weights is None else weights[rows]
        codes = relations.segment_codes()
        return Scores(rows, target, self.scores[rows], weights, relations.groups, **codes)


def later_rows(model: Model, data: Any, given: Roles, prefix: str, **reading: Any) -> LaterRows:
    """Read a file or DataFrame of later rows, score them with a model, and parse any labels.

    `given` are the roles that the user named, and the model's own fill in the rest. `prefix`
    precedes an option's name in messages.
    """
    further = [name for names in given.named().values() for name in names if name]
    rows, cells = read_rows(model, data, further, prefix, **reading)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        features = model.typed(rows, cells, reports_new=True)
    if not features.shape[0]:
        raise InputError("The table has no rows.")
    notes = [str(found.message) for found in caught]
    header = list(rows.columns) if is_frame(rows) else []
    roles = _with_the_models_roles(given, model, header, prefix)
    named = match_roles(header, roles.named(), "The table")
    labels = None
    rarer = None
    if named["target"]:
        labels = _read_later_labels(model, rows, named, roles.positive, cells)
        notes += [c.text.replace("Left out", "The measures leave out") for c in labels.doubts]
        rarer = _rows_of_the_rarer_class(labels)
    elif named["scores"]:
        raise InputError(
            cells.setting("scores"),
            " are judged by labels; name ",
            cells.setting("target"),
            " too.",
        )
    strange = set(named["decreasing"]) - set(named["scores"])
    if strange:
        raise InputError(
            cells.setting("decreasing"),
            f" lists {listing(strange)}, which ",
            cells.setting("scores"),
            " lacks.",
        )
    existing = {}
    for name in named["scores"]:
        direction = -1 if name in named["decreasing"] else 1
        existing[name] = existing_score(rows[name], cells, [], direction)
    facts = row_facts(rows, cells, named, roles, rarer)
    if header:  # An array has no columns by which to relate its rows.
        related = relate_rows(Rows(rows, cells, named, facts, to_be_split=False), roles)
        facts = facts._replace(relations=related.relations)
        notes += [caution.text for caution in related.cautions]
    return LaterRows(features, model.score_typed(features), facts, labels, notes, existing)


def _rows_of_the_rarer_class(labels: Labels) -> Flags | None:
    """Return a mask of the monitored rows that have the rarer of two outcomes.

    The outcomes are two classes, or event and censored. Return None for other kinds of target, or
    if no row has a label.
    """
    flags = labels.target.flags
    if flags is None or not len(flags):
        return None
    rarer = np.zeros(len(labels.labelled), bool)
    rarer[labels.labelled] = flags if flags.mean() <= 0.5 else ~flags
    return rarer


def _with_the_models_roles(given: Roles, model: Model, header: list[str], prefix: str) -> Roles:
    """Return the columns' roles for monitoring: the user's, filled in from the model's.

    A model's role is used only if the rows have its column, and a role given as "" has none. Refuse
    rows that lack a column on which the figures depend, such as the training weight.
    """
    present = set(map(folded, header))
    # Only some kinds of model can have these roles, and their labels cannot do without them.
    is_needed = {"event": model.kind == "censored", "within": model.within is not None}
    roles: dict[str, Any] = {}
    for key, role in ROLES.items():
        if not role.monitored or role.takes != "column":
            continue
        value = getattr(given, key)
        in_training = _column_in_training(model, key)
        setting = Setting(f"{prefix}{key}")
        if key in is_needed:
            if value and not is_needed[key]:
                raise InputError(f"This is a model of {model.pair_kind}; remove ", setting, ".")
            has_column = value or (value is None and folded(in_training or "") in present - {""})
            if is_needed[key] and roles["target"] and not has_column:
                raise InputError(
                    f"Labels of {model.pair_kind} need ", setting, "; name that column."
                )
        if value is None and key == "target" and model.kind == "labels":
            value = [name for name in in_training if folded(name) in present]
        elif value is None and in_training is not None:
            if set(map(folded, name_list(in_training))) <= present:
                value = in_training
            elif key == "weight" or (key == "group" and roles["target"]):
                raise InputError(
                    f"The model was trained with the {key} {in_training!r}, which these rows lack, "
                    "so their figures could not be compared with its own. Name the column with ",
                    setting,
                    ", or give ",
                    Setting(setting.key, "''"),
                    " if they need none.",
                )
        roles[key] = value or None
    if roles["time"] and given.time is None:
        roles["time_format"] = given.time_format or model.roles.get("time_format")
    if given.independent is None:
        roles["independent"] = model.roles.get("independent")
    return replace(given, **roles)


def _column_in_training(model: Model, role: str) -> Any:
    """Return the name of the column that had a role, such as "weight", in a model's training.

    The target of many labels gives a list of names, and a role that no column had gives None.
    """
    if role == "target" and model.kind == "labels":
        return model.order
    if role == "within":
        return model.within
    return model.roles.get(role)


def _read_later_labels(
    model: Model, rows: Any, named: dict[str, list[str]], positive: object, cells: Cells
) -> Labels:
    """Parse the target of rows that a model is monitored on, as its training target was parsed."""
    columns = rows[named["target"]]
    order = model.order or []
    if model.kind == "labels":
        return _read_later_label_columns(model, columns, positive, cells)
    if columns.shape[1] != 1:
        raise InputError(cells.setting("target"), " must name 1 column for this model.")
    column = columns.iloc[:, 0]
    known = model.roles.get("positive", [])
    if model.kind == "binary":
        return _read_two_classes(model, column, positive, cells)
    if model.kind == "censored":
        event = rows[named["event"][0]]
        if positive is None and known:
            positive = known
        roles = Roles(
            positive=positive,
            horizon=model.pair_kind.horizon,
            competing=model.roles.get("competing"),
        )
        labels = censored_times(column, event, roles, cells, known)
        assert isinstance(labels.target, CensoredTarget)
        return replace(labels, target=replace(labels.target, horizon=model.pair_kind.horizon))
    if not order:
        values = cells.numbers(column)
        return Labels(~np.isnan(values), OrderedTarget(values[~np.isnan(values)]), ("", ""), [])
    values, unknown = places_in(column, order, cells)
    labelled = ~np.isnan(values)
    doubts = []
    if unknown:
        text = (
            f"Left out {counted(sum(unknown.values()), 'row')} whose {column.name!r} is new to the "
            f"model: {common_names(unknown)}."
        )
        doubts.append(Caution(text))
    target: Target = OrderedTarget(values[labelled])
    if model.kind in MULTI_CLASS:
        target = MULTI_CLASS[model.kind](values[labelled].astype(np.int64), len(order))
    return Labels(labelled, target, ("", ""), doubts)


def _read_later_label_columns(model: Model, columns: Any, positive: object, cells: Cells) -> Labels:
    """Parse the many labels of monitored rows, in the model's order.

    Columns are matched by name. A label with no column is unknown, and a new one is left out. If no
    column has one of the model's names, they are matched by position.
    """
    order = model.order or []
    by_name = {folded(name): name for name in columns}
    new = [name for name in columns if folded(name) not in map(folded, order)]
    doubts = []
    if len(new) < columns.shape[1]:
        columns = columns.reindex(columns=[by_name.get(folded(name), name) for name in order])
        if new:
            doubts.append(Caution(f"Left out {listing(new)}, which the model does not predict."))
    elif columns.shape[1] != len(order):
        raise InputError(
            cells.setting("target"),
            f" must name some of the model's labels, {listing(order)}, or a column for each.",
        )
    labels = read_many_labels(columns, positive, cells, model.roles.get("positive", []))
    return replace(labels, doubts=labels.doubts + doubts)


def _read_two_classes(model: Model, column: Any, positive: object, cells: Cells) -> Labels:
    """Parse the labels of rows that a two-class model is monitored on.

    Unless the user names a positive value that the model does not know, the rows may hold only one
    class, or no label yet. If the model lists its negative labels, refuse any new one.
    """
    found = cells.categories(column)
    for ours, theirs in permutations([["0", "1"], ["false", "true"]]):
        if sorted(map(folded, model.labels)) == ours and set(found.categories) <= set(theirs):
            found = found.rename_categories(dict(zip(theirs, ours, strict=True)))
    if not set(map(folded, name_list(positive))) <= set(map(folded, model.labels)):
        return read_labels(column, found, positive, cells)
    positives = model.roles.get("positive", model.labels[1:])
    negatives = model.roles.get("negative", [])
    known = [*negatives, *positives]
    if positive is None:
        positive = positives
    labels = read_labels(column, found, positive, cells, known=known)
    if negatives:
        refuse_new_labels(found.categories, known, f"The target {column.name!r}", cells)
    return labels


def training_of(later: LaterRows) -> Training:
    """Return the distributions of some rows' scores and columns, to measure drift against.

    They take the place of the training distributions that a model stores.
    """
    weights = later.facts.weights
    every_row = np.arange(len(later.scores))
    segments = later.facts.relations.segments.get("segment")
    scores = highest(later.scores)
    return Training(
        Spread.of(scores, weights),
        column_spreads(later.features, every_row, weights),
        segment_spreads(scores, weights, segments[1]) if segments else {},
    )
