"""The manual as it is built."""

import doctest
import html
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml

import aucopt
from aucopt.cli.commands.flags import flag_of
from aucopt.config.defaults import option, options, top_level
from aucopt.data.roles import ROLES

pytestmark = pytest.mark.slow


def text(markup):
    return html.unescape(re.sub("<[^>]+>", "", markup))


def entries(site):
    """Each public name's part of the page."""
    page = (site / "reference/python.html").read_text()
    parts = re.split(
        r'<dt class="sig sig-object py" id="aucopt\.(?:models\.model\.|nn\.)?(\w+)">', page
    )
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def test_the_reference(root, tmp_path, monkeypatch):
    """In one test, since a build takes a while."""
    site = tmp_path / "site"
    subprocess.run([sys.executable, root / "manual/build.py", site], check=True)
    monkeypatch.chdir(tmp_path)
    found = entries(site)
    assert found.keys() == {*aucopt.__all__, "Model", "AllPairsLoss"}
    assert "AllPairsLoss(loss='logistic', *, binary=False" in text(found.pop("AllPairsLoss"))
    del found["NetworkRanker"]  # tests/pytorch has PyTorch.
    listed_attributes_exist(found)
    examples_run(found, text((site / "reference/python.html").read_text()))
    settings = facts_of_settings(site)
    defaults_are_those_of_the_configs(settings)
    commands = text((site / "reference/commands.html").read_text())
    for name in ROLES:
        assert settings[f"dataset.{name}"]["Default"]
        assert settings[f"dataset.{name}"]["Flag"] == flag_of(name)
        assert f"  {flag_of(name)} " in commands
    assert '"hmda"' in (site / "searchindex.js").read_text()
    files = (site / "reference/study-files.html").read_text()
    for path in root.glob("results/study/*.csv"):
        assert (site / re.search(rf'_downloads/\w+/{path.name}(?=")', files)[0]).exists()
    if shutil.which("chromium"):
        works_in_a_browser(site)


def test_the_flags_of_folds_and_special_codes(root, cli, records):
    book = pd.read_csv(root / "docs/examples/book.csv").iloc[:900]
    book.assign(part=book.index % 3).to_csv("book.csv", index=False)
    words = ["compare", "book.csv", "--target", "bad", "objective=logistic", "--folds", "part"]
    done = cli(*words, "--special", "{months_since_late:[-9]}", command="aucopt")
    assert "3 fitted" in done.out
    assert records("book")[0]["config"]["dataset"]["special"] == {"months_since_late": [-9]}
    assert "given twice" in cli(*words, "split=kfold", command="aucopt").error
    assert "given twice" in cli(*words, "--folds", "channel", command="aucopt").error


def works_in_a_browser(site):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        offline = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        phone = {"width": 390, "height": 800}
        page = browser.new_page(viewport=phone, permissions=["clipboard-read", "clipboard-write"])
        for query, key in (
            ("margin", "margin"),
            ("l2", "objective.l2"),
            ("split.at", "split.at"),
            ("--time-format", "dataset.time_format"),
        ):
            page.goto(f"{(site / 'search.html').as_uri()}?q={query}")
            first = page.locator("ul.search li a").first
            assert first.get_attribute("href").endswith(f"#confval-{key}")
        page.goto((site / "index.html").as_uri())
        page.locator(".copy-code").nth(1).click()
        page.get_by_role("button", name="Copied").wait_for()
        copied = page.evaluate("navigator.clipboard.readText()")
        assert copied == "python -m aucopt.run objective=nelder_mead dataset=credit"
        page.goto((site / "reference/settings.html").as_uri())
        assert all(heading.is_visible() for heading in page.locator("article th").all())
        assert page.evaluate("document.documentElement.scrollWidth") <= phone["width"]


def listed_attributes_exist(found):
    X, y = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 2
    study = aucopt.compare((X, y), ["logistic"], seeds=[0])
    made = {
        "Study": study,
        "Model": study.model(),
        "Metric": aucopt.Metric,
        "MarginLoss": aucopt.MarginLoss(np.exp),
        "Table": aucopt.table_from_frame(pd.DataFrame({"x": X[:, 0], "y": y}), "y"),
        "ConcordanceRanker": aucopt.ConcordanceRanker("hinge").fit(X, y),
    }
    checked = []
    for name, part in found.items():
        for block in re.findall(r"Variables<span.*?</dd>", part, re.S):
            item = made.get(name) or getattr(aucopt, name)().fit(X, y)
            for attribute, rest in re.findall(r"<strong>(.*?)</strong>(.*)", block):
                assert hasattr(item, attribute), f"{name}.{attribute}"
                its_type = set(re.findall(r"[ (](\w+)", text(rest).partition(" -- ")[0]))
                named = [word for word in its_type - {"estimator"} if hasattr(item, word)]
                assert not named, f"{name}.{attribute} shares a line"
                checked.append(attribute)
    assert checked.count("coef_") >= 11


def examples_run(found, page):
    runner, scope = doctest.DocTestRunner(), {}
    exec(re.search(r"The examples assume (.*)\.", page)[1], scope)
    for name, part in found.items():
        code = "\n".join(text(block) for block in re.findall(r"<pre>(.*?)</pre>", part, re.S))
        test = doctest.DocTestParser().get_doctest(code, dict(scope), name, None, 0)
        assert runner.run(test).attempted, name
    assert runner.failures == 0


def facts_of_settings(site):
    """Each setting's listed facts, such as its Default, by the setting's key."""
    pages = "".join((site / f"reference/{n}.html").read_text() for n in ("settings", "objectives"))
    return {
        key: {label: text(fact) for label, fact in re.findall(r">([\w ]+):</strong> (.*)", entry)}
        for key, entry in re.findall(r'id="confval-([\w.]+)"(.*?)</dd>', pages, re.S)
    }


def defaults_are_those_of_the_configs(settings):
    assert settings["margin"]["Default"] == str(top_level()[0]["margin"])
    assert re.search(r"0\.001 for [^;]* logistic,", settings["objective.l2"]["Default"])
    of_groups = {name: facts for name, facts in settings.items() if "Applies to" in facts}
    del of_groups["dataset.table"]
    assert len(of_groups) > 30
    for name, facts in of_groups.items():
        group, key = name.split(".")
        own = {o: option(group, o)[key] for o in options(group) if key in option(group, o)}
        assert facts["Applies to"].split(", ") == list(own), name
        if " for " not in facts["Default"]:
            assert all(value == yaml.safe_load(facts["Default"]) for value in own.values()), name
