"""The error for faults that the user can mend, and the checks that raise it."""

import inspect
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import get_close_matches
from functools import lru_cache
from itertools import islice
from numbers import Integral, Real
from typing import Any

from aucopt.core.messages import CellValue, Message, Setting


class InputError(ValueError):
    """Bad data or settings. The message names the cause and the fix; commands print only that.

    The arguments are the parts of a `Message`. To quote another such error, give its `message`.
    """

    def __init__(self, *parts: str | Setting | CellValue | Message) -> None:
        self.message = Message(*parts)
        super().__init__(str(self.message))


class Refusal(InputError):
    """The error for a method that cannot do what its table asks, such as take weights."""


class MissingExtra(InputError):
    """The error for an optional library that is not installed."""


class CautionWarning(UserWarning):
    """The Python warning for a reason to doubt a result, which reports and commands also give."""


def listing(values: Iterable[object], most: int = 12) -> str:
    """Quote the first few values for a message."""
    shown = [repr(str(value)[:60]) for value in islice(values, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, as in "1 row" or "1,200 rows"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def one_line(
    error: BaseException, flags: Mapping[str, str] | None = None, shows_cells: bool = True
) -> str:
    """Word an error on a single line. `flags` and `shows_cells` are as for `Message.worded`.

    Another library's error keeps its type, which is often half of the cause.
    """
    return " ".join(cause_of(error).worded(flags, shows_cells).split())


def cause_of(error: BaseException) -> Message:
    """Return an error's message, to be quoted in another.

    A report hides the words of another library's error, since any of them may come from the table.
    """
    if isinstance(error, InputError):
        return error.message
    kind = type(error).__name__
    text = " ".join(str(error).split())
    return Message(CellValue(f"{kind}: {text}", f"{kind}, whose message is in the run's record."))


def check_integer(name: str, value: object, minimum: int) -> None:
    """Raise unless the setting called `name` is a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")


def check_number(
    name: str | Setting, value: object, *, zero: bool = False, below: float = math.inf
) -> None:
    """Raise unless a setting is a positive number under `below`, or zero if `zero` allows that."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if 0 < number < below or (zero and number == 0):
            return
    lower = "of at least 0" if zero else "above 0"
    upper = f" and below {below:g}" if below < math.inf else ""
    raise InputError(name, f" must be a finite number {lower}{upper}, not {value!r}.")


def check_choice(name: str | Setting, value: object, choices: Collection[str]) -> None:
    """Raise unless the setting called `name` is one of the `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(name, f" must be one of {listing(choices)}, not {value!r}.")


def check_flag(name: str, value: object) -> None:
    """Raise unless the setting called `name` is true or false."""
    if value not in (True, False):
        raise InputError(f"{name} must be true or false, not {value!r}.")


def missing_extra(what: str, extra: str) -> InputError:
    """Return the error that tells the user which optional extra to install."""
    return MissingExtra(f'{what} needs an extra: pip install ".[{extra}]"')


def nearest(word: str, known: Collection[str]) -> str | None:
    """Return the known word that is most like a misspelt one, or None if none is close."""
    # One wrong letter is a larger share of a short word.
    close = get_close_matches(word, known, 1, 0.5 if len(word) < 4 else 0.6)
    return close[0] if close else None


def unknown_key(prefix: str, key: str, known: Collection[str]) -> InputError:
    """Return the error for a setting that does not exist, with the nearest one that does."""
    close = nearest(key, known)
    fix = f"Did you mean {prefix}{close}?" if close else f"Known: {listing(known, 40)}."
    return InputError(f"There is no setting {prefix}{key}. {fix}")


def check_keys(prefix: str, given: Iterable[str], known: Collection[str]) -> None:
    """Raise if a given key is not among the known ones. Messages put `prefix` before a key."""
    for key in given:
        if key not in known:
            raise unknown_key(prefix, str(key), known)


@lru_cache
def parameters_of(kind: type) -> Mapping[str, inspect.Parameter]:
    """Return the parameters of a class. They are cached, since each run of a sweep asks."""
    return inspect.signature(kind).parameters


def call_checked(where: str, target: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """Call a function, or raise a helpful error if it takes no option of some given name.

    `where` is the config group under which the user gave the options.
    """
    if isinstance(target, type):
        parameters = parameters_of(target)
    else:
        parameters = inspect.signature(target).parameters
    if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters.values()):
        check_keys(where and f"{where}.", options, list(parameters)[len(arguments) :])
    return target(*arguments, **options)
