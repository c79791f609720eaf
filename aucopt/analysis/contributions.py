"""What each column adds to an additive model's score, in the column's own units."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from aucopt.analysis.comparison import Row
from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError
from aucopt.data.features.columns import CategoricalColumn, NumericColumn, spans
from aucopt.models.model import Model

_POINTS_ON_CURVE = 60
_MOST_LEVELS = 12


@dataclass(frozen=True)
class Contribution:
    """What one column adds to an additive model's score, relative to the training average.

    `curve` and `effects` have a row for each run's model.
    """

    column: str
    # Points from a numeric column's 1st to its 99th percentile, and what each adds.
    values: Floats
    curve: Floats
    # Categories, or a numeric column's special codes and missing value, and what each adds.
    levels: list[str]
    effects: Floats
    # Each model's coefficient, if the column enters the score as a straight line.
    per_unit: Floats | None

    @property
    def size(self) -> float:
        """Return how far the column can move the score: the range of its mean contributions."""
        return float(np.ptp(np.append(self.curve.mean(axis=0), self.effects.mean(axis=0))))


def contributions(row: Row) -> list[Contribution]:
    """Compute what each column adds to a method's score, with the most important column first.

    The list is empty unless the score is a sum of one term for each column.
    """
    try:
        models = [run.model() for run in row.runs]
    except InputError:  # No model is stored, or a note already says that it is damaged.
        return []
    if not all(_is_additive(model) for model in models):
        return []
    found = []
    for position, column in enumerate(models[0].encoding.columns):
        if isinstance(column, CategoricalColumn):
            if column.levels:
                found.append(_categorical_contribution(models, position, column))
        elif isinstance(column, NumericColumn) and column.seen is not None:
            found.append(_numeric_contribution(models, position, column))
    found = [contribution for contribution in found if contribution.size > 0]
    return sorted(found, key=lambda contribution: -contribution.size)


def _is_additive(model: Model) -> bool:
    """Tell whether a model has a single score, which is linear in features of single columns."""
    return bool(model.coef) and model.encoding.is_additive and np.ndim(model.intercept) == 0


def _coefficients_and_means(model: Model, position: int) -> tuple[Floats, Floats]:
    """Return the unscaled coefficients of one column's features, and their training means."""
    encoding = model.encoding
    places = spans(encoding.columns)
    coef, mean = np.zeros((2, places[-1].stop))
    kept = slice(None) if encoding.selected is None else encoding.selected
    coef[kept] = np.divide(model.coef, encoding.scale)
    mean[kept] = encoding.average or encoding.centre
    return coef[places[position]], mean[places[position]]


def _added_to_score(models: list[Model], position: int, cells: Any) -> Floats:
    """Return what some values of one column add to the score, as an array of models by values."""
    added = np.empty((len(models), len(cells)))
    if not len(cells):
        return added
    for index, model in enumerate(models):
        coef, mean = _coefficients_and_means(model, position)
        features = np.empty((len(cells), len(coef)))
        model.encoding.columns[position].write(pd.Series(cells), features)
        added[index] = np.nan_to_num(features - mean) @ coef
    return added


def _categorical_contribution(
    models: list[Model], position: int, column: CategoricalColumn
) -> Contribution:
    """Compute what each of a column's most common categories adds to the score."""
    # The mean of a category's one-hot feature is its share of the training rows.
    _, means = _coefficients_and_means(models[0], position)
    most_common = np.argsort(-means[: len(column.levels)])[:_MOST_LEVELS]
    levels = [column.levels[index] for index in sorted(most_common)]
    names = ["(missing)" if level is None else level for level in levels]
    effects = _added_to_score(models, position, pd.Categorical(levels))
    return Contribution(column.name, np.empty(0), np.empty((len(models), 0)), names, effects, None)


def _numeric_contribution(
    models: list[Model], position: int, column: NumericColumn
) -> Contribution:
    """Compute what a numeric column adds to the score along its range, and at its special codes."""
    seen = column.seen
    assert seen is not None
    if seen.bulk_low < seen.bulk_high:
        values = np.linspace(seen.bulk_low, seen.bulk_high, _POINTS_ON_CURVE)
    else:
        values = np.linspace(seen.low, seen.high, _POINTS_ON_CURVE)
    codes = list(column.flagged_codes)
    names = [f"{code:g}" for code in codes]
    if column.flag_missing:
        codes.insert(0, np.nan)
        names.insert(0, "(missing)")
    slopes = None
    in_each_model = [model.encoding.columns[position] for model in models]
    if all(isinstance(own, NumericColumn) and own.is_plain for own in in_each_model):
        coefficients = [_coefficients_and_means(model, position)[0] for model in models]
        slopes = np.array([coef[0] for coef in coefficients])
    curve = _added_to_score(models, position, values)
    effects = _added_to_score(models, position, np.array(codes, float))
    return Contribution(column.name, values, curve, names, effects, slopes)


def contributions_frame(found: list[Contribution]) -> pd.DataFrame:
    """Tabulate what each value of each column adds to the score, with its range over the runs."""
    parts = []
    for contribution in found:
        values, levels = contribution.values, contribution.levels
        added = np.hstack([contribution.curve, contribution.effects])
        columns: dict[str, Any] = {
            "column": contribution.column,
            "value": list(values) + [np.nan] * len(levels),
            "level": [None] * len(values) + levels,
            "contribution": added.mean(axis=0),
            "lowest": added.min(axis=0),
            "highest": added.max(axis=0),
            "per_unit": np.nan if contribution.per_unit is None else contribution.per_unit.mean(),
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)
