"""The manual's reference pages, made from docstrings, the commands' help and comments in conf/.

Each function for a page returns that page as a list of Markdown paragraphs.
"""

import ast
import csv
import inspect
import re
import subprocess
import sys
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from typing import Any

import yaml

import aucopt
from aucopt.__main__ import COMMANDS
from aucopt.cli.commands.flags import flag_of
from aucopt.config.defaults import CONF, option, options, top_level
from aucopt.core.importing import locate
from aucopt.data.roles import ROLES
from aucopt.models.model import Model

IMPORTS = "import aucopt, numpy as np, pandas as pd; from aucopt import *"
STUDY = Path(__file__).parents[1] / "results/study"


def pages() -> dict[str, str]:
    """Return the Markdown text of each reference page, by the page's name."""
    made = {
        "commands": commands,
        "settings": settings,
        "objectives": objectives,
        "python": python,
        "study-files": study_files,
    }
    return {name: "\n\n".join(page()) + "\n" for name, page in made.items()}


def commands() -> list[str]:
    """Return the reference page of the commands, with the ``--help`` text of each."""
    parts = [
        "# Commands",
        "`aucopt COMMAND` and `python -m aucopt COMMAND` are the same. The flags that name columns "
        "are [explained in full](settings.md#the-roles-of-columns) among the settings.",
    ]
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
    parts = [
        "# Settings",
        "On the command line, `key=value` changes a setting, and `group=option` picks one of a "
        "group's options. [The page on sweeps](../docs/configuration.md) shows how they are used, "
        "and the [objectives](objectives.md) have a page of their own.",
        "## General settings",
    ]
    for key, value in flat.items():
        if not key.startswith("metric."):  # That group lists its own keys.
            meaning = meanings[key.rpartition(".")[2]]
            parts.append(_setting_entry(key, meaning, Default=_format_value(value)))
    for group in ("dataset", "split", "features", "metric"):
        parts += [
            f"## {group}",
            f"The default is `{group}={chosen[group]}`.",
            *_describe_group(group),
        ]
    parts += [
        "## The roles of columns",
        "Every dataset takes these settings. Each is also a flag of `aucopt compare`, and, without "
        "`dataset.`, an argument in Python.",
    ]
    for name, role in ROLES.items():
        facts = {"Flag": f"`{flag_of(name)}`", "Default": role.default}
        parts.append(_setting_entry(f"dataset.{name}", role.meaning, **facts))
    presets = [
        [f"`{name}`", _read_top_comment("experiment", name)] for name in options("experiment")
    ]
    return [*parts, "## experiment", _markdown_table(["Option", "What it sweeps"], presets)]


def _setting_entry(key: str, meaning: str, **facts: str) -> str:
    """Return a setting's own entry, which has an anchor and is found by a search for its key."""
    listed = "\n".join(f"- **{label}:** {fact}" for label, fact in facts.items())
    return _code_block(f"{{confval}} {key}", f"\n{meaning}\n\n{listed}")


def _describe_group(group: str) -> list[str]:
    """Return the table of a config group's options, and an entry for each of its keys."""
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
        *_describe_keys(group),
    ]


def _describe_keys(group: str) -> list[str]:
    """Return an entry for each key of a config group, with its meaning, default and options."""
    defaults: dict[str, dict[str, object]] = {}
    for name in options(group):
        for key, value in option(group, name).items():
            defaults.setdefault(key, {})[name] = value
    defaults.pop("_target_", None)
    if group == "dataset":
        # The roles of columns have a section of their own.
        for role in ROLES:
            defaults.pop(role, None)
    meanings = _read_key_comments(f"{group}/*.yaml")
    if missing := defaults.keys() - meanings.keys():
        raise SystemExit(f"{group}.{min(missing)} needs a comment in conf/{group}/.")

    entries = []
    for key, by_option in defaults.items():
        if (group, key) == ("dataset", "table"):  # A list of its defaults would name every table.
            default, takers = "the option's own table", "the bundled tables"
        else:
            default, takers = _format_defaults(by_option), _format_names(by_option)
        facts = {"Default": default, "Applies to": takers}
        entries.append(_setting_entry(f"{group}.{key}", meanings[key], **facts))
    return entries


def _format_defaults(by_option: dict[str, object]) -> str:
    """Format a key's default, and say which options have which if they differ."""
    names_by_value: dict[str, list[str]] = {}
    for name, value in by_option.items():
        names_by_value.setdefault(_format_value(value), []).append(name)
    if len(names_by_value) == 1:
        return next(iter(names_by_value))
    return "; ".join(
        f"{value} for {_format_names(names)}" for value, names in names_by_value.items()
    )


def _format_names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _describe_shared_objective_keys() -> list[str]:
    """Return the entries of the keys that many objectives share, such as `l2`."""
    named = {name: option("objective", name) for name in options("objective") if "/" not in name}
    penalties = {name: keys["l2"] for name, keys in named.items() if "l2" in keys}
    l2 = (
        "The strength of the penalty that keeps a linear model's coefficients small. A larger "
        "value keeps them smaller. A pairwise objective minimises its mean loss over all pairs "
        "plus `l2·|w|²/2`, where w holds the coefficients of the standardised features.\n\n"
        "`logistic` has a loss on rows, not pairs, so aucopt converts `l2` to the scikit-learn "
        "setting `C` that shrinks small coefficients equally. With n training rows, of which the "
        "share p is positive, `C = 1/(2·l2·n·p·(1 − p))`. For example, `l2=0.001` on 1,000 rows "
        "with 50% positives is `C=2`. To set `C` yourself, give `objective.C` in place of `l2`. "
        "`svm`, `ridge` and `cox` are [converted too](../docs/statistics.md#what-is-compared)."
    )
    grid = "The values that `tune=true` tries for each key. `{}` leaves the objective untuned."
    features = "The features for this objective alone, in place of the setting `features`."
    name = "The method's name in reports. Add it with `+objective.name=NAME`."
    version = (
        "Any label for the current state of your own code. With it, runs of that code are "
        "[reused](../docs/configuration.md#reuse). Add it with `+objective.version=1`."
    )
    return [
        _setting_entry("objective.l2", l2, Default=_format_defaults(penalties)),
        _setting_entry("objective.grid", grid, Default="listed below for each objective"),
        _setting_entry("objective._features_", features, Default="none, unless listed below"),
        _setting_entry("objective.name", name, Default="the objective's own name"),
        _setting_entry("objective.version", version, Default="none"),
    ]


def objectives() -> list[str]:
    """Return the reference page of the objectives, with each one's class and default keys."""
    parts = [
        "# Objectives",
        "Pick an objective with `objective=NAME`, and change one of its keys with "
        "`objective.KEY=VALUE`. Each objective is listed below with its keys and their defaults. "
        "Most keys are arguments of the objective's class, whose entry explains them. "
        "[Losses and solvers](../docs/objectives.md) explains how the objectives work.",
        "## Keys that objectives share",
        *_describe_shared_objective_keys(),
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
        "The published studies use these variants of the objectives above. Each has another grid, "
        f"or a set number of sampled pairs: {', '.join(variants)}.",
        "## Classes without a public name",
        "Choose these classes by the name of their objective, because their import paths may "
        "change. Their arguments are public, as the objective's keys.",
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


def study_files() -> list[str]:
    """Return the page that links each CSV file of the published study."""
    rows = []
    for path in sorted(STUDY.glob("*.csv")):
        header, *lines = csv.reader(path.read_text(encoding="utf-8").splitlines())
        link = f"[{path.name}](../results/study/{path.name})"
        rows.append([link, f"{len(lines):,}", _format_names(header)])
    return [
        "# The study's CSV files",
        "These files hold the measurements behind [the findings](../docs/findings.md), so that you "
        "can analyse them yourself. [The plan](../docs/study-plan.md) says how they were made.",
        _markdown_table(["File", "Rows", "Columns"], rows),
    ]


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
