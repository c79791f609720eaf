"""Small files that are easy to read wrongly, through the whole command."""

import io
import shutil
import sys

import pandas as pd
import pytest

import aucopt


@pytest.fixture
def run(root, cli, records, tmp_path):
    shutil.copytree(root / "tests/fixtures/faults", tmp_path, dirs_exist_ok=True)

    def call(file, options=""):
        given = {"objective": "pairwise_logistic", "dataset.target": "bad", "histogram": "false"}
        for word in options.split():
            key, value = word.split("=")
            given[key if key in ("objective", "split") else f"dataset.{key}"] = value
        done = cli("dataset=file", f"dataset.path={file}", *(f"{k}={v}" for k, v in given.items()))
        done.record = None if done.code else records()[-1]
        return done

    return call


@pytest.mark.parametrize(
    ("file", "objective", "least"),
    [
        ("falling.csv", "nelder_mead", 0.8049),
        ("two_flags.csv", "nelder_mead", 0.7543),
        ("two_stamps.csv", "auc_search", 0.898),
    ],
)
def test_training_aucs(file, objective, least, run):
    assert run(file, f"objective={objective} split=none").record["train_auc"] >= least


@pytest.mark.parametrize(
    ("file", "options", "key", "value"),
    [
        ("dot_joined.csv", "target=status positive=late", "positives", 20),
        ("codes.csv", "target=code positive=250.10", "positives", 15),
        ("noheader.data", "header=false target=3 positive=late", "rows", 40),
        ("stray_quotes.tsv", "quoting=false", "rows", 60),
        ("percent.csv", "", "categorical_columns", 0),
        ("footer.csv", "skipfooter=1", "rows", 40),
        ("write_table.tsv", "", "rows", 40),
        ("comma_space_quote.csv", "", "rows", 40),
        ("toy.arff", "", "rows", 40),
        ("region_group.csv", "group=region split=group keep_default_na=false", "rows", 40),
        ("month_year.csv", "", "categorical_columns", 0),
        ("month_year.csv", "time=issued split=time", "categorical_columns", 0),
    ],
)
def test_what_is_read(file, options, key, value, run):
    done = run(file, options)
    assert done.error == ""
    assert done.record["data"][key] == value


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("stray_quotes.tsv", "", "Line 7"),
        ("from_one.svm", "target=null test_path=from_zero.svm", "off by one"),
        ("noheader.data", "target=paid positive=late", "header=false"),
        ("footer.csv", "", "skipfooter"),
        ("region_group.csv", "group=region split=group", "keep_default_na"),
    ],
)
def test_what_is_refused(file, options, message, run):
    assert message in run(file, options).error


@pytest.mark.parametrize("objective", ["pairwise_logistic", "logistic"])
def test_one_blank_in_training_does_not_decide_later_blanks(objective, run, cli):
    folder = run("one_blank.csv", f"split=none objective={objective}").record["folder"]
    scored = pd.read_csv(io.StringIO(cli(folder, "one_blank_new.csv", command="predict").out))
    assert scored["probability"].max() - scored["probability"].min() < 0.05


def test_number_cells_ignore_the_training_files_marks(run, cli):
    folder = run("german_numbers.csv", "decimal=',' thousands=.").record["folder"]
    scored = pd.read_csv(io.StringIO(cli(folder, "german_numbers_new.xlsx", command="predict").out))
    model, frame = aucopt.load_model(folder), pd.read_excel("german_numbers_new.xlsx")
    encoding = model.encoding
    columns = frame[model.columns].fillna({c.name: c.fill for c in encoding.columns}).to_numpy()
    by_hand = (columns - encoding.centre) / encoding.scale @ model.coef + model.intercept
    assert list(scored["score"]) == pytest.approx(by_hand)


def test_long_integers_stay_apart(run):
    model = aucopt.load_model(
        run("big_ids.parquet", "categorical=branch split=none").record["folder"]
    )
    (branch,) = (column for column in model.encoding.columns if column.name == "branch")
    assert len(set(branch.levels) - {None}) + branch.n_pooled == 6


def test_copies_are_not_tested_and_trained_on(run, cli, tmp_path):
    done = run("noise_thrice.csv", "objective=boosting")
    (warning,) = done.record["warnings"]
    assert "copies" in warning
    assert done.record["test_auc"] < 0.62
    assert warning in done.out + done.err
    cli("results/default", command="report")
    assert warning[:40] in (tmp_path / "results/default/report.md").read_text()


def test_a_network_without_pytorch_names_the_extra(cli, monkeypatch, tmp_path):
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError(name='torch')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    done = cli("objective=network_aucm", "dataset=iris")
    assert done.error == 'PyTorch needs an extra: pip install ".[torch]"'
