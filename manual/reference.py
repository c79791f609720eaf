"""The manual's reference pages, made from docstrings, the commands' help and comments in conf/.

Each function for a page returns that page as a list of Markdown paragraphs.
"""

import ast
import inspect
import re
import subprocess
import sys
from itertools import takewhile
from pathlib import Path
from typing import Any

import yaml

import aucopt
from aucopt.__main__ import COMMANDS
from aucopt.config.defaults import CONF, option, options, top_level
from aucopt.core.importing import locate
from aucopt.data.roles import ROLES
from aucopt.models.model import Model

IMPORTS = "import aucopt, numpy as np, pandas as pd; from aucopt import *"


def pages() -> dict[str, str]:
    """Return the Markdown text of each reference page, by the page's name."""
    made = {"commands": commands, "settings": settings, "objectives": objectives, "python": python}
    return {name: "\n\n".join(page()) + "\n" for name, page in made.items()}


def commands() -> list[str]:
    """Return the reference page of the commands, with the ``--help`` text of each."""
    parts = ["# Commands", "`aucopt COMMAND` and `python -m aucopt COMMAND` are the same."]
    for name, meaning in COMMANDS.items():
        command = [sys.executable, "-m", "aucopt", name, "--help"]
        text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        # Hydra goes on to list the settings, which have a page of their own.
        text = text.partition("== Groups")[0].strip()
        parts += [
            f"## aucopt {name}",
            f"{meaning[0].upper()}{meaning[1:]}.",
            _code_block("text", text),
        ]
    return parts


def settings() -> list[str]:
    """Return the reference page of the settings, with each key's default and meaning."""
    values, chosen = top_level()
    meanings = _read_key_comments("config.yaml")
    flat: dict[str, object] = {}
    for key, value in values.items():
        if type(value) is dict:
            flat |= {f"{key}.{inner_key}": inner for inner_key, inner in value.items()}
        else:
            flat[key] = value
    rows = [[f"`{k}`", _format_value(v), meanings[k.rpartition(".")[2]]] for k, v in flat.items()]
    parts = [
        "# Settings",
        "`key=value` changes a setting, and `group=option` picks one of a group's options. "
        "[The how-to](../docs/configuration.md) shows how they are used, and the "
        "[objectives](objectives.md) have a page of their own.",
        _markdown_table(["Key", "Default", "Meaning"], rows),
    ]
    for group in ("dataset", "split", "features", "metric"):
        parts += [
            f"## {group}",
            f"The default is `{group}={chosen[group]}`.",
            *_describe_group(group),
        ]
    roles = [[f"`dataset.{name}`", role.meaning] for name, role in ROLES.items()]
    parts += [
        "## The roles of columns",
        "Every dataset takes these.",
        _markdown_table(["Key", "Meaning"], roles),
    ]
    presets = [
        [f"`{name}`", _read_top_comment("experiment", name)] for name in options("experiment")
    ]
    return [*parts, "## experiment", _markdown_table(["Option", "What it sweeps"], presets)]


def _describe_group(group: str) -> list[str]:
    """Return the tables of a config group, such as `split`: one of its options, one of its keys."""
    described, others = [], []
    for name in options(group):
        if summary := _read_top_comment(group, name):
            described.append([f"`{name}`", summary])
        elif group == "dataset":
            others.append(f"`{name}`")
        else:
            raise SystemExit(f"conf/{group}/{name}.yaml needs a comment at its top.")
    bundled = (
        f"The other [bundled tables](../aucopt/data/tables/README.md) are {', '.join(others)}."
    )
    return [
        _markdown_table(["Option", "What it is"], described),
        bundled if others else "",
        _markdown_table(["Key", "Options", "Default", "Meaning"], _describe_keys(group)),
    ]


def _describe_keys(group: str) -> list[list[str]]:
    """Return a table row for each key of a config group: its options, default and meaning."""
    defaults: dict[str, dict[str, object]] = {}
    for name in options(group):
        for key, value in option(group, name).items():
            defaults.setdefault(key, {})[name] = value
    defaults.pop("_target_", None)
    if group == "dataset":
        # The roles of columns have a table of their own.
        for role in ROLES:
            defaults.pop(role, None)
    meanings = _read_key_comments(f"{group}/*.yaml")
    if missing := defaults.keys() - meanings.keys():
        raise SystemExit(f"{group}.{min(missing)} needs a comment in conf/{group}/.")

    rows = []
    for key, by_option in defaults.items():
        is_common = len(by_option) > max(len(options(group)) / 2, 7)
        takers = "most" if is_common else ", ".join(f"`{name}`" for name in by_option)
        distinct = {_format_value(value) for value in by_option.values()}
        if len(distinct) == 1:
            default = distinct.pop()
        elif is_common:
            default = "varies"
        else:
            default = ", ".join(
                f"{_format_value(value)} for `{name}`" for name, value in by_option.items()
            )
        rows.append([f"`{group}.{key}`", takers, default, meanings[key]])
    return rows


def objectives() -> list[str]:
    """Return the reference page of the objectives, with each one's class and default keys."""
    parts = [
        "# Objectives",
        "Pick one with `objective=NAME`, and change a key with `objective.KEY=VALUE`. The keys are "
        "the arguments of the class. `grid` lists what `tune=true` may try, and `_features_` "
        "replaces the run's features. [Losses and solvers](../docs/objectives.md) explains them.",
        "`l2` is the weight of the penalty `|w|²/2` on the coefficients w of standardised "
        "features, which is added to the mean loss. A larger one keeps them smaller.",
    ]
    unexported = {}
    variants = []
    for name in options("objective"):
        if "/" in name:
            variants.append(f"`{name}`")
            continue
        summary = _read_top_comment("objective", name)
        if not summary:
            raise SystemExit(f"conf/objective/{name}.yaml needs a comment at its top.")
        keys = option("objective", name)
        path = keys.pop("_target_") or ""
        keys.pop("_adapter_", None)
        keys.pop("_by_method_", None)
        if path.startswith("aucopt."):
            summary += f" Its class is {{py:class}}`~{path}`."
            if path.removeprefix("aucopt.") not in aucopt.__all__:
                unexported[path] = _autodoc_directive(locate(path), path, members=False)
        elif path:
            summary += f" Its class is `{path}`."
        text = yaml.safe_dump(keys, sort_keys=False, default_flow_style=None, width=70)
        parts += [f"## {name}", summary, _code_block("yaml", text.strip()) if keys else ""]
    return [
        *parts,
        "## Variants",
        f"The studies use these, with a wider grid or a number of pairs: {', '.join(variants)}.",
        "## Classes without a public name",
        "Use these through their objectives. Their keys are public, and their paths may change.",
        *unexported.values(),
    ]


def python() -> list[str]:
    """Return the reference page of the public Python names, in sections by layer."""
    parts = ["# Python", f"Every public name. The examples assume `{IMPORTS}`."]
    sections = {
        "Studies": ("api", "data"),
        "Stored models": ("records",),
        "Measures": ("metrics", "statistics"),
        "Losses": ("losses",),
        "Estimators": ("estimators",),
    }
    items = {name: getattr(aucopt, name) for name in aucopt.__all__}
    layers = {name: item.__module__.split(".")[1] for name, item in items.items()}
    if unplaced := set(layers.values()).difference(*sections.values()):
        raise SystemExit(f"The reference has no section for aucopt.{min(unplaced)}.")
    for title, own in sections.items():
        names = sorted((name for name in items if layers[name] in own), key=str.swapcase)
        parts += [
            f"## {title}",
            *(_autodoc_directive(items[name], f"aucopt.{name}") for name in names),
        ]
        if title == "Stored models":
            parts.append(_autodoc_directive(Model, f"{Model.__module__}.Model"))
    return [*parts, "## PyTorch", *_document_torch_loss()]


def _document_torch_loss() -> list[str]:
    """Return the reference entry of `AllPairsLoss`."""
    # The manual is built without PyTorch, so the signature is read from the source file.
    tree = ast.parse((Path(aucopt.__file__).parent / "losses/tensors/module.py").read_bytes())
    init = next(node for node in ast.walk(tree) if getattr(node, "name", "") == "__init__")
    assert isinstance(init, ast.FunctionDef)
    for argument in init.args.args + init.args.kwonlyargs:
        argument.annotation = None
    signature = ast.unparse(init.args).removeprefix("self, ")
    directive = f".. autoclass:: aucopt.nn.AllPairsLoss({signature})\n   :members: forward"
    return [
        "Import it with `from aucopt.nn import AllPairsLoss`.",
        _code_block("{eval-rst}", directive),
    ]


def _autodoc_directive(item: Any, path: str, members: bool = True) -> str:
    """Return the Sphinx directive that documents a function or a class from its docstrings."""
    if not inspect.isclass(item):
        return _code_block("{eval-rst}", f".. autofunction:: {path}")
    names = [name for name, member in inspect.getmembers(item) if _is_documented(name, member)]
    listed = f"\n   :members: {', '.join(names)}" if members and names else ""
    return _code_block("{eval-rst}", f".. autoclass:: {path}{listed}")


def _is_documented(name: str, member: Any) -> bool:
    """Tell whether a class's member is public, has a docstring and is defined by aucopt."""
    # The methods that scikit-learn defines, or adds to each estimator, are in its own manual.
    function = getattr(member, "fget", member)
    module = getattr(function, "__module__", "") or ""
    return not name.startswith("_") and module.startswith("aucopt") and bool(member.__doc__)


def _read_top_comment(group: str, name: str) -> str:
    """Return the comment at the top of an option's YAML file in conf/, as one line."""
    lines = (CONF / group / f"{name}.yaml").read_text(encoding="utf-8").splitlines()
    top = takewhile(lambda line: line.startswith("#"), lines)
    return " ".join(line[2:] for line in top if "@package" not in line)


def _read_key_comments(pattern: str) -> dict[str, str]:
    """Return each key's end-of-line comment, from the files in conf/ that match a pattern.

    A key needs its comment in only one of the files.
    """
    text = "\n".join(path.read_text(encoding="utf-8") for path in sorted(CONF.glob(pattern)))
    return dict(re.findall(r"(?m)^ *(\w+):.*?  # (.*)", text))


def _format_value(value: Any) -> str:
    """Format a setting's value as YAML, in backticks."""
    return f"`{yaml.safe_dump([value], default_flow_style=True).strip()[1:-1]}`"


def _code_block(language: str, text: str) -> str:
    return f"```{language}\n{text}\n```"


def _markdown_table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
