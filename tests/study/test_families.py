import numpy as np
import pandas as pd
import pytest
from scipy import stats

from experiments.study.families import compared


def test_a_family_against_scipy_and_holm_by_hand():
    rng = np.random.default_rng(1)
    noise = rng.normal([0, 0.01, -0.02, 0], 0.005, size=(15, 4))
    aucs = pd.DataFrame(rng.uniform(0.6, 0.9, (15, 1)) + noise, columns=["base", "a", "b", "c"])
    answers = list(compared(aucs, [(name, "base") for name in "abc"]).values())
    gains = [(aucs[name] - aucs["base"]).to_numpy() for name in "abc"]

    p_values = np.array([stats.wilcoxon(gain).pvalue for gain in gains])
    order = np.argsort(p_values)
    expected = np.maximum.accumulate(p_values[order] * [3, 2, 1])
    assert [answers[i].adjusted_p for i in order] == pytest.approx(expected)
    for answer, gain in zip(answers, gains, strict=True):
        walsh = (gain[:, None] + gain)[np.triu_indices(len(gain))] / 2
        assert answer.typical.estimate == pytest.approx(np.median(walsh))
    assert [answer.verdict for answer in answers[:2]] == ["better", "worse"]
