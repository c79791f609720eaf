"""Calling a user's criterion with the logits and the labels in the form that it needs."""

from typing import Any

import torch
from torch import Tensor, nn

from aucopt.core.errors import InputError, cause_of
from aucopt.estimators.networks.criteria import extras_taken, name_of, uncompiled
from aucopt.estimators.networks.criterion_trials import CriterionTrial
from aucopt.scorers.fresh_modules import copy_of

# PyTorch's own criteria that are defined on log probabilities.
_ON_LOG_PROBABILITIES = (nn.NLLLoss, nn.KLDivLoss)


class CriterionCall:
    """One fit's copy of a criterion, which is called with a batch's logits, labels and extras.

    `has_given_gradient` says whether any of its values so far could train anything.
    """

    def __init__(self, criterion: nn.Module, device: torch.device) -> None:
        self.criterion = _fresh_copy(criterion).to(device)
        self.has_given_gradient = False
        self._name = name_of(criterion)
        self._extras = extras_taken(criterion)
        self._takes_difference = self._takes_column = self._is_tried = False

    def __call__(self, logits: Tensor, y: Tensor, extras: dict[str, Tensor]) -> Tensor:
        has_class_logits = logits.ndim > y.ndim
        y = y.long() if has_class_logits else y.to(logits.dtype)
        if not self._is_tried:
            self._is_tried = True
            trial = CriterionTrial(self._name, self._value_on_a_copy, logits.detach(), extras)
            self._takes_difference = has_class_logits and trial.is_for_one_score()
            if self._takes_difference or logits.ndim == 1:
                self._takes_column = trial.is_for_a_column()
        if self._takes_difference:
            logits, y = logits[:, 1] - logits[:, 0], y.to(logits.dtype)
        value = self._value(
            self.criterion, logits[:, None] if self._takes_column else logits, y, extras
        )
        self.has_given_gradient |= value.requires_grad
        return value

    def _value_on_a_copy(self, logits: Tensor, y: Any, extras: dict[str, Tensor]) -> Tensor:
        # A criterion may keep a state or draw random numbers, and the fit must not notice.
        with torch.random.fork_rng([logits.device] if logits.is_cuda else []):
            return self._value(_fresh_copy(self.criterion), logits, y, extras)

    def _value(
        self, criterion: nn.Module, logits: Tensor, y: Tensor, extras: dict[str, Tensor]
    ) -> Tensor:
        """Call a criterion as the user's own loop would, and check that it returns one number."""
        given = self._as_pytorch_defines(logits, y)
        try:
            value = criterion(*given, **{key: extras[key] for key in self._extras & extras.keys()})
        except (RuntimeError, TypeError, ValueError, IndexError) as error:
            raise InputError(
                f"The criterion {self._name} failed on logits of shape {tuple(logits.shape)}, and "
                f"y of {y.dtype} and shape {tuple(y.shape)}: ",
                cause_of(error),
            ) from error
        if not isinstance(value, Tensor) or value.numel() != 1:
            found = f"shape {tuple(value.shape)}" if isinstance(value, Tensor) else repr(value)
            raise InputError(
                f"The criterion {self._name} must return one number as a tensor, such as the mean "
                f"over the batch, not {found:.80}."
            )
        return value.reshape(())

    def _as_pytorch_defines(self, logits: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """Convert logits and labels for those of PyTorch's criteria that are defined on others.

        A subclass gets them unchanged, since its `forward` may do the converting.
        """
        own = uncompiled(self.criterion)
        # These would take a vector for the logits of a single row, with a class for each entry.
        if logits.ndim == 1 and isinstance(own, (nn.CrossEntropyLoss, *_ON_LOG_PROBABILITIES)):
            raise InputError(
                f"The criterion {self._name} needs a logit for each class, but the module gives "
                "one for each row. Give the module two outputs, or use BCEWithLogitsLoss."
            )
        if type(own) in _ON_LOG_PROBABILITIES:
            return logits.log_softmax(1), y
        if type(own) is nn.BCELoss:
            return logits.sigmoid(), y
        if type(own) is nn.SoftMarginLoss and y.is_floating_point():
            return logits, torch.where(y == 0, -1, y)
        return logits, y


def _fresh_copy(criterion: nn.Module) -> nn.Module:
    why = f"Each fit needs a copy of the criterion {name_of(criterion)}"
    return copy_of(criterion, why, "Define forward in its class, and keep only plain state.")
