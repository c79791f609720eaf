"""The objective ``default_methods``, which stands for the usual methods of each table's target."""

from dataclasses import replace

from aucopt.config import defaults
from aucopt.config.component import Component
from aucopt.config.compose import complete, with_objective
from aucopt.config.optional import take_optional
from aucopt.config.settings import Settings
from aucopt.core.errors import InputError, listing
from aucopt.pairs.target import Kind


def default_jobs(job: Settings, kind: Kind) -> list[Settings]:
    """Expand ``objective=default_methods`` into settings for each default method of a target.

    Keys that were added to the job's objective go to every method, and those under `_by_method_` to
    the method that they name.
    """
    stand_in = job.objective
    added = {k: v for k, v in stand_in.keys.items() if k not in ("name", "_target_", "_by_method_")}
    jobs = []
    for name in defaults.compared(kind):
        keys = {"name": name} | defaults.option("objective", name)
        keys, left = take_optional("objective", keys, job.optional)
        objective = complete("objective", keys | added | stand_in.keys["_by_method_"].get(name, {}))
        objective = replace(objective, is_default=True, given=stand_in.given)
        jobs.append(with_objective(replace(job, optional=left), objective))
    return jobs


def with_settings_optional(job: Settings) -> Settings:
    """Mark a caller's objective settings as optional, so default methods without them skip them."""
    keys = job.objective.keys
    given = {
        key: value
        for key, value in keys.items()
        if key in job.objective.given - {"_by_method_", "grid"}
    }
    rest = {key: value for key, value in keys.items() if key not in given}
    optional = {f"objective.{key}": value for key, value in given.items()}
    return replace(job, objective=replace(job.objective, keys=rest), optional=optional)


def check_each_is_planned(objective: Component, planned: list[str]) -> None:
    """Raise if the user gave a grid or version for a name that is not among the default methods."""
    for name, keys in objective.keys["_by_method_"].items():
        if name not in planned:
            raise InputError(
                f"A {' and '.join(keys)} is given for {name!r}, but the methods are "
                f"{listing(dict.fromkeys(planned))}."
            )
