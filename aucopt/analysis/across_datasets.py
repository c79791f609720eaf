"""Methods compared across tables. Variants of one table count as one."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from aucopt.analysis.comparison import Comparison
from aucopt.analysis.labels import stable_name
from aucopt.analysis.paired_runs import matched, mean_of
from aucopt.core.arrays import Floats
from aucopt.records.run import Run
from aucopt.statistics.across_datasets import friedman, midranks, typical_gain, wilcoxon
from aucopt.statistics.estimate import ALPHA, NOISE, Estimate, holm, verdict


def _sources(comparison: Comparison) -> set[str]:
    """Panels that share any of these hold the same rows, or some of them."""
    settings, record = comparison.panel.settings, comparison.panel.first
    found = {f"rows {record.data_fingerprint}"}
    path = settings.get("dataset.path")
    if path is not None:
        return found | {f"file {path}"}
    is_credit = stable_name(str(settings.get("dataset._target_"))) == "aucopt.load_credit"
    return found | {
        f"table {'credit' if is_credit else settings.get('dataset.table', record.dataset)}"
    }


def families(comparisons: list[Comparison]) -> list[list[Comparison]]:
    found: list[tuple[set[str], list[Comparison]]] = []
    for comparison in comparisons:
        sources, members = _sources(comparison), [comparison]
        for family in [family for family in found if family[0] & sources]:
            found.remove(family)
            sources, members = sources | family[0], family[1] + members
        found.append((sources, members))
    return [members for _, members in found]


def _split(run: Run) -> tuple[str, str]:
    return run.record.split.train_id, run.record.split.test_id


def figures_by_table(comparisons: list[Comparison], labels: list[str], part: str) -> Floats | None:
    """Tables by methods: means over the splits that all share, then over a table's variants."""
    table = []
    for family in families(comparisons):
        variants = []
        for comparison in family:
            rows = [row for label in labels if (row := comparison.row(label))]
            splits = [{_split(run) for run in row.method.runs} for row in rows]
            if len(rows) < len(labels) or not (shared := set.intersection(*splits)):
                return None
            runs = [[run for run in row.method.runs if _split(run) in shared] for row in rows]
            variants.append(
                [mean_of(matched(own, None), 0, comparison.metric, part) for own in runs]
            )
        table.append(np.mean(variants, axis=0))
    return np.array(table) if np.isfinite(table).all() else None


@dataclass
class Ranking:
    """Methods in order of mean rank. `figures` is independent tables by methods."""

    part: str
    labels: list[str]
    mean_ranks: Floats
    figures: Floats
    baseline: int | None
    # For each method, the place of the baseline's variant that it is set against.
    references: list[int | None]

    @cached_property
    def gains(self) -> list[Estimate | None]:
        """Each method's typical gain over the baseline."""
        return [
            None if other is None else typical_gain(column - self.figures[:, other])
            for other, column in zip(self.references, self.figures.T, strict=True)
        ]

    @cached_property
    def adjusted_p(self) -> Floats:
        """The comparisons with the baseline are a family of their own."""
        return holm(np.array([gain.p_value if gain else np.nan for gain in self.gains]))

    @property
    def datasets_needed(self) -> int:
        """The fewest tables with which a method could differ significantly from the baseline."""
        return math.floor(math.log2(2 * (len(self.labels) - 1) / ALPHA)) + 1

    def verdict(self, index: int) -> str:
        return (
            "baseline"
            if index == self.baseline
            else verdict(self.gains[index], self.adjusted_p[index])
        )

    def ahead(self, index: int) -> int:
        return int((self.figures[:, index] > self.figures[:, self.references[index]] + NOISE).sum())

    @cached_property
    def friedman_p(self) -> float:
        return friedman(self.figures)

    def cliques(self) -> list[tuple[int, int]]:
        """The longest runs of neighbours of which no two differ, with Holm over all pairs."""
        count = len(self.labels)
        pairs = list(combinations(range(count), 2))
        differing = set()
        if self.friedman_p < ALPHA and len(pairs) * 2.0 ** (1 - len(self.figures)) < ALPHA:
            raw = [wilcoxon(self.figures[:, a] - self.figures[:, b]) for a, b in pairs]
            differing = {
                pair for pair, p in zip(pairs, holm(np.array(raw)), strict=True) if p < ALPHA
            }
        runs: list[tuple[int, int]] = []
        for first in range(count):
            last = first
            while last + 1 < count and not any(
                (k, last + 1) in differing for k in range(first, last + 1)
            ):
                last += 1
            if last > first and (not runs or last > runs[-1][1]):
                runs.append((first, last))
        return runs


def rank_across(comparisons: list[Comparison], part: str) -> Ranking | None:
    """Ranks the methods that ran on every table, if there are several of each."""
    comparisons = [c for c in comparisons if c.part == "test"]
    if len(families(comparisons)) < 2:
        return None
    labels = sorted(set.intersection(*({row.label for row in c.rows} for c in comparisons)))
    figures = figures_by_table(comparisons, labels, part) if len(labels) > 1 else None
    if figures is None:
        return None
    ranks = midranks(-figures).mean(axis=0)
    order = np.argsort(ranks, kind="stable")
    labels = [labels[j] for j in order]
    name = comparisons[0].baseline and comparisons[0].baseline.label
    baseline = labels.index(name) if name in labels else None
    met = {row.label: row.reference.label for row in comparisons[0].rows if row.reference}
    references = [
        None
        if label == name
        else labels.index(met[label])
        if met.get(label) in labels
        else baseline
        for label in labels
    ]
    return Ranking(part, labels, ranks[order], figures[:, order], baseline, references)


def baseline_flaw(comparisons: list[Comparison], label: str | None = None) -> str:
    """Of the baseline, or of the method with that label, on any of the tables."""
    rows = (c.baseline if label is None else c.row(label) for c in comparisons)
    return next((row.flaw for row in rows if row and row.flaw), "")
