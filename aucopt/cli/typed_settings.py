"""The settings that follow ``aucopt compare``, as arguments of the call that Python makes."""

import itertools
from dataclasses import replace
from typing import Any

from aucopt.cli.hydra.overrides import values_of
from aucopt.cli.sweep import BadJob, Sweep, new_request
from aucopt.config import defaults
from aucopt.config.arguments import jobs_of
from aucopt.config.building import Keys
from aucopt.config.compose import check_n_jobs
from aucopt.config.optional import with_known
from aucopt.config.settings import GROUPS, KEYS, Settings
from aucopt.core.errors import InputError, check_keys
from aucopt.data.roles import ROLES


def run_comparison(command: str, data: Any, given: Keys, words: list[str]) -> int:
    """Run the comparison that the flags in `given` and the key=value `words` describe."""
    typed = {word.partition("=")[0]: values_of(word) for word in words}
    _check_typed_keys(typed, given)
    n_jobs = typed.pop("n_jobs", [None])[0]
    check_n_jobs(n_jobs)
    methods = typed.pop("objective", ["default_methods"])
    given = given | {"seeds": typed.pop("seed", range(10))}
    jobs: list[Settings | BadJob] = []
    for values in itertools.product(*typed.values()):
        point = dict(zip(typed, values, strict=True))
        swept = "".join(f" {key}={point[key]}" for key in typed if len(typed[key]) > 1)
        for job in _jobs_at(point, data, methods, given):
            name = f"objective={job.objective.name} seed={job.seed}{swept}"
            jobs.append(replace(job, job_name=name))
    sweep = Sweep(jobs, new_request(command))
    try:
        sweep.run(n_jobs)
    finally:
        sweep.close(stopped_early=False)
    return sweep.report()


def _check_typed_keys(typed: Keys, given: Keys) -> None:
    flags = {f"dataset.{key}" for key in given if key in (*ROLES, "test_path")}
    for key in (key.lstrip("+") for key in typed):
        if key in ("dataset", "dataset.path", *flags):
            raise InputError(f"{key} is given twice, as a flag or DATA and as a setting.")
        if key.startswith(("hydra", "experiment", "~")):
            raise InputError(f"{key} needs Hydra: use aucopt run, as with experiment=compare.")
        check_keys("", [key.partition(".")[0]], [*KEYS, "n_jobs"])


def _nested(point: Keys) -> Keys:
    """Turn dotted keys into nested dicts. The choice of a group's option becomes its `name`."""
    nested: Keys = {}
    for key, value in point.items():
        *path, last = (f"{key}.name" if key in GROUPS else key).lstrip("+").split(".")
        node = nested
        for name in path:
            node = node.setdefault(name, {})
        node[last] = value
    return nested


def _jobs_at(point: Keys, data: Any, methods: list[str], given: Keys) -> list[Settings]:
    """Return the jobs for one combination of the typed values.

    A key with a + is new. Any other must exist, and an objective's key in at least one objective.
    """
    settings = _nested(point)
    existing = _nested({key: value for key, value in point.items() if not key.startswith("+")})
    base, usual = defaults.top_level()
    for group in existing.keys() & {"split", "features", "metric"}:
        option = defaults.option(group, existing[group].get("name", usual[group]))
        check_keys(f"{group}.", existing[group], ["name", *option, *base.get(group, ())])
    optional = existing.get("objective", {})
    added = {k: v for k, v in settings.pop("objective", {}).items() if k not in optional}
    objectives = [
        with_known({"name": name} | defaults.option("objective", name), optional) | added
        for name in methods
    ]
    columns = settings.pop("dataset", {})
    table = {columns.pop("name"): data} if "name" in columns else data
    jobs = jobs_of(table, objectives, given | columns | settings, None)
    return [replace(job, optional=optional) for job in jobs]
