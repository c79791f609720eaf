import subprocess
import sys
from pathlib import Path

import pytest

RAY = """
set -e
ip link set lo up
ray get-auth-token --generate >/dev/null
(cd "$HOME" && ray start --head --node-ip-address=127.0.0.1 --port=6390 --num-cpus=2 \
    --include-dashboard=false --disable-usage-stats --object-store-memory=200000000)
python -m aucopt.run "$@" hydra/launcher=ray hydra.launcher.ray.init.address=127.0.0.1:6390 \
    +hydra.launcher.ray.init.object_store_memory=null \
    +hydra.launcher.ray.init._node_ip_address=127.0.0.1
"""
LOSS = """
import numpy as np
def exponential(margin):
    return np.exp(-margin)
"""


def numbers(found):
    return [(r["id"], r["train_auc"], r["test_auc"]) for r in found]


@pytest.mark.ray
def test_a_ray_cluster_gives_the_serial_numbers(loans, python, records, tmp_path):
    """Ray calls cloud metadata addresses, so it runs where there is loopback alone.

    The PID namespace ends all of Ray's processes with the script. The head starts in another
    folder than the sweep, whose loss is a module of the user's. Ray's launcher holds cloudpickle
    back, so `n_jobs` is tried beside it.
    """
    home = tmp_path / "home"
    home.mkdir()
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    loans.to_csv(tmp_path / "loans.csv", index=False)
    (tmp_path / "my_losses.py").write_text(LOSS)
    sweep = [
        "-m",
        "dataset=file",
        "dataset.path=loans.csv",
        "dataset.target=status",
        "dataset.positive=default",
        "objective=pairwise,auc_search",
        "objective.loss=my_losses.exponential",
        "seed=0,1",
    ]
    isolated = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    path = f"{Path(sys.executable).parent}:/usr/sbin:/usr/bin:/sbin:/bin"
    done = subprocess.run(
        [*isolated, "bash", "-c", RAY, "bash", *sweep, "study=ray"],
        cwd=tmp_path,
        env={"HOME": str(home), "PATH": path, "RAY_USAGE_STATS_ENABLED": "0"},
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert "4 fitted" in done.stdout, done.stderr
    for words in (["study=serial"], ["study=workers", "n_jobs=2"]):
        done = python("-m", "aucopt.run", *sweep, *words)
        assert "4 fitted" in done.stdout, done.stderr
    assert numbers(records("ray")) == numbers(records("workers")) == numbers(records("serial"))
