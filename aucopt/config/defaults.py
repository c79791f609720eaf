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
# The loader in C is much faster, but some builds of PyYAML lack it.
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@cache
def _file(name: str) -> dict[str, Any]:
    return yaml.load((CONF / f"{name}.yaml").read_text(encoding="utf-8"), _LOADER)


@cache
def options(group: str) -> list[str]:
    """Return the names of a config group's options, one for each of its files."""
    paths = (CONF / group).rglob("*.yaml")
    return sorted(path.relative_to(CONF / group).with_suffix("").as_posix() for path in paths)


def option_name(group: str, name: Any) -> Any:
    """Return the option that a name means, in which - and _ are alike, or else the name itself."""
    spelt = str(name).replace("-", "_")
    return next((known for known in options(group) if known.replace("-", "_") == spelt), name)


def unknown_option(group: str, name: str, known: list[str]) -> InputError:
    """Return the error for a name that is none of a config group's options."""
    close = nearest(name, known)
    advice = f"Did you mean {close!r}? " if close else ""
    return InputError(f"There is no {group} {name!r}. {advice}Known: {listing(known, 60)}.")


def option(group: str, name: str) -> dict[str, Any]:
    """Return the keys of a group's option, merged over the options that its `defaults` name."""
    if name not in options(group):
        raise unknown_option(group, name, options(group))
    own = copy.deepcopy(_file(f"{group}/{name}"))
    merged: dict[str, Any] = {}
    for base in own.pop("defaults", []):
        if base != "_self_":
            merged |= option(group, base.removeprefix(f"/{group}/").removesuffix("@_here_"))
    return merged | own


@cache
def top_level() -> tuple[dict[str, Any], dict[str, str]]:
    """Return the defaults of the plain settings, and the name of each group's default option."""
    values = {key: value for key, value in _file("config").items() if key != "hydra"}
    chosen = [entry for entry in values.pop("defaults") if isinstance(entry, dict)]
    return values, {group: name for entry in chosen for group, name in entry.items()}


def compared(kind: "Kind") -> list[str]:
    """Return the names of the objectives that are compared by default on that kind of target."""
    if kind.has_roc_curve:
        return _file("comparisons")["two_classes"]
    names = _file("comparisons")[kind.target if kind.horizon is None else "horizon"]
    return [name for name in names if kind.is_within or name != "lambdarank"]
