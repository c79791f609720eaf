"""Trying a user's criterion on made-up rows, to learn which form of logits it was written for.

PyTorch broadcasts, so a criterion may take logits of the wrong shape with no error, and then teach
the module nothing. Its values show that: they stay the same under a change that should matter.
"""

import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from aucopt.core.errors import InputError

_MOST_ROWS = 16


class CriterionTrial:
    """Experiments on a criterion, whose `value` is a function of logits, labels and extras.

    `logits` and `extras` are those of a real batch. The trial makes up its own logits and labels,
    since the module's may still be all equal, and the batch may lack a class.
    """

    def __init__(
        self, name: str, value: Callable[..., Tensor], logits: Tensor, extras: dict[str, Tensor]
    ) -> None:
        self._name, self._value, self._real_logits = name, value, logits
        n_rows, width = min(len(logits), _MOST_ROWS), logits[0].numel()
        generator = torch.Generator().manual_seed(0)
        self._logits = torch.randn(n_rows, width, generator=generator).to(logits)
        # Two classes get unequal shares, since equal ones can make a criterion's terms cancel.
        self._y = torch.arange(n_rows, device=logits.device) % max(width, 3) % max(width, 2)
        self._extras = {key: values[:n_rows] for key, values in extras.items()}
        if "within" in extras:
            self._extras["within"] = torch.zeros_like(self._y)

    def _tried(self, logits: Tensor, y: Any) -> float | None:
        """Return the criterion's value on some logits and labels, or None if it fails."""
        # The criterion may change its arguments in place, or take a gradient of its own.
        logits, y = logits.clone().requires_grad_().clone(), y if y is None else y.clone()
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._value(logits, y, self._extras).item()
        except Exception:  # A user's code may raise anything. The fit will report a real fault.
            return None

    def is_for_a_column(self) -> bool:
        """Tell whether the criterion matches scores with labels only if their shape is (n, 1)."""
        column, y = self._logits[:, :1], self._y.clamp(max=1).to(self._logits)
        if not _agree(self._tried(column[:, 0], y), self._tried(column[:, 0], y.roll(1))):
            return False
        values = self._tried(column, y), self._tried(column, y.roll(1))
        return None not in values and not _agree(*values)

    def is_for_one_score(self) -> bool:
        """Tell whether the criterion needs the difference of two classes' logits, and not both.

        Refuse a criterion that could not train the classes' logits in either form.
        """
        logits, y, n_classes = self._logits, self._y, self._logits.shape[1]
        value = self._tried(logits, y)
        takes_one_score = self._tried(logits[:, 0], y.clamp(max=1).to(logits)) is not None
        if value is None:
            return n_classes == 2 and takes_one_score
        ignores_labels = _agree(value, self._tried(logits, None))
        if ignores_labels or _agree(value, self._tried(2 * logits, y)):
            return False
        if takes_one_score and _agree(value, self._tried(logits.roll(1, 1), y)):
            if n_classes == 2:
                return True
            raise InputError(
                f"The criterion {self._name} treats the logits of all {n_classes} classes alike, "
                "as if each row had one score. Call it for each class k, on logits[:, k] and "
                "y == k, in a criterion of your own."
            )
        self._refuse_unread_logit(value)
        self._refuse_endless_fall(value)
        return False

    def _refuse_unread_logit(self, value: float) -> None:
        if self._logits.shape[1] != 2:
            return
        for factors in 1 + torch.eye(2).to(self._logits):
            if _agree(value, self._tried(self._logits * factors, self._y)):
                raise InputError(
                    f"The criterion {self._name} reads only one of the module's two outputs, but "
                    "a row's score is their difference. Let it take logits[:, 1] - logits[:, 0]."
                )

    def _refuse_endless_fall(self, value: float) -> None:
        """Refuse a criterion that needs log probabilities, unless the module gives those."""
        if self._real_logits.logsumexp(1).abs().max() < 0.05:
            return
        near, far = (self._tried(self._logits + shift, self._y) for shift in (10, 30))
        if near is not None and far is not None and near - far > value - near > 0.1 * abs(value):
            raise InputError(
                f"The criterion {self._name} falls without end as all logits rise together, so it "
                "has no minimum. It gets raw logits: let its forward take their log_softmax or "
                "their softmax first."
            )


def _agree(first: float | None, second: float | None) -> bool:
    """Tell whether two values of a criterion exist and are equal up to rounding."""
    return first is not None and second is not None and abs(second - first) <= 1e-5 * abs(first)
