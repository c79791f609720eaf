"""A user's module trains as it would in their own loop, or is refused with the cause."""

from contextlib import nullcontext
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import roc_auc_score
from torch import nn

import aucopt
from aucopt import NetworkRanker
from aucopt.core.errors import InputError
from aucopt.estimators.networks.batches import batches
from aucopt.pairs.target import BinaryTarget, OrderedTarget

pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
    pytest.mark.filterwarnings("ignore:.*weight_norm:FutureWarning"),
]

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 4))
Y = 2 * X[:, 0] + RNG.normal(size=200) > 0
QUICK = {"max_epochs": 3, "batch_size": 32, "learning_rate": 0.1, "random_state": 0}


def scores(module, rows=X, y=Y, **settings):
    return NetworkRanker(module=module, **QUICK | settings).fit(rows, y).decision_function(rows)


def wrong_start():
    layer = nn.Linear(4, 1)
    nn.init.constant_(layer.weight, -0.1)
    return layer


def wrapped(wrap):
    module = wrong_start()
    module.forward = wrap(module.forward)
    return module


class EndsIn(nn.Module):
    def __init__(self, last, outputs=1, bias=True):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 8), nn.Sigmoid(), nn.Linear(8, outputs, bias=bias))
        self.last = last

    def forward(self, batch):
        return self.last(self.body(batch))


@pytest.mark.parametrize(
    "module",
    [
        lambda: EndsIn(nn.Sigmoid()),
        lambda: EndsIn(lambda logits: 1 / (1 + (-logits).exp()), bias=False),
        lambda: EndsIn(lambda logits: logits.softmax(1)[:, 1], 2),
        lambda: EndsIn(nn.Softmax(1), 2),
        lambda: EndsIn(nn.LogSoftmax(1)),
        lambda: EndsIn(nn.Softmax(1)),
        lambda: EndsIn(torch.tanh),
        lambda: EndsIn(torch.relu),
        lambda: torch.compile(EndsIn(torch.sigmoid), backend="eager"),
    ],
)
def test_outputs_that_are_no_logits_are_refused(module):
    with pytest.raises(InputError, match="must return logits"):
        scores(module)


@pytest.mark.parametrize(
    "module",
    [
        lambda: EndsIn(nn.Identity(), bias=False),
        lambda: EndsIn(nn.LogSoftmax(1), 2),
        lambda: nn.Sequential(nn.LazyLinear(8), nn.LazyBatchNorm1d(), nn.LazyLinear(1)),
        lambda: nn.Sequential(nn.utils.weight_norm(nn.Linear(4, 8)), nn.Linear(8, 1)),
        lambda: nn.Sequential(nn.Linear(4, 8), nn.utils.spectral_norm(nn.Linear(8, 1))),
    ],
)
def test_sound_modules_learn_and_are_stored(module, tmp_path):
    method = NetworkRanker(module=module, **QUICK)
    study = aucopt.compare((X, Y), [method], seeds=[0], folder=tmp_path, histogram=False)
    assert study.summary().test_auc.item() > 0.85
    stored = aucopt.load_study(tmp_path).model(module=module)
    assert stored.decision_function(X) == pytest.approx(study.model().decision_function(X))


@pytest.mark.parametrize(
    ("module", "around"),
    [
        (lambda: wrapped(torch.autocast("cpu", enabled=False)), nullcontext),
        (lambda: wrapped(lambda forward: torch.compile(forward, backend="eager")), nullcontext),
        (lambda: wrapped(lambda forward: lambda batch: forward(batch).squeeze()), nullcontext),
        (wrong_start, lambda: torch.autocast("cpu", torch.bfloat16)),
        (wrong_start, torch.inference_mode),
    ],
)
def test_wrappers_change_nothing(module, around):
    with around():
        found = scores(module)
    assert np.array_equal(found, scores(wrong_start))
    assert roc_auc_score(Y, found) > 0.85


def test_a_modules_own_autocast_sees_each_step():
    found = scores(lambda: wrapped(torch.autocast("cpu", torch.bfloat16)))
    assert np.corrcoef(found, scores(wrong_start))[0, 1] > 0.999


def test_shared_weights_are_copied_or_refused():
    backbone, table = nn.utils.weight_norm(nn.Linear(4, 4)), torch.ones(1, 4)
    before = backbone.weight_v.clone()

    def with_table():
        layer = wrong_start()
        layer.weight = nn.Parameter(table)
        return layer

    for module in (lambda: nn.Sequential(backbone, wrong_start()), with_table):
        assert roc_auc_score(Y, scores(module)) > 0.85
    assert torch.equal(backbone.weight_v, before) and (table == 1).all()
    shared = wrapped(torch.autocast("cpu", enabled=False))
    with pytest.raises(InputError, match="would still run the original"):
        scores(lambda: shared)


def test_a_module_that_ignores_its_rows_has_not_converged():
    with pytest.warns(UserWarning, match="all held-out rows the same score"):
        ranker = NetworkRanker(module=lambda: EndsIn(nn.LayerNorm(1)), **QUICK).fit(X, Y)
    assert not ranker.converged_


def test_a_module_without_a_gradient_is_refused():
    with pytest.raises(InputError, match="No gradient reaches"):
        scores(lambda: wrapped(torch.no_grad()))


class Tokens(nn.Module):
    """Its score is the sum of its tokens' numbers in a table."""

    def __init__(self, lookup=torch.Tensor.long, dtype=torch.float32):
        super().__init__()
        self.table, self.lookup = nn.Embedding(1100, 1, dtype=dtype), lookup
        nn.init.zeros_(self.table.weight)

    def forward(self, batch):
        return self.table(self.lookup(batch)).sum(1)


@pytest.mark.parametrize("features", [None, "raw"])
@pytest.mark.parametrize(
    ("module", "first"),
    [
        (lambda: Tokens(lambda batch: batch), 1001),
        (lambda: Tokens(lambda batch: batch.long().clamp(min=0), torch.bfloat16), 1001),
        (lambda: Tokens(lambda batch: batch.long() % 1000), 2**25),
    ],
)
def test_token_numbers_arrive_as_they_are_and_their_model_is_stored(
    module, first, features, tmp_path
):
    tokens = np.column_stack([first + Y, np.arange(200) % 3])
    method = NetworkRanker(module=module, **QUICK)
    options = {"features": features, "folder": tmp_path, "histogram": False, "independent": True}
    study = aucopt.compare((tokens, Y), [method], seeds=[0], **options)
    stored = aucopt.load_study(tmp_path).model(module=module)
    assert study.summary().test_auc.item() > 0.99
    assert stored.estimator.table.weight[first % 1000 if first > 1100 else first] < 0
    assert stored.decision_function(tokens) == pytest.approx(
        study.model().decision_function(tokens)
    )


def test_only_a_module_that_looks_up_columns_gets_them_raw():
    frame = pd.DataFrame({"amount": X[:, 0], "code": np.arange(200) % 7})
    by_code = NetworkRanker(module=lambda: Tokens(lambda batch: batch[:, 1:].long()))
    by_place = NetworkRanker(module=lambda: Tokens(lambda batch: torch.arange(2)[None]))
    assert by_code.wants_raw_columns(frame)
    assert not by_place.wants_raw_columns(frame)
    assert not NetworkRanker(module=wrong_start).wants_raw_columns(frame)
    with pytest.raises(InputError, match='features="raw"'):
        scores(Tokens)


def test_a_raw_sparse_model_is_stored(tmp_path):
    rows = sparse.csr_matrix(X)
    options = {"features": "raw", "folder": tmp_path, "histogram": False}
    study = aucopt.compare((rows, Y), [NetworkRanker(**QUICK)], seeds=[0], **options)
    stored = aucopt.load_study(tmp_path).model()
    assert stored.decision_function(rows) == pytest.approx(study.model().decision_function(rows))


def test_transposed_images_fit_as_their_copy_does():
    class Views(nn.Module):
        def __init__(self):
            super().__init__()
            self.filters, self.last = nn.Conv2d(3, 2, 3), nn.Linear(8, 1)

        def forward(self, batch):
            return self.last(self.filters(batch).view(len(batch), -1))

    images = RNG.normal(size=(200, 4, 4, 3)).astype("f4").transpose(0, 3, 1, 2)
    assert np.array_equal(scores(Views, images), scores(Views, images.copy()))


def test_tiny_batches_and_single_rows():
    def module():
        return nn.Sequential(nn.BatchNorm1d(4), EndsIn(torch.squeeze, 3))

    ranker = NetworkRanker(module=module, batch_size=2, max_epochs=1)
    ranker.fit(X[:39], np.arange(39) % 3)
    assert ranker.decision_function(X[:1]) == pytest.approx(ranker.decision_function(X)[:1])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(3, 40), st.integers(1, 20), st.integers(2, 5), st.booleans())
def test_no_batch_has_one_row_and_every_row_comes_once(n_rows, n_positive, size, is_ordered):
    rows, y = np.arange(n_rows), np.arange(n_rows) < min(n_positive, n_rows - 1)
    target = OrderedTarget(1.0 * rows) if is_ordered else BinaryTarget(y)
    dealt = batches(target, rows, size, None, np.random.default_rng(0))
    assert min(map(len, dealt)) >= 2
    assert sorted(np.concatenate(dealt)) == list(rows)


def test_a_fit_on_the_cpu_leaves_cuda_alone():
    starts = mock.Mock(side_effect=RuntimeError("The driver is too old."))
    names = ("get_rng_state", "manual_seed_all", "init")
    with mock.patch.multiple(torch.cuda, device_count=lambda: 1, **dict.fromkeys(names, starts)):
        assert NetworkRanker(device="cpu", **QUICK).fit(X, Y).device_ == "cpu"


class Table(nn.Module):
    """It looks up tokens from 0 to 5 without an embedding."""

    def __init__(self, lookup):
        super().__init__()
        self.table, self.lookup = nn.Parameter(torch.zeros(6)), lookup

    def forward(self, batch):
        return self.lookup(self.table, batch).sum(1)


LOOKUPS = [
    lambda table, batch: table[batch.long()],
    lambda table, batch: table[batch],
    lambda table, batch: nn.functional.one_hot(batch.to(torch.int64), 6).float() @ table,
    lambda table, batch: nn.functional.embedding(batch, table[:, None])[..., 0],
]
TOKENS = pd.DataFrame({"first": 4 + Y, "second": np.arange(200) % 3})


@pytest.mark.parametrize("lookup", LOOKUPS)
def test_any_lookup_gets_raw_tokens_and_names_one_that_it_lacks(lookup):
    def module():
        return Table(lookup)

    ranker = NetworkRanker(module=module, **QUICK)
    assert ranker.wants_raw_columns(TOKENS) and ranker.wants_raw_columns(TOKENS + 9)
    with pytest.raises(InputError, match="empty cells in 'first'"):
        ranker.wants_raw_columns(TOKENS.assign(first=TOKENS["first"].where(Y)))
    with pytest.raises(InputError, match="text in 'second'"):
        ranker.wants_raw_columns(TOKENS.assign(second=pd.Categorical(["a", "b"] * 100)))
    late = TOKENS.to_numpy(copy=True)
    late[-1] = 6
    for tokens in (TOKENS + 1, late):
        with pytest.raises(InputError, match=r"look up numbers from \d to 6"):
            scores(module, tokens)
    with pytest.raises(InputError, match="missing token a number"):
        scores(module, TOKENS.where(TOKENS > 0))


def test_tokens_that_are_categories_arrive_as_their_numbers():
    method = NetworkRanker(
        module=lambda: torch.compile(Table(LOOKUPS[0]), backend="eager"), **QUICK
    )
    options = {"target": "y", "seeds": [0], "independent": True}
    as_numbers, as_categories = (
        aucopt.compare(frame.assign(y=Y), [method], **options).model().decision_function(frame)
        for frame in (TOKENS, TOKENS.astype("category"))
    )
    assert np.array_equal(as_numbers, as_categories) and roc_auc_score(Y, as_numbers) == 1


def test_a_module_that_routes_by_its_largest_column_reads_no_tokens():
    routes = NetworkRanker(module=lambda: Table(lambda table, batch: table[batch.argmax(1), None]))
    assert not routes.wants_raw_columns(TOKENS.assign(second=9 * TOKENS["second"]))
