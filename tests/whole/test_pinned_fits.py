"""The searches on the 0-1 loss and the piecewise losses, pinned on every kind of pair.

To pin them anew: ``python tests/whole/test_pinned_fits.py``.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import aucopt

PINNED = Path(__file__).parents[1] / "fixtures/golden/fits.json"
KINDS = {
    "two classes": {"target": "flag"},
    "weighted": {"target": "flag", "weight": "weight"},
    "within": {"target": "flag", "within": "user"},
    "ordered": {"target": "grade", "ordered": True, "weight": "weight"},
    "censored": {"target": "months", "event": "event"},
}
RAMP = aucopt.MarginLoss(lambda m: np.clip(1 - m, 0, 2), kinks=(-1, 1))
HUBER = aucopt.MarginLoss(lambda m: np.where(m < 0, 0.5 - m, np.clip(1 - m, 0, 1) ** 2 / 2), (0, 1))


@cache
def frame():
    rng, n = np.random.default_rng(0), 150
    X = rng.normal(size=(n, 4)).round(1)
    risk = X @ [-1, 0.5, 0.3, 0] + rng.standard_t(2, n)
    return pd.DataFrame(X, columns=[*"abcd"]).assign(
        flag=risk > 0.5,
        grade=np.digitize(risk, [-1, 0, 1]),
        months=np.ceil(8 * np.exp(-risk.clip(-3, 3) / 3)),
        event=rng.random(n) < 0.7,
        user=rng.integers(6, size=n),
        weight=rng.integers(1, 4, n),
    )


def trained(kind, width, methods):
    roles = KINDS[kind]
    table = frame()[[*"abcd"[:width], *(v for v in roles.values() if v is not True)]]
    study = aucopt.compare(table, methods, split="none", seeds=[0], progress=False, **roles)
    return {run.record.objective: run.record for run in study._results.runs}


def searches(kind):
    methods = [{"name": "auc_search", "effort": 0.1}, "nelder_mead"]
    return {
        f"{name} on {width}": [record.train_auc, record.solver.get("proven_optimal", False)]
        for width in (1, 2, 4)
        for name, record in trained(kind, width, methods).items()
    }


def piecewise(kind):
    roles, rows = KINDS[kind], frame()
    pairs = {key: rows[roles[key]] for key in ("event", "within") if key in roles}
    weights = rows["weight"] if "weight" in roles else None
    found = {}
    for name, loss in {"hinge": "hinge", "ramp": RAMP, "huber": HUBER}.items():
        total = aucopt.pairwise_loss(rows[roles["target"]], rows["a"], loss, weights, **pairs)
        found[name] = [total.value, total.gradient @ rows["b"], total.curvature @ rows["c"]]
    fits = trained(kind, 4, {"hinge": "pairwise_hinge", "huber": aucopt.PairwiseRanker(HUBER)})
    return found | {"minima": [fits[name].solver["objective_value"] for name in sorted(fits)]}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_no_search_gets_worse_or_loses_its_proof(kind):
    found = searches(kind)
    for name, (figure, is_proven) in json.loads(PINNED.read_text())[kind]["searches"].items():
        # Another BLAS rounds otherwise, and a local search then takes another path.
        assert found[name][0] >= figure - (1e-12 if is_proven else 1e-3), name
        assert found[name][1] >= is_proven, name


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_piecewise_sums_and_minima_stay(kind):
    found = piecewise(kind)
    for name, figures in json.loads(PINNED.read_text())[kind]["piecewise"].items():
        assert found[name] == pytest.approx(figures, abs=1e-6 if name == "minima" else 1e-12), name


if __name__ == "__main__":
    figures = {kind: {"searches": searches(kind), "piecewise": piecewise(kind)} for kind in KINDS}
    PINNED.write_text(json.dumps(figures, indent=1) + "\n")
