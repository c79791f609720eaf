"""What each method and panel of a study is called."""

import json

from aucopt.records.slots import Flat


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
            if key.startswith("tun") or key == "features.name":
                rivals = [other for other in rivals if key in other]
            if key != name_key and any(repr(other.get(key)) != repr(value) for other in rivals):
                short = key.removesuffix(".name").removeprefix(f"{group}.").removeprefix("split.")
                shown.append(f"{short}={value if isinstance(value, str) else json.dumps(value)}")
        return f"{flat[name_key]} ({', '.join(shown)})" if shown else str(flat[name_key])

    known = {key: label(flat) for key, flat in distinct.items()}
    return [known[key] for key in keys]
