"""``python -m aucopt.predict``, which is ``aucopt predict``."""

import sys

from aucopt.cli.commands import predict
from aucopt.core.terminal import command_line

__all__: list[str] = []


def main() -> int:
    return predict.main("python -m aucopt.predict", sys.argv[1:])


if __name__ == "__main__":
    with command_line():
        sys.exit(main())
