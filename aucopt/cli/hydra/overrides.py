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
_SWEEP_FLAGS = ("-m", "--multirun")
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


def for_hydra(typed: list[str]) -> list[str]:
    """Return the typed words of ``aucopt run``, respelt so that Hydra reads them as meant."""
    # Hydra's parser refuses -m between two settings.
    ordered = sorted(typed, key=lambda word: word not in _SWEEP_FLAGS)
    words = [_with_role_allowed(with_names_kept(word)) for word in ordered]
    if any(word in _SWEEP_FLAGS or word.startswith("experiment=") for word in words):
        return [_with_setting_optional(word) for word in words]
    return words


def _with_role_allowed(argument: str) -> str:
    """Put ``++`` before a column role, which every dataset takes though no config lists it."""
    group, _, key = argument.partition("=")[0].lstrip("+").partition(".")
    return f"++{argument.lstrip('+')}" if group == "dataset" and key in ROLES else argument


def _with_setting_optional(argument: str) -> str:
    """Move an objective's setting aside, since Hydra refuses it for an objective without it."""
    return f"++{OPTIONAL}.{argument}" if re.match(r"objective\.[\w.]+=", argument) else argument


def as_typed(override: str) -> str:
    """Return an override without the prefixes that `for_hydra` put before it."""
    return override.lstrip("+").removeprefix(f"{OPTIONAL}.")


def with_names_kept(argument: str) -> str:
    """Quote the names that Hydra would respell as numbers or flags: 007, 250.10, 2024_01_15."""

    def kept(found: re.Match[str]) -> str:
        return f"'{found[1]}'" if found[1] and _is_respelled(found[1]) else found[0]

    key, sign, value = argument.partition("=")
    return key + sign + _WORD.sub(kept, value) if _NAME_KEY.fullmatch(key) else argument


def values_of(word: str) -> list[Any]:
    """Return the values of a key=value word in Hydra's grammar: one, or several if it is swept."""
    try:
        parse = OverridesParser.create().parse_override
        found = parse(with_names_kept(word))
        if not found.is_sweep_override():
            return [found.value()]
        return [parse(f"each={text}").value() for text in found.sweep_string_iterator()]
    except HydraException as error:
        raise InputError(explained(error)) from None


def _is_respelled(word: str) -> bool:
    """Tell whether Hydra would read a word as a number or flag that prints differently."""
    for kind in (int, float):
        try:
            return str(kind(word)) != word or word in ("nan", "inf", "-inf")
        except ValueError:
            continue
    return word.lower() in ("true", "false")


def _quoted(override: str) -> str:
    """Return an override with the quotes that both the shell and Hydra need."""
    key, _, value = override.partition("=")
    if value.startswith("[") and value.endswith("]"):
        value = "[" + ",".join(f"'{item.strip()}'" for item in value[1:-1].split(",")) + "]"
    else:
        value = "'" + value.replace("'", "\\'") + "'"
    text = f"{key}={value}"
    return shlex.quote(text.replace("'", '"')) if re.search('[$`"!]', text) else f'"{text}"'


def _dotted_keys(values: Any, prefix: str = "") -> Iterator[str]:
    if not isinstance(values, dict):
        return
    for key, value in values.items():
        if key != "hydra":
            yield f"{prefix}{key}"
            yield from _dotted_keys(value, f"{prefix}{key}.")


def _advice(key: str, cause: BaseException | None) -> str:
    """Return advice on a key that the chosen configs lack, from the error that Hydra gave."""
    node = getattr(cause, "parent_node", None)
    known = [*_dotted_keys(node and OmegaConf.to_container(node._get_root())), "experiment"]
    known += [f"dataset.{name}" for name in ROLES]
    group, _, last = key.rpartition(".")
    if group == "dataset" and last in defaults.option("dataset", "file"):
        return "It belongs to dataset=file."
    if group in ("objective", "features") and node is not None:
        target = OmegaConf.to_container(node).get("_target_")  # type: ignore[union-attr]
        if advice := setting_advice(group, last, [target]):
            return advice
    close = _closest_key(key, known)
    return f"Did you mean {close}?" if close else "--help lists the settings."


def _closest_key(key: str, known: list[str]) -> str | None:
    """Return the same key in another group, or else a similar key, by preference of its group."""
    group, _, last = key.rpartition(".")
    for other in known:
        if other.rpartition(".")[2] == last:
            return other
    siblings = {k.rpartition(".")[2]: k for k in known if k.rpartition(".")[0] == group}
    if close := nearest(last, siblings):
        return siblings[close]
    return None if group in known else nearest(key, known)


def explained(error: Exception) -> str:
    """Word an error for the user. Hydra's own errors have only their text to say what happened."""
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
