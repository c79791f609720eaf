"""The ``aucopt`` command, and ``python -m aucopt``."""

import argparse
import os
import sys
from importlib import import_module

from aucopt import __version__
from aucopt.core.terminal import command_line

COMMANDS = {
    "compare": "fit the default methods to a table, and say whether any is better",
    "run": "fit one method, or a sweep, from Hydra settings",
    "report": "rebuild a study's report",
    "refit": "fit a study's method to all rows",
    "predict": "score a file with a stored model",
    "monitor": "check a stored model on a later file",
}


def main() -> int:
    """Hand the command line to the command that it names, and return the exit status."""
    listed = "\n".join(f"  {name:<9} {meaning}" for name, meaning in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="aucopt",
        usage="aucopt COMMAND [--help] ...",
        description=f"Does optimising AUC beat logistic regression on your table?\n\n{listed}",
        epilog="example: aucopt compare loans.csv --target status --positive default",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help=argparse.SUPPRESS)
    command = parser.parse_args(sys.argv[1:2] or ["--help"]).command
    return import_module(f"aucopt.cli.commands.{command}").main(f"aucopt {command}", sys.argv[2:])


def start() -> None:
    """Run the ``aucopt`` command, and exit."""
    sys.path.append(os.getcwd())  # noqa: PTH109 (as under python -m, a _target_ may lie here)
    with command_line():
        sys.exit(main())


if __name__ == "__main__":
    start()
