"""Pandas objects whose indexes disagree on the order of the rows."""

import pandas as pd
import pytest
from noise import lives
from sklearn.metrics import roc_auc_score

import aucopt
from aucopt.core.errors import InputError

ROWS = lives(60).assign(unit=lambda rows: rows.index // 6, weight=lambda rows: rows.c.abs())
MIXED = ROWS.sample(frac=1, random_state=0)
X, Y = ROWS[["a", "b"]], ROWS.ended
TRAIN, TEST = ((part[["a", "b"]], part.ended) for part in (MIXED[:40], MIXED[40:]))


@pytest.mark.parametrize(
    "call",
    [
        lambda: aucopt.compare_scores({"a": MIXED.a}, Y),
        lambda: aucopt.compare_scores({"a": ROWS.a, "b": MIXED.b}, Y.to_numpy()),
        lambda: aucopt.compare_scores({"a": [MIXED.a, ROWS.a]}, Y.to_numpy()),
        lambda: aucopt.compare_scores({"a": ROWS.a}, ROWS.y, event=MIXED.ended),
        lambda: aucopt.compare_scores({"a": ROWS.a}, Y, within=MIXED.unit),
        lambda: aucopt.compare_scores({"a": ROWS.a}, MIXED.ended, weight=ROWS.weight),
        lambda: aucopt.compare((X, MIXED.ended)),
        lambda: aucopt.compare((MIXED[["a"]], Y)),
        lambda: aucopt.compare((X.to_numpy(), Y), group=MIXED.unit),
        lambda: aucopt.compare(TRAIN, test=(TEST[0], TEST[1].sort_index())),
        lambda: aucopt.compare(TRAIN, test=TEST, weight=ROWS.weight),
        lambda: aucopt.roc_auc(Y, ROWS.a, sample_weight=MIXED.weight),
        lambda: aucopt.delong_test(Y, ROWS.a, MIXED.b),
    ],
)
def test_another_order_is_refused(call):
    with pytest.raises(InputError, match="same rows in another order"):
        call()


@pytest.mark.filterwarnings("error")
def test_indexes_that_agree_or_say_nothing_are_accepted():
    y, scores = MIXED.ended, MIXED.a.to_numpy()
    batches = pd.concat([pd.Series(scores[:30]), pd.Series(scores[30:])])
    for given in (MIXED.a, scores, batches, pd.Series(scores, MIXED.index + 100)):
        assert aucopt.roc_auc(y, given) == pytest.approx(roc_auc_score(y, scores))
    assert aucopt.roc_auc(y[:40], pd.Series(scores[:40])) == aucopt.roc_auc(y[:40], scores[:40])


def test_a_role_may_follow_the_training_and_then_the_test_rows():
    study = aucopt.compare(
        TRAIN, ["logistic"], test=TEST, weight=MIXED.weight, seeds=[0], progress=False
    )
    right = roc_auc_score(TEST[1], study.scores(part="test").score, sample_weight=MIXED.weight[40:])
    assert study.summary().test_auc.item() == pytest.approx(right)


def test_a_models_fresh_output_beside_shuffled_labels_gets_a_warning():
    with pytest.warns(UserWarning, match="matched by their position"):
        study = aucopt.compare_scores({"a": pd.Series(MIXED.a.to_numpy())}, MIXED.ended)
    assert study.summary().test_auc.item() == pytest.approx(roc_auc_score(Y, ROWS.a))
