"""One choice in a config group: an objective, a dataset, a split, features or a metric."""

import uuid
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from aucopt.config.building import OWN_KEYS, Keys, build
from aucopt.config.describing import described
from aucopt.config.recipes import NoRecipe, recipe_of
from aucopt.config.reuse import libraries_behind, versions_behind
from aucopt.config.sources import source_hash
from aucopt.core.digests import digest


@dataclass(frozen=True, eq=False)
class Component:
    """`keys` are those of its config file, and may hold Python objects.

    `instance` is the estimator, table, fold, transformer or metric, if it is an object. It
    `is_labelled` if its name is the Python caller's own, and not that of an option in ``conf/``.
    """

    group: str
    keys: Keys
    instance: Any = None
    is_labelled: bool = False
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def name(self) -> str:
        return self.keys["name"]

    @property
    def target(self) -> str | None:
        return self.stored.get("_target_")

    @property
    def options(self) -> Keys:
        """The arguments of what it builds."""
        return {key: value for key, value in self.keys.items() if key not in OWN_KEYS}

    @cached_property
    def stored(self) -> Keys:
        """As a record keeps it."""
        if self.instance is None or self._holds_rows:
            return described(self.keys)
        own = described(self.instance)
        return {**(own if isinstance(own, dict) else {"_target_": own}), **described(self.keys)}

    @cached_property
    def libraries(self) -> dict[str, str] | None:
        """The versions that it rests on. None if it rests on a user's code or state."""
        return {} if self._holds_rows else libraries_behind([self.keys, self.instance])

    @cached_property
    def versions(self) -> dict[str, str]:
        """Of every library that can be seen behind it, also behind a user's own code."""
        return (
            versions_behind([self.keys, self.instance])
            if self.libraries is None
            else self.libraries
        )

    @cached_property
    def source(self) -> str | None:
        """A hash of the user's code in it, taken before any fit could change its state."""
        return "" if self.libraries is not None else source_hash([self.keys, self.instance])

    @cached_property
    def recipe(self) -> Any:
        """Of its keys and its instance; None if it cannot be made again."""
        try:
            return recipe_of([self.keys, self.instance])
        except NoRecipe:
            return None

    @property
    def holds_objects(self) -> bool:
        return self.instance is not None or repr(self.stored) != repr(self.keys)

    @cached_property
    def key(self) -> str:
        """Tells components apart within one call, where two objects may be described alike."""
        return digest([self.stored, self.token if self.holds_objects else None])

    @property
    def _holds_rows(self) -> bool:
        """A table or a fold is data, for which a digest stands."""
        return self.instance is not None and self.group in ("dataset", "split")

    def with_keys(self, **changes: Any) -> "Component":
        return replace(self, keys=self.keys | changes)

    def build(self, changes: Keys | None = None) -> Any:
        if self._holds_rows:
            return self.instance
        return build(self.group, self.keys, changes, self.instance)
