"""Warn where the scores of many classes may be logits, which rank rows unlike their softmax."""

from itertools import product

import numpy as np
from scipy.special import softmax

from aucopt.core.arrays import Floats
from aucopt.core.cautions import Caution
from aucopt.core.errors import listing
from aucopt.data.datasets.scored_table import ScoredTable
from aucopt.metrics.many import are_probabilities
from aucopt.pairs.many import AgainstTheRest, ManyLabels
from aucopt.pairs.target import Target

_ADVICE = (
    "Logits of many classes rank the rows differently from their softmax, and a softmax model is "
    "judged by its probabilities. If these are logits, give logits.softmax(1)."
)


def softmax_cautions(scored: ScoredTable) -> list[Caution]:
    """Return a caution if some scores of many classes are neither probabilities nor their logs.

    It is grave if other scores are, since that difference alone can decide the verdict.
    """
    if not _has_one_class_per_row(scored.table.target):
        return []
    raw: list[tuple[str, Floats]] = []
    normalised: list[tuple[str, Floats]] = []
    for split in scored.splits:
        for method, sides in split.methods.items():
            rows, scores = sides["test"]
            is_normalised = are_probabilities(scores) or are_probabilities(_exp(scores))
            # A few rows are enough to recognise the same model again.
            (normalised if is_normalised else raw).append((method, scores[np.argsort(rows)[:20]]))
    if scored.is_from_study:
        # A study's methods that score each class on its own have no softmax, and are right as is.
        twins = [
            pair for pair in product(raw, normalised) if _is_softmax_of(pair[1][1], pair[0][1])
        ]
        raw, normalised = [pair[0] for pair in twins], [pair[1] for pair in twins]
    if not raw:
        return []
    subject = f"The scores of {listing(dict(raw))} are not probabilities that sum to 1"
    if not normalised:
        return [Caution(f"{subject}, and are judged as they are. {_ADVICE}")]
    contrast = f"while those of {listing(dict(normalised))} are, which alone can decide the verdict"
    return [Caution(f"{subject}, {contrast}. {_ADVICE}", "unsound")]


def _has_one_class_per_row(target: Target) -> bool:
    """Tell whether a target has many classes, even if they were given as a column for each."""
    if isinstance(target, ManyLabels):
        return bool(((target.marks == 1).sum(axis=1) == 1).all())
    return isinstance(target, AgainstTheRest)


def _exp(scores: Floats) -> Floats:
    return np.exp(np.minimum(scores, 1))  # The cap avoids an overflow, and is no log-probability.


def _is_softmax_of(probabilities: Floats, logits: Floats) -> bool:
    if probabilities.shape != logits.shape:
        return False
    return np.allclose(softmax(logits, axis=1), probabilities, atol=1e-5)
