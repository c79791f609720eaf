"""The plain scripts that a user would write for each feature, which `features.py` times.

    python plain_features.py NAME

Each works on the files in the current folder, and imports only what it needs.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

N_SPLITS = 5


def _table(name: str = "table.csv") -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.read_csv(name)
    return frame, frame.pop("y")


def _scaled(model: Any) -> Any:
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler

    return Pipeline([("scale", StandardScaler()), ("model", model)])


def _linear_models() -> list[Any]:
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC

    return [LogisticRegression(max_iter=1000), LinearSVC()]


def _compare(models: list[Any], X: Any, y: Any) -> None:
    """Print two models' mean test AUC, and a paired t-test."""
    from scipy import stats
    from sklearn.model_selection import ShuffleSplit, cross_val_score

    splits = ShuffleSplit(N_SPLITS, test_size=0.3, random_state=0)
    aucs = [cross_val_score(model, X, y, cv=splits, scoring="roc_auc") for model in models]
    print(np.mean(aucs, axis=1), stats.ttest_rel(*aucs).pvalue)


def tuned() -> None:
    from sklearn.model_selection import GridSearchCV

    grid = {"model__C": np.logspace(-7, 3, 11)}
    searches = [GridSearchCV(_scaled(m), grid, cv=3, scoring="roc_auc") for m in _linear_models()]
    _compare(searches, *_table())


def labels() -> None:
    from sklearn.multiclass import OneVsRestClassifier

    frame = pd.read_csv("labels.csv")
    y = frame.filter(like="label")
    models = [_scaled(OneVsRestClassifier(model)) for model in _linear_models()]
    _compare(models, frame.drop(columns=y.columns), y)


def horizon() -> None:
    from sklearn.model_selection import ShuffleSplit
    from sksurv.linear_model import CoxPHSurvivalAnalysis
    from sksurv.metrics import cumulative_dynamic_auc
    from sksurv.util import Surv

    frame = pd.read_csv("times.csv")
    y = Surv.from_arrays(frame.pop("event"), frame.pop("time"))
    X = pd.get_dummies(frame, drop_first=True, dtype=float).to_numpy()
    for train, test in ShuffleSplit(N_SPLITS, test_size=0.3, random_state=0).split(X):
        model = _scaled(CoxPHSurvivalAnalysis(alpha=1)).fit(X[train], y[train])
        print(cumulative_dynamic_auc(y, y[test], model.predict(X[test]), [24])[1])


def report() -> None:
    """Read every run's scores, test the methods across the tables, and draw each table's scores."""
    import matplotlib.pyplot as plt
    from scipy import stats
    from sklearn.metrics import roc_auc_score

    lines, latest = [], {}
    for file in sorted(Path("results/many/runs").glob("*/scores.csv")):
        dataset, method = file.parent.name.partition("-seed")[0].rsplit("-", 1)
        test = latest[dataset, method] = pd.read_csv(file).query("part == 'test'")
        lines.append((dataset, method, roc_auc_score(test["label"], test["score"])))
    aucs = pd.DataFrame(lines).pivot_table(2, 0, 1)
    print(aucs, stats.wilcoxon(*aucs.T.to_numpy()).pvalue)
    for dataset in aucs.index:
        figure, plots = plt.subplots(aucs.shape[1])
        for plot, method in zip(plots, aucs, strict=True):
            for _, rows in latest[dataset, method].groupby("label"):
                plot.hist(rows["score"], 40, alpha=0.5)
        figure.savefig(f"{dataset}.png")
        plt.close(figure)


def refit() -> None:
    import joblib
    from sklearn.calibration import CalibratedClassifierCV

    model = CalibratedClassifierCV(_scaled(_linear_models()[0]), cv=3, ensemble=False)
    joblib.dump(model.fit(*_table()), "model.joblib")


def predict() -> None:
    import joblib

    chances = joblib.load("model.joblib").predict_proba(_table()[0])[:, 1]
    pd.DataFrame({"probability": chances, "label": chances > 0.5}).to_csv("plain_scores.csv")


def monitor() -> None:
    """Print the AUC with a bootstrap interval and each column's shift, and draw the calibration."""
    import joblib
    import matplotlib.pyplot as plt
    from sklearn.calibration import CalibrationDisplay
    from sklearn.metrics import roc_auc_score

    (X, y), (earlier, _) = _table("later.csv"), _table()
    chances = joblib.load("model.joblib").predict_proba(X)[:, 1]
    draws = np.random.default_rng(0).integers(len(y), size=(200, len(y)))
    print(np.quantile([roc_auc_score(y[rows], chances[rows]) for rows in draws], [0.025, 0.975]))
    for name in X:
        edges = earlier[name].quantile(np.arange(1, 10) / 10)
        then, now = (
            (np.bincount(np.searchsorted(edges, rows[name]), minlength=10) + 0.5) / len(rows)
            for rows in (earlier, X)
        )
        print(name, (now - then) @ np.log(now / then))
    CalibrationDisplay.from_predictions(y, chances, n_bins=10).figure_.savefig("calibration.png")
    plt.close()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
