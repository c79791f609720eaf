"""A linear ranker that learns from a stream of rows in constant memory."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from aucopt.core.arrays import Flags, Floats, Indices, Matrix
from aucopt.core.clock import working_seconds
from aucopt.core.errors import (
    InputError,
    check_choice,
    check_flag,
    check_integer,
    check_number,
    listing,
)
from aucopt.estimators.base import (
    ROW_LAYOUT,
    LinearRanker,
    content_order,
    dense,
    generator,
    two_classes,
)
from aucopt.metrics.inputs import weight_vector
from aucopt.pairs.target import BinaryTarget, Target
from aucopt.solvers.online import LOSSES, Stream
from aucopt.solvers.result import paths_wanted

_MAX_POOL_CELLS = 250_000_000
_BLOCK_CELLS = 1 << 20
# A stop is the end of a block of rows, at which the rows seen and the seconds are noted.
_MOST_STOPS = 200


class OnlinePairs(LinearRanker):
    """An online linear ranker, which pairs each new row with stored rows of the other class.

    Parameters
    ----------
    l2 : float, default 1e-3
        The weight of the penalty ``|w|²/2``. A larger one keeps the coefficients smaller.
    loss : {"hinge", "logistic"}, default "hinge"
    pool_size : int, default 1000
        Each class keeps a reservoir of this many rows, so memory is constant.
    pairs_per_row : int, default 16
        How many pooled rows each arriving row is paired with.
    learning_rate : float, default 1
        AdaGrad's rate, in units of each column's spread.
    epochs : int, default 1
        Passes that `fit` makes.
    shuffle : bool, default True
        Whether `fit` shuffles the rows. `partial_fit` takes rows in the order given.
    random_state : int, RandomState or None, default 0

    Attributes
    ----------
    auc_curve_ : ndarray of shape (n_points, 2)
        Rows seen, and the AUC so far of the scores given before learning. It is exact while the
        pools hold every row, and an unbiased estimate after.
    {attributes}

    Examples
    --------
    >>> model = OnlinePairs().partial_fit([[0], [2]], [0, 1]).partial_fit([[1], [3]], [0, 1])
    >>> model.predict([[0], [3]]).tolist()
    [0, 1]
    """

    def __init__(
        self,
        l2: float = 1e-3,
        *,
        loss: str = "hinge",
        pool_size: int = 1000,
        pairs_per_row: int = 16,
        learning_rate: float = 1.0,
        epochs: int = 1,
        shuffle: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.l2 = l2
        self.loss = loss
        self.pool_size = pool_size
        self.pairs_per_row = pairs_per_row
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.shuffle = shuffle
        self.random_state = random_state

    def _check_settings(self) -> None:
        check_number("l2", self.l2, zero=True)
        check_choice("loss", self.loss, LOSSES)
        check_number("learning_rate", self.learning_rate)
        check_flag("shuffle", self.shuffle)
        for name in ("pool_size", "pairs_per_row", "epochs"):
            check_integer(name, getattr(self, name), 1)

    def _fit_coef(self, X: Matrix, target: Target, weights: Floats | None) -> Floats:
        rng = self._start_stream(X.shape[1])
        positive = target.positive
        rows = content_order(X, positive) if self.shuffle else np.arange(len(positive))
        for _ in range(self.epochs):
            self._feed(X, positive, weights, rows, rng if self.shuffle else None)
        self.n_iter_ = self.epochs
        return self._stream.coef

    def partial_fit(
        self,
        X: Matrix,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Update the model with another batch of rows.

        If the first batch holds only one class, give both labels as `classes`, unless they are 0
        and 1.
        """
        self._check_settings()
        first = not hasattr(self, "_stream")
        X, labels = validate_data(self, X, y, reset=first, **ROW_LAYOUT)
        if classes is not None:
            known = two_classes(np.asarray(classes))
            if not first and not np.array_equal(known, self.classes_):
                raise InputError(f"classes must stay {listing(self.classes_)} between calls.")
        elif first:
            known = _first_classes(labels)
        else:
            known = self.classes_
        if not np.isin(labels, known).all():
            raise InputError(
                f"The labels {listing(np.unique(labels))} are not all among the classes "
                f"{listing(known)}. Pass classes= with the first batch."
            )
        weights = None if sample_weight is None else weight_vector(sample_weight, len(labels))
        if first:
            self._start_stream(X.shape[1])
            self.classes_ = known
            self.n_iter_ = 1
        rows = np.arange(len(labels)) if weights is None else np.flatnonzero(weights)
        self._feed(X, labels == known[1], weights, rows, None)
        pooled, positive, pooled_weights = self._stream.pooled()
        if positive.any() and not positive.all():
            self.coef_ = self._stream.coef.reshape(1, -1)
            self._set_intercept(pooled, BinaryTarget(positive), pooled_weights)
        else:
            self.coef_ = np.zeros((1, X.shape[1]))
            self.intercept_ = np.zeros(1)
        return self

    def _start_stream(self, width: int) -> np.random.Generator:
        """Reset the online learner to an empty state, and return the fit's random generator."""
        if 2 * self.pool_size * width > _MAX_POOL_CELLS:
            raise InputError(
                f"Two pools of {self.pool_size:,} rows by {width:,} columns exceed "
                f"{_MAX_POOL_CELLS:,} cells. Lower pool_size, or use features=top_k."
            )
        rng = generator(self.random_state)
        self._stream = Stream(width, self.pool_size, int(rng.integers(2**62)))
        self._stops: list[tuple[int, float, Any]] = [(0, 0.0, None)]
        self._path = []
        self.converged_ = True
        self.stop_reason_ = "end of the stream"
        return rng

    def _feed(
        self,
        X: Matrix,
        positive: Flags,
        weights: Floats | None,
        rows: Indices,
        shuffler: np.random.Generator | None,
    ) -> None:
        """Train the online learner on the given rows of X, and update its learning curve.

        Small whole weights are applied by repeating rows. A `shuffler` randomises the order.
        """
        # A small whole weight arrives as that many rows; any other scales its row's pairs.
        if weights is not None and (weights % 1 == 0).all() and weights.mean() <= 100:
            rows, weights = np.repeat(rows, weights[rows].astype(int)), None
        if shuffler is not None:
            rows = shuffler.permutation(rows)
        block_size = _BLOCK_CELLS // X.shape[1] + 1
        if paths_wanted.get():
            block_size = min(block_size, len(rows) // 50 + 1)
        began = working_seconds()
        spent = self._stops[-1][1]
        for start in range(0, len(rows), block_size):
            block = rows[start : start + block_size]
            self._stream.learn(
                dense(X[block], self, _MAX_POOL_CELLS),
                positive[block],
                np.ones(len(block)) if weights is None else weights[block],
                loss=self.loss,
                l2=float(self.l2),
                rate=float(self.learning_rate),
                partners=self.pairs_per_row,
            )
            coef = self._stream.coef if paths_wanted.get() else None
            self._stops.append((self._stream.rows_seen, spent + working_seconds() - began, coef))
        if len(self._stops) > _MOST_STOPS:
            self._stops = self._stops[::-2][::-1]  # Keep every second stop, and the last.
        self.auc_curve_ = self._stream.curve()
        self._write_trace()

    def _write_trace(self) -> None:
        """Set the online fit's `trace_` to its rows seen, running AUC and interpolated seconds."""
        seen, seconds, coefs = zip(*self._stops, strict=True)
        rows, aucs = self.auc_curve_.T
        if coefs[-1] is not None and len(rows):
            self._path = list(coefs[1:])
            rows, aucs = np.array(seen[1:]), np.interp(seen[1:], rows, aucs)
        times = np.interp(rows, seen, seconds)
        self.trace_ = [
            {"rows_seen": int(count), "auc": auc, "seconds": time}
            for count, auc, time in zip(rows.tolist(), aucs.tolist(), times.tolist(), strict=True)
        ]


def _first_classes(labels: Any) -> Any:
    """Return the two class labels for an online fit, from the labels of its first batch.

    Labels of 0 or 1 imply both. Any other batch must hold exactly two classes, or is refused.
    """
    if labels.dtype.kind in "biuf" and np.isin(labels, (0, 1)).all():
        return np.array([0, 1], labels.dtype)
    if len(np.unique(labels)) == 1:
        raise InputError("The first batch holds only one class; name both with classes=.")
    return two_classes(labels)
