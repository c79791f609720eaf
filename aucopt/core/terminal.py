"""What every command shares: text for any console, and one line on bad input."""

import gc
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from aucopt.core.errors import InputError, one_line
from aucopt.core.forks import allow_forks

DEBUG_VARIABLE = "AUCOPT_DEBUG"


def wants_tracebacks() -> bool:
    """Tell whether the user asked for tracebacks in place of one-line errors."""
    return bool(os.environ.get(DEBUG_VARIABLE))


def plain_signs(text: str) -> str:
    """Replace our typographic signs, such as − and ≤, by ASCII that any console can show."""
    return text.translate(str.maketrans({"−": "-", "–": "-", "≤": "<=", "≥": ">=", "×": "x"}))


@contextmanager
def command_line() -> Iterator[None]:
    """Set the process up for a command, and end it with one line if its input was bad."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports create many objects that never die; scanning them costs a tenth of a short command.
    gc.set_threshold(200_000)
    # By default, OpenMP's threads spin so long for each other that a fit of boosted trees takes
    # minutes on a busy machine. This shorter wait costs little on an idle one.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "300")
    allow_forks()
    try:
        try:
            yield
        except SystemExit:
            sys.stdout.flush()  # So that a full disk is met here.
            raise
    except KeyboardInterrupt:
        print("\nInterrupted. Finished work is kept; repeat the command.", file=sys.stderr)
        sys.exit(130)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os._exit(1)
    except (InputError, OSError, MemoryError) as error:
        if wants_tracebacks():
            raise
        try:
            sys.stdout.flush()
        except OSError:  # Python would try again on its way out, and change the status.
            sys.stdout = io.StringIO()
        sys.exit(f"error: {one_line(error)}")
    finally:
        gc.freeze()
