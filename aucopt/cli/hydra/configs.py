"""From Hydra's configs to checked settings, for one job or for all of a sweep's."""

import copy
import itertools
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, cast

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.defaults_list import create_defaults_list
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from aucopt.cli.hydra.overrides import OPTIONAL, as_typed
from aucopt.cli.sweep import Job
from aucopt.config.compose import check_n_jobs, complete, compose, file_name
from aucopt.config.optional import with_known
from aucopt.config.settings import GROUPS, Settings
from aucopt.core.errors import InputError


def escaped(value: Any) -> Any:
    """Text that OmegaConf will not interpolate; text that is escaped already stays so."""
    if isinstance(value, list):
        return [escaped(item) for item in value]
    return re.sub(r"\\?\$\{", r"\\${", value) if isinstance(value, str) else value


def typed_overrides(hydra: Any, kind: str = "task") -> list[str]:
    """The overrides as typed; reading them from the node one by one would interpolate them."""
    return cast(list[str], OmegaConf.to_container(hydra.overrides[kind], resolve=False))


def _resolved(raw: Any, overrides: Iterable[str]) -> Any:
    """Names and paths typed on the command line stay text, even `${x}`."""
    if "${" not in repr(raw):
        return raw
    for override in overrides:
        *group, key = override.partition("=")[0].lstrip("+").split(".")
        if group == ["dataset"] or (not group and key in ("study", "results_dir", "baseline")):
            holder = raw["dataset"] if group else raw
            if key in holder:
                holder[key] = escaped(holder[key])
    try:
        return OmegaConf.to_container(OmegaConf.create(raw), resolve=True, throw_on_missing=True)
    except OmegaConfBaseException as error:
        raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}") from None


def _plain(config: DictConfig) -> dict[str, Any]:
    return cast(
        Any,
        OmegaConf.to_container(
            OmegaConf.masked_copy(config, [str(k) for k in config if k != "hydra"])
        ),
    )


def _settings(raw: dict[str, Any], overrides: list[str], choices: Mapping[str, Any]) -> Settings:
    values = _resolved(raw, overrides)
    check_n_jobs(values.pop("n_jobs", None))
    optional = values.pop(OPTIONAL, {}).get("objective", {})
    if isinstance(values.get("objective"), dict):
        values["objective"] = with_known({"name": None} | values["objective"], optional)
    for group in GROUPS:
        if not isinstance(values.get(group), dict):
            raise InputError(f"{group} must be chosen by name; --help lists the options.")
        if missing := [key for key, value in values[group].items() if value == "???"]:
            raise InputError(f"{group}.{missing[0]} needs a value.")
        name = values[group].get("name")
        if name is None and choices[group] == "file":
            name = file_name(str(values[group]["path"] or "file"))
        name = str(choices[group] if name is None else name)
        values[group] = complete(group, values[group] | {"name": name})
    return replace(compose(values), optional=optional)


def read_settings(config: DictConfig, hydra: Any) -> Settings:
    """`hydra` is Hydra's own node, which knows the overrides and the chosen options."""
    return _settings(_plain(config), typed_overrides(hydra), hydra.runtime.choices)


class _Copying:
    """A repository that hands out copies, since Hydra merges into the very nodes that it loads."""

    def __init__(self, repository: Any) -> None:
        self._repository = repository

    def load_config(self, config_path: str) -> Any:
        return copy.deepcopy(self._repository.load_config(config_path))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._repository, name)


def sweep_jobs(config: DictConfig) -> list[Job]:
    """The jobs of Hydra's basic sweeper.

    Hydra takes 0.3 s to compose a job's config, mostly on its own node. This calls the same steps
    without that node, once for each choice of groups, which is why Hydra's version is capped.
    """
    hydra = config.hydra
    loader: Any = GlobalHydra.instance().config_loader()
    fixed, repository = loader._parse_overrides_and_create_caching_repo(
        hydra.job.config_name, typed_overrides(hydra, "hydra")
    )
    parser = OverridesParser.create(config_loader=loader)
    parsed = cache(parser.parse_override)

    @cache
    def is_choice(line: str) -> bool:
        return repository.group_exists(parsed(line).key_or_group) and not isinstance(
            parsed(line).value(), dict
        )

    @cache
    def chosen(*lines: str) -> tuple[DictConfig, dict[str, Any]]:
        listed = create_defaults_list(
            repository, hydra.job.config_name, [*fixed, *map(parsed, lines)], True, False
        )
        own = [
            entry for entry in listed.defaults if not str(entry.config_path).startswith("hydra/")
        ]
        composed = loader._compose_config_from_defaults_list(own, _Copying(repository))
        composed.pop("hydra", None)
        OmegaConf.set_struct(composed, True)
        return composed, listed.overrides.known_choices

    @cache
    def composed(*lines: str) -> tuple[dict[str, Any], dict[str, Any]]:
        base, choices = chosen(*filter(is_choice, lines))
        changed = copy.deepcopy(base)
        loader._apply_overrides_to_config(
            [*map(parsed, itertools.filterfalse(is_choice, lines))], changed
        )
        return cast(Any, OmegaConf.to_container(changed)), choices

    presets = [f"{key}={value}" for key, value in (hydra.sweeper.get("params") or {}).items()]
    overrides = parser.parse_overrides([*presets, *typed_overrides(hydra)])
    (batch,) = BasicSweeper.split_arguments(overrides, None)
    common, jobs = set(batch[0]).intersection(*batch), []
    for lines in batch:
        seed = next((line for line in lines if line.startswith("seed=")), None)
        raw, choices = composed(*(line for line in lines if line != seed))
        raw = copy.deepcopy(raw) | ({"seed": parsed(seed).value()} if seed else {})
        name = " ".join(as_typed(line) for line in lines if line not in common)
        try:
            jobs.append(Job(name, _settings(raw, lines, choices)))
        except InputError as error:
            jobs.append(Job(name, error))
    return jobs
