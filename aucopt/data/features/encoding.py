"""A fitted preprocessing as plain numbers, so that a run and its stored model share one code."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.compiled import kernel
from aucopt.core.threads import in_halves
from aucopt.core.versioned import unstored
from aucopt.data.features.columns import Column, expand
from aucopt.data.features.nystroem import Nystroem


@kernel
def _scale_into(
    out: Floats, X: Floats, start: int, stop: int, centre: Floats, scale: Floats, average: Floats
) -> None:
    for i in range(start, stop):
        for j in range(len(centre)):
            out[i, j] = average[j] if np.isnan(X[i, j]) else (X[i, j] - centre[j]) / scale[j]


@dataclass(frozen=True)
class Encoding:
    """Expand the columns, keep the `selected` features, subtract `centre`, divide by `scale`.

    An unknown category then counts as the training `average`, which is zero unless given. A
    `kernel`, or a user's `transformer`, comes last. Sparse input has no `columns`;
    `sparse_indices` is the range of its indices. With `by_name`, the frame is passed on as it is.
    Images and the like have a `shape`. With a `scale` they are flattened, and else left alone.
    """

    columns: list[Column]
    sparse_indices: list[int] | None
    selected: list[int] | None
    centre: list[float] | None
    scale: list[float]
    average: list[float] | None = None
    kernel: Nystroem | None = None
    shape: list[int] | None = None
    transformer: Any = unstored()
    by_name: bool | None = unstored()

    @property
    def is_portable(self) -> bool:
        return self.transformer is None and not self.by_name

    @property
    def is_additive(self) -> bool:
        return self.is_portable and not self.kernel and bool(self.columns)

    def _kept(self, items: list[Any]) -> list[Any]:
        return items if self.selected is None else [items[k] for k in self.selected]

    def input_names(self) -> list[str]:
        if self.shape:
            return self._kept([str(index) for index in range(math.prod(self.shape))])
        if self.sparse_indices:
            return self._kept([str(index) for index in range(*self.sparse_indices)])
        return self._kept([name for column in self.columns for name in column.feature_names()])

    def feature_names(self) -> list[str]:
        if self.kernel:
            return [f"kernel {k + 1}" for k in range(len(self.kernel.landmarks))]
        return self.input_names()

    def signs(self) -> Floats:
        """The sign that each feature's coefficient must have, or 0."""
        if self.sparse_indices:
            return np.zeros(0)
        return np.array(self._kept([s for column in self.columns for s in column.signs()]), float)

    def transform(self, features: Any) -> Matrix:
        if self.by_name:
            return self.finish(features.copy())
        if self.shape and not self.scale:
            return features
        X = self.as_matrix(features)
        return self.finish(self.scaled(X if self.selected is None else X[:, self.selected]))

    def as_matrix(self, features: Any) -> Matrix:
        if self.shape:
            return features.reshape(len(features), -1).astype(float)
        return features if self.sparse_indices else expand(features, self.columns)

    def scaled(self, X: Matrix) -> Matrix:
        scale = np.array(self.scale, float)
        if isinstance(X, np.ndarray):
            average = np.array(self.average or np.zeros(len(scale)), float)
            # NumPy asks for huge pages and Numba does not, which halves the time to fill `out`.
            out, by_column = np.empty(X.shape), np.asfortranarray(X)
            terms = np.array(self.centre, float), scale, average
            in_halves(lambda h: _scale_into(out, by_column, h.start, h.stop, *terms), len(X))
            return out
        from scipy import sparse

        if self.centre is None:
            X = X.copy()
        else:
            X = X - sparse.csr_matrix(np.ones((X.shape[0], 1))) @ sparse.csr_matrix([self.centre])
        X.data /= scale[X.indices]
        return X

    def finish(self, X: Matrix) -> Matrix:
        if self.kernel:
            return self.kernel(X if isinstance(X, np.ndarray) else X.toarray())
        if self.transformer is None:
            return X
        X = self.transformer.transform(X)
        return X.tocsr() if hasattr(X, "tocsr") else np.ascontiguousarray(X, float)
