"""The settings that follow ``aucopt compare``, as arguments of the call that Python makes."""

import itertools
from dataclasses import replace
from typing import Any

from aucopt.cli.hydra.overrides import values_of
from aucopt.cli.sweep import Job, Sweep, new_request
from aucopt.config import defaults
from aucopt.config.arguments import jobs_of
from aucopt.config.building import Keys
from aucopt.config.compose import check_n_jobs
from aucopt.config.optional import with_known
from aucopt.config.settings import GROUPS, KEYS
from aucopt.core.errors import InputError, check_keys
from aucopt.data.roles import ROLES


def run_comparison(command: str, data: Any, given: Keys, words: list[str]) -> int:
    typed = {word.partition("=")[0]: values_of(word) for word in words}
    flags = {f"dataset.{key}" for key in given if key in (*ROLES, "test_path")}
    for key in (key.lstrip("+") for key in typed):
        if key in ("dataset", "dataset.path", *flags):
            raise InputError(f"{key} is given twice, as a flag or DATA and as a setting.")
        if key.startswith(("hydra", "experiment", "~")):
            raise InputError(f"{key} needs Hydra: use aucopt run, as with experiment=compare.")
        check_keys("", [key.partition(".")[0]], [*KEYS, "n_jobs"])
    by_default, n_jobs = "objective" not in typed, typed.pop("n_jobs", [None])[0]
    check_n_jobs(n_jobs)
    methods = typed.pop("objective", defaults.compared())
    given = given | {"seeds": typed.pop("seed", range(10))}
    jobs = []
    for values in itertools.product(*typed.values()):
        point = dict(zip(typed, values, strict=True))
        swept = "".join(f" {key}={point[key]}" for key in typed if len(typed[key]) > 1)
        jobs += [
            Job(f"objective={job.objective.name} seed={job.seed}{swept}", job)
            for job in _jobs(data, methods, given, point)
        ]
    sweep = Sweep(jobs, new_request(command), by_default)
    try:
        sweep.run(n_jobs)
    finally:
        sweep.close(stopped_early=False)
    return sweep.report()


def _nested(point: Keys) -> Keys:
    nested: Keys = {}
    for key, value in point.items():
        *path, last = (f"{key}.name" if key in GROUPS else key).lstrip("+").split(".")
        node = nested
        for name in path:
            node = node.setdefault(name, {})
        node[last] = value
    return nested


def _jobs(data: Any, methods: list[str], given: Keys, point: Keys) -> list[Any]:
    """A key with a + is new. Any other must exist, for objectives in one of them at least."""
    settings, known = _nested(point), _nested({k: v for k, v in point.items() if k[0] != "+"})
    base, usual = defaults.top_level()
    for group in known.keys() & {"split", "features", "metric"}:
        option = defaults.option(group, known[group].get("name", usual[group]))
        check_keys(f"{group}.", known[group], ["name", *option, *base.get(group, ())])
    optional = known.get("objective", {})
    added = {k: v for k, v in settings.pop("objective", {}).items() if k not in optional}
    objectives = [
        with_known({"name": name} | defaults.option("objective", name), optional) | added
        for name in methods
    ]
    columns = settings.pop("dataset", {})
    table = {columns.pop("name"): data} if "name" in columns else data
    jobs = jobs_of(table, objectives, given | columns | settings, None)
    return [replace(job, optional=optional) for job in jobs]
