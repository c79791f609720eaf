"""Python objects as plain values that a record can store, and a person can read."""

import hashlib
from functools import partial
from typing import Any

import numpy as np

from aucopt.config.parts import Form, Part, stored_name
from aucopt.core.tensors import as_array, is_tensor

_MOST_LISTED_CELLS = 100


def described(value: Any) -> Any:
    """Describe any setting in JSON's types. An object becomes its class's name and arguments."""
    return _description(Part(value))


def _description(part: Part) -> Any:
    value = part.value
    if is_tensor(value):
        return _description_of_array(as_array(value))
    if any(key.form is not Form.PATH for key in part.code_in_keys()):  # JSON's keys are text.
        return [described(list(pair)) for pair in value.items()]
    match part.form:
        case Form.PLAIN | Form.PATH:
            return value.item() if isinstance(value, np.generic) else value
        case Form.CODE:
            return stored_name(value)
        case Form.ARRAY:
            return _description_of_array(value)
        case Form.LIST:
            return [_description(member) for member in part.members()]
    members = {str(member.key): _description(member) for member in part.members()}
    if part.form is Form.DICT:
        return members
    if isinstance(value, partial):
        bound = {"function": value.func, **value.keywords}
        return {"_target_": "functools.partial", **described(bound)}
    if part.arguments is None:
        return stored_name(type(value))
    return {"_target_": stored_name(type(value)), **members}


def _description_of_array(array: np.ndarray) -> Any:
    if array.size <= _MOST_LISTED_CELLS or array.dtype == object:
        return described(array.tolist())
    content = hashlib.sha256(array.tobytes()).hexdigest()[:16]
    return f"array of {array.dtype} {array.shape} {content}"


def default_name(estimator: Any) -> str:
    """Return the label of an object that the user gave none: its class, or a pipeline's steps."""
    # `steps` would not tell a pipeline, since any estimator may have a setting of that name.
    if hasattr(estimator, "named_steps"):
        return "+".join(map(default_name, estimator.named_steps.values()))
    return type(estimator).__name__
