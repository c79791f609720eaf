"""A report full of awkward names, in Chromium."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

STUDY = "../<script>alert(1)<\\script>${x}"
FILE = "=a|b $x_1$ ${x} 贷款"


def test_users_text_stays_text_and_the_page_fits(loans, cli, tmp_path):
    names = {"income": "$x_1^$", "rate": "=1+1", "city": "<b>城市", "status": "${x}"}
    loans["status"] = loans["status"].map({"default": "=2+2", "paid": "$\\oops$"})
    loans.rename(columns=names).to_csv(f"{FILE}.csv", index=False)
    done = cli(
        "-m", "objective=logistic,pairwise_hinge", "seed=0,1", f"study='{STUDY}'", "dataset=file",
        f"dataset.path='{FILE}.csv'", "dataset.target=${x}", "dataset.positive='=2+2'",
    )  # fmt: skip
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

    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("The page itself is checked only where Chromium is on the PATH.")
    alone = Path(shutil.copy(study / "report.html", tmp_path))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(alone.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
        assert page.inner_text("h1") == f"AUC comparison: {STUDY}"
        assert page.inner_text(".finding").startswith(f"On {FILE}, ")
        assert page.locator("script, b").count() == 0
        assert page.evaluate("[...document.images].filter(i => i.naturalWidth > 0).length") == 5
        for width in (1280, 360):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
