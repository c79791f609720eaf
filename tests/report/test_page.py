"""Reports in Chromium and in LaTeX."""

import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import aucopt

STUDY = "../<script>alert(1)<\\script>${x}"
FILE = "=a|b $x_1$ ${x} 贷款"
PAPER = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
STICKING_OUT = """[...document.querySelectorAll('body *')].filter(e =>
    e.getBoundingClientRect().right > innerWidth + 1 || getComputedStyle(e).overflow != 'visible'
    && e.tagName != 'IMG').map(e => e.outerHTML.slice(0, 80))"""


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if not found and not os.environ.get("CI"):
        pytest.skip(f"This is checked only where {names[0]} is on the PATH.")
    return found


@pytest.fixture
def page():
    path = program("chromium", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path).new_page()


def assert_reads_anywhere(page):
    # 718 pixels are a sheet of A4 within its margins.
    for media, width in (
        ("screen", 1280),
        ("screen", 900),
        ("screen", 390),
        ("screen", 360),
        ("print", 718),
    ):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(STICKING_OUT) == [], (media, width)
        assert page.evaluate("[...document.images].every(i => i.width > 200)")
    assert page.evaluate("[...document.querySelectorAll('td')].every(td => td.offsetWidth)")
    for link in page.eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))"):
        beside = Path(url2pathname(urlparse(page.url).path)).parent / link
        assert page.locator(link).count() if link.startswith("#") else beside.is_file()
    assert page.pdf().count(b"/Subtype /Image") >= len(
        set(page.eval_on_selector_all("img", "all => all.map(i => i.src)"))
    )


def assert_compiles_within_the_text_width(table):
    table.with_name("paper.tex").write_text(PAPER)
    command = [program("pdflatex"), "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(
        command, cwd=table.parent, capture_output=True, text=True, errors="replace", timeout=60
    )
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout


@pytest.mark.filterwarnings("ignore:.*bupa")
def test_a_paper_table_with_long_labels_fits_and_keeps_its_test_in_one_float(tmp_path):
    methods = [{"name": n, "l2": l2} for n in ("logistic", "pairwise_squared") for l2 in (1e-3, 10)]
    tables = ["haberman", "bupa", "glass1", "ecoli3"]
    for count in (1, 4):
        study = aucopt.compare(tables[:count], methods, seeds=[0, 1], progress=False)
        study.report(tmp_path)
        assert_compiles_within_the_text_width(tmp_path / "table.tex")
        assert "Continued" not in (tmp_path / "table.tex").read_text()
    assert "Caution on bupa" in (tmp_path / "table.tex").read_text()


@pytest.mark.draws
def test_users_text_stays_text_and_the_page_fits(loans, cli, page, tmp_path):
    names = {"income": "$x_1^$", "rate": "=1+1", "city": "<b>城市", "status": "${x}"}
    loans["status"] = loans["status"].map({"default": "=2+2", "paid": "$\\oops$"})
    loans.rename(columns=names).to_csv(f"{FILE}.csv", index=False)
    done = cli(
        "-m",
        "objective=logistic,pairwise_hinge",
        "seed=0,1",
        f"study='{STUDY}'",
        "dataset=file",
        f"dataset.path='{FILE}.csv'",
        "dataset.target=${x}",
        "dataset.positive='=2+2'",
    )
    assert (done.code, done.error) == (0, ""), done.err
    assert {path.name for path in tmp_path.iterdir()} == {"results", f"{FILE}.csv"}
    (study,) = Path("results").iterdir()
    run = next(study.glob("runs/*"))
    assert set(pd.read_csv(study / "summary.csv")["dataset"]) == {f"'{FILE}"}
    assert "'=1+1" in set(pd.read_csv(run / "coefficients.csv")["feature"])
    assert ",'=2+2," in cli(run, f"{FILE}.csv", command="predict").out
    markdown = (study / "report.md").read_text()
    assert "<script>" not in markdown
    assert r"=a\|b \$x_1\$ \${x} 贷款" in markdown
    assert r"=a\textbar{}b \$x\_1\$ \$\{x\}" in (study / "table.tex").read_text()

    vectors = [path.read_bytes() for path in study.glob("figures/*.pdf")]
    assert len(vectors) == 6
    assert all(pdf.startswith(b"%PDF") and b"/Subtype /Image" not in pdf for pdf in vectors)

    alone = Path(shutil.copy(study / "report.html", tmp_path))
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(alone.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
    assert page.inner_text("h1") == "AUC of logistic and pairwise_hinge on =a|b $x_1$ ${x} 贷款"
    assert page.inner_text(".finding").startswith(f"On {FILE}, ")
    assert page.locator("script, b").count() == 0
    assert page.evaluate("[...document.images].filter(i => i.naturalWidth > 0).length") == 6
    page.goto((study / "report.html").resolve().as_uri())
    assert_reads_anywhere(page)
    assert_compiles_within_the_text_width(study / "table.tex")


@pytest.mark.draws
@pytest.mark.slow
def test_many_tables(study, page):
    for dataset in ("a", "a_table_with_a_rather_long_name", "W" * 40, *"1234567"):
        study.add("logistic", 1, [0], dataset=dataset)
        for k in range(14):
            name = f"pairwise_squared_hinge_{k}" if k else "RandomForestClassifier"
            study.add(name, 0.6 + k / 10, [0], dataset=dataset, record={"converged": bool(k)})
    page.goto(aucopt.load_study(study.folder).report().as_uri())
    assert page.locator("table").first.locator("tbody tr").count() == 10
    page.locator("table").first.locator("td a").last.click()
    assert page.inner_text(":target h2") == "a_table_with_a_rather_long_name"
    assert_reads_anywhere(page)
    assert_compiles_within_the_text_width(study.folder / "table.tex")


@pytest.mark.parametrize("values", ["0.5,1", "1e-4,1", "0,1e-4,1"])
@pytest.mark.draws
@pytest.mark.long
def test_a_sweep_beside_a_baseline_on_each_kind_of_axis(values, cli, tmp_path):
    shared = ["-m", "dataset=haberman", "seed=0,1", "histogram=false"]
    cli(*shared, "objective=logistic")
    assert cli(*shared, "objective=pairwise_squared", f"objective.l2={values}").code == 0
    assert len(list(tmp_path.glob("results/default/figures/*setting*.png"))) == 3


@pytest.mark.parametrize(
    ("sweep", "said"),
    [
        ("objective=logistic objective.C=1,inf", "inf"),
        ("objective=sampled_pairs objective.n_pairs=10,100,all", "among the numeric values"),
    ],
)
def test_a_sweeps_finding_allows_for_values_off_the_axis(sweep, said, cli, tmp_path):
    cli("-m", "dataset=haberman", "seed=0,1", "histogram=false", *sweep.split())
    finding = (tmp_path / "results/default/report.md").read_text().partition("##")[0]
    assert "does best" in finding
    assert said in finding


@pytest.mark.draws
@pytest.mark.slow
def test_a_swept_setting(cli, page, tmp_path):
    cli(
        "experiment=imbalance",
        "dataset=haberman",
        "split.positive_share=0.5,0.2,0.1",
        "tune=false",
        "objective=svm,logistic",
        "seed=0,1",
    )
    page.goto((tmp_path / "results/imbalance/report.html").as_uri())
    assert "is a comparison of its own. Against svm, no method" in page.inner_text(".finding")
    assert page.locator("section").first.locator("figure, table").first.locator("img").count() == 1
    assert page.locator("td[data-label='Training positives']").all_inner_texts() == [
        "17",
        "39",
        "57",
    ]
    assert_reads_anywhere(page)
    assert_compiles_within_the_text_width(tmp_path / "results/imbalance/table.tex")


def test_the_papers_main_table_is_one_float_for_eight_datasets_and_six_methods(study, tmp_path):
    methods = ["logistic", "pairwise_squared_hinge", "HistGradientBoostingClassifier"]
    methods += ["pairwise_logistic_splines", "nelder_mead", "my_own_focal_loss"]
    for dataset in ["winequality-red-4", "mammographic", *"abcdef"]:
        for index, name in enumerate(methods):
            study.add(name, 1 + (index - 2) / 4, range(2), dataset=dataset)
    aucopt.load_study(study.folder).report(tmp_path / "out")
    main, *others = (tmp_path / "out/table.tex").read_text().split(r"\begin{table}")[1:]
    assert "Continued" not in others[0]
    assert r"Mean rank & 6.00 & 4.00 & 1.00 & 2.00 & 3.00 & 5.00 \\" in main
    assert main.count(r"\rlap{$^{\uparrow}$}") >= 8
    assert any(r"\caption{Datasets." in other for other in others)
    assert_compiles_within_the_text_width(tmp_path / "out/table.tex")
