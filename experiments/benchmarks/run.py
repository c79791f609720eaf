"""Time aucopt beside other libraries, and write a page for each part into results/benchmarks/.

    make bench
    python -m experiments.benchmarks.run [PART ...]

The timed functions take turns, and each figure is a median. Nothing is timed until both sides have
reached the same answer.
"""

import os
import platform
import sys
from importlib import metadata
from pathlib import Path

from tqdm import tqdm

from experiments.benchmarks.any_pairs import any_pairs, horizon
from experiments.benchmarks.commands import commands, first_commands
from experiments.benchmarks.features import features
from experiments.benchmarks.losses import kinks, losses
from experiments.benchmarks.measures import metrics, sorts
from experiments.benchmarks.scaling import cliffs, scale
from experiments.benchmarks.solvers import peers
from experiments.benchmarks.studies import studies
from experiments.common.pages import table_text, write_page

PACKAGES = "numpy numba scikit-learn pandas scors dlib-bin scikit-survival lifelines lightgbm"


def describe_machine() -> str:
    """Return a sentence that names the processor and the versions of the timed packages."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    installed = [name for name in PACKAGES.split() if any(metadata.distributions(name=name))]
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in installed)
    processor = names[0] if names else platform.processor()
    return f"{processor}, {os.cpu_count()} cores; Python {platform.python_version()}, {versions}."


def main() -> None:
    of_kernels = (metrics, sorts, peers, losses, kinks, any_pairs, horizon)
    of_commands = (commands, first_commands, features)
    parts = {part.__name__: part for part in (*of_kernels, studies, scale, cliffs, *of_commands)}
    unknown = set(sys.argv[1:]) - set(parts)
    if unknown:
        raise SystemExit(f"Unknown part {unknown.pop()!r}; choose among {', '.join(parts)}.")
    for name in sys.argv[1:] or parts:
        rows = [line.cells() for line in tqdm(parts[name](), name, unit="line", leave=False)]
        header = [key for key in rows[0] if any(row[key] for row in rows)]
        table = table_text(header, [[row[key] for key in header] for row in rows], 2)
        write_page(f"benchmarks/{name}.md", f"Benchmark: {name}", [describe_machine(), table])


if __name__ == "__main__":
    main()
