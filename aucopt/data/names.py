"""Matching the column names that the user gives to those in a table."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from aucopt.core.errors import InputError, listing
from aucopt.core.messages import Setting


def folded(name: object) -> str:
    """A name without what people do not see as a difference: letter case and spacing."""
    return " ".join(unicodedata.normalize("NFC", str(name)).split()).casefold()


def name_list(names: object) -> list[str]:
    """An option that takes no, one or several names, as a list."""
    if names is None:
        return []
    if isinstance(names, str) or not isinstance(names, Iterable):
        return [str(names)]
    return [str(name) for name in names]


def check_distinct(header: Sequence[str], source: str | Setting) -> None:
    counts = Counter(folded(name) for name in header)
    if repeated := [name for name in header if name and counts[folded(name)] > 1]:
        raise InputError(
            source,
            f" has duplicate column names: {listing(dict.fromkeys(repeated))}. Rename "
            "them; letter case and spacing do not tell names apart.",
        )


def match_columns(header: Iterable[str], wanted: Iterable[str], source: str) -> list[str]:
    """The header's spelling of each wanted name."""
    spelling = {folded(name): name for name in header if name}
    wanted = list(wanted)
    if missing := [name for name in wanted if folded(name) not in spelling]:
        raise InputError(
            f"{source} has no column {listing(missing, 50)}. "
            f"Its columns are {listing(spelling.values(), 30)}."
        )
    return [spelling[folded(name)] for name in wanted]
