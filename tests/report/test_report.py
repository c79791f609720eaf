import re

import numpy as np
import pandas as pd
import pytest

import aucopt
from aucopt.report.palette import palette_of


def test_the_finding_follows_the_statistics(study):
    for name, strength in (("logistic", 1), ("good", 1.5), ("bad", 0.5), ("twin", 1)):
        study.add(name, strength, range(5))
    text, table = study.report()
    finding = text.partition("##")[0]
    assert f"good (+{table.difference['good']:.4f}, 95% interval" in finding
    assert "is worse; twin is equivalent to it, within ±0.005." in finding
    assert "Identical test AUC" in text
    assert table.p_holm[["good", "bad"]].min() == pytest.approx(3 * table.p_value.min())
    assert study.report("good")[1].verdict["logistic"] == "worse"
    assert list(table.equivalence[["twin", "good"]]) == ["equivalent", "not equivalent"]


def test_a_single_run_then_a_missing_baseline(study):
    study.add("a", 1, [0])
    assert "a single run" in study.report()[0]
    study.add("b", 2, [0])
    text, table = study.report()
    assert "logistic, has no result in this report, so a, which was named first, takes its" in text
    assert table.verdict.to_dict() == {"a": "baseline", "b": "better"}


def test_seeds_that_give_the_same_scores_count_once(study):
    base, other = (study.add(n, s, range(4), split=0) for n, s in (("logistic", 1), ("a", 1.02)))
    table = study.report()[1]
    assert table.p_value["a"] == pytest.approx(aucopt.delong_test(study.y, other, base).p_value)


def test_grouped_test_rows_get_a_group_jackknife(study):
    for name, strength in (("logistic", 1), ("a", 2)):
        study.add(name, strength, [0], groups=np.arange(400) % 40)
    assert list(study.report()[1].loc["a", ["test", "verdict"]]) == [
        "paired group jackknife",
        "better",
    ]


def test_only_shared_splits_are_paired(study):
    study.add("logistic", 1, range(5))
    study.add("a", 1, range(3, 9))
    study.add("b", 1, [20])
    text, table = study.report()
    assert "uneven" in text
    assert list(table.loc["a", ["paired_splits", "difference"]]) == [2, 0]
    assert table.verdict["b"] == "not tested"


def test_settings_are_never_averaged(study):
    for l2 in (0.1, 1):
        study.add("a", l2, range(3), l2=l2, tol=1)
    text, table = study.report()
    assert table.runs.to_dict() == {"a (l2=1)": 3, "a (l2=0.1)": 3}
    assert "Settings were swept" in text
    assert "against objective.l2" in text
    assert "a does best at l2=1, with a test AUC of" in text.partition("##")[0]
    assert "that is detectably better than 0.1." in text.partition("##")[0]


def test_perfect_scores_and_unreadable_records(study):
    for name in ("logistic", "a"):
        study.add(name, 99, range(4))
    for seed, content in enumerate(["{", "[]", '{"format_version": 1}']):
        next(study.folder.glob(f"runs/d-a-seed{seed}-*/run.json")).write_text(content)
    text, table = study.report()
    assert "AUC = 1" in text
    assert text.count("Unreadable record") == 3
    assert list(table.loc["a", ["runs", "p_value"]]) == [1, 1]


def test_ranks_across_datasets(study):
    for dataset in "abcdefgh":
        for name, strength in (("logistic", 1), ("good", 1.5), ("twin", 1)):
            study.add(name, strength, [0], dataset=dataset)
        if dataset == "c":
            assert "3 methods across datasets takes at least 7 datasets" in study.report()[0]
    text, _ = study.report()
    assert "Across 8 datasets, good (+" in text.partition("##")[0]
    assert "| twin | 2.50 |" in text
    assert "Critical-difference diagram" in text
    assert "| Dataset | logistic | good | twin |" in text
    assert len(re.findall(r"\| (0\.\d{4}) \| 0\.\d{4} ▲ \| \1 ≈ \|", text)) == 8
    # Two comparisons with the baseline, not three pairs: 2 × 2/2⁸.
    assert "| 0.016 | better |" in text


def test_variants_of_one_table_count_once(study):
    for dataset in "abcdefgh":
        for name, strength in (("logistic", 1), ("good", 1.5)):
            same = {"data_fingerprint": "a" if dataset < "d" else dataset}
            study.add(name, strength, [0], dataset=dataset, record=same)
    assert "Across 6 datasets" in study.report()[0]


@pytest.mark.parametrize("n_groups", [2, 5, 9])
def test_a_few_test_groups_get_no_verdict(n_groups, study):
    for name, strength in (("logistic", 1), ("a", 2)):
        study.add(name, strength, [0], groups=np.arange(400) % n_groups)
    text, table = study.report()
    assert table.verdict["a"] == "not tested"
    assert "too many false alarms" in text.partition("##")[0]


def test_scores_are_paired_by_row(study):
    for name, strength in (("logistic", 1), ("a", 1.1)):
        study.add(name, strength, [0])
    before = study.report()[1].p_value["a"]
    path = next(study.folder.glob("runs/d-a-*/scores.csv"))
    pd.read_csv(path, dtype=str).sample(frac=1, random_state=0).to_csv(path, index=False)
    assert study.report()[1].p_value["a"] == before


def test_non_convergence_stands_by_the_verdict(study):
    study.add("logistic", 1, range(4))
    study.add("a", 2, range(4), record={"converged": False})
    text, _ = study.report()
    assert "4 of 4 runs did not converge) beats logistic" in text.partition("##")[0]
    assert "| better (4 of 4 runs did not converge) |" in text


def test_a_method_keeps_a_look_of_its_own(study):
    for dataset, names in (("d", "abc"), ("e", "c")):
        for name in ["logistic", *names]:
            study.add(name, 1, [0], dataset=dataset)
    loaded = aucopt.load_study(study.folder)
    assert len(set(palette_of(loaded._comparisons).values())) == 4

    def look(dataset):
        legend = loaded.figures(dataset)["roc-differences"].legends[0]
        line = legend.get_lines()[[text.get_text() for text in legend.get_texts()].index("c")]
        return line.get_color(), line.get_marker()

    assert look("d") == look("e")


def test_loss_by_scorer_and_how_it_was_made(tmp_path):
    study = aucopt.compare(
        "haberman",
        ["logistic", "pairwise_hinge"],
        features=["standard", "quantile"],
        seeds=[0, 1],
        tune=True,
    )
    text = study.report(tmp_path).with_suffix(".md").read_text()
    aucs = study.summary().set_index("objective")["test_auc"]
    gain = aucs["pairwise_hinge (features=quantile)"] - aucs["logistic (features=quantile)"]
    assert (
        f"| quantile features | logistic (features=quantile) | {gain:+.4f} |".replace("-", "−")
        in text
    )
    for fact in (
        "aucopt.compare('haberman'",
        "tune=True",
        f"aucopt {aucopt.__version__}",
        "scikit-learn 1.",
        "UCI Machine",
        "306 (81)",
        "seeds 0, 1",
        "l2: 1000, 100, 10, 1, 0.1",
    ):
        assert fact in text
