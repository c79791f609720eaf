"""Which rows a network holds out, and its batches. Neither depends on the loss."""

from collections.abc import Iterator
from math import ceil

import numpy as np

from aucopt.core.arrays import Indices
from aucopt.core.errors import InputError
from aucopt.pairs.pairs import MANY_GROUPS
from aucopt.pairs.target import Target


def hold_out(target: Target, share: float, rng: np.random.Generator) -> tuple[Indices, Indices]:
    """The held-out rows and the others: whole groups if those are many, or some of each stratum."""
    within, strata = target.within, target.strata
    if within is not None and len(groups := np.unique(within)) >= MANY_GROUPS:
        chosen = np.isin(within, rng.permutation(groups)[: ceil(share * len(groups))])
        sides = np.flatnonzero(chosen), np.flatnonzero(~chosen)
    else:
        shuffled = [rng.permutation(np.flatnonzero(strata == k)) for k in np.unique(strata)]
        cut = [np.split(rows, [min(ceil(share * len(rows)), len(rows) - 1)]) for rows in shuffled]
        sides = np.concatenate([both[0] for both in cut]), np.concatenate([both[1] for both in cut])
    if not all(len(rows) and target.take(rows).pairs().exist for rows in sides):
        raise InputError(
            "A network holds out some training rows, and both they and the rest must make a pair. "
            f"Add {target.terms.sides[0]}, or change validation_share."
        )
    return sides


def batches(
    target: Target, rows: Indices, size: int, n_positive: int | None, rng: np.random.Generator
) -> list[Indices]:
    """One epoch. Two classes keep their shares, and the rows of a group stay side by side."""
    count = ceil(len(rows) / size)
    if n_positive is not None:
        return list(_with_positives(target, rows, size, n_positive, rng))
    if target.has_roc_curve:
        sides = rows[~target.positive[rows]], rows[target.positive[rows]]
        parts = [np.array_split(rng.permutation(side), count) for side in sides]
        found = [np.concatenate(both) for both in zip(*parts, strict=True)]
        if min(map(len, sides)) < count:  # Or the rare rows would all come first.
            rng.shuffle(found)
        return found
    rows = rng.permutation(rows)
    if target.within is not None:
        turn = rng.permutation(target.within.max() + 1)[target.within[rows]]
        rows = rows[np.argsort(turn, kind="stable")]
    return np.array_split(rows, count)


def _with_positives(
    target: Target, rows: Indices, size: int, n_positive: int, rng: np.random.Generator
) -> Iterator[Indices]:
    """Each negative comes once. The positives, or the events, are dealt again as they run out."""
    assert target.flags is not None
    positives, negatives = rows[target.flags[rows]], rows[~target.flags[rows]]
    count = max(ceil(len(negatives) / (size - n_positive)), 1)
    deals = ceil(count * n_positive / len(positives))
    dealt = np.concatenate([rng.permutation(positives) for _ in range(deals)])
    for k, part in enumerate(np.array_split(rng.permutation(negatives), count)):
        yield np.append(part, dealt[k * n_positive : (k + 1) * n_positive])
