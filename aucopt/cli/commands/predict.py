"""``aucopt predict``: score a file with a run's stored model."""

import argparse
import sys
import warnings
from pathlib import Path

from aucopt.cli.commands.reading import add_reading_flags, reading_options
from aucopt.core.errors import InputError


def _arguments(name: str, words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog=name,
        description="Score each row of a file, in order. Two classes get a label and probability.",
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
    add_reading_flags(parser)
    return parser.parse_args(words)


def main(name: str, words: list[str]) -> int:
    arguments = _arguments(name, words)
    from aucopt.core.files import csv_bytes, write_whole
    from aucopt.models.scoring import score_file
    from aucopt.records.stored_models import load_model

    output = arguments.output
    if output and output.exists() and arguments.file.exists() and output.samefile(arguments.file):
        raise InputError("--output is the input file, which would be lost. Choose another name.")
    if output and output.is_dir():
        raise InputError(f"--output {str(output)!r} is a folder. Name a file.")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        model = load_model(arguments.run)
        scored = score_file(model, arguments.file, arguments.id, **reading_options(arguments))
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
