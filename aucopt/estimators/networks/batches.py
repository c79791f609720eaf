"""The choice of a network's validation rows and batches, neither of which depends on the loss."""

from collections.abc import Iterator
from math import ceil

import numpy as np

from aucopt.core.arrays import Indices
from aucopt.core.errors import InputError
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
    `n_positive`, every batch has that many positives or events instead.
    """
    count = ceil(len(rows) / size)
    if n_positive is not None:
        return list(_batches_with_positives(target, rows, size, n_positive, rng))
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
    deals = ceil(count * n_positive / len(positives))
    dealt = np.concatenate([rng.permutation(positives) for _ in range(deals)])
    for k, part in enumerate(np.array_split(rng.permutation(negatives), count)):
        yield np.append(part, dealt[k * n_positive : (k + 1) * n_positive])
