import os

import pytest
import torch

from aucopt.losses.tensors import module, on_device

# `make gpu` sets this, and the same tests then run there.
DEVICE = torch.device(os.environ.get("AUCOPT_DEVICE", "cpu"))


@pytest.fixture(params=["host", "broadcast", "sorting"])
def device(request, monkeypatch):
    """Each way in which a batch is summed, whatever its size."""
    monkeypatch.setattr(module, "_stays_on_device", lambda scores: request.param != "host")
    monkeypatch.setattr(on_device, "MOST_FORMED_PAIRS", 10**9 * (request.param == "broadcast"))
    return DEVICE
