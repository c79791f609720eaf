"""What each method and panel of a study is called."""

import json
from collections.abc import Mapping

from aucopt.records.identity import Flat


def labels_for(settings: list[Flat], group: str) -> list[str]:
    """Each one's name in `group`, followed by the settings that tell it from the others."""
    name_key = f"{group}.name"
    keys = [repr(sorted(flat.items())) for flat in settings]
    distinct = dict(zip(keys, settings, strict=True))

    def label(flat: Flat) -> str:
        shown = []
        for key, value in flat.items():
            owner = f"{key.split('.')[0]}.name"
            # A group's own keys are only compared within one option of that group.
            rivals = [
                f for f in distinct.values() if key == owner or f.get(owner) == flat.get(owner)
            ]
            if key.startswith(("tun", "objective.grid")) or key == "features.name":
                rivals = [other for other in rivals if key in other]
            if key != name_key and any(repr(other.get(key)) != repr(value) for other in rivals):
                short = key.removesuffix(".name").removeprefix(f"{group}.").removeprefix("split.")
                shown.append(f"{short}={value if isinstance(value, str) else json.dumps(value)}")
        return f"{flat[name_key]} ({', '.join(shown)})" if shown else str(flat[name_key])

    known = {key: label(flat) for key, flat in distinct.items()}
    return [known[key] for key in keys]


def named_by(text: str, names: Mapping[str, str]) -> list[str]:
    """The label that is that text; or else those of that name; or else all that contain it.

    `names` gives each label's name, without its settings.
    """
    part = text.casefold()
    return (
        [label for label in names if label == text]
        or [label for label, name in names.items() if name.casefold() == part]
        or [label for label in names if part in label.casefold()]
    )


def stable_name(path: str) -> str:
    """Shorten a dotted path to its package and last name, which stay the same when code moves.

    ``sklearn.linear_model.LogisticRegression`` becomes ``sklearn.LogisticRegression``.
    """
    package, _, rest = path.partition(".")
    return f"{package}.{rest.rpartition('.')[2]}" if rest else path
