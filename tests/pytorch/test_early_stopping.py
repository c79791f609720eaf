"""Every loss gets enough steps to learn, and a fit that did not get them has not converged."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from torch import nn

import aucopt
from aucopt import NetworkRanker
from aucopt.core.errors import InputError
from aucopt.estimators.networks.stopping import EarlyStopping

ignores_convergence = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def rare_labels(rows, seed):
    """Return five labels with 4% positives, each of which follows one of ten columns."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 10))
    return X, 1 * (X[:, :5] + 0.7 * rng.normal(size=(rows, 5)) > 2.1)


def own_module():
    return nn.Sequential(nn.Linear(10, 64), nn.ReLU(), nn.Linear(64, 5))


@ignores_convergence
@pytest.mark.parametrize(
    ("loss", "module"),
    [("cross_entropy", None), ("cross_entropy", own_module), ("auc_margin", None)],
)
def test_each_loss_learns_rare_labels_from_two_batches(loss, module):
    (X, Y), (new_X, new_Y) = rare_labels(600, 0), rare_labels(3000, 1)
    stopped = NetworkRanker(loss, module=module, random_state=0).fit(X, Y)
    unstopped = NetworkRanker(loss, module=module, patience=None, max_epochs=200, random_state=0)
    auc, reachable = (
        roc_auc_score(new_Y, network.decision_function(new_X))
        for network in (stopped, unstopped.fit(X, Y))
    )
    linear = [LogisticRegression().fit(X, y).decision_function(new_X) for y in Y.T]
    assert stopped.converged_
    assert auc > reachable - 0.02
    assert auc > roc_auc_score(new_Y, np.column_stack(linear)) - 0.04


def followed(figure_at, steps_per_epoch, patience="auto", max_epochs="auto", min_steps=30):
    stopping = EarlyStopping(patience, max_epochs, min_steps, steps_per_epoch)
    while not stopping.is_over:
        stopping.add_epoch(figure_at(stopping.epoch + 1))
    return stopping


@pytest.mark.parametrize(
    ("steps_per_epoch", "kept", "last"), [(1, 30, 130), (4, 8, 33), (30, 1, 11), (1000, 1, 11)]
)
def test_a_lucky_start_is_passed_over_and_patience_counts_steps(steps_per_epoch, kept, last):
    stopping = followed(lambda epoch: -epoch, steps_per_epoch)
    assert (stopping.best_epoch, stopping.epoch) == (kept, last)
    assert stopping.why_unconverged() is None


@pytest.mark.parametrize(("steps_per_epoch", "last"), [(1, 1000), (3, 334), (50, 200)])
def test_a_fit_that_improves_to_its_last_epoch_has_not_converged(steps_per_epoch, last):
    stopping = followed(lambda epoch: epoch, steps_per_epoch)
    assert stopping.epoch == last
    assert "still improving" in stopping.why_unconverged()


def test_numbers_of_epochs_are_taken_as_given():
    assert followed(lambda epoch: -epoch, 1, patience=3, min_steps=0).epoch == 4
    fixed = followed(lambda epoch: -abs(epoch - 8), 20, patience=None, max_epochs=12)
    assert (fixed.best_epoch, fixed.epoch, fixed.why_unconverged()) == (8, 12, None)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_epochs": 4}, "only 8 of its 30 min_steps"),
        ({"max_epochs": 15, "patience": None}, "still improving"),
        ({"patience": 1}, 'Give patience="auto"'),
        ({"learning_rate": 1e-8}, "Raise learning_rate"),
    ],
)
def test_a_fit_that_stopped_before_it_learnt_has_not_converged(settings, message):
    X, Y = rare_labels(600, 0)
    with pytest.warns(ConvergenceWarning, match=message):
        assert not NetworkRanker(random_state=0, **settings).fit(X, Y[:, 0]).converged_


def test_a_fit_to_noise_has_converged():
    X, y = rare_labels(600, 0)[0], rare_labels(600, 1)[1][:, 0]
    assert NetworkRanker(random_state=0).fit(X, y).converged_


class HeadFirst(nn.Module):
    """The output layer is listed before a hidden layer with a bias of the same size."""

    def __init__(self, outputs, bias=True):
        super().__init__()
        self.head = nn.Linear(outputs, outputs, bias=bias)
        self.body = nn.Linear(10, outputs)
        nn.init.zeros_(self.head.weight)
        nn.init.constant_(self.body.bias, 7)

    def forward(self, batch):
        return self.head(self.body(batch))


def start_of(y, outputs, weights=None, bias=True, **settings):
    """Return a module as its training starts, and the rows on which it is to train."""
    settings |= {"max_epochs": 1, "learning_rate": 1e-12, "random_state": 0}
    network = NetworkRanker(module=lambda: HeadFirst(outputs, bias), **settings)
    network.fit(rare_labels(len(y), 0)[0], y, weights)
    return network.module_.requires_grad_(False), np.delete(np.arange(len(y)), network.held_out_)


@ignores_convergence
def test_cross_entropy_starts_at_the_weighted_base_rates():
    Y = rare_labels(600, 0)[1].astype(float)
    weights = np.random.default_rng(0).uniform(0.5, 3, 600)
    for outputs in (1, 2):
        module, rows = start_of(Y[:, 0], outputs, weights)
        bias = module.head.bias
        share = bias.sigmoid()[0] if outputs == 1 else bias.softmax(0)[1]
        assert share == pytest.approx(np.average(Y[rows, 0], weights=weights[rows]), rel=1e-4)
        assert (module.body.bias == 7).all()

    classes = (Y[:, 0] + Y[:, 1:].any(axis=1) * (1 - Y[:, 0]) * 2).astype(int)
    module, rows = start_of(classes, 3, weights)
    shares = np.bincount(classes[rows], weights[rows]) / weights[rows].sum()
    np.testing.assert_allclose(module.head.bias.softmax(0), shares, rtol=1e-4)

    Y[::2, 1] = np.nan
    module, rows = start_of(Y, 5)
    np.testing.assert_allclose(module.head.bias.sigmoid(), np.nanmean(Y[rows], axis=0), rtol=1e-4)


@ignores_convergence
@pytest.mark.parametrize(
    ("settings", "share"),
    [({"class_weight": "balanced"}, 0.5), ({"positives_per_batch": 10, "batch_size": 40}, 0.25)],
)
def test_the_base_rate_is_the_one_that_the_loss_sees(settings, share):
    module, _ = start_of(rare_labels(600, 0)[1][:, 0], 1, **settings)
    assert module.head.bias.sigmoid()[0] == pytest.approx(share, abs=0.02)


@ignores_convergence
def test_no_other_start_is_changed():
    y = rare_labels(600, 0)[1][:, 0]
    pairs, unset = start_of(y, 1, loss="logistic")[0], start_of(y, 1, start_at_base_rate=False)[0]
    assert torch.allclose(pairs.head.bias, unset.head.bias) and unset.head.bias.abs() <= 1
    assert start_of(y, 1, bias=False)[0].body.bias == 7


@pytest.mark.parametrize(
    "settings",
    [{"patience": "long"}, {"max_epochs": None}, {"min_steps": -1}, {"start_at_base_rate": "no"}],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        NetworkRanker(**settings).fit(*rare_labels(100, 0))


@pytest.mark.parametrize("kind", [{"target": "y"}, {"target": ["y", "z"]}])
def test_a_studys_network_stops_on_people_whom_it_does_not_train_on(kind, monkeypatch):
    rng, person = np.random.default_rng(0), np.arange(300) % 60
    frame = pd.DataFrame({"own": rng.normal(size=60)[person], "a": rng.normal(size=300)})
    frame = frame.assign(
        y=person % 2, z=1 * (person % 3 == 0), who=person, w=rng.integers(3, size=300)
    )
    shared, train = [], NetworkRanker._fit_target

    def spy(self, X, *rest):
        train(self, X, *rest)
        shared.append(set(X[self.held_out_, 0]) & set(np.delete(X[:, 0], self.held_out_)))

    monkeypatch.setattr(NetworkRanker, "_fit_target", spy)
    method = {"name": "network", "max_epochs": 40}
    aucopt.compare(frame, [method], group="who", weight="w", seeds=[0], progress=False, **kind)
    assert shared == [set()]
