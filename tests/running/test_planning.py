"""What a method cannot do is settled before any fit."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import aucopt
from aucopt.running.fitting import Trainer

LOANS = {"target": "status", "positive": "default", "progress": False, "seeds": [0]}


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (KNeighborsClassifier(), {"weight": "w"}, "mine takes no sample weights"),
        ("svm", {"increasing": "rate"}, "mine cannot keep its score monotone"),
        ("logistic", {"increasing": "rate", "features": "kernel"}, "first has a kernel"),
    ],
)
def test_a_named_method_is_refused_before_any_fit(method, options, message, loans, monkeypatch):
    monkeypatch.setattr(Trainer, "fit", lambda *_, **__: pytest.fail("It fitted."))
    with pytest.raises(ValueError, match=message):
        aucopt.compare(
            loans.assign(w=1.0), {"first": "pairwise_hinge", "mine": method}, **LOANS, **options
        )


@pytest.mark.slow
def test_a_default_method_is_left_out_and_named(loans, cli):
    with pytest.warns(UserWarning, match="Left out of table: svm cannot keep"):
        study = aucopt.compare(loans, increasing="rate", **LOANS)
    assert set(study.runs().status) == {"ok"}
    assert not {"svm", "nelder_mead", "auc_search"} & set(study.runs().objective)
    words = ["dataset=iris", "dataset.increasing=petal_width", "seed=0", "histogram=false"]
    done = cli("experiment=compare", *words)
    assert (done.code, done.out.count("note: Left out of iris")) == (0, 3)
    assert "svm cannot keep" in cli("experiment=compare", "objective=logistic,svm", *words).error


def test_an_adapter_is_given_in_place_of_its_estimator(loans):
    class Plain:
        def train(self, X, y):
            self.direction = np.linalg.lstsq(X, y)[0]

    class OfPlain(aucopt.Adapter):
        gives_scores, gives_probabilities = True, False

        def fit(self, X, target, weights):
            self.estimator.train(X, target.labels)

        def scores(self, X):
            return X @ self.estimator.direction

    runs = aucopt.compare(loans, [OfPlain(Plain()), "pairwise_squared"], **LOANS).runs()
    assert runs.test_auc[0] == pytest.approx(runs.test_auc[1], abs=0.02)
    assert runs.set_index("objective").converged["Plain"] is None
