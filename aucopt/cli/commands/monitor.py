"""``aucopt monitor``: check a stored model on a later file."""

import argparse
import shlex
from pathlib import Path

from aucopt.cli.commands.flags import (
    add_reading_flags,
    add_role_flags,
    file_of_rows,
    given_roles,
    reading_options,
    with_negative_values_joined,
)
from aucopt.data.roles import ROLES, Roles


def main(name: str, words: list[str]) -> int:
    """Run ``aucopt monitor`` with the words that follow it, and return the exit status."""
    parser = argparse.ArgumentParser(
        prog=name,
        usage="%(prog)s MODEL FILE [--target COLUMN] [options]",
        description="Report what has shifted since training and, with labels, how the model does.",
    )
    parser.add_argument("model", type=Path, help="a run's folder, or its model.json")
    parser.add_argument("file", type=file_of_rows, help="the later rows")
    parser.add_argument("-o", "--output", metavar="DIR", help="default: results/<file>-monitoring")
    add_role_flags(parser, [name for name, role in ROLES.items() if role.monitored])
    parser.add_argument(
        "--reference", metavar="FILE", help="rows to compare with (default: training)"
    )
    parser.add_argument(
        "--module", metavar="PATH", help="what makes your network, as nets.make_net"
    )
    add_reading_flags(parser)
    arguments = parser.parse_args(with_negative_values_joined(words))

    from aucopt.api.monitoring import free_folder, monitored
    from aucopt.config.compose import file_name
    from aucopt.core.files import folder_name
    from aucopt.records.stored_models import load_model

    roles = Roles(**given_roles(arguments))
    reading = reading_options(arguments)
    command = f"{name} {shlex.join(words)}"
    model = load_model(arguments.model, arguments.module)
    found = monitored(model, arguments.file, roles, arguments.reference, "--", reading, command)
    default = Path("results", folder_name(f"{file_name(str(arguments.file))}-monitoring"))
    page = found.report(arguments.output or free_folder(default, found))
    print(f"{found!r}\n\nReport: {page}")
    return 0
