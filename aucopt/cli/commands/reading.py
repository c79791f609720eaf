"""The flags that say how to read a file."""

import argparse
import json
from typing import Any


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
