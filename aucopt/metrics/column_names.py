"""Match the columns of a DataFrame of scores to the classes or labels that they are named for."""

import re
from typing import Any

from aucopt.core.errors import InputError, listing
from aucopt.core.spelling import loosely, spelt


def own_names(scores: Any) -> list[str]:
    """Return the names of a table's columns, or [] for an array or a library's default names."""
    columns = list(getattr(scores, "columns", ()))
    numbers = list(range(len(columns)))
    if columns in (numbers, [f"column_{number}" for number in numbers]):
        return []
    return [spelt(str(column)) for column in columns]


def stems(names: list[str]) -> list[str]:
    """Return names without the start and the end that they all share: P(cat) becomes cat."""
    start = _length_of_shared_start(names)
    backwards = [name[start:][::-1] for name in names]
    end = _length_of_shared_start(backwards)
    return [name[end:][::-1] for name in backwards]


def _length_of_shared_start(names: list[str]) -> int:
    is_shared = [len(set(letters)) == 1 for letters in zip(*names, strict=False)]
    return [*is_shared, False].index(False)


def places_by_name(scores: Any, names: list[Any], are_listed: bool) -> list[int] | None:
    """Return the place among `names` of each column of scores, or None if position must tell.

    Letter case, separators and whatever all names share are passed over, as in Prob_Cat and
    Prob_Dog. If the caller has listed the classes in order, numbered columns such as p0 and p1 name
    no class. Refuse names that match only in part, and contradict the columns' positions.
    """
    given, wanted = own_names(scores), [spelt(str(name)) for name in names]
    if not given or len(given) != len(wanted):
        return None
    if (places := _places(given, wanted)) is not None:
        return places
    is_numbered = _count_up(stems(given)) and not any(map(str.isdigit, given))
    if is_numbered and are_listed:
        return None
    for spell in (str, str.casefold, _run_together):
        places = _places(*(stems(list(map(spell, each))) for each in (given, wanted)))
        if places is None:
            continue
        # The 1 of p1 may number a column, and have nothing to do with the class grade1.
        is_sure = not is_numbered or all(wanted[p] in given[k] for k, p in enumerate(places))
        if is_sure or places == sorted(places):
            return places
        raise _unclear_names_error(given, wanted, "may be numbered in order, or be named for")
    if set(given) & set(wanted) or (not is_numbered and _is_any_misplaced(given, wanted)):
        raise _unclear_names_error(given, wanted, "are named for only some of")
    return None


def _places(given: list[str], wanted: list[str]) -> list[int] | None:
    """Return the place of each given name among those wanted, if they match one to one."""
    for spell in (str, loosely):
        place_of = {spell(name): place for place, name in enumerate(wanted)}
        places = [place_of.get(spell(name), -1) for name in given]
        if sorted(places) == list(range(len(wanted))):
            return places
    return None


def _run_together(name: str) -> str:
    """Return a name in lower case, without the spaces or punctuation between its words."""
    return re.sub(r"(?<=[^\W_])[\W_]+(?=[^\W_])", "", name.casefold())


def _count_up(names: list[str]) -> bool:
    """Tell whether names are the numbers 0, 1, 2 and so on, or 1, 2, 3 and so on."""
    numbers = [str(number) for number in range(len(names) + 1)]
    return list(map(loosely, names)) in (numbers[:-1], numbers[1:])


def _is_any_misplaced(given: list[str], wanted: list[str]) -> bool:
    """Tell whether a class is named by some column, but not by the column in its own place."""
    columns = list(map(_spaced_words, given))
    header = "|".join(columns)
    names = map(_spaced_words, wanted)
    return any(name in header and name not in own for name, own in zip(names, columns, strict=True))


def _spaced_words(name: str) -> str:
    """Return a name's words and numbers in lower case, with a space on both sides of each."""
    words = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return f" {' '.join(words)} "


def _unclear_names_error(given: list[str], wanted: list[str], relation: str) -> InputError:
    return InputError(
        f"The columns of the scores, {listing(given)}, {relation} {listing(wanted)}. Name them "
        "alike, or give an array in that order."
    )
