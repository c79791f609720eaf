"""Separating the effect of a method's loss from the effect of its model.

Methods are grouped by their model. Within a group, each loss is tested against the usual loss,
such as log loss. Between groups, the methods with the usual loss are tested against each other.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aucopt.analysis.across_datasets import baseline_flaw, families, figures_by_table
from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.paired_runs import estimated, p_values_of
from aucopt.analysis.results import Method
from aucopt.core.grouping import grouped
from aucopt.statistics.across_datasets import typical_gain
from aucopt.statistics.estimate import Estimate, holm, verdict


class ModelKind(NamedTuple):
    """A method's model apart from its loss: a family, such as "trees", on a kind of features."""

    family: str
    features: str | None


_PLAIN_LINEAR = ModelKind("linear", "standard")


@dataclass
class Effect:
    """The gain from changing only a method's loss, or only its model.

    The `gain` is the metric of the method `label` minus that of the method `reference`. If
    `of_loss`, the two have the same model. Otherwise both have the usual loss.
    """

    model: ModelKind
    label: str
    reference: str
    of_loss: bool
    gain: Estimate | None
    reference_flaw: str
    adjusted_p: float = np.nan

    @property
    def verdict(self) -> str:
        """Return the result of testing the gain, such as "better" or "not detectable"."""
        return verdict(self.gain, self.adjusted_p)


class _SameModel(NamedTuple):
    """A group of methods with the same model, all tuned or all untuned, to compare their losses.

    `usual` is the method with the target's ordinary loss, such as log loss.
    """

    model: ModelKind
    rows: list[Row]
    usual: Row


def model_of(method: Method) -> ModelKind | None:
    """Return a method's family of model and its features, or None if the family is unknown."""
    family = method.runs[0].record.family
    return None if family is None else ModelKind(family, method.features)


def differ_only_in_settings(one: Row, other: Row) -> bool:
    """Tell whether two methods are one objective with one model and loss, as at two penalties."""

    def model_and_loss(row: Row) -> tuple[object, ...]:
        settings = row.method.settings
        loss = {key: value for key, value in settings.items() if key.startswith("objective.loss")}
        return row.method.name, model_of(row.method), loss

    return model_and_loss(one) == model_and_loss(other)


def loss_and_model_effects(comparisons: list[Comparison]) -> list[Effect]:
    """Test what each loss adds with the model held fixed, and what each model adds.

    The list is empty unless some model besides the baseline's ran under both the usual loss and
    another. Holm's adjustment covers the effects of losses, and separately those of models.
    """
    comparisons = [comparison for comparison in comparisons if comparison.part == "test"]
    if not comparisons or (len(comparisons) > 1 and len(families(comparisons)) < 2):
        return []
    rows = [
        row
        for row in comparisons[0].rows
        if all(comparison.row(row.label) for comparison in comparisons)
    ]
    rows.sort(key=lambda row: (not row.is_baseline, row.label))
    groups = _group_by_model(rows)
    varies_loss_of_another_model = any(
        len(group.rows) > 1 and not _serves_as_baseline(group.usual, rows) for group in groups
    )
    if len(groups) < 2 or not varies_loss_of_another_model:
        return []

    groups.sort(key=lambda group: (not group.usual.is_baseline, group.model != _PLAIN_LINEAR))
    effects = []
    for group in groups:
        effects += _effects_in_group(group, groups[0], comparisons)
    for of_loss in (False, True):
        family = [effect for effect in effects if effect.of_loss == of_loss]
        adjusted = holm(p_values_of(effect.gain for effect in family))
        for effect, p_value in zip(family, adjusted, strict=True):
            effect.adjusted_p = float(p_value)
    return effects


def _group_by_model(rows: list[Row]) -> list[_SameModel]:
    """Group methods by model and tuning, keeping the groups in which the usual loss ran."""
    groups = []
    for same in grouped(rows, _model_and_tuning):
        model = model_of(same[0].method)
        with_usual_loss = [row for row in same if row.runs[0].record.usual_loss]
        if model and with_usual_loss:
            usual = min(with_usual_loss, key=_plainest_first)
            kept = [row for row in same if row is usual or not differ_only_in_settings(row, usual)]
            groups.append(_SameModel(model, kept, usual))
    return groups


def _model_and_tuning(row: Row) -> tuple[ModelKind | None, bool]:
    return model_of(row.method), bool(row.method.settings.get("tune"))


def _plainest_first(row: Row) -> tuple[bool, bool, int]:
    """Return a sort key for methods: the baseline first, then unweighted, then short labels."""
    has_class_weights = row.method.settings.get("objective.class_weight") is not None
    return not row.is_baseline, has_class_weights, len(row.label)


def _serves_as_baseline(row: Row, rows: list[Row]) -> bool:
    return row.is_baseline or any(other.reference is row for other in rows)


def _effects_in_group(
    group: _SameModel, first: _SameModel, comparisons: list[Comparison]
) -> list[Effect]:
    """Return the tested gains from the model and from each loss, for methods that share a model.

    Each loss is tested against the group's ordinary loss, and the model against the `first`
    group's.
    """
    pairs = []
    if group.model != first.model:
        reference = first.usual
        if first.usual.is_baseline and group.usual.reference:
            reference = group.usual.reference  # This variant of the baseline was tuned alike.
        pairs.append((group.usual, reference))
    pairs += [(row, group.usual) for row in group.rows if row is not group.usual]
    return [
        Effect(
            group.model,
            row.label,
            reference.label,
            of_loss=reference is group.usual,
            gain=_estimate_gain(comparisons, row.label, reference.label),
            reference_flaw=_flaw_of(reference, row, comparisons),
        )
        for row, reference in pairs
    ]


def _flaw_of(reference: Row, row: Row, comparisons: list[Comparison]) -> str:
    """Say why a gain over `reference` would not show what a loss or model adds, or return ""."""
    if row.method.was_tuned_unlike(reference.method):
        return "was not tuned"
    if names := row.method.settings_beyond(reference.method):
        return f"also differs in {names[0]}"
    return baseline_flaw(comparisons, reference.label)


def _estimate_gain(comparisons: list[Comparison], label: str, reference: str) -> Estimate | None:
    """Test one method against another: across tables if there are several, or else over splits."""
    if len(comparisons) > 1:
        figures = figures_by_table(comparisons, [label, reference])
        return None if figures is None else typical_gain(figures[:, 0] - figures[:, 1])
    (comparison,) = comparisons
    ours, theirs = comparison.row(label), comparison.row(reference)
    if ours and ours.reference is theirs:
        return ours.difference
    matches = ours.against(theirs) if ours and theirs else []
    return estimated(matches, comparison.metric).estimate if matches else None
