"""Events, groups and times: the right reading, or a refusal that names the cause."""

import inspect

import numpy as np
import pandas as pd
import polars
import pytest
from noise import lives, signal

import aucopt
from aucopt import table_from_frame
from aucopt.core.errors import InputError
from aucopt.data.datasets.files import load_file
from aucopt.data.roles import ROLES

LIVES = lives()
EVERY_OTHER = np.arange(400) % 2


def timed(frame=LIVES, event="ended", **options):
    return table_from_frame(frame, "y", event=event, **options)


def test_every_role_is_an_argument_a_key_and_in_the_help(cli, records):
    assert set(ROLES) <= set(inspect.signature(table_from_frame).parameters)
    assert all(role.meaning in table_from_frame.__doc__ for role in ROLES.values())
    assert cli("dataset=iris", "dataset.drop=sepal_width", "histogram=false").code == 0
    assert records()[0]["data"]["numeric_columns"] == 3
    shown = cli("compare", "--help", command="aucopt").out
    assert all(f"--{name}" in shown for name in ("within", "numeric", "time-format"))


@pytest.mark.parametrize("words", [("FALSE", "TRUE"), ("N", "Y"), ("no", "yes"), ("00", "01")])
def test_two_spellings_of_the_event(words):
    cells = np.array([("0", "1"), words])[EVERY_OTHER, LIVES.ended]
    with pytest.raises(InputError, match="may mean the same as '1'"):
        timed(LIVES.assign(ended=cells), positive="1")
    for both in (["1", words[1]], f"1,{words[1]}"):
        assert list(timed(LIVES.assign(ended=cells), positive=both).positive) == list(LIVES.ended)


def test_a_third_outcome_is_heard_of():
    table = timed(LIVES.assign(ended=LIVES.ended * (1 + EVERY_OTHER)), positive=1)
    assert "These all count as censored" in table.warnings[0]


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        (LIVES.assign(ended=np.where(LIVES.ended, "yes", None)), {"positive": "yes"}, "empty cell"),
        (
            LIVES.assign(
                ended=np.where(LIVES.ended, np.take(["price", "moved"], EVERY_OTHER), None)
            ).mask(np.outer(np.arange(400) < 250, [0, 0, 0, 0, 1]).astype(bool)),
            {"positive": "price"},
            "empty cell",
        ),
        (LIVES.assign(y=LIVES.y.where(LIVES.ended == 1)), {}, "100% of the censored rows"),
        (LIVES.rename(columns={"ended": "still_here"}), {"event": "still_here"}, "Say which"),
        (LIVES.assign(y=LIVES.y.clip(upper=12), ended=LIVES.y >= 12), {}, "Say which"),
        (LIVES.assign(y=pd.Timestamp("2020") + pd.to_timedelta(LIVES.y, "D")), {}, "holds dates"),
        (LIVES.assign(y=20200101 + LIVES.y % 28), {}, "holds dates"),
        (LIVES.assign(y=202001 + LIVES.y % 12), {}, "holds dates"),
        (LIVES.assign(y=1.6e9 + 86400 * LIVES.y), {}, "holds dates"),
    ],
)
def test_times_and_events_that_would_be_misread(frame, options, words):
    with pytest.raises(InputError, match=words):
        timed(frame, **options)


def test_a_few_unknown_outcomes_are_left_out_aloud():
    table = timed(LIVES.assign(ended=LIVES.ended.where(np.arange(400) >= 7)))
    assert len(table.rows) == 393
    assert table.warnings == ["Left out 7 rows with no label."]


@pytest.mark.parametrize("role", ["group", "within", "segment", "folds"])
@pytest.mark.parametrize("names", [("7", "007"), ("north", "North"), ("1.23457E+12", "8")])
def test_doubtful_groups(role, names):
    frame = signal(400).assign(g=np.take(names, EVERY_OTHER))
    with pytest.raises(InputError, match=r"'g' holds .* categorical"):
        table_from_frame(frame, "y", **{role: "g"})
    with pytest.raises(InputError, match="within holds"):
        aucopt.concordance(frame.y, frame.a, within=frame.g)
    assert len(table_from_frame(frame, "y", categorical="g", **{role: "g"}).rows) == 400


@pytest.mark.parametrize(
    "spell",
    [
        lambda user, second: str(user) if second else user,
        lambda user, second: float(user) if second else f" {user}",
        lambda user, second: 2**63 - 10 + user,
    ],
)
@pytest.mark.parametrize("holder", [list, lambda cells: pd.Series(cells, dtype=object)])
def test_groups_in_arrays(spell, holder):
    frame, users = signal(400), np.arange(400) % 20
    within = holder([spell(int(user), row >= 200) for row, user in enumerate(users)])
    found, right = (aucopt.concordance(frame.y, frame.a, within=w) for w in (within, users))
    assert found.value == pytest.approx(right.value)


def test_targets_in_arrays_keep_their_own_order():
    months = np.where(LIVES.y > 10, 12, 6)
    as_text, right = (
        aucopt.concordance(y, LIVES.a, event=e)
        for y, e in ((months.astype(str), LIVES.ended.astype(str)), (months, LIVES.ended))
    )
    assert as_text == right
    words, order = np.take(["low", "high"], EVERY_OTHER), ["low", "high"]
    for y in (polars.Series(words, dtype=polars.Enum(order)), pd.Categorical(words, order, True)):
        assert aucopt.roc_auc(y, EVERY_OTHER) == aucopt.concordance(y, EVERY_OTHER).value == 1


def test_a_missing_marker_among_ordered_categories():
    grades = ["poor", "fair", "good", "Refused"]
    frame = signal(80).assign(y=pd.Categorical(grades * 20, grades, ordered=True))
    table = table_from_frame(frame, "y", ordered=True, na_values="Refused")
    assert (len(table.rows), table.order) == (60, grades[:3])


@pytest.mark.parametrize("options", [{"ordered": True}, {"positive": 1}])
@pytest.mark.parametrize("place", [0, 300])
def test_a_row_of_totals(options, place):
    frame = signal(300).abs()
    rows = [frame[:place], frame.sum().to_frame().T, frame[place:]]
    with pytest.raises(InputError, match=rf"totals of the other rows.*skiprows=\[{place + 1}\]"):
        table_from_frame(pd.concat(rows), "y", **options)


@pytest.mark.parametrize("options", [{}, {"group": "who"}, {"drop": ["who", "from"]}])
def test_pieces_of_a_life(options):
    whole = LIVES.assign(who=np.arange(400).astype(str), **{"from": 0.0})
    cut = whole[whole.y > 4]
    pieces = [
        whole[whole.y <= 4],
        cut.assign(y=cut.y // 2, ended=0),
        cut.assign(**{"from": cut.y // 2}),
    ]
    with pytest.raises(InputError, match="start, in 'from', where others stop"):
        timed(pd.concat(pieces), **options)


def test_a_time_of_entry_is_doubted():
    (warning,) = timed(LIVES.assign(joined=LIVES.y * np.random.default_rng(0).random(400))).warnings
    assert "'joined' is never above the time" in warning


def test_a_letor_file(tmp_path):
    frame = signal(400)
    lines = [f"{r.y} qid:{r.Index // 10} 1:{r.a} 2:{r.b} # doc\n" for r in frame.itertuples()]
    (path := tmp_path / "q.txt").write_text("".join(lines))
    for options in ({}, {"within": "qid"}):
        assert (
            len(set(zip(load_file(path, **options).within, frame.index // 10, strict=True))) == 40
        )
    pooled = load_file(path, group="qid")
    assert (pooled.within, len(set(pooled.groups))) == (None, 40)


@pytest.mark.parametrize("sep", [None, "::"])
def test_double_colons(sep, tmp_path):
    text = signal(50).to_csv(index=False)
    (tmp_path / "a.dat").write_text(text.replace(",", "::"))
    (tmp_path / "b.csv").write_text(text)
    found, right = load_file(tmp_path / "a.dat", "y", sep=sep), load_file(tmp_path / "b.csv", "y")
    assert found.fingerprint == right.fingerprint


def test_grades_that_begin_with_a_minus(cli, records):
    frame = signal(90)
    frame.assign(y=np.digitize(frame.a, [-0.5, 0.5]) - 1).to_csv("t.csv", index=False)
    words = "compare t.csv --target y --ordered -1,0,1 objective=ridge seed=0"
    assert cli(*words.split(), command="aucopt").code == 0
    assert records("t")[0]["data"]["labels"] == ["-1", "1"]


def test_the_end_of_time():
    days = ["9999-12-31", *pd.date_range("2020", periods=49).strftime("%Y-%m-%d")]
    with pytest.raises(InputError, match="'day' holds '9999-12-31'"):
        table_from_frame(signal(50).assign(day=days), "y", time="day")


@pytest.mark.parametrize("kind", [int, float, lambda value: f"{value:.1f}"])
def test_a_marker_of_a_missing_label_is_one_however_the_number_is_spelt(kind):
    frame = pd.DataFrame({"x": [1.5, 2, 3, 4], "y": [*map(kind, [0, 1, -1, 1])]})
    assert list(aucopt.table_from_frame(frame, "y", na_values="-1").rows) == [0, 1, 3]
