"""The user's word on which rows belong together wins, and a guess does no harm."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from noise import lives, noise, sides, signal, study_of
from scipy import sparse

import aucopt
from aucopt import table_from_frame
from aucopt.core.errors import InputError
from aucopt.data.copies import HashedRows

RNG = np.random.default_rng(0)


def are_alike(groups, others):
    return np.array_equal(pd.factorize(groups)[0], pd.factorize(others)[0])


def panel(people=60, years=5):
    """Rows for each `nr` and year, with one column that is the person's own."""
    person = np.arange(people).repeat(years)
    own = np.random.default_rng(1).integers(8, 17, people)
    return noise(len(person)).assign(
        nr=7 * person + 100, year=np.tile(range(years), people), school=own[person]
    )


@pytest.mark.parametrize("change", ["as it is", "shuffled", "no fixed column", "text"])
def test_a_plain_panel_id_is_found(change):
    frame = panel()
    frame = {
        "shuffled": frame.sample(frac=1, random_state=0),
        "no fixed column": frame.drop(columns="school"),
        "text": frame.assign(nr="firm " + frame.nr.astype(str)),
    }.get(change, frame)
    table = table_from_frame(frame, "y")
    assert are_alike(table.groups, frame.nr)
    assert ("nr" in table.features) == (change != "text")


def test_an_amount_with_its_own_functions_is_no_unit():
    pay = RNG.integers(20, 60, 900)
    bands = pd.cut(pay, 4).astype(str)
    frame = noise(900).assign(pay=pay, log=np.log(pay), square=(pay - 40) ** 2, band=bands)
    table = table_from_frame(frame, "y")
    assert (table.groups, table.features.shape[1]) == (None, 7)


def test_independent_rows_are_not_searched(cli, records):
    frame = pd.concat([panel().rename(columns={"nr": "store_id"})] * 2)
    table = table_from_frame(frame, "y", independent=True)
    assert (table.linked, table.warnings, "store_id" in table.features) == (None, [], True)
    frame.to_csv("t.csv", index=False)
    words = ["compare", "t.csv", "--target", "y", "objective=logistic", "seed=0", "histogram=false"]
    done = cli(*words, "--independent", command="aucopt")
    assert done.code == 0, done.error
    assert not records("t")[0]["data"]["grouped"]


@pytest.mark.parametrize("options", [{}, {"within": "site"}])
def test_a_named_group_is_never_joined(options):
    person = np.arange(400) // 2
    frame = pd.concat([noise(200)] * 2).assign(person=person, site=person // 5)
    assert are_alike(table_from_frame(frame, "y", group="person", **options).groups, person)


def test_an_item_id_does_not_cut_the_users_lists():
    frame = noise(1000).assign(who=np.arange(1000) // 20, item_id=RNG.integers(80, size=1000))
    assert are_alike(table_from_frame(frame, "y", within="who").groups, frame.who)


@pytest.mark.parametrize("are_the_same_people", [False, True])
def test_an_id_links_a_test_set_only_if_its_rows_agree(are_the_same_people):
    born = np.random.default_rng(2).integers(1930, 2000, 400)
    first = signal(300, 1).assign(patient_id=range(1, 301), born=born[:300])
    later_born = born[:100] if are_the_same_people else born[300:]
    second = signal(100, 2).assign(patient_id=range(1, 101), born=later_born)
    study = study_of(first, test=second)
    assert len(next(sides(study))) == (200 if are_the_same_people else 300)
    assert ("100 of 400 rows neither train nor test" in study.finding) == are_the_same_people


@pytest.mark.parametrize("column", ["day", "y"])
def test_rows_that_differ_in_a_date_or_the_target_are_no_copies(column):
    frame = noise(300).assign(day=pd.Timestamp("2024-01-01"))
    other = frame.assign(**{column: {"day": pd.Timestamp("2024-02-01"), "y": 1 - frame.y}[column]})
    assert table_from_frame(pd.concat([frame, other]), "y").linked is None


@pytest.mark.parametrize("split", ["holdout", "kfold"])
def test_a_few_copies_cost_a_random_split_no_row(split):
    source = np.append(np.arange(600), range(5))
    train, test = sides(study_of(signal(600).iloc[source], split=split))
    assert len(train) + len(test) == 605
    assert not set(source[train]) & set(source[test])


@settings(max_examples=30)
@given(st.integers(0, 999), st.booleans())
def test_equal_rows_and_near_twins_against_all_pairs(seed, is_sparse):
    X = np.random.default_rng(seed).integers(1, 4, (25, 4)).astype(float)
    rows = HashedRows(25, [], sparse.csr_matrix(X)) if is_sparse else HashedRows(25, X.T)
    distances = (X[:, None] != X).sum(axis=2)
    assert np.array_equal(rows.equal[:, None] == rows.equal, distances == 0)
    assert np.array_equal(rows.have_a_near_twin(np.arange(25)), (distances == 1).any(axis=1))


def test_a_named_index_is_a_column_but_not_of_the_labels():
    frame = panel().rename(columns={"nr": "patient_id"}).set_index("patient_id")
    assert len(set(table_from_frame(frame, "y").groups)) == 60
    labels = frame[["y"]].assign(z=1 - frame.y)
    study = study_of((frame[["a", "b"]], labels), target=None)
    assert study.scores().group.nunique() == 60


def test_returning_customers_lose_no_row_and_count_once():
    frame, roles = panel(80, 6), {"group": "nr", "time": "year", "tune": True}
    strict = study_of(frame, **roles)
    assert "split.returning=true" in strict.finding
    study = study_of(frame, split={"name": "time", "returning": True}, **roles)
    train, test = sides(study)
    assert (len(train), len(test)) == (320, 160)
    tested = study.scores().query("part == 'test'")
    by_customer = aucopt.interval(tested.label, tested.score, "auc", cluster=tested.group)
    for each in (study, aucopt.compare_scores(study.scores())):
        assert each.summary().test_low.item() == pytest.approx(by_customer.low)


def test_monitor_counts_copies_once():
    model, later = study_of(signal(400)).refit(), signal(150, 1)
    once, often = (aucopt.monitor(model, pd.concat([later] * k)).summary().iloc[0] for k in (1, 8))
    assert often.auc_high - often.auc_low == pytest.approx(once.auc_high - once.auc_low, rel=0.1)


@pytest.mark.parametrize(
    "names", [range(1, 13), [-1.5, -1, 0.25], ["Jan", "Feb", "Oct"], ["week 9", "week 10"]]
)
def test_periods_of_scores_made_elsewhere_are_in_order(names):
    frame = signal(600)
    columns = {"objective": "m", "row": range(600), "label": frame.y, "score": frame.a}
    lines = pd.DataFrame(columns).assign(period=np.resize(list(names)[::-1], 600))
    assert list(aucopt.compare_scores(lines).segments().segment) == [str(each) for each in names]


def test_a_leak_at_the_horizon():
    frame = lives(1000)
    frame["early"] = 1 * (frame.ended & (frame.y <= 6))
    (caution,) = table_from_frame(frame, "y", event="ended", horizon=6).cautions
    assert "'early' alone separates the classes at the horizon" in caution.text


@pytest.mark.parametrize("leak", ["positives", "negatives"])
def test_a_leak_in_any_column_of_a_sparse_table(leak):
    X, y = 1.0 * (RNG.random((800, 400)) < 0.3), RNG.random(800) < 0.1
    X[:, 377] = y if leak == "positives" else ~y
    assert "Column 377 alone" in study_of((sparse.csr_matrix(X), y), target=None).finding


@pytest.mark.parametrize(
    ("spell", "options"),
    [
        (lambda k: k, {"numeric": "patient_id"}),
        (lambda k: k, {"categorical": "patient_id"}),
        (lambda k: k + 10**18, {}),
        (lambda k: k + 0.1, {}),
        (lambda k: [f"{'pP'[row % 2]}{each}" for row, each in enumerate(k)], {}),
    ],
)
def test_a_named_id_in_any_form_is_kept_whole_if_it_fixes_the_target(spell, options):
    person = np.arange(300) // 5
    frame = noise(300).assign(y=person % 2, patient_id=spell(person))
    table = table_from_frame(frame, "y", **options)
    assert are_alike(table.groups, person)
    assert "patient_id" in table.features or not options


def test_a_test_set_in_single_precision_still_shares_its_copies_and_units():
    frame = signal(400)
    assert len(next(sides(study_of(frame[:300], test=frame[280:].astype("float32"))))) == 280
    frame = frame.assign(patient_id=frame.index // 2, c=frame.c[::2].repeat(2).to_numpy())
    test = frame[260:].assign(a=frame.a + 1, c=frame.c.round(6))
    assert len(next(sides(study_of(frame[:300], test=test)))) == 260


def test_customers_may_return_in_a_later_test_set():
    frame = panel(80, 6).drop(columns="school").rename(columns={"nr": "customer_id"})
    train, test = frame[frame.year < 4], frame[frame.year >= 4]
    with pytest.raises(InputError, match=r"split\.returning=true"):
        study_of(train, test=test, time="year")
    split = {"name": "time", "returning": True}
    assert list(map(len, sides(study_of(train, test=test, time="year", split=split)))) == [320, 160]
    with pytest.raises(InputError, match="later than every training row"):
        study_of(test, test=train, time="year", split=split)


def test_monitor_sees_no_shift_in_a_few_units():
    later = signal(30, 5).iloc[np.arange(30).repeat(12)].assign(who=np.arange(30).repeat(12))
    model = study_of(signal(400)).refit()
    assert "have shifted" in aucopt.monitor(model, later, independent=True).finding
    assert "too few groups" in aucopt.monitor(model, later, group="who").finding


def test_a_dropped_column_may_hold_anything():
    frame = noise(50).assign(tags=[[1, 2]] * 50, blob=[b"\xff"] * 50)
    assert list(table_from_frame(frame, "y", drop=["tags", "blob"]).features) == list("abc")


@pytest.mark.parametrize(("size", "words"), [(20, "on one side"), (5, "on both sides")])
def test_the_note_says_whether_a_named_group_keeps_the_lists_whole(size, words):
    row = np.arange(600)
    frame = noise(600).assign(query=row // 10, who=row // size)
    assert words in table_from_frame(frame, "y", within="query", group="who").notes[-1]


@pytest.mark.parametrize("size", [5, 20])
def test_a_guessed_unit_and_many_lists_both_stay_whole(size):
    row = np.arange(800)
    frame = noise(800).assign(query=row // 10, user_id=row // size)
    assert are_alike(table_from_frame(frame, "y", within="query").groups, row // max(size, 10))
