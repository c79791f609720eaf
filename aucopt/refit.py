"""``python -m aucopt.refit``, which is ``aucopt refit``."""

import sys

from aucopt.cli.commands import refit
from aucopt.core.terminal import command_line

__all__: list[str] = []


def main() -> int:
    return refit.main("python -m aucopt.refit", sys.argv[1:])


if __name__ == "__main__":
    with command_line():
        sys.exit(main())
