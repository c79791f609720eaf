"""Times AllPairsLoss beside its peers, on a CUDA device if there is one, and else on the CPU.

    python -m experiments.benchmarks.torch_loss

It needs PyTorch and NumPy, on a CPU Numba too, and times LibAUC if that is installed. Writes
results/benchmarks/torch_cuda.md or torch_cpu.md.
"""

import platform
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from aucopt.nn import AllPairsLoss
from experiments.benchmarks.timing import Line, agree, race
from experiments.common.paths import RESULTS, written_by

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
SHAPES = ((512, 1), (8192, 1), (65_536, 1), (1_000_000, 1), (4096, 128))
# An eager broadcast holds its pairs in memory, and a compiled one only takes time over them.
MOST_EAGER, MOST_COMPILED = 5e8, 1e11 if DEVICE == "cuda" else 5e8
Loss = Callable[[Tensor], Tensor]


def broadcast(scores: Tensor, positives: Tensor, negatives: Tensor) -> Tensor:
    """It is given each class's rows, which spares it a read from the device and a mask."""
    return softplus(scores.gather(0, negatives) - scores.gather(0, positives)[:, None]).mean()


def contestants(shape: tuple[int, int]) -> tuple[dict[str, Loss], dict[str, Loss], Loss]:
    """Ours, the peers, and cross-entropy. A tenth of each column is positive."""
    torch.compiler.reset()
    order = torch.rand(shape, device=DEVICE).argsort(0)
    sides = order[: shape[0] // 10], order[shape[0] // 10 :]
    y = torch.zeros(shape, device=DEVICE).scatter(0, sides[0], 1.0)
    loss, pairs = AllPairsLoss(binary=True), sides[0].numel() * len(sides[1])
    ours: dict[str, Loss] = {"eager": lambda s: loss(s, y)}
    ours["compiled"] = torch.compile(ours["eager"], fullgraph=True)
    peers: dict[str, Loss] = {}
    if pairs <= MOST_EAGER:
        peers["broadcast, eager"] = lambda s: broadcast(s, *sides)
    if pairs <= MOST_COMPILED:
        peers["broadcast, compiled"] = torch.compile(lambda s: broadcast(s, *sides), fullgraph=True)
    if shape[1] == 1 and shape[0] <= 8192 and find_spec("libauc"):
        from libauc.losses import PairwiseAUCLoss

        libauc = PairwiseAUCLoss("logistic")
        peers["LibAUC"] = lambda s: libauc(s, y)
    return ours, peers, lambda s: binary_cross_entropy_with_logits(s, y)


def timed(steps: dict[str, Callable[[], Any]]) -> dict[str, float]:
    """Each repeats for about 20 ms, and the device is waited for."""

    def repeated(step: Callable[[], Any], count: int) -> Callable[[], None]:
        def run() -> None:
            for _ in range(count):
                step()
            if DEVICE == "cuda":
                torch.cuda.synchronize()

        return run

    once = race(*(repeated(step, 1) for step in steps.values()), rounds=3)
    counts = [int(0.02 / seconds) + 1 for seconds in once]
    times = race(*map(repeated, steps.values(), counts), rounds=7)
    return {name: time / count for name, time, count in zip(steps, times, counts, strict=True)}


def lines(shape: tuple[int, int]) -> Iterator[Line]:
    ours, peers, entropy = contestants(shape)
    size = f"{shape[0]:,} scores" if shape[1] == 1 else f"{shape[0]:,} × {shape[1]} labels"
    scores = torch.randn(shape, device=DEVICE, requires_grad=True)

    def gradient(loss: Loss) -> Callable[[], Tensor]:
        return lambda: torch.autograd.grad(loss(scores), scores)[0]

    steps = {name: gradient(loss) for name, loss in (ours | peers).items()}
    own = steps["eager"]().double()
    for name, step in steps.items():
        agree(name, float((step() * own).sum()), float(own.square().sum()), 1e-3)
    times = timed(steps | {"cross-entropy": gradient(entropy)})
    strongest = min(peers, key=times.__getitem__, default=None)
    for name in [*peers, "cross-entropy"]:
        target = (10 if shape[0] == 65_536 else 1) if name == strongest else None
        for way in ours if target else ["eager"]:
            yield Line(f"{size}, {way}", name, times[way], times[name], faster=target)

    layers = nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, shape[1])
    network, X = nn.Sequential(*layers).to(DEVICE), torch.randn(shape[0], 64, device=DEVICE)
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)

    def training(loss: Loss) -> Callable[[], None]:
        def step() -> None:
            optimiser.zero_grad()
            loss(network(X)).backward()
            optimiser.step()

        return step

    times = timed({name: training(loss) for name, loss in (ours | {"usual": entropy}).items()})
    for way in ours:
        work, limit = (
            f"a training step on {size}, {way}",
            1.2 if shape[0] * shape[1] > 512 else None,
        )
        yield Line(work, "cross-entropy", times[way], times["usual"], at_most=limit)


def main() -> None:
    torch.manual_seed(0)
    rows = [line.cells() for shape in SHAPES for line in lines(shape)]
    table = [[*rows[0]], ["---"] * 2 + ["--:"] * 5, *([*row.values()] for row in rows)]
    machine = f"A CPU ({platform.machine()}), {torch.get_num_threads()} threads"
    machine = torch.cuda.get_device_name() if DEVICE == "cuda" else machine
    parts = [
        f"# Benchmark: AllPairsLoss on {DEVICE}",
        written_by(),
        f"{machine}; torch {torch.__version__}. Forward and backward, under the logistic loss.",
        "\n".join(f"| {' | '.join(row)} |" for row in table) + "\n",
    ]
    page = RESULTS / f"benchmarks/torch_{DEVICE}.md"
    page.write_text("\n\n".join(parts), encoding="utf-8")
    print(*parts, sep="\n\n")


if __name__ == "__main__":
    main()
