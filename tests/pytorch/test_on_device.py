"""Every path of `AllPairsLoss` against the pairs written out in double precision."""

import numpy as np
import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import aucopt
from aucopt.losses.tensors import module, on_device
from aucopt.nn import AllPairsLoss

FORMULAS = {
    "logistic": lambda m: -torch.nn.functional.logsigmoid(m),
    # Autograd's slope of a sigmoid is zero where that rounds to 1.
    "sigmoid": lambda m: torch.nn.functional.logsigmoid(-m).exp(),
    "hinge": lambda m: (1 - m).relu(),
    "squared_hinge": lambda m: (1 - m).relu() ** 2,
    "squared": lambda m: (1 - m) ** 2,
}
LOSSES = [*FORMULAS, "auc_margin"]


def written_out(loss, scores, positive, negative, weights):
    margins = scores[positive, None] - scores[negative]
    shares = weights[positive, None] * weights[negative]
    shares = shares / shares.sum()
    if loss != "auc_margin":
        return (shares * FORMULAS[loss](margins)).sum()
    mean = (shares * margins).sum()
    return (shares * (margins - mean) ** 2).sum() + (1 - mean).relu() ** 2


def with_gradient(function, scores):
    scores = scores.detach().requires_grad_()
    value = function(scores)
    return value.detach().cpu().double(), torch.autograd.grad(value, scores)[0].cpu().double()


def assert_within_the_bound(found, right, rounding=0.0):
    assert abs(found[0] - right[0]) <= 1e-4 * right[0] + 1e-12
    assert (found[1] - right[1]).abs().max() <= (1e-4 + rounding) * right[1].abs().max() + 1e-12


def batch(n=100, k=None, seed=0):
    generator = torch.Generator().manual_seed(seed)
    shape = (n,) if k is None else (n, k)
    scores = 2 * torch.randn(shape, generator=generator, dtype=torch.float64)
    weights = torch.rand(n, generator=generator, dtype=torch.float64) * (torch.arange(n) % 7 > 0)
    return scores, torch.rand(shape, generator=generator) < 0.3, weights


@pytest.mark.parametrize("loss", LOSSES)
@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    seed=st.integers(0, 999),
    n_rows=st.integers(2, 400),
    share=st.sampled_from([0, 0.1, 0.5]),
    spread=st.sampled_from([1e-3, 1, 10, 1000]),
    lead=st.sampled_from([0, 3, 30]),
    offset=st.sampled_from([0, 1e4]),
    far=st.lists(st.sampled_from([-1e9, -300, 50, 1e4, 1e9]), max_size=3),
    tied=st.booleans(),
    weighted=st.booleans(),
)
def test_the_stated_bound(
    device, loss, seed, n_rows, share, spread, lead, offset, far, tied, weighted
):
    rng = np.random.default_rng(seed)
    y = torch.tensor(np.append([True, False], rng.random(n_rows - 2) < share))
    scores = torch.tensor(spread * rng.normal(size=n_rows)) + lead * y + offset
    scores[rng.integers(n_rows, size=len(far))] = torch.tensor(far).double()
    scores = (scores.round() if tied else scores).float()
    weights = torch.tensor(rng.lognormal(0, 2 * weighted, n_rows)).float()
    found = with_gradient(
        lambda s: AllPairsLoss(loss)(s, y, weights if weighted else None), scores.to(device)
    )
    right = with_gradient(lambda s: written_out(loss, s, y, ~y, weights.double()), scores.double())
    assert_within_the_bound(found, right)


@pytest.mark.parametrize("loss", FORMULAS)
@pytest.mark.parametrize("device", ["sorting"], indirect=True)
def test_rounding_does_not_grow_with_the_batch(device, loss):
    scores, y, _ = batch(200_000)
    scores = (scores + y).float()
    scores[:3] = torch.tensor([1e3, -1e3, 300])
    found = with_gradient(lambda s: AllPairsLoss(loss)(s, y), scores.to(device))
    right = aucopt.pairwise_loss(y, scores, loss)
    assert_within_the_bound(found, (right.value, torch.tensor(right.gradient)))


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("target", ["labels", "ovr", "ovo"])
def test_many_columns_are_the_mean_over_those_with_a_pair(device, loss, target):
    scores, y, weights = batch(90, 5)
    y = y.double() if target == "labels" else torch.arange(90) ** 2 % 7 % 4
    y[::4] = torch.nan if target == "labels" else -100
    if target == "labels":
        y[:, 1], y[::3, 2] = 0, torch.nan
        sides = [(k, y[:, k] == 1, y[:, k] == 0) for k in (0, 2, 3, 4)]
    elif target == "ovr":
        sides = [(k, y == k, (y != k) & (y >= 0)) for k in range(3)]
    else:
        sides = [(k, y == k, y == j) for k in range(3) for j in range(3) if j != k]

    def mean(s):
        return sum(written_out(loss, s[:, k], *own, weights) for k, *own in sides) / len(sides)

    ours = AllPairsLoss(loss, multi_class="ovo" if target == "ovo" else "ovr")
    found = with_gradient(lambda s: ours(s, y, weights), scores.float().to(device))
    assert_within_the_bound(found, with_gradient(mean, scores.float().double()))


@pytest.mark.parametrize("loss", FORMULAS)
@pytest.mark.parametrize("names", ["", "within", "event", "within event"])
def test_other_pairs_are_those_of_pairwise_loss(device, loss, names):
    scores, event, weights = batch()
    y, given = torch.arange(100) % 5, {"within": torch.arange(100) ** 2 % 11, "event": event}
    given["within"][:2] = torch.tensor([50, 60])  # Groups with no pair.
    given = {name: given[name] for name in names.split()}
    kept = torch.arange(100) % 9 > 0
    labels = torch.where(kept, y, -100)
    found = with_gradient(
        lambda s: AllPairsLoss(loss)(s, labels, weights, **given), scores.to(device)
    )
    right = aucopt.pairwise_loss(y, scores, loss, weights * kept, **given)
    assert_within_the_bound(found, (right.value, torch.tensor(right.gradient)))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("loss", LOSSES)
def test_half_precision_under_autocast(device, loss, dtype):
    scores, y, _ = batch(3000)
    scores, scale = scores.to(dtype), 2.0**12
    with torch.autocast(device.type, dtype):
        found = with_gradient(lambda s: scale * AllPairsLoss(loss)(s, y), scores.to(device))
    ones = torch.ones(3000).double()
    right = with_gradient(lambda s: scale * written_out(loss, s, y, ~y, ones), scores.double())
    assert_within_the_bound(found, right, rounding=torch.finfo(dtype).eps / 2)


@pytest.mark.parametrize("loss", LOSSES)
def test_second_derivatives_in_each_way_that_pytorch_has(device, loss):
    scores, y, weights = batch(50)
    vector = batch(50, seed=1)[0]

    def ours(s):
        return AllPairsLoss(loss)(s.to(device), y, weights).cpu() ** 2

    def plain(s):
        return written_out(loss, s, y, ~y, weights) ** 2

    for derive in (
        lambda f: torch.func.grad(f)(scores),
        lambda f: torch.autograd.functional.hvp(f, scores, vector)[1],
        lambda f: torch.func.jvp(torch.func.grad(f), (scores,), (vector,))[1],
        lambda f: torch.func.grad(lambda s: torch.func.grad(f)(s) @ vector)(scores),
        lambda f: torch.func.hessian(f)(scores),
        lambda f: torch.vmap(torch.func.grad(f))(torch.stack([scores, vector])),
    ):
        right = derive(plain)
        assert (derive(ours) - right).abs().max() <= 1e-4 * right.abs().max()


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("bad", [torch.inf, -torch.inf, torch.nan])
@pytest.mark.parametrize("y", [[1, 0, 0], [0, 1, 0], [0, 0, 0]])
def test_an_overflow_shows_unless_its_row_is_left_out(device, loss, bad, y):
    scores = torch.tensor([0.0, bad, 1.0], device=device)
    for binary in (False, True):
        ours = AllPairsLoss(loss, binary=binary)
        value, gradient = with_gradient(lambda s, f=ours: f(s, torch.tensor(y)), scores)
        assert not value.isfinite()
        assert not gradient.isfinite().all()
        value, gradient = with_gradient(lambda s, f=ours: f(s, torch.tensor([1, -100, 0])), scores)
        assert value > 0
        assert gradient[0] == -gradient[2] < gradient[1] == 0


@pytest.mark.parametrize("label", [-1, 2, 0.5])
@pytest.mark.parametrize("shape", [(4,), (4, 2), "classes", "within"])
def test_a_label_that_is_no_class_never_trains(device, label, shape, monkeypatch):
    y = torch.tensor([0, 1, 1, label])
    given = {"within": torch.zeros(4)} if shape == "within" else {}
    y = torch.stack([y, y], 1) if shape == (4, 2) else y
    scores = torch.randn({"classes": (4, 2), "within": 4}.get(shape, shape), device=device)
    if scores.is_cpu or not module._stays_on_device(scores):
        with pytest.raises(ValueError, match="label"):
            AllPairsLoss(binary=True)(scores, y, **given)
    if module._stays_on_device(scores):  # A GPU cannot raise an error.
        monkeypatch.setattr(on_device, "_raise_unless", lambda sound: sound)
        value, gradient = with_gradient(lambda s: AllPairsLoss(binary=True)(s, y, **given), scores)
        assert value.isnan()
        assert gradient.isnan().any()


@pytest.mark.parametrize("loss", ["auc_margin", "average_precision", "logistic"])
def test_smoothed_labels_raise_on_the_cpu(loss):
    scores, y, _ = batch(20, 3)
    with pytest.raises(ValueError, match="smoothed labels"):
        AllPairsLoss(loss)(scores, 0.9 * y + 0.05)


@pytest.mark.parametrize("ignored", [255, -1, None])
@pytest.mark.parametrize("as_labels", [torch.Tensor.float, torch.Tensor.long, np.float32])
def test_ignore_index_applies_to_any_labels(device, ignored, as_labels):
    scores, y, weights = batch()
    kept = torch.arange(100) % 3 > 0
    labels = torch.where(kept, 1 * y, ignored or -100)
    labels = as_labels(labels.numpy() if as_labels is np.float32 else labels)
    ours = AllPairsLoss(ignore_index=ignored)
    found = with_gradient(lambda s: ours(s, labels, weights), scores.to(device))
    right = with_gradient(
        lambda s: written_out("logistic", s, y & kept, ~y & kept, weights), scores
    )
    assert_within_the_bound(found, right)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("y", [[True] * 3, [0] * 3, [-100] * 3, [torch.nan] * 3])
def test_no_pair_gives_zero(device, loss, y):
    scores = torch.randn(3, device=device)
    value, gradient = with_gradient(lambda s: AllPairsLoss(loss)(s, torch.tensor(y)), scores)
    assert (value, gradient.tolist()) == (0, [0, 0, 0])


def calls(n_rows, device):
    """Arguments of each kind that stays on a device."""
    scores, y, weights = (part.to(device) for part in batch(n_rows, 3))
    scores, codes = scores.float(), torch.arange(n_rows, device=device) % 3
    yield {}, (scores[:, :1], y[:, 0], weights)
    yield {}, (scores, y.float())
    yield {"multi_class": "ovo"}, (scores, codes, weights)


class Largest(TorchDispatchMode):
    cells = 0

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        found = function(*arguments, **options or {})
        sizes = (v.numel() for v in tree_leaves(found) if isinstance(v, torch.Tensor))
        self.cells = max([self.cells, *sizes])
        return found


@pytest.mark.parametrize("loss", LOSSES)
def test_it_reads_nothing_and_its_memory_is_linear(loss):
    """The meta device holds no values, so any read raises."""
    for n_rows in (64, 100_000):
        for options, (scores, *rest) in calls(n_rows, "meta"):
            with Largest() as largest:
                AllPairsLoss(loss, **options)(scores.requires_grad_(), *rest).backward()
            assert scores.grad.is_meta
            assert largest.cells <= 64 * scores.numel()
    if loss != "auc_margin":
        scores, event, weights = (part.to("meta") for part in batch(4096))
        AllPairsLoss(loss)(scores.requires_grad_(), weights, weights, event, event).backward()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("n_rows", [64, 100_000])
def test_it_never_waits_for_a_gpu(loss, n_rows):
    for options, (scores, *rest) in list(calls(n_rows, "cuda")):
        torch.cuda.set_sync_debug_mode("error")
        try:
            AllPairsLoss(loss, **options)(scores.requires_grad_(), *rest).backward()
        finally:
            torch.cuda.set_sync_debug_mode("default")
        assert scores.grad.isfinite().all()


@pytest.mark.parametrize("loss", ["logistic", "squared_hinge", "auc_margin"])
def test_it_compiles_as_one_graph(device, loss):
    """On a CPU the graph is traced and run as it is, since building it takes a minute."""
    backend = "aot_eager" if device.type == "cpu" else "inductor"
    scores, event, weights = (part.to(device) for part in batch(70))
    other = [({}, (scores, weights, weights, event, event))] * (loss == "logistic")
    for options, (scores, *rest) in [*list(calls(70, device))[::2], *other]:
        torch.compiler.reset()
        ours = AllPairsLoss(loss, **options)
        compiled = torch.compile(ours, fullgraph=True, backend=backend)
        found, right = (
            with_gradient(lambda s, f=f, g=rest: f(s, *g), scores) for f in (compiled, ours)
        )
        assert_within_the_bound(found, right)


def test_the_device_path_needs_only_pytorch_and_numpy(python):
    program = """
import sys
sys.modules.update(dict.fromkeys(["msgspec", "hydra", "numba", "sklearn", "pandas"]))
import torch
from aucopt.nn import AllPairsLoss
scores = torch.zeros(5000, device="meta", requires_grad=True)
AllPairsLoss()(scores, scores > 0).backward()
"""
    done = python("-c", program)
    assert done.returncode == 0, done.stderr
