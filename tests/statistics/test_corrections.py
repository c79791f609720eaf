"""Each correction for multiple comparisons, where a user meets it, against its formula.

Where only a verdict is shown, the test looks for data that lie just on either side of it.
"""

import re
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import aucopt

Z = stats.norm.ppf(0.975)


def holm(raw):
    """Multiply the k-th smallest of m by m − k + 1, and let none fall below a smaller one's."""
    ordered = sorted(raw)
    scaled = [(len(ordered) - k) * p for k, p in enumerate(ordered)]
    return [min(1, max(scaled[: ordered.index(p) + 1])) for p in raw]


def assert_is_holm(adjusted, raw, **tolerance):
    expected = holm(list(raw))
    assert expected != pytest.approx(list(raw), abs=0.003), "These figures need no adjustment."
    assert list(adjusted) == pytest.approx(expected, **tolerance)


def p_of_gain(y, ours, theirs):
    return aucopt.delong_test(y, ours, theirs).p_value


SCORES = {"base": 1.0, "first": 1.14, "second": 1.1, "third": 1.08, "fourth": 0.7}


@cache
def book():
    """Return rows with five scores, whose gains over `base` are neither sure nor hopeless."""
    rng, n = np.random.default_rng(0), 720
    frame = pd.DataFrame({"y": np.arange(n) % 2, "region": rng.choice(["east", "west"], n)})
    frame["day"] = [f"2024-0{1 + row // 240}-15" for row in range(n)]
    shared = rng.normal(size=n)
    for name, strength in SCORES.items():
        frame[name] = strength * frame["y"] + shared + 0.7 * rng.normal(size=n)
    return frame


def as_lines(frame, names, **columns):
    facts = {role: frame[column] for role, column in columns.items()}
    return pd.concat(
        pd.DataFrame(
            {"row": frame.index, "label": frame["y"], "score": frame[name], **facts}
        ).assign(objective=name)
        for name in names
    )


def without_the_baseline(table):
    return table[table["verdict"] != "baseline"]


@pytest.fixture(scope="module")
def study():
    lines = as_lines(book(), SCORES, segment="region", period="day")
    return aucopt.compare_scores(lines, baseline="base")


def test_the_methods_of_a_table_are_one_family(study):
    found, frame = without_the_baseline(study.summary()), book()
    raw = [p_of_gain(frame["y"], frame[name], frame["base"]) for name in found["objective"]]
    assert list(found["p_value"]) == pytest.approx(raw)
    assert_is_holm(found["p_holm"], raw)
    assert list(found["verdict"] != "not detectable") == [p < 0.05 for p in holm(raw)]


def test_the_further_measures_are_one_family_and_the_main_measure_is_another():
    lines = as_lines(book()[:400], ["base", "first", "fourth"])
    study = aucopt.compare_scores(lines, baseline="base", also=["average_precision", "partial_auc"])
    found = without_the_baseline(study.measures())
    is_main = found["metric"] == "AUC"
    apart = found[~is_main].groupby("metric")["p_value"].transform(lambda own: holm(list(own)))
    assert (found[~is_main]["p_holm"] - apart).max() > 0.003
    for family in (found[is_main], found[~is_main]):
        assert_is_holm(family["p_holm"], family["p_value"])


@pytest.mark.parametrize(("by", "column"), [("segment", "region"), ("period", "day")])
def test_every_method_in_every_segment_or_period_is_one_family(study, by, column):
    found = without_the_baseline(study.segments().query("by == @by"))
    parts = dict(list(book().groupby(column)))
    raw = [
        p_of_gain(parts[segment]["y"], parts[segment][name], parts[segment]["base"])
        for segment, name in zip(found["segment"], found["objective"], strict=True)
    ]
    assert len(raw) == 4 * len(parts)
    assert_is_holm(found["p_holm"], raw)


def test_every_method_on_every_label_is_one_family():
    parts = {"early": book()[:360], "late": book()[360:].reset_index(drop=True)}
    parts["late"] = parts["late"].sort_values("y").reset_index(drop=True)
    lines = pd.concat(as_lines(part, SCORES).assign(output=name) for name, part in parts.items())
    found = without_the_baseline(aucopt.compare_scores(lines, baseline="base").per_class())
    raw = [
        p_of_gain(parts[label]["y"], parts[label][name], parts[label]["base"])
        for label, name in zip(found["output"], found["objective"], strict=True)
    ]
    assert_is_holm(found["p_holm"], raw)


def test_the_gain_that_a_study_would_find_allows_for_all_its_tests():
    study = aucopt.compare_scores(as_lines(book()[:120], SCORES), baseline="base")
    found = without_the_baseline(study.summary())
    assert set(found["verdict"]) == {"not detectable"}
    errors = (found["high"] - found["low"]) / (2 * Z)
    expected = errors * (stats.norm.ppf(1 - 0.025 / 4) + stats.norm.ppf(0.8))
    assert list(found["findable"]) == pytest.approx(list(expected))
    assert f"a true gain of about {expected.min():.2g} to {expected.max():.2g}," in study.finding


def test_the_losses_are_one_family_and_the_models_are_another(tmp_path):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.normal(size=(500, 3)), columns=list("abc"))
    frame["y"] = frame["a"] + 0.5 * frame["b"] ** 2 + rng.logistic(size=500) > 0.5
    families = [
        {
            "pairwise_hinge": "logistic",
            "pairwise_squared": "logistic",
            "pairwise_logistic_splines": "logistic_splines",
        },
        {"logistic_splines": "logistic", "logistic_quantile": "logistic"},
    ]
    methods = ["logistic", *families[0], *families[1]]
    study = aucopt.compare(frame, methods, target="y", seeds=[0], progress=False)
    scores = study.scores(part="test").pivot(index=["row", "label"], columns="objective")["score"]
    y = scores.index.get_level_values("label")
    text = study.report(tmp_path).with_name("report.md").read_text().replace("\\", "")
    rows = [[cell.strip(" *`") for cell in line.split("|")] for line in text.splitlines()]
    header = next(row for row in rows if "Against" in row and "Model" in row)
    method, against, p_value = map(header.index, ("Method", "Against", "Holm p"))
    shown = {(r[method], r[against]): r[p_value] for r in rows if len(r) == len(header)}
    for family in families:
        raw = [p_of_gain(y, scores[ours], scores[theirs]) for ours, theirs in family.items()]
        assert_is_holm([float(shown[pair]) for pair in family.items()], raw, abs=0.0006)


def test_the_best_setting_of_a_sweep_allows_for_every_pair_of_settings():
    # The second column is the noise in the first, and a penalty keeps a fit from taking it out.
    rng, y = np.random.default_rng(1), np.arange(400) % 2
    X, X_test = (
        np.c_[1.5 * y + noise + rng.normal(size=400), noise] for noise in rng.normal(size=(2, 400))
    )
    scores = {
        l2: aucopt.PairwiseSquared(l2).fit(X, y).decision_function(X_test)
        for l2 in [0.01, *np.geomspace(0.5, 50, 120).round(2).tolist()]
    }
    best = scores.pop(0.01)
    p_at = {l2: p_of_gain(y, own, best) for l2, own in scores.items()}
    # Six settings make 15 pairs, which is 3 for each of the 5 tests. With Holm's factors on top,
    # the third p-value here comes to just under 0.05, and the fourth to just over.
    wanted = [1e-4, 1e-3, 0.045 / 9, 0.055 / 6, 0.1]
    settings = [min(p_at, key=lambda l2: abs(np.log(p_at[l2] / p))) for p in wanted]
    adjusted = holm([3 * p_at[l2] for l2 in settings])
    assert [p < 0.05 for p in adjusted] == [True, True, True, False, False]
    methods = [{"name": "pairwise_squared", "l2": l2} for l2 in [0.01, *settings]]
    methods.append("logistic")  # As the baseline, it keeps these pairs out of the table's tests.
    options = {"test": (X_test, y), "features": "none", "seeds": [0], "progress": False}
    finding = aucopt.compare((X, y), methods, **options).finding
    said = re.search(r"better than (.+), and cannot be told apart from (.+?)\.( |$)", finding)
    assert said, finding
    worse, alike = ([*map(float, re.findall(r"\d[\d.]*", said[k]))] for k in (1, 2))
    assert (worse, alike) == (sorted(settings[:3]), sorted(settings[3:]))


def across(percentages):
    """Return a study in which each method has exactly the given AUC on each dataset."""
    lines = []
    for name, own in percentages.items():
        for number, percentage in enumerate(own):
            positives = np.full(10 + number, percentage - 0.5)
            frame = pd.DataFrame({name: np.append(np.arange(100), positives)})
            frame["y"] = 1 * (frame.index >= 100)
            lines.append(as_lines(frame, [name]).assign(dataset=f"table {number}"))
    return aucopt.compare_scores(pd.concat(lines), baseline="b")


# On eight datasets, a always leads. Then come b, c and d, and b nearly always beats d.
CLOSE = {
    "a": 80 + np.arange(8),
    "b": np.full(8, 70),
    "c": 70 + np.array([9, -2, -3, 4, -5, -6, 7, -1]),
    "d": 70 + np.array([-1, -3, 2, -4, -6, -7, -8, -9]),
}
# Here a always just beats b, but the ranks as a whole could be chance.
MIXED = {
    "a": 71 + np.arange(8),
    "b": np.full(8, 70),
    "c": np.array([90, 50, 91, 51, 92, 52, 93, 53]),
    "d": np.array([40, 94, 41, 95, 42, 96, 43, 97]),
}


@pytest.fixture(scope="module")
def close():
    return across(CLOSE)


def p_across(percentages, first, second):
    return stats.wilcoxon(percentages[first] - percentages[second]).pvalue


def joined_by_bars(study):
    """Return the methods under each bar of the critical-difference diagram."""
    ranks = study.across().set_index("objective")["mean_rank"]
    lines = study.figures()["ranks-test"].axes[0].lines
    spans = [line.get_xdata() for line in lines if line.get_color() == "black"]
    spans = [span for span in spans if len(span) == 2 and span[0] < span[1]]
    return [set(ranks.index[ranks.between(*span)]) for span in spans]


def test_the_methods_across_datasets_are_one_family(close):
    found = without_the_baseline(close.across())
    assert_is_holm(found["p_holm"], [p_across(CLOSE, name, "b") for name in found["objective"]])


def test_the_bars_of_a_ranking_allow_for_every_pair_of_methods(close):
    raw = {pair: p_across(CLOSE, *pair) for pair in combinations(CLOSE, 2)}
    differing = [pair for pair, p in zip(raw, holm([*raw.values()]), strict=True) if p < 0.05]
    assert differing == [("a", "b"), ("a", "c"), ("a", "d")]
    assert raw["b", "d"] < 0.05
    assert joined_by_bars(close) == [{"b", "c", "d"}]


def test_no_pair_differs_in_a_ranking_that_friedmans_test_puts_down_to_chance():
    assert 6 * p_across(MIXED, "a", "b") < 0.05 < stats.friedmanchisquare(*MIXED.values()).pvalue
    assert joined_by_bars(across(MIXED)) == [set(MIXED)]


def test_the_datasets_that_a_ranking_needs_allow_for_all_its_tests(close):
    # A method that wins on all of n datasets has a p-value of 2/2ⁿ, and three are tested.
    needed = next(n for n in range(1, 99) if 3 * 2 / 2**n < 0.05)
    few = close.select(datasets=["table 0", "table 1", "table 2"])
    assert f"4 methods across datasets takes at least {needed} datasets." in few.finding


@pytest.fixture(scope="module")
def model():
    """Fit a model that ranks rows as the column `base` does, with a test AUC near 0.8."""
    options = {"keep": "base", "segment": "region", "seeds": [0], "progress": False}
    return aucopt.compare(book(), ["logistic"], target="y", **options).model()


def p_of_change(summary):
    errors = (summary["change_high"] - summary["change_low"]) / (2 * Z)
    return 2 * stats.norm.sf(summary["change"].abs() / errors)


def test_the_existing_scores_against_a_monitored_model_are_one_family(model):
    frame = book()
    found = aucopt.monitor(model, frame, scores=[*SCORES][1:]).against()
    raw = [p_of_gain(frame["y"], frame["base"], frame[name]) for name in found["score"]]
    assert_is_holm(found["p_holm"], raw)


def test_monitored_periods_and_segments_are_one_family_and_all_rows_stand_alone(model):
    later = book().assign(base=book()["fourth"])
    summary = aucopt.monitor(model, later, time="day", period="month").summary()
    whole, parts = summary.query("by == 'all'"), summary.query("by in ['period', 'segment']")
    assert len(parts) == 5
    assert list(whole["p_holm"]) == pytest.approx(list(p_of_change(whole)))
    assert_is_holm(parts["p_holm"], p_of_change(parts))


def half_year(early, late):
    """Return six months in which the classes lie `early` apart, and from April on `late`."""
    spread = stats.norm.ppf((np.arange(25) + 0.5) / 25)
    months = [
        pd.DataFrame(
            {
                "y": np.repeat([0, 1], 25),
                "base": np.append(spread, spread + (early if month < 4 else late)),
                "day": f"2024-0{month}-15",
            }
        )
        for month in range(1, 7)
    ]
    frame = pd.concat(months, ignore_index=True)
    return frame.assign(base=frame["base"] + np.random.default_rng(0).normal(0, 0.05, len(frame)))


def p_of_fall(frame):
    before, after = (
        aucopt.interval(part["y"], part["base"], "auc") for part in (frame[:150], frame[150:])
    )
    error = np.sqrt(before.variance + after.variance)
    return 2 * stats.norm.sf(abs(after.value - before.value) / error)


def around_the_limit(n_tests):
    """Return the greatest fall that is not significant among so many tests, and the next."""
    frames = (half_year(0.05 * step, 0.0) for step in range(6, 30))
    missed = next(frames)
    for frame in frames:
        if n_tests * p_of_fall(frame) < 0.05:
            assert n_tests * p_of_fall(missed) < 0.1, "These steps could hide a lost factor."
            return missed, frame
        missed = frame
    raise AssertionError("No fall is significant.")


def test_a_monitored_fall_allows_for_every_cut_between_two_periods(model):
    missed, found = (
        aucopt.monitor(model, frame, time="day", period="month", segment="").summary()
        for frame in around_the_limit(5)
    )
    assert "pooled" not in set(missed["by"])
    pooled = found.query("by == 'pooled'")
    assert list(pooled["segment"]) == ["before 2024-04", "from 2024-04 on"]
    assert list(pooled["p_holm"]) == pytest.approx(np.minimum(5 * p_of_change(pooled), 1))


def test_a_collapse_in_a_study_allows_for_every_cut_and_every_method():
    findings = []
    for frame in around_the_limit(5 * 3):
        steady = half_year(1.0, 1.0)["base"]
        frame = frame.assign(first=steady, second=steady + frame["y"])
        lines = as_lines(frame, ["base", "first", "second"], period="day")
        findings.append(aucopt.compare_scores(lines, baseline="first").finding)
    assert ["test AUC falls" in finding for finding in findings] == [False, True]
