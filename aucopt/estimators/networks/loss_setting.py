"""Reading a network's `loss` setting: its terms, their parameters, and the targets they suit.

A *mix* is a list of pairs, each of a loss and its weight. A single loss is a mix of one.
"""

import inspect
from collections.abc import Mapping
from numbers import Integral
from typing import Any

from aucopt.core.arrays import Floats
from aucopt.core.errors import InputError, check_choice, check_keys, check_number
from aucopt.core.importing import locate
from aucopt.core.tensors import is_module
from aucopt.estimators.networks import criteria
from aucopt.losses.margin import NAMED, MarginLoss, as_loss
from aucopt.pairs.many import MISSING, ManyLabels
from aucopt.pairs.target import CensoredTarget, Target

Mix = list[tuple[Any, float]]

USUAL_LOSSES = ("cross_entropy", "squared_error", "cox")
# These losses need positive and negative rows, and no groups.
_CURVE_LOSSES = ("auc_margin", "average_precision")


def _as_given(setting: Any, default: str = "cross_entropy") -> Mix:
    """Return a `loss` setting as a mix, without checking it."""
    if isinstance(setting, Mapping):
        return list(setting.items())
    # YAML has no objects as keys, so there a mix may be a list of pairs.
    if isinstance(setting, list | tuple) and all(map(_is_pair, setting)):
        return [(loss, weight) for loss, weight in setting]
    return [(default if setting is None else setting, 1.0)]


def _is_pair(item: Any) -> bool:
    return isinstance(item, list | tuple) and len(item) == 2


def is_usual_alone(setting: Any) -> bool:
    """Tell whether a `loss` setting is just cross-entropy, squared error or Cox's loss."""
    losses = [loss for loss, weight in _as_given(setting) if weight]
    return len(losses) == 1 and losses[0] in USUAL_LOSSES


def is_cox_alone(setting: Any) -> bool:
    """Tell whether a `loss` setting is Cox's loss, and has no other term."""
    return [loss for loss, weight in _as_given(setting) if weight] == ["cox"]


def mix_of(setting: Any, default: str = "cross_entropy") -> Mix:
    """Check a `loss` setting, and return its losses with their positive weights."""
    mix = []
    for loss, weight in _as_given(setting, default):
        check_number(f"The weight of {loss} in loss", weight, zero=True)
        loss = _checked(loss)
        if weight:
            mix.append((loss, float(weight)))
    if not mix:
        raise InputError("loss needs a weight above 0, as in {'logistic': 1}.")
    return mix


def _checked(loss: Any) -> Any:
    """Return one loss of a mix, or refuse it. A criterion's class is called with no arguments."""
    if isinstance(loss, str) and "." not in loss:
        check_choice("loss", loss, [*USUAL_LOSSES, *_CURVE_LOSSES, *NAMED])
        return loss
    if isinstance(loss, list | tuple | Mapping):
        raise InputError(
            "A mix of losses is a dict of their weights, or a list of [loss, weight] pairs, as in "
            f"[['cross_entropy', 1], ['logistic', 0.5]], not {loss!r:.80}."
        )
    found = locate(loss) if isinstance(loss, str) else loss
    if isinstance(found, type) and hasattr(found, "forward"):
        if _count_required(found):
            raise InputError(f"Give the loss {found.__name__} its arguments, as an object.")
        found = found()
    if is_module(found):
        return found
    if inspect.isfunction(found) and _count_required(found) > 1:
        raise InputError(
            f"A function as a loss takes the margins alone, but {found.__name__} needs more. If it "
            "takes outputs and labels, call it in the forward of a torch.nn.Module. If it has "
            "parameters, give them to MarginLoss."
        )
    as_loss(loss)
    return loss


def _count_required(function: Any) -> int:
    """Count the arguments without which a function or a class cannot be called."""
    parameters = inspect.signature(function).parameters.values()
    return sum(p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD for p in parameters)


def parameters_of_loss(setting: Any) -> dict[str, Any]:
    """Return the parameters of a `loss` setting's criteria and formulas, by name."""
    return {
        name: value
        for loss, _ in _as_given(setting)
        for name, value in _own_parameters(loss).items()
    }


def _own_parameters(loss: Any) -> dict[str, Any]:
    if isinstance(loss, MarginLoss):
        return loss.get_params()
    if not is_module(loss):
        return {}
    arguments = criteria.arguments_of(loss)
    return arguments | {key: value for key, (*_, value) in _inner_parameters(arguments).items()}


def _inner_parameters(arguments: dict[str, Any]) -> dict[str, tuple[str, str, Any]]:
    """Find the parameters of any formula among a criterion's arguments, as in `AllPairsLoss`.

    Return the argument, the name and the value of each, under the key ``argument__name``. The bare
    name is a key too, unless the criterion uses it itself.
    """
    found = {}
    for argument, formula in arguments.items():
        for name, value in formula.parameters.items() if isinstance(formula, MarginLoss) else ():
            found[f"{argument}__{name}"] = (argument, name, value)
            if arguments.get(name) is None:
                found[name] = (argument, name, value)
    return found


def _changed(loss: Any, changes: dict[str, Any]) -> Any:
    """Return a formula or a criterion anew, with those of the changes that apply to it."""
    parameters = _own_parameters(loss)
    own = {name: value for name, value in changes.items() if name in parameters}
    if not own:
        return loss
    if isinstance(loss, MarginLoss):
        return MarginLoss(**parameters | own)
    from aucopt.estimators.networks.remaking import remade

    for key, (argument, name, _) in _inner_parameters(criteria.arguments_of(loss)).items():
        if key in own:
            own[argument] = _changed(own.get(argument, parameters[argument]), {name: own.pop(key)})
    return remade(loss, own)


def with_parameters(setting: Any, changes: dict[str, Any]) -> Any:
    """Return a new `loss` setting, in which each loss takes those of the changes that it has."""
    check_keys("loss__", changes, parameters_of_loss(setting))
    if isinstance(setting, Mapping):
        return {_changed(loss, changes): weight for loss, weight in setting.items()}
    if isinstance(setting, list | tuple):
        return [[_changed(loss, changes), weight] for loss, weight in setting]
    return _changed(setting, changes)


def usual_loss(target: Target) -> str:
    """Return the name of the loss that is usually fitted to this type of target."""
    if target.has_classes:
        return "cross_entropy"
    return "squared_error" if target.type == "ordered" else "cox"


def training_target(
    setting: Any, target: Target, weights: Floats | None
) -> tuple[Target, Floats | None]:
    """Return the target and the weights on which a network with this loss trains.

    Censored times with a horizon become two weighted classes, except under Cox's loss.
    """
    if any(loss == "cox" and weight for loss, weight in _as_given(setting)):
        return target, weights
    return target.as_classes(weights)


def refusal(setting: Any, target: Target, weights: Floats | None) -> str | None:
    """Return why a loss cannot train on a target with these weights, or None if it can.

    The target and weights are those of `training_target`. The text follows a method's name.
    """
    usual = usual_loss(target)
    has_curves = target.kind.has_curves or target.type == "ovo"
    for loss, _ in mix_of(setting, usual):
        lacks_curves = loss in _CURVE_LOSSES and not has_curves
        is_for_another_target = loss in USUAL_LOSSES and loss != usual
        if lacks_curves or is_for_another_target:
            return f"has the loss {loss}"
    # A criterion gets the classes renumbered from 0, so such a value would drop another class.
    n_codes = max(target.n_scores, 2) if target.has_classes else 0
    if clashes := [label for label in ignored_labels(setting) if 0 <= label < n_codes]:
        return (
            f"has a criterion whose ignore_index, {clashes[0]}, is also the number of a class "
            "(mark unknown labels by -100 instead)"
        )
    needs = {
        "sample_weight": weights is not None,
        "within": target.within is not None,
        "event": isinstance(target, CensoredTarget),
    }
    reasons = (refusal_of_argument(setting, name) for name in needs if needs[name])
    return next(filter(None, reasons), None)


def refusal_of_argument(setting: Any, argument: str) -> str | None:
    """Return the words for a criterion whose `forward` lacks an argument, or None if none does."""
    for criterion in _criteria_in(setting):
        if argument not in criteria.extras_taken(criterion):
            name = criteria.name_of(criterion)
            return f"has the criterion {name}, whose forward takes no {argument}"
    return None


def refusal_of_missing_labels(setting: Any, target: Target) -> str | None:
    """Return the words for a criterion that would meet missing labels unprepared, or else None."""
    if isinstance(target, ManyLabels) and (target.marks == MISSING).any():
        for criterion in _criteria_in(setting):
            if not criteria.takes_missing_labels(criterion):
                return (
                    f"has the criterion {criteria.name_of(criterion)}, and some training labels "
                    "are missing. If it leaves out the labels that are NaN, say so by giving it "
                    "the attribute takes_missing_labels = True"
                )
    return None


def ignored_labels(setting: Any) -> list[int]:
    """Return the `ignore_index` of each criterion that has one."""
    found = (getattr(criterion, "ignore_index", None) for criterion in _criteria_in(setting))
    return [int(label) for label in found if isinstance(label, Integral)]


def _criteria_in(setting: Any) -> list[Any]:
    return [loss for loss, _ in mix_of(setting) if is_module(loss)]
