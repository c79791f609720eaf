import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from aucopt import PairwiseLogistic, roc_auc, table_from_frame
from aucopt.core.errors import InputError
from aucopt.data.datasets.bundled import load_credit
from aucopt.data.features import learning as features
from aucopt.data.features.learning import Features, column_aucs
from aucopt.data.splits import splitters
from aucopt.data.splits.split import Split


@pytest.fixture
def table(loans):
    loans = loans.assign(customer=np.arange(120) % 17, month=np.arange(120)[::-1] // 10)
    return table_from_frame(loans, "status", positive="default", group="customer", time="month")


def test_the_credit_table_is_ucis(root):
    values = pd.read_csv(root / "aucopt/data/tables/credit.csv.gz").to_numpy("<i8")
    expected = "7d0c12ad5a87c1ba4b09d18a85664be31614e173fe5fb6feca9bfb568e3f6749"
    assert hashlib.sha256(values.tobytes("C")).hexdigest() == expected


def test_every_table_is_credited_with_its_true_size(root):
    folder = root / "aucopt/data/tables"
    credits = {
        line.split("`")[1]: line for line in (folder / "README.md").open() if line[:3] == "| `"
    }
    assert set(credits) == {path.name.split(".")[0] for path in folder.glob("*.gz")}
    for name, line in credits.items():
        frame = pd.read_csv(folder / f"{name}.csv.gz", engine="pyarrow")
        positives = f" {frame['target'].sum():,} |" if "target" in frame else ""
        assert f"| {len(frame):,} |{positives}" in line


def test_holdout_is_stratified_and_seeded():
    credit = load_credit()
    first, again, other = (splitters.Holdout()(credit, seed) for seed in (0, 0, 1))
    assert (len(first.test), credit.positive[first.test].sum()) == (9000, 1991)
    assert first.summary(credit) == again.summary(credit) != other.summary(credit)
    for share in (0.5, 0.005):
        thinned = splitters.Holdout(positive_share=share)(credit, 0)
        assert credit.positive[thinned.train].mean() == pytest.approx(share, rel=0.01)
        assert np.array_equal(thinned.test, first.test)


def test_folds_cover_each_row_once(table):
    folds = [splitters.KFold(4, fold)(table, 0) for fold in range(4)]
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(120))


def inner_folds(table, train, n_folds, seed):
    folds = table.relations.take(train).folds(table.target.take(train), None, n_folds, seed)
    assert folds
    return [Split(train[fold.train], train[fold.test]) for fold in folds]


def test_groups_and_time_are_respected_outside_and_inside(table):
    by_group, by_time = splitters.ByGroup()(table, 0), splitters.ByTime()(table, 0)
    untimed = replace(table, relations=replace(table.relations, times=None))
    for split in (
        by_group,
        splitters.KFold()(table, 0),
        *inner_folds(untimed, by_group.train, 3, 0),
    ):
        assert not set(table.groups[split.train]) & set(table.groups[split.test])
    for split in inner_folds(table, by_time.train, 3, 0):
        assert not set(table.groups[split.train]) & set(table.groups[split.test])
    for split in (by_time, *inner_folds(table, by_time.train, 3, 0)):
        assert table.times[split.train].max() < table.times[split.test].min()


def test_too_few_positives(loans):
    table = table_from_frame(loans.assign(status=np.arange(120) == 0), "status")
    with pytest.raises(InputError, match="Too few positive rows"):
        splitters.Holdout()(table, 0)


def test_the_encoding_equals_scikit_learns_pipeline(table):
    train, test = np.arange(70), np.arange(70, 120)
    columns = make_column_transformer(
        (SimpleImputer(strategy="median", add_indicator=True), ["income"]),
        ("passthrough", ["rate"]),
        (OneHotEncoder(), ["city"]),
    )
    pipeline = make_pipeline(columns, StandardScaler()).fit(table.features_of(train))
    encoding = Features(min_count=1).fit(table, train)
    found = encoding.transform(table.features_of(test))
    assert found == pytest.approx(pipeline.transform(table.features_of(test)))
    assert encoding.feature_names()[:4] == ["income", "income missing", "rate", "city=Köln"]


def test_unseen_and_rare_categories(table):
    unseen = (table.features["city"] == "Oslo").to_numpy()
    X = Features().fit(table, np.flatnonzero(~unseen)).transform(table.features)
    assert not X[unseen, -2:].any()
    assert (
        Features(max_categories=2).fit(table, np.arange(120)).feature_names()[-1] == "city=(rare)"
    )


def test_an_oversized_encoding_is_refused(table, monkeypatch):
    monkeypatch.setattr(features, "MAX_DENSE_CELLS", 500)
    with pytest.raises(InputError, match="'city' takes 3"):
        Features().fit(table, np.arange(70))


def test_top_k_finds_the_posts_ten_columns():
    encoding = Features(k=10).fit(load_credit(True), np.arange(30_000))
    assert set(encoding.feature_names()) == set(load_credit().features)


def test_sparse_column_aucs():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 9)).round() * (rng.random((50, 9)) < np.linspace(0, 1, 9))
    y, weights = np.arange(50) < 20, rng.random(50)
    expected = [roc_auc_score(y, column, sample_weight=weights) for column in X.T]
    assert column_aucs(sparse.csr_array(X), y, weights) == pytest.approx(expected)


def test_splines_beat_the_linear_model_on_credit():
    table = load_credit(True)
    split = splitters.Reference()(table, 0)
    encoding = Features(n_knots=5).fit(table, split.train)
    X, X_test = (encoding.transform(table.features_of(rows)) for rows in (split.train, split.test))
    model = PairwiseLogistic().fit(X, table.positive[split.train])
    assert roc_auc(table.positive[split.test], model.decision_function(X_test)) > 0.773


@pytest.mark.parametrize("n_groups", [2, 3, 17])
def test_the_default_split_keeps_groups_whole(n_groups, loans):
    table = table_from_frame(
        loans.assign(g=np.arange(120) % n_groups), "status", positive="default", group="g"
    )
    for seed in range(5):
        split = splitters.Holdout()(table, seed)
        tested = set(table.groups[split.test])
        assert len(tested) == np.ceil(0.3 * n_groups)
        assert not tested & set(table.groups[split.train])


def test_a_column_that_nearly_gives_the_answer_is_named():
    rng = np.random.default_rng(0)
    y, slips = rng.random(5000) < 0.05, rng.random(5000) < 0.005
    frame = pd.DataFrame(
        {
            "calls": 3.5 * y + rng.normal(size=5000),
            "falling": rng.normal(size=5000) - 3.5 * y,
            "recovered": np.where(y ^ slips, rng.normal(size=5000), np.nan),
            "stage": np.where(y ^ slips, "collections", "open"),
            "strong": 2.4 * y + rng.normal(size=5000),
            "postcode": pd.Categorical(rng.integers(2400, size=5000)),
            "y": y,
        }
    )
    warnings = table_from_frame(frame, "y", categorical="postcode").warnings
    assert [text.split("'")[1] for text in warnings] == ["calls", "falling", "recovered", "stage"]
    assert f"AUC of {roc_auc_score(y, frame['calls']):.3f}" in warnings[0]
