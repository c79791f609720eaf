"""``python -m aucopt.run``, which is ``aucopt run``."""

import sys

from aucopt.cli.call import Call
from aucopt.cli.hydra.command import launch
from aucopt.core.terminal import command_line

__all__: list[str] = []


def main() -> int:
    return launch(Call.of("python -m aucopt.run", sys.argv[1:]), sys.argv[1:])


if __name__ == "__main__":
    with command_line():
        sys.exit(main())
