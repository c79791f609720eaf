"""Warn where the scores of many classes may be logits, which rank rows unlike their softmax."""

from itertools import product

import numpy as np
from scipy.special import log_softmax, softmax

from aucopt.core.arrays import Floats
from aucopt.core.cautions import Caution
from aucopt.core.errors import listing
from aucopt.data.datasets.scored_table import ScoredTable
from aucopt.metrics.many import are_normalised
from aucopt.pairs.many import ManyLabels
from aucopt.pairs.target import Target

_ADVICE = (
    "Logits of many classes rank the rows differently from their softmax, and a softmax model is "
    "judged by its probabilities. If these are logits, give logits.softmax(1)."
)


def softmax_cautions(scored: ScoredTable) -> list[Caution]:
    """Return a caution if some scores of many classes are neither probabilities nor their logs.

    It is grave if other scores are, since that difference alone can decide the verdict.
    """
    target = scored.table.target
    if target.n_scores == 1:
        return []
    raw: list[tuple[str, Floats]] = []
    normalised: list[tuple[str, Floats]] = []
    for split in scored.splits:
        for method, sides in split.methods.items():
            rows, scores = sides["test"]
            is_normalised = are_normalised(scores)
            # A few rows are enough to recognise the same model again.
            (normalised if is_normalised else raw).append((method, scores[np.argsort(rows)[:20]]))
    if scored.is_from_study or not _seems_many_classes(target, bool(normalised)):
        # Scores of labels, and a study's scores of each class on its own, are right as they are.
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


def _seems_many_classes(target: Target, has_softmax: bool) -> bool:
    """Tell whether a target seems to be many classes, even if given as a column for each.

    A few rows may have no class, or two. If some method `has_softmax`, any number may have none.
    """
    if not isinstance(target, ManyLabels):
        return True
    counts = (target.marks == 1).sum(axis=1)
    return bool((counts == 1).mean() >= 0.9 or (has_softmax and (counts <= 1).mean() >= 0.9))


def _is_softmax_of(normalised: Floats, logits: Floats) -> bool:
    if normalised.shape != logits.shape:
        return False
    forms = (softmax(logits, axis=1), log_softmax(logits, axis=1))
    return any(np.allclose(form, normalised, atol=1e-5) for form in forms)
