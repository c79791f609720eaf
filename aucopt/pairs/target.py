"""What is predicted. A target says which pairs count, how it is stored, and what it offers."""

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
    """What the users of a type of target call things, and the objective that they would fit."""

    name: str
    measure: str
    baseline: str
    usual_loss: str
    # What `Target.n_positive` counts, if anything.
    counted: str | None
    # The rows that are the higher one of a pair, and those that are the lower.
    sides: tuple[str, str]
    # When two rows make a pair; `target` is the column.
    rule: str
    # What a higher score means.
    higher: str
    definition: str = ""


class Contrast(NamedTuple):
    """A target with one score: its `rows`, the `column` that it judges, and its share of the mean.

    If there are `cells`, the `weights` were scaled to give each cell a fixed total.
    """

    target: "Target"
    weights: Floats | None
    column: int = 0
    share: float = 1.0
    rows: Any = slice(None)
    cells: Indices | None = None

    def own(self, scores: Floats) -> Floats:
        return np.ascontiguousarray(scores[self.rows, self.column])


@dataclass(frozen=True)
class Kind:
    """A type of target, whether its rows pair only within groups, and any horizon of its times."""

    target: str = "binary"
    is_within: bool = False
    horizon: float | None = None

    @property
    def terms(self) -> Terms:
        return TARGETS[self.target].terms

    @property
    def has_classes(self) -> bool:
        return TARGETS[self.target].has_classes

    @property
    def has_roc_curve(self) -> bool:
        """Whether every positive row pairs with every negative one, as for the AUC."""
        return issubclass(TARGETS[self.target], BinaryTarget) and not self.is_within

    @property
    def has_curves(self) -> bool:
        """Whether each of its scores has a ROC curve."""
        return TARGETS[self.target].has_curves and not self.is_within

    @property
    def has_many_scores(self) -> bool:
        return TARGETS[self.target].has_many_scores

    @property
    def has_probabilities(self) -> bool:
        """Whether `Target.as_classes` gives it a ROC curve, a threshold and a calibration."""
        return self.has_roc_curve or (self.horizon is not None and not self.is_within)

    @property
    def title(self) -> str:
        """The usual name of the concordance of these pairs."""
        return ("group " if self.is_within else "") + self.terms.measure

    def __str__(self) -> str:
        return self.terms.name + (" within groups" if self.is_within else "")


@dataclass(frozen=True, eq=False, kw_only=True)
class Target(ABC):
    """With `within`, only rows of the same group make pairs. Groups are numbered from 0."""

    within: Indices | None = None
    type: ClassVar[str]
    terms: ClassVar[Terms]
    has_classes: ClassVar[bool] = False
    has_curves: ClassVar[bool] = False
    has_many_scores: ClassVar[bool] = False
    # For each array of a subclass, its column in ``scores.csv`` and its dtype.
    stored_as: ClassVar[dict[str, tuple[str, Any]]]

    def __init_subclass__(cls) -> None:
        if "type" in vars(cls):
            TARGETS[cls.type] = cls

    @property
    def kind(self) -> Kind:
        return Kind(self.type, self.within is not None)

    @property
    def has_roc_curve(self) -> bool:
        return self.kind.has_roc_curve

    @property
    def n_scores(self) -> int:
        """The columns of scores that it judges. One is a vector."""
        return 1

    @property
    def labels(self) -> Any:
        """A number for each row."""
        return self.columns()["label"]

    @property
    def flags(self) -> Flags | None:
        """The positive rows or the events. An ordered target has none."""
        return None

    @property
    def n_positive(self) -> int:
        return 0 if self.flags is None else int(np.count_nonzero(self.flags))

    @property
    def positive(self) -> Flags:
        """ROC curves, thresholds and probabilities start from this."""
        raise InputError(f"This needs a target with two classes, not {self.kind}.")

    @property
    @abstractmethod
    def strata(self) -> Indices:
        """Kinds of row, numbered from 0, of which a split gives each side its share."""

    @abstractmethod
    def pairs(self, weights: Floats | None = None) -> Pairs: ...

    def contrasts(self, weights: Floats | None = None) -> list[Contrast]:
        """Those that have a pair, if there are several."""
        return [Contrast(self, weights)]

    def as_classes(self, weights: Floats | None) -> "tuple[Target, Floats | None]":
        """Itself and the same weights, unless a horizon makes it two weighted classes."""
        return self, weights

    def columns(self) -> dict[str, Any]:
        """As ``scores.csv`` stores it."""
        arrays = {column: getattr(self, name) for name, (column, _) in self.stored_as.items()}
        arrays |= {} if self.within is None else {"within": self.within}
        return {name: v.view(np.int8) if v.dtype == bool else v for name, v in arrays.items()}

    @classmethod
    def from_columns(cls, columns: Mapping[str, Any], within: Indices | None) -> Self:
        arrays = {name: columns[own].astype(dtype) for name, (own, dtype) in cls.stored_as.items()}
        for name, (column, _) in cls.stored_as.items():
            if (arrays[name] != columns[column]).any():
                raise ValueError(f"the column {column} has an empty or impossible value")
        return cls(**arrays, within=within)

    def take(self, rows: Indices | Flags) -> Self:
        arrays = {item.name: getattr(self, item.name) for item in fields(self)}
        return replace(self, **{k: v[rows] for k, v in arrays.items() if isinstance(v, np.ndarray)})

    def missing_side(self, weights: Floats | None) -> str:
        """What rows that make no pair lack, such as "positive row"."""
        return "comparable pair" if self.within is None else "comparable pair within a group"

    def for_fitting(self) -> Any:
        """The `y` of a fit."""
        return self.labels.astype(int) if self.has_classes else self.labels


@dataclass(frozen=True, eq=False)
class BinaryTarget(Target):
    """Each positive row should score above each negative one."""

    is_positive: Flags
    type, stored_as = "binary", {"is_positive": ("label", bool)}
    has_classes = has_curves = True
    terms = Terms(
        "two classes", "AUC", "logistic", "log loss", counted="positives", higher="riskier",
        sides=("positive rows", "negative rows"), rule="one is positive and the other is not",
    )  # fmt: skip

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
    """A row with a larger value should score above one with a smaller."""

    values: Floats
    type, stored_as = "ordered", {"values": ("label", float)}
    terms = Terms(
        "an ordered target", "concordance", "ridge", "squared error", counted=None,
        sides=("rows above the lowest value", "rows below the highest value"),
        rule="they differ in {target!r}", higher="a larger target",
        definition="The concordance is the share of pairs that the scores put in the right order, "
        "a tie counting a half.",
    )  # fmt: skip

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
    """An event should score above every later time. One censored at its time counts as later."""

    times: Floats
    event: Flags
    horizon: float | None = None
    type, stored_as = "censored", {"times": ("label", float), "event": ("event", bool)}
    terms = Terms(
        "censored times", "C-index", "cox", "Cox's loss", counted="events", higher="riskier",
        sides=("events before another time", "rows that outlast an event"),
        rule="one had its event before the other's {target!r} ended",
        definition="The C-index is Harrell's: the share of pairs in which the earlier event has "
        "the higher score. It depends on the censoring, so it compares methods on one table, but "
        "not tables that were followed for different lengths of time.",
    )  # fmt: skip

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

    def by_horizon(self, horizon: float) -> tuple[Flags, Flags]:
        """The events by then, and the rows that are known to have had none."""
        early = self.event & (self.times <= horizon)
        return early, ~early & (self.times >= horizon)

    def _uncensored(self, horizon: float, weights: Floats | None) -> Floats:
        """Weights under which the events' share is Kaplan-Meier's."""
        from aucopt.pairs.censoring import Censoring

        curve, (early, spared) = (
            Censoring(self.times, self.event, weights),
            self.by_horizon(horizon),
        )
        last = curve.moment[self.times < horizon].max(initial=-1) + 1
        mass = (early | spared) * curve.inverse(np.minimum(curve.moment, last))
        return mass if weights is None else mass * weights

    def as_classes(self, weights: Floats | None) -> tuple[Target, Floats | None]:
        if self.horizon is None or not len(self.times):
            return self, weights
        classes = BinaryTarget(self.by_horizon(self.horizon)[0], within=self.within)
        return classes, self._uncensored(self.horizon, weights)

    def missing_side(self, weights: Floats | None) -> str:
        if self.horizon is None or all(sides := [*map(np.any, self.by_horizon(self.horizon))]):
            return super().missing_side(weights)
        lacking = "row that is followed up to" if sides[0] else "event by"
        return f"{lacking} the horizon, {self.horizon:g}"


TWO_CLASSES = Kind()
