"""The files of ``conf/``, read without Hydra."""

import copy
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from aucopt.core.errors import InputError, listing, nearest

# A wheel holds conf/ inside the package, and a checkout beside it.
_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


@cache
def _file(name: str) -> dict[str, Any]:
    return yaml.safe_load((CONF / f"{name}.yaml").read_text(encoding="utf-8"))


def options(group: str) -> list[str]:
    paths = (CONF / group).rglob("*.yaml")
    return sorted(path.relative_to(CONF / group).with_suffix("").as_posix() for path in paths)


def option(group: str, name: str) -> dict[str, Any]:
    """One option of a group, on top of those that its `defaults` list names."""
    if name not in (known := options(group)):
        advice = f"Did you mean {close!r}? " if (close := nearest(name, known)) else ""
        raise InputError(f"There is no {group} {name!r}. {advice}Known: {listing(known, 60)}.")
    own = copy.deepcopy(_file(f"{group}/{name}"))
    merged: dict[str, Any] = {}
    for base in own.pop("defaults", []):
        if base != "_self_":
            merged |= option(group, base.removeprefix(f"/{group}/").removesuffix("@_here_"))
    return merged | own


def top_level() -> tuple[dict[str, Any], dict[str, str]]:
    """The plain settings, and the option that each group has by default."""
    values = copy.deepcopy({key: v for key, v in _file("config").items() if key != "hydra"})
    chosen = [entry for entry in values.pop("defaults") if isinstance(entry, dict)]
    return values, {group: name for entry in chosen for group, name in entry.items()}


def swept_by(experiment: str) -> dict[str, str]:
    return _file(f"experiment/{experiment}")["hydra"]["sweeper"]["params"]
