"""`compare_scores` takes tensors as a training loop leaves them."""

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

import aucopt


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_tensors_with_gradients_and_ignored_rows(dtype):
    torch.manual_seed(0)
    y = torch.arange(90) % 3
    logits = (torch.eye(3)[y] + torch.randn(2, 90, 3)).requires_grad_()
    seeds = list(logits.softmax(2).to(dtype))
    y[:6] = -100
    study = aucopt.compare_scores({"a": seeds, "b": seeds[0]}, y=y, group=torch.arange(90) // 2)
    each = [
        [roc_auc_score(y[6:] == k, scores[6:, k].detach().float()) for k in range(3)]
        for scores in seeds
    ]
    found = study.summary().set_index("objective").test_auc
    assert [found["a"], found["b"]] == pytest.approx([np.mean(each), np.mean(each[0])])
    assert "softmax" not in study.finding
