import numpy as np
import pytest

from aucopt.figures.histogram import Scored, bin_edges, run_histogram

Y = np.arange(1000) < 200


def test_outliers_are_clipped_and_counted():
    scores = np.linspace(0, 1, 1000)
    scores[[500, 501]] = -1e6
    figure = run_histogram("title", [Scored("train", Y, scores, None)], ("no", "yes"))
    (axes,) = figure.axes
    assert axes.get_xlim()[0] > -1
    assert axes.texts[0].get_text().startswith("2 clipped")
    assert [patch.xy[:, 1].sum() / 2 for patch in axes.patches] == pytest.approx([100, 100])


@pytest.mark.parametrize("value", [0.0, 1e20])
def test_equal_scores_still_get_bins(value):
    assert (np.diff(bin_edges([Scored("", Y, np.full(1000, value), None)])) > 0).all()
