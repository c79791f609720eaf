"""Optional settings: in a sweep, an objective's setting goes to the objectives that have it."""

import copy
import inspect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from aucopt.config import defaults
from aucopt.config.building import Keys
from aucopt.core.errors import InputError, listing, nearest
from aucopt.core.importing import locate

# The class that builds features with no `_target_`.
_FEATURES = "aucopt.data.features.learning.Features"


def _leaves(settings: Keys, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in settings.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, (*path, key))
        else:
            yield (*path, key), value


def with_known(keys: Keys, settings: Keys) -> Keys:
    """Return a copy of an objective's keys, changed by those of the `settings` that it has."""
    keys = copy.deepcopy(keys)
    for name, value in settings.items():
        if isinstance(value, dict) and isinstance(keys.get(name), dict):
            keys[name] = with_known(keys[name], value)
        elif name in keys:
            keys[name] = value
    return keys


def check_each_is_known(settings: Keys, objectives: list[Keys]) -> None:
    """Raise, with advice, if one of the `settings` is a key of none of the objectives."""
    for path, _ in _leaves(settings):
        if any(_has_key(keys, path) for keys in objectives):
            continue
        name, known = ".".join(path), {key for keys in objectives for key in keys}
        advice = setting_advice("objective", name, [keys.get("_target_") for keys in objectives])
        if not advice and (close := nearest(name, known)):
            advice = f"Did you mean objective.{close}?"
        fault = f"There is no setting objective.{name} in any objective of this sweep."
        raise InputError(f"{fault} {advice}".strip())


def _has_key(keys: Any, path: tuple[str, ...]) -> bool:
    for key in path:
        if not isinstance(keys, dict) or key not in keys:
            return False
        keys = keys[key]
    return True


def setting_advice(group: str, name: str, targets: Iterable[str | None]) -> str:
    """Return advice on a key that the chosen options lack, whose classes are the `targets`.

    It offers ``+key=`` only where that would work.
    """
    takers = [
        o for o in defaults.options(group) if "/" not in o and name in defaults.option(group, o)
    ]
    if all(_takes_argument(target or _FEATURES, name) for target in targets):
        return f"Its class takes that argument: write +{group}.{name}=VALUE."
    return f"Those that have it are {listing(takers)}." if takers else ""


def _takes_argument(target: str, name: str) -> bool:
    with suppress(InputError, TypeError, ValueError):
        parameters = inspect.signature(locate(target)).parameters
        return name in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    return False
