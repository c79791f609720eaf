"""The flags that give columns their roles, and those that say how to read a file."""

import argparse
import json
import re
from collections.abc import Iterable
from typing import Any

from aucopt.data.roles import ROLES

ALSO_HELP = "further metrics to set side by side, as in average_precision,precision_at_k:k=100"


def add_role_flags(parser: argparse.ArgumentParser, names: Iterable[str]) -> None:
    add = parser.add_argument_group("the roles of columns").add_argument
    for name in names:
        role = ROLES[name]
        options: dict[str, Any] = {
            "metavar": {"column": "COLUMN", "columns": "A,B"}.get(role.takes, "VALUE")
        }
        if name == "ordered":
            options = {"metavar": "LOW,...,HIGH", "nargs": "?", "const": "true"}
        else:
            options["action"] = "append"
        add(f"--{name.replace('_', '-')}", help=role.meaning.replace("%", "%%"), **options)


def given_roles(arguments: argparse.Namespace) -> dict[str, Any]:
    """A flag that is repeated gives a list, which a role of one column then refuses."""
    given = {}
    for name, role in ROLES.items():
        if (values := getattr(arguments, name, None)) is None:
            continue
        if name == "ordered" or role.takes == "columns":
            values = [
                part.strip()
                for value in ([values] if name == "ordered" else values)
                for part in value.split(",")
            ]
        given[name] = values[0] if len(values) == 1 and role.takes != "columns" else values
    return given


def with_negative_values_joined(words: list[str]) -> list[str]:
    """argparse would take -1,0,1 for a flag."""
    joined: list[str] = []
    for word in words:
        if re.match(r"-[\d.]", word) and joined and re.fullmatch(r"--[\w-]+", joined[-1]):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _flag(text: str) -> bool | str:
    return {"true": True, "false": False}.get(text.lower(), text)


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading the file").add_argument
    add(
        "--format",
        help="such as csv, parquet, excel or libsvm (default: by the file's suffix)",
    )
    add("--sep", help="the field separator (default: found in the file)")
    add("--encoding", help="the text encoding (default: UTF-8)")
    add("--sheet", help="the Excel sheet (default: the first)")
    add("--header", type=_flag, metavar="true|false", help="whether a line names the columns")
    add(
        "--skiprows",
        type=json.loads,
        default=0,
        metavar="N|[2,7]",
        help="lines to leave out: a count from the top, or their numbers",
    )
    add("--skipfooter", type=int, default=0, help="lines to leave out at the end")
    add("--quoting", type=_flag, metavar="true|false", help="false reads quotes as ordinary text")
    add("--decimal", help="the decimal mark (default: as in training)")
    add("--thousands", help="the thousands separator (default: as in training)")
    add(
        "--na-values",
        "--na_values",
        nargs="+",
        default=[],
        help="further markers of a missing value",
    )


def reading_options(arguments: argparse.Namespace) -> dict[str, Any]:
    from aucopt.models.scoring import READING_OPTIONS

    return {key: getattr(arguments, key) for key in READING_OPTIONS}
