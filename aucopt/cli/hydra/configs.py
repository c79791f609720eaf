"""From Hydra's configs to checked settings, for one job or for all of a sweep's."""

import copy
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache, reduce
from operator import getitem
from typing import Any, cast

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.defaults_list import create_defaults_list
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from aucopt.cli.hydra.overrides import OPTIONAL, as_typed, escaped
from aucopt.cli.sweep import BadJob
from aucopt.config.compose import check_n_jobs, complete, compose, file_name
from aucopt.config.optional import take_optional
from aucopt.config.searched_grid import given_in, not_searched
from aucopt.config.settings import GROUPS, Settings
from aucopt.core.errors import InputError


def typed_overrides(hydra: Any, kind: str = "task") -> list[str]:
    """Return the overrides as typed. Reading them from the node one by one would interpolate."""
    return cast(list[str], OmegaConf.to_container(hydra.overrides[kind], resolve=False))


def _resolved(raw: Any, overrides: Iterable[str]) -> Any:
    """Resolve a config's interpolations, except in names and paths that were typed."""
    if "${" not in repr(raw):
        return raw
    for override in overrides:
        *group, key = _key_of(override).split(".")
        if group == ["dataset"] or (not group and key in ("study", "results_dir", "baseline")):
            holder = raw["dataset"] if group else raw
            if key in holder:
                holder[key] = escaped(holder[key])
    try:
        return OmegaConf.to_container(OmegaConf.create(raw), resolve=True, throw_on_missing=True)
    except OmegaConfBaseException as error:
        raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}") from None


def _without_hydras_node(config: DictConfig) -> dict[str, Any]:
    own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    return cast(Any, OmegaConf.to_container(own))


def _checked_settings(
    raw: dict[str, Any],
    overrides: list[str],
    choices: Mapping[str, Any],
    find_given: Callable[[list[str]], frozenset[str]],
) -> Settings:
    """Turn the config that Hydra composed for one job into checked `Settings`, or raise.

    `choices` has the option that is chosen for each group. `find_given` is `_Composer.given`.
    """
    _refuse_misplaced_choices(raw, overrides)
    optional = _apply_optional_settings(raw, overrides)
    values = _resolved(raw, overrides)
    check_n_jobs(values.pop("n_jobs", None))
    for group in GROUPS:
        if missing := [key for key, value in values[group].items() if value == "???"]:
            raise InputError(f"{group}.{missing[0]} needs a value.")
        name = values[group].get("name")
        if name is None and choices[group] == "file":
            name = file_name(str(values[group]["path"] or "file"))
        name = str(choices[group] if name is None else name)
        values[group] = complete(group, values[group] | {"name": name})
    if values.get("tune"):
        values["objective"] = replace(values["objective"], given=find_given(overrides))
    return replace(compose(values), optional=optional)


def _refuse_misplaced_choices(raw: dict[str, Any], overrides: list[str]) -> None:
    """Refuse the slips by which an objective, a split or an experiment is not what was meant."""
    if "experiment" in raw:
        raise InputError("Begin the experiment file with the line: # @package _global_")
    for key, _, value in (as_typed(line).partition("=") for line in overrides):
        # Hydra would merge the listed options into one.
        if key in GROUPS and value.startswith("["):
            raise InputError(f"To sweep several values of {key}, write a,b without the brackets.")
    for group in GROUPS:
        if not isinstance(raw.get(group), dict):
            raise InputError(
                f"Choose the {group} as {group}=NAME in the command, or with the line "
                f"'- override /{group}: NAME' under 'defaults:' in an experiment file. --help "
                "lists the names."
            )


def _apply_optional_settings(raw: dict[str, Any], overrides: list[str]) -> dict[str, Any]:
    """Apply a sweep's overrides to those of a job's config groups that have such a setting.

    `raw` is changed in place. The overrides that no group took are returned, by dotted key.
    """
    node, optional = raw.pop(OPTIONAL, {}), {}
    for line in overrides:
        if line.startswith(f"++{OPTIONAL}."):
            name = _key_of(line)
            optional[name] = reduce(getitem, name.split("."), node)
    for group in GROUPS:
        if "_by_method_" not in raw[group]:  # The default methods take theirs in planning.
            raw[group], optional = take_optional(group, {"name": None} | raw[group], optional)
    return optional


def _key_of(override: str) -> str:
    return as_typed(override).partition("=")[0]


def read_settings(config: DictConfig, hydra: Any) -> Settings:
    """Return the checked `Settings` for one Hydra config. `hydra` is its ``hydra`` node."""
    raw, overrides = _without_hydras_node(config), typed_overrides(hydra)
    return _checked_settings(
        raw, overrides, hydra.runtime.choices, lambda lines: _Composer(hydra).given(lines)
    )


class _Copying:
    """A wrapper of Hydra's config repository that returns copies, as Hydra edits what it loads."""

    def __init__(self, repository: Any) -> None:
        self._repository = repository

    def load_config(self, config_path: str) -> Any:
        return copy.deepcopy(self._repository.load_config(config_path))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._repository, name)


class _Composer:
    """Composes the config of each job of a sweep, far more quickly than Hydra itself.

    Hydra takes 0.3 s for each job, mostly on its own node. This calls the same steps without that
    node, once for each choice of groups, which is why Hydra's version is capped.
    """

    def __init__(self, hydra: Any) -> None:
        self._name = hydra.job.config_name
        self._loader = cast(Any, GlobalHydra.instance().config_loader())
        self._fixed, self._repository = self._loader._parse_overrides_and_create_caching_repo(
            self._name, typed_overrides(hydra, "hydra")
        )
        self.parser = OverridesParser.create(config_loader=self._loader)
        self._parsed = cache(self.parser.parse_override)
        self._with_groups = cache(self._compose_groups)
        self._with_values = cache(self._apply_values)
        self._given_in_files = cache(self._find_given_in_files)

    def config(self, overrides: list[str]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return a job's config as plain dicts, and the option that is chosen for each group."""
        # Jobs that differ only in their seed share all the work.
        seed = next((line for line in overrides if line.startswith("seed=")), None)
        values, choices = self._with_values(*(line for line in overrides if line != seed))
        values = copy.deepcopy(values)
        if seed:
            values["seed"] = self._parsed(seed).value()
        return values, choices

    def given(self, overrides: list[str]) -> frozenset[str]:
        """Return the objective's settings whose values the user typed, or wrote in a YAML file."""
        single = [line for line in overrides if not self._parsed(line).is_sweep_override()]
        given = set(self._given_in_files(*filter(self._chooses_an_option, single)))
        for line in single:
            group, _, name = _key_of(line).partition(".")
            if group == "objective" and name:
                given |= given_in({name: self._parsed(line).value()})
        return frozenset(given)

    def _find_given_in_files(self, *lines: str) -> frozenset[str]:
        """Return the names of the objective's settings that the user's own YAML files set.

        Tuning holds those fixed. A setting is left out if its file, or a later one, searches it in
        a grid.
        """
        given: frozenset[str] = frozenset()
        for item in self._own_defaults(lines)[0]:
            loaded = self._repository.load_config(item.config_path)
            content: Any = OmegaConf.to_container(loaded.config)
            placed = {item.package: content} if item.package else content
            keys = placed.get("objective")
            if isinstance(keys, dict) and loaded.provider != "main":
                given = not_searched(given, keys.get("grid")) | given_in(keys)
        return given

    def _own_defaults(self, lines: Iterable[str]) -> tuple[list[Any], dict[str, Any]]:
        """Return the config files that some overrides select, and each group's chosen option.

        The files that configure Hydra itself are left out.
        """
        overrides = [*self._fixed, *map(self._parsed, lines)]
        listed = create_defaults_list(self._repository, self._name, overrides, True, False)
        own = [item for item in listed.defaults if not str(item.config_path).startswith("hydra/")]
        return own, listed.overrides.known_choices

    def _chooses_an_option(self, line: str) -> bool:
        override = self._parsed(line)
        is_group = self._repository.group_exists(override.key_or_group)
        return is_group and not isinstance(override.value(), dict)

    def _compose_groups(self, *lines: str) -> tuple[DictConfig, dict[str, Any]]:
        own, choices = self._own_defaults(lines)
        config = self._loader._compose_config_from_defaults_list(own, _Copying(self._repository))
        config.pop("hydra", None)
        OmegaConf.set_struct(config, True)
        return config, choices

    def _apply_values(self, *lines: str) -> tuple[dict[str, Any], dict[str, Any]]:
        options = [line for line in lines if self._chooses_an_option(line)]
        base, choices = self._with_groups(*options)
        config = copy.deepcopy(base)
        values = [self._parsed(line) for line in lines if line not in options]
        self._loader._apply_overrides_to_config(values, config)
        return cast(Any, OmegaConf.to_container(config)), choices


def sweep_jobs(config: DictConfig) -> list[Settings | BadJob]:
    """Return the jobs that Hydra's basic sweeper would launch, each named by its swept settings."""
    hydra, composer = config.hydra, _Composer(config.hydra)
    presets = [f"{key}={value}" for key, value in (hydra.sweeper.get("params") or {}).items()]
    overrides = composer.parser.parse_overrides([*presets, *typed_overrides(hydra)])
    for override in overrides:
        if override.is_sweep_override() and not list(override.sweep_string_iterator()):
            raise InputError(f"{as_typed(str(override.input_line))} gives no value to sweep.")
    (batch,) = BasicSweeper.split_arguments(overrides, None)
    common = set(batch[0]).intersection(*batch)
    jobs: list[Settings | BadJob] = []
    for lines in batch:
        values, choices = composer.config(lines)
        name = " ".join(as_typed(line) for line in lines if line not in common)
        try:
            jobs.append(
                replace(_checked_settings(values, lines, choices, composer.given), job_name=name)
            )
        except InputError as error:
            jobs.append(BadJob(name, error))
    return jobs
