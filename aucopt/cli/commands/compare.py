"""``aucopt compare``: the default comparison on one table, and its report."""

import argparse
import os
import re
from itertools import pairwise
from pathlib import Path
from typing import Any

from aucopt.cli.call import Call
from aucopt.cli.commands.flags import (
    ALSO_HELP,
    add_role_flags,
    flag_of,
    given_roles,
    with_negative_values_joined,
)
from aucopt.config import defaults
from aucopt.core.errors import InputError
from aucopt.data.roles import ROLES


def _parser(name: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=name,
        usage="%(prog)s DATA --target COLUMN [--positive VALUE] [options] [key=value ...]",
        description="Fit several methods to the same splits, and test each against a baseline.",
        epilog="Any setting may follow, such as study=NAME, tune=true or split=kfold.",
    )
    parser.add_argument("data", metavar="DATA", help="a file, or the name of a bundled table")
    parser.add_argument("overrides", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--test", metavar="FILE", help="a separate file of test rows")
    parser.add_argument("--also", action="append", metavar="A,B", help=ALSO_HELP)
    parser.add_argument("--config-dir", metavar="DIR", help="a folder of your own config files")
    add_role_flags(parser, ROLES)
    return parser


def _overrides(arguments: argparse.Namespace) -> list[str]:
    """Translate the arguments of ``aucopt compare`` into the Hydra overrides of a sweep.

    It raises for a setting that is given twice, or that only ``aucopt run`` takes.
    """
    from aucopt.cli.hydra.overrides import quoted

    name, table = _table_settings(arguments)
    by_flag = table | _role_settings(arguments)
    if arguments.also:
        by_flag["also"] = arguments.also
    usual = {
        "objective": "default_methods",
        "seed": "range(10)",
        "study": quoted(name),
        "histogram": "false",
        "n_jobs": "auto",
    }
    typed = []
    for word in arguments.overrides:
        key = word.partition("=")[0].lstrip("+")
        if key in by_flag or key == "dataset.path":
            raise InputError(f"{key} is given twice, as a flag or DATA and as a setting.")
        if key.startswith(("hydra", "experiment", "~")):
            raise InputError(f"{key} needs Hydra: use aucopt run, as with experiment=compare.")
        usual.pop(key, None)
        # The one dataset says itself which options it takes, whether or not its config lists them.
        typed.append(f"++{word.lstrip('+')}" if key.startswith("dataset.") else word)
    # The special codes are a dict or a list, which Hydra has to parse.
    from_flags = [
        f"{key}={value if key == 'dataset.special' else quoted(value)}"
        for key, value in by_flag.items()
    ]
    options = ["--config-dir", arguments.config_dir] if arguments.config_dir else []
    defaults_left = [f"{key}={value}" for key, value in usual.items()]
    return [*options, "-m", *from_flags, *defaults_left, *typed]


def _role_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the settings for which the flags of the column roles stand."""
    roles = given_roles(arguments)
    for role in ("folds", "special"):
        if isinstance(roles.get(role), list):
            raise InputError(f"{flag_of(role)} is given twice.")
    split = {"split": "column", "split.column": roles.pop("folds")} if "folds" in roles else {}
    return {f"dataset.{role}": value for role, value in roles.items()} | split


def _table_settings(arguments: argparse.Namespace) -> tuple[str, dict[str, Any]]:
    """Return a default study name and the dataset settings, for the command's DATA argument."""
    from aucopt.config.compose import file_name

    data = arguments.data
    bundled = defaults.option_name("dataset", data)
    if bundled in defaults.options("dataset") and bundled != "file" and not Path(data).is_file():
        if arguments.test is not None:
            raise InputError("--test goes with a file of your own, not with a bundled table.")
        return bundled, {"dataset": bundled}
    settings = {"dataset": "file", "dataset.path": str(Path(data))}
    if arguments.test is not None:
        settings["dataset.test_path"] = arguments.test
    return file_name(data), settings


def _with_order_spelt_out(words: list[str]) -> list[str]:
    """Write a bare --ordered as --ordered=true, so that the next word is not read as its grades."""

    def is_bare(word: str, following: str) -> bool:
        is_setting = re.match(r"[+~]*[a-z_][\w.]*=", following)
        is_file = os.path.isfile(following)  # noqa: PTH113 (Path.is_file raises on a long word)
        return word == "--ordered" and bool(is_setting or is_file)

    return ["--ordered=true" if is_bare(a, b) else a for a, b in pairwise([*words, ""])]


def _refuse_settings_as_flags(words: list[str]) -> None:
    """Refuse a flag such as --sep, which ``aucopt predict`` has, and name the setting to give."""
    flags = [word.partition("=")[0] for word in words if word.startswith("--")]
    for flag in flags:
        key = flag.removeprefix("--").replace("-", "_")
        if key not in ROLES and key in defaults.option("dataset", "file"):
            raise InputError(f"There is no flag {flag} here. Give the setting dataset.{key}=VALUE.")


def main(name: str, words: list[str]) -> int:
    """Run ``aucopt compare`` with the words that follow it, and return the exit status."""
    spelt_out = _with_order_spelt_out(with_negative_values_joined(words))
    _refuse_settings_as_flags(words)
    arguments = _parser(name).parse_intermixed_args(spelt_out)
    from aucopt.cli.hydra.command import launch

    flags = {f"dataset.{role}": flag_of(role) for role in ROLES}
    return launch(Call.of(name, words, flags), _overrides(arguments))
