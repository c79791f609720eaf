"""The settings that an estimator takes, even where its `get_params` does not list them all."""

from functools import cache
from importlib import import_module
from typing import Any

from aucopt.core.errors import parameters_of


def settings_of(estimator: Any) -> dict[str, Any]:
    """Return all settings of an estimator and its parts, by the names that `set_params` takes.

    CatBoost's `get_params` lists only those that were given, so its constructor names the rest.
    """
    from sklearn.base import BaseEstimator

    listed = estimator.get_params() if hasattr(estimator, "get_params") else {}
    owners = {f"{key}__": part for key, part in listed.items() if hasattr(part, "fit")}
    unlisted = {}
    for prefix, owner in {"": estimator, **owners}.items():
        # scikit-learn's own `set_params` takes only what `get_params` lists.
        if getattr(type(owner), "set_params", None) in (None, BaseEstimator.set_params):
            continue
        for name, parameter in parameters_of(owner.__class__).items():
            if parameter.default is not parameter.empty and prefix + name not in listed:
                unlisted[prefix + name] = getattr(owner, name, parameter.default)
    return listed | unlisted


@cache
def lightgbm_settings() -> list[str] | None:
    """Return LightGBM's settings under all their names, or None if this release hides them."""
    lightgbm = import_module("lightgbm")
    try:
        aliases = lightgbm.basic._ConfigAliases._get_all_param_aliases()
    except AttributeError:  # LightGBM has no public list.
        return None
    native = [name for names in aliases.values() for name in names]
    return [*parameters_of(lightgbm.LGBMModel), *native]
