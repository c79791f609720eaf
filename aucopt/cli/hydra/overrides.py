"""Respelling the settings that a user typed, so that Hydra reads them as they were meant."""

import os
import re
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from aucopt.config import defaults
from aucopt.data.roles import ROLES

# The node that holds a sweep's settings for those objectives, splits and so on that have them.
OPTIONAL = "_where_known_"
_GROUPS = ("objective", "dataset", "split", "features", "metric")
_SWEEP_FLAGS = ("-m", "--multirun")
_SWEEP_SETTINGS = ("experiment=", "objective=default_methods")
_NOT_NAMES = ("special", "independent")
_DATASET_NAMES = "|".join(
    ["path", "test_path", "na_values", "sheet", *(name for name in ROLES if name not in _NOT_NAMES)]
)
# The keys whose values are names or paths, and never numbers.
_NAME_KEY = re.compile(
    rf"\+*(study|results_dir|baseline|{'|'.join(_GROUPS)}|\w+\.name|dataset\.({_DATASET_NAMES}))"
)
_HYDRA_FUNCTION = re.compile(r"(choice|glob|range|interval|sort|shuffle|tag|str|int|float)\(.*\)")
_QUOTED = r""" '(?:\\.|[^'])*' | "(?:\\.|[^"])*" """
# Both patterns skip quoted text, and capture a bare word. A name may hold spaces and brackets.
_NAME = re.compile(_QUOTED + r"| ([^,\[\]\s] (?:[^,\[\]]*[^,\[\]\s])?)", re.VERBOSE)
_WORD = re.compile(_QUOTED + r"""| ([^,\[\]{}():='"\s]+)""", re.VERBOSE)
_NEEDS_NO_QUOTES = re.compile(r"[\w./+*@$%:?|-]+", re.ASCII)


def for_hydra(typed: list[str]) -> list[str]:
    """Return the typed words of a command, respelt so that Hydra reads them as meant."""
    # Hydra's parser refuses -m between two settings.
    ordered = sorted(typed, key=lambda word: word not in _SWEEP_FLAGS)
    is_sweep = any(word in _SWEEP_FLAGS or word.startswith(_SWEEP_SETTINGS) for word in typed)
    # Any folder among the words may be a --config-dir.
    folders = [Path(word.rpartition("=")[2]) for word in typed]
    words = []
    for word in ordered:
        key, sign, value = word.partition("=")
        if sign and not key.startswith("-"):
            if key in _GROUPS:
                value = ",".join(_option_meant(key, name, folders) for name in value.split(","))
            word = f"{_key_for_hydra(key, is_sweep)}={_value_for_hydra(key, value)}"
        words.append(word)
    return words


def _option_meant(group: str, name: str, folders: list[Path]) -> str:
    """Return the built-in spelling of a typed config option, in which - and _ are alike.

    The name stays as typed if the user has a config file of that name.
    """
    meant = defaults.option_name(group, name)
    if meant == name or any(os.path.isfile(f / group / f"{name}.yaml") for f in folders):  # noqa: PTH113 (Path.is_file raises on a long word)
        return name
    return meant


def _key_for_hydra(key: str, is_sweep: bool) -> str:
    """Return an override's key, with a ``++`` prefix where Hydra would otherwise refuse it."""
    group, _, name = key.lstrip("+").partition(".")
    if group == "dataset" and name in ROLES:  # Every dataset takes these, but no config lists them.
        return f"++dataset.{name}"
    if is_sweep and re.fullmatch(rf"({'|'.join(_GROUPS)})\.[\w.]+", key):
        # Hydra would refuse the whole sweep for one option that lacks the key.
        return f"++{OPTIONAL}.{key}"
    return key


def _value_for_hydra(key: str, value: str) -> str:
    """Quote the bare words of a value that Hydra would refuse or change.

    It refuses accents. In a name or a path, it would also change 007, 250.10 or a backslash.
    """
    is_name = _NAME_KEY.fullmatch(key) and not _HYDRA_FUNCTION.fullmatch(value)

    def kept(found: re.Match[str]) -> str:
        word = found[1]
        if not word:
            return found[0]
        if is_name and (_is_respelled(word) or not _NEEDS_NO_QUOTES.fullmatch(word)):
            return quoted(word)
        return word if word.isascii() else quoted(word)

    return (_NAME if is_name else _WORD).sub(kept, value)


def quoted(value: Any) -> str:
    """Return a text, a flag or a list of texts in the form that Hydra reads back unchanged."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        return f"[{','.join(map(quoted, value))}]"
    return QuotedString(escaped(str(value)), Quote.single).with_quotes()


def escaped(value: Any) -> Any:
    """Escape each ``${`` in text, once, so that OmegaConf does not interpolate it."""
    if isinstance(value, list):
        return [escaped(item) for item in value]
    return re.sub(r"\\?\$\{", r"\\${", value) if isinstance(value, str) else value


def as_typed(override: str) -> str:
    """Return a Hydra override as the user typed it, without a ``+`` or a prefix that we added."""
    return override.lstrip("+").removeprefix(f"{OPTIONAL}.")


def _is_respelled(word: str) -> bool:
    """Tell whether Hydra would read a word as a number or flag that prints differently."""
    for kind in (int, float):
        try:
            return str(kind(word)) != word or word in ("nan", "inf", "-inf")
        except ValueError:
            continue
    return word.lower() in ("true", "false")
