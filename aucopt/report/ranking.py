"""Methods ranked across datasets: Friedman's test, then Wilcoxon's on each pair with Holm."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from aucopt.core.arrays import Floats
from aucopt.report.comparison import Comparison
from aucopt.report.statistics import ALPHA, friedman, holm, midranks, wilcoxon


@dataclass(frozen=True)
class Ranking:
    """Methods in order of mean rank. `aucs` is datasets by methods; `p_values` are adjusted."""

    part: str
    labels: list[str]
    mean_ranks: Floats
    aucs: Floats
    friedman_p: float
    p_values: Floats
    baseline: int | None

    @property
    def datasets_needed(self) -> int:
        """The fewest datasets with which any pair could differ significantly."""
        return math.floor(math.log2(2 * math.comb(len(self.labels), 2) / ALPHA)) + 1

    def differ(self, first: int, second: int) -> bool:
        return self.friedman_p < ALPHA and bool(self.p_values[first, second] < ALPHA)

    def median_gain(self, index: int) -> float:
        """The median over datasets of a method's AUC minus the baseline's."""
        return float(np.median(self.aucs[:, index] - self.aucs[:, self.baseline]))

    def verdict(self, index: int) -> str:
        if self.baseline is None or index == self.baseline:
            return "baseline"
        if not self.differ(index, self.baseline):
            return "not detectable"
        gains = self.aucs[:, index] - self.aucs[:, self.baseline]
        return "better" if np.sign(gains) @ midranks(np.abs(gains)) > 0 else "worse"

    def cliques(self) -> list[tuple[int, int]]:
        """The longest runs of neighbours in which no two differ."""
        runs: list[tuple[int, int]] = []
        for first in range(len(self.labels)):
            last = first
            while last + 1 < len(self.labels) and not any(
                self.differ(k, last + 1) for k in range(first, last + 1)
            ):
                last += 1
            if last > first and (not runs or last > runs[-1][1]):
                runs.append((first, last))
        return runs


def rank_across(comparisons: list[Comparison], part: str) -> Ranking | None:
    """Ranks the methods that ran on every dataset, on the splits that they all share.

    None unless there are several datasets, each split in one way: two splittings of one table
    are not independent evidence.
    """
    tables = {c.panel.first.data_fingerprint for c in comparisons}
    if not 2 <= len(tables) == len(comparisons) or any(c.part != "test" for c in comparisons):
        return None
    by_label = [{row.label: row for row in c.rows} for c in comparisons]
    labels = sorted(set.intersection(*map(set, by_label)))
    if len(labels) < 2:
        return None
    aucs = np.empty((len(comparisons), len(labels)))
    for i, rows in enumerate(by_label):
        shared = sorted(set.intersection(*(set(rows[label].by_split) for label in labels)))
        if not shared:
            return None
        for j, label in enumerate(labels):
            records = (rows[label].by_split[split].record for split in shared)
            aucs[i, j] = np.mean([getattr(record, f"{part}_auc") for record in records])
    ranks = np.array([midranks(-row) for row in aucs])
    order = np.argsort(ranks.mean(axis=0), kind="stable")
    labels, aucs = [labels[j] for j in order], aucs[:, order]
    pairs = list(combinations(range(len(labels)), 2))
    adjusted = holm(np.array([wilcoxon(aucs[:, a] - aucs[:, b]) for a, b in pairs]))
    p_values = np.ones((len(labels), len(labels)))
    for (a, b), p_value in zip(pairs, adjusted, strict=True):
        p_values[a, b] = p_values[b, a] = p_value
    name = comparisons[0].baseline and comparisons[0].baseline.label
    baseline = labels.index(name) if name in labels else None
    return Ranking(
        part, labels, ranks.mean(axis=0)[order], aucs, friedman(ranks), p_values, baseline
    )
