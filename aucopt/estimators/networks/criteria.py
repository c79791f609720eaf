"""What a user's PyTorch criterion can take, and how to remake it with other arguments."""

import inspect
from typing import Any

from aucopt.core.errors import InputError, listing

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


def remade(criterion: Any, changes: dict[str, Any]) -> Any:
    """Return a new criterion of the same class, with some constructor arguments changed.

    Setting an attribute would miss whatever the constructor derives from it. Refuse a criterion
    whose other arguments cannot be read back from its attributes.
    """
    kind, arguments = type(criterion), arguments_of(criterion)
    if arguments.keys() - changes.keys() and not _follows_from(criterion, arguments):
        raise InputError(
            f"To change {listing(changes)}, {kind.__name__} is made anew, but its attributes do "
            "not show how it was made. Keep each argument of __init__ under its own name, or "
            'list whole criteria, as in the grid {"loss": [first, second]}.'
        )
    return kind(**arguments | changes)


def _follows_from(criterion: Any, arguments: dict[str, Any]) -> bool:
    """Tell whether these arguments make a criterion like this one, apart from any random start."""
    if any(value is inspect.Parameter.empty for value in arguments.values()):
        return False
    first, second = (_public_state(type(criterion)(**arguments)) for _ in range(2))
    given = _public_state(criterion)
    return all(first.get(key) == given.get(key) for key in first if first[key] == second[key])


def _public_state(criterion: Any) -> dict[str, str]:
    state = vars(criterion) | dict(criterion.state_dict())
    return {key: repr(value) for key, value in state.items() if key[0] != "_" and key != "training"}
