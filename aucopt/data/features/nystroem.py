"""Nyström features, whose inner products approximate a Gaussian kernel."""

from dataclasses import dataclass

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.core.compiled import vector_kernel
from aucopt.core.privacy import FEWEST_SHOWN
from aucopt.core.threads import both


@vector_kernel
def _project(X: Floats, landmarks: Floats, gamma: float, mixing: Floats, out: Floats) -> None:
    """Add to `out` each row's Nyström features, which approximate a Gaussian kernel.

    The loop goes row by row because BLAS rounds a row according to its position, and equal rows
    must tie.
    """
    distance = np.empty(landmarks.shape[1])
    for i in range(len(X)):
        distance[:] = 0.0
        for j in range(X.shape[1]):
            for k in range(len(distance)):
                distance[k] += (X[i, j] - landmarks[j, k]) ** 2
        row = out[i]
        for k in range(len(distance)):
            nearness = np.exp(-min(gamma * distance[k], 300.0))
            for m in range(len(row)):
                row[m] += nearness * mixing[k, m]


@dataclass(frozen=True)
class Nystroem:
    """A fitted Nyström approximation of a Gaussian kernel, as plain numbers.

    A row's features are ``exp(−gamma·|x − landmark|²)`` for each landmark, times the transposed
    `normalisation`.
    """

    landmarks: list[list[float]]
    gamma: float
    normalisation: list[list[float]]

    @classmethod
    def fit(cls, X: Floats, n_components: int, gamma: float | None) -> "Nystroem":
        """Fit a Nyström approximation of a Gaussian kernel, with up to `n_components` landmarks.

        The landmarks are means of neighbouring rows, in a fixed random sample of X.
        """
        from sklearn import kernel_approximation, neighbors

        gamma = 1 / X.shape[1] if gamma is None else float(gamma)
        drawn = X[np.random.default_rng(0).permutation(len(X))[: 20 * n_components]]
        # A landmark is the mean of some rows, so that a stored model holds none of them.
        search = neighbors.NearestNeighbors(n_neighbors=min(FEWEST_SHOWN, len(drawn))).fit(drawn)
        nearest = np.sort(search.kneighbors(drawn[: 5 * n_components], return_distance=False))
        # Equal landmarks would make the normalisation singular.
        distinct = np.unique(drawn[nearest].mean(axis=1), axis=0)
        count = min(n_components, len(distinct))
        fitted = kernel_approximation.Nystroem(gamma=gamma, n_components=count, random_state=0)
        fitted.fit(distinct)
        return cls(fitted.components_.tolist(), gamma, fitted.normalization_.tolist())

    def __call__(self, X: Floats) -> Floats:
        """Return the Nyström features of the rows of X."""
        landmarks = np.array(self.landmarks).T.copy()
        mixing = np.array(self.normalisation).T.copy()
        out = np.zeros((len(X), len(mixing)))
        half = len(X) // 2
        both(
            lambda: _project(X[:half], landmarks, self.gamma, mixing, out[:half]),
            lambda: _project(X[half:], landmarks, self.gamma, mixing, out[half:]),
            out.size,
        )
        return out
