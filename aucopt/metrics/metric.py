"""The metric that a study is judged by."""

from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING

from aucopt.core.errors import InputError, check_choice

if TYPE_CHECKING:
    from aucopt.core.arrays import Flags, Floats
    from aucopt.metrics.curves import RocCurve

# With fewer independent rows or groups in a class, no test here keeps its error rate.
FEWEST_UNITS = 10
_TITLES = {"auc": "AUC", "partial_auc": "partial AUC", "average_precision": "average precision"}


def check_max_fpr(max_fpr: object, name: str = "max_fpr") -> None:
    if isinstance(max_fpr, bool) or not isinstance(max_fpr, Real) or not 0 < float(max_fpr) <= 1:
        raise InputError(f"{name} must be above 0 and at most 1, not {max_fpr!r}.")


@dataclass(frozen=True)
class Metric:
    """Partial AUC ends at `max_fpr` and is standardised, so that chance is 0.5."""

    name: str = "auc"
    max_fpr: float = 0.1

    def __post_init__(self) -> None:
        check_choice("metric", self.name, _TITLES)
        check_max_fpr(self.max_fpr, "metric.max_fpr")

    @property
    def key(self) -> str:
        """Tells metrics apart, as a record stores them."""
        return f"partial_auc@{float(self.max_fpr)}" if self.name == "partial_auc" else self.name

    @property
    def title(self) -> str:
        return _TITLES[self.name] + f" (FPR ≤ {self.max_fpr:g})" * (self.name == "partial_auc")

    @property
    def short_title(self) -> str:
        return _TITLES[self.name]

    def of_curve(self, curve: "RocCurve") -> float:
        if self.name == "average_precision":
            return curve.average_precision()
        return curve.standardized_area(1.0 if self.name == "auc" else self.max_fpr)

    def __call__(self, positive: "Flags", scores: "Floats", weights: "Floats | None") -> float:
        # Imported late, since a report of stored figures needs no compiled code.
        from aucopt.metrics.auc import roc_auc
        from aucopt.metrics.curves import roc_curve

        if self.name == "auc":
            return roc_auc(positive, scores, sample_weight=weights)
        return self.of_curve(roc_curve(positive, scores, weights))
