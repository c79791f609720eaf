"""What a command sets up in its process."""

import pytest

SCRIPT = """
import os, sys
from aucopt.core.terminal import command_line

for name in ("GOMP_SPINCOUNT", "OMP_WAIT_POLICY"):
    os.environ.pop(name, None)
os.environ.update(word.split("=") for word in sys.argv[1:])
with command_line():
    print(os.environ.get("GOMP_SPINCOUNT"))
"""


@pytest.mark.parametrize(
    ("given", "spins"),
    [([], "300"), (["GOMP_SPINCOUNT=7"], "7"), (["OMP_WAIT_POLICY=active"], "None")],
)
def test_a_command_shortens_openmp_s_wait_unless_the_user_has_chosen(python, given, spins):
    assert python("-c", SCRIPT, *given).stdout.split() == [spins]
