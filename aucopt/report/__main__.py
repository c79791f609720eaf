"""The entry point ``python -m aucopt.report``, which does the same as ``aucopt report``."""

import sys

from aucopt.cli.commands import report
from aucopt.core.terminal import command_line


def main() -> int:
    return report.main("python -m aucopt.report", sys.argv[1:])


if __name__ == "__main__":
    with command_line():
        sys.exit(main())
