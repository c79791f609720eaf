import inspect
import os
import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from torch import nn

import aucopt
from aucopt import NetworkRanker
from aucopt.core.errors import InputError
from aucopt.estimators.networks.batch_loss import BatchLoss
from aucopt.estimators.networks.batches import batches, hold_out
from aucopt.losses.cox import CoxLoss
from aucopt.losses.tensors import module
from aucopt.metrics.choice import as_metric
from aucopt.pairs.many import AgainstTheRest, ManyLabels
from aucopt.pairs.target import BinaryTarget, CensoredTarget

DEVICE = os.environ.get("AUCOPT_DEVICE", "cpu")
DIGITS = load_digits()
X, DIGIT = (DIGITS.images[:900, None] / 16).astype("f4"), DIGITS.target[:900]
Y = DIGIT == 8
QUICK = {"max_epochs": 6, "batch_size": 64, "learning_rate": 0.02, "device": DEVICE}


def cnn(outputs=1):
    layers = nn.Conv2d(1, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Dropout(0.1)
    return nn.Sequential(*layers, nn.Linear(288, outputs))


class Spy(nn.Linear):
    seen = ()

    def forward(self, batch):
        if self.training:
            Spy.seen += ((self.weight.detach().cpu().clone(), batch.cpu()),)
        return super().forward(batch)


def spied(**settings):
    Spy.seen = ()
    rows = np.column_stack([np.arange(900), Y])
    NetworkRanker(module=lambda: Spy(2, 1), **QUICK | {"random_state": 0} | settings).fit(rows, Y)
    return Spy.seen


def test_one_seed_gives_every_loss_the_same_start_and_batches():
    first, second, other = spied(), spied(loss="auc_margin"), spied(random_state=1)
    assert torch.equal(first[0][0], second[0][0]) and not torch.equal(first[0][0], other[0][0])
    assert all(torch.equal(a[1], b[1]) for a, b in zip(first, second, strict=True))
    assert not torch.equal(first[0][1], other[0][1])


def test_each_batch_has_its_positives_and_each_negative_comes_once():
    seen = [batch for _, batch in spied(positives_per_batch=20, max_epochs=1)]
    assert {int(batch[:, 1].sum()) for batch in seen} == {20}
    assert max(map(len, seen)) <= 64
    negatives = torch.cat(seen)[torch.cat(seen)[:, 1] == 0, 0]
    assert len(negatives) == len(negatives.unique()) == int(0.8 * (~Y).sum())


def test_groups_are_held_out_whole_and_batched_together():
    rng = np.random.default_rng(0)
    target = BinaryTarget(Y, within=np.arange(900) % 90)
    held, train = hold_out(target, 0.2, rng)
    assert not set(target.within[held]) & set(target.within[train])
    assert max(len(set(target.within[b])) for b in batches(target, train, 60, None, rng)) <= 7


def test_a_mix_is_the_weighted_sum_of_its_losses():
    rng, cpu, rows = np.random.default_rng(0), torch.device("cpu"), torch.arange(40)
    scores, weights, y = rng.normal(size=40), rng.random(40), np.arange(40) % 3 == 0

    def value(mix, target, outputs=scores):
        return BatchLoss(mix, target, weights, False, None, cpu)(torch.tensor(outputs), rows).item()

    entropy = np.average(np.logaddexp(0, scores) - y * scores, weights=weights)
    pairs = aucopt.pairwise_loss(y, scores, "hinge", weights).value
    assert value([("cross_entropy", 2), ("hinge", 0.5)], BinaryTarget(y)) == pytest.approx(
        2 * entropy + pairs / 2
    )
    times = CensoredTarget(rng.random(40), ~y, within=np.arange(40) % 2)
    assert value([("cox", 1)], times) == pytest.approx(
        CoxLoss(times, weights)(scores)[0] / (weights @ ~y)
    )
    logits, classes = rng.normal(size=(40, 3)), AgainstTheRest(np.arange(40) % 3, 3)
    shifted = logits + rng.normal(size=(40, 1))  # The probabilities stay the same.
    assert value([("logistic", 1)], classes, logits) == pytest.approx(
        value([("logistic", 1)], classes, shifted)
    )
    marks = np.column_stack([y, np.full(40, -1)]).astype(np.int8)
    both = np.column_stack([scores, scores + 9])
    assert value([("cross_entropy", 1)], ManyLabels(marks), both) == pytest.approx(entropy)


MARKS = np.column_stack([DIGIT % 2, DIGIT > 4, np.where(np.arange(900) % 5, Y, np.nan)])
TARGETS = {
    "two logits": (Y, {}, 2),
    "classes": (DIGIT, {"multi_class": "ovr"}, 10),
    "one against one": (DIGIT, {"multi_class": "ovo"}, 10),
    "labels": (MARKS, {}, 3),
    "grades": (DIGIT, {"ordered": True}, 1),
    "groups": (Y, {"within": np.arange(900) // 20}, 1),
    "times": (DIGIT + 1.0, {"event": np.arange(900) % 4 > 0, "weight": 1.0 + Y}, 1),
}


@pytest.mark.parametrize("kind", TARGETS)
def test_every_kind_of_target_is_learnt_and_stored(kind, tmp_path, monkeypatch):
    y, roles, outputs = TARGETS[kind]
    methods = {
        name: NetworkRanker(loss, module=lambda: cnn(outputs), **QUICK)
        for name, loss in (("usual", None), ("pairs", "logistic"))
    }
    study = aucopt.compare((X, y), methods, seeds=[0], folder=tmp_path, histogram=False, **roles)
    assert study.summary()["test_auc"].min() > 0.8
    for name in ("load", "loads", "Unpickler"):
        monkeypatch.delattr(pickle, name)
    stored = aucopt.load_study(tmp_path).model("pairs", module=cnn(outputs))
    monkeypatch.undo()
    scores = study.scores("pairs", part="test")
    rows = scores["row"].unique()
    assert stored.decision_function(X[rows]).ravel() == pytest.approx(scores["score"], abs=1e-4)


def test_images_with_a_test_set(tmp_path, python):
    methods = {
        "cnn": NetworkRanker(module=cnn, **QUICK),
        "flat": "logistic",
        "own": make_pipeline(FunctionTransformer(lambda X: X[:, 0].sum(2)), LogisticRegression()),
    }
    train, test = (
        (torch.tensor(X[rows]), Y[rows, None]) for rows in np.split(np.arange(900), [600])
    )
    study = aucopt.compare(train, methods, test=test, seeds=[0, 1], folder=tmp_path / "s")
    summary = study.summary().set_index("objective")
    scores = study.model("flat").decision_function(X[600:])
    assert summary.test_auc["flat"] == pytest.approx(roc_auc_score(Y[600:], scores))
    assert summary.test["cnn"] == "t-test over seeds and test rows"
    assert study.report().exists()
    fixed = methods | {"cnn": NetworkRanker(module=cnn, random_state=0, **QUICK)}
    assert "one seed of cnn" in aucopt.compare(train, fixed, test=test, seeds=[0, 1]).finding

    live = study.refit("cnn")
    assert live.predict_proba(X[600:])[:, 1].mean() == pytest.approx(Y.mean(), abs=0.05)
    live.save(tmp_path / "net.json")
    with pytest.raises(InputError, match="Give that as module="):
        aucopt.load_model(tmp_path / "net.json").predict(X)
    with pytest.raises(InputError, match="do not fit this module"):
        aucopt.load_model(tmp_path / "net.json", module=cnn(3))
    with pytest.raises(InputError, match=r"takes shape \(n, 1, 8, 8\)"):
        live.predict(X[:, 0])
    np.save(tmp_path / "new.npy", X[:9])
    (tmp_path / "nets.py").write_text("from torch import nn\n" + inspect.getsource(cnn))
    done = python(
        "-m", "aucopt.predict", "net.json", "new.npy", "--module", "nets.cnn", "-o", "s.csv"
    )
    assert done.returncode == 0, done.stderr
    found = pd.read_csv(tmp_path / "s.csv")["probability"]
    assert list(found) == pytest.approx(live.predict_proba(X[:9])[:, 1], abs=1e-4)
    (tmp_path / "net.weights.npz").write_bytes(b"other")
    with pytest.raises(InputError, match="damaged or another model's"):
        aucopt.load_model(tmp_path / "net.json", module=cnn)


def test_a_stored_perceptron_needs_no_module(tmp_path):
    flat = X.reshape(900, -1)
    live = aucopt.compare((flat, Y), ["network"], seeds=[0], folder=tmp_path).model()
    assert aucopt.load_study(tmp_path).model().predict_proba(flat) == pytest.approx(
        live.predict_proba(flat)
    )


def test_early_stopping_uses_the_metric_of_the_study(tmp_path):
    def fitted(**options):
        method = NetworkRanker(module=cnn, **QUICK)
        study = aucopt.compare((X, Y), [method], seeds=[0], folder=tmp_path, version=1, **options)
        return study.runs()["id"].tolist()

    network = (
        aucopt.compare(
            (X, Y),
            [NetworkRanker(module=cnn, **QUICK)],
            seeds=[0],
            split="none",
            metric="average_precision",
        )
        .model()
        .estimator
    )
    held = network.held_out_
    figure = average_precision_score(Y[held], network.decision_function(X[held]))
    assert 1 - min(step["value"] for step in network.trace_) == pytest.approx(figure, abs=1e-3)
    assert fitted() == fitted() != fitted(metric="average_precision")


def test_a_factory_that_hands_out_one_module_is_not_trained():
    shared = cnn()
    before = shared[0].weight.clone()
    network = NetworkRanker(module=lambda: shared, **QUICK).fit(X, Y)
    assert torch.equal(before, shared[0].weight)
    assert len(set(network.decision_function(X[[0] * 131]))) == 1


@pytest.mark.parametrize("metric", [None, "auc", "uno", "recall_at_fpr"])
def test_at_a_horizon_each_loss_stops_by_the_metric_of_the_study(metric):
    methods = {loss: NetworkRanker(loss, module=cnn, **QUICK) for loss in ("cox", "cross_entropy")}
    times, event = DIGIT + 1.0, np.arange(900) % 4 > 0
    study = aucopt.compare(
        (X, times), methods, event=event, horizon=5, metric=metric, split="none", seeds=[0]
    )
    for name in methods:
        network = study.model(name).estimator
        held = network.held_out_
        target = CensoredTarget(times[held], event[held], 5)
        figure = as_metric(metric or "auc_at")(target, network._scores(X[held]), None)
        assert 1 - min(step["value"] for step in network.trace_) == pytest.approx(figure, abs=1e-3)


@pytest.mark.parametrize("kind", TARGETS)
def test_the_device_path_trains_as_the_host_does(kind, monkeypatch):
    y, roles, outputs = TARGETS[kind]
    method = NetworkRanker("logistic", module=lambda: cnn(outputs), **QUICK | {"max_epochs": 1})
    found = []
    for stays in (False, True):
        monkeypatch.setattr(module, "_stays_on_device", lambda scores, stays=stays: stays)
        found.append(aucopt.compare((X, y), [method], seeds=[0], **roles).runs().test_auc[0])
    assert found[0] == pytest.approx(found[1], abs=0.005)
