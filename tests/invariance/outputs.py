"""All that aucopt makes of a table. Each function takes the rows and the kind of target.

They hand on the columns `weight` and `person` if the table has them.
"""

import json
import re
import tempfile
from functools import cache
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from invariance.tables import (
    KINDS,
    LABELS,
    MANY_SCORES,
    NUMBERS,
    held_out_rows,
    training_rows,
    weighted,
)
from PIL import Image
from scipy import sparse
from sklearn.base import clone

import aucopt

# Rows on which fitted models are compared.
_PROBE = weighted()[::7]
_ABOUT_THE_CALL = {"config", "roles", "recipes", "files", "checksums", "weighted"}

# A fit gets its weights with a mean of 1. So a penalty that is set against a sum over the rows, and
# a leaf's least size, count for less among repeated rows. They are turned off.
_TREES = {"n_estimators": 4, "num_leaves": 4, "min_child_samples": 0, "reg_lambda": 0}
_SETTINGS = {
    "ridge": {"alpha": 0},
    "ridge_ranks": {"alpha": 0},
    "svm": {"C": 1e8, "tol": 1e-10},
    "boosting": {"max_iter": 4, "max_leaf_nodes": 4, "min_samples_leaf": 1, "l2_regularization": 0},
    "lightgbm": _TREES,
    "lightgbm_ovr": _TREES,
    "lightgbm_ranks": _TREES,
    "pairwise_boosting": _TREES,
    "cox_boosting": _TREES,
    "average_precision": {"l2": 0.01, "tol": 1e-14},
}


def named(*names):
    """Return built-in methods by their labels."""
    return {name: {"name": name, **_SETTINGS.get(name, {})} for name in names}


def soft_hinge(margins):
    return np.sqrt(1 + margins**2) - margins


def leaky_hinge(margins):
    return np.maximum(1 - margins, 0) + np.maximum(-margins, 0) / 2


LOSSES = {
    **{name: name for name in ("logistic", "hinge", "squared_hinge", "squared", "sigmoid")},
    "smooth formula": soft_hinge,
    "formula with kinks": aucopt.MarginLoss(leaky_hinge, kinks=[0, 1]),
}


def _arrays(frame, kind):
    """Return the target, and the keywords that describe it to a function."""
    roles = KINDS[kind]
    keywords = {
        role: frame[roles[role]].to_numpy() for role in ("event", "within") if role in roles
    }
    if "weight" in frame:
        keywords["sample_weight"] = frame["weight"].to_numpy()
    return frame[roles["target"]].to_numpy(), keywords


def _scores(frame, kind, column):
    own = frame[column].to_numpy()
    return np.column_stack([own, own / 4 + frame["b"], -own]) if kind in MANY_SCORES else own


def _by_person(frame, values):
    """Sum over each person's rows, as the derivatives of a repeated row add up."""
    return pd.DataFrame(values).groupby(frame["person"].to_numpy()).sum().to_numpy()


def areas(frame, kind):
    y, keywords = _arrays(frame, kind)
    scores = _scores(frame, kind, "old")
    if kind not in MANY_SCORES:
        return aucopt.roc_auc(y, scores, **keywords)
    how = KINDS[kind].get("multi_class", "ovr")
    averages = ["macro", "weighted"] + ["micro", None] * (how == "ovr")
    averages += ["samples"] * (kind == "labels")
    return {
        str(average): aucopt.roc_auc(y, scores, average=average, multi_class=how, **keywords)
        for average in averages
    }


def concordances(frame, kind):
    y, keywords = _arrays(frame, kind)
    keywords["cluster"] = frame.get("person")
    return {
        average: [
            aucopt.concordance(y, frame["old"], average=average, **keywords),
            aucopt.concordance_test(y, frame["new"], frame["old"], average=average, **keywords),
        ]
        for average in ("rows", "pairs", "groups")
    }


def measure(frame, kind, metric, paired=True):
    y, keywords = _arrays(frame, kind)
    keywords["cluster"] = frame.get("person")
    old, new = (_scores(frame, kind, column) for column in ("old", "new"))
    found = {"interval": aucopt.interval(y, old, metric, **keywords)}
    if paired:
        found["test"] = aucopt.paired_test(y, new, old, metric, **keywords)
    return found


def losses(frame, kind):
    y, keywords = _arrays(frame, kind)
    if "multi_class" in KINDS[kind]:
        keywords["multi_class"] = KINDS[kind]["multi_class"]
    found = {}
    for name, loss in LOSSES.items():
        total = aucopt.pairwise_loss(y, _scores(frame, kind, "old"), loss, **keywords)
        derivatives = [_by_person(frame, part) for part in (total.gradient, total.curvature)]
        found[name] = [total.value, *derivatives]
    return found


def boosting_callbacks(frame, kind, weighs_rows=True):
    """Call the objective and the metric as each interface of LightGBM and XGBoost does."""
    roles, sizes = KINDS[kind], None
    if "within" in roles:
        frame = frame.sort_values(roles["within"], kind="stable")
        sizes = np.bincount(frame[roles["within"]])
    y, keywords = _arrays(frame, kind)
    is_censored, weights = "event" in roles, keywords.get("sample_weight")
    y = np.where(keywords["event"], y, -y) if is_censored else y
    X, scores = frame[NUMBERS].to_numpy(), frame["old"].to_numpy()
    dataset = lightgbm.Dataset(X, y, weight=weights, group=sizes, params={"verbose": -1})
    calls = {"estimator": (y, scores, weights, sizes), "lightgbm": (scores, dataset.construct())}
    if sizes is None or not weighs_rows:  # Beside groups, XGBoost has no weights for rows.
        calls["xgboost"] = (scores, xgboost.DMatrix(X, y, weight=weights, group=sizes))
    found = {}
    for name, arguments in calls.items():
        derivatives = aucopt.boosting_objective("logistic", is_censored)(*arguments)
        value = aucopt.boosting_metric(is_censored)(*arguments)[1]
        found[name] = [value, _by_person(frame, np.transpose(derivatives))]
    return found


def fit(frame, kind, estimator, columns=NUMBERS, method="fit"):
    """Fit an estimator to the training rows, and score it on the others."""
    train, test = training_rows(frame), held_out_rows(frame)
    y, keywords = _arrays(train, kind)
    fitted = getattr(clone(estimator), method)(_uneven(train[columns]), y, **keywords)
    scorer = getattr(fitted, "decision_function", fitted.predict)
    found = {"scores": scorer(_uneven(_PROBE[columns]))}
    for name in ("coef_", "intercept_", "objective_value_"):
        found[name] = getattr(fitted, name, None)
    if kind != "labels":  # Its score is an accuracy, which needs every label.
        y, keywords = _arrays(test, kind)
        found["score"] = fitted.score(_uneven(test[columns]), y, **keywords)
    return found


def _uneven(columns):
    """Give each column a unit of its own, so that no simple direction makes rows tie."""
    return columns.to_numpy() * np.sqrt([1, 2, 3, 5])[: columns.shape[1]] / 2


def _roles(frame):
    return {
        "weight": "weight" if "weight" in frame else None,
        "group": "person" if "person" in frame else None,
    }


def compared(frame, kind, methods, **options):
    """Compare methods on the fixed split. Inner folds run forward in time, so they are fixed."""
    settings = {
        "keep": [*NUMBERS, "shop"],
        "time": "day",
        "split": {"name": "column", "column": "fold"},
        "histogram": False,
        "progress": False,
    }
    study = aucopt.compare(frame, methods, **settings | KINDS[kind] | _roles(frame) | options)
    assert study.runs()["error"].dropna().tolist() == []
    return study


def _tables(study):
    """Return a study's tables and its verdict."""
    found = {"finding": re.sub(r"have \d+ events", "", study.finding)}  # That is a count of rows.
    for name in ("summary", "measures", "segments"):
        found[name] = _by_method(getattr(study, name)())
    if "output" in study.scores():
        found["classes"] = _by_method(study.per_class())
    return found


def _by_method(table):
    """Methods are listed best first, and rounding may swap two that tie."""
    return table.sort_values("objective", kind="stable")


def _stored(folder):
    """Return what each run has stored, apart from its scores."""
    found = {}
    for run in Path(folder, "runs").iterdir():
        record = json.loads((run / "run.json").read_text())
        found[record["objective"]] = own = {"run": _numbers_in(record)}
        if (run / "model.json").exists():
            own["model"] = _numbers_in(json.loads((run / "model.json").read_text()))
        for name in ("coefficients", "trace"):
            if (run / f"{name}.csv").exists():
                own[name] = pd.read_csv(run / f"{name}.csv")
        if (run / "histogram.png").exists():
            own["histogram"] = np.asarray(Image.open(run / "histogram.png"))
    return found


def _numbers_in(stored):
    """Leave out the words, which are names, hashes and notes about the table itself."""
    if isinstance(stored, dict):
        return {
            key: _numbers_in(value) for key, value in stored.items() if key not in _ABOUT_THE_CALL
        }
    if isinstance(stored, list):
        return [_numbers_in(value) for value in stored if not isinstance(value, str)]
    return None if isinstance(stored, str) else stored


def study(frame, kind, methods, draws=False, **options):
    """Return a study's tables, its stored runs and models, and what those make of new rows."""
    with tempfile.TemporaryDirectory() as folder:
        made = compared(frame, kind, methods, folder=folder, **options)
        found = _tables(made) | {"stored": _stored(folder)}
        models = {label: made.model(label) for label in methods}
        found["predicted"] = {label: own.decision_function(_PROBE) for label, own in models.items()}
        if options.get("review"):
            found["calibration"] = _by_method(made.calibration())
            found["bands"] = {label: made.bands(label) for label in methods}
        if draws:
            found["figures"] = made.figures()
            if methods and kind not in MANY_SCORES:
                found["contributions"] = made.contributions(next(iter(methods)))
    return found


def sparse_study(frame, kind, **options):
    """Return the tables of a study of a sparse matrix, with a separate test set."""
    rows = pd.concat([training_rows(frame), held_out_rows(frame)])
    train, test = (
        (sparse.csr_array(part[NUMBERS].clip(lower=0)), part[KINDS[kind]["target"]].to_numpy())
        for part in (training_rows(frame), held_out_rows(frame))
    )
    options |= {role: rows[column].to_numpy() for role, column in _roles(frame).items() if column}
    methods = {"pairwise": {"name": "pairwise_logistic", "l2": 0.1}}
    made = aucopt.compare(train, methods, test=test, seeds=[0], progress=False, **options)
    return _tables(made) | {"scores": made.model().decision_function(sparse.eye_array(4).tocsr())}


def _of_given_scores(frame, kind, seeds=1, **options):
    """Make the study of the two existing scores. Each further seed tests other people."""
    roles, lines = KINDS[kind], []
    facts = {"row": np.arange(len(frame)), "segment": frame["region"]}
    columns = _roles(frame) | {role: roles.get(role) for role in ("event", "within")}
    facts |= {role: frame[column] for role, column in columns.items() if column}
    for seed in range(seeds):
        is_tested = (frame["user"] % 8 != seed).to_numpy()
        for column in ("old", "new"):
            own = pd.DataFrame(facts).assign(objective=column, seed=seed)
            scores = _scores(frame, kind, column)
            if kind in MANY_SCORES:
                marks = frame[LABELS] if kind == "labels" else np.eye(3)[frame["species"]]
                for k, marked in enumerate(np.transpose(np.asarray(marks))):
                    lines.append(own.assign(output=k, label=marked, score=scores[:, k])[is_tested])
            else:
                lines.append(own.assign(label=frame[roles["target"]], score=scores)[is_tested])
    options |= {role: roles[role] for role in ("ordered", "multi_class") if role in roles}
    return aucopt.compare_scores(pd.concat(lines), baseline="old", **options)


def given_scores(frame, kind, **options):
    return _tables(_of_given_scores(frame, kind, **options))


def histograms(frame, kind):
    """Draw scores that fill a fixed range, since every row has a say in where the bins lie."""
    frame = frame.assign(old=frame["old"].clip(-1, 1), new=frame["new"].clip(-1, 1))
    if kind in MANY_SCORES:
        return {"figures": _of_given_scores(frame.assign(b=0), kind).figures()}
    return study(frame, kind, {}, draws=True, scores="old", histogram=True)


@cache
def _model(kind):
    """Fit once the model that is monitored, which is the same whatever the later rows are."""
    options = {"segment": "region", "period": "month"}
    return compared(weighted(), kind, ["pairwise_logistic"], **options).model()


def monitoring(frame, kind, with_reference=False, model_of=None):
    """Return what `monitor` says of all rows, or of the later ones against the earlier.

    The model is one of the same kind of target, or else of the kind `model_of`.
    """
    roles = {role: column or "" for role, column in _roles(frame).items()}
    roles["period"] = "month"  # Or else the number of rows would choose it.
    if kind not in MANY_SCORES:
        roles["scores"] = ["old", "new"]
    if with_reference:
        roles["reference"], frame = training_rows(frame), held_out_rows(frame)
    found = aucopt.monitor(
        _model(model_of or kind), frame, within=KINDS[kind].get("within"), **roles
    )
    return {"summary": found.summary(), "columns": found.columns(), "against": found.against()}
