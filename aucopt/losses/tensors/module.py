"""The PyTorch module `AllPairsLoss`, which checks a batch and chooses where and how to sum it."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from aucopt.core.errors import InputError, check_choice, check_flag, check_integer, check_number
from aucopt.core.importing import locate
from aucopt.losses.tensors import on_device
from aucopt.losses.tensors.forms import FORMS
from aucopt.losses.tensors.gathering import gathered
from aucopt.losses.tensors.on_host import on_host
from aucopt.losses.unknown_labels import UNKNOWN

# These are defined for classes alone.
OF_CLASSES = ("auc_margin", "average_precision")
NAMES = (*FORMS, *OF_CLASSES)


class AllPairsLoss(torch.nn.Module):
    """The mean of a loss over all pairs of a batch, on the scores' own device.

    Call it as ``loss(scores, y, sample_weight=None, within=None, event=None)``. Scores of shape
    (n, k) have a column for each class, with `y` of shape (n,), or for each label. A NaN label is
    left out. A batch with no pair gives zero, and one with a score that has overflowed gives NaN.
    A label that is none of the declared classes raises an error on the CPU. On a GPU it gives NaN,
    since to raise an error the loss would have to wait for the GPU.

    "auc_margin" expects probabilities: give it the sigmoid of the logits, or their softmax for many
    classes. Every other loss expects logits, or their `log_softmax` for many classes.

    Parameters
    ----------
    loss : str, callable or MarginLoss, default "logistic"
        "auc_margin", "average_precision", or a loss of `aucopt.pairwise_loss`.
    binary : bool, default False
        The labels are 0 and 1, and no other is valid. A Boolean `y` and several columns of scores
        declare classes too. Otherwise `y` may be grades, which takes a slower path.
    ignore_index : int, optional
        Labels with this value are left out, whether they are integers or floats. By default that is
        −100. If an amount can be exactly −100, give a value that none can be.
    multi_class : {"ovr", "ovo"}, default "ovr"
        Each class against the rest, or against each other class.
    gather : bool, default False
        The pairs span all processes of `torch.distributed`.
    margin : float, optional
        For "auc_margin", the gap that is wanted between the classes' mean scores. By default 1.

    Examples
    --------
    >>> import torch
    >>> from aucopt.nn import AllPairsLoss
    >>> scores = torch.tensor([0.0, 0.0], requires_grad=True)
    >>> AllPairsLoss("logistic", binary=True)(scores, torch.tensor([0, 1])).backward()
    >>> scores.grad
    tensor([ 0.5000, -0.5000])
    """

    # `NetworkRanker` asks this of a criterion before it hands over NaN labels.
    takes_missing_labels = True

    def __init__(
        self,
        loss: Any = "logistic",
        *,
        binary: bool = False,
        ignore_index: int | None = None,
        multi_class: str = "ovr",
        gather: bool = False,
        margin: float | None = None,
    ) -> None:
        super().__init__()
        if isinstance(loss, str) and "." not in loss:
            check_choice("loss", loss, NAMES)
        else:
            loss = locate("aucopt.losses.margin.as_loss")(loss)
            # The attribute `loss` gives a named loss as an object, but a GPU needs its name.
            named = locate("aucopt.losses.margin.NAMED")
            loss = next((name for name in named if named[name] is loss), loss)
        check_flag("binary", binary)
        check_flag("gather", gather)
        if ignore_index is not None:
            check_integer("ignore_index", ignore_index, -(2**63))
        check_choice("multi_class", multi_class, ("ovr", "ovo"))
        if margin is not None:
            check_number("margin", margin)
            if loss != "auc_margin":
                raise InputError('margin applies to loss="auc_margin" alone; remove it.')
        self._loss = loss
        self.binary = binary
        self.ignore_index = ignore_index
        self.multi_class = multi_class
        self.gather = gather
        self.margin = margin

    @property
    def loss(self) -> Any:
        """Return the loss as a `MarginLoss`, or as its name if it is no function of the margin.

        Those names are "auc_margin" and "average_precision".
        """
        if self._loss in OF_CLASSES:
            return self._loss
        return locate("aucopt.losses.margin.as_loss")(self._loss)

    @property
    def needs_probabilities(self) -> bool:
        """Tell whether the loss expects scores between 0 and 1, and not logits."""
        return bool(self._loss == "auc_margin")

    def forward(
        self,
        scores: Tensor,
        y: Any,
        sample_weight: Any = None,
        within: Any = None,
        event: Any = None,
    ) -> Tensor:
        """Return the mean loss over the batch's pairs.

        `y`, `sample_weight`, `within` and `event` mean what they do in `aucopt.concordance`.
        """
        values, given = self._check_batch(scores, y, sample_weight, within, event)
        if self.gather:
            if not (within is None or isinstance(within, Tensor)):
                raise InputError("With gather=True, give within as a tensor of group numbers.")
            values, *given = gathered(values, *_move_to_device(values, given))
        if values.dtype.itemsize < 4:
            # Half precision is summed in float32. Under autocast the value stays so, which lets a
            # loss scaler act before the gradient is rounded.
            value = self._mean(values.float(), *given)
            return value if _autocasts(scores.device.type) else value.to(scores.dtype)
        return self._mean(values, *given)

    def _check_batch(
        self, scores: Any, y: Any, weights: Any, within: Any, event: Any
    ) -> tuple[Tensor, list[Any]]:
        """Check a batch, and return its scores and the list [y, weights, within, event]."""
        is_float = isinstance(scores, Tensor) and scores.is_floating_point()
        if not is_float or scores.ndim not in (1, 2) or 0 in scores.shape[1:]:
            raise InputError(
                "scores must be a tensor of floats, of shape (n,) or (n, k), not "
                f"{getattr(scores, 'dtype', type(scores).__name__)} of {tuple(np.shape(scores))}."
            )
        if getattr(weights, "requires_grad", False) and torch.is_grad_enabled():
            raise InputError(
                "AllPairsLoss gives no gradient for sample_weight. If the weights are meant to "
                "be fixed, give sample_weight.detach()."
            )
        scores = scores.squeeze(1) if scores.ndim == 2 else scores
        given = [_check_shape("y", y, scores.shape)]
        for name, values in (("sample_weight", weights), ("within", within), ("event", event)):
            given.append(values if values is None else _check_shape(name, values, scores.shape[:1]))
        has_classes = scores.ndim > given[0].ndim
        if self.multi_class != "ovr" and not has_classes:
            raise InputError("multi_class needs a class for each row, and a column for each class.")
        if self.binary and has_classes and scores.shape[1] > 2:
            raise InputError(f"binary=True, but the scores are of {scores.shape[1]} classes.")
        is_for_classes_only = scores.ndim == 2 or self._loss in OF_CLASSES
        if is_for_classes_only and (within is not None or event is not None):
            raise InputError("within and event need one score in each row, and a loss on margins.")
        if self.binary and event is not None:
            raise InputError("With event, y holds times; remove binary=True.")
        return scores, given

    def _mean(self, scores: Tensor, y: Any, weights: Any, within: Any, event: Any) -> Tensor:
        """Compute a checked batch's mean loss, on its device if possible and else on the CPU."""
        loss = self._loss
        ignored = UNKNOWN if self.ignore_index is None else self.ignore_index
        given = [y, weights, within, event]
        if not len(scores):
            return scores.sum()
        are_classes = (
            self.binary or scores.ndim == 2 or loss in OF_CLASSES or y.dtype in (torch.bool, bool)
        ) and event is None
        if scores.is_mps and loss == "auc_margin":  # Apple's GPU has no double precision.
            return self._mean(scores.cpu(), *given).to(scores.device)
        if loss == "auc_margin" or (loss in FORMS and _stays_on_device(scores)):
            if are_classes and within is None:
                y, weights = _move_to_device(scores, given[:2])
                if scores.ndim == 1:
                    scores, y = scores[:, None], y[:, None]
                settings = (ignored, self.multi_class, self.margin or 1.0)
                return on_device.of_classes(loss, scores, y, weights, *settings)
            if len(scores) <= on_device.MOST_PAIRED_ROWS:
                y, weights, within, event = _move_to_device(scores, given)
                return on_device.of_any_pairs(
                    loss, scores, y, weights, within, event, ignored, are_classes
                )
        classes = self.multi_class if are_classes else ""
        return on_host(loss, classes, ignored, scores, *given)


def _stays_on_device(scores: Tensor) -> bool:
    """Tell whether a batch is summed by tensor operations on its GPU, and not by CPU kernels.

    The CPU has quicker kernels of its own, and Apple's GPU has no double precision.
    """
    return not (scores.is_cpu or scores.is_mps)


def _autocasts(device_type: str) -> bool:
    return device_type != "meta" and torch.is_autocast_enabled(device_type)


def _check_shape(name: str, values: Any, shape: torch.Size) -> Any:
    """Return a batch's labels or weights with the given shape or flat, and refuse any other."""
    values = values if isinstance(values, Tensor) else np.asarray(values)
    if values.shape == shape or values.shape == shape[:1]:
        return values
    if values.shape != (shape[0], 1):
        wanted = f"({shape[0]},) or {tuple(shape) if len(shape) == 2 else (shape[0], 1)}"
        raise InputError(f"{name} must have shape {wanted}, not {tuple(values.shape)}.")
    return values[:, 0]


def _move_to_device(scores: Tensor, given: list[Any]) -> list[Any]:
    """Return the labels, weights, groups and events as tensors on the scores' device."""
    found = []
    for place, values in enumerate(given):
        if isinstance(values, np.ndarray):
            values = torch.tensor(
                values if values.dtype.kind in "biuf" else _encode_text(place, values)
            )
        waits = scores.is_cpu or scores.is_mps  # A copy to a CUDA device need not be waited for.
        found.append(values if values is None else values.to(scores.device, non_blocking=not waits))
    return found


def _encode_text(place: int, words: np.ndarray) -> np.ndarray:
    """Convert an array that is not numeric, such as text labels or group names, to numbers.

    `place` is 0 for the labels, 2 for the groups, and otherwise weights or events.
    """
    from aucopt.metrics.targets import group_numbers, target_of

    if place == 2:
        return group_numbers(words, len(words), "within")
    return target_of(words).labels if place == 0 else words.astype(float)
