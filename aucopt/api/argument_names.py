"""Word a table's settings as a Python caller gives them: weight, and not dataset.weight."""

import inspect
import re
from collections.abc import Iterator
from contextlib import contextmanager

from aucopt.core.errors import InputError
from aucopt.core.messages import Message
from aucopt.data.datasets.files import load_file
from aucopt.data.roles import ROLES

_OF_FILES = inspect.signature(load_file).parameters
_KEYS = {*ROLES, *_OF_FILES, "max_rows", "distinct"} - {"path", "columns"}
_CONFIG_KEY = re.compile(rf"(?<![\w/'])dataset\.({'|'.join(sorted(_KEYS))})\b")


def as_arguments(text: str) -> str:
    """Return a message in which each config key of a table is an argument of `compare`."""
    return _CONFIG_KEY.sub(lambda key: "test" if key[1] == "test_path" else key[1], text)


@contextmanager
def errors_naming_arguments() -> Iterator[None]:
    """Reword any `InputError` of a block, so that it names the arguments of `compare`."""
    try:
        yield
    except InputError as error:
        if (text := as_arguments(str(error))) != str(error):
            error.message, error.args = Message(text), (text,)
        raise
