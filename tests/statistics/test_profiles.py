import numpy as np
import pytest
from other_pairs import made_up
from scipy import stats
from sklearn.metrics import roc_auc_score

from aucopt.pairs.target import BinaryTarget, CensoredTarget
from aucopt.statistics import profiles


def test_kaplan_meier_and_quartiles_with_weights_as_copies():
    frame, copies = made_up(), 1 + np.arange(480) % 3
    times, event, at = frame.months.to_numpy(), frame.ended.to_numpy(bool), np.arange(0, 40, 0.5)
    sample = stats.CensoredData.right_censored(times.repeat(copies), ~event.repeat(copies))
    expected = np.where(at <= times.max(), stats.ecdf(sample).sf.evaluate(at), np.nan)
    incidence = profiles.cumulative_incidence(CensoredTarget(times, event), copies, at)
    assert 1 - incidence == pytest.approx(expected, nan_ok=True)
    expected = np.quantile(frame.a.repeat(copies), [0.25, 0.5, 0.75], method="inverted_cdf")
    assert list(profiles.quartiles(frame.a.to_numpy(), copies)) == list(expected)


def test_each_groups_own_auc():
    frame = made_up().assign(user=np.arange(480) % 60)
    pairs = BinaryTarget(frame.click.to_numpy(bool), within=frame.user.to_numpy()).pairs()
    own, shares = profiles.group_concordances(pairs, frame.a.to_numpy())
    mixed = [rows for _, rows in frame.groupby("user") if rows.click.nunique() == 2]
    assert own == pytest.approx([roc_auc_score(rows.click, rows.a) for rows in mixed])
    assert shares == pytest.approx(1 / len(mixed))
