"""Read sparse LIBSVM files. Column j of a matrix here holds the file's feature index j."""

import io
import re

import numpy as np

from aucopt.core.arrays import Floats, Matrix
from aucopt.core.errors import InputError
from aucopt.data.readers.source import Source


def read_libsvm(source: Source) -> tuple[Matrix, Floats]:
    """Read a LIBSVM file, and return its sparse matrix and its labels."""
    from sklearn.datasets import load_svmlight_file

    with source.reading("libsvm"):
        content = source.skipped.from_text(source.content(), source.name)
        if several := re.search(rb"(?m)^[ \t]*([^\s:#,]+,[^\s:#]+)[ \t]+\d+:", content):
            raise InputError(
                f"{source.name} has rows with several labels, such as {several[1].decode()}. Read "
                "it with scikit-learn's load_svmlight_file(multilabel=True) and "
                "MultiLabelBinarizer, and give (X, Y) to aucopt.compare."
            )
        X, labels = load_svmlight_file(io.BytesIO(content), zero_based=True)
    if not len(labels):
        raise InputError(f"{source.name} is empty.")
    check_finite(X, source.name)
    return X, labels


def query_ids(source: Source) -> list[str]:
    """Return the query id (``qid``) of each row of a LIBSVM file that has one."""
    content = source.skipped.from_text(source.content(), source.name)
    if b"qid:" not in content:
        return []
    found = re.findall(rb"(?m)^[ \t]*[^\s#]+[ \t]+qid:([^\s#]+)", content)
    return [name.decode() for name in found]


def check_finite(X: Matrix, source: str) -> None:
    """Refuse a sparse matrix that holds NaN or infinity, naming the first such row."""
    faulty = ~np.isfinite(X.data)
    if faulty.any():
        row = int(np.searchsorted(X.indptr, faulty.argmax(), "right"))
        raise InputError(f"Row {row} of {source} holds NaN or infinity; mend or remove it.")


def first_index(X: Matrix) -> int:
    """Tell whether a LIBSVM file numbers its features from 0 or from 1, and return that number."""
    return int(X.shape[1] > 1 and not (X.indices == 0).any())


def check_same_base(X: Matrix, trained: range, name: str) -> None:
    """Refuse a LIBSVM file whose features count from 0 if training's did from 1, or the reverse.

    `trained` is the range of the training file's indices. A file that merely lacks index 0 proves
    nothing, unless it also runs one past training's last index.
    """
    if trained.start == 1 and not first_index(X) and X.nnz:
        found = 0
        fix = "Save both alike. If both do start at 0, add 0:0 to a row of the training file."
    elif trained.start == 0 and first_index(X) and X.shape[1] == trained.stop + 1:
        found = 1
        fix = f"Save both alike. If both do start at 0, add 0:0 to a row of {name}."
    else:
        return
    raise InputError(
        f"{name} numbers its columns from {found}, but the training file does from "
        f"{trained.start}, so every column would be off by one. {fix}"
    )
