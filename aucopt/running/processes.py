"""Worker processes that end with their caller, and whose death harms no other worker.

A pool such as joblib's ends all of its workers when one dies, and cannot tell which task was the
cause. So each worker here has a pipe of its own, and answers for each step of its task.
"""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from multiprocessing.connection import wait
from typing import Any

from joblib import ParallelBackendBase, cpu_count, parallel_config
from joblib.externals.loky.backend.process import LokyProcess
from threadpoolctl import threadpool_limits

from aucopt.core.forks import start_fork

# A worker waits this long for a further call, which then need not import the libraries again.
_IDLE_SECONDS = 300
_PAUSE_SECONDS = 0.25
_EXIT_SECONDS = 2
_KILL = getattr(signal, "SIGKILL", signal.SIGTERM)
_PR_SET_PDEATHSIG = 1


class WorkerDied(Exception):
    """The error for a worker that ended before it answered. The message says how it ended."""


# A function that starts a process which serves the given end of a pipe, and returns that process.
Start = Callable[[Any], Any]


class Worker:
    """A process that carries out one task at a time. It ends when this object is dropped."""

    def __init__(self, start: Start) -> None:
        self.pipe, far_end = multiprocessing.Pipe()
        self._process = start(far_end)
        far_end.close()
        self._last_heard = time.monotonic()

    def begin(self, task: Callable[..., Iterable[bytes]], *arguments: Any) -> None:
        """Have the worker call `task`, and send back each answer that the task yields."""
        with suppress(ConnectionError):  # `answer` reports the death.
            self.pipe.send((task, arguments))

    def is_alive(self) -> bool:
        """Tell whether the worker's process is still running."""
        return self._process.is_alive()

    def answer(self) -> bytes:
        """Return the bytes that a worker process sent, or raise `WorkerDied` if it has ended."""
        self._last_heard = time.monotonic()
        with suppress(EOFError, OSError):
            if self.pipe.poll():
                return self.pipe.recv_bytes()
        self._process.join(_EXIT_SECONDS)  # A worker that exits closes its pipe first.
        self.kill()
        code = self._process.exitcode
        raise WorkerDied(signal.strsignal(-code) if code < 0 else f"exit code {code}")

    def is_ready(self) -> bool:
        """Tell whether an idle worker is alive, and is not about to stop waiting for a task."""
        return self.is_alive() and time.monotonic() < self._last_heard + _IDLE_SECONDS / 2

    def kill(self) -> None:
        """End the worker at once, whatever it is doing."""
        if self.is_alive():
            with suppress(OSError):  # It has just ended by itself.
                os.kill(self._process.pid, _KILL)
        self._process.join()


class Pool:
    """A pool of up to `size` worker processes. It starts new ones only if none is `idle`."""

    def __init__(self, size: int, start: Start, idle: list[Worker]) -> None:
        self.size = size
        self.busy: list[Worker] = []
        self._start = start
        self._idle = idle

    def take(self, wanted: int) -> list[Worker]:
        """Mark up to `wanted` more workers as busy, within the pool's size, and return them."""
        self._idle[:] = filter(Worker.is_ready, self._idle)
        n_busy = len(self.busy)
        for _ in range(min(wanted, self.size - n_busy)):
            self.busy.append(self._idle.pop() if self._idle else Worker(self._start))
        return self.busy[n_busy:]

    def release(self, worker: Worker) -> None:
        """Take back a worker that has finished its task, or has died."""
        self.busy.remove(worker)
        self._idle.append(worker)

    def next_with_news(self) -> Worker:
        """Wait until a busy worker has answered or died, and return it."""
        while True:
            # The pause lets a notebook's interrupt through. It also shows the death of a worker
            # whose own children keep its pipe open.
            ready = wait([worker.pipe for worker in self.busy], _PAUSE_SECONDS)
            for worker in self.busy:
                if worker.pipe in ready or not (ready or worker.is_alive()):
                    return worker


@contextmanager
def lasting_pool(size: int) -> Iterator[Pool]:
    """Provide a pool of new processes that divide the cores, and wait for a further call."""
    threads = str(max(cpu_count() // size, 1))
    names = ParallelBackendBase.MAX_NUM_THREADS_VARS
    environment = {name: os.environ.get(name, threads) for name in names}
    # What a worker prints, and the traceback of its crash, must not be lost with it.
    environment |= {"PYTHONUNBUFFERED": "1", "PYTHONFAULTHANDLER": "1"}

    def start(pipe: Any) -> Any:
        # Unlike the standard library's, loky's process does not run the caller's script again.
        process = LokyProcess(target=_serve, args=(pipe,), daemon=True, env=environment)
        process.start()
        return process

    idle = _idle_workers(os.getpid(), threading.current_thread(), str(environment))
    pool = Pool(size, start, idle)
    try:
        yield pool
    finally:
        for worker in pool.busy:
            worker.kill()


@contextmanager
def forked_pool(size: int) -> Iterator[Pool]:
    """Provide a pool of forks of this process, which have its libraries and tables at once."""
    idle: list[Worker] = []
    pool = Pool(size, partial(start_fork, _serve_in_a_fork), idle)
    try:
        yield pool
    finally:
        for worker in pool.busy + idle:
            worker.kill()


@lru_cache(maxsize=1)
def _idle_workers(process_id: int, thread: threading.Thread, environment: str) -> list[Worker]:
    """Return the shared list of idle worker processes that this thread may use again.

    Each thread has its own list, since on Linux a worker ends with the thread that started it.
    """
    return []


def end_with_parent() -> None:
    """Make this worker process end as soon as its parent has ended, even by SIGKILL."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    if sys.platform == "linux":  # The kernel can also end a fit that never releases the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, _KILL)

    def watch() -> None:
        if sys.platform == "win32":
            parent.join()
        else:
            while os.getppid() == parent.pid:
                time.sleep(_PAUSE_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _serve_in_a_fork(pipe: Any) -> None:
    """Run a forked worker's loop on one thread, since OpenMP's pool does not survive a fork."""
    os.environ.update(dict.fromkeys(ParallelBackendBase.MAX_NUM_THREADS_VARS, "1"))
    with threadpool_limits(1):
        _serve(pipe)


def _serve(pipe: Any) -> None:
    """Run a worker process's loop: do each task from the pipe, until it closes or stays idle."""
    end_with_parent()
    signal.signal(signal.SIGINT, lambda *_: None)  # The caller decides what Ctrl-C ends.
    # To the caller this is a daemon, which it ends on exit. A fit may still start processes.
    multiprocessing.current_process().daemon = False
    # As in joblib's own workers, an estimator's n_jobs starts threads.
    with parallel_config("threading"), suppress(EOFError, ConnectionError):
        while pipe.poll(_IDLE_SECONDS):
            task, arguments = pipe.recv()
            for answer in task(*arguments):
                pipe.send_bytes(answer)
