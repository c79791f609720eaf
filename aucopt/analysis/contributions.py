"""What each column adds to an additive model's score, in the column's own units."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from aucopt.analysis.comparison import Row
from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError
from aucopt.data.features.columns import CategoricalColumn, Column, NumericColumn, spans
from aucopt.models.model import Model

_POINTS, _MOST_LEVELS = 60, 12


@dataclass(frozen=True)
class Contribution:
    """Relative to the training average. `curve` and `effects` have a line for each split.

    The curve runs along `values`, from the 1st to the 99th percentile; `effects` belong to
    `levels`, which are categories, or a number's special codes and its absence. `per_unit` holds
    the slopes of a straight line.
    """

    column: str
    values: Floats
    curve: Floats
    levels: list[str]
    effects: Floats
    per_unit: Floats | None

    @property
    def size(self) -> float:
        return float(np.ptp(np.append(self.curve.mean(axis=0), self.effects.mean(axis=0))))


def contributions(row: Row) -> list[Contribution]:
    """Largest first; empty unless the method is linear in features of single columns."""
    try:
        models = [run.model() for run in row.runs]
    except InputError:  # No model is stored, or a note already says that it is damaged.
        return []
    if not all(
        model.coef and model.encoding.is_additive and not np.ndim(model.intercept)
        for model in models
    ):
        return []
    found = [_contribution(models, k) for k in range(len(models[0].encoding.columns))]
    return sorted((c for c in found if c and c.size > 0), key=lambda c: -c.size)


def _terms(model: Model, position: int) -> tuple[Floats, Floats]:
    """The raw coefficients of one column's features, and those features' training means."""
    encoding = model.encoding
    places = spans(encoding.columns)
    coef, mean = np.zeros((2, places[-1].stop))
    kept = slice(None) if encoding.selected is None else encoding.selected
    coef[kept], mean[kept] = (
        np.divide(model.coef, encoding.scale),
        encoding.average or encoding.centre,
    )
    return coef[places[position]], mean[places[position]]


def _at(model: Model, position: int, cells: Any) -> Floats:
    coef, mean = _terms(model, position)
    features = np.empty((len(cells), len(coef)))
    model.encoding.columns[position].write(pd.Series(cells), features)
    return np.nan_to_num(features - mean) @ coef


def _contribution(models: list[Model], position: int) -> Contribution | None:
    column: Column = models[0].encoding.columns[position]
    values, slopes = np.empty(0), None
    if isinstance(column, CategoricalColumn):
        if not column.levels:
            return None
        common = np.argsort(-_terms(models[0], position)[1][: len(column.levels)])[:_MOST_LEVELS]
        levels = [column.levels[k] for k in sorted(common)]
        cells: Any = pd.Categorical(levels)
        names = ["(missing)" if level is None else level for level in levels]
    elif not isinstance(column, NumericColumn) or column.seen is None:
        return None
    else:
        seen = column.seen
        ends = (
            (seen.bulk_low, seen.bulk_high)
            if seen.bulk_low < seen.bulk_high
            else (seen.low, seen.high)
        )
        values = np.linspace(*ends, _POINTS)
        cells = np.array(([np.nan] if column.flag_missing else []) + column.flagged_codes, float)
        names = (["(missing)"] if column.flag_missing else []) + [
            f"{code:g}" for code in column.flagged_codes
        ]
        columns = [model.encoding.columns[position] for model in models]
        if all(isinstance(c, NumericColumn) and c.is_plain for c in columns):
            slopes = np.array([_terms(model, position)[0][0] for model in models])
    curve = np.array([_at(m, position, values) if len(values) else values for m in models])
    effects = np.array([_at(m, position, cells) if len(names) else np.empty(0) for m in models])
    return Contribution(column.name, values, curve, names, effects, slopes)


def contributions_frame(found: list[Contribution]) -> pd.DataFrame:
    parts = []
    for one in found:
        effects = np.hstack([one.curve, one.effects])
        slope = np.nan if one.per_unit is None else one.per_unit.mean()
        columns: dict[str, Any] = {
            "column": one.column,
            "value": [*one.values, *[np.nan] * len(one.levels)],
            "level": [None] * len(one.values) + one.levels,
            "contribution": effects.mean(axis=0),
            "lowest": effects.min(axis=0),
            "highest": effects.max(axis=0),
            "per_unit": slope,
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)
