"""The limits on a table's size. Each is checked before the memory is spent."""

from aucopt.core.errors import InputError
from aucopt.core.messages import Setting

MAX_DENSE_WIDTH = 50_000
MAX_DENSE_CELLS = 1_000_000_000
MAX_SPARSE_WIDTH = 10_000_000
# Excel and ARFF are read cell by cell, into Python objects.
MAX_OBJECT_CELLS = 100_000_000
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_FOLDS = 1000
# The rows of all given folds are held at once.
MAX_ROWS_IN_FOLDS = 500_000_000


def check_cells(
    source: str, n_rows: int, width: int, most: int = MAX_DENSE_CELLS, advice: str = ""
) -> None:
    """Refuse a table with more cells than the limit `most`. `source` names it in the error."""
    if n_rows * width > most:
        advice = advice or "Use fewer rows or columns, or a LIBSVM file if most cells are zero."
        raise InputError(
            f"{source} has {n_rows:,} rows and {width:,} columns; the limit is {most:,} cells. "
            f"{advice}"
        )


def check_width(source: str, width: int, is_sparse: bool = False) -> None:
    """Refuse a table with too many columns. `source` names it in the error."""
    most = MAX_SPARSE_WIDTH if is_sparse else MAX_DENSE_WIDTH
    if width > most:
        advice = "Renumber or hash its features." if is_sparse else "Keep fewer, or make it sparse."
        raise InputError(f"{source} has {width:,} columns; the limit is {most:,}. {advice}")


def check_folds(source: str, count: int, n_rows: int) -> None:
    """Refuse more cross-validation folds than a table of `n_rows` rows can hold in memory."""
    most = min(MAX_FOLDS, MAX_ROWS_IN_FOLDS // max(n_rows, 1))
    if count > most:
        raise InputError(
            f"{source} gives {count:,} folds; the limit for this table is {most:,}, and each must "
            "hold a pair to test. Use fewer folds. A column of ids belongs in ",
            Setting("dataset.group"),
            ".",
        )
