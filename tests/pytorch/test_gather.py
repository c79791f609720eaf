PROGRAM = """
import os, sys
import torch
from torch import distributed
from aucopt.nn import AllPairsLoss

os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"


def work(rank):
    store = distributed.FileStore("store", 2)
    distributed.init_process_group("gloo", store=store, rank=rank, world_size=2)
    torch.manual_seed(0)
    X, weights, codes = torch.randn(30, 4), torch.rand(30), torch.arange(30) % 3
    for loss, width, given, cut in (
        ("logistic", 1, [codes == 0, weights], 19),
        ("auc_margin", 1, [torch.arange(30) < 11], 11),  # Neither process has a pair.
        ("hinge", 3, [codes], 30),  # One has no rows.
        ("sigmoid", 1, [weights, None, codes, codes > 0], 7),
    ):
        network, own = torch.nn.Linear(4, width), slice(cut, None) if rank else slice(cut)
        whole = AllPairsLoss(loss)(network(X), *given)
        (right,) = torch.autograd.grad(whole, network.weight)
        spread = torch.nn.parallel.DistributedDataParallel(network)
        given = [values if values is None else values[own] for values in given]
        value = AllPairsLoss(loss, gather=True)(spread(X[own]), *given)
        value.backward()
        torch.testing.assert_close((value, network.weight.grad), (whole, right))
    try:
        AllPairsLoss(gather=True)(X[:, 0], codes, weights if rank else None)
    except ValueError as error:
        print(error, flush=True)
    distributed.barrier()
    # gloo's threads now and then abort a process while Python shuts down.
    os._exit(0)


if __name__ == "__main__":
    torch.multiprocessing.spawn(work, nprocs=2)
"""


def test_two_processes_get_the_gradient_of_one(python, tmp_path):
    (tmp_path / "two.py").write_text(PROGRAM)
    done = python("two.py")
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("the same arguments") == 2
