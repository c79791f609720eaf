"""The baselines for ordered targets and censored times."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, sparse, stats
from sklearn.linear_model import Ridge

from aucopt.estimators.regression import CoxRegression, RidgeRegression
from aucopt.losses.cox import CoxLoss
from aucopt.pairs.target import CensoredTarget


@pytest.fixture
def rows(root):
    return pd.read_csv(root / "tests/fixtures/concordance/concordance.csv")


def test_cox_agrees_with_r(rows, root):
    for case in pd.read_csv(root / "tests/fixtures/concordance/cox_values.csv").itertuples():
        weights, within = rows.weight if case.weighted else None, rows.unit if case.strata else None
        X = rows[["a", "b", "amount"]].to_numpy()
        for form in (X, sparse.csr_matrix(X)):
            model = CoxRegression().fit(form, rows.time, weights, rows.event, within)
            assert model.converged_
            assert model.coef_ == pytest.approx([case.a, case.b, case.amount], abs=1e-6)


def test_the_gradient_of_coxs_loss(rows):
    some = rows[:40]
    target = CensoredTarget(some.time.to_numpy(float), some.event.to_numpy(bool))
    loss, scores = CoxLoss(target, some.weight.to_numpy() + 0.1), some.a.to_numpy()
    slopes = optimize.approx_fprime(scores, lambda moved: loss(moved)[0])
    assert loss(scores)[1] == pytest.approx(slopes, abs=1e-4)
    assert np.isfinite(loss(1e4 * scores)[1]).all()


def test_cox_says_when_it_has_no_optimum():
    X, times = np.arange(20.0)[:, None], np.arange(20)
    assert not CoxRegression().fit(X, times, event=np.ones(20)).converged_
    assert CoxRegression(alpha=1).fit(X, times, event=np.ones(20)).converged_


def test_ridge_on_ranks_with_weights_and_with_signs(rows):
    X, copies = rows[["a", "b"]].to_numpy() * [1, -1], np.arange(len(rows)) % 3
    many, amounts = X.repeat(copies, axis=0), rows.amount.to_numpy().repeat(copies)
    expected = Ridge().fit(many, (stats.rankdata(amounts) - 0.5) / len(amounts))
    found = RidgeRegression(on_ranks=True).fit(X, rows.amount, copies)
    assert found.predict(X) == pytest.approx(expected.predict(X))
    expected = Ridge(positive=True, tol=1e-12).fit(many, amounts)
    found = RidgeRegression(signs=[1, 1]).fit(X, 1e9 * rows.amount, copies)
    assert found.coef_[1] == 0
    assert found.predict(X) / 1e9 == pytest.approx(expected.predict(X), abs=1e-5)
