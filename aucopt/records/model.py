"""``model.json``: a linear model with its preprocessing, threshold and calibration."""

import os
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import InputError, listing, one_line
from aucopt.core.linear import linear_scores
from aucopt.data.cells import Cells
from aucopt.data.encoding import CategoricalColumn, Encoding
from aucopt.data.libsvm import check_finite
from aucopt.data.names import check_distinct, match_columns
from aucopt.records.files import json_bytes
from aucopt.records.record import Record, read_versioned
from aucopt.records.store import DAMAGED

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Model:
    """Scores a DataFrame, by column name, or a sparse matrix if it was trained on one.

    ``score = encoded row · coef + intercept``. The label is positive above `threshold`, and the
    probability is the logistic function of ``slope · score + offset``.
    """

    objective: str
    labels: list[str]
    threshold: float
    calibration: dict[str, float]
    intercept: float
    coef: list[float]
    cell_options: dict[str, Any]
    encoding: Encoding

    @property
    def columns(self) -> list[str]:
        """The columns that a table needs to be scored."""
        return [column.name for column in self.encoding.columns]

    def decision_function(self, rows: Any) -> Floats:
        return self.score_cells(rows, Cells(**self.cell_options, prefix=""))

    def predict(self, rows: Any) -> Any:
        return self.outcomes(self.decision_function(rows))["label"].to_numpy()

    def predict_proba(self, rows: Any) -> Floats:
        probability = self.outcomes(self.decision_function(rows))["probability"].to_numpy()
        return np.column_stack([1 - probability, probability])

    def outcomes(self, scores: Floats) -> pd.DataFrame:
        """The columns score, label and probability."""
        log_odds = self.calibration["slope"] * scores + self.calibration["offset"]
        return pd.DataFrame(
            {
                "score": scores,
                "label": np.where(scores > self.threshold, self.labels[1], self.labels[0]),
                "probability": np.exp(-np.logaddexp(0, -log_odds)),
            }
        )

    def score_cells(self, rows: Any, cells: Cells) -> Floats:
        typed = self._sparse(rows) if self.encoding.sparse_indices else self._typed(rows, cells)
        return linear_scores(self.encoding.transform(typed), np.array(self.coef)) + self.intercept

    def _sparse(self, rows: Any) -> Matrix:
        from scipy import sparse

        X = sparse.csr_matrix(rows, dtype=float)
        if X.shape[1] != (width := len(range(*self.encoding.sparse_indices or [0]))):
            raise InputError(f"The model takes {width:,} columns, not {X.shape[1]:,}.")
        check_finite(X, "the table")
        return X

    def _typed(self, frame: Any, cells: Cells) -> pd.DataFrame:
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"The model takes a DataFrame with columns {listing(self.columns)}.")
        frame = frame.reset_index(drop=True).rename(columns=str)
        check_distinct(list(frame.columns), "The table")
        names = match_columns(frame.columns, self.columns, "The table")
        typed: dict[str, Any] = {}
        for column, name in zip(self.encoding.columns, names, strict=True):
            if not isinstance(column, CategoricalColumn):
                typed[column.name] = cells.numbers(frame[name])
                continue
            typed[column.name] = values = pd.Series(cells.categories(frame[name]))
            if len(unseen := values[column.slots(values) < 0]):
                shown = unseen.astype(object).fillna("(missing)").unique()
                warnings.warn(
                    f"Column {name!r} holds categories unseen in training in {len(unseen):,} "
                    f"row(s), scored as the training average: {listing(shown, 5)}.",
                    stacklevel=4,
                )
        return pd.DataFrame(typed)

    def to_bytes(self) -> bytes:
        return json_bytes({"format_version": FORMAT_VERSION, **asdict(self)})


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a run's folder or its ``model.json``."""
    path = Path(path)
    file = path / "model.json" if path.is_dir() else path
    try:
        if not file.exists():
            if (path / "run.json").exists():
                record = Record.read(path)
                reason = record.no_model_reason or record.error or "model.json was removed."
                raise InputError(f"No portable model was stored for this run: {reason}")
            raise InputError(
                f"There is no model at {str(path)!r}. Give a run's folder, which is below "
                "<study>/runs/, or its model.json."
            )
        stored = read_versioned(file, FORMAT_VERSION)
        del stored["format_version"]
        model = Model(**{**stored, "encoding": Encoding.from_json(stored["encoding"])})
        if not len(model.coef) == len(model.encoding.scale) == len(model.encoding.feature_names()):
            raise ValueError("its coefficients do not match its features")
    except InputError:
        raise
    except DAMAGED as error:
        raise InputError(
            f"{str(file)!r} is not a readable model ({one_line(error)}). Fit it again with "
            "overwrite=true."
        ) from None
    return model
