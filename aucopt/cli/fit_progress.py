"""A progress line for a fit that takes more than a moment."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from aucopt.solvers.result import Step, listener

_QUIET_SECONDS = 2.0


@contextmanager
def fit_progress(title: str) -> Iterator[None]:
    """Print a slow fit's elapsed time, and any solver's latest step, during a `with` block."""
    latest: Step = {}
    finished = threading.Event()
    start = time.monotonic()
    live = sys.stderr.isatty()

    def show() -> None:
        shown, wait = False, _QUIET_SECONDS
        while not finished.wait(wait):
            line = f"fitting {title}: {time.monotonic() - start:.0f} s"
            if latest:
                line += f", iteration {latest['iteration']}, objective {latest['value']:.8g}"
            print(f"\r\x1b[K{line}" if live else f"{line}\n", end="", file=sys.stderr, flush=True)
            shown, wait = True, 0.25 if live else 10.0
        if shown and live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    thread = threading.Thread(target=show, daemon=True)
    token = listener.set(latest.update)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
        listener.reset(token)
