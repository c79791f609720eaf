"""What a loss adds within each kind of model, apart from what the model adds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aucopt.analysis.across_datasets import baseline_flaw, families, figures_by_table
from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.paired_runs import estimated
from aucopt.analysis.results import Method
from aucopt.core.grouping import grouped
from aucopt.statistics.across_datasets import typical_gain
from aucopt.statistics.estimate import Estimate, holm, verdict


class ModelKind(NamedTuple):
    """A method's model apart from its loss: a family, such as "trees", on a kind of features."""

    family: str
    features: str | None


@dataclass
class Effect:
    """`label` minus `reference`: a model's gain under the usual loss, or a loss's in its model."""

    model: ModelKind
    label: str
    reference: str
    of_loss: bool
    gain: Estimate | None
    reference_flaw: str
    adjusted_p: float = np.nan

    @property
    def verdict(self) -> str:
        return verdict(self.gain, self.adjusted_p)


def model_of(method: Method) -> ModelKind | None:
    """None for a model of which nothing is known."""
    family = method.runs[0].record.family
    return None if family is None else ModelKind(family, method.features)


def gain_of(comparisons: list[Comparison], label: str, reference: str) -> Estimate | None:
    """Within a single panel by its own test, and otherwise across the tables."""
    if len(comparisons) > 1:
        figures = figures_by_table(comparisons, [label, reference], "test")
        return None if figures is None else typical_gain(figures[:, 0] - figures[:, 1])
    ours, theirs = (comparisons[0].row(name) for name in (label, reference))
    if ours and ours.reference is theirs:
        return ours.difference
    matches = ours.against(theirs) if ours and theirs else []
    return estimated(matches, comparisons[0].metric).estimate if matches else None


def _with_usual_loss(rows: list[Row]) -> Row | None:
    def fancy(row: Row) -> tuple[bool, bool, int]:
        weighted = row.method.settings.get("objective.class_weight") is not None
        return not row.is_baseline, weighted, len(row.label)

    return min((row for row in rows if row.runs[0].record.usual_loss), key=fancy, default=None)


def _model_and_care(row: Row) -> tuple[ModelKind | None, bool]:
    return model_of(row.method), bool(row.method.settings.get("tune"))


def _is_a_baseline(row: Row, rows: list[Row]) -> bool:
    return row.is_baseline or any(other.reference is row for other in rows)


def loss_and_model_effects(comparisons: list[Comparison]) -> list[Effect]:
    """Empty unless a model other than the baseline's ran under the usual loss and another."""
    comparisons = [c for c in comparisons if c.part == "test"]
    if not comparisons or (len(comparisons) > 1 and len(families(comparisons)) < 2):
        return []
    rows = [r for r in comparisons[0].rows if all(c.row(r.label) for c in comparisons)]
    rows.sort(key=lambda row: (not row.is_baseline, row.label))
    kinds = grouped([r for r in rows if model_of(r.method)], _model_and_care)
    plain = [(same, reference) for same in kinds if (reference := _with_usual_loss(same))]
    if len(plain) < 2 or not any(
        len(same) > 1 for same, usual in plain if not _is_a_baseline(usual, rows)
    ):
        return []
    plain.sort(
        key=lambda item: (
            not item[1].is_baseline,
            model_of(item[1].method) != ("linear", "standard"),
        )
    )
    found, first = [], plain[0][1]
    for same, reference in plain:
        usual = reference.reference if first.is_baseline and reference.reference else first
        wanted = (
            [] if model_of(reference.method) == model_of(first.method) else [(reference, usual)]
        )
        for row, other in wanted + [(row, reference) for row in same if row is not reference]:
            model = model_of(row.method)
            assert model is not None
            gain = gain_of(comparisons, row.label, other.label)
            found.append(
                Effect(
                    model,
                    row.label,
                    other.label,
                    other is reference,
                    gain,
                    baseline_flaw(comparisons, other.label),
                )
            )
    for of_loss in (False, True):
        family = [effect for effect in found if effect.of_loss == of_loss]
        raw = np.array([c.gain.p_value if c.gain else np.nan for c in family])
        for effect, p_value in zip(family, holm(raw), strict=True):
            effect.adjusted_p = float(p_value)
    return found
