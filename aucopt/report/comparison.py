"""The methods of one panel, summarised and tested against the baseline."""

import math
import warnings
from dataclasses import dataclass

import numpy as np

from aucopt.metrics.bootstrap import bootstrap_variance
from aucopt.metrics.delong import delong_test, normal_margin, normal_test
from aucopt.records.record import read_scores
from aucopt.records.store import DAMAGED, StoredRun
from aucopt.report.statistics import ALPHA, Difference, corrected_t_test, holm
from aucopt.report.study import Method, Panel, grouped

NADEAU_BENGIO = "Nadeau-Bengio corrected t-test"


@dataclass
class Row:
    """A method with one run for each distinct test set."""

    method: Method
    by_split: dict[tuple[str, str], StoredRun]
    is_baseline: bool = False
    n_paired: int = 0
    test_name: str = ""
    difference: Difference | None = None
    train_difference: float = math.nan
    adjusted_p: float = math.nan

    @property
    def label(self) -> str:
        return self.method.label

    def values(self, name: str) -> list[float]:
        records = (run.record for run in self.by_split.values())
        found = (r.metrics[name] if name in r.metrics else getattr(r, name) for r in records)
        return [math.nan if value is None else value for value in found]

    def mean(self, name: str) -> float:
        return float(np.mean(self.values(name)))

    @property
    def spread(self) -> float:
        values = self.values("test_auc")
        return float(np.std(values, ddof=1)) if len(values) > 1 else math.nan

    @property
    def seconds(self) -> float:
        return float(np.median([run.record.fit_seconds or 0.0 for run in self.method.runs]))

    @property
    def n_converged(self) -> int:
        return sum(bool(run.record.converged) for run in self.method.runs)

    @property
    def verdict(self) -> str:
        if self.is_baseline:
            return "baseline"
        if self.difference is None or math.isnan(self.adjusted_p):
            return "not tested"
        if self.adjusted_p >= ALPHA:
            return "not detectable"
        return "better" if self.difference.estimate > 0 else "worse"


@dataclass
class Comparison:
    """`rows` are ranked, best first."""

    panel: Panel
    rows: list[Row]
    baseline: Row | None
    wanted_baseline: str

    @property
    def part(self) -> str:
        return "test" if self.panel.first.split["n_test"] else "train"

    @property
    def is_even(self) -> bool:
        return all(row.by_split.keys() == self.rows[0].by_split.keys() for row in self.rows)


def _row(method: Method) -> Row:
    # Runs that share their test rows are no new evidence; the lowest seed stands for them.
    firsts = [same[0] for same in grouped(method.runs, lambda run: run.record.split["test_id"])]
    return Row(method, {(r.record.split["train_id"], r.record.split["test_id"]): r for r in firsts})


def baseline_among(methods: list[Method], name: str) -> Method | None:
    """The method with that label, or else that objective's plainest variant; never the best."""
    named = [m for m in methods if name in (m.label, m.settings["objective.name"])]

    def fancy(method: Method) -> tuple[bool, bool, bool]:
        settings = method.settings
        return method.label != name, settings["features.name"] != "standard", settings["tune"]

    return min(named, key=fancy, default=None)


def _on_one_test_set(run: StoredRun, base: StoredRun, estimate: float) -> tuple[str, Difference]:
    try:
        ours, theirs = (read_scores(item.folder)["test"] for item in (run, base))
        if ours.weights is None and ours.groups is None:
            name = "paired DeLong test"
            with warnings.catch_warnings(action="ignore"):
                variance = delong_test(ours.positive, ours.scores, theirs.scores).variance
        else:
            name = f"paired {'weighted' if ours.groups is None else 'group'} bootstrap"
            variance = bootstrap_variance(
                ours.positive, ours.scores, ours.weights, ours.groups, subtract=theirs.scores
            )
    except DAMAGED:
        return "none: the stored scores are unreadable", Difference(estimate)
    if variance < 1e-24 and abs(estimate) < 1e-12:
        return name, Difference(0.0, 0.0, 0.0, 1.0)
    if not variance >= 1e-24:
        return name, Difference(estimate)
    margin, test = normal_margin(variance), normal_test(estimate, variance)
    return name, Difference(estimate, estimate - margin, estimate + margin, test.p_value)


def _test_against(row: Row, baseline: Row) -> None:
    pairs = [
        (run, baseline.by_split[k]) for k, run in row.by_split.items() if k in baseline.by_split
    ]
    row.n_paired = len(pairs)
    if not pairs:
        return

    def differences(name: str) -> np.ndarray:
        return np.array([getattr(a.record, name) - getattr(b.record, name) for a, b in pairs])

    row.train_difference = float(differences("train_auc").mean())
    splits = [run.record.split for run, _ in pairs]
    if not splits[0]["n_test"]:
        return
    if len(pairs) == 1:
        row.test_name, row.difference = _on_one_test_set(*pairs[0], differences("test_auc")[0])
    else:
        ratio = sum(s["n_test"] for s in splits) / sum(s["n_train"] for s in splits)
        row.test_name = NADEAU_BENGIO
        row.difference = corrected_t_test(differences("test_auc"), ratio)


def compare(panel: Panel, baseline_name: str) -> Comparison:
    rows = [_row(method) for method in panel.methods]
    chosen = baseline_among(panel.methods, baseline_name)
    baseline = next((row for row in rows if row.method is chosen), None)
    comparison = Comparison(panel, rows, baseline, baseline_name)
    others = [row for row in rows if row is not baseline]
    if baseline:
        baseline.is_baseline = True
        for row in others:
            _test_against(row, baseline)
        raw = np.array([row.difference.p_value if row.difference else np.nan for row in others])
        for row, adjusted in zip(others, holm(raw), strict=True):
            row.adjusted_p = float(adjusted)
    if baseline and all(row.difference for row in others):
        # Unlike means, paired differences stay fair when methods ran on different splits.
        rows.sort(key=lambda row: -row.difference.estimate if row.difference else 0.0)
    else:
        rows.sort(key=lambda row: -row.mean(f"{comparison.part}_auc"))
    return comparison
