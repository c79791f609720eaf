"""The manual as it is built."""

import doctest
import html
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml

import aucopt
from aucopt.config.defaults import option, options, top_level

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
    defaults_are_those_of_the_configs((site / "reference/settings.html").read_text())
    assert '"hmda"' in (site / "searchindex.js").read_text()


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


def defaults_are_those_of_the_configs(page):
    rows = [
        [text(cell).strip() for cell in re.findall(r"<td>(.*?)</td>", row, re.S)]
        for row in re.findall(r"<tr.*?</tr>", page, re.S)
    ]
    assert ["margin", str(top_level()[0]["margin"])] in [row[:2] for row in rows]
    keyed = [row for row in rows if len(row) == 4]
    assert len(keyed) > 30
    for name, takers, default, _ in keyed:
        group, key = name.split(".")
        own = {o: option(group, o)[key] for o in options(group) if key in option(group, o)}
        if takers == "most":
            assert len(own) > len(options(group)) / 2, name
        else:
            assert takers.split(", ") == list(own), name
        if default != "varies" and " for " not in default:
            assert all(value == yaml.safe_load(default) for value in own.values()), name
