import doctest
from functools import partial

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

import aucopt.nn
from aucopt.nn import AllPairsLoss
from experiments.tutorials.figures import blocks

Y = torch.arange(40) % 3 == 0


def scores(dtype=torch.float64, shape=(40,)):
    values = torch.randn(40, generator=torch.Generator().manual_seed(0))
    return values.to(dtype).reshape(shape).requires_grad_()


@pytest.mark.parametrize("loss", ["logistic", "sigmoid", "squared_hinge", lambda m: np.exp(-m)])
@pytest.mark.parametrize("weights", [None, torch.linspace(0, 2, 40)])
def test_gradcheck(loss, weights):
    assert torch.autograd.gradcheck(lambda s: 3 * AllPairsLoss(loss)(s, Y, weights), [scores()])


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("shape", [(40,), (40, 1)])
def test_it_is_the_mean_over_pairs_in_the_scores_own_type(dtype, shape):
    ours, exact = scores(dtype, shape), scores(dtype).detach().double().requires_grad_()
    value = AllPairsLoss()(ours, Y.float().reshape(shape))
    expected = torch.nn.functional.softplus(exact[~Y] - exact[Y, None]).mean()
    value.backward()
    expected.backward()
    assert (value.dtype, value.shape, ours.grad.dtype, ours.grad.shape) == (dtype, (), dtype, shape)
    torch.testing.assert_close(value, expected.to(dtype))
    torch.testing.assert_close(ours.grad.ravel(), exact.grad.to(dtype))


@pytest.mark.parametrize("label", [0, 1])
def test_one_class_gives_nothing(label):
    batch = scores(torch.float32)
    value = AllPairsLoss()(batch, torch.full((40,), label))
    value.backward()
    assert (value.item(), batch.grad.abs().sum().item()) == (0, 0)


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({}, (scores(shape=(10, 2, 2)), Y[:10]), r"shape \(n,\) or \(n, k\)"),
        ({}, (scores(shape=(20, 2)), Y), r"y must have shape \(20,\) or \(20, 2\)"),
        ({}, (scores(shape=(20, 2)), Y[:20], None, Y[:20]), "within and event need one score"),
        ({"loss": "auc_margin"}, (scores(), Y, None, Y), "a loss on margins"),
        ({"multi_class": "ovo"}, (scores(), Y), "multi_class needs"),
        ({"binary": True}, (scores(shape=(10, 4)), Y[:10]), "of 4 classes"),
        ({"margin": 1}, (), "margin applies"),
        ({"loss": "hing"}, (), "'auc_margin'"),
    ],
)
def test_bad_batches(options, arguments, message):
    with pytest.raises(ValueError, match=message):
        AllPairsLoss(**options)(*arguments)


def test_the_measures_take_tensors():
    given = scores(torch.bfloat16, (40, 1))
    right = roc_auc_score(Y, given.detach().float())
    assert aucopt.roc_auc(Y, given) == pytest.approx(right)
    assert aucopt.concordance(Y[:, None], scores=given).value == pytest.approx(right)


def test_the_docstrings_and_the_tutorial(root, tmp_path, monkeypatch):
    runner, scope = doctest.DocTestRunner(), {"np": np, "roc_auc": aucopt.roc_auc}
    for item in (AllPairsLoss, aucopt.NetworkRanker):
        names = scope | {item.__name__: item}
        found = runner.run(doctest.DocTestParser().get_doctest(item.__doc__, names, "", None, 0))
        assert found.attempted and not found.failed
    monkeypatch.chdir(tmp_path)
    exec(blocks(root / "docs/networks.md", "python"), names := {})
    for study in (names["study"], names["published"], names["elsewhere"]):
        assert study.summary().test_auc.min() > 0.93
        assert set(study.summary().test.dropna()) == {"t-test over seeds and test rows"}
    assert names["probabilities"].shape == (797, 2)


@pytest.mark.parametrize("loss", ["logistic", "sigmoid", "squared_hinge", "squared"])
def test_second_derivatives_are_right_and_third_ones_refused(loss):
    def value(s):
        return AllPairsLoss(loss)(s, Y, torch.linspace(0, 2, 40)) ** 2

    assert torch.autograd.gradgradcheck(value, [scores()])
    with pytest.raises(RuntimeError, match="two derivatives"):
        torch.autograd.functional.hessian(value, scores(), create_graph=True).sum().backward()


def test_a_weight_that_is_learnt_is_refused():
    with pytest.raises(ValueError, match="no gradient"):
        AllPairsLoss()(scores(), Y, torch.ones(40, requires_grad=True))


def test_a_compiled_step_as_the_first_thing_that_a_process_does(python):
    program = """
import torch
from aucopt.nn import AllPairsLoss
s, y, loss = torch.linspace(-1, 1, 64).requires_grad_(), torch.arange(64) % 2, AllPairsLoss("hinge")
compiled, eager = torch.compile(lambda s: loss(2 * s, y), backend="eager")(s), loss(2 * s, y)
assert torch.equal(compiled, eager)
assert torch.equal(*(torch.autograd.grad(value, s)[0] for value in (compiled, eager)))
"""
    done = python("-c", program)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("loss", ["logistic", "sigmoid", "squared_hinge"])
@pytest.mark.parametrize(
    "given", [{}, {"within": [0, 1, 2]}, {"event": [1, 0, 1], "within": ["a", "b", "a"]}]
)
def test_any_pairs_pass_gradcheck(loss, given):
    y, scores = (
        torch.arange(15) % 4,
        torch.randn(15, dtype=torch.float64, generator=torch.manual_seed(0)),
    )
    given = {name: values * 5 for name, values in given.items()}
    function = partial(AllPairsLoss(loss), y=y, **given)
    assert function(scores).item() == pytest.approx(
        aucopt.pairwise_loss(y, scores, loss, **given).value
    )
    assert torch.autograd.gradcheck(function, scores.requires_grad_())
    assert torch.autograd.gradgradcheck(function, scores)


@pytest.mark.parametrize("given", [{"within": torch.arange(4)}, {"event": torch.zeros(4)}])
def test_a_batch_with_no_pair_gives_zero(given):
    scores = torch.randn(4, requires_grad=True)
    loss = AllPairsLoss()(scores, torch.arange(4), **given)
    loss.backward()
    assert (loss.item(), scores.grad.tolist()) == (0, [0] * 4)


@pytest.mark.parametrize("spread", [0.01, 3, 40])
def test_the_quick_path_for_small_batches_is_the_same_sum(spread):
    scores = spread * torch.randn(200, dtype=torch.float64, generator=torch.manual_seed(0))
    y = torch.arange(200) % 3 == 0
    expected = torch.nn.functional.softplus(
        scores.requires_grad_()[~y] - scores[y, None], threshold=50
    ).mean()
    found = AllPairsLoss()(scores, y)
    assert found.item() == pytest.approx(expected.item(), rel=1e-10)
    assert torch.allclose(
        *(torch.autograd.grad(v, scores)[0] for v in (found, expected)), atol=1e-12
    )
