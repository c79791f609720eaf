import numpy as np
import pytest
import torch
from libauc.losses import AUCMLoss
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score

import aucopt
from aucopt.core.errors import InputError
from aucopt.estimators.network import NetworkRanker
from aucopt.nn import AllPairsLoss

LOSSES = ["cross_entropy", "logistic", "auc_margin"]


def rings(rows, seed):
    """No line separates them."""
    X = np.random.default_rng(seed).normal(size=(rows, 2))
    return X, (X**2).sum(axis=1) > 3


@pytest.mark.parametrize("margin", [1.0, 0.3, 0.01])
def test_the_margin_loss_is_libaucs_at_its_saddle_point(margin):
    rng = np.random.default_rng(0)
    positive = rng.random(200) < 0.2
    scores = 0.8 * rng.random(200) + 0.2 * positive
    share, above, below = positive.mean(), scores[positive].mean(), scores[~positive].mean()
    theirs = AUCMLoss(margin=margin, imratio=share, version="v1", device="cpu")
    for name, value in (("a", above), ("b", below), ("alpha", max(0, margin - above + below))):
        getattr(theirs, name).data = torch.tensor([value], dtype=torch.float64)
    given = torch.tensor(scores, requires_grad=True)
    value = theirs(given, torch.tensor(positive, dtype=torch.float64), auto=False)
    value.backward()
    assert [theirs.a.grad.item(), theirs.b.grad.item()] == pytest.approx([0, 0], abs=1e-7)
    ours = AllPairsLoss("auc_margin", margin=margin)(given, torch.tensor(positive))
    (gradient,) = torch.autograd.grad(ours, given)
    scale = share * (1 - share)  # LibAUC averages over all rows, not within each class.
    assert value.item() == pytest.approx(scale * ours.item(), rel=1e-6)
    np.testing.assert_allclose(given.grad, scale * gradient, atol=1e-9)


@pytest.mark.parametrize("loss", LOSSES)
def test_it_learns_a_curved_boundary_and_repeats_itself(loss):
    state = torch.get_rng_state()
    X, y = rings(1000, 1)
    first, again, other = (
        NetworkRanker(loss, learning_rate=0.03, random_state=seed)
        .fit(*rings(600, 0))
        .decision_function(X)
        for seed in (0, 0, 1)
    )
    assert roc_auc_score(y, first) > 0.98
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert torch.equal(state, torch.get_rng_state())


def test_the_best_epoch_is_kept():
    X, y = rings(300, 0)
    y ^= np.arange(300) % 4 == 0
    full = NetworkRanker(learning_rate=0.03, random_state=0).fit(X, y)
    assert full.n_iter_ == full.best_epoch_ + 100  # An epoch is one step here.
    cut = NetworkRanker(learning_rate=0.03, max_epochs=full.best_epoch_ + 1, random_state=0)
    with pytest.warns(ConvergenceWarning, match="Raise max_epochs"):
        cut.fit(X, y)
    assert np.array_equal(full.decision_function(X), cut.decision_function(X))


def test_class_weights_are_row_weights():
    X, y = rings(400, 0)
    balanced = NetworkRanker(class_weight="balanced", learning_rate=0.03, random_state=0).fit(X, y)
    weighted = NetworkRanker(learning_rate=0.03, random_state=0).fit(
        X, y, 1 / np.bincount(y)[y.astype(int)]
    )
    np.testing.assert_allclose(balanced._scores(X), weighted._scores(X), atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"loss": "logistic", "class_weight": "balanced"}, "class_weight applies to"),
        ({"margin": 1.0}, "margin applies to"),
        ({"loss": "cox"}, "has the loss cox, and does not fit two classes"),
        ({"loss": {"logistic": 0}}, "a weight above 0"),
        ({"loss": {"logistic": -1}}, "weight of logistic"),
        ({"loss": "crossentropy"}, "'cross_entropy'"),
        ({"module": torch.nn.Linear(2, 1)}, "makes a fresh module"),
        ({"module": lambda: torch.nn.Linear(2, 3)}, r"shape \(32, 1\), not \(32, 3\)"),
        ({"module": lambda: torch.nn.Linear(5, 1)}, "cannot take a batch"),
        ({"module": lambda: torch.nn.Linear(2, 1), "hidden": [3]}, "hidden is for"),
        ({"optimizer": torch.optim.SGD}, "optimizer must be a function"),
        ({"optimizer": "sgd"}, "optimizer must be a function"),
        ({"optimizer": lambda module, loss, rate: None}, "must return a torch.optim.Optimizer"),
        ({"optimizer": lambda *_: torch.optim.SGD([torch.ones(1)])}, "none of this fit's"),
        ({"optimizer": lambda *_: None, "weight_decay": 0.5}, "weight_decay is for AdamW"),
        ({"warm_up": -1}, "warm_up must be"),
        ({"loss": ["logistic", "hinge"]}, "A mix of losses is"),
        ({"module": dict}, "must return a torch.nn.Module"),
        ({"positives_per_batch": 256}, "below 256"),
        ({"device": "abacus"}, "cannot be used"),
        ({"hidden": 3}, "hidden must list"),
        ({"validation_share": 1}, "validation_share must be .* below 1"),
        ({"learning_rate": 1e30}, "overflowed"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        NetworkRanker(**settings).fit(*rings(100, 0))


def test_the_objectives_run_in_a_study():
    names = ["network", "network_pairwise", "network_aucm"]
    runs = aucopt.compare("wdbc", names, seeds=[0], histogram=False, review=False).runs()
    assert sorted(runs["objective"]) == sorted(names)
    assert (runs["test_auc"] > 0.97).all()
    with pytest.raises(InputError, match="does not fit this study of censored times"):
        aucopt.compare("churn_times", ["network_aucm"], seeds=[0])
