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


def numbers(found):
    return [(r["id"], r["train_auc"], r["test_auc"]) for r in found]


@pytest.mark.ray
def test_a_ray_cluster_gives_the_serial_numbers(loans, cli, records, tmp_path):
    """Ray calls cloud metadata addresses, so it runs where there is loopback alone.

    The PID namespace ends all of Ray's processes with the script.
    """
    home = tmp_path / "home"
    home.mkdir()
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    loans.to_csv("loans.csv", index=False)
    sweep = [
        "-m",
        "dataset=file",
        "dataset.path=loans.csv",
        "dataset.target=status",
        "dataset.positive=default",
        "objective=pairwise_hinge,auc_search",
        "seed=0,1",
    ]
    isolated = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    path = f"{Path(sys.executable).parent}:/usr/sbin:/usr/bin:/sbin:/bin"
    done = subprocess.run(
        [*isolated, "bash", "-c", RAY, "bash", *sweep, "study=ray"],
        env={"HOME": str(home), "PATH": path, "RAY_USAGE_STATS_ENABLED": "0"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "4 fitted" in done.stdout, done.stderr
    cli(*sweep)
    assert numbers(records("ray")) == numbers(records())
