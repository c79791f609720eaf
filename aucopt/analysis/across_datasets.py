"""Comparing methods across tables, with each table as one observation.

Variants of one table, such as two ways of splitting it, are not independent. They form a family,
whose figures are averaged.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from aucopt.analysis.comparison import Comparison
from aucopt.analysis.paired_runs import OURS, matched, mean_of, p_values_of
from aucopt.core.arrays import Floats
from aucopt.records.run import Run
from aucopt.statistics.across_datasets import friedman, midranks, typical_gain, wilcoxon
from aucopt.statistics.estimate import ALPHA, NOISE, Estimate, holm, verdict

_Source = tuple[str, str]


def _sources_of_rows(comparison: Comparison) -> set[_Source]:
    """Return where a dataset's rows come from. Datasets with a common source share rows."""
    settings, record = comparison.panel.settings, comparison.panel.first
    table = ("table", str(settings.get("dataset.table", record.dataset)))
    # Scores made elsewhere come with labels alone, and different tables may have equal labels.
    if settings.get("split.name") == "given":
        return {table}
    content = ("content", str(record.data_fingerprint))
    path = settings.get("dataset.path")
    if path is not None:
        return {content, ("file", str(path))}
    # The datasets credit and credit_full are different columns of one table.
    if settings.get("dataset._target_") == "aucopt.load_credit":
        return {content, ("table", "credit")}
    return {content, table}


def families(comparisons: list[Comparison]) -> list[list[Comparison]]:
    """Group the comparisons whose datasets are variants of the same table."""
    found: list[tuple[set[_Source], list[Comparison]]] = []
    for comparison in comparisons:
        sources = _sources_of_rows(comparison)
        members = [comparison]
        # A dataset may link several families that were apart so far.
        related = [(theirs, family) for theirs, family in found if theirs & sources]
        for their_sources, their_members in related:
            found.remove((their_sources, their_members))
            sources = sources | their_sources
            members = their_members + members
        found.append((sources, members))
    return [members for _, members in found]


def figures_by_table(comparisons: list[Comparison], labels: list[str]) -> Floats | None:
    """Return the mean test metric of some methods on each table, as an array of tables by methods.

    The mean is over the splits that all those methods share, and then over a table's variants.
    The result is None if any figure is missing.
    """
    figures = []
    for family in families(comparisons):
        variants = []
        for comparison in family:
            means = _means_on_shared_splits(comparison, labels)
            if means is None:
                return None
            variants.append(means)
        figures.append(np.mean(variants, axis=0))
    return np.array(figures) if np.isfinite(figures).all() else None


def _means_on_shared_splits(comparison: Comparison, labels: list[str]) -> list[float] | None:
    """Return each named method's mean test metric on one table, over the splits all share.

    The result is None if a method did not run there, or if no split is shared.
    """
    runs_by_method = []
    for label in labels:
        row = comparison.row(label)
        if row is None:
            return None
        runs_by_method.append(row.method.runs)
    shared = set.intersection(*({_split_id(run) for run in runs} for runs in runs_by_method))
    if not shared:
        return None
    means = []
    for runs in runs_by_method:
        kept = [run for run in runs if _split_id(run) in shared]
        means.append(mean_of(matched(kept, None), OURS, comparison.metric, "test"))
    return means


def _split_id(run: Run) -> tuple[str, str]:
    return run.record.split.train_id, run.record.split.test_id


@dataclass
class Ranking:
    """The methods that ran on every table, in order of their mean rank, best first.

    A method is referred to by its index in `labels`.
    """

    labels: list[str]
    mean_ranks: Floats
    # The mean metric, with a row for each independent table and a column for each method.
    figures: Floats
    baseline: int | None
    # For each method, the variant of the baseline that it is tested against.
    references: list[int | None]

    @cached_property
    def gains(self) -> list[Estimate | None]:
        """Return each method's typical gain over the baseline across tables (Hodges-Lehmann)."""
        return [
            None if reference is None else typical_gain(own - self.figures[:, reference])
            for reference, own in zip(self.references, self.figures.T, strict=True)
        ]

    @cached_property
    def adjusted_p(self) -> Floats:
        """Return the Holm-adjusted p-value of each method's gain over the baseline."""
        return holm(p_values_of(self.gains))

    @property
    def datasets_needed(self) -> int:
        """Return the fewest tables with which a gain over the baseline could be significant."""
        return math.floor(math.log2(2 * (len(self.labels) - 1) / ALPHA)) + 1

    @property
    def has_enough_datasets(self) -> bool:
        """Tell whether there are enough tables for any test across them to be significant."""
        return len(self.figures) >= self.datasets_needed

    @property
    def leaders(self) -> list[str]:
        """Return the labels of the methods that share the best mean rank."""
        return [
            self.labels[k] for k in np.flatnonzero(self.mean_ranks < self.mean_ranks[0] + NOISE)
        ]

    def verdict(self, index: int) -> str:
        """Return the result of one method's test against the baseline, such as "better"."""
        if index == self.baseline:
            return "baseline"
        return verdict(self.gains[index], self.adjusted_p[index])

    def ahead(self, index: int) -> int:
        """Count the tables on which a method has a higher metric than the baseline."""
        ours, theirs = self.figures[:, index], self.figures[:, self.references[index]]
        return int((ours > theirs + NOISE).sum())

    @cached_property
    def friedman_p(self) -> float:
        """Return the p-value of Friedman's test that all methods rank alike."""
        return friedman(self.figures)

    def cliques(self) -> list[tuple[int, int]]:
        """Find the longest stretches of the ranking in which no two methods differ significantly.

        Each is given by its first and last index. They are the bars of a critical-difference
        diagram.
        """
        differing = self._differing_pairs()
        cliques: list[tuple[int, int]] = []
        for first in range(len(self.labels)):
            last = first
            for candidate in range(first + 1, len(self.labels)):
                if any((member, candidate) in differing for member in range(first, candidate)):
                    break
                last = candidate
            is_inside_previous = bool(cliques) and last <= cliques[-1][1]
            if last > first and not is_inside_previous:
                cliques.append((first, last))
        return cliques

    def _differing_pairs(self) -> set[tuple[int, int]]:
        """Return the pairs of methods that differ by Wilcoxon's test, after Holm's adjustment."""
        pairs = list(combinations(range(len(self.labels)), 2))
        smallest_possible_p = len(pairs) * 2.0 ** (1 - len(self.figures))
        if not (self.friedman_p < ALPHA and smallest_possible_p < ALPHA):
            return set()
        raw = [wilcoxon(self.figures[:, a] - self.figures[:, b]) for a, b in pairs]
        adjusted = holm(np.array(raw))
        return {pair for pair, p_value in zip(pairs, adjusted, strict=True) if p_value < ALPHA}


def rank_across(comparisons: list[Comparison]) -> Ranking | None:
    """Rank the methods that ran on every table, by their test metric.

    The result is None with fewer than two such methods, or fewer than two independent tables.
    """
    comparisons = [comparison for comparison in comparisons if comparison.part == "test"]
    if len(families(comparisons)) < 2:
        return None
    labels_by_table = [{row.label for row in comparison.rows} for comparison in comparisons]
    labels = sorted(set.intersection(*labels_by_table))
    figures = figures_by_table(comparisons, labels) if len(labels) > 1 else None
    if figures is None:
        return None
    ranks = midranks(-figures).mean(axis=0)
    order = np.argsort(ranks, kind="stable")
    labels = [labels[index] for index in order]
    # A table on which the usual baseline is missing has a stand-in, which may have run everywhere.
    with_baseline = [
        each for each in comparisons if each.baseline and each.baseline.label in labels
    ]
    baseline, references = _locate_baselines(labels, (with_baseline or comparisons)[0])
    return Ranking(labels, ranks[order], figures[:, order], baseline, references)


def _locate_baselines(labels: list[str], first: Comparison) -> tuple[int | None, list[int | None]]:
    """Return the baseline's index in `labels`, and that of each method's own baseline.

    The two differ if the baseline ran in several variants. None stands for no baseline.
    """
    index_of = {label: index for index, label in enumerate(labels)}
    baseline = index_of.get(first.baseline.label) if first.baseline else None
    reference_of = {row.label: row.reference.label for row in first.rows if row.reference}
    references: list[int | None] = []
    for index, label in enumerate(labels):
        if index == baseline:
            references.append(None)
        elif label in reference_of:
            references.append(index_of.get(reference_of[label], baseline))
        else:
            references.append(baseline)
    return baseline, references


def baseline_flaw(comparisons: list[Comparison], label: str | None = None) -> str:
    """Say what is wrong with the baseline on any table, such as "did not converge", if anything.

    With a `label`, that method is looked at in place of the baseline.
    """
    for comparison in comparisons:
        row = comparison.baseline if label is None else comparison.row(label)
        if row and row.flaw:
            return row.flaw
    return ""
