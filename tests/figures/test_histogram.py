import re

import numpy as np
import pytest
from matplotlib.patches import Polygon

from aucopt.figures.histogram import Scored, histogram_edges, run_histogram

Y = np.arange(1000) < 200


def reading(figure, axis):
    """From a place on the figure to the value that the tick labels of that axis give it."""
    side = ("center", "right")[axis]
    ticks = [
        (text.get_position()[axis], float(label))
        for text in figure.texts
        if re.fullmatch(r"[-\d.]+", label := text.get_text().replace("−", "-"))
        and text.get_horizontalalignment() == side
    ]
    return np.poly1d(np.polyfit(*zip(*ticks, strict=True), 1))


@pytest.mark.parametrize("offset", [0, -3, 1e9])
def test_bars_read_true_against_the_ticks_and_outliers_are_counted(offset):
    scores = np.linspace(0, 1, 1000)
    scores[[500, 501]] = -1e6
    part = Scored("train", Y, scores + offset, None)
    figure = run_histogram("title", [part], ("no", "yes"))
    assert any(text.get_text().startswith("2 clipped") for text in figure.texts)
    assert histogram_edges([part])[0] > offset - 1
    negative, positive = (bars.xy for bars in figure.artists if isinstance(bars, Polygon))
    for outline in (negative, positive):
        assert reading(figure, 1)(outline[:, 1]).sum() / 2 == pytest.approx(100)
        assert reading(figure, 0)(outline[::2, 0]) == pytest.approx(
            histogram_edges([part]), abs=1e-4
        )


@pytest.mark.parametrize("value", [0.0, 1e20])
def test_equal_scores_still_get_bins(value):
    assert (np.diff(histogram_edges([Scored("", Y, np.full(1000, value), None)])) > 0).all()
