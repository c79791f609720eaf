"""Time `AllPairsLoss` against other pairwise losses, on a CUDA device or else on the CPU.

    python -m experiments.benchmarks.torch_loss

The script writes results/benchmarks/torch_cuda.md or torch_cpu.md. It needs only PyTorch and NumPy,
and on a CPU also Numba, so that it runs on a GPU machine that lacks aucopt's other dependencies. It
times LibAUC too, if that is installed.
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
# These are the most pairs on which a broadcast is timed. An eager broadcast holds all its pairs in
# memory, while a compiled one only spends time on them.
MOST_EAGER = 5e8
MOST_COMPILED = 1e11 if DEVICE == "cuda" else 5e8
Loss = Callable[[Tensor], Tensor]


def broadcast(scores: Tensor, positives: Tensor, negatives: Tensor) -> Tensor:
    """Return the pairwise logistic loss in the naive way, from the full matrix of pairs.

    The indices of each class's rows are given, which spares the peer a mask and a read from the
    device.
    """
    return softplus(scores.gather(0, negatives) - scores.gather(0, positives)[:, None]).mean()


def make_losses(shape: tuple[int, int]) -> tuple[dict[str, Loss], dict[str, Loss], Loss]:
    """Return aucopt's losses, the peers' losses and cross-entropy, all for the same random labels.

    A tenth of each column of labels is positive.
    """
    torch.compiler.reset()
    order = torch.rand(shape, device=DEVICE).argsort(0)
    positives, negatives = order[: shape[0] // 10], order[shape[0] // 10 :]
    y = torch.zeros(shape, device=DEVICE).scatter(0, positives, 1.0)
    n_pairs = positives.numel() * len(negatives)

    loss = AllPairsLoss(binary=True)
    ours: dict[str, Loss] = {"eager": lambda s: loss(s, y)}
    ours["compiled"] = torch.compile(ours["eager"], fullgraph=True)

    peers: dict[str, Loss] = {}
    if n_pairs <= MOST_EAGER:
        peers["broadcast, eager"] = lambda s: broadcast(s, positives, negatives)
    if n_pairs <= MOST_COMPILED:
        peers["broadcast, compiled"] = torch.compile(
            lambda s: broadcast(s, positives, negatives), fullgraph=True
        )
    if shape[1] == 1 and shape[0] <= 8192 and find_spec("libauc"):
        from libauc.losses import PairwiseAUCLoss

        libauc = PairwiseAUCLoss("logistic")
        peers["LibAUC"] = lambda s: libauc(s, y)
    return ours, peers, lambda s: binary_cross_entropy_with_logits(s, y)


def time_steps(steps: dict[str, Callable[[], Any]]) -> dict[str, float]:
    """Return the seconds per call of each function, repeated for about 20 ms at a time.

    Each timing waits until the GPU has finished.
    """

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
    """Time the losses on a batch of the given shape: alone, and within a training step."""
    ours, peers, entropy = make_losses(shape)
    size = f"{shape[0]:,} scores" if shape[1] == 1 else f"{shape[0]:,} × {shape[1]} labels"
    yield from gradient_lines(shape, size, ours, peers, entropy)
    yield from training_lines(shape, size, ours, entropy)


def gradient_lines(
    shape: tuple[int, int], size: str, ours: dict[str, Loss], peers: dict[str, Loss], entropy: Loss
) -> Iterator[Line]:
    """Time each loss's forward and backward pass, after checking that the gradients agree."""
    scores = torch.randn(shape, device=DEVICE, requires_grad=True)

    def gradient(loss: Loss) -> Callable[[], Tensor]:
        return lambda: torch.autograd.grad(loss(scores), scores)[0]

    steps = {name: gradient(loss) for name, loss in (ours | peers).items()}
    own = steps["eager"]().double()
    for name, step in steps.items():
        agree(name, float((step() * own).sum()), float(own.square().sum()), 1e-3)
    times = time_steps(steps | {"cross-entropy": gradient(entropy)})
    fastest_peer = min(peers, key=times.__getitem__, default=None)
    for name in [*peers, "cross-entropy"]:
        if name == fastest_peer:
            target = 10 if shape[0] == 65_536 else 1
            for way in ours:
                yield Line(f"{size}, {way}", name, times[way], times[name], faster=target)
        else:
            yield Line(f"{size}, eager", name, times["eager"], times[name])


def training_lines(
    shape: tuple[int, int], size: str, ours: dict[str, Loss], entropy: Loss
) -> Iterator[Line]:
    """Time a small network's training step with aucopt's loss against one with cross-entropy."""
    layers = nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, shape[1])
    network = nn.Sequential(*layers).to(DEVICE)
    X = torch.randn(shape[0], 64, device=DEVICE)
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)

    def training(loss: Loss) -> Callable[[], None]:
        def step() -> None:
            optimiser.zero_grad()
            loss(network(X)).backward()
            optimiser.step()

        return step

    times = time_steps({name: training(loss) for name, loss in (ours | {"usual": entropy}).items()})
    limit = 1.2 if shape[0] * shape[1] > 512 else None
    for way in ours:
        work = f"a training step on {size}, {way}"
        yield Line(work, "cross-entropy", times[way], times["usual"], at_most=limit)


def main() -> None:
    torch.manual_seed(0)
    rows = [line.cells() for shape in SHAPES for line in lines(shape)]
    # The page is laid out here, because common/pages.py imports aucopt's report layer.
    table = [list(rows[0]), ["---"] * 2 + ["--:"] * 5]
    table += [list(row.values()) for row in rows]
    if DEVICE == "cuda":
        machine = torch.cuda.get_device_name()
    else:
        machine = f"A CPU ({platform.machine()}), {torch.get_num_threads()} threads"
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
