"""Detect target leakage: columns that give the target away, by their values or by being blank."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.cautions import Caution
from aucopt.metrics.concordance_counts import concordance_by_row, count_pairs
from aucopt.pairs.layout import Layout
from aucopt.pairs.many import AgainstTheRest
from aucopt.pairs.pairs import FEWEST_UNITS
from aucopt.pairs.target import BinaryTarget, CensoredTarget, Target

_LEAKY_CONCORDANCE = 0.98
# Blank cells leak if they decide this share of the pairs, and nearly all of those one way.
_DECIDED_SHARE = 0.4
_ONE_WAY_SHARE = 0.99
# A sparse column that fills less than this share of both sides ties too many pairs to leak.
_FULL_SHARE = 0.75
# A sample of about this many rows shows that most columns are harmless.
_SAMPLE_SIZE = 2000


def leak_cautions(
    features: Any, target: Target, first_index: int = 0, names: list[str] | None = None
) -> Iterator[Caution]:
    """Yield a caution for each feature column that predicts the target suspiciously well.

    A sparse table's columns are numbered from `first_index`. `names` are the names of the labels or
    classes, if the target has many.
    """
    checks: list[_LeakCheck | _ClassesCheck]
    if isinstance(target, AgainstTheRest):
        checks = [_ClassesCheck(target.codes)]
    else:
        checks = []
        for contrast in target.contrasts():
            about = f" for {names[contrast.column]!r}" if names else ""
            checks.append(_LeakCheck(contrast.target, about, contrast.rows))
    if isinstance(target, CensoredTarget):
        checks.append(_LeakCheck(BinaryTarget(target.event), " for the event"))
        if target.horizon is not None:
            early, spared = target.by_horizon(target.horizon)
            known = np.flatnonzero(early | spared)
            checks.append(_LeakCheck(BinaryTarget(early[known]), " at the horizon", known))
    for name, values, wanted in _columns_to_check(features, checks):
        for check in wanted:
            leak = check(values)
            if leak:
                shown = name if isinstance(name, str) else name + first_index
                text = (
                    f"Column {shown!r} {leak}, and may give the answer away. If it is not known in "
                    "time, leave it out with drop."
                )
                yield Caution(text, "leak")
                break


def _columns_to_check(features: Any, checks: list[Any]) -> Iterator[tuple[Any, Any, list[Any]]]:
    """Yield the name and the values of each feature column, and the checks that it could fail.

    A sparse column that is mostly zero ties most pairs, and needs no check. Images yield nothing.
    """
    if isinstance(features, pd.DataFrame):
        yield from ((name, column.values, checks) for name, column in features.items())
    if not hasattr(features, "tocsr"):
        return
    filled = np.bincount(features.indices, minlength=features.shape[1])
    by_column: dict[int, list[Any]] = {}
    for check in checks:
        for place in np.flatnonzero(check.could_fail(features, filled)).tolist():
            by_column.setdefault(place, []).append(check)
    places = sorted(by_column)
    chosen = features[:, places].tocsc()
    for k, place in enumerate(places):
        yield place, chosen[:, [k]].toarray()[:, 0], by_column[place]


class _LeakCheck:
    """A check for target leakage, which is called with one feature column at a time.

    A large table is tried on a sample of its rows first. The target covers the table's `rows`.
    `about` names the target at the end of a message.
    """

    def __init__(self, target: Target, about: str, rows: Any = slice(None)) -> None:
        self._target = target
        self._about = about
        self._rows = rows
        self._units = target.pairs().independent_units(None)
        self._sample: Any = slice(None)
        if len(target.labels) > 2 * _SAMPLE_SIZE:
            sample = _sample_rows(target)
            if target.take(sample).pairs().independent_units(None) >= min(100, self._units):
                self._sample = sample

    @cached_property
    def _full_layout(self) -> Layout:
        return Layout(self._target.pairs())

    @cached_property
    def _sample_layout(self) -> Layout:
        return Layout(self._target.take(self._sample).pairs())

    @cached_property
    def _relative_ranks(self) -> Floats:
        """Return for each row the share of its group that its target outranks, less the reverse."""
        layout = self._full_layout
        net = layout.leading * layout.below - layout.above
        return layout.by_row(net / np.diff(layout.starts)[layout.group])

    def could_fail(self, X: Any, filled: Indices) -> Flags:
        """Mark the sparse columns that fill most rows of one side of the pairs, as a leak must.

        `filled` counts each column's cells that are not zero.
        """
        rows = np.arange(X.shape[0])[self._rows]
        smaller, larger = sorted((rows[side] for side in self._target.pairs().sides()), key=len)
        in_smaller = np.bincount(X[smaller].indices, minlength=len(filled))
        is_full = (in_smaller >= _FULL_SHARE * len(smaller)) | (filled >= _FULL_SHARE * len(larger))
        return is_full & (self._units >= 2)

    def __call__(self, values: Floats | pd.Categorical) -> str | None:
        """Return a phrase that says how a column gives the target away, or None if it does not."""
        values = values[self._rows]
        if self._units < 2:
            return None
        has_enough_rows = self._units >= FEWEST_UNITS
        is_category = isinstance(values, pd.Categorical)
        blank = np.asarray(pd.isna(values))
        scores: Any = values
        if is_category:
            scores = _leave_one_out_means(scores.codes + np.int64(1), self._relative_ranks)
        on_sample = _best_concordance(self._sample_layout, scores[self._sample], is_category)
        if on_sample >= _LEAKY_CONCORDANCE - 0.03:
            figure = _best_concordance(self._full_layout, scores, is_category)
            if figure > 1 - 1e-12 and self._target.has_roc_curve:
                return f"alone separates the classes{self._about}"
            if figure >= _LEAKY_CONCORDANCE and has_enough_rows:
                title = self._target.kind.title
                article = "an" if title == "AUC" else "a"
                return f"alone has {article} {title} of {figure:.3f}{self._about}"
        if has_enough_rows and blank.sum() >= FEWEST_UNITS and self._blanks_decide_pairs(blank):
            return f"is blank on one side of the pairs{self._about}"
        return None

    def _blanks_decide_pairs(self, blank: Any) -> bool:
        """Tell whether a column's blank cells alone predict the target, which suggests a leak.

        Used as a score on the sampled rows, being blank must order many pairs, nearly all one way.
        """
        layout = self._sample_layout
        counts = count_pairs(layout, blank[self._sample][layout.order].astype(float))
        total = layout.pair_weights.sum()
        won = counts.won.sum()
        decided = total - counts.tied.sum()
        is_one_way = max(won, decided - won) >= _ONE_WAY_SHARE * decided
        return bool(decided >= _DECIDED_SHARE * total and is_one_way)


class _ClassesCheck:
    """The check for target leakage among many classes, which `codes` number."""

    def __init__(self, codes: Indices) -> None:
        self._codes = codes

    def could_fail(self, X: Any, filled: Indices) -> Flags:
        """Mark the sparse columns that could be filled for all classes but one."""
        return filled >= _FULL_SHARE * (len(self._codes) - np.bincount(self._codes).max())

    def __call__(self, values: Floats | pd.Categorical) -> str | None:
        return _describe_leak_of_classes(self._codes, values)


def _describe_leak_of_classes(codes: Indices, values: Floats | pd.Categorical) -> str | None:
    """Return a phrase for a caution if one column tells all of many classes apart, or else None.

    A single class may well stand apart in a column. So the rows are sorted by the column, and it
    leaks only if the class changes from one row to the next far less often than by chance.
    """
    if len(codes) < 3 * FEWEST_UNITS:
        return None
    rows = np.random.default_rng(0).choice(len(codes), min(len(codes), 10 * _SAMPLE_SIZE), False)
    if isinstance(values, pd.Categorical):
        values = values.codes
    sorted_classes = codes[rows[np.argsort(values[rows], kind="stable")]]
    sizes = np.bincount(codes[rows])
    changes = np.count_nonzero(np.diff(sorted_classes))
    by_chance = (len(rows) - 1) * (1 - ((sizes / len(rows)) ** 2).sum())
    fewest = np.count_nonzero(sizes) - 1
    if changes - fewest < 0.05 * (by_chance - fewest):
        return "alone tells the classes apart"
    return None


def _sample_rows(target: Target) -> Indices:
    """Return the positions of about 2,000 rows, on which to look for target leakage first.

    With many groups the sample takes whole groups. Otherwise it takes about equally from each
    class, and so keeps all of a rare one.
    """
    if target.within is not None and target.within.max() > 100:
        return np.flatnonzero(target.within % (len(target.within) // _SAMPLE_SIZE + 1) == 0)
    strata = target.strata
    kinds = [np.flatnonzero(strata == kind) for kind in range(strata.max() + 1)]
    return np.concatenate([rows[:: len(kinds) * len(rows) // _SAMPLE_SIZE + 1] for rows in kinds])


def _leave_one_out_means(codes: Indices, values: Floats) -> Floats:
    """Return, for each row, the mean value of the other rows in its category."""
    # A row's own value is replaced by the overall mean, or small categories would seem to leak.
    return (np.bincount(codes, values)[codes] - values + values.mean()) / np.bincount(codes)[codes]


def _best_concordance(layout: Layout, scores: Floats, has_direction: bool) -> float:
    """Return the AUC or concordance of a column, with its blanks ranked first or last.

    The better of the two is returned. Unless `has_direction`, the reversed column is tried too.
    """
    largest = np.finfo(float).max
    fills = (-largest, largest) if np.isnan(scores).any() else (0.0,)
    found = [concordance_by_row(layout, np.nan_to_num(scores, nan=fill)) for fill in fills]
    return max(found) if has_direction else max(*found, 1 - min(found))
