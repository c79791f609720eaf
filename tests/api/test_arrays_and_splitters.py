import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn import model_selection as ms
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import aucopt

rng = np.random.default_rng(0)
X = rng.normal(size=(240, 4))
Y = (X[:, 0] + rng.normal(size=240) > 0.4).astype(int)
GROUPS = rng.permutation(np.arange(240) % 24) * 7
METHODS = {"a": LogisticRegression(), "b": RandomForestClassifier(5, random_state=1)}
PLAIN = {"features": "none", "progress": False}


def figures(study, label):
    runs = study.runs().query("objective == @label").sort_values("fold")
    assert list(runs.fold) == list(range(len(runs)))
    return runs.test_auc.to_numpy()


@pytest.mark.filterwarnings("ignore:The groups parameter")
@pytest.mark.parametrize(
    ("splitter", "matrix"),
    [
        (ms.StratifiedKFold(4, shuffle=True, random_state=3), np.asarray),
        (ms.StratifiedKFold(3), sparse.csr_matrix),
        (ms.GroupKFold(5), np.asarray),
        (ms.GroupShuffleSplit(3, random_state=0), sparse.csc_array),
        (ms.ShuffleSplit(3, test_size=0.3, train_size=0.5, random_state=0), pd.DataFrame),
        (ms.TimeSeriesSplit(3), np.asarray),
    ],
)
def test_the_figures_are_those_of_cross_val_score(splitter, matrix):
    group = GROUPS if "Group" in type(splitter).__name__ else None
    study = aucopt.compare((matrix(X), Y), METHODS, split=splitter, group=group, **PLAIN)
    expected = {
        label: ms.cross_val_score(
            method, matrix(X), Y, groups=GROUPS, cv=splitter, scoring="roc_auc"
        )
        for label, method in METHODS.items()
    }
    for label in METHODS:
        assert figures(study, label) == pytest.approx(expected[label], abs=1e-9)
    gains = expected["b"] - expected["a"]
    train, test = np.sum([[*map(len, fold)] for fold in splitter.split(X, Y, GROUPS)], axis=0)
    t = gains.mean() / np.sqrt((1 / len(gains) + test / train) * gains.var(ddof=1))
    found = study.summary().set_index("objective").p_nadeau_bengio["b"]
    assert found == pytest.approx(2 * stats.t.sf(abs(t), len(gains) - 1))
    assert study.model("a").decision_function(matrix(X)).shape == (240,)


def test_a_model_of_an_array_refuses_another_width():
    model = aucopt.compare((X, Y), ["logistic"], seeds=[0], **PLAIN).model()
    with pytest.raises(ValueError, match="takes 4 columns"):
        model.decision_function(np.c_[Y, X])


def test_a_splitter_without_a_seed_gives_every_method_the_same_folds():
    study = aucopt.compare((X, Y), METHODS, split=ms.KFold(3, shuffle=True), **PLAIN)
    assert set(study.summary().paired_splits) == {0, 3}


def test_a_column_of_folds_is_no_feature(cli):
    frame = pd.DataFrame(X).add_prefix("x").assign(y=Y, part=np.arange(240) % 11)
    study = aucopt.compare(
        frame, METHODS, target="y", split={"name": "column", "column": "part"}, **PLAIN
    )
    expected = ms.cross_val_score(
        METHODS["a"], X, Y, cv=ms.PredefinedSplit(frame.part), scoring="roc_auc"
    )
    assert figures(study, "a") == pytest.approx(expected, abs=1e-9)
    assert "part" not in study.refit("a").columns
    frame.to_csv("t.csv", index=False)
    words = ["-m", "dataset=file", "dataset.path=t.csv", "dataset.target=y", "histogram=false"]
    words += ["objective=logistic", "split=column", "split.column=part"]
    assert "11 fitted" in cli(*words).out
    assert "11 reused" in cli(*words).out
    assert "5 fitted" in cli(*words[:-2], "split=splitter").out


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ((X, Y[1:]), {}, "y must have one value for each of the 240 rows"),
        ((X[:, 0], Y), {}, "X must have rows and columns"),
        ((X, Y), {"split": ms.GroupKFold()}, "Groups come from group="),
        ((X, Y), {"split": ms.PredefinedSplit([0, 1] * 9)}, "has 18 rows"),
        ((X, Y), {"split": "column"}, "Name the column of folds"),
        ((sparse.csr_matrix(np.where(X > 2, np.nan, X)), Y), {}, "X"),
    ],
)
def test_bad_arrays(data, options, message):
    with pytest.raises(ValueError, match=message):
        aucopt.compare(data, ["logistic"], progress=False, **options)
