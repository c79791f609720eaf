"""The division of grouped, ordered or censored pairs into blocks that look like two classes.

A group's rows, in order of rank, are cut near the middle at a change of rank. Every row of the
upper part outranks every row of the lower, so the two make a block of "positives" and "negatives".
Cutting each part again covers every pair once, in about log₂ rounds. The rounds are walked from the
smallest blocks up, and merging each block's two parts keeps the next round's sorted by score.

A row's position in the order of group and rank is its place. A part that is not cut is a leaf.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.core.ordering import sort_with_order
from aucopt.pairs.layout import Layout, stably_sorted


@kernel
def _cut_into_blocks(
    starts: Indices, rank_start: Indices, rank_stop: Indices, leaf_size: int
) -> tuple:
    """Halve each group's rank-sorted rows recursively, into blocks of lower and upper rows.

    Each pair then lies across one cut, or inside an uncut part, called a leaf. Return each cut as
    (start, middle, stop, depth), and a flag on each place where a leaf starts.
    """
    blocks, count = np.empty((len(rank_start), 4), np.int64), 0
    is_leaf_start, pending = np.zeros(len(rank_start), np.bool_), np.empty((256, 3), np.int64)
    for g in range(len(starts) - 1):
        pending[0, 0], pending[0, 1], pending[0, 2] = starts[g], starts[g + 1], 0
        size = 1 if starts[g] < starts[g + 1] else 0
        while size:
            size -= 1
            start, stop, depth = pending[size, 0], pending[size, 1], pending[size, 2]
            if stop - start <= leaf_size or rank_stop[start] == stop:
                is_leaf_start[start] = True
                continue
            half = (start + stop) // 2
            low, high = rank_start[half], rank_stop[half]
            is_nearer = high == stop or (low > start and half - low <= high - half)
            middle = low if is_nearer else high
            blocks[count, 0], blocks[count, 1] = start, middle
            blocks[count, 2], blocks[count, 3] = stop, depth
            pending[size, 0], pending[size, 1], pending[size, 2] = middle, stop, depth + 1
            pending[size + 1, 0], pending[size + 1, 1] = start, middle
            pending[size + 1, 2] = depth + 1
            count, size = count + 1, size + 2
    return blocks[:count].copy(), is_leaf_start


@kernel
def _merge(bounds: Indices, scores: Floats, places: Indices) -> None:
    """Merge the two sorted halves of each block in place, as one step of a merge sort by score."""
    lower_scores, lower_places = np.empty(len(scores)), np.empty(len(scores), np.int64)
    one = np.uint64(1)
    for block in range(len(bounds)):
        start, middle, stop = bounds[block, 0], bounds[block, 1], bounds[block, 2]
        for k in range(middle - start):
            lower_scores[k], lower_places[k] = scores[start + k], places[start + k]
        i, j, out = np.uint64(0), np.uint64(middle), np.uint64(start)
        while out < j:
            from_upper = j < np.uint64(stop) and scores[j] < lower_scores[i]
            scores[out] = scores[j] if from_upper else lower_scores[i]
            places[out] = places[j] if from_upper else lower_places[i]
            j += np.uint64(from_upper)
            i += one - np.uint64(from_upper)
            out += one


@kernel
def margin_range(starts: Indices, rank_start: Indices, scores: Floats, leading: Floats) -> tuple:
    """Return the least and the greatest margin (upper row's score less lower's) of any pair."""
    least, greatest = np.inf, -np.inf
    for g in range(len(starts) - 1):
        low, high, lower_low, lower_high = np.inf, -np.inf, np.inf, -np.inf
        for k in range(starts[g], starts[g + 1]):
            if rank_start[k] == k:
                lower_low, lower_high = low, high
            if leading[k] > 0:
                least = min(least, scores[k] - lower_high)
                greatest = max(greatest, scores[k] - lower_low)
            low, high = min(low, scores[k]), max(high, scores[k])
    return least, greatest


class Round(NamedTuple):
    """Disjoint blocks of rows, in each of which every upper row should outscore every lower row.

    The blocks are those at one depth of the recursive halving of the rows by rank. Each line of
    `bounds` is a block's start, middle and stop. The lower part comes first, and each part is
    sorted by score. `places` says which row each score belongs to.
    """

    bounds: Indices
    scores: Floats
    places: Indices


class BlockKernel(ABC):
    """A loss that is ready to be summed over the pairs of the blocks in a `Round`."""

    @abstractmethod
    def add(self, blocks: Round, weights: Floats, on_upper: bool, out: Floats) -> None:
        """Add to `out` each row's sum of the loss over its pairs, and two derivatives.

        The sums are those of the blocks' upper rows if `on_upper`, and else of their lower rows.
        `weights` weigh a pair's other row.
        """

    def add_rows(self, blocks: Round, rows: Floats, out: Floats) -> None:
        """Multiply features by the loss's second derivatives, for a linear model's Hessian.

        Each row's line of `out` gains the `rows` of those that it should outscore in its block,
        each times the pair's second derivative.
        """
        for column, total in zip(rows.T, out.T, strict=True):
            sums = np.zeros((len(out), 3))
            self.add(blocks, np.ascontiguousarray(column), True, sums)
            total += sums[:, 2]


class Blocks:
    """The rows of a target, halved recursively by rank so that a loss can be summed over pairs.

    Each cut makes a block, whose upper and lower part pair like two classes. Parts of at most
    `leaf_size` rows are not cut. The caller sums the pairs inside those `leaves`.
    """

    def __init__(self, layout: Layout, leaf_size: int) -> None:
        blocks, is_start = _cut_into_blocks(
            layout.starts, layout.rank_start, layout.rank_stop, leaf_size
        )
        self.leaves = np.append(np.flatnonzero(is_start), len(is_start))
        self._leaf = np.cumsum(is_start) - 1
        depths = range(blocks[:, 3].max(initial=-1), -1, -1)
        self._rounds = [blocks[blocks[:, 3] == depth, :3].copy() for depth in depths]

    def sorted_places(self, scores: Floats) -> Indices:
        """Return the row positions sorted by score inside each uncut run, to start a merge sort.

        The result is empty if the rows were not cut into blocks at all.
        """
        if not self._rounds:
            return np.empty(0, np.int64)
        return stably_sorted(sort_with_order(scores)[1], self._leaf, len(self.leaves) - 1)[0]

    def rounds(self, scores: Floats, sorted_places: Indices) -> Iterator[Round]:
        """Yield the blocks of lower and upper rows at each depth of a merge sort by score.

        The smallest blocks come first, and each part of a block is sorted. A round's arrays are
        reused for the next, so that memory stays linear in the rows.
        """
        places, ordered = sorted_places.copy(), scores[sorted_places]
        for bounds in self._rounds:
            yield Round(bounds, ordered, places)
            if bounds is not self._rounds[-1]:
                _merge(bounds, ordered, places)
