"""Scores that have a column for each of two classes, of which only the difference matters."""

from dataclasses import replace

import numpy as np

from aucopt.core.arrays import Flags, Floats
from aucopt.data.datasets.scored_table import ScoredTable
from aucopt.metrics.auc import roc_auc
from aucopt.metrics.many import are_normalised
from aucopt.pairs.many import AgainstTheRest, ManyLabels
from aucopt.pairs.target import Target


def second_of_two_classes(target: Target) -> Flags | None:
    """Mark the rows of the second class, if a target has a column for each of two classes."""
    if target.n_scores != 2:
        return None
    if isinstance(target, ManyLabels):
        is_one_hot = (np.sort(target.marks, axis=1) == [0, 1]).all()
        return target.marks[:, 1] == 1 if is_one_hot else None
    assert isinstance(target, AgainstTheRest)
    return target.codes == 1


def with_two_logits_normalised(scored: ScoredTable) -> ScoredTable:
    """Turn the logits of two classes into log-probabilities, if the target keeps both columns.

    The rows then rank by the difference of their logits, as they do beside a vector of labels.
    """
    if second_of_two_classes(scored.table.target) is None:
        return scored
    splits = []
    for split in scored.splits:
        methods = {
            method: {part: (rows, _normalised(scores)) for part, (rows, scores) in sides.items()}
            for method, sides in split.methods.items()
        }
        splits.append(split._replace(methods=methods))
    return replace(scored, splits=splits)


def _normalised(scores: Floats) -> Floats:
    return scores if are_normalised(scores) else -np.logaddexp(0, scores[:, ::-1] - scores)


def seem_two_models(scores: Floats, is_positive: Flags) -> bool:
    """Tell whether two columns of scores seem to be two models', and not one model's two logits.

    Two models rank the same class higher, and their difference ranks worse than the better of them.
    """
    n_positive, n_negative = int(is_positive.sum()), int((~is_positive).sum())
    if not (n_positive and n_negative and np.isfinite(scores).all()):
        return False
    # Each AUC's distance from chance, in the standard errors of a score that knows nothing.
    error = np.sqrt((len(scores) + 1) / (12 * n_positive * n_negative))
    first, second, difference = (
        (roc_auc(is_positive, column) - 0.5) / error
        for column in (*scores.T, scores[:, 1] - scores[:, 0])
    )
    weaker, stronger = sorted([abs(first), abs(second)])
    return bool(first * second > 0 and weaker > 1 and stronger > max(3, abs(difference)))
