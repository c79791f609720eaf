"""The tasks, and every fit to them. A method's fits under one seed are stored as one file."""

import io
import warnings
from contextlib import redirect_stdout
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from aucopt import roc_auc
from aucopt.core.files import write_whole
from experiments.common.paths import CACHE
from experiments.deep.sources import encoded, source

SEEDS, SHARES, MOST_NEGATIVES = range(5), (0.01, 0.1), {"head": 5000, "CNN": 3000}
# Each task's source, and its positive classes.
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
FROM_SCRATCH = ("fashion shirt", "fashion coat", "mnist 8")


class Case(NamedTuple):
    model: str
    share: float
    task: str

    def __str__(self) -> str:
        return f"{self.model}-{self.share}-{self.task}".replace(" ", "-")

    @property
    def source(self) -> str:
        return TASKS[self.task][0]

    @property
    def labels(self) -> np.ndarray:
        return source(self.source).has(TASKS[self.task][1])

    def training_rows(self, seed: int) -> np.ndarray:
        """Each seed draws its own, so that no verdict rests on one lucky set of positives."""
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(~source(self.source).is_test))
        is_positive, odds = self.labels[rows], self.share / (1 - self.share)
        most = min(MOST_NEGATIVES[self.model], round(is_positive.sum() / odds))
        negatives = rows[~is_positive][:most]
        return np.sort(np.append(negatives, rows[is_positive][: round(len(negatives) * odds)]))


CASES = [Case("head", *rest) for rest in product(SHARES, TASKS)]
CASES += [Case("CNN", *rest) for rest in product(SHARES, FROM_SCRATCH)]


class Fits(NamedTuple):
    """The AUCs by learning rate and epoch; the test scores where the `held_out` AUC is best."""

    held_out: np.ndarray
    test: np.ndarray
    scores: np.ndarray


def fits(case: Case, method: str, seed: int) -> Fits:
    path = CACHE / "deep" / f"{case}-{method.replace(' ', '-')}-{seed}.npz"
    if not path.exists():
        file = io.BytesIO()
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
            np.savez(file, **_fitted(case, method, seed)._asdict())
        write_whole(path, file.getvalue())
    return Fits(**np.load(path))


def _fitted(case: Case, method: str, seed: int) -> Fits:
    import torch

    from experiments.deep.training import EPOCHS, RATES, cnn, epochs, head, held_out

    torch.set_num_threads(1)
    items, _, is_test = source(case.source)
    X: Any = encoded(case.source) if case.model == "head" else (items / np.float32(128) - 0.5)
    module = partial(head, X.shape[1]) if case.model == "head" else cnn
    y, train = case.labels, case.training_rows(seed)
    parts = train[held_out(y[train], seed)[0]], np.flatnonzero(is_test)
    inputs = [torch.from_numpy(X[rows]).split(500) for rows in parts]
    aucs, kept = np.full((2, len(RATES[method]), EPOCHS), -1.0), np.empty(0)
    for k, rate in enumerate(RATES[method]):
        for epoch, network in enumerate(epochs(method, rate, module, X[train], y[train], seed)):
            with torch.no_grad():
                scores = [torch.cat([*map(network, part)])[:, 0].numpy() for part in inputs]
            if not np.isfinite(scores[1]).all():
                break
            figures = [roc_auc(y[rows], own) for rows, own in zip(parts, scores, strict=True)]
            kept = scores[1] if figures[0] > aucs[0].max() else kept
            aucs[:, k, epoch] = figures
    return Fits(aucs[0], aucs[1], kept)
