"""Each figure of an analysis, worked out by hand from made-up runs."""

import math
from pathlib import Path

import by_hand
import numpy as np
import pandas as pd
import pytest
from made_up import MadeUp
from msgspec.structs import replace

import aucopt
from aucopt.analysis.across_datasets import Ranking, families, figures_by_table, rank_across
from aucopt.analysis.comparison import compare_all
from aucopt.analysis.frames import summary_frame
from aucopt.analysis.loss_vs_model import loss_and_model_effects
from aucopt.analysis.paired_runs import estimated, level
from aucopt.analysis.results import judged, load_results
from aucopt.analysis.setting_curves import sweeps
from aucopt.metrics.builtin import AUC
from aucopt.metrics.measures.average_precision import AveragePrecision
from aucopt.records.store import read_record
from aucopt.report.wording import model_words

TEMPLATE = read_record(Path(__file__).parents[1] / "fixtures/format_1/runs/loans")
TEMPLATE.config["features"] = {"name": "standard"}


@pytest.fixture
def study(tmp_path):
    return MadeUp(TEMPLATE, tmp_path / "study")


def compared(study, **judging):
    return compare_all(judged(load_results(study.folder), **judging))


def by_hand_test(comparison, ours, theirs=None, ratio=0.5):
    def runs(label):
        tests = [run.scores()["test"] for run in comparison.row(label).runs]
        return [
            pd.DataFrame({"row": s.rows, "label": s.target.labels, "score": s.scores})
            for s in tests
        ]

    return by_hand.interval(runs(ours), runs(theirs) if theirs else (), ratio)


def p_value(*arguments):
    return by_hand_test(*arguments)[3]


def aucs(comparison, label):
    return np.array(comparison.row(label).values(AUC, "test"))


def test_a_panel_of_two_splits(study):
    for name, strength in (("logistic", 1), ("good", 1.5), ("bad", 0.5)):
        study.add(name, strength, range(2), record={"fit_seconds": 0.25})
    (found,) = compared(study)
    table = summary_frame([found]).set_index("objective")
    good = aucs(found, "good")
    assert (list(table.index), found.is_even, not found.baseline_flaw) == (
        ["good", "logistic", "bad"],
        True,
        True,
    )
    assert (table.test_auc_sd["good"], table.fit_seconds["good"]) == (good.std(ddof=1), 0.25)
    assert table.p_value["good"] == pytest.approx(p_value(found, "good", "logistic"))
    assert (table.verdict["logistic"], found.row("good").label) == ("baseline", "good")
    assert level(found.row("good").runs, AUC).low == pytest.approx(by_hand_test(found, "good")[1])
    assert [row.label for row in compared(study, baseline="none")[0].rows] == list(table.index)
    assert compared(study, baseline="GOOD")[0].baseline.label == "good"


def test_a_panel_of_one_split(study):
    scores = study.add("logistic", 1, [0])
    other = study.add("other", 2, [0], record={"converged": False})
    (found,) = compared(study)
    base, row = found.row("logistic"), found.row("other")
    assert base.level.low == pytest.approx(aucopt.delong_interval(study.y, scores).low)
    assert math.isnan(row.spread(AUC))
    assert 0.5 < level(base.runs, AveragePrecision()).low < 0.7
    assert (row.test_name, row.difference.p_value) == (
        "paired DeLong test",
        pytest.approx(aucopt.delong_test(study.y, other, scores).p_value),
    )
    assert estimated(row.matches, AveragePrecision()).test_name == "paired bootstrap"
    assert compared(study, baseline="other")[0].baseline_flaw == "did not converge"


def test_the_greater_overlap_of_the_two_sides_counts(study):
    study.add("logistic", 1, range(3))
    study.add("thin", 1.3, range(3))
    (found,) = compared(study)
    for run in found.row("thin").runs:
        run.record.split = replace(run.record.split, n_train=600)
    expected = p_value(found, "thin", "logistic", 2 / 3)
    for a, b in (("thin", "logistic"), ("logistic", "thin")):
        assert estimated(found.row(a).against(found.row(b)), AUC).estimate.p_value == pytest.approx(
            expected
        )


def test_the_baseline_is_its_plainest_variant(study):
    for features in ("binned", "standard", "quantile"):
        study.template = replace(
            TEMPLATE, config=TEMPLATE.config | {"features": {"name": features}}
        )
        study.add("logistic", 1, [0], record={"id": features})
    assert compared(study)[0].baseline.method.features == "standard"
    assert (
        compared(study, baseline="logistic (features=quantile)")[0].baseline.method.features
        == "quantile"
    )


def models(study, dataset="d", shift=0.0):
    for name, strength, family, log_loss in (
        ("logistic", 1, "linear", True),
        ("hinge", 1.1, "linear", False),
        ("trees", 1.4, "trees", True),
        ("pair_trees", 1.45, "trees", False),
        ("svm", 0.9, "linear", False),
        ("unknown", 2, None, False),
    ):
        facts = {"format_version": 3, "family": family, "usual_loss": log_loss}
        study.add(name, strength + shift * strength, range(3), dataset=dataset, record=facts)


def test_losses_and_models_are_two_families_of_tests(study):
    models(study)
    (panel,) = compared(study)
    found = {c.label: c for c in loss_and_model_effects([panel])}
    assert {
        label: (c.reference, model_words(c.model), c.of_loss) for label, c in found.items()
    } == {
        "hinge": ("logistic", "standard features", True),
        "svm": ("logistic", "standard features", True),
        "trees": ("logistic", "trees", False),
        "pair_trees": ("trees", "trees", True),
    }
    raw = {k: p_value(panel, k, c.reference) for k, c in found.items()}
    least = min(("hinge", "svm", "pair_trees"), key=raw.get)
    assert found["trees"].adjusted_p == pytest.approx(raw["trees"])
    assert found[least].adjusted_p == pytest.approx(3 * raw[least])
    assert not any(c.reference_flaw for c in found.values())
    panel.rows = [row for row in panel.rows if row.label != "pair_trees"]
    assert loss_and_model_effects([panel]) == []


def test_over_two_tables(study):
    models(study)
    models(study, "e", 0.2)
    panels = compared(study)
    gains = [aucs(panel, "trees").mean() - aucs(panel, "logistic").mean() for panel in panels]
    (trees,) = (c for c in loss_and_model_effects(panels) if c.label == "trees")
    ranking = rank_across(panels)
    place = ranking.labels.index("trees")
    assert (trees.gain.estimate, ranking.gains[place].estimate) == pytest.approx(
        [np.mean(gains)] * 2
    )
    assert (ranking.verdict(ranking.baseline), ranking.datasets_needed) == ("baseline", 8)
    assert list(ranking.mean_ranks) == [1, 2, 3, 4, 5, 6]
    assert figures_by_table(panels, ["logistic", "absent"]) is None
    assert rank_across(panels[:1]) is None
    for panel in panels:
        panel.panel.settings.update({"dataset.path": "one.csv"})
    assert len(families(panels)) == 1
    assert loss_and_model_effects(panels) == []


def test_cliques_join_neighbours_that_do_not_differ():
    rng = np.random.default_rng(0)

    def cliques(levels, tables=20):
        figures = np.add(levels, rng.normal(size=(tables, len(levels))))
        return Ranking(list("abcde")[: len(levels)], None, figures, 0, []).cliques()

    assert cliques([20, 20, 10, 0, 0]) == [(0, 1), (3, 4)]
    assert cliques([20, 10, 10, 10, 0]) == [(1, 3)]
    assert cliques([30, 20, 10], 7) == []
    assert cliques([30, 20, 10], 6) == [(0, 2)]
    assert cliques([0, 0, 0]) == [(0, 2)]


def test_the_best_setting_is_tested_allowing_for_every_pair(study):
    study.add("logistic", 1, range(3))
    for l2, strength in ((0.1, 1.0), (1.0, 1.1), (10.0, 0.7)):
        study.add("m", strength, range(3), l2=l2)
    (panel,) = compared(study)
    (sweep,) = sweeps([panel])
    (curve,) = sweep.curves
    assert (curve.best.setting, list(sweep.levels), curve.omits_values) == (1, ["logistic"], False)
    raw = sorted(p_value(panel, f"m (l2={l2})", "m (l2=1.0)") for l2 in (0.1, 10.0))
    for scale, verdicts in ((1.01, {"worse"}), (0.99, {"not detectable"})):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("aucopt.statistics.estimate.ALPHA", scale * 2 * 1.5 * raw[0])
            vars(curve).pop("against_best", None)
            assert ("worse" in curve.against_best) == ("worse" in verdicts)


def test_the_reference_of_a_model_is_its_baseline_or_its_unweighted_log_loss(study):
    models(study)
    facts = {"format_version": 3, "family": "linear", "usual_loss": True}
    study.add("a", 1, range(3), record=facts, class_weight="balanced")
    for baseline, expected in (("trees", "logistic"), ("a", "a")):
        found = {
            c.label: c.reference for c in loss_and_model_effects(compared(study, baseline=baseline))
        }
        assert found["hinge"] == expected


def test_runs_on_other_rows_are_not_tested(study):
    study.add("logistic", 1, [0])
    study.y = ~study.y
    study.add("other", 1, [0])
    row = compared(study)[0].row("other")
    assert row.test_name.startswith("none") and math.isnan(row.difference.p_value)
