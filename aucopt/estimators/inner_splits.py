"""Give the study's own inner folds to the parts of an estimator that split their training rows."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.core.errors import CautionWarning, InputError
from aucopt.estimators.base import Estimator
from aucopt.estimators.pipelines import is_a, is_pipeline, is_search, parts_of, steps_of
from aucopt.pairs.folds import Fold
from aucopt.pairs.relations import Relations
from aucopt.pairs.target import Target

_USUAL_FOLDS = 5  # scikit-learn's default.


def split_by(estimator: Any, relations: Relations, target: Target, weights: Floats | None) -> None:
    """Make an estimator's inner splits respect the relations among the rows that it will be given.

    A part that gets only some of the rows cannot be given folds, and causes a warning.
    """
    reached = _parts_that_get_every_row(estimator)
    for part in reached:
        if isinstance(part, Estimator):
            part.split_by(relations)
        elif _makes_folds(part):
            _give_folds(part, relations, target, weights)
    for part in parts_of(estimator):
        is_reached = any(part is each for each in reached)
        if not is_reached and _makes_folds(part) and relations.linked is not None:
            warnings.warn(
                f"The folds of {type(part).__name__} ignore which rows belong together, since it "
                "is inside another estimator that splits the rows. The test rows are unaffected.",
                CautionWarning,
                stacklevel=2,
            )


def _parts_that_get_every_row(estimator: Any) -> list[Any]:
    """Return an estimator, and the steps and members in it that are fitted to the same rows."""
    inside = []
    if is_pipeline(estimator):
        for _, step in steps_of(estimator):
            if hasattr(step, "fit_resample"):
                break
            inside.append(step)
    elif is_a(estimator, "VotingClassifier", "VotingRegressor"):
        inside = [member for _, member in estimator.estimators]
    elif is_a(estimator, "ColumnTransformer"):
        inside = [transformer for _, transformer, _ in estimator.transformers]
    return [estimator, *(part for each in inside for part in _parts_that_get_every_row(each))]


def _makes_folds(part: Any) -> bool:
    """Tell whether an estimator has a `cv` that takes a list of folds, and holds none yet."""
    if not hasattr(part, "cv") or isinstance(part.cv, str | list | tuple):
        return False
    return is_search(part) or "cv_object" in getattr(part, "_parameter_constraints", {}).get(
        "cv", ()
    )


def _give_folds(part: Any, relations: Relations, target: Target, weights: Floats | None) -> None:
    """Replace an estimator's `cv` by folds that keep related rows together.

    A splitter of the user's is kept if its folds do so already.
    """
    if not is_search(part):
        # It may need a held-out score for every row, which folds that run forward do not give.
        relations = replace(relations, times=None)
    if relations.are_independent:
        return
    if part.cv is None or isinstance(part.cv, Integral):
        n_folds = int(part.cv or _USUAL_FOLDS)
    else:
        own = _folds_of_a_splitter(part.cv, relations, target)
        if relations.returning or not any(map(relations.separates, own)):
            part.cv = own
            return
        n_folds = max(len(own), 2)
        warnings.warn(
            f"{type(part.cv).__name__} would separate rows that belong together, so "
            f"{type(part).__name__} gets {n_folds} folds that do not.",
            CautionWarning,
            stacklevel=2,
        )
    part.cv = _study_folds(part, relations, target, weights, n_folds)


def _folds_of_a_splitter(splitter: Any, relations: Relations, target: Target) -> list[Fold]:
    strata = relations.strata_of(target)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        return [Fold(*sides) for sides in splitter.split(strata, strata, relations.groups)]


def _study_folds(
    part: Any, relations: Relations, target: Target, weights: Floats | None, n_folds: int
) -> list[Fold]:
    if not is_search(part):  # No fold may be dropped, or its rows would get no score.
        n_groups = n_folds if relations.groups is None else len(np.unique(relations.groups))
        if n_groups >= 2:
            return relations.random_folds(target, min(n_folds, n_groups), 0)
    # The same folds for every seed, as scikit-learn's own would be.
    if folds := relations.folds(target, weights, n_folds, 0):
        return folds
    raise InputError(
        f"{type(part).__name__} needs inner folds that keep related rows together, and none has a "
        "pair on both sides. Add rows of the rarer class, or lower its cv."
    )
