"""Every stored figure of a few small studies, pinned.

If a change is meant to move a number, run these tests with AUCOPT_REPIN=1 and read the diff.
"""

import json
import os
import re
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import aucopt
from aucopt.analysis.across_datasets import Ranking
from aucopt.report.document import Table
from aucopt.report.outline import outline

PINNED = Path(__file__).parents[1] / "fixtures/golden"
BOOK = pd.read_csv(Path(__file__).parents[2] / "docs/examples/book.csv")[::6].reset_index(drop=True)
ROLES = {"w": np.arange(len(BOOK)) % 4 / 2, "g": np.arange(len(BOOK)) * 7 % 90}
# Solved closely, so that the figures do not depend on the processor.
LOGISTIC = {"name": "logistic", "C": 1.0, "solver": "newton-cholesky", "tol": 1e-12}
LOGISTIC["grid"] = {"C": [0.01, 0.1, 1.0, 10.0, np.inf]}  # With a grid of its own, C is not held.
PAIR = [LOGISTIC, {"name": "pairwise_squared", "grid": {"l2": [1.0, 0.1, 1e-2, 1e-3, 1e-5]}}]
TABLES = {
    f"t{k}": {"name": "synthetic", "n_rows": 120, "n_features": 2, "draw": k, "outliers": 0.1}
    for k in range(7)
}
STUDIES = {
    "sign_off": (
        BOOK,
        PAIR,
        {
            "scores": "bureau",
            "decreasing": "bureau",
            "baseline": "bureau",
            "segment": "channel",
            "features": "binned",
            "special": {"months_since_late": [-9]},
            "time": "issued",
            "period": "year",
            "seeds": [0],
            "split": {"name": "time", "at": "2022-09-01"},
            "tune": True,
        },
    ),
    "grouped_folds": (
        BOOK.assign(**ROLES),
        PAIR,
        {
            "weight": "w",
            "group": "g",
            "split": {"name": "kfold", "n_splits": 3},
            "seeds": [1],
            "segment": "channel",
            "features": {"name": "splines", "n_knots": 2},
            "metric": "partial_auc",
            "max_fpr": 0.3,
            "drop": "bureau",
        },
    ),
    "one_grouped_split": (
        BOOK.assign(**ROLES),
        PAIR,
        {
            "weight": "w",
            "group": "g",
            "time": "issued",
            "split": "holdout",
            "seeds": [2],
            "metric": "average_precision",
            "tune": True,
            "features": {"name": "top_k", "k": 2},
            "review": True,
        },
    ),
    "swept_and_thinned": (
        BOOK,
        [LOGISTIC, *({"name": "pairwise_squared", "l2": l2} for l2 in (0.01, 3, 1000))],
        {"seeds": [0, 1, 2], "split": {"positive_share": 0.3}},
    ),
    "many_tables": (TABLES, PAIR, {"seeds": [0], "features": ["standard", "quantile"]}),
}
UNPINNED = {
    "id",
    "run",
    "created",
    "requested",
    "versions",
    "code_hash",
    "data_fingerprint",
    "command",
    "files",
    "checksums",
    "recipes",
    "folder",
    "config",
    "settings",
    "solver",
    "format_version",
    "training",
    "shares",
    "is_flag",
    "n_pooled",
    "fit_seconds",
    "seconds",
}


def figures(value):
    """The numbers alone, in their nesting; a long list by its length and two sums."""
    if isinstance(value, dict):
        kept = {key: figures(item) for key, item in value.items() if key not in UNPINNED}
        return {key: item for key, item in kept.items() if item not in (None, [], {})}
    if (
        isinstance(value, list)
        and len(value) > 12
        and all(type(item) in (int, float) for item in value)
    ):
        return figures([len(value), sum(value), float(np.cos(np.arange(len(value))) @ value)])
    if isinstance(value, list):
        return [item for item in map(figures, value) if item is not None]
    return float(f"{value:.10g}") if isinstance(value, int | float) and value == value else None


def flat(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        key: found for name, item in items for key, found in flat(item, f"{path}/{name}").items()
    }


def stored_figures(study):
    found = {}
    for frame, keys in (
        ("summary", ["dataset", "objective"]),
        ("segments", ["by", "segment", "objective"]),
    ):
        for row in getattr(study, frame)().to_dict("records"):
            found[" ".join([frame, *(row[key] for key in keys)])] = figures(row)
    for run in study.runs().itertuples():
        files = {
            path.stem: json.loads(path.read_text()) for path in Path(run.folder).glob("*.json")
        }
        for name in ("scores", "coefficients"):
            if (path := Path(run.folder, f"{name}.csv")).exists():
                files[name] = pd.read_csv(path).to_dict("list")
        if run.dataset not in TABLES or run.dataset == "t0":
            found[f"run {run.objective} {run.seed} {run.fold}"] = figures(files)
    return found


def tables_of_the_report(study):
    """Their cells as printed. Drawing the figures would take most of the time."""
    with mock.patch.object(Ranking, "has_enough_datasets", True):  # More tables would be slow.
        sections = outline(study._results, study._comparisons).sections
    tables = [(s.title, block) for s in sections for block in s.blocks if isinstance(block, Table)]
    wanted = ("Across", "Loss and", "The setting")
    numbers = [
        re.findall(r"[+−<]?\d[\d.]*", " ".join(str(cell) for row in table.rows for cell in row))
        for title, table in tables
        if title.startswith(wanted)
    ]
    return [" ".join(cells) for cells in numbers]


@pytest.mark.parametrize("name", STUDIES)
def test_no_figure_has_moved(name, tmp_path):
    data, methods, options = STUDIES[name]
    roles = {} if data is TABLES else {"target": "bad"}
    study = aucopt.compare(
        data, methods, folder=tmp_path, histogram=False, progress=False, **roles, **options
    )
    if study._results.metric.name != "partial_auc":
        study = study.judged_by(max_fpr=0.2)  # The figures were pinned at that rate.
    found, printed = stored_figures(study), tables_of_the_report(study)
    path = PINNED / f"{name}.json"
    if os.environ.get("AUCOPT_REPIN"):
        lines = [
            f"{json.dumps(key)}: {json.dumps(item)}"
            for key, item in sorted((found | {"printed": printed}).items())
        ]
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    pinned = json.loads(path.read_text())
    assert printed == pinned.pop("printed")
    assert flat(found) == pytest.approx(flat(pinned), rel=1e-7, abs=1e-8)
