"""The target column that a model predicts: two classes, ordered values or censored times.

Each kind of target is a subclass of `Target`. The subclass says which pairs of rows count, how the
target is stored, and what reports call it. `many.py` adds many classes and many labels.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.errors import InputError
from aucopt.pairs.pairs import Pairs

# An ordered target is stratified by this many quantiles.
_QUANTILES = 5
# Each subclass of `Target`, by the `type` under which it is stored.
TARGETS: dict[str, type["Target"]] = {}


class Terms(NamedTuple):
    """The words that reports use for one type of target, and the name of its usual baseline."""

    name: str
    # The usual name of the share of pairs in the right order, such as "AUC".
    measure: str
    # The objective that is usually fitted to such a target, and the name of its loss.
    baseline: str
    usual_loss: str
    # What `Target.n_positive` counts, if anything.
    counted: str | None
    # Names for the rows that should score higher in a pair, and for those that should score lower.
    sides: tuple[str, str]
    # The condition under which two rows make a pair. "{target}" stands for the column's name.
    rule: str
    # What a higher score means.
    higher: str
    # Sentences that define the measure for a report's reader.
    definition: str = ""


class Contrast(NamedTuple):
    """A problem with a single score, such as one class against the rest, within a larger target.

    A target with several score columns is measured as a weighted mean of such problems. `target`
    and `weights` cover only the table's `rows`. `column` is the column of scores that is judged,
    and `share` is the problem's weight in the mean.

    `cells`, if given, sorts the rows into sets, such as classes. The `weights` were then scaled to
    give each set a fixed total.
    """

    target: "Target"
    weights: Floats | None
    column: int = 0
    share: float = 1.0
    rows: Any = slice(None)
    cells: Indices | None = None

    def own(self, scores: Floats) -> Floats:
        """Return this class's or label's scores, as a vector, from the matrix of all scores."""
        return np.ascontiguousarray(scores[self.rows, self.column])


@dataclass(frozen=True)
class Kind:
    """The description of a target without its data: its type, its grouping and its time horizon.

    `target` is a key of `TARGETS`. If `is_within`, rows make pairs only within their group.
    Censored times with a `horizon` can also be read as two classes: an event by that time, or none.
    """

    target: str = "binary"
    is_within: bool = False
    horizon: float | None = None

    @property
    def terms(self) -> Terms:
        """Return the words that reports use for this type of target."""
        return TARGETS[self.target].terms

    @property
    def has_classes(self) -> bool:
        """Tell whether the target consists of classes or labels, and not of amounts or times."""
        return TARGETS[self.target].has_classes

    @property
    def has_roc_curve(self) -> bool:
        """Tell whether the target is two classes without groups, so that one ROC curve fits it."""
        return issubclass(TARGETS[self.target], BinaryTarget) and not self.is_within

    @property
    def has_curves(self) -> bool:
        """Tell whether each column of scores for this target has a ROC curve of its own."""
        return TARGETS[self.target].has_curves and not self.is_within

    @property
    def has_many_scores(self) -> bool:
        """Tell whether a model gives each row a score for each class or label."""
        return TARGETS[self.target].has_many_scores

    @property
    def has_probabilities(self) -> bool:
        """Tell whether scores can be calibrated into probabilities and cut at a threshold.

        That holds for two classes, and for censored times with a horizon, unless rows pair only
        within groups. `Target.as_classes` gives the two classes.
        """
        return self.has_roc_curve or (self.horizon is not None and not self.is_within)

    @property
    def title(self) -> str:
        """Return the usual name for this target's concordance, such as "AUC" or "C-index"."""
        return ("group " if self.is_within else "") + self.terms.measure

    def __str__(self) -> str:
        return self.terms.name + (" within groups" if self.is_within else "")


@dataclass(frozen=True, eq=False, kw_only=True)
class Target(ABC):
    """The base class for what a model predicts: a value for each row, and the pairs that follow.

    With `within`, only rows of the same group make pairs. Groups are numbered from 0.
    """

    within: Indices | None = None
    type: ClassVar[str]
    terms: ClassVar[Terms]
    has_classes: ClassVar[bool] = False
    has_curves: ClassVar[bool] = False
    has_many_scores: ClassVar[bool] = False
    # For each array of a subclass, its column in ``scores.csv`` and its dtype. An array whose
    # default is None may be absent.
    stored_as: ClassVar[dict[str, tuple[str, Any]]]

    def __init_subclass__(cls) -> None:
        if "type" in vars(cls):
            TARGETS[cls.type] = cls

    @property
    def kind(self) -> Kind:
        """Return the description of this target without its data: type, grouping and horizon."""
        return Kind(self.type, self.within is not None)

    @property
    def has_roc_curve(self) -> bool:
        """Tell whether the target is two classes without groups, so that one ROC curve fits it."""
        return self.kind.has_roc_curve

    @property
    def n_scores(self) -> int:
        """Return how many scores a model gives each row. With 1, the scores are a plain vector."""
        return 1

    @property
    def labels(self) -> Any:
        """Return the target as one number for each row: a class, a value or a time."""
        return self.columns()["label"]

    @property
    def flags(self) -> Flags | None:
        """Return a mask of the positive rows or the events, or None if the target has neither."""
        return None

    @property
    def n_positive(self) -> int:
        """Return the number of positive rows or events, or 0 if the target has neither."""
        return 0 if self.flags is None else int(np.count_nonzero(self.flags))

    @property
    def positive(self) -> Flags:
        """Return a mask of the positive rows. Raise `InputError` unless there are two classes."""
        raise InputError(f"This needs a target with two classes, not {self.kind}.")

    @property
    @abstractmethod
    def strata(self) -> Indices:
        """Return each row's stratum for a stratified split, numbered from 0."""

    @abstractmethod
    def pairs(self, weights: Floats | None = None) -> Pairs:
        """Return the `Pairs` that say which of the target's rows should score above which."""

    def contrasts(self, weights: Floats | None = None) -> list[Contrast]:
        """Split the target into problems with one score each, such as each class against the rest.

        A target with a single score is its own only problem. Of several problems, only those that
        have a pair are returned.
        """
        return [Contrast(self, weights)]

    def as_classes(self, weights: Floats | None) -> "tuple[Target, Floats | None]":
        """Convert times with a horizon to two classes, and return those with their row weights.

        The weights then correct for censoring. Any other target is returned as it is, with the
        given weights.
        """
        return self, weights

    def columns(self) -> dict[str, Any]:
        """Return the target's arrays under the column names of a run's ``scores.csv``."""
        arrays = {column: getattr(self, name) for name, (column, _) in self.stored_as.items()}
        arrays["within"] = self.within
        return {
            column: values.view(np.int8) if values.dtype == bool else values
            for column, values in arrays.items()
            if values is not None
        }

    @classmethod
    def from_columns(cls, columns: Mapping[str, Any], within: Indices | None) -> Self:
        """Rebuild a target from the columns of a run's ``scores.csv``."""
        optional = {item.name for item in fields(cls) if item.default is None}
        arrays = {}
        for name, (column, dtype) in cls.stored_as.items():
            if name in optional and column not in columns:
                continue
            arrays[name] = columns[column].astype(dtype)
            if (arrays[name] != columns[column]).any():
                raise ValueError(f"the column {column} has an empty or impossible value")
        return cls(**arrays, within=within)

    def take(self, rows: Indices | Flags) -> Self:
        """Return a copy of the target that holds only the given rows."""
        taken = {}
        for item in fields(self):
            value = getattr(self, item.name)
            if isinstance(value, np.ndarray):
                taken[item.name] = value[rows]
        return replace(self, **taken)

    def missing_side(self, weights: Floats | None) -> str:
        """Name what the rows lack if they form no pair, such as "positive row", for an error."""
        return "comparable pair" if self.within is None else "comparable pair within a group"

    def for_fitting(self) -> Any:
        """Return the target as the `y` that an estimator's `fit` takes."""
        return self.labels.astype(int) if self.has_classes else self.labels


@dataclass(frozen=True, eq=False)
class BinaryTarget(Target):
    """A target of two classes, in which each positive row should score above each negative row."""

    is_positive: Flags
    type = "binary"
    stored_as: ClassVar = {"is_positive": ("label", bool)}
    has_classes = has_curves = True
    terms = Terms(
        name="two classes",
        measure="AUC",
        baseline="logistic",
        usual_loss="log loss",
        counted="positives",
        higher="riskier",
        sides=("positive rows", "negative rows"),
        rule="one is positive and the other is not",
    )

    @property
    def flags(self) -> Flags:
        return self.is_positive

    positive = flags

    @property
    def strata(self) -> Indices:
        return self.labels

    def pairs(self, weights: Floats | None = None) -> Pairs:
        return Pairs(self.labels, None, self.within, weights)

    def missing_side(self, weights: Floats | None) -> str:
        counted = self.is_positive if weights is None else self.is_positive[weights > 0]
        if counted.any() and not counted.all():
            return super().missing_side(weights)
        return "negative row" if counted.any() else "positive row"


@dataclass(frozen=True, eq=False)
class OrderedTarget(Target):
    """A target of grades or amounts, in which a row with a larger value should score higher."""

    values: Floats
    type = "ordered"
    stored_as: ClassVar = {"values": ("label", float)}
    terms = Terms(
        name="an ordered target",
        measure="concordance",
        baseline="ridge",
        usual_loss="squared error",
        counted=None,
        sides=("rows above the lowest value", "rows below the highest value"),
        rule="they differ in {target!r}",
        higher="a larger target",
        definition="The concordance is the share of pairs that the scores put in the right order, "
        "a tie counting a half.",
    )

    @property
    def strata(self) -> Indices:
        edges = np.quantile(self.values, np.arange(1, _QUANTILES) / _QUANTILES, method="lower")
        # A value that fills a quantile, as zero often does, has a stratum to itself.
        return np.unique(np.searchsorted(edges, self.values), return_inverse=True)[1]

    def pairs(self, weights: Floats | None = None) -> Pairs:
        from aucopt.pairs.ranks import dense_ranks

        return Pairs(dense_ranks(self.values), None, self.within, weights)


@dataclass(frozen=True, eq=False)
class CensoredTarget(Target):
    """A target of right-censored times to an event, in which earlier events should score higher.

    A row with an event should score above every row with a later time. A row that is censored at
    the very time of an event counts as later.

    `competing` marks the rows that ended in another event, which rules this one out. At a horizon
    they are known negatives. In the pairs of the full times, they count as censored.
    """

    times: Floats
    event: Flags
    horizon: float | None = None
    competing: Flags | None = None
    type = "censored"
    stored_as: ClassVar = {
        "times": ("label", float),
        "event": ("event", bool),
        "competing": ("competing", bool),
    }
    terms = Terms(
        name="censored times",
        measure="C-index",
        baseline="cox",
        usual_loss="Cox's loss",
        counted="events",
        higher="riskier",
        sides=("events before another time", "rows that outlast an event"),
        rule="one had its event before the other's {target!r} ended",
        definition="The C-index is Harrell's: the share of pairs in which the earlier event has "
        "the higher score. It depends on the censoring, so it compares methods on one table, but "
        "not tables that were followed for different lengths of time.",
    )

    @property
    def flags(self) -> Flags:
        return self.event

    @property
    def strata(self) -> Indices:
        return self.event.view(np.int8)

    def pairs(self, weights: Floats | None = None) -> Pairs:
        from aucopt.pairs.ranks import later_events

        return Pairs(later_events(self.times, self.event), self.event, self.within, weights)

    @property
    def kind(self) -> Kind:
        return Kind(self.type, self.within is not None, self.horizon)

    @property
    def uncensored(self) -> Flags:
        """Return a mask of the rows that ended in the event, or in a competing one."""
        return self.event if self.competing is None else self.event | self.competing

    def by_horizon(self, horizon: float) -> tuple[Flags, Flags]:
        """Return two masks: rows with an event by the horizon, and rows known to have had none.

        If no row is followed to the horizon, the risk by then is unknown, and the second is empty.
        """
        early = self.event & (self.times <= horizon)
        followed = ~early & (self.times >= horizon)
        return early, (followed | (~early & self.uncensored) if followed.any() else followed)

    def _censoring_weights(self, horizon: float, weights: Floats | None) -> Floats:
        """Return row weights under which the share of events by the horizon is Kaplan-Meier's.

        With competing events, that share is Aalen and Johansen's cumulative incidence. A row that
        is censored before the horizon gets weight 0, since its class is unknown.
        """
        from aucopt.pairs.censoring import Censoring

        curve = Censoring(self.times, self.uncensored, weights)
        early, spared = self.by_horizon(horizon)
        moments_before = curve.moment[self.times < horizon].max(initial=-1) + 1
        mass = (early | spared) * curve.inverse(np.minimum(curve.moment, moments_before))
        return mass if weights is None else mass * weights

    def as_classes(self, weights: Floats | None) -> tuple[Target, Floats | None]:
        if self.horizon is None or not len(self.times):
            return self, weights
        classes = BinaryTarget(self.by_horizon(self.horizon)[0], within=self.within)
        return classes, self._censoring_weights(self.horizon, weights)

    def missing_side(self, weights: Floats | None) -> str:
        if self.horizon is None:
            return super().missing_side(weights)
        early, spared = self.by_horizon(self.horizon)
        if early.any() and spared.any():
            return super().missing_side(weights)
        lacking = "row that is followed up to" if early.any() else "event by"
        return f"{lacking} the horizon, {self.horizon:g}"


TWO_CLASSES = Kind()
