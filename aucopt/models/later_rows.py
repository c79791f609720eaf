"""A later table, as a stored model sees it."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError, counted, listing
from aucopt.core.messages import Setting
from aucopt.data.datasets.row_facts import row_facts
from aucopt.data.error_parts import quoted_cells
from aucopt.data.names import folded, match_columns, name_list
from aucopt.data.parsing.cells import Cells
from aucopt.data.parsing.labels import Labels, read_labels
from aucopt.data.parsing.many import read_many_labels
from aucopt.data.parsing.special_columns import existing_score
from aucopt.data.parsing.targets import censored_times, places_in
from aucopt.data.readers.dataframes import is_frame
from aucopt.data.roles import ROLES, Roles
from aucopt.metrics.scored import Scores
from aucopt.models.model import Model
from aucopt.models.scoring import read_rows
from aucopt.models.training_spread import Spread, Training, column_spreads, highest, segment_spreads
from aucopt.pairs.many import MULTI_CLASS
from aucopt.pairs.target import CensoredTarget, OrderedTarget, Target


@dataclass(frozen=True)
class LaterRows:
    """`facts` are the weights, groups and segments. `labels` cover the rows that have one.

    `existing` are scores to set the model against, by their columns.
    """

    features: Any
    scores: Floats
    facts: dict[str, Any]
    labels: Labels | None
    notes: list[str]
    existing: dict[str, Floats]

    @property
    def labelled(self) -> Scores | None:
        """The rows that have a label, with the number of their segment and period."""
        if self.labels is None:
            return None
        rows = np.flatnonzero(self.labels.labelled)
        given = {
            name: self.facts[name][rows] for name in ("weights", "groups") if name in self.facts
        }
        given |= {
            kind: v.codes[rows].astype(np.int64) for kind, (_, v) in self.facts["segments"].items()
        }
        within = self.facts["within"][rows] if "within" in self.facts else None
        return Scores(rows, replace(self.labels.target, within=within), self.scores[rows], **given)


def later_rows(model: Model, data: Any, given: Roles, prefix: str, **reading: Any) -> LaterRows:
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
    named = {
        key: names and match_columns(header, names, "The table")
        for key, names in roles.named().items()
    }
    labels, rarer = None, None
    if named["target"]:
        labels = _labels(model, rows, named, roles.positive, cells)
        notes += [c.text.replace("Left out", "The measures leave out") for c in labels.doubts]
        if (flags := labels.target.flags) is not None and len(flags):
            rarer = np.zeros(len(labels.labelled), bool)
            rarer[labels.labelled] = flags == (flags.mean() <= 0.5)
    elif named["scores"]:
        raise InputError(
            cells.setting("scores"),
            " are judged by labels; name ",
            cells.setting("target"),
            " too.",
        )
    if strange := set(named["decreasing"]) - set(named["scores"]):
        raise InputError(
            cells.setting("decreasing"),
            f" lists {listing(strange)}, which ",
            cells.setting("scores"),
            " lacks.",
        )
    existing = {
        name: existing_score(rows[name], cells, [], -1 if name in named["decreasing"] else 1)
        for name in named["scores"]
    }
    facts = row_facts(rows, cells, named, roles, rarer)
    return LaterRows(features, model.score_typed(features), facts, labels, notes, existing)


def _with_the_models_roles(given: Roles, model: Model, header: list[str], prefix: str) -> Roles:
    """A role that is not given is the model's, if the table has that column. "" is no column."""
    present = set(map(folded, header))
    roles: dict[str, Any] = {}
    for key in (key for key, role in ROLES.items() if role.monitored and role.takes == "column"):
        value, own = getattr(given, key), model.roles.get(key)
        if key == "target" and model.kind == "labels":
            own = model.order
        own = model.within if key == "within" else own
        is_needed = {"event": model.kind == "censored", "within": model.within is not None}.get(key)
        setting = Setting(f"{prefix}{key}")
        if value and is_needed is False:
            raise InputError(f"This is a model of {model.pair_kind}; remove ", setting, ".")
        if is_needed and roles["target"] and not (value or folded(own or "") in present - {""}):
            raise InputError(f"Labels of {model.pair_kind} need ", setting, "; name that column.")
        if value is None and own is not None:
            if {*map(folded, name_list(own))} <= present:
                value = own
            elif key == "weight" or (key == "group" and roles["target"]):
                raise InputError(
                    f"The model was trained with the {key} {own!r}, which these rows lack, so "
                    "their figures could not be compared with its own. Name the column with ",
                    setting,
                    ", or give ",
                    Setting(setting.key, "''"),
                    " if they need none.",
                )
        roles[key] = value or None
    if roles["time"] and given.time is None:
        roles["time_format"] = given.time_format or model.roles.get("time_format")
    return replace(given, **roles)


def _labels(
    model: Model, rows: Any, named: dict[str, list[str]], positive: object, cells: Cells
) -> Labels:
    """As the model's own were read."""
    columns, order = rows[named["target"]], model.order or []
    if columns.shape[1] != (wanted := len(order) if model.kind == "labels" else 1):
        raise InputError(
            cells.setting("target"), f" must name {counted(wanted, 'column')} for this model."
        )
    column, known = columns.iloc[:, 0], model.roles.get("positive", [])
    if model.kind == "binary":
        return _two_classes(model, column, positive, cells)
    if model.kind == "labels":
        is_named = {*map(folded, columns)} == {*map(folded, order)}
        columns = columns[match_columns(columns, order, "")] if is_named else columns
        return read_many_labels(columns, positive, cells, known)
    if model.kind == "censored":
        event = rows[named["event"][0]]
        labels = censored_times(
            column, event, (known or None) if positive is None else positive, cells, known
        )
        assert isinstance(labels.target, CensoredTarget)
        return replace(labels, target=replace(labels.target, horizon=model.pair_kind.horizon))
    values = places_in(column, order, cells) if order else cells.numbers(column)
    labelled = ~np.isnan(values)
    target: Target = OrderedTarget(values[labelled])
    if model.kind in MULTI_CLASS:
        target = MULTI_CLASS[model.kind](values[labelled].astype(np.int64), len(order))
    return Labels(labelled, target, ("", ""), [])


def _two_classes(model: Model, column: Any, positive: object, cells: Cells) -> Labels:
    """With the model's own positive values, the rows may hold only one class, or none yet."""
    found = cells.categories(column)
    if positive is not None and not {*map(folded, name_list(positive))} <= {
        *map(folded, model.labels)
    }:
        return read_labels(column, found, positive, cells)
    positives = model.roles.get("positive", model.labels[1:])
    is_one_negative = model.labels[0] != f"not {model.labels[1]}"
    known = [*positives, model.labels[0]] if is_one_negative else positives
    labels = read_labels(
        column, found, positives if positive is None else positive, cells, known=known
    )
    if is_one_negative and labels.names[0] == f"not {labels.names[1]}":
        strange = [name for name in found.categories if folded(name) not in map(folded, known)]
        raise InputError(
            f"The target {column.name!r} holds ",
            quoted_cells(strange, 5),
            ", but the model knows ",
            quoted_cells(model.labels),
            ". Spell the labels as in training, and list an outcome that is still open in "
            f"{cells.prefix}na_values.",
        )
    return labels


def training_of(later: LaterRows) -> Training:
    """The rows as a reference, in place of those that the model was trained on."""
    weights, every = later.facts.get("weights"), np.arange(len(later.scores))
    segments, scores = later.facts["segments"].get("segment"), highest(later.scores)
    return Training(
        Spread.of(scores, weights),
        column_spreads(later.features, every, weights),
        segment_spreads(scores, weights, segments[1]) if segments else {},
    )
