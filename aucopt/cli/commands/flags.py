"""The flags that give columns their roles, and those that say how to read a file."""

import argparse
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from aucopt.data.roles import ROLES

ALSO_HELP = "further metrics to report, as in average_precision,precision_at_k:k=100"


def flag_of(role: str) -> str:
    """Return the flag of a column role, such as ``--time-format``."""
    return f"--{role.replace('_', '-')}"


def add_role_flags(parser: argparse.ArgumentParser, names: Iterable[str]) -> None:
    """Give a parser a flag for each of the named column roles."""
    add = parser.add_argument_group("the roles of columns").add_argument
    for name in names:
        role = ROLES[name]
        meaning = role.summary.replace("%", "%%")
        if name == "ordered":
            add(flag_of(name), help=meaning, metavar="LOW,...,HIGH", nargs="?", const="true")
        elif name == "independent":
            add(flag_of(name), help=meaning, action="append_const", const=True)
        else:
            placeholder = {"column": "COLUMN", "columns": "A,B"}.get(role.takes, "VALUE")
            add(flag_of(name), help=meaning, metavar=placeholder, action="append")


def given_roles(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the column roles, such as target or weight, that flags gave, as a dict by role.

    A flag that is repeated gives a list, which a role of one column then refuses.
    """
    given: dict[str, Any] = {}
    for name, role in ROLES.items():
        values = getattr(arguments, name, None)
        if values is None:
            continue
        if name == "ordered":
            values = _split_at_commas([values])
        if role.takes == "columns":
            given[name] = _split_at_commas(values)
        else:
            given[name] = values[0] if len(values) == 1 else values
    return given


def _split_at_commas(texts: list[str]) -> list[str]:
    return [part.strip() for text in texts for part in text.split(",")]


def with_negative_values_joined(words: list[str]) -> list[str]:
    """Join a value such as -1,0,1 to its flag with "=", since argparse would take it for a flag."""
    joined: list[str] = []
    for word in words:
        if re.match(r"-[\d.]", word) and joined and re.fullmatch(r"--[\w-]+", joined[-1]):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def file_of_rows(text: str) -> Path:
    """Return the path of the rows that follow a model, unless it is a second run."""
    path = Path(text)
    if path.name == "model.json" or any(path.glob("run.json")):
        raise argparse.ArgumentTypeError(
            f"{text} is a second run. Name one run, and not a pattern that matches several."
        )
    return path


def _true_or_false(text: str) -> bool | str:
    return {"true": True, "false": False}.get(text.lower(), text)


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    """Give a parser the flags that say how a file is to be read."""
    add = parser.add_argument_group("reading the file").add_argument
    add(
        "--format",
        help="the file's format, such as csv, parquet, excel or libsvm (default: by its suffix)",
    )
    add("--sep", help="the field separator (default: found in the file)")
    add("--encoding", help="the text encoding (default: UTF-8)")
    add("--sheet", help="the Excel sheet (default: the first)")
    add(
        "--header",
        type=_true_or_false,
        metavar="true|false",
        help="whether the file has a line of column names",
    )
    add(
        "--skiprows",
        type=json.loads,
        default=0,
        metavar="N|[2,7]",
        help="how many lines to skip at the top, or a list of the line numbers to skip",
    )
    add("--skipfooter", type=int, default=0, help="how many lines to skip at the end")
    add(
        "--quoting",
        type=_true_or_false,
        metavar="true|false",
        help="false reads quotes as ordinary text",
    )
    add("--decimal", help="the decimal mark (default: as in training)")
    add("--thousands", help="the thousands separator (default: as in training)")
    add(
        "--na-values",
        "--na_values",
        nargs="+",
        default=[],
        help="further texts that mean a missing value",
    )


def reading_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the values of the flags that `add_reading_flags` added."""
    from aucopt.models.scoring import READING_OPTIONS

    return {key: getattr(arguments, key) for key in READING_OPTIONS}
