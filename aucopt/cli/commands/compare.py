"""``aucopt compare``: the default comparison on one table, and its report."""

import argparse
import os
import re
import shlex
from itertools import pairwise
from pathlib import Path
from typing import Any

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

# The others are settings: split.column and dataset.special.
_FLAGS = [name for name in ROLES if name not in ("folds", "special")]


def _parser(name: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=name,
        usage="%(prog)s DATA --target COLUMN [--positive VALUE] [options] [key=value ...]",
        description="Fit the default methods to the same splits, and say whether any is better.",
        epilog="Any setting may follow, such as tune=true, split=kfold or n_jobs=2.",
    )
    parser.add_argument("data", metavar="DATA", help="a file, or the name of a bundled table")
    parser.add_argument("overrides", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--test", metavar="FILE", help="a separate file of test rows")
    parser.add_argument("--also", action="append", metavar="A,B", help=ALSO_HELP)
    add_role_flags(parser, _FLAGS)
    return parser


def _call_arguments(arguments: argparse.Namespace) -> tuple[Any, dict[str, Any]]:
    """Return the table and the keyword arguments that `aucopt.compare` would get for the flags."""
    from aucopt.config.compose import file_name

    name = data = arguments.data
    if data not in defaults.options("dataset") or data == "file" or Path(data).is_file():
        name, data = file_name(data), Path(data)
    elif arguments.test is not None:
        raise InputError("--test goes with a file of your own, not with a bundled table.")
    given = given_roles(arguments)
    if arguments.test is not None:
        given["test_path"] = arguments.test
    given["also"] = arguments.also
    return data, given | {"study": name, "histogram": False, "scores_format": "csv"}


def _with_order_spelt_out(words: list[str]) -> list[str]:
    """Write a bare --ordered as --ordered=true, so that the next word is not read as its grades."""

    def is_bare(word: str, following: str) -> bool:
        is_setting = re.match(r"[+~]*[a-z_][\w.]*=", following)
        is_file = os.path.isfile(following)  # noqa: PTH113 (Path.is_file raises on a long word)
        return word == "--ordered" and bool(is_setting or is_file)

    return ["--ordered=true" if is_bare(a, b) else a for a, b in pairwise([*words, ""])]


def main(name: str, words: list[str]) -> int:
    """Run ``aucopt compare`` with the words that follow it, and return the exit status."""
    spelt_out = _with_order_spelt_out(with_negative_values_joined(words))
    arguments = _parser(name).parse_intermixed_args(spelt_out)
    from aucopt.cli.typed_settings import run_comparison

    try:
        return run_comparison(
            f"{name} {shlex.join(words)}", *_call_arguments(arguments), arguments.overrides
        )
    except InputError as error:
        flags = {f"dataset.{role}": flag_of(role) for role in _FLAGS}
        raise InputError(error.message.worded(flags)) from None
