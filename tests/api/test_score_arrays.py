"""`compare_scores` on arrays, and the care that it takes in either form."""

import inspect
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax, softmax
from sklearn.metrics import roc_auc_score

import aucopt
from aucopt.core.errors import InputError

N = 120
RNG = np.random.default_rng(0)
Y = np.arange(N) % 2
CODES = np.arange(N) % 3
TAGS = (RNG.random((N, 3)) < 0.4).astype(int)
WEIGHT, GROUP = RNG.uniform(0.5, 2, N), np.arange(N) // 3
A, B = ([gap * Y + RNG.normal(size=N) for _ in range(n)] for gap, n in ((1, 3), (2, 2)))
LOGITS = 2 * np.eye(3)[CODES] + RNG.normal(size=(N, 3)) + 3 * RNG.normal(size=(N, 1))
CHANCES = softmax(LOGITS, axis=1)
UNKNOWN = np.arange(N) % 7 == 0
FIGURES = ["test_metric", "test_low", "test_high", "difference", "low", "high", "p_value"]


def figures(study):
    return study.summary().set_index("objective").sort_index()[FIGURES]


def auc(scores, y, **options):
    return aucopt.compare_scores({"a": scores}, y=y, **options).summary().test_auc.item()


def lines(scores, y=Y, objective="a", **columns):
    """Return the long form of a vector or a matrix of scores."""
    frame = pd.DataFrame({"label": np.ravel(y), "score": np.ravel(scores)})
    width = np.size(y) // len(y)
    if width > 1:
        frame["output"] = np.tile([f"tag{k}" for k in range(width)], len(y))
    return frame.assign(row=frame.index // width, objective=objective, **columns)


def heard(*arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        study = aucopt.compare_scores(*arguments, **options)
    return study, " ".join(str(warning.message) for warning in caught)


def test_arrays_and_lines_agree_whatever_the_seeds():
    facts = {"weight": WEIGHT, "group": GROUP}
    found = figures(aucopt.compare_scores({"a": A, "b": B}, y=Y, **facts))
    means = [np.mean([roc_auc_score(Y, s, sample_weight=WEIGHT) for s in each]) for each in (A, B)]
    assert found.test_metric.tolist() == pytest.approx(means)
    long = [lines(s, seed=seed, **facts) for seed, s in enumerate(A)]
    long += [lines(s, Y, "b", seed=10 + seed, **facts) for seed, s in enumerate(B)]
    pd.testing.assert_frame_equal(figures(aucopt.compare_scores(pd.concat(long))), found)
    assert found.low["b"] > 0


@settings(max_examples=6)
@given(
    seed=st.integers(0, 1000),
    kind=st.sampled_from(["two classes", "classes", "labels", "grades", "times"]),
    roles=st.sets(st.sampled_from(["weight", "group"])),
    n_seeds=st.tuples(st.integers(1, 2), st.integers(1, 2)),
)
def test_any_arrays_give_the_figures_of_their_long_table(seed, kind, roles, n_seeds):
    rng = np.random.default_rng(seed)
    labels = {"two classes": Y, "classes": np.eye(3)[CODES], "labels": TAGS}.get(kind, CODES + 1)
    y, labels = (CODES if kind == "classes" else labels).copy(), labels.copy()
    unknown = rng.random(N) < 0.1
    y[unknown] = labels[unknown] = -100
    facts = {role: {"weight": WEIGHT, "group": GROUP}[role] for role in sorted(roles)}
    facts |= {"event": TAGS[:, 0]} if kind == "times" else {}
    options = {"classes": {"multi_class": "ovo"}, "grades": {"ordered": True}}.get(kind, {})
    scores = {
        name: [(labels.clip(0) + rng.normal(size=labels.shape)).round(1) for _ in range(count)]
        for name, count in zip("ab", n_seeds, strict=True)
    }
    of_lines = {role: values.repeat(labels.size // N) for role, values in facts.items()}
    long = pd.concat(
        lines(array, labels, name, seed=number, **of_lines)
        for name, arrays in scores.items()
        for number, array in enumerate(arrays)
    )
    of_arrays = heard(scores, y, baseline="a", **facts, **options)[0]
    of_long = heard(long.sample(frac=1, random_state=seed), baseline="a", **options)[0]
    pd.testing.assert_frame_equal(figures(of_long), figures(of_arrays))


def test_only_one_method_lists_its_training_rows():
    part = np.where(np.arange(N) < 40, "train", "test")
    long = pd.concat([lines(A[0], part=part, seed=0), lines(B[0], Y, "b", part=part, seed=5)[40:]])
    gain = roc_auc_score(Y[40:], B[0][40:]) - roc_auc_score(Y[40:], A[0][40:])
    assert figures(aucopt.compare_scores(long)).difference["b"] == pytest.approx(gain)


@pytest.mark.parametrize(
    "form",
    [
        list,
        lambda s: [s.tolist()],
        lambda s: s[:, None],
        lambda s: pd.Series(s, index=np.arange(N) + 5),
        lambda s: np.c_[LOGITS[:, 0], LOGITS[:, 0] + s],
        lambda s: softmax(np.c_[0 * s, s - 60], axis=1).tolist(),
        lambda s: pd.DataFrame({"1": s, "0": 0 * s}),
    ],
)
def test_forms_of_the_scores_of_two_classes(form):
    assert auc(form(A[0]), Y.tolist()) == pytest.approx(roc_auc_score(Y, A[0]))


def test_the_column_of_the_positive_class():
    words = np.array(["good", "bad"])[Y]
    found = auc(np.c_[A[0], 0 * A[0]], words, positive="bad", metric="auc")
    assert found == pytest.approx(roc_auc_score(Y, A[0]))


@pytest.mark.parametrize("how", ["ovr", "ovo"])
def test_many_classes(how):
    right = roc_auc_score(CODES, CHANCES, multi_class=how)
    names = np.array(["cat", "dog", "weight"])
    named = pd.DataFrame(CHANCES, columns=names).iloc[:, [2, 0, 1]]
    for scores, y in ((CHANCES, CODES + 1), (named, names[CODES]), (CHANCES, np.eye(3)[CODES])):
        assert auc(scores, y, multi_class=how, weight=np.ones(N)) == pytest.approx(right)


def test_the_names_of_columns_tell_which_class_is_absent():
    rows = CODES < 2
    right = np.mean([roc_auc_score(CODES[rows] == k, CHANCES[rows, k]) for k in (0, 1)])
    for classes, columns in (([1, 2], "p1 p2 p3"), (["dog", "cat"], "P(Dog) P(Cat) P(Ant)")):
        scores = pd.DataFrame(CHANCES[rows], columns=columns.split())
        assert auc(scores, np.array(classes)[CODES[rows]]) == pytest.approx(right)
    right = roc_auc_score(CODES, CHANCES, multi_class="ovr")
    assert auc(pd.DataFrame(CHANCES), CODES + 1) == pytest.approx(right)


def test_times_grades_and_lists():
    times, event = np.exp(-A[0] + B[1]), CODES > 0
    right = aucopt.concordance(times, A[0], event=event).value
    assert auc(A[0], times, event=event) == pytest.approx(right)
    right = aucopt.concordance(CODES - 1, A[0], within=GROUP // 2).value
    found = auc(A[0], CODES - 1, ordered=True, na_values=[], within=GROUP // 2)
    assert found == pytest.approx(right)


@pytest.mark.parametrize("marker", [-1, -100, np.nan])
def test_an_unknown_label_is_left_out(marker):
    known, y = ~UNKNOWN, np.where(UNKNOWN, marker, Y)
    right = roc_auc_score(Y[known], A[0][known], sample_weight=WEIGHT[known])
    scores = np.where(UNKNOWN, np.nan, A[0])
    for form in (({"a": scores}, y), (lines(scores, y, weight=WEIGHT),)):
        options = {"weight": WEIGHT} if len(form) > 1 else {}
        study, said = heard(*form, positive=1, **options)
        assert study.summary().test_auc.item() == pytest.approx(right)
        assert "Left out 18 rows" in said
        assert study.scores().row.tolist() == np.flatnonzero(known).tolist()

    right = roc_auc_score(CODES[known], CHANCES[known], multi_class="ovr")
    assert auc(CHANCES, np.where(UNKNOWN, marker, CODES)) == pytest.approx(right)

    is_known = known[:, None] & ((np.arange(N) % 5 > 0)[:, None] | [False, True, True])
    each = [roc_auc_score(TAGS[rows, k], LOGITS[rows, k]) for k, rows in enumerate(is_known.T)]
    tags = np.where(is_known, TAGS, marker)
    assert auc(LOGITS, tags) == pytest.approx(np.mean(each))
    study = aucopt.compare_scores(lines(LOGITS, tags), positive=1)
    assert study.summary().test_auc.item() == pytest.approx(np.mean(each))


def test_unknown_grades():
    right = aucopt.concordance(CODES[~UNKNOWN], A[0][~UNKNOWN]).value
    for marker, ordered in ((-100, True), (-1, [0, 1, 2])):
        assert auc(A[0], np.where(UNKNOWN, marker, CODES), ordered=ordered) == pytest.approx(right)
    assert "-1 counts as the lowest grade" in heard({"a": A[0]}, CODES - 1, ordered=True)[1]


def test_minus_one_as_a_real_label():
    assert auc(A[0], 2 * Y - 1) == pytest.approx(roc_auc_score(Y, A[0]))
    right = roc_auc_score(CODES, CHANCES, multi_class="ovr")
    assert auc(CHANCES, CODES - 1, na_values=[]) == pytest.approx(right)
    assert aucopt.roc_auc(CODES - 1, CHANCES) == pytest.approx(right)


@pytest.mark.parametrize("marker", [-1, -100])
def test_an_unknown_label_does_not_take_an_absent_classs_column(marker):
    y = np.where(CODES == 2, marker, CODES)
    with pytest.raises(InputError, match=f"y holds {marker}"):
        aucopt.roc_auc(y, CHANCES)
    right = np.mean([roc_auc_score(y[y >= 0] == k, CHANCES[y >= 0, k]) for k in (0, 1)])
    study, said = heard({"a": CHANCES}, y, na_values=[-1] if marker == -1 else None)
    assert study.summary().test_auc.item() == pytest.approx(right)
    assert "'2' has no pair" in said


def test_compare_leaves_out_what_pytorch_ignores():
    rows = (LOGITS, np.where(UNKNOWN, -100, CODES))
    study = aucopt.compare(rows, ["logistic"], multi_class="ovr", seeds=[0], progress=False)
    assert set(study.scores().output) == {"0", "1", "2"}
    assert set(study.scores().row) == set(np.flatnonzero(~UNKNOWN))


def test_a_fold_with_no_pair_is_named_and_left_out():
    fold = np.arange(N) // 30 + 1.0
    y = Y * (fold != 3)
    study, said = heard(lines(A[0], y, fold=fold))
    right = np.mean([roc_auc_score(y[fold == k], A[0][fold == k]) for k in (1, 2, 4)])
    assert study.summary().test_auc.item() == pytest.approx(right)
    assert "fold 3, hold no positive" in said


def test_a_fold_that_one_method_lacks_is_named():
    fold = np.arange(N) // 30
    long = pd.concat([lines(A[0], fold=fold), lines(B[0], Y, "b", fold=fold)[:90]])
    assert "b has no scores for the test rows of 'seed 0, fold 3'" in heard(long)[1]


def test_datasets_with_equal_labels_stay_apart():
    long = [lines(A[k], dataset=k) for k in range(3)]
    long += [lines(A[k] + Y, Y, "b", dataset=k) for k in range(3)]
    assert aucopt.compare_scores(pd.concat(long)).across().datasets.max() == 3


def test_two_logits_rank_by_their_difference_however_the_classes_are_given():
    logits, one_hot = np.c_[LOGITS[:, 0], LOGITS[:, 0] + A[0]], np.eye(2)[Y]
    right = pytest.approx(roc_auc_score(Y, A[0], sample_weight=WEIGHT))
    assert auc(logits, one_hot, weight=WEIGHT) == right
    assert auc(logits, Y, multi_class="ovr", weight=WEIGHT) == right
    study, said = heard(lines(logits, one_hot, weight=WEIGHT.repeat(2)))
    assert (study.summary().test_auc.item(), said) == (right, "")
    assert auc(logits, TAGS[:, :2]) == pytest.approx(roc_auc_score(TAGS[:, :2], logits))


def test_logits_of_an_absent_class_must_be_declared():
    right = np.mean([roc_auc_score(k == Y, LOGITS[:, k]) for k in (0, 1)])
    assert auc(LOGITS, Y, multi_class="ovr") == pytest.approx(right)


def test_logits_of_many_labels_are_remarked_on_only_beside_their_own_softmax():
    assert "softmax" not in heard({"logits": LOGITS, "other": CHANCES[::-1]}, TAGS)[1]
    assert "softmax" in heard({"logits": LOGITS, "logs": log_softmax(LOGITS, 1)}, TAGS)[1]


def test_rows_of_no_class_do_not_hide_that_scores_are_logits():
    y = np.eye(3)[CODES] * (np.arange(N) > 0)[:, None]
    assert "softmax" in heard({"logits": LOGITS}, y)[1]
    y[:40] = 0
    study = heard({"logits": LOGITS, "other": CHANCES[::-1]}, y)[0]
    assert "The scores of 'logits' are not probabilities" in study.finding


@pytest.mark.parametrize("y", [CODES, np.eye(3)[CODES]])
def test_probabilities_do_not_beat_their_logits_unremarked(y):
    study, said = heard({"logits": LOGITS, "chances": CHANCES}, y)
    assert study.finding.startswith("Caution: The scores of 'logits' are not probabilities")
    assert "softmax" in said
    assert "softmax" in heard({"logits": LOGITS}, y)[1]
    assert not heard({"logs": log_softmax(LOGITS, 1), "chances": CHANCES.astype("f2")}, y)[1]


def test_logits_among_a_studys_scores():
    long = aucopt.compare_scores({"a": CHANCES, "each": CHANCES + 1 + LOGITS}, CODES).scores()
    assert "softmax" not in heard(long)[1]
    logits = long.query("objective == 'a'").assign(objective="logits", score=LOGITS.ravel())
    assert "The scores of 'logits' are not" in heard(pd.concat([long, logits]))[1]


RESTARTING = pd.concat([lines(LOGITS, np.roll(TAGS, k, 0), fold=k) for k in range(2)])
TWINS = np.array(["7", "007", "8"])[CODES]


@pytest.mark.parametrize(
    ("scores", "options", "words"),
    [
        ({"a": A[0]}, {}, "labels as y"),
        (A[0], {"y": Y}, "must be a dict"),
        ("scores.npz", {}, "holds arrays"),
        ({}, {"y": Y}, "a name of its own"),
        ({"a": []}, {"y": Y}, r"shape \(0,\)"),
        ({"a": np.array(A)}, {"y": Y}, r"shape \(3, 120\).*a list with one such array"),
        ({"a": [A[0][:70], A[0][70:]]}, {"y": Y}, "Concatenate any batches"),
        ({"a": [A[0], A[1] * np.inf]}, {"y": Y}, "seed 1, are NaN"),
        ({"a": A[0]}, {"y": [Y[:70], Y[70:]]}, "concatenate them"),
        ({"a": CHANCES}, {"y": CODES, "within": GROUP}, "many classes"),
        ({"a": TWINS}, {"y": Y}, "must all be numbers"),
        ({"a": CHANCES}, {"y": CODES - 1}, "could be the class of the first column"),
        ({"a": CHANCES}, {"y": np.arange(N) % 4}, "3 columns, but y holds 4 values"),
        ({"a": CHANCES, "b": A[0]}, {"y": CODES}, "b have 1 column, but need 3"),
        ({"a": CHANCES, "b": np.c_[LOGITS, Y]}, {"y": CODES}, "b have 4 columns, but need 3"),
        ({"a": np.transpose(A)}, {"y": Y}, "a have 3 columns.*are seeds"),
        ({"a": B[0], "b": np.transpose(A)}, {"y": Y}, "b have 3 columns.*are seeds"),
        ({"a": CHANCES}, {"y": Y > 0, "multi_class": "ovr"}, "a have 3 columns.*are seeds"),
        ({"a": np.transpose(B)}, {"y": Y}, "a have two columns.*are seeds"),
        ({"a": -np.transpose(B)}, {"y": np.eye(2)[Y]}, "a have two columns.*are seeds"),
        ({"a": np.transpose(A)}, {"y": CODES, "ordered": True}, "are seeds"),
        ({"a": A[0]}, {"y": TAGS}, "1 column, but need 3"),
        ({"a": LOGITS}, {"y": TAGS * 2}, "positive"),
        ({"a": LOGITS}, {"y": TAGS, "multi_class": "ovr"}, "1 for one class"),
        ({"a": A[0]}, {"y": CODES, "multi_class": "ovr"}, "a score for each class"),
        ({"a": A[0]}, {"y": np.array(["1,5", "2"])[Y], "ordered": True}, "not a number"),
        ({"a": A[0]}, {"y": Y, "group": "patient"}, "group must be an array"),
        ({"a": A[0]}, {"y": Y, "group": TWINS}, "may or may not be one group"),
        ({"a": A[0]}, {"y": Y, "weight": WEIGHT * np.inf}, "must be finite"),
        ({"a": A[0]}, {"y": Y, "weight": 1.0 * Y}, "no negative"),
        ({"a": CHANCES}, {"y": CODES, "labels": [2, 1, 0]}, "columns=classes"),
        ({"a": A[0]}, {"y": Y, "sample_weight": WEIGHT}, "Did you mean weight"),
        (lines(A[0]), {"y": Y}, "remove y"),
        (lines(A[0]), {"weight": WEIGHT}, "as a column"),
        (lines(A[0] * np.inf), {}, "row 0 of a.*must be finite"),
        (RESTARTING, {}, r"a has [01], a has [01] for 'tag\d'. If the row numbers start again"),
        (pd.concat([lines(A[0], seed=0), lines(B[0], Y, "b", seed=1)[2:]]), {}, "b lacks 2 test"),
    ],
)
def test_a_refusal_names_the_cause_and_only_options_of_the_call(scores, options, words):
    with pytest.raises(InputError, match=words) as caught:
        aucopt.compare_scores(scores, **options)
    others = {*inspect.signature(aucopt.table_from_frame).parameters} - {
        "target",
        "frame",
        "scores",
    }
    others -= {*inspect.signature(aucopt.compare_scores).parameters}
    assert not others & set(re.findall(r"\w+", str(caught.value)))


def test_a_reversed_score_gets_advice_that_applies():
    said = heard({"a": -A[0]}, Y)[1]
    assert "Change its sign" in said
    assert "decreasing" not in said


@pytest.mark.parametrize("options", [{}, {"target": "y"}])
def test_a_file_of_arrays_is_refused_as_such(options, tmp_path):
    np.savez(tmp_path / "rows.npz", X=LOGITS, y=Y)
    with pytest.raises(InputError, match=r"rows\.npz holds arrays"):
        aucopt.compare(tmp_path / "rows.npz", **options)


def test_a_marker_of_unknown_labels_matches_in_any_letter_case():
    y = np.where(np.arange(N) < 10, "Open", np.where(Y, "bad", "good"))
    scores = RNG.normal(size=N)
    study = aucopt.compare_scores({"a": scores}, y=y, positive="bad", na_values=["open"])
    assert study.summary().test_auc[0] == pytest.approx(roc_auc_score(Y[10:], scores[10:]))
