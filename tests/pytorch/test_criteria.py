"""A user's PyTorch criterion as a network's loss, with their optimiser and a warm-up."""

import copy
import json
import sys
from types import ModuleType

import numpy as np
import pytest
import torch
from libauc.losses import APLoss, AUCMLoss
from libauc.optimizers import PESG
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from torch import nn
from torch.nn import functional

import aucopt
from aucopt import MarginLoss, NetworkRanker
from aucopt.config.describing import described
from aucopt.config.reuse import libraries_behind
from aucopt.config.sources import source_hash
from aucopt.core.errors import InputError
from aucopt.core.importing import LOCATED
from aucopt.estimators.networks.batches import batches
from aucopt.nn import AllPairsLoss
from aucopt.pairs.many import AgainstTheRest, ManyLabels

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 4)).astype("f4")
Y = X[:, 0] + RNG.normal(size=200) > 1
WEIGHTS = RNG.uniform(0.5, 2, 200)
MARKS = 1.0 * (X[:, :3] > 0.5)
QUICK = {"max_epochs": 2, "batch_size": 40, "random_state": 0}


class Focal(nn.Module):
    """It has an argument, a value that is derived from it, and a parameter to learn."""

    def __init__(self, gamma=2.0, scale=1.0):
        super().__init__()
        self.gamma, self.scale, self.power = gamma, scale, gamma / 2
        self.shift = nn.Parameter(torch.zeros(()))

    def forward(self, logits, y):
        losses = functional.binary_cross_entropy_with_logits(
            self.scale * logits + self.shift, y, reduction="none"
        )
        return (losses * (1 + losses) ** self.power).mean()


class Weighted(Focal):
    batches = ()

    def forward(self, logits, y, sample_weight, index):
        self.batches += (index,)
        return functional.binary_cross_entropy_with_logits(logits + self.shift, y, sample_weight)


def linear():
    layer = nn.Linear(4, 1)
    nn.init.constant_(layer.weight, -0.1)
    nn.init.zeros_(layer.bias)
    return layer


def sgd(module, loss, rate):
    return torch.optim.SGD([*module.parameters(), *loss.parameters()], rate, momentum=0.5)


@pytest.mark.parametrize("optimizer", [None, sgd])
def test_a_mix_with_a_criterion_trains_as_a_plain_loop_does(optimizer):
    criterion = Weighted()
    settings = QUICK | {"module": linear, "optimizer": optimizer, "learning_rate": 0.1}
    ours = NetworkRanker({criterion: 2, "squared": 0.5}, **settings).fit(X, Y, WEIGHTS)
    assert criterion.shift == 0

    module, own = linear(), copy.deepcopy(criterion)
    adamw = torch.optim.AdamW([*module.parameters(), own.shift], 0.1, weight_decay=0.01)
    optimiser = sgd(module, own, 0.1) if optimizer else adamw
    for rows in ours.criteria_[0].batches:
        y, w = torch.tensor(Y)[rows], torch.tensor(WEIGHTS).float()[rows]
        logits = module(torch.tensor(X)[rows])[:, 0]
        shares = w[y, None] * w[~y]
        pairs = (shares * (1 - logits[y, None] + logits[~y]) ** 2).sum() / shares.sum()
        optimiser.zero_grad()
        (2 * own(logits, y.float(), w, rows) + pairs / 2).backward()
        optimiser.step()
    torch.testing.assert_close(ours.module_.weight, module.weight)
    torch.testing.assert_close(ours.criteria_[0].shift, own.shift)
    assert own.shift != 0


class Notes(nn.Module):
    takes_missing_labels = True

    def forward(self, logits, y, sample_weight=None, within=None, event=None, index=None):
        Notes.last = logits, y, {"weights": sample_weight, "within": within, "event": event}, index
        return logits.square().mean()


GROUPS, TIMES = np.arange(200) // 10, np.exp(X[:, 1])


@pytest.mark.parametrize(
    ("y", "given", "outputs", "width", "dtype"),
    [
        (Y, {}, 1, (), torch.float32),
        (Y, {}, 2, (2,), torch.int64),
        (Y, {"within": GROUPS}, 1, (), torch.float32),
        (np.arange(200) % 3, {}, 3, (3,), torch.int64),
        (np.where(X[:, 1:] > 1, np.nan, MARKS), {}, 3, (3,), torch.float32),
        (100 * TIMES, {"ordered": True}, 1, (), torch.float32),
        (TIMES, {"event": Y}, 1, (), torch.float32),
    ],
)
def test_a_criterion_is_given_what_the_docs_say(y, given, outputs, width, dtype):
    NetworkRanker(Notes(), module=lambda: nn.Linear(4, outputs), **QUICK).fit(X, y, **given)
    logits, seen, extras, rows = Notes.last
    assert (logits.shape[1:], logits.dtype, seen.dtype) == (width, torch.float32, dtype)
    np.testing.assert_allclose(seen, y[rows], rtol=1e-6)
    for name, values in extras.items():
        assert (values is None) if name not in given else np.array_equal(values, given[name][rows])


@pytest.mark.parametrize(
    ("y", "roles", "lacks"),
    [
        (Y, {"weight": WEIGHTS}, "sample_weight"),
        (MARKS, {"weight": WEIGHTS}, "sample_weight"),
        (Y, {"within": GROUPS}, "within"),
        (TIMES, {"event": Y}, "event"),
        (TIMES, {"event": Y, "horizon": 1}, "sample_weight"),
    ],
)
def test_a_study_refuses_a_criterion_that_would_ignore_a_role(y, roles, lacks):
    method = NetworkRanker({"logistic": 1, AUCMLoss(): 1})  # Its **kwargs would swallow anything.
    with pytest.raises(InputError, match=f"criterion AUCMLoss, whose forward takes no {lacks}"):
        aucopt.compare((X, y), [method], seeds=[0], progress=False, **roles)


class Detached(nn.Module):
    def forward(self, logits, y):
        return logits.detach().mean()


class Diverges(nn.Module):
    def forward(self, logits, y):
        return logits.mean() / (y > 1).sum()


def wrapped_focal():
    criterion = Focal()
    criterion.forward = torch.autocast("cpu", enabled=False)(criterion.forward)
    return criterion


@pytest.mark.parametrize(
    ("settings", "given", "message"),
    [
        ({"loss": Focal()}, (Y, WEIGHTS), "Focal, whose forward takes no sample_weight"),
        ({"loss": Focal()}, (np.where(X[:, 1:] > 1, np.nan, MARKS),), "Focal, and some training"),
        ({"loss": nn.BCEWithLogitsLoss(reduction="none")}, (Y,), "must return one number"),
        ({"loss": nn.CrossEntropyLoss()}, (Y,), "needs a logit for each class"),
        ({"loss": nn.MultiLabelMarginLoss()}, (Y,), "MultiLabelMarginLoss failed on logits"),
        ({"loss": {"logistic": 1, Detached(): 1}}, (Y,), "Detached gave no gradient"),
        ({"loss": Diverges()}, (Y,), "Diverges, the weights became NaN"),
        ({"loss": wrapped_focal()}, (Y,), "copy of the criterion Focal"),
        ({"loss": functional.mse_loss}, (Y,), "forward of a torch.nn.Module"),
        (
            {"loss": Focal(), "optimizer": lambda m, _, rate: torch.optim.SGD(m.parameters())},
            (Y,),
            "does not train the parameters of the criterion Focal",
        ),
    ],
)
def test_a_criterion_that_cannot_train_is_named(settings, given, message):
    with pytest.raises(InputError, match=message):
        NetworkRanker(**settings, **QUICK).fit(X, *given)


@pytest.mark.parametrize("loss", ["logistic", "auc_margin"])
@pytest.mark.parametrize("y", [Y, np.arange(200) % 3])
def test_our_own_criterion_trains_as_its_name_does(loss, y):
    by_name, by_module = (
        NetworkRanker(each, **QUICK).fit(X, y, WEIGHTS).decision_function(X)
        for each in (loss, AllPairsLoss(loss))
    )
    assert np.array_equal(by_name, by_module)


def test_other_criteria_and_optimisers_train():
    def lbfgs(module, loss, rate):
        return torch.optim.LBFGS(module.parameters(), max_iter=3)

    for settings in (
        {"loss": APLoss(len(X)), "positives_per_batch": 8},
        {"loss": torch.compile(Focal(), backend="eager")},
        {"loss": "torch.nn.BCEWithLogitsLoss", "optimizer": lbfgs},
    ):
        ranker = NetworkRanker(module=linear, learning_rate=0.1, **settings, **QUICK).fit(X, Y)
        assert roc_auc_score(Y, ranker.decision_function(X)) > 0.75


def test_every_loss_leaves_the_warm_up_with_the_same_weights():
    starts = []

    def noting(module, loss, rate):
        starts.append(copy.deepcopy(module))
        return sgd(module, loss, rate)

    shared = QUICK | {"module": lambda: nn.Sequential(nn.Dropout(0.1), linear())}
    for own in ({"loss": Focal(), "learning_rate": 0.3}, {"class_weight": "balanced"}):
        NetworkRanker(optimizer=noting, warm_up=2, **own, **shared).fit(X, Y)
    plain = NetworkRanker(**shared).fit(X, Y).module_
    assert torch.equal(starts[0][1].weight, starts[1][1].weight)
    assert torch.equal(starts[0][1].weight, plain[1].weight)


class AUCMOnLogits(AUCMLoss):
    def forward(self, logits, y):
        return super().forward(logits.sigmoid(), y)


def test_libaucs_recipe_reaches_the_auc_of_libaucs_own_loop():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(4000, 6)).astype("f4")
    y = rows[:, 0] * rows[:, 1] + rows[:, 2] + 0.5 * rng.normal(size=4000) > 1.8
    train, test = (rows[:1500], y[:1500]), (rows[1500:], y[1500:])

    def net():
        return nn.Sequential(nn.Linear(6, 32), nn.ReLU(), nn.Linear(32, 1))

    def pesg(module, loss, rate):
        return PESG(module.parameters(), loss_fn=loss, lr=rate)

    torch.manual_seed(0)
    module, loss = net(), AUCMLoss()
    inputs, labels = torch.tensor(train[0]), torch.tensor(train[1]).float()
    positives, negatives = np.flatnonzero(train[1]), np.flatnonzero(~train[1])
    optimiser = pesg(module, loss, 0.3)
    for _ in range(15):
        for part in np.array_split(rng.permutation(negatives), len(negatives) // 48):
            batch = np.append(part, rng.choice(positives, 16))  # Its sampler needs torchvision.
            optimiser.zero_grad()
            loss(module(inputs[batch]).sigmoid(), labels[batch]).backward()
            optimiser.step()
    theirs = roc_auc_score(test[1], module(torch.tensor(test[0])).detach())

    settings = {"positives_per_batch": 16, "batch_size": 64, "max_epochs": 19, "module": net}
    method = NetworkRanker(AUCMOnLogits(), optimizer=pesg, learning_rate=0.3, **settings)
    study = aucopt.compare(train, [method], test=test, seeds=[0], progress=False)
    assert theirs > 0.9
    assert study.summary().test_auc.item() == pytest.approx(theirs, abs=0.015)


@pytest.mark.parametrize("kind", ["labels", "classes"])
@pytest.mark.parametrize("n_positive", [3, 10])
def test_each_class_or_label_gets_its_positives(kind, n_positive):
    rng = np.random.default_rng(0)
    codes = rng.choice(6, 600, p=[0.9, 0.02, 0.02, 0.02, 0.02, 0.02])
    has = codes[:, None] == np.arange(7)  # The last class or label has no positive.
    marks = np.where(rng.random(has.shape) < 0.1, -1, has).astype(np.int8)
    target = ManyLabels(marks) if kind == "labels" else AgainstTheRest(codes, 7)
    has, rows = marks == 1 if kind == "labels" else has, np.arange(100, 600)
    dealt = batches(target, rows, 40, n_positive, rng)
    is_served = np.array([has[batch, :6].sum(0) >= n_positive for batch in dealt])
    assert set(np.concatenate(dealt)) == set(rows)
    assert max(map(len, dealt)) <= 40
    assert is_served.sum(1).min() >= (6 if n_positive == 3 else 2)
    assert is_served.sum(0).min() >= len(dealt) // 3


def test_a_grid_remakes_a_criterion_alone_or_in_a_mix():
    given = Focal(scale=3.0)
    alone = clone(NetworkRanker(given)).set_params(loss__gamma=6.0).loss
    assert (alone.power, alone.scale, given.power) == (3, 3, 1)
    formula = MarginLoss(lambda margins, width: np.exp(-margins / width), width=1.0)
    mix = NetworkRanker({given: 1, formula: 2}).set_params(loss__gamma=6.0, loss__width=4.0).loss
    criterion, formula = mix
    assert (criterion.power, formula.parameters, mix[formula]) == (3, {"width": 4}, 2)
    assert NetworkRanker(AUCMLoss()).set_params(loss__margin=0.5).loss.margin == 0.5
    with pytest.raises(InputError, match="do not show how it was made"):
        NetworkRanker(AUCMLoss(imratio=0.1)).set_params(loss__margin=0.5)
    with pytest.raises(InputError, match="loss__gamma"):
        NetworkRanker(given).set_params(loss__gama=1)
    study = aucopt.compare(
        (X, Y),
        {"focal": NetworkRanker({given: 1, "logistic": 1}, **QUICK)},
        tune=True,
        tuning={"folds": 2},
        grids={"focal": {"loss__gamma": [4.0, 6.0]}},
        seeds=[0],
        progress=False,
    )
    assert study.model().estimator.criteria_[0].power in (2, 3)


@pytest.mark.parametrize("place", [lambda loss: loss, lambda loss: {"logistic": 1, loss: 1}])
@pytest.mark.parametrize(
    "make", [Focal, AUCMLoss, lambda value: nn.BCEWithLogitsLoss(pos_weight=torch.tensor(value))]
)
def test_criteria_are_told_apart_by_their_values_and_not_their_addresses(make, place):
    rankers = [NetworkRanker(place(make(value))) for value in (1.0, 1.0, 2.0)]
    first, again, other = ((described(each), source_hash(each)) for each in rankers)
    assert first == again != other
    assert first[1] is not None
    assert libraries_behind(rankers[0]) is None


CRITERION = """
import torch

class Scaled(torch.nn.Module):
    def __init__(self, gamma=1.0):
        super().__init__()
        self.gamma, self.shift = gamma, torch.nn.Parameter(torch.zeros(1))

    def forward(self, logits, y):
        logits = self.gamma * logits + self.shift
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, y)

def sgd(module, loss, rate):
    return torch.optim.SGD([*module.parameters(), *loss.parameters()], 10 * rate)
"""


def test_a_sweep_over_a_criterion(python, tmp_path):
    folder = tmp_path / "conf/objective"
    folder.mkdir(parents=True)
    (tmp_path / "mine.py").write_text(CRITERION)
    head = "defaults: [network, _self_]\noptimizer: mine.sgd\nwarm_up: 1\nloss: "
    (folder / "alone.yaml").write_text(head + "{_target_: mine.Scaled, gamma: 1.0}")
    (folder / "mix.yaml").write_text(
        head + "[[logistic, 1], [{_target_: mine.Scaled}, 0.5]]\nloss__gamma: 1.0"
    )
    words = "--config-dir conf -m objective=network,alone,mix objective.loss.gamma=1,2 seed=0"
    words += " objective.loss__gamma=3 objective.max_epochs=1 dataset=iris study=s histogram=false"
    done = python("-m", "aucopt.run", *words.split())
    assert done.returncode == 0, done.stdout + done.stderr
    records = [json.loads(path.read_text()) for path in tmp_path.rglob("run.json")]
    assert sorted(each["objective"] for each in records) == ["alone", "alone", "mix", "network"]
    assert {each["solver"]["device"] for each in records} <= {"cpu", "cuda"}


@pytest.mark.parametrize("loss", ["edited.Scaled", {"logistic": 1, "edited.Scaled": 1}])
def test_an_edit_to_a_criterion_changes_its_hash(loss, monkeypatch):
    hashes = []
    for code in (CRITERION, CRITERION, CRITERION.replace("+ self", "- self")):
        exec(code, names := {"__name__": "edited"})
        monkeypatch.setitem(LOCATED, "edited.Scaled", names["Scaled"])
        monkeypatch.setitem(sys.modules, "edited", ModuleType("edited"))
        hashes.append(source_hash({"loss": loss}))
    assert hashes[0] == hashes[1] != hashes[2]


@pytest.mark.parametrize(
    "loss", [Focal(), nn.BCEWithLogitsLoss, AllPairsLoss(), lambda m: functional.softplus(-m)]
)
def test_models_that_take_no_criterion_name_the_one_that_does(loss):
    for use in (
        lambda: aucopt.PairwiseRanker(loss).fit(X, Y),
        lambda: aucopt.boosting_objective(loss),
        lambda: aucopt.pairwise_loss(Y, X[:, 0], loss),
    ):
        with pytest.raises(InputError, match="NetworkRanker"):
            use()


@pytest.mark.parametrize(
    ("loss", "y", "marker", "given"),
    [
        (nn.CrossEntropyLoss(), np.arange(200) % 3, -100, {}),
        (None, 1.0 * Y, -100, {"sample_weight": WEIGHTS, "within": GROUPS}),
        (AllPairsLoss(ignore_index=-1), 1 * Y, -1, {}),
        (AllPairsLoss(ignore_index=255), np.arange(200) % 5, 255, {"ordered": True}),
    ],
)
def test_rows_with_an_unknown_label_are_left_out(loss, y, marker, given):
    known = np.arange(200) % 7 > 0
    marked = NetworkRanker(loss, **QUICK).fit(X, np.where(known, y, marker), **given)
    given = {name: value if value is True else value[known] for name, value in given.items()}
    without = NetworkRanker(loss, **QUICK).fit(X[known], y[known], **given)
    assert np.array_equal(marked.predict(X), without.predict(X))
    assert np.array_equal(marked.decision_function(X), without.decision_function(X))


def test_other_places_of_an_unknown_label():
    by_nan, by_marker = (
        NetworkRanker(**QUICK).fit(X, np.where(X[:, 1:] > 1, marker, MARKS)).decision_function(X)
        for marker in (np.nan, -100)
    )
    assert np.array_equal(by_nan, by_marker)
    with pytest.raises(InputError, match="seems to mean that a row's label is unknown"):
        NetworkRanker(**QUICK).fit(X, np.where(Y, -100, TIMES), ordered=True)
    with pytest.raises(InputError, match="ignore_index, 1, is also the number of a class"):
        NetworkRanker(nn.CrossEntropyLoss(ignore_index=1)).fit(X, 1 + np.arange(200) % 4)


class Calls(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, logits, y):
        return self.function(logits, y)


def fitted_scores(loss, y, outputs, last=nn.Identity):
    def module():
        return nn.Sequential(nn.Linear(4, outputs), last())

    settings = QUICK | {"module": module, "learning_rate": 0.1, "start_at_base_rate": False}
    return NetworkRanker(loss, **settings).fit(X, y).decision_function(X)


class Difference(nn.Module):
    def forward(self, logits):
        return logits[:, 1] - logits[:, 0]


@pytest.mark.parametrize(
    "loss",
    [
        AUCMOnLogits(),
        AUCMOnLogits(version="v2"),
        Focal(),
        Calls(lambda s, y: functional.softplus(s[y == 0] - s[y == 1, None]).mean()),
        Calls(lambda s, y: (s.reshape(len(s), -1) - y[:, None] + torch.rand(1)).square().mean()),
    ],
)
def test_a_criterion_of_one_score_gets_the_difference_of_two_logits(loss):
    assert np.array_equal(fitted_scores(loss, Y, 2), fitted_scores(loss, Y, 2, Difference))


@pytest.mark.parametrize("outputs", [1, 2])
def test_a_criterion_that_would_broadcast_a_vector_gets_a_column(outputs):
    of_columns = Calls(lambda s, y: (s - y[:, None]).square().mean())
    expected = fitted_scores(nn.MSELoss(), Y, outputs)
    assert fitted_scores(of_columns, Y, outputs) == pytest.approx(expected, abs=1e-5)


CLASSES = X[:, :3].argmax(1)


@pytest.mark.parametrize(
    ("loss", "y", "outputs", "last"),
    [
        (nn.NLLLoss(), CLASSES, 3, nn.Identity),
        (nn.NLLLoss(), Y, 2, nn.Identity),
        (Calls(functional.nll_loss), CLASSES, 3, lambda: nn.LogSoftmax(1)),
        (Calls(functional.cross_entropy), Y, 2, nn.Identity),
        (nn.BCELoss(), Y, 1, nn.Identity),
        (nn.SoftMarginLoss(), Y, 1, nn.Identity),
    ],
)
def test_each_spelling_of_cross_entropy_trains_as_it_does(loss, y, outputs, last):
    expected = fitted_scores("cross_entropy", y, outputs)
    assert fitted_scores(loss, y, outputs, last) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("loss", "y", "message"),
    [
        (AUCMOnLogits(), CLASSES, "all 3 classes alike"),
        (Calls(lambda s, y: (s[:, 0] - y).square().mean()), Y, "only one of the module's two"),
        (Calls(functional.nll_loss), CLASSES, "has no minimum"),
    ],
)
def test_a_criterion_that_misreads_the_classes_logits_is_refused(loss, y, message):
    with pytest.raises(InputError, match=message):
        fitted_scores(loss, y, len(set(y)))


class Passes(AUCMLoss):
    def __init__(self, gamma=1.0, **others):
        super().__init__(**others)
        self.gamma, self.head = gamma, nn.Linear(1, 1)
        self.register_buffer("power", torch.tensor(gamma / 2))


def test_a_grid_keeps_all_else_of_a_criterion_or_refuses_it():
    def tuned(criterion):
        return NetworkRanker(criterion).set_params(loss__gamma=6.0).loss

    given = Passes(margin=0.3, version="v2")
    given.a.requires_grad_(False).fill_(1)
    given.takes_missing_labels = True
    new = tuned(given)
    assert (new.margin, new.version, new.power, new.takes_missing_labels) == (0.3, "v2", 3, True)
    assert (new.a.item(), new.a.requires_grad, new.b.requires_grad) == (1, False, True)
    assert torch.equal(new.head.weight, given.head.weight)
    given.power.fill_(9)  # It follows from gamma, so neither value would be right.
    for criterion in (given, Passes(imratio=0.1)):
        with pytest.raises(InputError, match="do not show how it was made"):
            tuned(criterion)


@pytest.mark.parametrize("key", ["loss__margin", "loss__loss__margin"])
def test_a_grid_reaches_the_formula_inside_a_criterion(key):
    formula = MarginLoss(lambda m, margin: (margin - m).clip(0), lambda margin: margin, margin=1.0)
    new = clone(NetworkRanker(AllPairsLoss(formula, binary=True))).set_params(**{key: 3.0}).loss
    assert new(torch.zeros(2), torch.tensor([0, 1])) == pytest.approx(3)
    assert (new.binary, new.loss.kinks, formula.kinks) == (True, (3,), (1,))
    named = NetworkRanker(AllPairsLoss("hinge")).set_params(loss__binary=True).loss
    assert described(named) == described(AllPairsLoss("hinge", binary=True))
