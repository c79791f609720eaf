"""Reasons to doubt a run that come from its split, its fit or its scores."""

from typing import TYPE_CHECKING

import numpy as np

from aucopt.core.cautions import Caution
from aucopt.data.features.columns import CategoricalColumn
from aucopt.data.features.encoding import Encoding
from aucopt.data.splits.split import Split
from aucopt.data.table import Table
from aucopt.metrics.builtin import AUC
from aucopt.metrics.scored import Scores
from aucopt.models.new_rows import describe_emptiness
from aucopt.pairs.pairs import FEWEST_UNITS

if TYPE_CHECKING:
    from aucopt.running.fitting import Fit, Trainer


def split_cautions(table: Table, split: Split) -> list[Caution]:
    """Return the warnings about a split itself, such as too few test rows or a leak of time."""
    cautions = []
    if split.n_linked > len(table.rows) / 100:
        text = (
            f"{split.n_linked:,} rows are in neither part, since a copy of theirs, or a row of "
            "their group, is in the other."
        )
        cautions.append(Caution(text, "rows"))
    if table.target.has_many_scores:
        cautions += _outputs_without_pairs(table, split)
    if table.is_test is not None and table.has_columns and len(split.test) and len(split.train):
        cautions += _categories_new_in_the_test_set(table, split)
        cautions += _numbers_unlike_in_the_test_set(table, split)
        cautions += _columns_empty_in_the_test_set(table, split)
    if split.trains_on_the_future(table):
        text = (
            "Some training rows are later than test rows, so a model may learn from the future. "
            "split=time tests on the latest rows."
        )
        cautions.append(Caution(text, "future"))
    if len(split.test) and table.units_among(split.test) < FEWEST_UNITS:
        kind = "rows" if table.groups is None else "groups"
        side = "One class" if table.target.has_classes else "One side of the pairs"
        text = (
            f"{side} has fewer than {FEWEST_UNITS} independent test {kind}, so a single run has "
            "no interval."
        )
        cautions.append(Caution(text, "few_units"))
    return cautions


def _categories_new_in_the_test_set(table: Table, split: Split) -> list[Caution]:
    """Return a warning for each column whose categories in a separate test set are mostly new."""
    cautions = []
    for name, column in table.features.select_dtypes("category").items():
        trained, tested = (column.cat.codes.to_numpy()[rows] for rows in (split.train, split.test))
        is_new = ~np.isin(tested[tested >= 0], trained)
        # A column of many categories, such as postcodes, always brings new ones.
        has_few = len(np.unique(trained)) < len(trained) / 20
        if has_few and is_new.any() and is_new.mean() > 0.5:
            text = (
                f"In {table.test_name}, {is_new.mean():.0%} of the cells of {name!r} hold "
                "categories that training lacks. If they were recoded, write them as in training."
            )
            cautions.append(Caution(text, "unsound"))
    return cautions


def _numbers_unlike_in_the_test_set(table: Table, split: Split) -> list[Caution]:
    """Return a warning for each column whose test values mostly lie outside its training range."""
    cautions = []
    for name, column in table.features.select_dtypes("number").items():
        values = column.to_numpy()
        is_amount = ~np.isnan(values) & ~np.isin(values, table.special.get(name, []))
        trained, tested = (values[rows][is_amount[rows]] for rows in (split.train, split.test))
        if min(len(trained), len(tested)) < FEWEST_UNITS:
            continue
        share = np.mean((tested < trained.min()) | (tested > trained.max()))
        if share > 0.5:
            text = (
                f"In {table.test_name}, {share:.0%} of the values of {name!r} lie outside their "
                "training range. Check that both sets have the same unit and decimal mark."
            )
            cautions.append(Caution(text))
    return cautions


def _columns_empty_in_the_test_set(table: Table, split: Split) -> list[Caution]:
    """Return a warning for each column that is mostly empty in a separate test set alone."""
    cautions = []
    for name, column in table.features.items():
        is_missing = column.isna().to_numpy()
        if doubt := describe_emptiness(is_missing[split.test], is_missing[split.train].mean()):
            cautions.append(Caution(f"In {table.test_name}, column {name!r} {doubt}"))
    return cautions


def _outputs_without_pairs(table: Table, split: Split) -> list[Caution]:
    """Return a warning for each class or label that has no pair in the training or test rows."""
    cautions = []
    for rows, fate in (
        (split.train, "training rows, so no method learns it there"),
        (split.test, "test rows, so it is left out of the mean there"),
    ):
        if not len(rows):
            continue
        contrasts = table.target.take(rows).contrasts(table.weights_of(rows))
        paired = {contrast.column for contrast in contrasts}
        for column, name in enumerate(table.order or []):
            if column not in paired:
                cautions.append(Caution(f"{name!r} has no pair in a split's {fate}."))
    return cautions


def fit_cautions(trainer: "Trainer", fit: "Fit", encoding: Encoding) -> list[Caution]:
    """Return the cautions about one fit: pooled categories, its warnings, and its convergence."""
    cautions = []
    for column in encoding.columns:
        if not isinstance(column, CategoricalColumn) or not column.n_pooled:
            continue
        if len(column.signs()) == trainer.features.max_categories:
            text = (
                f"Column {column.name!r} has {column.n_pooled:,} rare categories that share one "
                "indicator; raise features.max_categories to tell them apart."
            )
            cautions.append(Caution(text))
    cautions += fit.warnings
    if fit.converged is False:
        text = f"{trainer.name} did not converge. {fit.scorer.adapter.remedy}"
        cautions.append(Caution(text, "unconverged"))
    return cautions


def direction_cautions(name: str, scored: Scores, is_column: bool = True) -> list[Caution]:
    """Return a caution if an existing score does worse than chance, as a reversed one would.

    A score that `is_column` of the table can be reversed by an option.
    """
    if scored.measured_by(AUC) >= 0.5:
        return []
    kind = scored.target.kind
    figure = "an AUC" if kind.has_roc_curve else f"a {kind.title}"
    text = f"The score {name!r} has {figure} below 0.5, so it may be given in the wrong direction."
    if is_column:
        text += (
            f" If lower means {kind.terms.higher}, list the score in dataset.decreasing. If not, "
            "leave it out of that setting."
        )
    else:
        text += f" Change its sign if lower means {kind.terms.higher}."
    return [Caution(text, "reversed")]
