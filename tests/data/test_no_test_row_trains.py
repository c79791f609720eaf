import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from noise import lives, noise, sides, signal, study_of
from scipy import sparse
from sklearn import model_selection as ms

import aucopt
from aucopt import table_from_frame
from aucopt.config.compose import choose
from aucopt.core.errors import InputError
from aucopt.data.splits import splitters
from aucopt.data.splits.splitters import Holdout

SPLITS = [splitters.Holdout(), splitters.KFold(3, 1), splitters.ByTime(), splitters.Reference()]


def visits(each=3):
    """Each person's rows are nearly, but not quite, equal."""
    person = np.arange(200).repeat(each)
    frame = noise(200).iloc[person].reset_index(drop=True)
    frame[list("abc")] += 0.01 * np.random.default_rng(1).normal(size=(len(frame), 3))
    return frame, person


@settings(max_examples=15)
@given(st.integers(1, 300), st.sampled_from(SPLITS[:3]), st.integers(0, 9))
def test_copies_are_never_on_both_sides(count, splitter, seed):
    rng = np.random.default_rng(seed)
    source = rng.permutation(np.append(np.arange(300), rng.integers(300, size=count)))
    frame = noise(300).iloc[source].assign(id=range(len(source)), day=source // 2)
    split = splitter(table_from_frame(frame, "y", time="day"), seed)
    assert not set(source[split.train]) & set(source[split.test])
    assert len(split.train) + len(split.test) + split.n_linked == len(source)


@pytest.mark.parametrize("matrix", [np.asarray, sparse.csr_matrix])
def test_rare_positives_that_were_oversampled(matrix):
    frame = noise(1500).assign(y=1 * (np.arange(1500) < 20))
    source = np.append(np.arange(1500), np.arange(20).repeat(3))
    X, y = matrix(frame[list("abc")].to_numpy()[source]), frame.y.to_numpy()[source]
    train, test = sides(study_of((X, y), target=None))
    assert not set(source[train]) & set(source[test])
    assert y[test].sum() == 24


@pytest.mark.parametrize(
    ("name", "spell", "options"),
    [
        ("patient_id", lambda k: k, {}),
        ("customerID", lambda k: k * 37 % 1009, {"drop": "customerID"}),
        ("x7", lambda k: k * 37 % 1009, {}),
        ("who", lambda k: np.char.add("p", k.astype(str)), {}),
        ("who", lambda k: k, {"group": "who", "time": "day"}),
    ],
)
def test_the_rows_of_one_id_stay_on_one_side(name, spell, options):
    frame, person = visits()
    frame[name] = spell(person)
    if "time" in options:
        frame["day"] = np.random.default_rng(0).integers(100, size=600)
    study = study_of(frame, **options)
    train, test = sides(study)
    assert not set(person[train]) & set(person[test])
    # A number that is not named like an id stays a feature. It cannot leak from one side.
    assert study.model().columns == list("abc") + ["x7"] * (name == "x7")


def test_of_ids_that_cross_one_is_kept_whole_and_the_other_is_named():
    rng = np.random.default_rng(0)
    user, item = rng.integers(90, size=900), rng.integers(50, size=900)
    frame = noise(900).assign(item_id=item, user_id=user, height=rng.normal(size=90)[user])
    table = table_from_frame(frame, "y")
    assert np.array_equal(table.groups, user)
    assert "'item_id' may be on both sides" in table.warnings[1]
    assert list(table.features) == [*"abc", "height"]


@pytest.mark.parametrize(
    ("name", "values"), [("x", np.arange(600)[::-1]), ("loan no", np.arange(600) * 977 % 100_003)]
)
def test_a_row_id_is_no_feature_unless_it_is_declared(name, values):
    frame = noise(600).assign(**{name: values})
    assert list(table_from_frame(frame, "y").features) == list("abc")
    assert name in table_from_frame(frame, "y", numeric=name).features


@pytest.mark.parametrize("values", [np.arange(100) ** 2, np.arange(1900, 2000)])
def test_sorted_amounts_and_years_stay_features(values):
    assert "x" in table_from_frame(noise(100).assign(x=values), "y").features


def test_a_model_of_an_array_with_an_id_takes_that_array():
    frame = signal(200)
    X = np.c_[np.arange(200), frame.a, frame.b]
    model = study_of((X, frame.y), target=None).model()
    assert aucopt.roc_auc(frame.y, model.decision_function(X)) > 0.8


def test_a_test_file_that_shares_rows(tmp_path):
    frame = noise(400)
    for name, rows in {"train": frame[:300], "test": frame[280:], "all": frame}.items():
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    train, test = sides(study_of(tmp_path / "train.csv", test_path=str(tmp_path / "test.csv")))
    assert (train.max(), len(test)) == (279, 120)
    with pytest.raises(InputError, match="copies of a test row"):
        study_of(tmp_path / "train.csv", test_path=str(tmp_path / "all.csv"))


def test_a_splitter_that_cuts_the_groups_is_refused():
    frame, person = visits(6)
    with pytest.raises(InputError, match="share its group"):
        study_of(frame.assign(g=person), group="g", split=ms.KFold(3, shuffle=True, random_state=0))


def test_time_decides_the_default_split():
    frame = signal(300).assign(day=np.arange(300)[::-1] // 3)
    train, test = sides(study_of(frame, time="day"))
    assert frame.day[train].max() < frame.day[test].min() == 70
    assert "learn from the future" in study_of(frame, time="day", split="holdout").finding
    with pytest.raises(InputError, match="not in the order of time"):
        study_of(frame, time="day", split=ms.TimeSeriesSplit(3))


@pytest.mark.parametrize("seed", range(4))
def test_rows_that_repeat_by_chance_are_left_alone(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"age": rng.normal(900, 70, 500).round(), "sex": rng.integers(2, size=500)}
    )
    table = table_from_frame(frame.assign(y=rng.integers(2, size=500)), "y")
    assert (table.linked, table.warnings) == (None, [])


@pytest.mark.parametrize("name", ["page-blocks0", "yeast1", "mammographic", "churn_times", "taxi"])
def test_sound_bundled_tables_are_left_alone(name):
    table = choose("dataset", name).build()
    assert (table.linked, table.warnings) == (None, [])


def test_a_table_of_counts_is_refused_with_advice_that_works():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(3, size=(3000, 4)), columns=list("abcy"))
    frame = frame.value_counts().reset_index().assign(id=range(81), share=rng.random(81))
    with pytest.raises(InputError, match="table of counts") as refusal:
        table_from_frame(frame, "y", ordered=True, weight="count", drop="share")
    advice = re.search(r"as in (.*), and remove", str(refusal.value))[1]
    table = table_from_frame(eval(advice), "y", ordered=True)
    assert (len(table.rows), table.linked) == (3000, None)


def test_a_row_that_comes_with_each_outcome_and_a_fractional_weight_stays_whole():
    frame = noise(200).assign(w=np.linspace(0.1, 0.9, 200))
    both = pd.concat([frame, frame.assign(y=1 - frame.y, w=1 - frame.w)])
    assert np.array_equal(table_from_frame(both, "y", weight="w").groups, [*range(200)] * 2)


LIVES, SIGNAL = lives(), signal(400)
HALF = np.random.default_rng(5).random(400) < 0.6


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        (SIGNAL.assign(x=SIGNAL.c.where(HALF & (SIGNAL.y == 1))), {}, "is blank on one side"),
        (
            SIGNAL.assign(x=np.take(["u", "v"], SIGNAL.y), g=np.arange(400) // 8),
            {"within": "g"},
            "of 1.000",
        ),
        (
            LIVES.assign(x=np.where(LIVES.ended, "left", "none")),
            {"event": "ended"},
            "for the event",
        ),
        (LIVES.assign(x=LIVES.c.where(HALF & (LIVES.ended == 0))), {"event": "ended"}, "is blank"),
        (
            SIGNAL.assign(y=SIGNAL.a + SIGNAL.b, x=SIGNAL.c.where(SIGNAL.a + SIGNAL.b > 0)),
            {"ordered": True},
            "is blank",
        ),
    ],
)
def test_one_leak_check_for_every_kind_of_target(frame, options, words):
    (caution,) = table_from_frame(frame, "y", **options).cautions
    assert (caution.kind, caution.text[:10]) == ("leak", "Column 'x'")
    assert words in caution.text


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda lines: lines.rename(columns={"part": "split"}), "'split'"),
        (lambda lines: pd.concat([lines, lines[:9].assign(part="test")]), "both train and test"),
        (lambda lines: lines.assign(group=lines.row % 40), "40 groups both train and test"),
    ],
)
def test_scores_made_elsewhere(change, words):
    columns = {"objective": "m", "row": range(400), "label": SIGNAL.y, "score": SIGNAL.a}
    lines = pd.DataFrame(columns).assign(part=["train"] * 300 + ["test"] * 100)
    with pytest.raises(InputError, match=words):
        aucopt.compare_scores(change(lines))


def test_copies_do_not_undo_the_groups():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 3)), columns=list("abc"))
    frame = frame.assign(y=np.arange(300) % 2, g=np.arange(300) // 5)
    table = aucopt.table_from_frame(pd.concat([frame, frame[:100]]), "y", group="g")
    split, groups = Holdout()(table, 0), np.append(frame.g, frame.g[:100])
    assert len(split.train) + len(split.test) == 400
    assert not set(groups[split.train]) & set(groups[split.test])


def test_a_few_groups_are_few_however_many_rows_they_have():
    table = table_from_frame(signal(600).assign(g=np.arange(600) % 6), "y", group="g")
    assert table.units_among(np.arange(600)) == pytest.approx(6, abs=0.2)
