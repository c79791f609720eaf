"""``aucopt monitor``: check a stored model on a later file."""

import argparse
from pathlib import Path

from aucopt.cli.commands.reading import add_reading_flags, reading_options

_ROLES = {
    "target": "the column of labels; without it, only stability is checked",
    "positive": "its positive value (default: the model's)",
    "time": "a column of times, for figures by period",
    "time_format": "such as %%d/%%m/%%Y, for dates that could be read in two ways",
    "period": "day, month, quarter or year (default: the shortest that gives few)",
    "segment": "a column by which to break the figures down",
    "weight": "a column of weights",
    "group": "a column of groups whose rows are not independent",
}


def main(name: str, words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog=name,
        usage="%(prog)s MODEL FILE [--target COLUMN] [options]",
        description="Report what has shifted since training and, with labels, how the model does.",
    )
    parser.add_argument("model", type=Path, help="a run's folder, or its model.json")
    parser.add_argument("file", type=Path, help="the later rows")
    parser.add_argument("-o", "--output", metavar="DIR", help="default: results/<file>-monitoring")
    for role, meaning in _ROLES.items():
        parser.add_argument(f"--{role.replace('_', '-')}", metavar="X", help=meaning)
    parser.add_argument(
        "--reference", metavar="FILE", help="rows to compare with (default: training)"
    )
    add_reading_flags(parser)
    arguments = parser.parse_args(words)

    from aucopt.api.monitoring import monitored
    from aucopt.config.compose import file_name
    from aucopt.core.files import folder_name
    from aucopt.data.datasets.frames import ColumnOptions

    roles = ColumnOptions(**{role: getattr(arguments, role) for role in _ROLES})
    reading = reading_options(arguments)
    found = monitored(arguments.model, arguments.file, roles, arguments.reference, "--", reading)
    default = Path("results", folder_name(f"{file_name(str(arguments.file))}-monitoring"))
    print(f"{found!r}\n\nReport: {found.report(arguments.output or default)}")
    return 0
