"""From Hydra's config to checked, plain settings, and from those to objects."""

import inspect
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, cast

from hydra.utils import get_object
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from aucopt.core.errors import InputError, check_flag, check_integer, listing, one_line
from aucopt.records.files import folder_name

Group = dict[str, Any]
# Keys of a group that describe it and are not arguments of its `_target_`.
_OWN_KEYS = ("_target_", "name", "grid")
_GROUPS = ("objective", "dataset", "split", "features")


@dataclass(frozen=True)
class Settings:
    objective: Group
    dataset: Group
    split: Group
    features: Group
    seed: int
    study: str
    results_dir: str
    baseline: str
    overwrite: bool
    histogram: bool
    tune: bool
    tuning: Group

    @property
    def study_folder(self) -> Path:
        return Path(self.results_dir).expanduser() / folder_name(self.study)

    def each_fold(self) -> list["Settings"]:
        if self.split.get("fold") != "all":
            return [self]
        folds = range(self.split["n_splits"])
        return [replace(self, split={**self.split, "fold": fold}) for fold in folds]

    def that_decide_the_fit(self) -> Group:
        """Everything but where files are: the data's fingerprint stands in for its paths."""
        unused = () if self.tune else ("grid",)
        return {
            "objective": {k: v for k, v in self.objective.items() if k not in unused},
            "dataset": {k: v for k, v in self.dataset.items() if k not in ("path", "test_path")},
            "split": self.split,
            "features": self.features,
            "seed": self.seed,
            "tuning": self.tuning if self.tune else None,
        }


def _resolved(config: DictConfig, overrides: Iterable[str]) -> Any:
    """The config's values. Names and paths typed on the command line stay text, even `${x}`."""
    raw: Any = OmegaConf.to_container(config, resolve=False)
    raw.pop("hydra", None)
    for override in overrides:
        *group, key = override.partition("=")[0].lstrip("+").split(".")
        if group == ["dataset"] or (not group and key in ("study", "results_dir", "baseline")):
            holder = raw["dataset"] if group else raw
            if key in holder:
                holder[key] = escaped(holder[key])
    return OmegaConf.to_container(OmegaConf.create(raw), resolve=True, throw_on_missing=True)


def escaped(value: Any) -> Any:
    """Text that OmegaConf will not interpolate; text that is escaped already stays so."""
    if isinstance(value, list):
        return [escaped(item) for item in value]
    return re.sub(r"\\?\$\{", r"\\${", value) if isinstance(value, str) else value


def typed_overrides(hydra: Any) -> list[str]:
    """The overrides as typed; reading them from the node one by one would interpolate them."""
    return cast(list[str], OmegaConf.to_container(hydra.overrides.task, resolve=False))


def read_settings(config: DictConfig, hydra: Any) -> Settings:
    """`hydra` is Hydra's own node, which knows the overrides and the chosen options."""
    try:
        values = _resolved(config, typed_overrides(hydra))
    except OmegaConfBaseException as error:
        raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}") from None
    _check_keys("", values, [item.name for item in fields(Settings)])
    _check_keys("tuning.", values["tuning"], ["candidates", "folds"])
    check_integer("seed", values["seed"], 0)
    if values["seed"] >= 2**32:
        raise InputError("seed must be below 2**32.")
    check_integer("tuning.candidates", values["tuning"]["candidates"], 1)
    check_integer("tuning.folds", values["tuning"]["folds"], 2)
    if "n_splits" in values["split"]:
        check_integer("split.n_splits", values["split"]["n_splits"], 2)
    for key in ("overwrite", "histogram", "tune"):
        check_flag(key, values[key])
    for key in ("study", "results_dir", "baseline"):
        if values[key] in (None, "") or isinstance(values[key], list | dict):
            raise InputError(f"{key} must be a name, not {values[key]!r}.")
        values[key] = str(values[key])
    for penalty in ("l2", "C"):  # So that l2=1 and l2=1.0 are the same run.
        if type(values["objective"].get(penalty)) is int:
            values["objective"][penalty] = float(values["objective"][penalty])
    for group in _GROUPS:
        name = values[group].get("name")
        if name is None and hydra.runtime.choices[group] == "file":
            name = Path(str(values[group]["path"] or "file").removesuffix(".gz")).stem
        values[group]["name"] = str(hydra.runtime.choices[group] if name is None else name)
    return Settings(**values)


def _check_keys(prefix: str, given: Iterable[str], known: list[str]) -> None:
    for key in given:
        if key not in known:
            close = get_close_matches(key, known, 1)
            fix = f"Did you mean {prefix}{close[0]}?" if close else f"Known: {listing(known, 30)}."
            raise InputError(f"There is no setting {prefix}{key}. {fix}")


def _locate(path: str) -> Any:
    try:
        return get_object(path)
    except (ImportError, ValueError) as error:
        cause = one_line(error.__cause__ or error)
        raise InputError(
            f"Cannot import {path!r} ({cause}). Install it, or run from the folder that holds it."
        ) from None


def build(where: str, group: Mapping[str, Any], target: Any = None) -> Any:
    """Call the group's `_target_` with its other keys.

    Hydra's `instantiate` would interpolate users' text a second time and bury their errors.
    """
    if target is None:
        if "_target_" not in group:
            raise InputError(f"The {where} config needs a _target_ that names what to build.")
        target = _locate(group["_target_"])
    arguments = {k: _built(f"{where}.{k}", v) for k, v in group.items() if k not in _OWN_KEYS}
    parameters = inspect.signature(target).parameters
    if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters.values()):
        _check_keys(f"{where}.", arguments, list(parameters))
    return target(**arguments)


def _built(where: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_built(where, item) for item in value]
    return build(where, value) if isinstance(value, dict) and "_target_" in value else value


def foreign_targets(value: Any) -> list[Any]:
    """The classes and functions that the settings name, apart from ours and scikit-learn's."""
    if isinstance(value, list):
        return [target for item in value for target in foreign_targets(item)]
    if not isinstance(value, dict):
        return []
    path = value.get("_target_", "aucopt")
    own = [] if path.split(".")[0] in ("aucopt", "sklearn") else [_locate(path)]
    return own + foreign_targets([value[key] for key in sorted(value, key=str)])
