"""``python -m aucopt.run``, which is ``aucopt run``."""

import sys

from aucopt.cli.commands import run
from aucopt.core.terminal import run_command

__all__: list[str] = []


def main() -> int:
    return run.main("python -m aucopt.run", sys.argv[1:])


if __name__ == "__main__":
    run_command(main)
