"""ARFF, as Weka, OpenML and KEEL write it.

SciPy's reader refuses string attributes, sparse rows, non-ASCII text and KEEL's headers.
"""

import re
from typing import Any

import pandas as pd

from aucopt.core.errors import InputError
from aucopt.data.limits import MAX_OBJECT_CELLS, check_cells
from aucopt.data.readers.source import Sheet, Source

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.I)
_CELL = re.compile(rf"(?:^|,)\s*((?:\d+\s+)?(?:{_QUOTED})\s*(?=,|$)|[^,]*)")


def _unquoted(text: str) -> str:
    text = text.strip()
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if re.fullmatch(_QUOTED, text) else text


def _cells(line: str) -> list[str]:
    return _CELL.findall(line) if "'" in line or '"' in line else line.split(",")


def read_arff(source: Source) -> Sheet:
    """Nominal attributes stay categories, even if their values are digits."""
    names, nominal, absent, lines = [], [], [], []
    rows: list[Any] = []
    text = source.kept_text().decode().split("\n")
    for number, line in enumerate(text, 1):
        line = line.strip()
        found = None if rows else _ATTRIBUTE.match(line)
        if found:
            names.append(_unquoted(found[1]))
            nominal.append(found[2].startswith("{"))
            # A sparse row leaves out zeros, and each nominal attribute's first value.
            absent.append(_unquoted(_cells(found[2].strip("{} "))[0]) if nominal[-1] else "0")
        elif line and line[0] != "%" and (rows or line[0] != "@"):
            if not rows:
                check_cells(source.name, len(text) - number, len(names), MAX_OBJECT_CELLS)
            row = _sparse_row(line, absent) if line[0] == "{" else [*map(_unquoted, _cells(line))]
            if len(row) != len(names):
                raise InputError(
                    f"Line {number} of {source.name} has {len(row)} fields, but the header "
                    f"declares {len(names)} attributes. Mend the line, or leave it out with "
                    f"{source.skipped.option_with([number])}."
                )
            rows.append(row)
            lines.append(number)
    frame = pd.DataFrame(rows, columns=range(len(names)), dtype="string")
    frame = frame.mask(frame == "?")
    frame = frame.astype({k: "category" for k in range(len(names)) if nominal[k]})
    return Sheet(frame.set_axis(names, axis=1), lines.__getitem__)


def _sparse_row(line: str, absent: list[str]) -> list[str]:
    row = absent.copy()
    for cell in filter(str.strip, _cells(line[1:-1])):
        position, value = cell.split(None, 1)
        row[int(position)] = _unquoted(value)
    return row
