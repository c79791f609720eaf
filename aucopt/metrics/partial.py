"""The public function `partial_auc`, which measures part of the area under the ROC curve."""

from typing import Any

from numpy.typing import ArrayLike

from aucopt.core.arrays import Floats
from aucopt.core.tensors import takes_tensors
from aucopt.metrics.auc import area_up_to
from aucopt.metrics.curves import roc_curve
from aucopt.metrics.inputs import check_max_fpr, positive_rows, score_vector
from aucopt.metrics.many import columns_of, mean_over_contrasts
from aucopt.metrics.measures.partial_auc import PartialAuc


@takes_tensors
def partial_auc(
    y: ArrayLike,
    scores: ArrayLike,
    max_fpr: float,
    *,
    min_tpr: float | None = None,
    standardized: bool = False,
) -> float:
    """Return the area under the ROC curve up to a false-positive rate of `max_fpr`.

    With a column of scores for each class or label, it is their mean, each against the rest.

    Parameters
    ----------
    y, scores : array-like of shape (n,)
        As for `roc_auc`.
    max_fpr : float
        Above 0 and at most 1.
    min_tpr : float, optional
        Count only the area above this true-positive rate: the two-way partial AUC.
    standardized : bool, default False
        Apply McClish's correction, which maps chance to 0.5 and a perfect ranking to 1.

    Returns
    -------
    float

    Examples
    --------
    >>> partial_auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], 0.5)
    0.25
    """
    check_max_fpr(max_fpr)
    metric = PartialAuc(max_fpr, min_tpr)
    if columns := columns_of(y, scores):

        def measure_column(target: Any, own: Floats, _: Any) -> float:
            return partial_auc(
                target.positive, own, max_fpr, min_tpr=min_tpr, standardized=standardized
            )

        return mean_over_contrasts(measure_column, columns.contrasts, columns.checked(scores))
    positive = positive_rows(y)
    if min_tpr:
        curve = roc_curve(positive, scores)
        area = metric.area(curve.true_positives, curve.false_positives)
    else:
        area = area_up_to(positive, score_vector(scores, len(positive)), float(max_fpr))
    return metric.standardized(area) if standardized else area
