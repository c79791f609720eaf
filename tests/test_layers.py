import re

import aucopt

LAYERS = [
    "core", "metrics", "losses", "solvers", "estimators",
    "data", "records", "figures", "runs", "report",
]  # fmt: skip


def test_imports_point_one_way(root):
    for index, layer in enumerate(LAYERS):
        text = "".join(path.read_text() for path in (root / "aucopt" / layer).glob("*.py"))
        used = set(re.findall(r"(?m)^\s*from aucopt\.(\w+)", text))
        assert used <= set(LAYERS[: index + 1]), layer
        assert bool(re.search(r"(from|import) (hydra|omegaconf)", text)) == (layer == "runs")
        if layer == "report":
            assert not used & {"runs", "estimators", "solvers"}


def test_every_public_name_loads():
    assert [getattr(aucopt, name).__name__ for name in aucopt.__all__] == aucopt.__all__
