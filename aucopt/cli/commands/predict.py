"""``aucopt predict``: score a file with a run's stored model."""

import argparse
import sys
import warnings
from pathlib import Path

from aucopt.cli.commands.flags import add_reading_flags, file_of_rows, reading_options


def _arguments(name: str, words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog=name,
        description="Score each row of a file, in order. Two classes get a label and probability.",
    )
    add = parser.add_argument
    add("run", type=Path, help="a run's folder, or its model.json")
    add("file", type=file_of_rows, help="the rows to score, in any format that a study reads")
    add("-o", "--output", type=Path, help="the CSV file to write (default: standard output)")
    add(
        "--id",
        "--id-column",
        metavar="COLUMN",
        action="append",
        default=[],
        help="a column to carry through; may be repeated",
    )
    parser.add_argument(
        "--module", metavar="PATH", help="what makes your network, as nets.make_net"
    )
    add_reading_flags(parser)
    return parser.parse_args(words)


def main(name: str, words: list[str]) -> int:
    """Run ``aucopt predict`` with the words that follow it, and return the exit status."""
    arguments = _arguments(name, words)
    from aucopt.core.files import csv_bytes
    from aucopt.core.outputs import write_named
    from aucopt.models.scoring import score_file
    from aucopt.records.stored_models import load_model

    output = arguments.output
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        model = load_model(arguments.run, arguments.module)
        scored = score_file(model, arguments.file, arguments.id, **reading_options(arguments))
    for warning in caught:
        print(f"warning: {warning.message}", file=sys.stderr)
    if output is None:
        rest = memoryview(csv_bytes(scored))
        while rest:  # An unbuffered stream may take only a part, and fails on the next.
            rest = rest[sys.stdout.buffer.write(rest) :]
    else:
        write_named(output, csv_bytes(scored), [arguments.file, *(model.files or ())])
        if output.is_file():
            print(f"Scored {len(scored):,} rows: {output}")
    return 0
