"""Importing the object that a dotted path names."""

import pkgutil
from typing import Any

from aucopt.core.errors import InputError, cause_of, missing_extra

_EXTRAS = {"lightgbm": "LightGBM", "xgboost": "XGBoost", "torch": "PyTorch"}


# In a worker process, what the paths name in the process that sent its runs.
LOCATED: dict[str, Any] = {}


def locate(path: str) -> Any:
    """Import and return the object that a dotted path names, or raise a helpful error."""
    if path in LOCATED:
        return LOCATED[path]
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        if isinstance(error, ImportError) and error.name in _EXTRAS:
            raise missing_extra(_EXTRAS[error.name], error.name) from None
        raise InputError(
            f"Cannot import {path!r} (",
            cause_of(error),
            "). Install it, or run from the folder that holds it.",
        ) from None
