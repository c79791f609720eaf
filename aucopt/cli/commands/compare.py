"""``aucopt compare``: the default comparison on one table, and its report."""

import argparse
import os
import re
import shlex
from itertools import pairwise
from pathlib import Path

from aucopt.cli.commands.role_flags import add_role_flags, given_roles, with_negative_values_joined
from aucopt.cli.commands.run import run_and_report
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
    add_role_flags(parser, _FLAGS)
    return parser


def _quoted(text: str) -> str:
    """In Hydra's grammar, where backslashes count double only before a quote."""
    return "'" + re.sub(r"(\\*)('|$)", lambda m: 2 * m[1] + m[2].replace("'", "\\'"), text) + "'"


def _overrides(arguments: argparse.Namespace) -> list[str]:
    data = arguments.data
    if data in defaults.options("dataset") and data != "file" and not Path(data).is_file():
        words, study = [f"dataset={data}"], data
    else:
        from aucopt.config.compose import file_name

        words, study = ["dataset=file", f"dataset.path={_quoted(data)}"], file_name(data)
    if arguments.test is not None:
        if words[0] != "dataset=file":
            raise InputError("--test goes with a file of your own, not with a bundled table.")
        words.append(f"dataset.test_path={_quoted(arguments.test)}")
    for role, value in given_roles(arguments).items():
        text = _quoted(value) if isinstance(value, str) else f"[{','.join(map(_quoted, value))}]"
        words.append(f"dataset.{role}={text}")
    typed = {word.partition("=")[0].lstrip("+") for word in arguments.overrides}
    if twice := typed & {word.partition("=")[0].lstrip("+") for word in words}:
        raise InputError(f"{min(twice)} is given twice, as a flag or DATA and as a setting.")
    usual = {"experiment": "compare", "study": _quoted(study), "histogram": "false"}
    return [*words, *(f"{k}={v}" for k, v in usual.items() if k not in typed), *arguments.overrides]


def _with_order_spelt_out(words: list[str]) -> list[str]:
    """A setting or a file after a bare --ordered is not its list of grades."""

    def is_bare(word: str, following: str) -> bool:
        is_setting = re.match(r"[+~]*[a-z_][\w.]*=", following)
        is_file = os.path.isfile(following)  # noqa: PTH113 (Path.is_file raises on a long word)
        return word == "--ordered" and bool(is_setting or is_file)

    return ["--ordered=true" if is_bare(a, b) else a for a, b in pairwise([*words, ""])]


def main(name: str, words: list[str]) -> int:
    spelt_out = _with_order_spelt_out(with_negative_values_joined(words))
    overrides = _overrides(_parser(name).parse_intermixed_args(spelt_out))
    try:
        return run_and_report(f"{name} {shlex.join(words)}", overrides)
    except InputError as error:
        flags = "|".join(name for name in _FLAGS if "_" not in name)
        raise InputError(re.sub(rf"dataset\.({flags})\b(?!=)", r"--\1", str(error))) from None
