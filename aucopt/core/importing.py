"""From a dotted path to the object that it names."""

import pkgutil
from typing import Any

from aucopt.core.errors import InputError, missing_extra, one_line

_EXTRAS = {"lightgbm": "LightGBM", "xgboost": "XGBoost", "torch": "PyTorch"}


def locate(path: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        if isinstance(error, ImportError) and (extra := str(error.name)) in _EXTRAS:
            raise missing_extra(_EXTRAS[extra], extra) from None
        raise InputError(
            f"Cannot import {path!r} ({one_line(error)}). Install it, or run from the folder that "
            "holds it."
        ) from None
