"""What the report warns of, a Python caller hears too."""

import html
import warnings

import numpy as np
import pandas as pd
import pytest

import aucopt

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.normal(size=(300, 3)), columns=list("abc"))
FRAME["y"] = 1 * (FRAME["a"] + RNG.normal(size=300) > 0)
WIDE = pd.DataFrame(RNG.normal(size=(300, 170))).assign(a=FRAME["a"], y=FRAME["y"])


def heard(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = call()
    assert {warning.filename for warning in caught} <= {__file__}
    return result, [str(warning.message) for warning in caught]


def compared(frame, methods=("logistic",), **options):
    options = {"target": "y", "seeds": [0, 1], "progress": False, "histogram": False, **options}
    return heard(lambda: aucopt.compare(frame, list(methods), **options))


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        (
            FRAME.assign(calls=4 * FRAME["y"] + FRAME["b"]),
            {"drop": "b"},
            "'calls' alone has an AUC",
        ),
        (FRAME.assign(id=range(300)), {}, "looks like a row ID"),
        (pd.concat([FRAME] * 3), {}, "are copies of others"),
        (
            FRAME.assign(g=np.arange(300) // 2),
            {"group": "g", "split": "reference"},
            "in neither part, since",
        ),
        (FRAME.assign(old=-FRAME["a"]), {"scores": "old"}, "AUC below 0.5"),
        (FRAME[:30], {}, "fewer than 10 independent"),
        (FRAME, {"tune": True, "grids": {"logistic": {"C": [1, 2]}}}, "edge of the grid"),
        (
            FRAME,
            {"methods": [{"name": "nelder_mead", "max_iter": 2}]},
            "nelder_mead did not converge",
        ),
    ],
)
def test_a_caution_is_heard_once_and_stands_in_the_report(frame, options, words, tmp_path):
    study, said = compared(frame, folder=tmp_path, **options)
    assert sum(words in text for text in said) == 1
    assert words in html.unescape(study.report().with_suffix(".md").read_text()).replace("\\", "")
    assert (
        heard(lambda: aucopt.load_study(tmp_path))[1].count(next(t for t in said if words in t))
        == 1
    )


def test_a_sound_study_is_silent(tmp_path):
    study, said = compared(FRAME, ["logistic", "svm"], folder=tmp_path)
    assert said == heard(study.refit)[1] == heard(lambda: aucopt.load_study(tmp_path))[1] == []


def test_nothing_is_plainly_better_than_a_baseline_that_did_not_converge(tmp_path):
    methods = [
        {"name": "logistic", "C": np.inf},
        {"name": "pairwise_logistic", "l1": 0.05, "_target_": "aucopt.PairwiseRanker"},
    ]
    study, said = compared(WIDE.assign(s="all"), methods, seeds=range(8), segment="s")
    assert "logistic did not converge" in said[0]
    assert "C=1, or set tune=true" in said[0]
    caution = "no verdict (baseline did not converge)"
    assert study.summary()["verdict"][0] == study.segments()["verdict"][0] == caution
    assert "a lead over it is no gain" in study.finding
    assert "beats" not in study.finding
    report = study.report(tmp_path).with_suffix(".md").read_text()
    assert (report.count(f"| {caution} |"), report.count("| better |")) == (1, 0)
    assert report.count("?†") == report.count("▲") == 1  # That one is in the legend.


def test_the_command_warns_at_the_first_such_fit(cli):
    WIDE.to_csv("wide.csv", index=False)
    words = (
        "-m dataset=file dataset.path=wide.csv dataset.target=y objective=logistic histogram=false"
    )
    done = cli(*words.split(), "seed=0,1,2", "objective.C=inf")
    assert done.err.count("warning: logistic did not converge") == 1
    assert done.err.index("warning") < done.err.index("3/3")


@pytest.mark.parametrize("name", ["run.json", "scores.csv", "model.json", "coefficients.csv"])
def test_a_damaged_file_is_named_with_its_folder(name, tmp_path):
    compared(FRAME, folder=tmp_path)
    folder = next(tmp_path.glob("runs/*-seed1-*"))
    (folder / name).write_bytes((folder / name).read_bytes()[:-30])
    study, (said,) = heard(lambda: aucopt.load_study(tmp_path))
    assert str(folder) in said
    assert name in said
    if name != "coefficients.csv":
        with pytest.raises(ValueError, match=f"{folder.name}.*{name}"):
            study.model(seed=1)
    assert compared(FRAME, folder=tmp_path)[1] == []


def test_damaged_criteria_are_not_replaced_in_silence(tmp_path):
    compared(FRAME, folder=tmp_path, metric="average_precision")
    (tmp_path / "study.json").write_text("{")
    assert "study.json is damaged" in heard(lambda: aucopt.load_study(tmp_path))[1][0]
