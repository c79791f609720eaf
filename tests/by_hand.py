"""The report's figures from a frame of stored scores, by scikit-learn and written-out formulas."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import optimize, stats
from sklearn.metrics import roc_auc_score


def holm(p_values):
    ordered = sorted(p for p in p_values if p == p)
    steps = [min(1, (len(ordered) - k) * p) for k, p in enumerate(ordered)]
    return [max(steps[: ordered.index(p) + 1]) if p == p else np.nan for p in p_values]


def filled(lines):
    """Without weights each row weighs 1, and without groups it is its own."""
    return lines.assign(weight=lines.get("weight", 1.0), group=lines.get("group", lines.row))


def value(lines, metric=roc_auc_score):
    return metric(lines.label, lines.score, sample_weight=filled(lines).weight)


def _auc(y, scores, weights):
    """For each line of `weights`, as is `_average_precision`."""
    wins = (np.sign(scores[y == 1, None] - scores[y == 0]) + 1) / 2
    pos, neg = weights[:, y == 1], weights[:, y == 0]
    return (pos @ wins * neg).sum(axis=1) / pos.sum(axis=1) / neg.sum(axis=1)


def _average_precision(y, scores, weights):
    above, pos = scores[:, None] >= scores[y == 1], weights[:, y == 1]
    flagged = weights @ above
    precision = (weights * y) @ above / np.where(flagged == 0, 1, flagged)
    return (pos * precision).sum(axis=1) / pos.sum(axis=1)


def influences(lines, metric):
    """The derivative by each group's weight, by a complex step."""
    lines, formula = filled(lines), _auc if metric is roc_auc_score else _average_precision
    y, scores, weights, groups = (
        lines[k].to_numpy() for k in ("label", "score", "weight", "group")
    )
    names = np.unique(groups)
    moved = weights * (1 + 1e-20j * (groups == names[:, None]))
    return pd.Series(formula(y, scores, moved).imag * 1e20, names)


def units(lines):
    masses = [side.groupby("group").weight.sum() for _, side in filled(lines).groupby("label")]
    return min(mass.sum() ** 2 / (mass**2).sum() for mass in masses)


def precision_of_other_rows(y, scores, weights, groups):
    """Average precision, with each positive's own group left out of the precision at its score."""
    total = 0.0
    for row in np.flatnonzero(y & (weights > 0)):
        others = (groups != groups[row]) & (weights > 0)
        above = others & (scores >= min(scores[row], scores[others].max()))
        true, false = (
            weights[above & side].sum() * weights[side].sum() / weights[others & side].sum()
            for side in (y, ~y)
        )
        total += weights[row] * true / (true + false)
    return total / weights[y].sum()


def _bias(lines, metric):
    """The bias of average precision. The AUC has none."""
    if metric is roc_auc_score:
        return 0.0
    y, *rest = (filled(lines)[k].to_numpy() for k in ("label", "score", "weight", "group"))
    return value(lines, metric) - precision_of_other_rows(y == 1, *rest)


def _t(mean, variance, freedom, bias):
    lower, upper = (stats.t(freedom, at, np.sqrt(variance)) for at in sorted([mean, mean - bias]))
    p_value = min(2 * lower.cdf(0), 2 * upper.sf(0), 1)
    return np.array([mean, lower.ppf(0.025), upper.ppf(0.975), p_value])


def effects_variance(rows_by_split, figure):
    """`figure(j, rows)` is split j's on some rows, with their weight, or None with no pair."""
    count, design, differences = len(rows_by_split), [], []
    for j, k in combinations(range(count), 2):
        shared = np.intersect1d(rows_by_split[j], rows_by_split[k])
        if len(shared) and (first := figure(j, shared)):
            root = np.sqrt(first[1])
            design.append(root * (np.eye(count)[j] - np.eye(count)[k]))
            differences.append(root * (first[0] - figure(k, shared)[0]))
    if not design or np.linalg.matrix_rank(design) < count - 1:
        return None
    return np.linalg.lstsq(np.array(design), differences)[0].var(ddof=1)


def _variance_of_fits(signs, metric):
    def figure(split, rows):
        sides = [(sign, filled(runs[split][runs[split].row.isin(rows)])) for sign, runs in signs]
        lines = sides[0][1]
        if lines.label[lines.weight > 0].nunique() < 2:
            return None
        return sum(sign * value(lines, metric) for sign, lines in sides), lines.weight.sum()

    return effects_variance([run.row for run in signs[0][1]], figure)


def shared_rows(mean, by_rows, freedom, of_fits, spread, tests, count, ratio, bias=0.0):
    """The test over splits, as the manual has it. `tests` counts how often each row is tested."""
    if of_fits is None:
        of_fits = max(spread - by_rows * count * tests.sum() / (tests**2).sum(), 0)
        known = 2 * by_rows
    else:
        known = by_rows + min(of_fits / ratio, by_rows)
    z, t = stats.t.ppf(0.975, [min(freedom, 1e9), count - 1])
    total = known + of_fits / count
    quantile = np.sqrt((z**2 * known + t**2 * of_fits / count) / total)
    if of_fits:
        freedom = optimize.brentq(lambda v: stats.t.ppf(0.975, v) - quantile, 0.5, 1e10)
    return _t(mean, total, freedom, bias)


def interval(ours, theirs=(), ratio=None, metric=roc_auc_score):
    """Estimate, low, high and p, from a frame for each run. With no `ratio`, of one test set."""
    signs = [(1, ours), *([(-1, theirs)] if len(theirs) else [])]
    values = sum(sign * np.array([value(run, metric) for run in runs]) for sign, runs in signs)
    bias = sum(sign * np.mean([_bias(run, metric) for run in runs]) for sign, runs in signs)
    moved = pd.concat(
        [sign * influences(run, metric) / len(runs) for sign, runs in signs for run in runs]
    )
    moved, count = moved.groupby(level=0).sum(), len(values)
    by_rows, rows = (
        moved @ moved * len(moved) / (len(moved) - 1),
        pd.concat(ours).drop_duplicates("row"),
    )
    freedom, mean = units(rows) - 1, values.mean()
    if metric is roc_auc_score and not {"weight", "group"} & set(rows) and freedom >= 29:
        freedom = 1e18
    if count == 1:
        return _t(mean, by_rows, freedom, bias)
    spread = values.var(ddof=1)
    if ratio is None:
        total = by_rows + spread / count
        freedom = total**2 / (by_rows**2 / freedom + (spread / count) ** 2 / (count - 1))
        return _t(mean, total, freedom, bias)
    if ratio <= 1:
        of_fits = _variance_of_fits(signs, metric)
        tests = pd.concat(ours).row.value_counts()
        found = shared_rows(mean, by_rows, freedom, of_fits, spread, tests, count, ratio, bias)
        return np.array([mean, max(found[1], 1 - len(signs)), min(found[2], 1), found[3]])
    variance = min(
        (1 / count + ratio) * spread, (by_rows**0.5 + (spread / ratio) ** 0.5) ** 2 + spread / count
    )
    found, floor = _t(mean, variance, count - 1, bias), _t(mean, by_rows, freedom, bias)
    ends = np.fmin(found[1], floor[1]), np.fmax(found[2], floor[2])
    return np.array(
        [mean, max(ends[0], len(signs) * -1 + 1), min(ends[1], 1), max(found[3], floor[3])]
    )
