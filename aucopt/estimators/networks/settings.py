"""The checks of a `NetworkRanker`'s settings, which need no data."""

import inspect
from typing import Any

from aucopt.core.errors import InputError, check_choice, check_flag, check_integer, check_number
from aucopt.core.importing import locate
from aucopt.core.tensors import is_module
from aucopt.estimators.networks.loss_setting import mix_of

HIDDEN = (64, 32)
WEIGHT_DECAY = 0.01


def check_settings(ranker: Any) -> None:
    """Raise an InputError if a setting of a `NetworkRanker` is not valid, or would be ignored."""
    locate("torch")  # If it is missing, this names the extra.
    check_integer("batch_size", ranker.batch_size, 2)
    _check_epochs("max_epochs", ranker.max_epochs)
    if ranker.patience is not None:
        _check_epochs("patience", ranker.patience)
    check_integer("min_steps", ranker.min_steps, 0)
    check_integer("warm_up", ranker.warm_up, 0)
    check_flag("start_at_base_rate", ranker.start_at_base_rate)
    if ranker.positives_per_batch is not None:
        check_integer("positives_per_batch", ranker.positives_per_batch, 1)
        check_number("positives_per_batch", ranker.positives_per_batch, below=ranker.batch_size)
    check_number("learning_rate", ranker.learning_rate)
    check_number("warm_up_learning_rate", ranker.warm_up_learning_rate)
    check_number("weight_decay", ranker.weight_decay, zero=True)
    check_number("validation_share", ranker.validation_share, below=1)
    losses = [loss for loss, _ in mix_of(ranker.loss)]
    for name, loss in (("class_weight", "cross_entropy"), ("margin", "auc_margin")):
        if getattr(ranker, name) is not None and loss not in losses:
            raise InputError(f'{name} applies to loss="{loss}" alone; remove it.')
    if ranker.class_weight is not None:
        check_choice("class_weight", ranker.class_weight, ["balanced"])
    _check_module(ranker.module, ranker.hidden)
    if ranker.optimizer is not None:
        _check_optimizer(ranker.optimizer)
        if ranker.weight_decay != WEIGHT_DECAY and not ranker.warm_up:
            raise InputError("weight_decay is for AdamW; with optimizer=, set it there instead.")


def _check_epochs(name: str, value: Any) -> None:
    """Refuse a number of epochs that is neither "auto" nor a positive integer."""
    if isinstance(value, str):
        if value != "auto":
            raise InputError(f'{name} must be a number of epochs or "auto", not {value!r}.')
    else:
        check_integer(name, value, 1)


def _check_module(module: Any, hidden: Any) -> None:
    if not isinstance(hidden, list | tuple):
        raise InputError(f"hidden must list the layers' widths, not {hidden!r}.")
    for width in hidden:
        check_integer("each width in hidden", width, 1)
    if module is None:
        return
    if is_module(module) or not (callable(module) or isinstance(module, str)):
        raise InputError(
            "module must be a function or a class that makes a fresh module for each fit, as in "
            f"module=lambda: Net(), not a {type(module).__name__}."
        )
    if tuple(hidden) != HIDDEN:
        raise InputError("hidden is for the built-in network. With module=, remove it.")


def _check_optimizer(optimizer: Any) -> None:
    """Refuse an `optimizer` that cannot be called with a module, a loss and a learning rate."""
    is_path = isinstance(optimizer, str) and "." in optimizer
    make = locate(optimizer) if is_path else optimizer
    try:
        inspect.signature(make).bind("module", "loss", "learning_rate")
    except (TypeError, ValueError):
        is_factory = False
    else:  # An optimiser's own class takes parameters, and not a module.
        is_factory = not hasattr(make, "zero_grad")
    if not is_factory:
        raise InputError(
            "optimizer must be a function of the module, the loss and the learning rate, as in "
            "optimizer=lambda module, loss, rate: torch.optim.SGD(module.parameters(), rate), not "
            f"{optimizer!r:.60}."
        )
