"""A sweep's report gives a verdict, and each figure in it is what its label says."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import aucopt
from aucopt.analysis.setting_curves import sweeps
from aucopt.report.document import Chart, Table
from aucopt.report.numbers import fixed, gain_interval, signed
from aucopt.report.outline import outline
from aucopt.report.palette import palette_of
from aucopt.statistics.estimate import Estimate

QUIET = {"progress": False}


def focal(margin, gamma):
    return np.logaddexp(0, -margin) * np.exp(-gamma * np.logaddexp(0, margin))


def correlated(seed, rows=300):
    """Two columns whose difference predicts, so that a strong penalty does much harm."""
    rng = np.random.default_rng(seed)
    shared, signal, noise = rng.normal(size=(3, rows))
    return pd.DataFrame({"a": shared + 0.2 * signal, "b": shared, "y": 1 * (signal + noise > 0)})


def document_of(study):
    return outline(study._results, study._comparisons)


def blocks(study, kind):
    sections = document_of(study).sections
    return [(s.title, block) for s in sections for block in s.blocks if isinstance(block, kind)]


@pytest.fixture(scope="module", params=[2, 9], ids=["few datasets", "many datasets"])
def swept(request):
    """The penalty of the baseline and of a rival is swept, beside a method that has none."""
    methods = [
        {"name": name, "l2": l2} for name in ("logistic", "pairwise_squared") for l2 in (1e-3, 10)
    ]
    tables = {f"t{k}": correlated(k) for k in range(request.param)}
    return aucopt.compare(tables, [*methods, "svm"], target="y", seeds=range(3), **QUIET)


def test_each_table_of_methods_agrees_with_the_summary_and_names_its_reference(swept):
    summary = swept.summary().set_index(["dataset", "objective"])
    checked = 0
    for dataset, table in blocks(swept, Table):
        if "Difference" not in table.headings:
            continue
        for row in table.rows:
            cells = dict(zip(table.headings, map(str, row), strict=True))
            line = summary.loc[dataset, cells["Method"]]
            assert cells["Test AUC"].startswith(fixed(line.test_auc))
            if line.verdict != "baseline":
                against = summary.loc[dataset, cells["Against"]]
                assert cells["Against"] == line.baseline
                assert cells["Difference"] == signed(line.test_auc - against.test_auc)
                assert cells["95% interval"] == gain_interval(Estimate(0, line.low, line.high))
            checked += 1
    assert checked == len(summary)


def test_each_cell_of_a_swept_setting_is_the_auc_itself(swept):
    summary = swept.summary().assign(name=lambda frame: frame.objective.str.split(" ").str[0])
    tables = [table for title, table in blocks(swept, Table) if title == "The setting l2"]
    assert len(tables) == summary.dataset.nunique()
    for table in tables:
        own = summary[summary.dataset == re.search(r"on (t\d)", table.caption)[1]]
        for value, *cells in table.cells:
            at_value = own[own.l2 == float(value.text)].set_index("name")
            for name, cell in zip(table.headings[1:], cells, strict=True):
                assert cell.text == fixed(at_value.test_auc[name])
                assert ("▼" in cell.mark) == (at_value.verdict[name] == "worse")
        assert "the variant of the baseline that has the same l2" in table.caption
        assert "compared with logistic (l2=0.001), and so" in table.caption


def test_the_tables_across_datasets_agree_with_the_summary(swept):
    aucs = swept.summary().pivot(index="dataset", columns="objective", values="test_auc")
    tables = dict(blocks(swept, Table))
    if len(aucs) == 2:
        assert not [title for title in tables if title.startswith(("Across", "Datasets by"))]
        return
    grid = tables["Datasets by methods"]
    for dataset, *cells in grid.cells:
        expected = aucs.loc[dataset.text, grid.headings[1:]]
        assert [cell.text for cell in cells] == list(map(fixed, expected))
    ranking = tables["Across datasets: test AUC"]
    rows = [dict(zip(ranking.headings, map(str, row), strict=True)) for row in ranking.rows]
    assert len({row["Against"] for row in rows}) == 3  # Two variants, and a dash for the baseline.
    for row in rows:
        if row["Verdict"] != "baseline":
            ahead = (aucs[row["Method"]] > aucs[row["Against"]] + 1e-12).sum()
            assert row["Ahead on"] == f"{ahead} of 9"


def test_one_figure_has_a_settings_gains_over_one_baseline_on_all_datasets(swept):
    (chart,) = (chart for _, chart in blocks(swept, Chart) if chart.about == "l2-gain")
    aucs = swept.summary().pivot(index="dataset", columns="objective", values="test_auc")
    assert "minus that of logistic (l2=0.001)" in chart.caption
    assert list(chart.arguments[0]) == list(aucs.index)
    for dataset, lines in chart.arguments[0].items():
        (line,) = (line for line in lines if line.label == "pairwise_squared")
        expected = [aucs.loc[dataset, f"pairwise_squared (l2={l2})"] for l2 in (0.001, 10.0)]
        assert line.y + aucs.loc[dataset, "logistic (l2=0.001)"] == pytest.approx(expected)
    assert len(chart.draw(*chart.arguments, **chart.options).subfigs[0].axes) == len(aucs)


def test_a_forest_plot_groups_its_points_under_their_references(swept):
    charts = [chart for _, chart in blocks(swept, Chart) if chart.name in ("differences", "gains")]
    labels = [mark.label for mark in charts[0].arguments[0]]
    heading = labels.index("against logistic (l2=10.0)")
    assert labels[heading + 1] == "pairwise_squared (l2=10.0)"


def test_a_best_setting_says_that_the_test_rows_picked_it(swept):
    texts = [swept.finding, *(text for _, text in blocks(swept, str))]
    claims = [text for text in texts if "does best" in text]
    assert claims
    assert all("picked on the test rows" in claim for claim in claims)


@pytest.mark.parametrize("names", [["svm", "pairwise_squared"], ["pairwise_squared", "svm"]])
def test_the_first_objective_stands_in_for_the_default_baseline(names, tmp_path):
    options = {"seeds": [0, 1], "folder": tmp_path, "histogram": False, **QUIET}
    study = aucopt.compare("haberman", names, **options)
    assert set(study.summary().baseline) == {names[0]}
    assert f"so {names[0]}, which was named first, takes its place" in study.finding
    assert set(aucopt.compare("haberman", ["pairwise_hinge"], **options).summary().baseline) == {
        names[0]
    }
    assert set(aucopt.compare("haberman", ["logistic"], **options).summary().baseline) == {
        "logistic"
    }


def test_few_datasets_each_get_their_answer_and_open_the_report(study):
    for dataset, strengths in (("a", (1, 2, 1.5)), ("b", (2, 1, 1.5))):
        for name, strength in zip(("logistic", "x", "y"), strengths, strict=True):
            study.add(name, strength, range(3), dataset=dataset)
    text, table = study.report()
    on_a, on_b = (table[table.dataset == name] for name in "ab")
    assert (
        f"On a, x has the highest test AUC, {fixed(on_a.test_auc['x'])}. It is "
        f"{fixed(on_a.difference['x'])} ahead of logistic (95% interval {signed(on_a.low['x'])}"
    ) in text
    assert (
        f"On b, logistic has the highest test AUC, {fixed(on_b.test_auc['logistic'])}. It is "
        f"{fixed(-on_b.difference['y'])} ahead of the runner-up, y (95% interval "
        f"{signed(-on_b.high['y'])}"
    ) in text
    assert re.findall("## (.*)", text)[:2] == ["a", "b"]
    assert text.count("![histograms]") == 2
    assert not re.search("rank|Friedman", text)


def test_a_tie_has_no_winner(study):
    for dataset in "ab":
        for name, strength in (("logistic", 1), ("x", 2), ("y", 2)):
            study.add(name, strength, range(3), dataset=dataset)
    finding = study.report()[0].partition("##")[0]
    assert finding.count("x and y tie for the highest test AUC") == 2
    assert "ahead" not in finding


def test_training_auc_is_never_ranked_across_datasets(study):
    for dataset in "abcdefg":
        for name, strength in (("logistic", 1), ("x", 2)):
            study.add(name, strength, [0], dataset=dataset)
    text = study.report()[0]
    assert re.findall("## (Across.*)", text) == ["Across datasets: test AUC"]
    assert re.findall(r"figures/(\S+)\.png", text)[:2] == ["gains", "ranks-test"]
    assert text.count("figures/") == 2 + 7  # Each dataset keeps only its histograms.


def test_no_gain_is_promised_that_would_take_the_auc_above_one():
    y = np.arange(60) % 2
    scores = np.random.default_rng(0).normal(size=(2, 60)) + 2 * y
    study = aucopt.compare_scores({"logistic": scores[0], "other": scores[1]}, y=y)
    summary = study.summary().set_index("objective")
    assert summary.test_auc["logistic"] + summary.findable["other"] > 1
    assert "too weak to detect any possible gain" in study.finding


def test_the_power_that_is_promised_holds_for_each_method():
    methods = ["logistic", "svm", "pairwise_squared", "logistic_splines"]
    study = aucopt.compare("haberman", methods, seeds=range(5), **QUIET)
    sizes = study.summary().query("verdict == 'not detectable' and equivalence != 'equivalent'")
    assert f"about {sizes.findable.min():.2g} to {sizes.findable.max():.2g}," in study.finding


def test_a_pair_of_settings_has_the_same_verdict_in_the_finding_and_the_table(swept):
    n_checked = 0
    for sweep in sweeps(swept._comparisons):
        (curve,) = (curve for curve in sweep.curves if curve.label == "logistic")
        plain, strong = curve.points
        strong.row.adjusted_p, kept = 0.06, strong.row.adjusted_p
        assert curve.best is plain
        assert curve.against_best == {strong.row.verdict: [10]} == {"not detectable": [10]}
        strong.row.adjusted_p, n_checked = kept, n_checked + 1
    assert n_checked


def test_another_penalty_is_not_called_another_loss():
    methods = [{"name": "logistic", "l2": l2} for l2 in (1e-3, 1)]
    methods += ["logistic_splines"]
    study = aucopt.compare("haberman", methods, seeds=[0, 1], **QUIET)
    assert "another loss" not in study.finding


def test_a_selection_names_its_setting_everywhere(swept, tmp_path):
    chosen = swept.select(settings={"l2": 10})
    chosen.report(tmp_path)
    assert document_of(chosen).title.endswith(", with l2=10")
    assert set(pd.read_csv(tmp_path / "summary.csv").l2.dropna()) == {10}
    paper = (tmp_path / "table.tex").read_text()
    assert paper.count("ran with l2=10.") == paper.count(r"\caption") > 0


def test_max_fpr_is_where_the_reports_partial_auc_ends():
    study = aucopt.compare("haberman", ["logistic"], seeds=[0], max_fpr=0.05, **QUIET)
    scored = study.scores(part="test")
    expected = roc_auc_score(scored.label, scored.score, max_fpr=0.05)
    assert study.summary().partial_auc[0] == pytest.approx(expected)
    assert any("Partial AUC (FPR ≤ 0.05)" in table.headings for _, table in blocks(study, Table))


def test_a_users_method_is_in_every_figure_in_one_colour_and_its_loss_is_named():
    weak = aucopt.PairwiseRanker(aucopt.MarginLoss(focal, gamma=2.0), l2=1e3)
    methods = {name: name for name in ("logistic", "svm", "pairwise_squared", "pairwise_hinge")}
    methods |= {"pairwise_logistic": "pairwise_logistic", "mine": weak}
    study = aucopt.compare(correlated(0), methods, target="y", seeds=[0, 1], **QUIET)
    assert study.summary().objective.iloc[-1] == "mine"
    looks = set()
    for _, chart in blocks(study, Chart):
        assert "'mine'" in repr(chart.arguments), chart.name
        looks |= {item.look for item in chart.arguments[0] if getattr(item, "label", "") == "mine"}
    assert len(looks) == 1
    assert looks == {palette_of(study._judged_by(baseline="mine")._comparisons)["mine"]}
    document = document_of(study)
    assert document.title == "AUC of 6 methods on a table of 300 rows"
    assert "On a table of 300 rows," in document.finding
    described = dict(dict(blocks(study, Table))["The methods"].rows)
    assert described["mine"] == "a linear score under the loss focal(gamma=2.0) over all pairs"


def test_another_report_leaves_the_studys_own_and_links_its_files(cli):
    sweep = ["-m", "dataset=haberman", "objective=logistic,svm,pairwise_squared", "seed=0,1"]
    cli(*sweep, "histogram=false")
    own = Path("results/default/report.md").read_text()
    words = ["results/default", "--baseline", "svm", "--without", "logistic", "--output", "paper"]
    assert "Report: paper/report.html" in cli(*words, command="report").out
    assert Path("results/default/report.md").read_text() == own
    assert set(pd.read_csv("paper/summary.csv").baseline) == {"svm"}
    assert shlex.join(words) in Path("paper/report.md").read_text()
    assert "[summary.csv](summary.csv)" in own
    assert '<a href="table.tex">' in Path("paper/report.html").read_text()
    cli(*sweep, "histogram=false", "study=other")
    assert "another study" in cli("results/default", "-o", "results/other", command="report").error
    inside = cli("results/default", "-o", "results/default/runs/x", command="report")
    assert "for the study's runs alone" in inside.error


def printed_commands(folder):
    return re.findall(r"```\n(.*)\n```", Path(folder, "report.md").read_text())


def figures_in(summary):
    return summary.drop(columns="fit_seconds").round(10).to_csv()


def test_the_printed_commands_reproduce_a_report_whose_last_one_fitted_nothing(cli, monkeypatch):
    correlated(0).assign(z=lambda frame: 1 * (frame.a > 0)).to_csv("t.csv", index=False)
    words = ["compare", "t.csv", "--target", "y", "--target", "z", "seed=0,1"]
    cli(*words, "objective=logistic,svm", command="aucopt")
    cli(*words, "objective=svm", "baseline=svm", command="aucopt")
    expected = figures_in(pd.read_csv("results/t/summary.csv"))
    commands = printed_commands("results/t")
    Path("results").rename("earlier")
    for command in commands:
        cli(*shlex.split(command)[1:], command="aucopt")
    assert figures_in(pd.read_csv("results/t/summary.csv")) == expected


def test_the_printed_call_reproduces_a_study_of_many_labels(tmp_path):
    frame = correlated(0).assign(z=lambda frame: 1 * (frame.a > 0))
    study = aucopt.compare(
        frame, ["logistic", "svm"], target=["y", "z"], seeds=list(range(21)), **QUIET
    ).judged_by(baseline="svm")
    study.report(tmp_path)
    again = eval(printed_commands(tmp_path)[-1], {"aucopt": aucopt, "frame": frame})
    assert figures_in(again.summary()) == figures_in(study.summary())
    by_label = study.per_class().set_index(["objective", "output"]).test_metric
    assert f"y & {by_label['svm', 'y']:.3f}" in (tmp_path / "table.tex").read_text()


def test_logistic_regression_stays_the_baseline_under_a_display_name():
    methods = {"Ranker": "pairwise_squared", "Weighted": "logistic_balanced", "LR": "logistic"}
    summary = aucopt.compare("haberman", methods, seeds=range(2)).summary()
    assert list(summary.query("verdict == 'baseline'").objective) == ["LR"]


def test_a_baseline_may_be_a_method_that_an_earlier_call_stored(tmp_path):
    aucopt.compare("haberman", {"Mine": "svm"}, seeds=[0], folder=tmp_path / "s")
    methods = ["logistic", "pairwise_squared"]
    study = aucopt.compare("haberman", methods, seeds=[0], folder=tmp_path / "s", baseline="Mine")
    assert list(study.summary().query("verdict == 'baseline'").objective) == ["Mine"]


def test_a_papers_table_does_not_reward_a_method_for_its_easier_splits(tmp_path):
    """The first two splits are easier than the rest, and svm loses on them."""
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    lines = []
    for seed in range(6):
        noise = rng.normal(size=200)
        strengths = {"logistic": 2, "svm": 1.8} if seed < 2 else {"logistic": 0.5}
        strengths["other"] = strengths["logistic"] - 0.4
        for name, strength in strengths.items():
            rows = {"row": np.arange(200) + 200 * seed, "label": y, "score": noise + strength * y}
            lines.append(pd.DataFrame(rows).assign(objective=name, seed=seed))
    study = aucopt.compare_scores(pd.concat(lines), n_train=1000)
    assert study.summary().set_index("objective").test_auc.idxmax() == "svm"
    study.report(tmp_path / "out")
    latex = (tmp_path / "out/table.tex").read_text()
    main = {line.split()[0]: line for line in latex.partition(r"\end{tab")[0].splitlines() if line}
    assert [name for name in ("logistic", "svm", "other") if "bf" in main[name]] == ["logistic"]
    assert [name for name in ("logistic", "svm", "other") if "ddagger" in main[name]] == ["svm"]
    assert "Test: " in latex
