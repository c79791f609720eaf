"""``model.json``: a fitted model with its preprocessing, threshold and calibration."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict

import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.digests import checksum
from aucopt.core.errors import InputError, call_checked
from aucopt.core.files import json_bytes
from aucopt.core.importing import locate
from aucopt.core.outputs import write_named
from aucopt.core.versioned import DamagedError, as_stored, read_versioned, unstored
from aucopt.data.features.columns import CategoricalColumn, NumericColumn, stored_column
from aucopt.data.features.encoding import Encoding
from aucopt.data.names import name_list
from aucopt.data.parsing.cells import Cells
from aucopt.models.migrations import MIGRATIONS
from aucopt.models.new_rows import typed_rows
from aucopt.models.training_spread import Training
from aucopt.pairs.target import TARGETS, Kind
from aucopt.scorers.portable import NetworkShape, Portable
from aucopt.scorers.trees import Tree

FORMAT_VERSION = 5
# Beside ``model.json``, a network has ``model.weights.npz``.
WEIGHTS_SUFFIX = ".weights.npz"


class Calibration(TypedDict):
    """The map from a score to a probability, which is a function of ``slope · score + offset``.

    That function is the logistic one, as in Platt scaling. With the `link` "cloglog" it is
    ``1 − exp(−exp(x))``, as for the risks of a Cox model.
    """

    slope: float
    offset: float
    fitted_on: NotRequired[str]
    link: NotRequired[Literal["cloglog"]]


class ThresholdRate(TypedDict):
    """The false-positive rate that a threshold was set for, and how many negatives measured it."""

    rate: float
    negatives: float


class CellOptions(TypedDict, total=False):
    """How the training table's cells were read, so that new rows are read in the same way.

    `widths` are the numbers of columns that a file with no header may have. `percent` lists the
    columns that were written with %. `array_width` is the width of a training array.
    """

    decimal: str | None
    thousands: str | None
    na_values: list[str]
    keep_default_na: bool
    widths: list[int]
    percent: list[str]
    array_width: int


@dataclass(frozen=True)
class Model:
    """A fitted method with its preprocessing. It scores a DataFrame by column name.

    Attributes
    ----------
    objective : str
        The name of the method that was fitted.
    columns : list of str
        The columns that it needs. A model trained on a LIBSVM file takes a sparse matrix instead.
    labels : list of str
        The negative class and the positive; `classes` has them in the target's own type.
    coef : list of float
    intercept : float
    trees : list or None
        The score is ``encoded row · coef + intercept``, or the trees' sum plus the intercept.
        Several scores have an intercept each, and their coefficients one after the other.
    network : object or None
        A network's shape, in place of `coef` and `trees`. Its weights are in a file of their own.
    softmax : bool
        Whether the scores of many classes are turned into probabilities that sum to one.
    kind : {"binary", "ordered", "censored", "ovr", "ovo", "labels"}
        A higher score means more likely positive, a larger target, or an earlier event.
    within : str or None
        The column within whose groups its scores are meant to be compared.
    order : list of str or None
        The grades, from lowest to highest; or the class or label of each column of scores.
    threshold : float or None
        The label is positive above it. It and `calibration` need two classes or a horizon.
    threshold_rate : dict or None
        If the threshold was set for a false-positive rate, that `rate` as it was measured on
        held-out rows, and the number of `negatives` among them.
    calibration : dict or None
        The probability is the logistic function of ``x = slope · score + offset``. If `link` is
        "cloglog", as for a Cox model, it is ``1 − exp(−exp(x))``.
    origin : dict
        The data's fingerprint, the settings, the versions and the measured AUC.
    training : object or None
        How the scores and columns were spread in training, for `aucopt.monitor`.
    roles : dict
        The columns that were its target, weight, group, time and segment, and the positive values.
    estimator : estimator or None
        The fitted scikit-learn object, in the process that fitted it; or a loaded network's module.

    Examples
    --------
    >>> frame = pd.DataFrame({"x": np.arange(40) % 7, "y": np.arange(40) % 7 > 3})
    >>> study = aucopt.compare(frame, ["pairwise_hinge"], target="y", seeds=[0], progress=False)
    >>> study.model().predict(pd.DataFrame({"x": [1, 6]})).tolist()
    [False, True]
    """

    objective: str
    labels: list[str]
    threshold: float | None
    calibration: Calibration | None
    intercept: float | list[float]
    coef: list[float]
    cell_options: CellOptions
    encoding: Encoding
    classes: list[Any] | None = None
    trees: list[Tree] | None = None
    origin: dict[str, Any] = field(default_factory=dict)
    training: Training | None = None
    kind: str = "binary"
    within: str | None = None
    order: list[str] | None = None
    roles: dict[str, Any] = field(default_factory=dict)
    softmax: bool = False
    network: NetworkShape | None = None
    threshold_rate: ThresholdRate | None = None
    weights: bytes | None = unstored()
    # The model was read from these files, or fitted to them, so nothing may replace them.
    files: tuple[Path, ...] | None = unstored()
    estimator: Any = unstored()
    scorer: Callable[[Matrix], Floats] | None = unstored()

    @property
    def pair_kind(self) -> Kind:
        return Kind(self.kind, self.within is not None, self.roles.get("horizon"))

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self.encoding.columns]

    def cells(
        self, decimal: str | None = None, thousands: str | None = None, na_values: Any = None
    ) -> Cells:
        """Return a parser that reads new rows' cells as in training, unless told otherwise."""
        trained = self.cell_options
        if not decimal and not thousands:
            decimal, thousands = trained.get("decimal"), trained.get("thousands")
        markers = trained.get("na_values", []) + name_list(na_values)
        return Cells(
            decimal, thousands, markers, "", keep_default_na=trained.get("keep_default_na", True)
        )

    def decision_function(self, rows: Any, **reading: Any) -> Floats:
        """Return each row's score: higher means more likely positive, larger, or sooner.

        `decimal`, `thousands` and further `na_values` may be given, here and to the other methods,
        for rows that are written differently from those of training.
        """
        return self.score_cells(rows, call_checked("", self.cells, **reading))

    def predict(self, rows: Any, **reading: Any) -> Any:
        """Return each row's predicted class, or its score if the model has no threshold.

        The threshold is where TPR − FPR was greatest on held-out rows, unless `fpr` set it.
        """
        if self.threshold is None:
            return self.decision_function(rows, **reading)
        classes = np.array(self.classes or self.labels)
        if classes.dtype.kind == "U":
            classes = classes.astype(object)
        is_positive = self.decision_function(rows, **reading) > self.threshold
        return classes[is_positive.astype(int)]

    def predict_proba(self, rows: Any, **reading: Any) -> Floats:
        """Return the probability of each class, with a column for each class.

        Two classes get calibrated probabilities. With a horizon, the second column is the risk of
        the event by then. A model that fits many classes jointly gives its own probabilities.
        """
        is_joint = self.softmax or getattr(self.scorer, "gives_probabilities", False)
        if self.pair_kind.has_many_scores and is_joint:
            return self.decision_function(rows, **reading)
        probability = self.probability(self.decision_function(rows, **reading))
        return np.column_stack([1 - probability, probability])

    # The manual lists each method that has a docstring, so the internal ones have comments.

    def probability(self, scores: Floats) -> Floats:
        # Turn scores into calibrated probabilities of the positive class.
        if self.calibration is None:
            raise InputError(
                f"A model of {self.pair_kind} ranks rows, and gives no probabilities. Use "
                "decision_function, or for censored times compare with a horizon and no within."
            )
        if getattr(self.scorer, "gives_probabilities", False):
            scores = log_odds(scores)
        linear = self.calibration["slope"] * scores + self.calibration["offset"]
        if self.calibration.get("link") == "cloglog":
            return -np.expm1(-np.exp(np.minimum(linear, 700)))
        return np.exp(-np.logaddexp(0, -linear))

    def outcomes(self, scores: Floats) -> pd.DataFrame:
        """Return a DataFrame of predictions, with the column "score" or one for each class.

        A model with a threshold also gives the columns "label" and "probability".
        """
        if scores.ndim == 2:
            return pd.DataFrame(scores, columns=[f"score_{name}" for name in self.order or []])
        if self.threshold is None:
            return pd.DataFrame({"score": scores})
        label = np.where(scores > self.threshold, self.labels[1], self.labels[0])
        return pd.DataFrame(
            {"score": scores, "label": label, "probability": self.probability(scores)}
        )

    def score_cells(self, rows: Any, cells: Cells) -> Floats:
        # Score rows of raw cells, which `cells` parses.
        return self.score_typed(self.typed(rows, cells))

    def typed(self, rows: Any, cells: Cells, reports_new: bool = False) -> Any:
        # Parse rows of raw cells into columns of the types that they had in training.
        return typed_rows(rows, self.encoding, cells, self.cell_options, reports_new)

    def score_typed(self, features: Any) -> Floats:
        # Score rows that `typed` has parsed.
        X = self.encoding.transform(features)
        if self.scorer is not None:
            return self.scorer(X)
        if self.network:
            return self.with_module(None).score_typed(features)
        shape = (*np.shape(self.intercept), -1)
        coef = np.reshape(self.coef, shape) if self.trees is None else None
        return Portable(coef, self.trees, self.intercept, self.softmax).scores(X)

    def with_module(self, module: Any) -> "Model":
        """Return a copy of a network's model, with the stored weights loaded into a PyTorch module.

        `module` is the user's own module, or a function that makes it. It is None for a network
        that aucopt built.
        """
        if module is not None and not (self.network and self.network.module):
            raise InputError(f"{self.objective} has no module of your own, so remove module.")
        if module is None and self.network and self.network.module:
            raise InputError(
                f"These are the weights of {self.network.module}. Give that as module= to "
                "load_model or Study.model, or its dotted path as --module."
            )
        locate("torch")  # If it is missing, this names the extra.
        from aucopt.scorers.networks import with_weights

        assert self.network and self.weights
        network = with_weights(self.network, self.weights, module)
        return replace(self, estimator=network.module, scorer=lambda X: network(X) + self.intercept)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a JSON file, for `load_model` and ``python -m aucopt.predict``.

        A network's weights go into a second file beside it. Refuse a model that is not linear,
        LightGBM or a `NetworkRanker`, or that needs a user's transformer.
        """
        has_stored_scorer = self.coef or self.trees is not None or self.network
        if not (self.encoding.is_portable and has_stored_scorer):
            reason = self.origin.get("no_model_reason", "")
            raise InputError(
                "Only linear models, LightGBM and NetworkRanker on aucopt's own features can be "
                f"saved. {reason}"
            )
        path = Path(path).expanduser()
        tables = [file for file in self.files or () if file.suffix not in (".json", ".npz")]
        write_named(path, self.to_bytes(), tables)
        if self.weights:
            write_named(path.with_suffix(WEIGHTS_SUFFIX), self.weights, tables)

    def stored_files(self) -> dict[str, bytes]:
        # Return the content of each file that a run stores for this model, by its name.
        weights = {f"model{WEIGHTS_SUFFIX}": self.weights} if self.weights else {}
        return weights | {"model.json": self.to_bytes()}

    def to_bytes(self) -> bytes:
        return json_bytes({"format_version": FORMAT_VERSION, **as_stored(self)})

    @classmethod
    def from_bytes(cls, content: bytes, read_weights: Callable[[], bytes] = bytes) -> "Model":
        model = read_versioned(
            cls, "model.json", content, FORMAT_VERSION, MIGRATIONS, stored_column
        )
        if model.network is None:
            return model
        weights = read_weights()
        if checksum(weights) != model.network.checksum:
            raise DamagedError(f"its {WEIGHTS_SUFFIX} file is missing, damaged or another model's")
        return replace(model, weights=weights)

    def check(self) -> None:
        """Raise ValueError if the fields of a model that was read from a file do not agree."""
        encoding = self.encoding
        if self.kind not in TARGETS:
            raise ValueError(f"there is no target of the type {self.kind!r}")
        if encoding.sparse_indices is not None and len(encoding.sparse_indices) != 2:
            raise ValueError("encoding.sparse_indices should be a range")
        try:
            n_inputs = len(encoding.input_names())
            n_features = len(encoding.feature_names())
        except IndexError:
            raise ValueError("encoding.selected does not match the features") from None
        has_many = self.pair_kind.has_many_scores
        names = (self.order or []) if has_many else self.labels
        is_linear = self.trees is None and not self.network
        n_coefficients = n_features * np.size(self.intercept) if is_linear else 0
        is_sound = {
            "labels": len(self.labels) == 2 and len(self.classes or names) == len(names),
            "intercept": np.shape(self.intercept) == ((len(names),) if has_many else ()),
            "softmax": has_many or not self.softmax,
            "scorer": self.scorer is None,
            "threshold": (self.threshold is not None) == self.pair_kind.has_probabilities,
            "calibration": (self.calibration is not None) == self.pair_kind.has_probabilities,
            "training": self.training is None or self.training.is_sound(len(encoding.columns)),
            "encoding": _is_sound_encoding(encoding, n_inputs, n_features),
            "coef": len(self.coef) == n_coefficients,
            "trees": all(tree.is_sound(n_features) for tree in self.trees or []),
        }
        for name, holds in is_sound.items():
            if not holds:
                raise ValueError(f"the field {name} does not match the rest")


def _is_sound_encoding(encoding: Encoding, n_inputs: int, n_features: int) -> bool:
    """Tell whether a stored preprocessing has positive scales, and lists of the right lengths."""
    if not encoding.is_portable:
        return False
    vectors = [encoding.scale, encoding.average or encoding.scale]
    if encoding.centre or not encoding.sparse_indices:
        vectors.append(encoding.centre or [])
    if encoding.kernel:
        vectors += encoding.kernel.landmarks
    # Images that go to a network as they are have no scale or centre at all.
    is_raw = bool(encoding.shape and not encoding.scale)
    length = 0 if is_raw else n_inputs
    if any(len(vector) != length for vector in vectors):
        return False
    if not is_raw and not min(encoding.scale, default=0) > 0:
        return False
    for column in encoding.columns:
        if isinstance(column, CategoricalColumn):
            if len(column.shares or column.levels) != len(column.levels):
                return False
        elif isinstance(column, NumericColumn):
            curve = column.spline or column.ranks
            if curve and not len(curve.values) == len(curve.ranks) > 0:
                return False
    if encoding.kernel:
        return np.shape(encoding.kernel.normalisation) == (n_features, n_features)
    return True


def log_odds(probability: Floats) -> Floats:
    """Convert probabilities to log odds, clipped so that 0 and 1 stay finite."""
    kept = probability.clip(1e-4, 1 - 1e-4)  # Forests answer exactly 0 and 1.
    return np.log(kept / (1 - kept))
