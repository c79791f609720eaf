"""Optional settings: in a sweep, a setting goes to the objectives, splits and so on that have it.

Such settings are a dict by their full dotted keys, as in ``{"objective.loss.gamma": 1}``.
"""

import copy
import inspect
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from aucopt.config import defaults
from aucopt.config.building import Keys
from aucopt.core.errors import InputError, listing, nearest
from aucopt.core.importing import locate

if TYPE_CHECKING:  # --help loads no numerical library.
    from aucopt.config.component import Component

# The class that builds features with no `_target_`.
_FEATURES = "aucopt.data.features.learning.Features"


def take_optional(group: str, keys: Keys, optional: Keys) -> tuple[Keys, Keys]:
    """Apply a sweep's overrides to one config group, skipping the settings that it lacks.

    Return a changed copy of the group's keys, and the overrides that were skipped.
    """
    keys, left = copy.deepcopy(keys), {}
    for name, value in optional.items():
        *path, last = name.split(".")
        holder: Any = {group: keys}
        for step in path:
            holder = holder.get(step) if isinstance(holder, dict) else None
        if not isinstance(holder, dict) or last not in holder:
            left[name] = value
        elif isinstance(value, dict) and isinstance(holder[last], dict):
            holder[last] |= value  # Hydra merges dicts too.
        else:
            holder[last] = value
    return keys, left


def unused_setting(name: str, options: list["Component"]) -> InputError:
    """Return the error for a sweep's override that no chosen objective, split or the like takes."""
    group, _, key = name.partition(".")
    advice = setting_advice(group, key, [option.target for option in options])
    known = {key for option in options for key in option.keys}
    if not advice and (close := nearest(key, known)):
        advice = f"Did you mean {group}.{close}?"
    return InputError(f"There is no setting {name} in any {group} of this sweep. {advice}".strip())


def setting_advice(group: str, name: str, targets: Iterable[str | None]) -> str:
    """Return a sentence of advice on a setting that the chosen config lacks, or else "".

    It suggests ``+key=`` if every class in `targets` takes that argument, and otherwise lists the
    options that have the setting.
    """
    takers = [
        o for o in defaults.options(group) if "/" not in o and name in defaults.option(group, o)
    ]
    takes_extras = group in ("objective", "features")
    if takes_extras and all(_takes_argument(target or _FEATURES, name) for target in targets):
        return f"Its class takes that argument: write +{group}.{name}=VALUE."
    return f"Those that have it are {listing(takers)}." if takers else ""


def _takes_argument(target: str, name: str) -> bool:
    with suppress(InputError, TypeError, ValueError):
        parameters = inspect.signature(locate(target)).parameters
        return name in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    return False
