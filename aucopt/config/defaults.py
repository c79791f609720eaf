"""The files of ``conf/``, read without Hydra."""

import copy
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from aucopt.core.errors import InputError, listing, nearest

if TYPE_CHECKING:  # --help loads no numerical library.
    from aucopt.pairs.target import Kind
# A wheel holds conf/ inside the package, and a checkout beside it.
_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


@cache
def _file(name: str) -> dict[str, Any]:
    return yaml.safe_load((CONF / f"{name}.yaml").read_text(encoding="utf-8"))


@cache
def options(group: str) -> list[str]:
    paths = (CONF / group).rglob("*.yaml")
    return sorted(path.relative_to(CONF / group).with_suffix("").as_posix() for path in paths)


def option(group: str, name: str) -> dict[str, Any]:
    """One option of a group, on top of those that its `defaults` list names."""
    known = options(group)
    if name not in known:
        close = nearest(name, known)
        advice = f"Did you mean {close!r}? " if close else ""
        raise InputError(f"There is no {group} {name!r}. {advice}Known: {listing(known, 60)}.")
    own = copy.deepcopy(_file(f"{group}/{name}"))
    merged: dict[str, Any] = {}
    for base in own.pop("defaults", []):
        if base != "_self_":
            merged |= option(group, base.removeprefix(f"/{group}/").removesuffix("@_here_"))
    return merged | own


@cache
def top_level() -> tuple[dict[str, Any], dict[str, str]]:
    """The plain settings, and the option that each group has by default."""
    values = {key: value for key, value in _file("config").items() if key != "hydra"}
    chosen = [entry for entry in values.pop("defaults") if isinstance(entry, dict)]
    return values, {group: name for entry in chosen for group, name in entry.items()}


def compared(kind: "Kind | None" = None) -> list[str]:
    """The objectives of the default comparison, for two classes or another kind of pair."""
    if kind is None or kind.has_roc_curve:
        return _file("experiment/compare")["hydra"]["sweeper"]["params"]["objective"].split(",")
    names = _file("comparisons")[kind.target if kind.horizon is None else "horizon"]
    return [name for name in names if kind.is_within or name != "lambdarank"]
