"""The labels of a study's methods and datasets, and how a user's text is matched to a label."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from aucopt.config.penalties import grid_keys_for
from aucopt.core.grids import grid_keys
from aucopt.core.privacy import shown_setting
from aucopt.records.identity import Flat

# The value of a setting that tuning chooses anew on each split.
TUNED = "tuned"
# Only some methods have these settings. Lacking one does not count as having another value.
_OPTIONAL_SETTINGS = ("tune", "tuning.", "objective.grid", "features.name")


def labels_for(settings: list[Flat], group: str) -> list[str]:
    """Label each method or dataset with its name, and the settings in which it differs from others.

    `settings` has the flattened config of each, and `group` is the config group that holds the
    name: "objective" or "dataset". A label looks like ``pairwise_hinge (l2=0.1)``.
    """
    keys = [repr(sorted(flat.items())) for flat in settings]
    distinct = dict(zip(keys, settings, strict=True))
    labels = {key: _label(flat, distinct.values(), group) for key, flat in distinct.items()}
    return [labels[key] for key in keys]


def _label(flat: Flat, everyone: Iterable[Flat], group: str) -> str:
    shown = []
    for key in _varying_keys(flat, everyone, group):
        value = shown_setting(key, flat[key])
        value = value if isinstance(value, str) else json.dumps(value)
        shown.append(f"{short_key(key, group)}={value}")
    name = str(flat[f"{group}.name"])
    return f"{name} ({', '.join(shown)})" if shown else name


def swept_keys(settings: list[Flat], group: str) -> list[str]:
    """Return the full keys of the settings that appear in the labels of methods or datasets."""
    distinct = list({repr(sorted(flat.items())): flat for flat in settings}.values())
    keys = (key for flat in distinct for key in _varying_keys(flat, distinct, group))
    return list(dict.fromkeys(keys))


def short_key(key: str, group: str) -> str:
    """Return a setting's key as a label shows it, such as l2 for objective.l2."""
    return key.removesuffix(".name").removeprefix(f"{group}.").removeprefix("split.")


def with_tuned_marked(flat: Flat, config: dict[str, Any]) -> Flat:
    """Replace the value of each setting that tuning chose, since no fit used that value."""
    if not config["tune"]:
        return flat
    objective = config["objective"]
    searched, tuned = grid_keys(objective.get("grid")), []
    for key, value in flat.items():
        group, _, name = key.partition(".")
        # Of a penalty with two names, the one that is left empty stays so.
        is_in_use = value is not None or name in searched
        if group == "objective" and is_in_use and grid_keys_for(name, objective) & searched:
            tuned.append(key)
    return flat | dict.fromkeys(tuned, TUNED)


def _varying_keys(flat: Flat, everyone: Iterable[Flat], group: str) -> list[str]:
    return [key for key in flat if key != f"{group}.name" and _setting_varies(key, flat, everyone)]


def _setting_varies(key: str, flat: Flat, everyone: Iterable[Flat]) -> bool:
    """Tell whether a setting differs among a study's configs, so that a label must show it."""
    option_key = f"{key.split('.')[0]}.name"
    for other in everyone:
        # A setting such as split.test_size is only compared among configs with the same split.
        if key != option_key and other.get(option_key) != flat.get(option_key):
            continue
        if key not in other and key.startswith(_OPTIONAL_SETTINGS):
            continue
        # Between a tuned method and its untuned self, `tune` says all that there is to say.
        if other.get("tune") != flat.get("tune") and TUNED in (other.get(key), flat[key]):
            continue
        if repr(other.get(key)) != repr(flat[key]):
            return True
    return False


def named_by(text: str, names: Mapping[str, str]) -> list[str]:
    """Return the labels that a user's text refers to.

    An exact label comes first. Failing that, the text is a name, and failing that, any part of a
    label; letter case is then ignored. `names` gives each label's name, without its settings.
    """
    if text in names:
        return [text]
    folded = text.casefold()
    with_that_name = [label for label, name in names.items() if name.casefold() == folded]
    return with_that_name or [label for label in names if folded in label.casefold()]


def short_path(path: str) -> str:
    """Shorten a dotted path to its package and last name, which stay the same when code moves.

    ``sklearn.linear_model.LogisticRegression`` becomes ``sklearn.LogisticRegression``.
    """
    package, _, rest = path.partition(".")
    return f"{package}.{rest.rpartition('.')[2]}" if rest else path
