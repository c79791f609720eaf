"""The fitted preprocessing of a table, which a run and its stored model both apply."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.compiled import kernel
from aucopt.core.threads import in_halves
from aucopt.core.versioned import unstored
from aucopt.data.features.columns import Column, NumericColumn, expand
from aucopt.data.features.nystroem import Nystroem


@kernel
def _scale_into(
    out: Floats, X: Floats, start: int, stop: int, centre: Floats, scale: Floats, average: Floats
) -> None:
    """Write the standardised rows `start` to `stop` of X into `out`, with `average` for NaN."""
    for i in range(start, stop):
        for j in range(len(centre)):
            out[i, j] = average[j] if np.isnan(X[i, j]) else (X[i, j] - centre[j]) / scale[j]


@dataclass(frozen=True)
class Encoding:
    """A fitted preprocessing, held as plain numbers so that a model can store it.

    It encodes the `columns`, keeps the `selected` features, subtracts `centre` and divides by
    `scale`. An unknown category then counts as the training `average`, which is zero unless given.
    A `kernel`, or a user's `transformer`, comes last.

    Sparse input has no `columns`, and `sparse_indices` is the range of its indices. With `by_name`,
    a DataFrame is passed on unencoded. Images and the like have a `shape`. They are flattened if
    there is a `scale`, and otherwise left alone.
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
        """Tell whether the preprocessing can be saved as JSON, needing no object of the user's."""
        return self.transformer is None and not self.by_name

    @property
    def is_additive(self) -> bool:
        """Tell whether each feature comes from one column, so a linear score splits by column."""
        return self.is_portable and not self.kernel and bool(self.columns)

    def as_numbers(self) -> "Encoding":
        """Return a storable encoding that passes raw numeric columns on as an unscaled matrix.

        Any other encoding is returned as it is.
        """
        if not self.by_name or self.transformer is not None:
            return self
        width = len(self.input_names())
        is_plain = all(isinstance(c, NumericColumn) and not c.codes for c in self.columns)
        if not is_plain or (self.columns and width != len(self.columns)):
            return self
        centre = None if self.sparse_indices else [0.0] * width
        return replace(self, by_name=None, centre=centre, scale=[1.0] * width)

    def _keep_selected(self, items: list[Any]) -> list[Any]:
        return items if self.selected is None else [items[k] for k in self.selected]

    def input_names(self) -> list[str]:
        """Return the encoded features' names after feature selection, before any kernel."""
        if self.shape:
            return self._keep_selected([str(index) for index in range(math.prod(self.shape))])
        if self.sparse_indices:
            return self._keep_selected([str(index) for index in range(*self.sparse_indices)])
        return self._keep_selected(
            [name for column in self.columns for name in column.feature_names()]
        )

    def feature_names(self) -> list[str]:
        """Return the names of the encoded features, or of the kernel's components if it has one."""
        if self.kernel:
            return [f"kernel {k + 1}" for k in range(len(self.kernel.landmarks))]
        return self.input_names()

    def signs(self) -> Floats:
        """Return the sign constraint on each selected feature's coefficient: 1, −1, or 0 for none.

        Sparse input has no constraints, and gives an empty array.
        """
        if self.sparse_indices:
            return np.zeros(0)
        signs = [sign for column in self.columns for sign in column.signs()]
        return np.array(self._keep_selected(signs), float)

    def transform(self, features: Any) -> Matrix:
        """Apply the whole preprocessing to a table's features, giving an estimator's input."""
        if self.by_name:
            return self.finish(features.copy())
        if self.shape and not self.scale:
            return features
        X = self.as_matrix(features)
        if self.selected is not None:
            X = X[:, self.selected]
        return self.finish(self.scaled(X))

    def as_matrix(self, features: Any) -> Matrix:
        """Turn a table's features into a matrix of numbers, before selection and scaling."""
        if self.shape:
            return features.reshape(len(features), -1).astype(float)
        return features if self.sparse_indices else expand(features, self.columns)

    def scaled(self, X: Matrix) -> Matrix:
        """Return a centred and scaled copy of a dense or sparse matrix."""
        scale = np.array(self.scale, float)
        if isinstance(X, np.ndarray):
            average = np.array(self.average or np.zeros(len(scale)), float)
            # NumPy asks for huge pages and Numba does not, which halves the time to fill `out`.
            out = np.empty(X.shape)
            by_column = np.asfortranarray(X)
            centre = np.array(self.centre, float)

            def scale_rows(rows: slice) -> None:
                _scale_into(out, by_column, rows.start, rows.stop, centre, scale, average)

            in_halves(scale_rows, len(X))
            return out
        from scipy import sparse

        if self.centre is None:
            X = X.copy()
        else:
            X = X - sparse.csr_matrix(np.ones((X.shape[0], 1))) @ sparse.csr_matrix([self.centre])
        X.data /= scale[X.indices]
        return X

    def finish(self, X: Matrix) -> Matrix:
        """Apply the last step of preprocessing: the kernel or the user's transformer, if any."""
        if self.kernel:
            return self.kernel(X if isinstance(X, np.ndarray) else X.toarray())
        if self.transformer is None:
            return X
        X = self.transformer.transform(X)
        return X.tocsr() if hasattr(X, "tocsr") else np.ascontiguousarray(X, float)
