"""One choice in a config group: an objective, a dataset, a split, features or a metric."""

import uuid
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from aucopt.config.building import OWN_KEYS, Keys, build
from aucopt.config.describing import described
from aucopt.config.recipes import NoRecipe, recipe_of
from aucopt.config.reuse import libraries_behind, libraries_declared, versions_behind
from aucopt.config.sources import source_hash
from aucopt.core.digests import digest


@dataclass(frozen=True, eq=False)
class Component:
    """The objective, dataset, split, features or metric of a run, before it is built.

    `keys` are those of its config file, and may hold Python objects. `instance` is set if the user
    gave the estimator, table, fold, transformer or metric as an object. An objective `is_labelled`
    if its name is the Python caller's own, and `is_default` if the user did not ask for it by name.
    `given` names the settings whose values are the user's, and `fixed` those of them that were
    therefore taken out of the grid.
    """

    group: str
    keys: Keys
    instance: Any = None
    is_labelled: bool = False
    is_default: bool = False
    given: frozenset[str] = frozenset()
    fixed: tuple[str, ...] = ()
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def name(self) -> str:
        return self.keys["name"]

    @property
    def target(self) -> str | None:
        return self.stored.get("_target_")

    @property
    def options(self) -> Keys:
        """Return the keys that are arguments of the class or function to be built."""
        return {key: value for key, value in self.keys.items() if key not in OWN_KEYS}

    @cached_property
    def stored(self) -> Keys:
        """Return the keys and any instance as the plain values that a record keeps."""
        if self.instance is None or self._holds_rows:
            return described(self.keys)
        own = described(self.instance)
        if not isinstance(own, dict):  # An object that does not show its arguments.
            own = {"_target_": own}
        return own | described(self.keys)

    @cached_property
    def libraries(self) -> dict[str, str] | None:
        """Return the versions of the libraries named, or None if a user's own code takes part."""
        return {} if self._holds_rows else libraries_behind([self.keys, self.instance])

    @cached_property
    def versions(self) -> dict[str, str]:
        """Return the version of every library that can be seen, also behind a user's own code."""
        if self.libraries is None:
            return versions_behind([self.keys, self.instance])
        return self.libraries

    @cached_property
    def needed_libraries(self) -> dict[str, str | None]:
        """Return the versions of the libraries that the estimators declare. This imports them."""
        return libraries_declared([self.keys, self.instance])

    @cached_property
    def source(self) -> str | None:
        """Return a hash of the user's own code, taken before any fit could change its state."""
        return "" if self.libraries is not None else source_hash([self.keys, self.instance])

    @cached_property
    def recipe(self) -> Any:
        """Return the JSON from which the keys and instance can be made again, if they can."""
        try:
            return recipe_of([self.keys, self.instance])
        except NoRecipe:
            return None

    @property
    def holds_objects(self) -> bool:
        """Tell whether the component has Python objects, which plain values cannot stand for."""
        return self.instance is not None or repr(self.stored) != repr(self.keys)

    @cached_property
    def key(self) -> str:
        """Return a hash that tells components apart, even two objects that are described alike."""
        return digest([self.stored, self.token if self.holds_objects else None])

    @property
    def _holds_rows(self) -> bool:
        """Tell whether the instance is a table or a fold, for which a hash of its rows stands."""
        return self.instance is not None and self.group in ("dataset", "split")

    def with_keys(self, **changes: Any) -> "Component":
        """Return a copy in which some keys are added or changed."""
        return replace(self, keys=self.keys | changes)

    def build(self, changes: Keys | None = None) -> Any:
        """Make the estimator, table, splitter or transformer, with any `changes` to its keys."""
        if self._holds_rows:
            return self.instance
        return build(self.group, self.keys, changes, self.instance)
