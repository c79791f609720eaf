"""Matching the column names that the user gives to those in a table."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from aucopt.core.errors import InputError, listing
from aucopt.core.messages import Setting


def folded(name: object) -> str:
    """Normalise a name for comparison, so that letter case and spacing make no difference."""
    return " ".join(unicodedata.normalize("NFC", str(name)).split()).casefold()


def name_list(names: object) -> list[str]:
    """Turn the value of an option (None, one name or several names) into a list of strings."""
    if names is None:
        return []
    if isinstance(names, str) or not isinstance(names, Iterable):
        return [str(names)]
    return [str(name) for name in names]


def check_distinct(header: Sequence[str], source: str | Setting) -> None:
    """Refuse duplicate column names, ignoring case and spacing. `source` starts the error."""
    counts = Counter(folded(name) for name in header)
    if repeated := [name for name in header if name and counts[folded(name)] > 1]:
        raise InputError(
            source,
            f" has duplicate column names: {listing(dict.fromkeys(repeated))}. Rename "
            "them; letter case and spacing do not tell names apart.",
        )


def match_columns(header: Iterable[str], wanted: Iterable[str], source: str) -> list[str]:
    """Return each wanted column name as the header spells it. Refuse names that it lacks."""
    spelling = {folded(name): name for name in header if name}
    wanted = list(wanted)
    if missing := [name for name in wanted if folded(name) not in spelling]:
        raise InputError(
            f"{source} has no column {listing(missing, 50)}. "
            f"Its columns are {listing(spelling.values(), 30)}."
        )
    return [spelling[folded(name)] for name in wanted]


def match_roles(
    header: Sequence[str], named: dict[str, list[str]], source: str
) -> dict[str, list[str]]:
    """Match the column names given for each role to a table's header. Refuse an unknown name.

    Return a dict from each role, such as "weight", to its columns as the header spells them.
    """
    return {
        role: match_columns(header, names, source) if names else [] for role, names in named.items()
    }
