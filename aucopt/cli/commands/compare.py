"""``aucopt compare``: the default comparison on one table, and its report."""

import argparse
import os
import re
import shlex
from itertools import pairwise
from pathlib import Path

from aucopt.cli.commands.run import run_and_report
from aucopt.config import defaults
from aucopt.core.errors import InputError

_ROLES = {
    "target": "the column to predict; without it, the likely ones are listed",
    "positive": "its positive value, or that of --event; 0/1 and true/false need none",
    "event": "the target is a time, and this column says if it ended in the event",
    "within": "a column of groups, such as users; only rows of one group are compared",
    "weight": "a column of weights",
    "group": "a column of groups, whose rows stay on one side of each split",
    "time": "a column of times; add split=time to test on the latest rows",
    "segment": "a column by which to break the results down",
}
_LISTS = {
    "drop": "columns to leave out",
    "keep": "the only columns to use",
    "categorical": "columns that are categories, whatever they look like",
    "scores": "columns that already hold scores, to compare with",
    "increasing": "columns with which the score may only rise",
    "decreasing": "columns with which it may only fall",
}


def _parser(name: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=name,
        usage="%(prog)s DATA --target COLUMN [--positive VALUE] [options] [key=value ...]",
        description="Fit the default methods to the same splits, and say whether any is better.",
        epilog="Any setting may follow, such as tune=true, split=kfold or n_jobs=2.",
    )
    parser.add_argument("data", metavar="DATA", help="a file, or the name of a bundled table")
    parser.add_argument("overrides", nargs="*", help=argparse.SUPPRESS)
    for role, meaning in _ROLES.items():
        parser.add_argument(
            f"--{role}", metavar="VALUE" if role == "positive" else "COLUMN", help=meaning
        )
    for role, meaning in _LISTS.items():
        parser.add_argument(f"--{role}", metavar="A,B", action="append", help=meaning)
    parser.add_argument(
        "--ordered",
        metavar="LOW,...,HIGH",
        nargs="?",
        const="true",
        help="the target is a number, or one of these grades",
    )
    return parser


def _quoted(text: str) -> str:
    """In Hydra's grammar, where backslashes count double only before a quote."""
    return "'" + re.sub(r"(\\*)('|$)", lambda m: 2 * m[1] + m[2].replace("'", "\\'"), text) + "'"


def _overrides(arguments: argparse.Namespace) -> list[str]:
    data = arguments.data
    if data in defaults.options("dataset") and data != "file" and not Path(data).is_file():
        words, study, sign = [f"dataset={data}"], data, "++"
    else:
        from aucopt.config.compose import file_name

        words, study, sign = ["dataset=file", f"dataset.path={_quoted(data)}"], file_name(data), ""
    for role in _ROLES:
        value = getattr(arguments, role)
        if value is not None:
            words.append(f"{sign}dataset.{role}={_quoted(value)}")
    for role in _LISTS:
        if given := getattr(arguments, role):
            names = [name.strip() for names in given for name in names.split(",")]
            words.append(f"{sign}dataset.{role}=[{','.join(map(_quoted, names))}]")
    if arguments.ordered is not None:
        grades = [_quoted(grade.strip()) for grade in arguments.ordered.split(",")]
        order = f"[{','.join(grades)}]" if len(grades) > 1 else grades[0]
        words.append(f"{sign}dataset.ordered={order}")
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
    overrides = _overrides(_parser(name).parse_intermixed_args(_with_order_spelt_out(words)))
    try:
        return run_and_report(f"{name} {shlex.join(words)}", overrides)
    except InputError as error:
        flags = "|".join([*_ROLES, *_LISTS, "ordered"])
        raise InputError(re.sub(rf"dataset\.({flags})\b(?!=)", r"--\1", str(error))) from None
