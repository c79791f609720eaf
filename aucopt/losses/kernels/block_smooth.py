"""Any smooth loss over the blocks of one round."""

from itertools import dropwhile

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.losses.kernels.blocks import Round
from aucopt.losses.kernels.interpolation import Level
from aucopt.losses.kernels.multipole import add_smooth_blocks, box_shifts


class BlockBoxes:
    """The `levels` of `interpolation`, as the flat arrays that compiled code takes."""

    def __init__(self, levels: list[Level]) -> None:
        levels = list(dropwhile(lambda level: not len(level.offsets), levels))
        self._width = levels[-1].width
        self._entries = (
            np.cumsum([0, *(len(level.offsets) for level in levels)]),
            np.concatenate([level.offsets for level in levels]),
            np.concatenate([level.applies for level in levels]),
        )
        self._tables = {
            side: np.concatenate([level.tables_on(side) for level in levels])
            for side in (True, False)
        }
        widths = np.repeat([level.width for level in levels], np.diff(self._entries[0]))
        centres = widths * self._entries[1]
        ends = np.unique([centres - widths, centres + widths])
        # Narrower polynomials come later, and so take over where several hold.
        chosen = np.zeros(len(ends) - 1, np.int64)
        spans = np.searchsorted(ends, [centres - widths, centres + widths]).T
        for entry, (start, stop) in enumerate(spans):
            chosen[start:stop] = entry
        self._edges = ends[1:-1]
        self._stretches = np.c_[centres, 2 / widths, self._tables[True][:, 0]][chosen]

    def add(self, blocks: Round, weights: Floats, on_upper: bool, out: Floats) -> None:
        add_smooth_blocks(
            *blocks, weights, on_upper, self._width, *self._entries, self._tables[on_upper],
            box_shifts(), self._edges, self._stretches, out,
        )  # fmt: skip

    def add_rows(self, blocks: Round, rows: Floats, out: Floats) -> None:
        for column, total in zip(rows.T, out.T, strict=True):
            sums = np.zeros((len(rows), 3))
            self.add(blocks, np.ascontiguousarray(column), True, sums)
            total += sums[:, 2]
