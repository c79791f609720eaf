"""Read ARFF files, as Weka, OpenML and KEEL write them.

SciPy's reader refuses string attributes, sparse rows, non-ASCII text and KEEL's headers.
"""

import re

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


def _split_cells(line: str) -> list[str]:
    return _CELL.findall(line) if "'" in line or '"' in line else line.split(",")


def read_arff(source: Source) -> Sheet:
    """Read an ARFF file's cells as text. Nominal attributes become categories, even if digits."""
    names: list[str] = []
    is_nominal: list[bool] = []
    # A sparse row leaves out zeros, and each nominal attribute's first value.
    omitted_values: list[str] = []
    rows: list[list[str]] = []
    line_numbers: list[int] = []
    lines = source.kept_text().decode().split("\n")
    for number, line in enumerate(lines, 1):
        line = line.strip()
        if not line or line[0] == "%":
            continue
        if not rows and line[0] == "@":
            attribute = _ATTRIBUTE.match(line)
            if attribute:
                name, declared_type = attribute.groups()
                names.append(_unquoted(name))
                is_nominal.append(declared_type.startswith("{"))
                if is_nominal[-1]:
                    omitted_values.append(_unquoted(_split_cells(declared_type.strip("{} "))[0]))
                else:
                    omitted_values.append("0")
            continue
        if not rows:
            check_cells(source.name, len(lines) - number, len(names), MAX_OBJECT_CELLS)
        if line[0] == "{":
            row = _expand_sparse_row(line, omitted_values)
        else:
            row = list(map(_unquoted, _split_cells(line)))
        if len(row) != len(names):
            raise InputError(
                f"Line {number} of {source.name} has {len(row)} fields, but the header "
                f"declares {len(names)} attributes. Mend the line, or leave it out with "
                f"{source.skipped.option_with([number])}."
            )
        rows.append(row)
        line_numbers.append(number)
    frame = pd.DataFrame(rows, columns=range(len(names)), dtype="string")
    frame = frame.mask(frame == "?")
    frame = frame.astype({k: "category" for k in range(len(names)) if is_nominal[k]})
    return Sheet(frame.set_axis(names, axis=1), line_numbers.__getitem__)


def _expand_sparse_row(line: str, omitted_values: list[str]) -> list[str]:
    """Turn a sparse ARFF line, such as ``{0 1.5, 3 yes}``, into a full row of cells."""
    row = omitted_values.copy()
    for cell in filter(str.strip, _split_cells(line[1:-1])):
        position, value = cell.split(None, 1)
        row[int(position)] = _unquoted(value)
    return row
