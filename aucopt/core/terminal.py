"""How a command ends on bad input: one line and an exit code."""

import gc
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from aucopt.core.errors import InputError, one_line

DEBUG_VARIABLE = "AUCOPT_DEBUG"


def wants_tracebacks() -> bool:
    return bool(os.environ.get(DEBUG_VARIABLE))


def run_command(command: Callable[[], int]) -> NoReturn:
    # Imports create many objects that never die; scanning them costs a tenth of a short command.
    gc.set_threshold(200_000)
    try:
        sys.exit(command())
    except KeyboardInterrupt:
        print("\nInterrupted. Finished work is kept; repeat the command.", file=sys.stderr)
        sys.exit(130)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os._exit(1)
    except (InputError, OSError, MemoryError) as error:
        if wants_tracebacks():
            raise
        sys.exit(f"error: {one_line(error)}")
    finally:
        gc.freeze()
