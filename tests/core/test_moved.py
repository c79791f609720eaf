import importlib

import pytest

import aucopt
from aucopt.core.moved import MOVED


@pytest.mark.parametrize("old", MOVED)
def test_an_old_path_is_the_new_module(old):
    assert importlib.import_module(old) is importlib.import_module(MOVED[old])


def test_an_old_target_names_the_same_table():
    old = {"_target_": "aucopt.data.bundled.load_bundled", "table": "iris"}
    ids = [
        aucopt.compare({"iris": data}, ["logistic"], seeds=[0], progress=False).runs().id[0]
        for data in (old, "iris")
    ]
    assert ids[0] == ids[1]
