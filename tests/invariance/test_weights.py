"""A weight of 2 gives the figures of a repeated row.

A weight is no count of independent rows. So the copies of a row stay one `person`, who is named as
their group, and then the intervals and tests must agree too.

To cover a new model or output, add a line to `REPEATS`. If it rightly tells a weight from a repeat,
add it to `ABSENCES` or `LEANINGS`, and say why.
"""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from invariance import outputs
from invariance.figures import differences
from invariance.outputs import LOSSES, named
from invariance.tables import HORIZON, KINDS, MANY_SCORES, NUMBERS, padded, repeated, weighted
from sklearn.metrics import ndcg_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import aucopt
from aucopt import ConcordanceRanker

TWO, GRADES, TIMES, AT_A_HORIZON = "two classes", "grades", "censored times", "a horizon"
CLASSES, ONE_AGAINST_ONE, LABELS = MANY_SCORES
# The kinds that a function is given as one vector.
VECTORS = [kind for kind in KINDS if kind not in MANY_SCORES and "horizon" not in kind]

# These count rows or pairs of rows, whatever they weigh.
COUNTS = ["positives$", "/positives_", "/pairs/count", "classes/rows", "bands/(.+/)?rows"]
COUNTS += ["encoding/columns/.+/shares", "events_by_horizon"]
# For privacy, a band's edge is rounded if few rows have that score. Its share must still agree.
COUNTS += ["training/(scores|segments/.+)/edges"]
EFFORTS = ["seconds", "figures/(time|trace)", "/iterations", "/calls"]
# With many scores, a variance has the factor n/(n - 1) for the n rows of each class.
UNCERTAINTIES = ["low$", "high$", "variance", "/z$", "/p_", "findable", "figures/"]
ENDS = ["low$", "high$"]
PRECISION = {"metric": "average_precision", "paired": False}


def in_groups(kind):
    return [f"{kind} in many groups", f"{kind} in few groups"]


def cases(name, kinds, output, rows=weighted, but=(), **options):
    """Make a case of an output for each kind of target."""
    return [
        pytest.param(partial(output, **options), kind, rows, but, id=f"{name}, {kind}")
        for kind in kinds
    ]


def with_a_quiet_region():
    """Return rows with a segment that has no pair, but for its rows of weight 0."""
    frame = weighted()
    is_quiet = (frame["bad"] == 0) & (frame["species"] == 2)
    return frame.assign(region=frame["region"].mask(is_quiet, "quiet"))


def with_a_fall():
    """Return rows whose light people turn against the model in April, and heavy ones in July."""
    frame = weighted()
    has_turned = frame["day"] > np.where(frame["weight"] > 1, "2024-07", "2024-04")
    return frame.assign(bad=frame["bad"].mask(has_turned, 1 - frame["bad"]))


def with_gaps():
    frame = weighted()
    return frame.assign(c=frame["c"].mask(frame["person"] % 5 == 0))


def with_single_events():
    """Return rows of which only censored ones repeat, since Efron's rule heeds tied events."""
    frame = weighted().drop_duplicates("months")
    return frame.assign(weight=frame["weight"].mask(frame["ended"] == 1, 1))


def very_many():
    """Return so many rows that a solver starts from its fit to a sample of them."""
    frame = weighted()[["fold", "weight", "grade", *NUMBERS]]
    return pd.concat([frame[frame["fold"] < 0]] * 450 + [frame], ignore_index=True)


def separable():
    frame = weighted()
    return frame.assign(bad=1 * (frame["a"] - 0.6 * frame["b"] > 0.1))


class Holding(aucopt.Adapter):
    """It stands in for a network, which needs PyTorch, and is calibrated on rows that it names."""

    has_an_output_per_score = True

    def refusal(self, target):
        return None

    def fit(self, X, target, weights):
        super().fit(X, target, weights)
        self.held_out_rows = np.arange(len(X))


ESTIMATORS = {
    "logistic": aucopt.PairwiseLogistic(),
    "hinge": aucopt.PairwiseHinge(),
    "squared hinge": aucopt.PairwiseSquaredHinge(),
    "squared": aucopt.PairwiseSquared(),
    "sigmoid": aucopt.PairwiseSigmoid(),
    "lasso": aucopt.PairwiseRanker("hinge", l1=0.01),
    "smooth formula": aucopt.PairwiseRanker(LOSSES["smooth formula"]),
    "formula with kinks": aucopt.PairwiseRanker(LOSSES["formula with kinks"]),
    "partial AUC": aucopt.PartialAUC(0.3),
    "Nelder-Mead": aucopt.NelderMeadAUC(),
    "line search": aucopt.AUCSearch(effort=0.02),
    "sampled pairs": aucopt.SampledPairs(300),
    "all pairs": aucopt.SampledPairs("all"),
    "online": aucopt.OnlinePairs(),
    "trees": aucopt.PairwiseBoosting(
        n_estimators=4, min_child_samples=0, num_leaves=4, reg_lambda=0
    ),
}
FOR_ANY_PAIRS = {
    "logistic": ConcordanceRanker(),
    "hinge": ConcordanceRanker("hinge"),
    "sigmoid": ConcordanceRanker("sigmoid"),
    "Nelder-Mead": ConcordanceRanker("zero_one", search="nelder_mead"),
}
SEARCH = ConcordanceRanker("zero_one", effort=0.02)
UNO, AUC_AT = {"name": "uno", "tau": 10}, {"name": "auc_at", "horizon": HORIZON}

FUNCTIONS = [
    *cases("roc_auc", [TWO, *MANY_SCORES], outputs.areas),
    *cases("concordance", VECTORS, outputs.concordances),
    *cases("pairwise_loss", VECTORS + MANY_SCORES, outputs.losses),
    *cases("boosting", VECTORS, outputs.boosting_callbacks),
    *cases("AUC", [*VECTORS, CLASSES, LABELS], outputs.measure, metric="auc"),
    *cases("Uno's C", [TIMES, *in_groups(TIMES)], outputs.measure, metric=UNO),
    *cases("AUC at a time", [TIMES, *in_groups(TIMES)], outputs.measure, metric=AUC_AT),
    *cases("recall", [TWO], outputs.measure, metric="recall_at_fpr"),
    *cases("partial AUC", [TWO, CLASSES], outputs.measure, metric="partial_auc"),
    *cases("precision", [TWO, LABELS], outputs.measure, metric="average_precision"),
    *cases("precision", in_groups(TWO)[1:], outputs.measure, **PRECISION),
    # In many groups the bias comes from ties broken at random, which parts a row from its copies.
    *cases("precision", in_groups(TWO)[:1], outputs.measure, but=ENDS, **PRECISION),
    *cases("recall", in_groups(TWO)[:1], outputs.measure, but=ENDS, metric="recall_at_fpr"),
    # In the stability index, an empty band gets half a row.
    *cases("monitor of fewer rows", [TWO], outputs.monitoring, but=["/rows$", "stability"]),
]

FITS = [
    *cases("many fits", [CLASSES, LABELS], outputs.fit, estimator=ESTIMATORS["logistic"]),
    *cases("stream", [TWO], outputs.fit, estimator=ESTIMATORS["online"], method="partial_fit"),
    *cases("line search on any pairs", [TWO], outputs.fit, estimator=SEARCH),
    *cases("two columns", [TWO], outputs.fit, estimator=SEARCH, columns=["a", "b"]),
    *cases(
        "two columns",
        [GRADES],
        outputs.fit,
        estimator=SEARCH,
        columns=["a", "b"],
        # The search finds a direction, and its length comes from the spread of the rows.
        but=["coef_", "scores"],
    ),
    *cases(
        "very many rows", [GRADES], outputs.fit, very_many, estimator=ConcordanceRanker("squared")
    ),
]
for label, estimator in ESTIMATORS.items():
    FITS += cases(label, [TWO], outputs.fit, estimator=estimator)
for label, estimator in FOR_ANY_PAIRS.items():
    kinds = [TWO, in_groups(GRADES)[0], TIMES]
    FITS += cases(f"{label} on any pairs", kinds, outputs.fit, estimator=estimator)

SIGN_OFF = {"scores": "old", "segment": "region", "period": "month"}
# They have a case of their own.
HISTOGRAMS = ["figures/histograms"]
PAIRWISE = named("pairwise_logistic", "pairwise_boosting")
PIPELINE = make_pipeline(StandardScaler(), aucopt.PairwiseSquared(1.0))
GRID = GridSearchCV(aucopt.PairwiseLogistic(), {"l2": [0.1]}, cv=KFold(2))

STUDIES = [
    *cases(
        "sign-off",
        [TWO],
        outputs.study,
        methods=named("logistic", "lightgbm") | PAIRWISE,
        draws=True,
        but=HISTOGRAMS,
        review=True,
        trace_auc=True,
        **SIGN_OFF,
    ),
    *cases(
        "sign-off",
        [AT_A_HORIZON],
        outputs.study,
        methods=named("logistic", "lightgbm", "pairwise_logistic"),
        draws=True,
        review=True,
        **SIGN_OFF,
    ),
    *cases(
        "other methods",
        [TWO],
        outputs.study,
        methods=named("logistic_balanced", "logistic_unpenalised", "svm", "boosting")
        | named("average_precision")
        | {"few steps": {"name": "logistic_unpenalised", "max_iter": 15}}
        | {"pipeline": PIPELINE, "search": GRID},
    ),
    *cases(
        "other methods",
        [GRADES],
        outputs.study,
        methods=named("ridge", "ridge_ranks", "boosting", "lightgbm", "lightgbm_ranks"),
        keep=NUMBERS,
    ),
    *cases(
        "study", [GRADES, TIMES, in_groups(TWO)[0]], outputs.study, methods=PAIRWISE, draws=True
    ),
    *cases(
        "study",
        [in_groups(TWO)[1], *in_groups(GRADES), *in_groups(TIMES), *in_groups(AT_A_HORIZON)],
        outputs.study,
        methods=PAIRWISE,
    ),
    *cases(
        "study",
        MANY_SCORES,
        outputs.study,
        methods=named("logistic", "lightgbm_ovr", "pairwise_logistic"),
    ),
    *cases("other methods", [CLASSES], outputs.study, methods=named("logistic_ovr", "boosting")),
    *cases(
        "Cox",
        [TIMES, in_groups(TIMES)[1], AT_A_HORIZON],
        outputs.study,
        with_single_events,
        methods=named("cox", "cox_boosting"),
        # The likelihood is a sum, over weights that have been given a mean of 1.
        but=["cox_boosting/trace/value"],
    ),
    *cases(
        "a network's adapter",
        [CLASSES],
        outputs.study,
        methods={"stand-in": Holding(aucopt.PairwiseSquared())},
    ),
    *cases("histograms", [TWO, CLASSES], outputs.histograms),
    *cases(
        "precision and recall",
        [TWO],
        outputs.study,
        methods=named("logistic"),
        metric="average_precision",
        draws=True,
        but=HISTOGRAMS,
    ),
    *cases("tuning", [TWO, TIMES], outputs.study, methods=named("pairwise_squared"), tune=True),
    *cases(
        "directions",
        [TWO],
        outputs.study,
        methods=named("logistic", "pairwise_logistic"),
        increasing="b",
    ),
    *cases(
        "directions", [GRADES], outputs.study, methods=named("ridge"), keep=NUMBERS, increasing="b"
    ),
    *cases(
        "chosen columns",
        [TWO, GRADES, ONE_AGAINST_ONE],
        outputs.study,
        methods=named("pairwise_squared"),
        features={"name": "top_k", "k": 2},
    ),
    *cases(
        "a transformer",
        [TWO],
        outputs.study,
        methods={"penalised": aucopt.PairwiseSquared(1.0)},
        features=StandardScaler(),
    ),
    *cases(
        "sparse columns",
        [TWO],
        outputs.sparse_study,
        but=["finding"],
        features={"name": "top_k", "k": 2},
    ),
    *cases("separation", [TWO], outputs.study, separable, methods=named("logistic_unpenalised")),
    *cases("given scores", [TWO, GRADES, LABELS], outputs.given_scores),
    *cases("given scores with a quiet region", [TWO], outputs.given_scores, with_a_quiet_region),
    *cases("splits", [*in_groups(TWO), ONE_AGAINST_ONE], outputs.given_scores, seeds=2),
    *cases("splits", [TIMES], outputs.given_scores, seeds=2, also=[UNO, AUC_AT]),
    *cases(
        "splits",
        [TWO],
        outputs.given_scores,
        seeds=2,
        also=["average_precision", "partial_auc", "recall_at_fpr"],
    ),
    *cases("monitor", KINDS, outputs.monitoring, with_reference=True),
    *cases("monitor with gaps", [TWO], outputs.monitoring, with_gaps),
    *cases("monitor with a fall", [TWO], outputs.monitoring, with_a_fall),
    *cases("monitor with a quiet region", [TWO], outputs.monitoring, with_a_quiet_region),
]


def assert_same(first, second, kind, but):
    roughly = UNCERTAINTIES if kind in MANY_SCORES else []
    found = differences(first, second, 1e-6, [*COUNTS, *EFFORTS, *but], roughly)
    assert not found, "\n".join(found[:20])


def with_form(form, listed):
    return [pytest.param(*case.values, form, id=case.id) for case in listed]


# A study sets some things by its number of rows, so its weighted table is `padded` to that number.
REPEATS = with_form(lambda frame: frame, FUNCTIONS + FITS) + with_form(padded, STUDIES)


@pytest.mark.parametrize(("output", "kind", "rows", "but", "form"), REPEATS)
def test_a_weight_of_two_gives_the_figures_of_a_repeated_row(output, kind, rows, but, form):
    assert_same(output(form(rows()), kind), output(repeated(rows()), kind), kind, but)


ABSENCES = [
    # Knots, ranks and bins are placed by the rows that have any weight.
    *cases("splines", [TWO], outputs.study, methods=named("logistic_splines", "logistic_quantile")),
    *cases("bins", [TWO], outputs.study, methods=named("logistic"), features="binned"),
    # A repeated row takes two places in the list, and a heavy one takes one.
    *cases("NDCG", [GRADES, in_groups(GRADES)[0]], outputs.measure, metric="ndcg", paired=False),
    *cases("top k", in_groups(TWO), outputs.measure, metric="precision_at_k", paired=False),
]


@pytest.mark.parametrize(("output", "kind", "rows", "but"), ABSENCES)
def test_rows_of_weight_zero_leave_no_trace(output, kind, rows, but):
    one, other = (output(padded(rows(), seed), kind) for seed in (1, 2))
    assert_same(one, other, kind, but)


def test_a_weight_multiplies_its_gain_in_ndcg_and_counts_in_the_share_of_the_top_rows():
    rows = weighted().drop_duplicates("new")
    y, scores, weights = rows["bad"], rows["new"], rows["weight"]
    found = aucopt.interval(y, scores, {"name": "ndcg", "k": 40}, sample_weight=weights)
    assert found.value == pytest.approx(ndcg_score([y * weights], [scores], k=40))
    top = rows.nlargest(40, "new")
    found = aucopt.interval(y, scores, {"name": "precision_at_k", "k": 40}, sample_weight=weights)
    assert found.value == pytest.approx(np.average(top["bad"], weights=top["weight"]))


# Each of these draws rows, or gives them places, and so takes another path among more of them.
LEANINGS = {
    "line search": (GRADES, {"name": "auc_search", "effort": 0.02}),
    "stream of fractional weights": (TWO, {"name": "online_pairs", "epochs": 5}),
    "LambdaRank": (in_groups(TWO)[0], {"name": "lambdarank", "n_estimators": 20}),
    "kernel": (TWO, {"name": "logistic", "_features_": {"name": "kernel", "n_components": 30}}),
}


@pytest.mark.parametrize(("kind", "method"), LEANINGS.values(), ids=LEANINGS)
def test_a_fit_follows_the_heavy_rows_where_light_ones_disagree(kind, method):
    rows, found = padded(weighted()), []
    for in_training in (rows["weight"] + 0.01, 1.0):
        weights = rows["weight"].mask(rows["fold"] < 0, in_training)
        study = outputs.compared(rows.assign(weight=weights), kind, [method])
        found.append(study.summary()["test_auc"].item())
    heeding, ignoring = found
    assert heeding > ignoring + 0.03


def test_rows_that_a_network_held_out_calibrate_it_by_their_weights():
    # Repeated rows would be groups, and then folds would calibrate it. Platt's softened targets
    # count rows, so other rows of weight 0 give only nearly the same probabilities.
    found = []
    for seed in (1, 2):
        rows = padded(weighted(), seed)[["fold", "weight", "bad", "shop", *NUMBERS]]
        method = Holding(aucopt.PairwiseSquared())
        model = outputs.compared(rows, TWO, [method], time=None, review=True).model()
        found.append(model.predict_proba(weighted()))
    assert found[0] == pytest.approx(found[1], abs=0.002)


REFUSALS = [
    *cases("roc_auc", [TWO], outputs.areas),
    *cases("pairwise_loss", [TWO, GRADES], outputs.losses),
    *cases("concordance", [TIMES], outputs.concordances),
    *cases("fit", [TWO], outputs.fit, estimator=ESTIMATORS["logistic"]),
    *cases("study", [TWO, GRADES, AT_A_HORIZON], outputs.compared, methods=["pairwise_squared"]),
]


@pytest.mark.parametrize(("output", "kind", "rows", "but"), REFUSALS)
def test_a_table_is_refused_if_each_of_its_pairs_has_a_row_of_weight_zero(output, kind, rows, but):
    frame = padded(rows().assign(bad=0, grade=1, ended=0))
    with pytest.raises(ValueError, match=r"weight|no pair to compare|holds a pair"):
        output(frame, kind)


@pytest.mark.parametrize(
    ("kind", "lacking"),
    [
        (TWO, "positive row"),
        (in_groups(TWO)[0], "comparable pair within a group"),
        (TIMES, "comparable pair"),
        (AT_A_HORIZON, "comparable pair"),
    ],
)
def test_training_rows_are_refused_if_only_rows_of_weight_zero_make_pairs(kind, lacking):
    rows = weighted()
    # In groups, each user keeps one class. Otherwise no positive row or event is left.
    kept = rows["user"] % 2 if "within" in KINDS[kind] else 0
    is_lost = (rows["fold"] < 0) & (rows[KINDS[kind].get("event", "bad")] != kept)
    with pytest.raises(ValueError, match=f"training rows hold no {lacking} with any weight"):
        outputs.compared(rows.assign(weight=rows["weight"].mask(is_lost, 0)), kind, ["pairwise"])
