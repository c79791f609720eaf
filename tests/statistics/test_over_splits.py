"""The shared-rows test, against its formula written out with scikit-learn's AUC."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

import aucopt
from aucopt.metrics.builtin import AUC
from aucopt.metrics.scored import Scores
from aucopt.pairs.target import BinaryTarget
from aucopt.statistics import intervals
from aucopt.statistics.estimate import corrected_t_test
from aucopt.statistics.trials import Trial
from experiments.simulations.gain_coverage import SETTINGS, coverage_and_power


def draw(seed, n=240):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 3)), columns=list("abc"))
    frame["y"] = frame.a + 0.6 * frame.b**2 + rng.normal(size=n) > 1
    return frame.assign(w=1 + np.arange(n) % 3, g=np.arange(n) // 2)


def gain(rows):
    return np.subtract(
        *(roc_auc_score(rows.y, rows[m], sample_weight=rows.w) for m in ("ours", "theirs"))
    )


def influences(rows):
    """Each row's weight times the gain's derivative by it, from the matrix of all pairs."""
    pos, neg = rows[rows.y], rows[~rows.y]
    won = sum(
        sign * (np.sign(np.subtract.outer(pos[m].values, neg[m].values)) + 1) / 2
        for sign, m in ((1, "ours"), (-1, "theirs"))
    )
    terms = np.outer(pos.w, neg.w) / (pos.w.sum() * neg.w.sum()) * (won - gain(rows))
    return pd.Series(np.append(terms.sum(axis=1), terms.sum(axis=0)), [*pos.index, *neg.index])


@pytest.mark.parametrize("split", ["holdout", "kfold"])
def test_a_whole_study_with_weights_and_groups(split):
    frame = draw(0)
    methods = {"theirs": "logistic", "ours": "logistic_splines"}
    seeds = range(4) if split == "holdout" else [0]
    study = aucopt.compare(
        frame,
        methods,
        target="y",
        weight="w",
        group="g",
        split=split,
        seeds=seeds,
        baseline="theirs",
    )
    scores = study.scores(part="test")
    sets = [
        lines.pivot(index="row", columns="objective", values="score").join(frame)
        for _, lines in scores.groupby("seed" if split == "holdout" else "fold")
    ]
    J, gains = len(sets), np.array([gain(rows) for rows in sets])
    by_group = (pd.concat(map(influences, sets)) / J).groupby(lambda row: frame.g[row]).sum()
    r2 = (by_group**2).sum() * len(by_group) / (len(by_group) - 1)
    n_test = np.mean([len(rows) for rows in sets])
    ratio = n_test / (len(frame) - n_test)
    if split == "holdout":
        design, differences = [], []
        for j, k in combinations(range(J), 2):
            shared = sets[j].index.intersection(sets[k].index)
            root = np.sqrt(frame.w[shared].sum())
            design.append(root * (np.eye(J)[j] - np.eye(J)[k]))
            differences.append(root * (gain(sets[j].loc[shared]) - gain(sets[k].loc[shared])))
        s2 = np.linalg.lstsq(np.array(design), differences)[0].var(ddof=1)
        V = r2 + min(s2 / ratio, r2)
    else:
        s2, V = max(gains.var(ddof=1) - J * r2, 0), 2 * r2
    tested = frame.loc[by_group.index.repeat(2) * 2 + np.tile([0, 1], len(by_group))]
    units = AUC.independent_units(
        BinaryTarget(tested.y.values), 1.0 * tested.w.values, tested.g.values
    )
    half = np.sqrt(stats.t.ppf(0.975, units - 1) ** 2 * V + stats.t.ppf(0.975, J - 1) ** 2 * s2 / J)

    row = study.summary().set_index("objective").loc["ours"]
    assert (row.low, row.high) == pytest.approx(
        (gains.mean() - half, gains.mean() + half), abs=2e-3 * half
    )
    assert row.test == "aucopt's shared-rows test over splits"
    t = gains.mean() / np.sqrt((1 / J + ratio) * gains.var(ddof=1))
    assert row.p_nadeau_bengio == pytest.approx(2 * stats.t.sf(abs(t), J - 1))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.integers(2, 14))
def test_swapping_the_methods_mirrors_the_interval_and_the_p_value_agrees(seed, n_splits):
    rng, y = np.random.default_rng(seed), np.arange(200) % 3 == 0
    own = rng.normal(size=(2, 200)) + np.outer([1, 0.6], y)
    sides = []
    for _ in range(n_splits):
        rows = np.sort(rng.permutation(200)[:60])
        noisy = own[:, rows] + 0.3 * rng.normal(size=(2, 60))
        sides.append([[Scores(rows, BinaryTarget(y[rows]), scores)] for scores in noisy])
    forth = intervals.tested(AUC, [Trial(a, b) for a, b in sides], 3 / 7).estimate
    back = intervals.tested(AUC, [Trial(b, a) for a, b in sides], 3 / 7).estimate
    assert (forth.low, forth.high, forth.p_value) == pytest.approx(
        (-back.high, -back.low, back.p_value)
    )
    assert (forth.p_value < 0.05) == (forth.low > 0 or forth.high < 0)


@pytest.mark.parametrize("signal", [0, 2])
def test_near_chance_the_interval_is_as_wide_as_the_spread_of_the_splits_asks(signal):
    rng, y = np.random.default_rng(0), np.arange(300) % 2 == 0
    scores = rng.normal(size=(2, 300)) + signal * y
    trials = [
        Trial(*([Scores(rows, BinaryTarget(y[rows]), own[rows])] for own in scores))
        for rows in np.split(np.arange(300), 3)
    ]
    gains = [
        np.subtract(*(roc_auc_score(y[rows], own[rows]) for own in scores))
        for rows in np.split(np.arange(300), 3)
    ]
    by_spread = corrected_t_test(np.array(gains), 1 / 2)
    found = intervals.tested(AUC, trials, 1 / 2).estimate
    assert (found.high == pytest.approx(by_spread.high)) == (signal == 0)
    assert found.high <= by_spread.high + 1e-12


def test_the_finding_asks_for_more_splits_only_if_it_has_few():
    def finding(n_seeds):
        methods = ["logistic", "logistic_quantile"]
        return aucopt.compare(
            draw(1), methods, target="y", keep=["a", "c"], seeds=range(n_seeds), margin=1e-6
        ).finding

    assert "With only 3 splits, more would narrow" in finding(3)
    assert "more would narrow" not in finding(10)


@pytest.mark.slow
def test_the_interval_covers_a_true_gain_and_has_more_power_than_the_spread():
    _, coverage, power = coverage_and_power(SETTINGS["nested models: 4 columns against 3"], 60)
    assert coverage[:, 0].min() >= 0.88
    assert (power[:, 0] > power[:, 1]).all()
