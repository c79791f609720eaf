import shutil

import pytest

FIT = """
import numpy as np, aucopt
rng = np.random.default_rng(0)
X = rng.normal(size=(90_000, 4)); y = X[:, 0] + rng.normal(size=len(X)) > 1
print(aucopt.roc_auc(y, X[:, 0]), *aucopt.AUCSearch(effort=0.05).fit(X[:3000], y[:3000]).coef_[0])
for kind in (aucopt.PairwiseHinge, aucopt.PairwiseLogistic):
    print(*kind().fit(X, y).coef_[0].round(10))
"""


@pytest.mark.slow
def test_results_do_not_depend_on_the_thread_count(python):
    one, two = (python("-c", FIT, OMP_NUM_THREADS=count) for count in "12")
    assert one.returncode == 0, one.stderr
    assert one.stdout == two.stdout


def test_runs_where_no_cache_can_be_written(python, root, tmp_path):
    # A file in place of each cache folder blocks writing even for root.
    shutil.copytree(root / "aucopt", tmp_path / "aucopt", ignore=shutil.ignore_patterns("__pyc*"))
    for init in (tmp_path / "aucopt").rglob("__init__.py"):
        init.with_name("__pycache__").touch()
    blocked = str(tmp_path / "aucopt" / "__pycache__")
    script = "import aucopt; print(aucopt.__file__, aucopt.roc_auc([0, 1, 1], [1, 2, 0]))"
    done = python("-c", script, HOME=blocked, XDG_CACHE_HOME=blocked, NUMBA_CACHE_DIR="")
    assert done.stdout.split() == [str(tmp_path / "aucopt" / "__init__.py"), "0.5"], done.stderr
