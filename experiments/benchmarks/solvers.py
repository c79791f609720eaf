"""Benchmarks of aucopt's linear solvers against those of other libraries."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import aucopt
from aucopt.losses.kernels.ramp import smoothed_hinge, squared_hinge
from aucopt.solvers.problem import Problem
from experiments.benchmarks.inputs import credit
from experiments.benchmarks.timing import Line, agree, fitted, race

L2 = 1e-3
ORDINARY = partial(LogisticRegression, solver="newton-cholesky")


def hinge_line(name: str, X: Any, y: Any) -> Line:
    """Time the pairwise hinge solver against dlib's ranking SVM."""
    import dlib

    pairs = dlib.ranking_pair()
    for row, label in zip(X.tolist(), y, strict=True):
        (pairs.relevant if label else pairs.nonrelevant).append(dlib.vector(row))
    trainer = dlib.svm_rank_trainer()
    trainer.c, trainer.epsilon = 1 / L2, 1e-6
    coef = np.array(trainer.train(pairs).weights)
    problem = Problem(X, y == 1, None, L2)
    value = smoothed_hinge(problem.scores(coef), problem.weights, 1).hinge() + L2 / 2 * coef @ coef
    ours = partial(fitted, aucopt.PairwiseHinge, X, y)
    agree("hinge", ours().objective_value_, value, 3e-6)
    times = race(ours, lambda: trainer.train(pairs), rounds=7)
    return Line(f"pairwise_hinge, {name}", "dlib", times[0], times[1], faster=10)


def squared_hinge_lines(X: Any, y: Any) -> Iterator[Line]:
    """Time the pairwise squared-hinge solver against scikit-survival's survival SVM."""
    from sksurv.svm import FastSurvivalSVM
    from sksurv.util import Surv

    class WithTies(FastSurvivalSVM):
        """A survival SVM that keeps tied event times tied, so that it solves the two-class problem.

        As shipped, the SVM orders tied events at random, and so ranks positives against each other.
        """

        def _create_optimizer(self, X: Any, y: Any, status: Any) -> Any:
            times, ranks = y
            return super()._create_optimizer(X, (times, (times > 1).astype(ranks.dtype)), status)

    # FastSurvivalSVM minimises |w|²/2 plus alpha/2 times the sum over pairs, and ranks by risk.
    alpha = 2 / (L2 * y.sum() * (1 - y).sum())
    outcome = Surv.from_arrays(y == 1, 2.0 - y)
    tied, shipped = (
        partial(kind(alpha=alpha, random_state=0).fit, X, outcome)
        for kind in (WithTies, FastSurvivalSVM)
    )
    ours = partial(fitted, aucopt.PairwiseSquaredHinge, X, y)
    value = Problem(X, y == 1, None, L2).evaluate(squared_hinge, -tied().coef_).value
    agree("squared hinge", ours().objective_value_, value, 1e-6)
    own, *theirs = race(ours, tied, shipped, rounds=5)
    for variant, seconds in zip(("ties kept", "as shipped"), theirs, strict=True):
        peer = f"scikit-survival, {variant}"
        yield Line("pairwise_squared_hinge, credit", peer, own, seconds, faster=100)


def logistic_line(name: str, X: Any, y: Any) -> Line:
    """Time the pairwise logistic solver against scikit-learn's ordinary logistic regression."""
    ours, theirs = (partial(fitted, make, X, y) for make in (aucopt.PairwiseLogistic, ORDINARY))
    # The two minimise different losses, so only their rankings can be held against each other.
    own, other = (roc_auc_score(y, fit().decision_function(X)) for fit in (ours, theirs))
    agree("logistic", own, other, 5e-3)
    times = race(ours, theirs, rounds=21)
    work = f"pairwise_logistic, {name}"
    return Line(work, "LogisticRegression", times[0], times[1], at_most=1.2)


def lines_against_one_auc(X: Any, y: Any) -> Iterator[Line]:
    """Time whole fits in units of one call of scikit-learn's `roc_auc_score`."""
    simplex = fitted(aucopt.NelderMeadAUC, X, y)
    scores = simplex.decision_function(X)
    agree("Nelder-Mead", aucopt.roc_auc(y, scores), roc_auc_score(y, scores), 1e-12)
    peer = "one roc_auc_score"
    for work, make, count, target in (
        ("one nelder_mead evaluation", aucopt.NelderMeadAUC, simplex.n_calls_, {"faster": 25}),
        ("pairwise_hinge", aucopt.PairwiseHinge, 1, {"at_most": 25}),
        ("pairwise_logistic", aucopt.PairwiseLogistic, 1, {"at_most": 25}),
        ("auc_search", aucopt.AUCSearch, 1, {"at_most": 500}),
    ):
        fitted(make, X, y)
        ours, theirs = race(
            partial(fitted, make, X, y),
            lambda: [roc_auc_score(y, scores) for _ in range(20)],
            rounds=7,
        )
        yield Line(f"{work}, credit", peer, ours / count, theirs / 20, **target)  # type: ignore[arg-type]


def peers() -> Iterator[Line]:
    """Yield the benchmark lines for the linear solvers, on the credit tables."""
    tables = {"credit": credit(all_columns=False), "credit_full": credit(all_columns=True)}
    for name, table in tables.items():
        yield hinge_line(name, *table)
    yield from squared_hinge_lines(*tables["credit"])
    for name, table in tables.items():
        yield logistic_line(name, *table)
    yield from lines_against_one_auc(*tables["credit"])
