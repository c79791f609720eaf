"""``aucopt predict``: score a file with a run's stored model."""

import argparse
import json
import sys
import warnings
from pathlib import Path

from aucopt.core.errors import InputError


def _flag(text: str) -> bool | str:
    return {"true": True, "false": False}.get(text.lower(), text)


def _arguments(name: str, words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog=name,
        description="Write score, label and probability for each row of a file, in its order.",
    )
    add = parser.add_argument
    add("run", type=Path, help="a run's folder, or its model.json")
    add("file", type=Path, help="the rows to score, in any format that a study reads")
    add("-o", "--output", type=Path, help="the CSV file to write (default: standard output)")
    add(
        "--id",
        "--id-column",
        metavar="COLUMN",
        action="append",
        default=[],
        help="a column to carry through; may be repeated",
    )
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
    return parser.parse_args(words)


def main(name: str, words: list[str]) -> int:
    arguments = _arguments(name, words)
    from aucopt.core.files import csv_bytes, write_whole
    from aucopt.data.readers.skipping import Skipped
    from aucopt.data.readers.source import Source
    from aucopt.models.scoring import score_file
    from aucopt.records.stored_models import load_model

    output = arguments.output
    if output and output.exists() and arguments.file.exists() and output.samefile(arguments.file):
        raise InputError("--output is the input file, which would be lost. Choose another name.")
    if output and output.is_dir():
        raise InputError(f"--output {str(output)!r} is a folder. Name a file.")
    options = ("format", "sep", "encoding", "sheet", "header", "quoting")
    skipped = Skipped.of(arguments.skiprows, arguments.skipfooter, "--")
    source = Source(
        arguments.file,
        prefix="--",
        skipped=skipped,
        **{key: getattr(arguments, key) for key in options},
    )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        scored = score_file(
            load_model(arguments.run),
            source,
            arguments.id,
            decimal=arguments.decimal,
            thousands=arguments.thousands,
            na_values=arguments.na_values,
        )
    for warning in caught:
        print(f"warning: {warning.message}", file=sys.stderr)
    if output is None:
        sys.stdout.buffer.write(csv_bytes(scored))
    elif output.exists() and not output.is_file():  # A pipe or a device must not be replaced.
        output.write_bytes(csv_bytes(scored))
    else:
        write_whole(output.resolve(), csv_bytes(scored))
        print(f"Scored {len(scored):,} rows: {output}")
    return 0
