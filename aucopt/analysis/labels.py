"""The labels of a study's methods and datasets, and how a user's text is matched to a label."""

import json
from collections.abc import Iterable, Mapping

from aucopt.records.identity import Flat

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
    name_key = f"{group}.name"
    shown = []
    for key, value in flat.items():
        if key != name_key and _setting_varies(key, flat, everyone):
            short_key = key.removesuffix(".name").removeprefix(f"{group}.").removeprefix("split.")
            shown.append(f"{short_key}={value if isinstance(value, str) else json.dumps(value)}")
    return f"{flat[name_key]} ({', '.join(shown)})" if shown else str(flat[name_key])


def _setting_varies(key: str, flat: Flat, everyone: Iterable[Flat]) -> bool:
    """Tell whether some comparable config has another value for a setting than `flat` has."""
    option_key = f"{key.split('.')[0]}.name"
    for other in everyone:
        # A setting such as split.test_size is only compared among configs with the same split.
        if key != option_key and other.get(option_key) != flat.get(option_key):
            continue
        if key not in other and key.startswith(_OPTIONAL_SETTINGS):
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
