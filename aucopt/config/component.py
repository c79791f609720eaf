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
    """The settings from which a run's objective, dataset, split, features or metric is built.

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
        """Return the dotted path of the class or function to be built, or None."""
        return self.stored.get("_target_")

    @property
    def options(self) -> Keys:
        """Return the settings that are passed as arguments to the class or function to be built."""
        return {key: value for key, value in self.keys.items() if key not in OWN_KEYS}

    @cached_property
    def stored(self) -> Keys:
        """Return these settings, and any object of the user's, as JSON values for ``run.json``."""
        if self.instance is None or self._holds_rows:
            return described(self.keys)
        own = described(self.instance)
        if not isinstance(own, dict):  # An object that does not show its arguments.
            own = {"_target_": own}
        return own | described(self.keys)

    @cached_property
    def libraries(self) -> dict[str, str] | None:
        """Return the version of each library whose code these settings name, by package.

        The result is None if the settings hold the user's own code, which has no such version.
        """
        return {} if self._holds_rows else libraries_behind([self.keys, self.instance])

    @cached_property
    def versions(self) -> dict[str, str]:
        """Return the version of each library that these settings use, even through user code."""
        if self.libraries is None:
            return versions_behind([self.keys, self.instance])
        return self.libraries

    @cached_property
    def needed_libraries(self) -> dict[str, str | None]:
        """Return the versions of the extra libraries that these settings' estimators need.

        This imports the estimators. A library that is no release has the version None.
        """
        return libraries_declared([self.keys, self.instance])

    @cached_property
    def source(self) -> str | None:
        """Return a hash of the user's code in these settings: "" if none, None if unreadable.

        The hash is cached, so that a fit which changes an object's state does not change it.
        """
        return "" if self.libraries is not None else source_hash([self.keys, self.instance])

    @cached_property
    def recipe(self) -> Any:
        """Return JSON from which these settings and their objects can be rebuilt, or else None."""
        try:
            return recipe_of([self.keys, self.instance])
        except NoRecipe:
            return None

    @property
    def holds_objects(self) -> bool:
        """Tell whether these settings hold Python objects, and not only JSON values."""
        return self.instance is not None or repr(self.stored) != repr(self.keys)

    @cached_property
    def key(self) -> str:
        """Return a hash of these settings to cache and group by.

        Two Python objects get different hashes, even if they are described alike.
        """
        return digest([self.stored, self.token if self.holds_objects else None])

    @property
    def _holds_rows(self) -> bool:
        """Tell whether the user gave a table or a fold as an object, which is known by its hash."""
        return self.instance is not None and self.group in ("dataset", "split")

    def with_keys(self, **changes: Any) -> "Component":
        """Return a copy of these settings in which some are added or changed."""
        return replace(self, keys=self.keys | changes)

    def build(self, changes: Keys | None = None) -> Any:
        """Build the estimator, table, splitter or transformer that these settings describe.

        `changes` override some settings. A table or fold that the user gave is returned as it is.
        """
        if self._holds_rows:
            return self.instance
        return build(self.group, self.keys, changes, self.instance)
