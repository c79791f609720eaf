"""A pairwise objective and a concordance metric, in the forms that LightGBM and XGBoost call."""

from collections.abc import Callable
from typing import Any

import numpy as np

from aucopt.core.arrays import Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.core.errors import InputError, check_flag
from aucopt.losses.base import PairSum
from aucopt.losses.by_row import Classes, paired_rows
from aucopt.losses.margin import NAMED, as_loss, is_convex, is_smooth
from aucopt.losses.ranked import RankedRows
from aucopt.losses.unknown_labels import refuse_unknown
from aucopt.metrics.concordance_counts import concordance_by_row
from aucopt.metrics.inputs import finite_scores
from aucopt.metrics.targets import pairs_of
from aucopt.pairs.layout import Layout

# Cross-validation shows an objective each of its folds in turn.
_MOST_DATASETS = 24


@kernel
def _scatter(
    rows: Indices, gradient: Floats, curvature: Floats, scale: float, floor: float, out: Floats
) -> None:
    """Write scaled gradients and curvatures for boosting into `out`, at the positions `rows`.

    Each curvature is raised to at least `floor` times the size of its gradient.
    """
    for k in range(len(rows)):
        row = np.uint64(rows[k])
        out[0, row] = scale * gradient[k]
        out[1, row] = scale * max(curvature[k], floor * abs(gradient[k]))


class _DatasetCache:
    """A cache of the rows of a booster's datasets, sorted and paired by the function `make`.

    The key is a dataset's labels, weights and group sizes. A booster passes the same few datasets
    again in every round.
    """

    def __init__(self, make: Callable[..., Any], censored: bool) -> None:
        check_flag("censored", censored)
        self._make = make
        self._censored = censored
        self._known: list[tuple[list[Any], Any]] = []

    def __call__(self, *given: Any) -> Any:
        """Return a dataset's paired rows from the cache, building them if the dataset is new.

        The arguments are the dataset's labels, weights and group sizes.
        """
        given = tuple(None if values is None or not len(values) else values for values in given)
        for arrays, made in self._known:
            if all(map(np.array_equal, arrays, given)):
                return made
        copies: list[Any] = [None if values is None else np.array(values) for values in given]
        made = self._build(*copies)
        self._known = [(copies, made), *self._known[: _MOST_DATASETS - 1]]
        return made

    def _build(self, labels: Any, weights: Any, sizes: Any) -> Any:
        within = None if sizes is None else np.repeat(np.arange(len(sizes)), sizes)
        if within is not None and weights is not None and len(weights) != len(labels):
            weights = weights[within]  # XGBoost weighs whole groups.
        if not self._censored:
            made = self._make(labels, weights, None, within)
            refuse_unknown(labels, weights)
            return made
        event = ~np.signbit(labels)  # A negative label is a censored time.
        if ((labels == 0) & event).any():
            raise InputError(
                "A label of 0 could be an event at time 0, but XGBoost's Cox objective takes it "
                "as censored. Add a constant to all times, which changes no pair."
            )
        return self._make(np.abs(labels), weights, event, within)


def _read_dataset(data: Any) -> tuple[Any, Any, Any]:
    """Return the labels, weights and group sizes of a LightGBM Dataset or an XGBoost DMatrix."""
    if hasattr(data, "get_uint_info"):
        return data.get_label(), data.get_weight(), np.diff(data.get_uint_info("group_ptr"))
    return data.get_label(), data.get_weight(), data.get_group()


class BoostingObjective:
    """A custom objective for LightGBM or XGBoost, which gives a pairwise loss's derivatives."""

    # It ranks by one score, so a study fits a booster with it to each class or label in turn.
    prefers_separate_fits = True

    def __init__(self, loss: Any, censored: bool = False) -> None:
        self.loss = as_loss(loss)
        self.censored = censored
        self.__name__ = "all_pairs"
        # A leaf's step is gradient over curvature, which must not vanish or turn negative.
        curves_at_zero = np.diff(self.loss(np.array([-0.1, 0, 0.1])), 2)[0] > 1e-9
        is_well_curved = curves_at_zero and is_smooth(self.loss) and is_convex(self.loss)
        self._floor = 0.0 if is_well_curved else 1.0
        self._name = next((name for name, named in NAMED.items() if named is self.loss), None)
        self._rows = _DatasetCache(paired_rows, censored)
        self._latest: PairSum | None = None

    @property
    def value(self) -> float:
        """Return the mean pairwise loss at the latest boosting round, or NaN before the first."""
        return np.nan if self._latest is None else self._latest.value

    def __reduce__(self) -> tuple[Any, ...]:
        return BoostingObjective, (self._name or self.loss, self.censored)

    def __repr__(self) -> str:
        censored = ", censored=True" if self.censored else ""
        return f"boosting_objective({self._name or self.loss!r}{censored})"

    def __call__(
        self, first: Any, second: Any, sample_weight: Any = None, group: Any = None
    ) -> tuple[Floats, Floats]:
        """Return the gradient and curvature of each row, for one round of boosting.

        The libraries' native interfaces pass (scores, dataset), and their scikit-learn interfaces
        pass (labels, scores).
        """
        if hasattr(second, "get_label"):
            return self.of_rows(self._rows(*_read_dataset(second)), first)
        return self.of_rows(self._rows(first, sample_weight, group), second)

    def of_rows(self, rows: Classes | RankedRows, scores: Any) -> tuple[Floats, Floats]:
        """Return each row's gradient and curvature of the pairwise loss, scaled for boosting."""
        self._latest = pairs = rows.pairs(self.loss, np.ravel(scores))
        out = np.zeros((2, rows.n_rows))
        if isinstance(rows, RankedRows):  # Each row is on both sides.
            sides = [(rows.rows.pos, np.add(*pairs.gradient), np.add(*pairs.curvature))]
        else:
            sides = list(zip(rows.rows, pairs.gradient, pairs.curvature, strict=True))
        for side in sides:
            _scatter(*side, rows.boosting_scale, self._floor, out)
        return out[0], out[1]


def _layout(y: Any, sample_weight: Any, event: Any, within: Any) -> Layout:
    target, weights = pairs_of(y, event, within, sample_weight)
    return Layout(target.pairs(weights))


class BoostingMetric:
    """A custom evaluation metric for LightGBM or XGBoost, which gives the concordance."""

    def __init__(self, censored: bool) -> None:
        self.censored = censored
        # XGBoost tells that higher is better from a name that begins with "auc".
        self.__name__ = "auc_concordance"
        self._layouts = _DatasetCache(_layout, censored)

    def __reduce__(self) -> tuple[Any, ...]:
        return BoostingMetric, (self.censored,)

    def __repr__(self) -> str:
        return f"boosting_metric(censored={self.censored})"

    def __call__(self, first: Any, second: Any, sample_weight: Any = None, group: Any = ()) -> Any:
        """Return the concordance of a booster's scores, in the form that its library expects.

        That is a number, (name, value) or (name, value, True). Of the scikit-learn interfaces, only
        LightGBM's passes `group`, which tells the two apart.
        """
        if hasattr(second, "get_label"):
            value = self._value(self._layouts(*_read_dataset(second)), first)
            is_xgboost = hasattr(second, "get_uint_info")
            return (self.__name__, value) if is_xgboost else (self.__name__, value, True)
        layout = self._layouts(first, sample_weight, group)
        # XGBRanker passes each query alone, as a slice of the labels, and averages the answers. No
        # answer can leave a query out, but the same one in every round changes no choice of round.
        is_one_query = isinstance(group, tuple) and getattr(first, "base", None) is not None
        if is_one_query and not layout.has_pairs.any():
            return 0.5
        value = self._value(layout, second)
        return value if isinstance(group, tuple) else (self.__name__, value, True)

    def _value(self, layout: Layout, scores: Any) -> float:
        return concordance_by_row(layout, finite_scores(np.ravel(scores), layout.n_rows))


def boosting_objective(loss: Any = "logistic", censored: bool = False) -> BoostingObjective:
    """Return a loss over all pairs as an `objective` for LightGBM or XGBoost.

    It serves both their native and their scikit-learn interfaces.

    Labels may be two classes or ordered numbers, and with query groups only their own rows pair.
    Gradient and curvature are scaled by twice the pairs for each row, ``2·n·p·(1 − p)``, so that
    the learning rate and leaf limits mean what they do under log loss. Where a loss is not smooth
    and convex, a row's curvature is raised to at least the size of its gradient. Sample weights
    are honoured. The model's raw scores rank the rows; they are not log-odds. A label of −100 far
    below the others is refused, since it usually means "unknown".

    Parameters
    ----------
    loss : str, callable or MarginLoss, default "logistic"
        As for `pairwise_loss`.
    censored : bool, default False
        Labels are times, and a negative one is censored, as in XGBoost's Cox objective.

    Returns
    -------
    callable

    Examples
    --------
    >>> import lightgbm
    >>> X = np.arange(100.0).reshape(-1, 1)
    >>> settings = {"objective": boosting_objective("logistic"), "verbose": -1}
    >>> booster = lightgbm.train(settings, lightgbm.Dataset(X, X[:, 0] > 59))
    >>> bool(np.diff(booster.predict([[10], [90]]))[0] > 0)
    True
    """
    return BoostingObjective(loss, censored)


def boosting_metric(censored: bool = False) -> BoostingMetric:
    """Return the concordance as a metric for early stopping in LightGBM or XGBoost.

    Higher is better. A query with no pair, such as one with no click, is left out. Only `XGBRanker`
    cannot leave it out, so there it counts as 0.5, and XGBoost counts a query of one row as 1. That
    shifts the figure, but not the round at which it is best.

    Parameters
    ----------
    censored : bool, default False
        As for `boosting_objective`.

    Returns
    -------
    callable
        For `feval`, `custom_metric` or `eval_metric`. It reports as ``auc_concordance``.

    Examples
    --------
    >>> boosting_metric(censored=True)([2.0, -3.0, 5.0], [0.9, 0.5, 0.1])
    1.0
    """
    return BoostingMetric(censored)
