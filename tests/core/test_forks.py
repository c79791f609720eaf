"""Work that a command shares among forks gives what one process gives."""

import sys

import pytest

SCRIPT = """
import os
from aucopt.core import forks

def work(item):
    if item == 3 and os.getpid() != here and fails:
        os._exit(1)
    return item * item, os.getpid()

here, os.sched_getaffinity = os.getpid(), lambda _: {0, 1}
for is_command, fails in ((False, False), (True, False), (True, True)):
    if is_command:
        forks.allow_forks()
    squares, processes = zip(*forks.map_in_forks(work, range(5)))
    print(squares, len(set(processes)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks.")
def test_only_a_command_forks_and_a_dead_fork_s_share_is_done_again(python):
    lines = python("-c", SCRIPT, OMP_NUM_THREADS="2").stdout.splitlines()
    assert lines == [f"(0, 1, 4, 9, 16) {n_processes}" for n_processes in (1, 2, 1)]


@pytest.mark.slow
def test_compare_gives_the_same_figures_on_several_cores(python, tmp_path):
    words = [
        "-m",
        "aucopt",
        "compare",
        "haberman",
        "objective=logistic,svm,boosting",
        "seed=range(14)",
    ]
    tables = []
    for study, n_jobs in (("one", 1), ("several", "auto")):
        done = python(*words, f"study={study}", f"n_jobs={n_jobs}", OMP_NUM_THREADS="2")
        assert "42 fitted, 0 reused, 0 failed" in done.stdout, done.stderr
        tables.append(done.stdout.partition("Report:")[0])
    assert tables[0] == tables[1]
    one, several = (
        [path.read_bytes() for path in sorted(tmp_path.glob(f"results/{study}/figures/*-roc.png"))]
        for study in ("one", "several")
    )
    assert one == several != []
