"""The choice of a network's validation rows and batches, neither of which depends on the loss."""

from collections.abc import Iterator
from math import ceil

import numpy as np

from aucopt.core.arrays import Indices
from aucopt.core.errors import InputError
from aucopt.pairs.many import ManyTarget
from aucopt.pairs.relations import Relations
from aucopt.pairs.target import Target


def hold_out(
    target: Target, share: float, rng: np.random.Generator, relations: Relations | None = None
) -> tuple[Indices, Indices]:
    """Split a network's training rows, and return the validation rows and the rest.

    Refuse rows that cannot be split so that both parts have a pair.
    """
    fold = (relations or Relations()).hold_out(target, share, rng)
    if fold is None:
        raise InputError(
            "A network holds out some training rows, and both they and the rest must make a pair. "
            f"Add {target.terms.sides[0]}, or change validation_share."
        )
    return fold.test, fold.train


def batches(
    target: Target, rows: Indices, size: int, n_positive: int | None, rng: np.random.Generator
) -> list[Indices]:
    """Shuffle the training rows into one epoch's batches of about `size` rows.

    Two classes keep their shares in every batch, and the rows of a group stay side by side. With
    `n_positive`, every batch has that many positives or events instead, or at least that many for
    each class or label. No batch has a single row, which batch normalisation cannot take.
    """
    if n_positive is None:
        dealt = _plain_batches(target, rows, size, rng)
    elif isinstance(target, ManyTarget):
        dealt = list(_batches_for_many_columns(target, rows, size, n_positive, rng))
    else:
        dealt = list(_batches_with_positives(target, rows, size, n_positive, rng))
    joined = dealt[:1]
    for batch in dealt[1:]:
        if len(joined[-1]) < 2:
            joined[-1] = np.append(joined[-1], batch)
        else:
            joined.append(batch)
    if len(joined[-1]) < 2:
        joined[-2:] = [np.concatenate(joined[-2:])]
    return joined


def _plain_batches(
    target: Target, rows: Indices, size: int, rng: np.random.Generator
) -> list[Indices]:
    count = ceil(len(rows) / size)
    if target.has_roc_curve:
        sides = rows[~target.positive[rows]], rows[target.positive[rows]]
        parts = [np.array_split(rng.permutation(side), count) for side in sides]
        found = [np.concatenate(both) for both in zip(*parts, strict=True)]
        if min(map(len, sides)) < count:  # Otherwise the rare rows would all come first.
            rng.shuffle(found)
        return found
    rows = rng.permutation(rows)
    if target.within is not None:
        group_place = rng.permutation(target.within.max() + 1)[target.within[rows]]
        rows = rows[np.argsort(group_place, kind="stable")]
    return np.array_split(rows, count)


def _batches_with_positives(
    target: Target, rows: Indices, size: int, n_positive: int, rng: np.random.Generator
) -> Iterator[Indices]:
    """Yield batches with `n_positive` positives each, reusing positives but no negative row."""
    assert target.flags is not None
    positives, negatives = rows[target.flags[rows]], rows[~target.flags[rows]]
    count = max(ceil(len(negatives) / (size - n_positive)), 1)
    dealt = _dealt(positives, count * n_positive, rng)
    for k, part in enumerate(np.array_split(rng.permutation(negatives), count)):
        yield np.append(part, dealt[k * n_positive : (k + 1) * n_positive])


def _batches_for_many_columns(
    target: ManyTarget, rows: Indices, size: int, n_positive: int, rng: np.random.Generator
) -> Iterator[Indices]:
    """Yield batches with `n_positive` positives of each class or label, filled with any rows.

    The filling takes every row once. If the positives of all columns would leave no room for it,
    the columns take turns in half of each batch.
    """
    positives = []
    for contrast in target.take(rows).contrasts():
        positives.append(rows[contrast.rows][contrast.target.positive])
    n_columns = len(positives)
    at_once = n_columns if n_columns * n_positive < size else max(size // 2 // n_positive, 1)
    count = ceil(len(rows) / (size - at_once * n_positive))
    turns = np.resize(rng.permutation(n_columns), (count, at_once))
    shares = [
        iter(_dealt(own, n_positive * n_turns, rng).reshape(-1, n_positive))
        for own, n_turns in zip(positives, np.bincount(turns.ravel(), None, n_columns), strict=True)
    ]
    for filling, columns in zip(np.array_split(rng.permutation(rows), count), turns, strict=True):
        yield np.concatenate([filling, *(next(shares[column]) for column in columns)])


def _dealt(rows: Indices, count: int, rng: np.random.Generator) -> Indices:
    """Return `count` of these rows in a random order, using all of them before any is reused."""
    deals = max(ceil(count / len(rows)), 1)
    return np.concatenate([rng.permutation(rows) for _ in range(deals)])[:count]
