"""What to tell the user about a setting that Hydra refuses."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from aucopt.cli.hydra.overrides import as_typed
from aucopt.config import defaults
from aucopt.config.optional import setting_advice
from aucopt.core.errors import missing_extra, nearest, one_line
from aucopt.data.roles import ROLES


def _with_quotes(override: str) -> str:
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
    """Return the known config key to suggest for an unknown one, or None if none is close.

    The same name in another group comes first, and then a similar name in the same group.
    """
    group, _, last = key.rpartition(".")
    for other in known:
        if other.rpartition(".")[2] == last:
            return other
    siblings = {k.rpartition(".")[2]: k for k in known if k.rpartition(".")[0] == group}
    if close := nearest(last, siblings):
        return siblings[close]
    return None if group in known else nearest(key, known)


def explained(error: Exception, flags: Mapping[str, str]) -> str:
    """Word an error for the user. Hydra's own errors have only their text to say what happened."""
    text = str(error)
    if isinstance(error, OverrideParseException):
        if "=" not in error.override:
            return f"Settings take the form key=value, unlike {error.override!r}."
        typed = as_typed(error.override)
        return f"Hydra cannot read {typed} as it is. Quote it: {_with_quotes(typed)}"
    if found := re.match(r"Ambiguous value for argument '(.*)'", text):
        return f"{found[1]} holds a comma. Add -m to sweep, or quote it: {_with_quotes(found[1])}"
    if found := re.match(r"Could not override '(.*?)'\.\s+To append", text):
        advice = _advice(found[1], error.__cause__)
        return f"There is no setting {found[1]} in the chosen configs. {advice}"
    if found := re.search(r"Could not find '(hydra/launcher/(joblib|ray|submitit).*?)'", text):
        return str(missing_extra(found[1], found[2]))
    if found := re.match(r"In '(experiment/.*?)': Could not find 'experiment/(\w+)/(.*?)'", text):
        return f"In {found[1]}, choose the {found[2]} with '- override /{found[2]}: {found[3]}'."
    if isinstance(error, MissingConfigException) and error.options:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        return str(defaults.unknown_option(group, name, list(error.options)))
    if isinstance(error, HydraException | OmegaConfBaseException):
        text = text.split("Config search path")[0].replace("\n\nAvailable", ". Available")
        cause = f" ({one_line(error.__cause__)})" if error.__cause__ else ""
        return " ".join(text.split()) + cause
    return one_line(error, flags)
