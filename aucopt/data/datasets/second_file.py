"""Decide which of the training file's reading options apply to a separate test file."""

from bisect import bisect_left
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

from aucopt.core.errors import InputError
from aucopt.data.names import match_columns
from aucopt.data.readers.excel import sheet_cells
from aucopt.data.readers.reader import read_sheet
from aucopt.data.readers.source import OPTIONS_OF, Source

_WITH_LINES = ("csv", "arff", "libsvm", "excel")


def source_of_test(training: Source, path: Path, skiprows: object, target: list[str]) -> Source:
    """Return a test file's source, with those of the training file's options that apply to it.

    The two files need not have the same notes, so skipping stops short of the test file's table.
    """
    test = replace(training, path=path)
    if test.kind() != training.kind():
        options = {key: getattr(training, key) for key in OPTIONS_OF[test.kind()]}
        return Source(path, na_values=training.na_values, **options)
    if training.skipped.lines:
        choose = _lines_above_header if isinstance(skiprows, Integral) else _shared_lines
        test = replace(test, skipped=replace(test.skipped, lines=choose(training, test)))
    if training.skipped.footer and target:
        footer = bisect_left(
            range(training.skipped.footer),
            True,
            key=lambda count: _ends_in_data(_with_footer(test, count), target),
        )
        test = _with_footer(test, footer)
    return test


def _lines_above_header(training: Source, test: Source) -> frozenset[int]:
    """Return the top lines that training skips, but none from the test file's header on."""
    top = training.skipped.lines
    if training.header is False or training.kind() not in _WITH_LINES:
        return top
    in_training, in_test = _numbered_lines(training), _numbered_lines(test)
    header = next((line for n, line in in_training.items() if n not in top and line), None)
    first_kept = min((n for n in top if in_test.get(n) == header), default=len(top) + 1)
    return frozenset(range(1, first_kept))


def _shared_lines(training: Source, test: Source) -> frozenset[int]:
    """Return those of the lines that training skips which read the same in the test file."""
    if training.kind() not in _WITH_LINES:
        return frozenset()
    in_training, in_test = _numbered_lines(training), _numbered_lines(test)
    return frozenset(n for n in training.skipped.lines if in_training.get(n) == in_test.get(n))


def _numbered_lines(source: Source) -> dict[int, Any]:
    """Return a text file's lines, or an Excel sheet's rows, by their number from 1."""
    with source.reading(source.kind()):
        if source.kind() == "excel":
            lines = sheet_cells(source)[0].to_numpy().tolist()
        else:
            lines = source.utf8().splitlines()
    return dict(enumerate(lines, 1))


def _with_footer(source: Source, count: int) -> Source:
    return replace(source, skipped=replace(source.skipped, footer=count))


def _ends_in_data(source: Source, target: list[str]) -> bool:
    """Tell whether a file can be read, and ends in a row whose label earlier rows have too."""
    try:
        frame = read_sheet(source, target).frame
    except InputError:
        return False
    labels = frame[match_columns(frame.columns, target, source.name)[0]].replace("", None)
    return bool(labels.iloc[-1:].dropna().isin(labels.iloc[:-1]).any())
