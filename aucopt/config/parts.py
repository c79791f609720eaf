"""Walking through a user's nested settings, which may hold any Python object.

`Part` says what kind of thing a value is, and what it is made of. Other modules use it to describe
a value for a record, store it for rebuilding, find its libraries, and hash the user's code in it.
"""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np

from aucopt.core.errors import InputError
from aucopt.core.importing import locate
from aucopt.names import stable_name

# Keys whose text may be the dotted path of a class or function.
_PATH_KEYS = ("_target_", "_adapter_", "loss", "function", "kinks", "module", "optimizer")
# These keys do so only as arguments of some packages: Hydra's `get_method`, or our `MarginLoss`.
_PATH_KEYS_BY_PACKAGE = {"hydra": ("path", "_args_"), "aucopt": ("_args_",)}
# An object's state may lead on to a whole library, or back to itself, so that walk ends here.
_DEEPEST = 12


class Form(Enum):
    """The kinds of value that settings are made of."""

    PLAIN = auto()  # None, a number or ordinary text.
    PATH = auto()  # Text that names a class or function, such as "my_losses.ramp".
    CODE = auto()  # A class or function.
    ARRAY = auto()
    LIST = auto()  # Also a tuple, range or set.
    DICT = auto()
    OBJECT = auto()


@dataclass(frozen=True, eq=False)
class Part:
    """One value within a user's nested settings, with its key, which can be walked through.

    `receiver` is the `_target_` of the settings that hold the value, if they have one.
    """

    value: Any
    key: Any = ""
    receiver: str = ""

    @cached_property
    def form(self) -> Form:
        """Return what kind of value this setting is, such as a list, a path or an object."""
        value = self.value
        if isinstance(value, str):
            keys = _PATH_KEYS + _PATH_KEYS_BY_PACKAGE.get(self.receiver.partition(".")[0], ())
            may_name_code = str(self.key).split("__")[-1] in keys
            return Form.PATH if may_name_code and "." in value else Form.PLAIN
        if isinstance(value, Number | np.generic | None):
            return Form.PLAIN
        if isinstance(value, np.ndarray):
            return Form.ARRAY
        if isinstance(value, dict):
            return Form.DICT
        if isinstance(value, list | tuple | range | set):
            return Form.LIST
        return Form.CODE if is_code(value) else Form.OBJECT

    @cached_property
    def arguments(self) -> dict[str, Any] | None:
        """Return the constructor arguments of this setting's object, or None if they are hidden."""
        if hasattr(self.value, "get_params"):
            return self.value.get_params(deep=False)
        try:
            names = inspect.signature(type(self.value)).parameters
            return {name: getattr(self.value, name) for name in names}
        except (AttributeError, TypeError, ValueError):
            return None

    @property
    def state(self) -> dict[str, Any]:
        """Return the attributes of this setting's object, other than its constructor arguments."""
        attributes = getattr(self.value, "__dict__", {})
        return {name: v for name, v in attributes.items() if name not in (self.arguments or ())}

    def code(self) -> Any:
        """Return the class or function that this setting is, names or is an instance of.

        The result is None for plain data, and for a dotted path that cannot be imported.
        """
        if self.form is Form.PATH:
            try:
                return locate(self.value)
            except InputError:  # The run will fail, and say what it could not import.
                return None
        if self.form is Form.OBJECT:
            return type(self.value)
        return self.value if self.form is Form.CODE else None

    def members(self) -> list["Part"]:
        """Return the values directly inside this setting: its items, or its object's arguments."""
        if self.form is Form.LIST:
            items = sorted(self.value, key=repr) if isinstance(self.value, set) else self.value
            return [Part(item, self.key, self.receiver) for item in items]
        if self.form is Form.DICT:
            receiver = str(self.value.get("_target_", ""))
            return [Part(item, key, receiver) for key, item in self.value.items()]
        if self.form is Form.OBJECT:
            return [Part(item, key) for key, item in (self.arguments or {}).items()]
        return []

    def code_in_keys(self) -> list["Part"]:
        """Return the keys of a mix of losses that are, or name, functions or objects."""
        if self.form is not Form.DICT or str(self.key).split("__")[-1] != "loss":
            return []
        keys = [Part(key, self.key) for key in self.value]
        return [key for key in keys if key.form is not Form.PLAIN]

    def walk(self, with_state: bool = False, levels: int = _DEEPEST) -> Iterator["Part"]:
        """Yield this setting and every value that is nested in it, at any depth.

        `with_state` also looks into objects' other attributes, and then stops after `levels`
        levels.
        """
        yield self
        inside = self.members() + self.code_in_keys()
        if with_state and self.form is Form.OBJECT:
            inside.append(Part(self.state))
        for member in inside:
            if levels > 0 or not with_state:
                yield from member.walk(with_state, levels - 1)


def is_code(value: Any) -> bool:
    """Tell whether a value is a class or a function, which a dotted path can name."""
    return hasattr(value, "__qualname__") or isinstance(value, np.ufunc)


def dotted_path(code: Any) -> str:
    """Return the module and name of a class or function, joined by a dot."""
    module = "numpy" if isinstance(code, np.ufunc) else code.__module__
    return f"{module}.{getattr(code, '__qualname__', code.__name__)}"


def stored_name(code: Any) -> str:
    """Return the dotted path under which ``run.json`` stores a class or function."""
    return stable_name(dotted_path(code))


def paths_to_code(value: Any) -> list[str]:
    """Return the dotted paths by which some settings name classes and functions in text."""
    return [part.value for part in Part(value).walk() if part.form is Form.PATH]
