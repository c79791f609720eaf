"""The settings as they were typed, and what to say about those that Hydra refuses."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException, OverrideParseException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from aucopt.config import defaults
from aucopt.config.optional import setting_advice
from aucopt.core.errors import InputError, missing_extra, nearest, one_line
from aucopt.data.roles import ROLES

# The node that holds settings for those objectives of a sweep that have them.
OPTIONAL = "_where_known_"
_DATASET_NAMES = "|".join(
    ["path", "test_path", "na_values", "sheet", *(name for name in ROLES if name != "special")]
)
_NAME_KEY = re.compile(
    rf"\+*(study|results_dir|baseline|objective|dataset|\w+\.name|dataset\.({_DATASET_NAMES}))"
)
# A quoted text or a call such as range(3) is left alone; the group is a bare word.
_WORD = re.compile(
    r"""'(?:\\.|[^'])*'|"(?:\\.|[^"])*"|\w+\(.*\)|([^,\[\]\s](?:[^,\[\]]*[^,\[\]\s])?)"""
)


def with_role_allowed(argument: str) -> str:
    """Every dataset takes each role as a key, whether or not its config lists it."""
    group, _, key = argument.partition("=")[0].lstrip("+").partition(".")
    return f"++{argument.lstrip('+')}" if group == "dataset" and key in ROLES else argument


def with_setting_optional(argument: str) -> str:
    """In a sweep, Hydra would refuse the whole for one objective that lacks the setting."""
    return f"++{OPTIONAL}.{argument}" if re.match(r"objective\.[\w.]+=", argument) else argument


def as_typed(override: str) -> str:
    return override.lstrip("+").removeprefix(f"{OPTIONAL}.")


def with_names_kept(argument: str) -> str:
    """Quote the names that Hydra would respell as numbers or flags: 007, 250.10, 2024_01_15."""

    def kept(found: re.Match[str]) -> str:
        return f"'{found[1]}'" if found[1] and _is_respelled(found[1]) else found[0]

    key, sign, value = argument.partition("=")
    return key + sign + _WORD.sub(kept, value) if _NAME_KEY.fullmatch(key) else argument


def values_of(word: str) -> list[Any]:
    """Of a setting typed as key=value, in Hydra's grammar. A sweep has several."""
    try:
        parse = OverridesParser.create().parse_override
        found = parse(with_names_kept(word))
        if not found.is_sweep_override():
            return [found.value()]
        return [parse(f"each={text}").value() for text in found.sweep_string_iterator()]
    except HydraException as error:
        raise InputError(explained(error)) from None


def _is_respelled(word: str) -> bool:
    for kind in (int, float):
        try:
            return str(kind(word)) != word or word in ("nan", "inf", "-inf")
        except ValueError:
            continue
    return word.lower() in ("true", "false")


def _quoted(override: str) -> str:
    key, _, value = override.partition("=")
    if value.startswith("[") and value.endswith("]"):
        value = "[" + ",".join(f"'{item.strip()}'" for item in value[1:-1].split(",")) + "]"
    else:
        value = "'" + value.replace("'", "\\'") + "'"
    text = f"{key}={value}"
    return shlex.quote(text.replace("'", '"')) if re.search('[$`"!]', text) else f'"{text}"'


def _keys(values: Any, prefix: str = "") -> Iterator[str]:
    for key, value in values.items() if isinstance(values, dict) else ():
        if key != "hydra":
            yield f"{prefix}{key}"
            yield from _keys(value, f"{prefix}{key}.")


def _advice(key: str, cause: BaseException | None) -> str:
    node = getattr(cause, "parent_node", None)
    known = [*_keys(node and OmegaConf.to_container(node._get_root())), "experiment"]
    known += [f"dataset.{name}" for name in ROLES]
    group, _, last = key.rpartition(".")
    if group == "dataset" and last in defaults.option("dataset", "file"):
        return "It belongs to dataset=file."
    if group in ("objective", "features") and node is not None:
        target = OmegaConf.to_container(node).get("_target_")  # type: ignore[union-attr]
        if advice := setting_advice(group, last, [target]):
            return advice
    siblings = {k.rpartition(".")[2]: k for k in known if k.rpartition(".")[0] == group}
    close = siblings.get(nearest(last, siblings) or "")
    elsewhere = [k for k in known if k.rpartition(".")[2] == last]
    close = next(iter(elsewhere), close)
    if close := close or (None if group in known else nearest(key, known)):
        return f"Did you mean {close}?"
    return "--help lists the settings."


def explained(error: Exception) -> str:
    text = str(error)
    if isinstance(error, OverrideParseException):
        if "=" not in error.override:
            return f"Settings take the form key=value, unlike {error.override!r}."
        return f"Hydra cannot read {error.override} as it is. Quote it: {_quoted(error.override)}"
    if found := re.match(r"Ambiguous value for argument '(.*)'", text):
        return f"{found[1]} holds a comma. Add -m to sweep, or quote it: {_quoted(found[1])}"
    if found := re.match(r"Could not override '(.*?)'\.\s+To append", text):
        advice = _advice(found[1], error.__cause__)
        return f"There is no setting {found[1]} in the chosen configs. {advice}"
    if found := re.search(r"Could not find '(hydra/launcher/(joblib|ray|submitit).*?)'", text):
        return str(missing_extra(found[1], found[2]))
    if isinstance(error, HydraException | OmegaConfBaseException):
        text = text.split("Config search path")[0].replace("\n\nAvailable", ". Available")
        cause = f" ({one_line(error.__cause__)})" if error.__cause__ else ""
        return " ".join(text.split()) + cause
    return one_line(error)
