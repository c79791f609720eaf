"""The two-class tasks on images and texts, and a cache of every method's fits to them."""

import io
import warnings
from contextlib import redirect_stdout
from functools import lru_cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from aucopt import roc_auc
from aucopt.core.files import write_whole
from experiments.common.paths import CACHE
from experiments.deep.sources import encoded, source

SEEDS = range(5)
# The shares of positives among the training rows.
SHARES = (0.01, 0.1)
# A "head" is a small network on a frozen encoder's features. The CNN learns from the pixels.
MOST_NEGATIVES = {"head": 5000, "CNN": 3000}
# Each task has a source dataset, and the classes of that dataset which count as positive.
TASKS = {
    "fashion halves": ("fashion", "5 6 7 8 9"),
    "fashion shirt": ("fashion", "6"),
    "fashion coat": ("fashion", "4"),
    "mnist 8": ("mnist", "8"),
    "mnist 9": ("mnist", "9"),
    "reuters earn": ("reuters", "earn"),
    "reuters acq": ("reuters", "acq"),
    "reuters money-fx": ("reuters", "money-fx"),
    "polarity": ("polarity", "positive"),
    "subjectivity": ("subjectivity", "subjective"),
}
CNN_TASKS = ("fashion shirt", "fashion coat", "mnist 8")


class Case(NamedTuple):
    """One problem to train on: a kind of network, a share of training positives, and a task."""

    model: str
    share: float
    task: str

    def __str__(self) -> str:
        return f"{self.model}-{self.share}-{self.task}".replace(" ", "-")

    @property
    def source(self) -> str:
        """Return the name of the dataset from which the task is made."""
        return TASKS[self.task][0]

    @property
    def labels(self) -> np.ndarray:
        """Return a mask of the dataset's items that are positive in this task."""
        return source(self.source).has(TASKS[self.task][1])

    def training_rows(self, seed: int) -> np.ndarray:
        """Draw the training items, with the wanted share of positives.

        Each seed draws its own items, so that no verdict rests on one lucky set of positives.
        """
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(~source(self.source).is_test))
        is_positive = self.labels[rows]
        odds = self.share / (1 - self.share)
        most = min(MOST_NEGATIVES[self.model], round(is_positive.sum() / odds))
        negatives = rows[~is_positive][:most]
        positives = rows[is_positive][: round(len(negatives) * odds)]
        return np.sort(np.append(negatives, positives))


CASES = [Case("head", *rest) for rest in product(SHARES, TASKS)]
CASES += [Case("CNN", *rest) for rest in product(SHARES, CNN_TASKS)]


class Fits(NamedTuple):
    """One method's validation and test AUCs for each learning rate and epoch, under one seed.

    `scores` holds the test items' scores from the rate and epoch with the best `held_out` AUC.
    """

    held_out: np.ndarray
    test: np.ndarray
    scores: np.ndarray


def fits(case: Case, method: str, seed: int) -> Fits:
    """Return a method's results on a task under one seed, training only if they are not cached."""
    path = CACHE / "deep" / f"{case}-{method.replace(' ', '-')}-{seed}.npz"
    if not path.exists():
        file = io.BytesIO()
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
            np.savez(file, **_fit_all_rates(case, method, seed)._asdict())
        write_whole(path, file.getvalue())
    return Fits(**np.load(path))


@lru_cache(maxsize=1)
def _inputs_and_start(case: Case, seed: int) -> tuple[Any, Any]:
    """Return a task's inputs, and a function that makes the network that all methods start from."""
    from experiments.deep.training import cnn, head, warmed_up

    if case.model == "head":
        X = encoded(case.source)
        return X, partial(head, X.shape[1])
    X = source(case.source).items / np.float32(128) - 0.5
    train = case.training_rows(seed)
    return X, warmed_up(cnn, X[train], case.labels[train], seed)


def _fit_all_rates(case: Case, method: str, seed: int) -> Fits:
    """Train a method at each of its learning rates, and measure the network after every epoch."""
    import torch

    from experiments.deep.training import EPOCHS, RATES, epochs, held_out

    torch.set_num_threads(1)
    X, module = _inputs_and_start(case, seed)
    y = case.labels
    train = case.training_rows(seed)
    held_out_rows = train[held_out(y[train], seed)[0]]
    test_rows = np.flatnonzero(source(case.source).is_test)
    held_out_batches = torch.from_numpy(X[held_out_rows]).split(500)
    test_batches = torch.from_numpy(X[test_rows]).split(500)

    def score(network: Any, batches: Any) -> np.ndarray:
        with torch.no_grad():
            return torch.cat([network(batch) for batch in batches])[:, 0].numpy()

    # Once a fit diverges, its remaining epochs keep an AUC of −1.
    held_out_aucs = np.full((len(RATES[method]), EPOCHS), -1.0)
    test_aucs = held_out_aucs.copy()
    best_scores = np.empty(0)
    for k, rate in enumerate(RATES[method]):
        for epoch, network in enumerate(epochs(method, rate, module, X[train], y[train], seed)):
            held_out_scores = score(network, held_out_batches)
            test_scores = score(network, test_batches)
            held_out_auc = roc_auc(y[held_out_rows], held_out_scores)
            if held_out_auc > held_out_aucs.max():
                best_scores = test_scores
            held_out_aucs[k, epoch] = held_out_auc
            test_aucs[k, epoch] = roc_auc(y[test_rows], test_scores)
    return Fits(held_out_aucs, test_aucs, best_scores)
