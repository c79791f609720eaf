"""What a user's PyTorch criterion can take, and the arguments from which it was made."""

import inspect
from typing import Any

# A criterion gets each of these that its `forward` names, if the fit has it.
EXTRAS = ("sample_weight", "within", "event", "index")
_OPEN_KINDS = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def uncompiled(criterion: Any) -> Any:
    """Return the module that `torch.compile` has wrapped, or any other criterion as it is."""
    return getattr(criterion, "_orig_mod", criterion)


def name_of(criterion: Any) -> str:
    return type(uncompiled(criterion)).__name__


def extras_taken(criterion: Any) -> set[str]:
    """Return the names of the further arguments that a criterion's `forward` lists.

    ``**kwargs`` takes none, since it may just swallow them.
    """
    return set(EXTRAS) & set(inspect.signature(uncompiled(criterion).forward).parameters)


def takes_missing_labels(criterion: Any) -> bool:
    return bool(getattr(criterion, "takes_missing_labels", False))


def arguments_of(criterion: Any) -> dict[str, Any]:
    """Return a criterion's constructor arguments, read from its attributes of the same names.

    An argument that has no such attribute gets its default.
    """
    return {
        name: getattr(criterion, name, parameter.default)
        for name, parameter in inspect.signature(type(criterion)).parameters.items()
        if parameter.kind not in _OPEN_KINDS
    }
