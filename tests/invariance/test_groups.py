"""A constant added to each group's scores changes no figure within groups, and no interval.

A model's scores get the constant through a column that the model is linear in.
"""

from functools import partial

import numpy as np
import pytest
from invariance import outputs
from invariance.figures import differences
from invariance.outputs import named
from invariance.tables import HORIZON, KINDS, shifted, weighted

import aucopt
from aucopt import ConcordanceRanker

GROUPED = [kind for kind, roles in KINDS.items() if "within" in roles]
TWO, GRADES, TIMES, AT_A_HORIZON = (
    [kind for kind in GROUPED if kind.startswith(start)]
    for start in ("two classes", "grades", "censored times", "a horizon")
)
VECTORS = TWO + GRADES + TIMES
UNO, AUC_AT = {"name": "uno", "tau": 10}, {"name": "auc_at", "horizon": HORIZON}
NOISY = {"name": "holdout", "label_noise": 0.1}

# These describe the scores or the columns themselves, across the groups.
ACROSS_GROUPS = ["stability", "/training/", "/encoding/", "^columns/", "contributions"]
EFFORTS = ["seconds", "figures/time", "/iterations", "/calls"]


def cases(name, kinds, output, columns=("old", "new"), **options):
    """Make a case of an output for each kind of target. `columns` get the constants."""
    return [
        pytest.param(partial(output, **options), kind, columns, id=f"{name}, {kind}")
        for kind in kinds
    ]


def fits(name, kinds, estimator):
    return cases(name, kinds, outputs.fit, ["a"], estimator=estimator)


def studies(name, kinds, methods, **options):
    """Unscaled, since the constants would add to a column's spread, and so change its penalty."""
    options |= {"features": "none", "scores": "old", "segment": "region"}
    return cases(name, kinds, outputs.study, ["a", "old"], methods=methods, **options)


CASES = [
    *cases("concordance", VECTORS, outputs.concordances),
    *cases("pairwise_loss", VECTORS, outputs.losses),
    *cases("boosting", VECTORS, outputs.boosting_callbacks, weighs_rows=False),
    *cases("AUC", VECTORS, outputs.measure, metric="auc"),
    *cases("Uno's C", TIMES, outputs.measure, metric=UNO),
    *cases("AUC at a time", TIMES, outputs.measure, metric=AUC_AT),
    *cases("recall", TWO[:1], outputs.measure, metric="recall_at_fpr"),
    *cases("partial AUC", TWO[:1], outputs.measure, metric="partial_auc"),
    *cases("precision", TWO[:1], outputs.measure, metric="average_precision"),
    *cases("top k", TWO[:1], outputs.measure, metric={"name": "precision_at_k", "k": 2}),
    *cases("NDCG", [TWO[0], GRADES[0]], outputs.measure, metric="ndcg"),
    *cases("NDCG", GRADES[1:], outputs.measure, metric="ndcg", paired=False),
    *fits("logistic", VECTORS, ConcordanceRanker()),
    *fits("hinge", GRADES, ConcordanceRanker("hinge")),
    *fits("sigmoid", TIMES, ConcordanceRanker("sigmoid")),
    *fits("line search", TWO, ConcordanceRanker("zero_one", effort=0.02)),
    *fits("Nelder-Mead", GRADES, ConcordanceRanker("zero_one", search="nelder_mead")),
    *studies("study", TWO[:1], named("pairwise_logistic"), draws=True),
    *studies("tuning", TWO[1:], named("pairwise_squared"), tune=True),
    *studies("study", GRADES, named("pairwise_logistic")),
    *studies("study", TIMES + AT_A_HORIZON, named("cox", "pairwise_logistic")),
    *studies(
        "flipped labels", TWO[:1], named("pairwise_squared"), time=None, split=NOISY, seeds=[0]
    ),
    *cases("given scores", VECTORS, outputs.given_scores),
    *cases("splits", TWO[:1], outputs.given_scores, seeds=2, also=["average_precision", "ndcg"]),
    *cases("splits", TIMES, outputs.given_scores, seeds=2, also=[UNO, AUC_AT]),
    *cases("monitor", GROUPED, outputs.monitoring, ["a", "old", "new"]),
    *cases(
        "monitor in other groups than the model's",
        TWO[:1],
        outputs.monitoring,
        ["a", "old", "new"],
        model_of=TWO[1],
        with_reference=True,
    ),
]


@pytest.mark.parametrize(("output", "kind", "columns"), CASES)
def test_a_constant_in_each_group_changes_no_figure_and_no_interval(output, kind, columns):
    rows = weighted().drop(columns="weight")
    moved = shifted(rows, KINDS[kind]["within"], columns)
    found = differences(output(rows, kind), output(moved, kind), 1e-6, ACROSS_GROUPS + EFFORTS)
    assert not found, "\n".join(found[:20])


@pytest.mark.parametrize("metric", ["auc", "average_precision", "ndcg"])
def test_with_many_groups_the_variance_is_that_of_a_mean_of_their_figures(metric):
    # The constants cannot show this, since a variance over rows is blind to them too.
    rows = weighted().groupby("user").filter(lambda own: own["bad"].nunique() == 2)
    with pytest.warns(UserWarning, match="independent rows"):
        figures = [
            aucopt.interval(own["bad"], own["old"], metric).value for _, own in rows.groupby("user")
        ]
    found = aucopt.interval(rows["bad"], rows["old"], metric, within=rows["user"])
    assert found.value == pytest.approx(np.mean(figures))
    assert found.variance == pytest.approx(np.var(figures, ddof=1) / len(figures))


def test_a_table_whose_rows_are_in_other_groups_has_another_fingerprint():
    rows = weighted()[["bad", "site", "user", "a", "b", "c", "d"]]
    one, other = (
        aucopt.table_from_frame(frame.drop(columns="user"), target="bad", within="site")
        for frame in (rows, rows.assign(site=rows["user"] % 3))
    )
    assert one.fingerprint != other.fingerprint
