"""Read Stata, SAS and SPSS files, so that each value means what it does in its own program."""

import io
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aucopt.core.errors import InputError
from aucopt.core.spelling import spelt
from aucopt.data.limits import check_cells
from aucopt.data.names import folded
from aucopt.data.readers.source import Source

# From this format on, Stata's text is UTF-8. pandas reads the older ones as Latin-1.
_STATA_UNICODE = (b"118", b"119", b"120", b"121")


def read_stata(source: Source) -> pd.DataFrame:
    """Read a Stata file, with its value labels applied and its text decoded."""
    content = source.content()
    is_unicode = content.partition(b"<release>")[2][:3] in _STATA_UNICODE
    if is_unicode and source.encoding and folded(source.encoding) not in ("utf-8", "utf8"):
        raise InputError(f"{source.name} says that it is UTF-8; remove {source.prefix}encoding.")

    def decoded(cell: Any) -> Any:
        is_old_text = isinstance(cell, str) and source.encoding and not is_unicode
        return cell.encode("latin-1").decode(source.encoding) if is_old_text else cell

    with pd.read_stata(io.BytesIO(content), iterator=True, convert_categoricals=False) as reader:
        frame = reader.read()
        label_sets = reader.value_labels()
        # pandas has no public name for the set of labels that each column uses.
        labels_by_column = [label_sets.get(name, {}) for name in reader._lbllist]
    for name, labels in zip(frame, labels_by_column, strict=True):
        if source.encoding and frame[name].dtype.kind not in "iufM":
            frame[name] = frame[name].map(decoded)
        decoded_labels = {code: decoded(text) for code, text in labels.items()}
        frame[name] = _apply_value_labels(frame[name], decoded_labels, source)
    return frame.rename(columns=decoded)


def read_sas(source: Source) -> pd.DataFrame:
    """Read a SAS data set or transport file."""
    content = source.content()
    if not content.startswith(b"HEADER RECORD"):
        return pd.read_sas(
            io.BytesIO(content), format="sas7bdat", encoding=source.encoding or "utf-8"
        )
    import pyreadstat  # pandas would take a short last row of a transport file for padding.

    with _on_disk(content) as path:
        return pyreadstat.read_xport(path, encoding=source.encoding)[0]


def read_spss(source: Source) -> pd.DataFrame:
    """Read an SPSS file, with its value labels applied."""
    import pyreadstat

    with _on_disk(source.content()) as path:
        about = pyreadstat.read_sav(path, metadataonly=True, encoding=source.encoding)[1]
        check_cells(source.name, about.number_rows or 0, about.number_columns or 0)
        frame = pyreadstat.read_sav(path, encoding=source.encoding)[0]
    for name, labels in about.variable_value_labels.items():
        frame[name] = _apply_value_labels(frame[name], labels, source)
    return frame


@contextmanager
def _on_disk(content: bytes) -> Iterator[Path]:
    """Yield a temporary file with this content, since pyreadstat reads from a path."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table")
        path.write_bytes(content)
        yield path


def _apply_value_labels(column: pd.Series, labels: Mapping[Any, str], source: Source) -> pd.Series:
    """Replace a column's codes by their labels, as ordered categories, if at least half have one.

    Codes that the user listed in ``na_values``, by number or by label, become missing.
    """
    if not labels:
        return column
    markers = set(map(folded, source.na_values))
    unknown = [code for code, text in labels.items() if {folded(text), spelt(str(code))} & markers]
    if unknown:
        column = column.mask(column.isin(unknown))
    codes = np.sort(column.dropna().unique())
    if 2 * sum(code in labels for code in codes) < len(codes):
        return column
    names = {code: labels.get(code) or spelt(str(code)) for code in codes}
    categories = list(dict.fromkeys(names.values()))
    return column.map(names).astype(pd.CategoricalDtype(categories, ordered=True))
