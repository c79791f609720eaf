"""Under tune=true both sides get the same care, or the study says that they did not."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, ParameterGrid
from sklearn.tree import DecisionTreeClassifier

import aucopt
from aucopt.config import defaults
from aucopt.config.arguments import jobs_of
from aucopt.config.compose import choose
from aucopt.core.errors import InputError
from aucopt.core.grids import PENALTY_PATH, at_edge, candidates
from aucopt.core.importing import locate
from aucopt.report.sections.provenance import tuning_table
from aucopt.running import tuning

QUICK = {"seeds": [0], "tune": True, "progress": False}
pytestmark = pytest.mark.filterwarnings("ignore:Tuning leaves")


def table(rows=240, columns=4, seed=0):
    """Noisy readings of one quantity, with unequal weights and a target of each kind."""
    rng = np.random.default_rng(seed)
    level = rng.normal(size=rows)
    frame = pd.DataFrame(level[:, None] + rng.normal(size=(rows, columns))).add_prefix("x")
    noisy = level + rng.normal(size=rows)
    frame["w"] = rng.integers(1, 9, rows)
    targets = {"two": 1 * (noisy > 0.5), "amount": noisy, "time": np.exp(-noisy)}
    targets |= {"three": np.digitize(noisy, [-0.7, 0.7]), "event": 1 * (rng.random(rows) < 0.7)}
    return frame, targets


def searches(study):
    return {run.record.objective: run.record.tuning for run in study._results.runs}


def grid_of(method, **options):
    (job,) = jobs_of("haberman", [method], {"seeds": [0], "tune": True, **options}, None)
    return job.objective.keys.get("grid")


@pytest.mark.parametrize("name", [n for n in defaults.options("objective") if "/" not in n])
def test_a_name_has_the_grid_of_its_class_and_linear_models_share_one_path(name):
    keys = defaults.option("objective", name)
    if keys["_target_"] is None or name == "logistic_unpenalised":
        return
    kind = locate(keys["_target_"])
    if issubclass(kind, aucopt.estimators.base.Estimator):
        assert keys["grid"] == kind.default_grid
    if {"l2", "C", "alpha"} & keys.keys():
        assert keys["grid"] == {"l2": PENALTY_PATH}


def test_an_object_gets_the_grid_of_its_class_less_what_the_user_set():
    assert grid_of(aucopt.PairwiseRanker("hinge")) == {"l2": PENALTY_PATH}
    assert grid_of({"_target_": "aucopt.PairwiseHinge"}) == {"l2": PENALTY_PATH}
    assert grid_of(aucopt.PairwiseBoosting(n_estimators=5)) == grid_of("pairwise_boosting")
    assert grid_of(aucopt.PairwiseRanker(l2=0.5)) == grid_of({"name": "svm", "C": 2}) == {}
    assert grid_of(aucopt.PairwiseRanker(l2=0.5), grids={"PairwiseRanker": {"l2": [1]}})
    assert grid_of(LogisticRegression()) is None


@pytest.mark.parametrize(
    ("baseline", "target", "roles"),
    [
        ("logistic", "two", {}),
        ("svm", "two", {}),
        ("ridge", "amount", {"ordered": True}),
        ("cox", "time", {"event": "event"}),
    ],
)
def test_one_l2_shrinks_each_baseline_as_it_does_the_pairwise_fit(baseline, target, roles):
    """Two columns differ in their coefficients by how much the penalty shrinks their contrast."""
    rng = np.random.default_rng(0)
    a, other = rng.normal(size=(2, 12_000))
    frame = pd.DataFrame({"a": a, "b": 0.8 * a + 0.6 * other, "w": rng.integers(1, 9, 12_000)})
    noisy = a + 2.5 * rng.normal(size=12_000)
    frame["y"] = {"two": 1 * (noisy > 0), "amount": noisy, "time": np.exp(-noisy)}[target]
    frame = frame.assign(event=1 * (rng.random(12_000) < 0.8)) if "event" in roles else frame
    methods = [baseline, "pairwise_logistic"]
    grids = {name: {"l2": [0.3]} for name in methods}
    study = aucopt.compare(frame, methods, target="y", weight="w", grids=grids, **roles, **QUICK)
    ratios = [np.divide(*np.ravel(study.model(name).coef)[::-1]) for name in methods]
    assert 0.35 < ratios[1] < 0.65  # It is 0 with no penalty, and 0.8 with an infinite one.
    assert ratios[0] == pytest.approx(ratios[1], abs=0.05)


@pytest.mark.parametrize(
    ("method", "target", "roles"),
    [
        ("logistic", "two", {}),
        ("logistic", "three", {"multi_class": "ovr"}),
        ("pairwise_hinge", "two", {}),
        ("pairwise_sigmoid", "two", {}),
        ("partial_auc", "two", {}),
        ("pairwise_logistic", "three", {"multi_class": "ovr"}),
        ("pairwise_logistic", "two", {"increasing": ["x0"]}),
    ],
)
def test_warm_starts_change_no_validation_figure(method, target, roles, monkeypatch):
    frame, targets = table()
    options = {"target": "y", "weight": "w", "grids": {method: {"l2": [1e-3, 1, 1e-2]}}}

    def figures():
        study = aucopt.compare(frame.assign(y=targets[target]), method, **options, **roles, **QUICK)
        return [each["validation_auc"] for each in searches(study)[method].candidates]

    warm = figures()
    monkeypatch.setattr(tuning, "_penalty_paths", lambda points: [[0], [1], [2]])
    assert warm == pytest.approx(figures(), abs=3e-4)


def test_a_warm_start_saves_steps():
    frame, targets = table(columns=20)
    X, y = frame.drop(columns="w"), targets["two"]
    warm, cold = aucopt.PairwiseLogistic(1e-5), aucopt.PairwiseLogistic(1e-5).fit(X, y)
    warm.start_from(aucopt.PairwiseLogistic(1e-4).fit(X, y))
    assert warm.fit(X, y).n_iter_ < cold.n_iter_ / 2
    assert warm.objective_value_ == pytest.approx(cold.objective_value_, rel=1e-8)


LISTS = st.integers(1, 6).map(lambda n: list(range(1, n + 1)))
PARTS = st.lists(st.lists(LISTS, min_size=1, max_size=3), min_size=1, max_size=3)


@given(PARTS, st.integers(1, 40))
def test_a_thinned_grid_tries_every_value_if_the_budget_allows(parts, budget):
    grid = [{f"s{k}{j}": values for j, values in enumerate(part)} for k, part in enumerate(parts)]
    whole, tried = list(ParameterGrid(grid)), candidates(grid, budget)
    assert candidates(grid) == whole
    assert len({str(point) for point in tried}) == len(tried) == min(budget, len(whole))
    assert all(point in whole for point in tried)
    if budget >= sum(max(map(len, part)) for part in parts):
        for key, values in (item for part in grid for item in part.items()):
            assert {point[key] for point in tried if key in point} == set(values)


def test_the_edge_is_that_of_the_whole_grid_and_the_report_counts_what_was_tried():
    assert at_edge({"a": 2, "b": 5}, {"a": [1, 2, 3], "b": [4, 5]}) == ["b"]
    methods = ["logistic", "pairwise_squared"]
    study = aucopt.compare("haberman", methods, tuning={"candidates": 1}, **QUICK)
    assert {search.chosen["l2"] for search in searches(study).values()} == {0.01}
    assert not searches(study)["logistic"].at_edge
    counted = tuning_table(study._comparisons)
    assert [row[counted.headings.index("Settings tried")] for row in counted.rows] == [
        "1 of 11"
    ] * 2
    with pytest.raises(InputError, match="limit is 10,000"):
        candidates({key: range(50) for key in "abc"})


def test_a_tie_is_not_settled_at_the_edge():
    frame, targets = table(columns=1)  # With one column, every penalty gives the same ranking.
    study = aucopt.compare(frame[["x0"]].assign(y=targets["two"]), "logistic", target="y", **QUICK)
    assert searches(study)["logistic"].chosen == {"l2": PENALTY_PATH[1]}


@pytest.mark.parametrize("options", [{}, {"baseline": "TREE"}])
def test_a_baseline_with_no_grid_is_refused_before_any_fit(options, monkeypatch):
    monkeypatch.setattr(aucopt.PairwiseSquared, "fit", lambda *_, **__: pytest.fail("fitted"))
    methods = {"tree": DecisionTreeClassifier(), "mine": aucopt.PairwiseSquared()}
    with pytest.raises(InputError, match=r"favour 'mine'.*grids=\{'tree'.*empty grid"):
        aucopt.compare("haberman", methods, **options, **QUICK)


def test_a_search_tunes_itself():
    search = GridSearchCV(LogisticRegression(), {"C": [0.1, 1]}, cv=2)
    study = aucopt.compare("haberman", {"search": search, "mine": "pairwise_squared"}, **QUICK)
    assert "untuned" not in study.finding


def test_a_baseline_that_is_untuned_on_purpose_is_named_and_no_loss_is_said_to_help(tmp_path):
    frame, targets = table(1500, 150)
    frame = frame.drop(columns="w").assign(y=targets["two"])
    methods = {"logistic": "logistic", "mine": "pairwise_squared", "tree": DecisionTreeClassifier()}
    options = {"split": {"test_size": 0.8}, "grids": {"logistic": {}}}
    study = aucopt.compare(frame, methods, target="y", **options, **QUICK)
    assert "Does another loss help on the same model? Unknown: mine (+" in study.finding
    study.report(tmp_path)
    for text in (study.finding, (tmp_path / "table.tex").read_text()):
        assert "logistic is untuned on purpose. tree is untuned, for lack of a grid." in text
        assert "mine was tuned and logistic was not" in text


def test_a_users_file_empties_or_replaces_an_inherited_grid(cli, records):
    folder = Path("mine/objective")
    folder.mkdir(parents=True)
    grids = {"empty": "{}", "nothing": "null", "own": "{C: [0.5, 2]}"}
    for name, grid in grids.items():
        (folder / f"{name}.yaml").write_text(f"defaults: [logistic, _self_]\ngrid: {grid}\n")
    words = ["--config-dir", "mine", "-m", "dataset=haberman", "tune=true", "histogram=false"]
    assert cli(*words, "objective=empty,nothing,own").code == 0
    assert cli(*words, "objective=svm", "objective.grid={}").code == 0
    tried = {each["objective"]: each["tuning"] for each in records()}
    assert [each["settings"] for each in tried.pop("own")["candidates"]] == [{"C": 0.5}, {"C": 2}]
    assert tried == dict.fromkeys(["empty", "nothing", "svm"])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("kind", "metric"), [("ovr", "average_precision"), ("ovo", "auc"), ("labels", "auc")]
)
@pytest.mark.parametrize("size", [1, 2])
def test_a_tiny_class_does_not_stop_tuning(size, kind, metric):
    frame, targets = table()
    X, y = frame.drop(columns="w").to_numpy(), targets["three"].copy()
    y[[*range(size), -1]] = 3
    roles = {"multi_class": kind}
    if kind == "labels":
        y, roles = np.eye(4, dtype=int)[y], {}
    methods = ["logistic", "pairwise_squared"]
    options = {"test": (X[160:], y[160:]), "metric": metric, "tuning": {"candidates": 2}}
    study = aucopt.compare((X[:160], y[:160]), methods, **options, **roles, **QUICK)
    for search in searches(study).values():
        assert all(math.isfinite(each["validation_metric"]) for each in search.candidates)
    assert len(searches(study)) == 2


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "judging",
    [
        {"horizon": 1},
        {"metric": {"name": "auc_at", "horizon": 1}},
        {"metric": {"name": "uno", "tau": 1}},
    ],
)
def test_a_fold_with_no_early_event_is_left_out_for_every_method(judging):
    frame, targets = table(600)
    frame = frame.assign(y=2 + targets["time"], died=1, when=pd.date_range("2020", periods=600))
    frame.loc[(targets["time"] < 0.5) & ((frame.index < 300) | (frame.index > 430)), "y"] -= 2
    roles = {"target": "y", "event": "died", "time": "when", "tuning": {"candidates": 2}}
    study = aucopt.compare(frame, ["cox", "pairwise_squared"], **roles, **judging, **QUICK)
    assert [search.folds for search in searches(study).values()] == [2, 2]


@pytest.mark.parametrize("baseline", ["logistic", "svm", "ridge", "cox"])
def test_untuned_twins_have_one_penalty_unless_the_baselines_own_is_given(baseline):
    own = "C" if baseline in ("logistic", "svm") else "alpha"
    for suffix in ["", "_splines"] if baseline != "svm" else [""]:
        keys = choose("objective", baseline + suffix).keys
        assert keys["l2"] == choose("objective", "pairwise_logistic" + suffix).keys["l2"]
        assert keys[own] is None
        assert "l2" not in choose("objective", {"name": baseline + suffix, own: 3.0}).keys
        with pytest.raises(InputError, match="give one of them"):
            choose("objective", {"name": baseline + suffix, own: 3.0, "l2": 0.5})


def test_a_win_on_one_training_set_is_said_to_be_about_the_fits():
    def rows(seed):
        X = np.random.default_rng(seed).standard_normal((400, 2))
        return X, 1 * (X[:, 0] ** 2 > 0.5)

    def finding(**options):
        methods = ["logistic", "logistic_splines"]
        study = aucopt.compare(rows(0), methods, seeds=range(3), progress=False, **options)
        return " ".join(str(study).split())

    assert "With one training set, the verdict is about these fitted" in finding(test=rows(1))
    assert "Trained on the given table (400 rows" in finding(test=rows(1))
    assert "With one training set" not in finding()


@pytest.mark.parametrize(
    ("baseline", "rival", "grids", "words"),
    [
        ("logistic", aucopt.PairwiseSquared(l2=10), None, "in the penalty"),
        ("logistic", "pairwise_squared", {"logistic": {"l2": [1e-4]}}, "in the penalty"),
        (
            LogisticRegression(),
            "pairwise_squared",
            {"logistic": {"class_weight": [None, "balanced"]}},
            "in the penalty",
        ),
        ("logistic", GridSearchCV(aucopt.PairwiseSquared(), {"l2": [10]}), None, "tuning alone"),
    ],
)
def test_a_stronger_penalty_on_one_side_is_not_credited_to_the_loss(baseline, rival, grids, words):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=1700)
    X = 0.5 * (rng.standard_normal(1700) + y)[:, None] + rng.standard_normal((1700, 80))
    methods = {"logistic": baseline, "mine": rival, "tree": DecisionTreeClassifier(max_depth=2)}
    options = {"test": (X[200:], y[200:]), "seeds": [0], "tune": bool(grids), "grids": grids}
    study = aucopt.compare((X[:200], y[:200]), methods, progress=False, **options)
    assert study.summary().set_index("objective").verdict["mine"] == "better"
    assert words in study.finding
    assert "same model? Yes" not in study.finding


def test_trees_of_another_size_are_named():
    X = np.random.default_rng(0).standard_normal((600, 2))
    data, rival = (X, 1 * (X.prod(axis=1) > 0)), {"name": "pairwise_boosting", "n_estimators": 20}
    stumps = {"name": "lightgbm", "n_estimators": 20, "num_leaves": 2}
    study = aucopt.compare(data, [stumps, rival], seeds=[0], progress=False)
    assert "differs from lightgbm in num_leaves, so" in study.finding


def test_a_grid_is_not_ignored_silently():
    with pytest.warns(UserWarning, match="without tune=True"):
        jobs_of("iris", ["logistic"], {"seeds": [0], "grids": {"logistic": {"C": [1]}}}, None)
    with pytest.raises(InputError, match="C replaces l2"):
        aucopt.compare("iris", ["logistic"], grids={"logistic": {"C": [1], "l2": [1]}}, **QUICK)
