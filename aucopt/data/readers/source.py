"""Open a data file: detect its format, unpack it and decode its text."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

import pandas as pd

from aucopt.core.errors import (
    InputError,
    check_choice,
    check_flag,
    listing,
    missing_extra,
    one_line,
)
from aucopt.core.messages import CellValue
from aucopt.data.limits import MAX_UNPACKED_BYTES
from aucopt.data.readers.skipping import Skipped

FORMATS = {
    "csv": (".csv", ".tsv", ".tab"),
    "parquet": (".parquet", ".pq"),
    "excel": (".xlsx", ".xlsm", ".xls"),
    "arff": (".arff",),
    "libsvm": (".libsvm", ".svm", ".svmlight"),
    "stata": (".dta",),
    "sas": (".sas7bdat", ".xpt"),
    "spss": (".sav", ".zsav"),
}
# These are the options that apply to each format.
OPTIONS_OF: dict[str, tuple[str, ...]] = dict.fromkeys(FORMATS, ("encoding",)) | {
    "csv": ("encoding", "sep", "header", "quoting"),
    "excel": ("sheet", "header"),
    "parquet": (),
}
_UNPACK: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_ARRAY_LOADERS = {".npz": "np.load", ".npy": "np.load", ".pt": "torch.load", ".pth": "torch.load"}
# A larger file is first unpacked without being kept, to learn its size.
_UNPACKED_AT_ONCE = 2**28


def plain_path(path: Path) -> Path:
    """Return a path without its compression suffix, such as ``.gz``."""
    return path.with_suffix("") if path.suffix.lower() in (*_UNPACK, ".zip") else path


def refuse_file_of_arrays(path: Path) -> None:
    """Refuse a file of NumPy's or PyTorch's arrays, which has no named columns to read."""
    loader = _ARRAY_LOADERS.get(plain_path(path).suffix.lower())
    if loader is not None:
        raise InputError(
            f"{path.name} holds arrays, and not a table. Load it in Python with {loader}. Then "
            "give features as in aucopt.compare((X, y)), or scores as in "
            "aucopt.compare_scores({'name': scores}, y=y)."
        )


@dataclass(frozen=True)
class Source:
    """A data file, with the user's options for reading it.

    `prefix` precedes an option's name in messages, as in dataset.sep or --sep. If `header` or
    `quoting` is None, it is taken to be true, but a file that suggests otherwise is refused.
    """

    path: Path
    format: str | None = None
    sep: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    prefix: str = "dataset."
    header: bool | None = None
    skipped: Skipped = field(default_factory=Skipped)
    quoting: bool | None = None
    na_values: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in ("header", "quoting"):
            if getattr(self, name) is not None:
                check_flag(f"{self.prefix}{name}", getattr(self, name))

    @property
    def name(self) -> str:
        return self.path.name

    def kind(self, default: str = "csv") -> str:
        """Return the file's format: the one that the user named, or else that of its suffix."""
        refuse_file_of_arrays(self.path)
        if self.format is not None:
            check_choice(f"{self.prefix}format", self.format, FORMATS)
            return self.format
        if self.path.is_dir():
            return "parquet"
        inner = plain_path(self.path)
        if self.path.suffix.lower() == ".zip":
            with self.reading("zip"):
                inner = Path(self._only_zip_member())
            refuse_file_of_arrays(inner)
        suffix = inner.suffix.lower()
        return next((kind for kind, known in FORMATS.items() if suffix in known), default)

    def _only_zip_member(self) -> str:
        """Return the name of the one file in a zip archive. Refuse any other number of files."""
        with ZipFile(self.path) as archive:
            files = [name for name in archive.namelist() if name[-1] != "/"]
        # macOS adds a hidden twin of each file.
        names = [name for name in files if Path(name).name[0] != "."]
        if len(names) != 1:
            raise InputError(
                f"{self.name} holds {len(names)} files ({listing(names)}). Unpack it and name one."
            )
        return names[0]

    def content(self) -> bytes:
        """Return the file's bytes, unpacked if the file is compressed."""
        suffix = self.path.suffix.lower()
        if suffix == ".zip":
            with ZipFile(self.path) as archive:
                self.check_unpacked(archive.getinfo(self._only_zip_member()).file_size)
                return archive.read(self._only_zip_member())
        if suffix not in _UNPACK:
            return self.path.read_bytes()
        with _UNPACK[suffix](self.path) as file:
            start = file.read(_UNPACKED_AT_ONCE)
            if len(start) < _UNPACKED_AT_ONCE:
                return start
            while file.read(2**22):
                self.check_unpacked(file.tell())
            file.seek(0)
            return file.read()

    def check_unpacked(self, size: int) -> None:
        """Refuse a compressed file if its unpacked `size` in bytes is over the limit."""
        if size > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{self.name} unpacks to more than the limit of {MAX_UNPACKED_BYTES / 2**30:g} "
                "GB. Save it as a plain CSV or Parquet file."
            )

    def check_options(self, kind: str) -> None:
        """Refuse any reading option that does not apply to the file format `kind`."""
        for name in ("sep", "encoding", "sheet", "header", "quoting"):
            if getattr(self, name) is not None and name not in OPTIONS_OF[kind]:
                raise InputError(
                    f"{self.prefix}{name} does not apply to {self.name}, which is read as {kind}. "
                    "Remove it."
                )

    def utf8(self) -> bytes:
        """Return the file's text as UTF-8 bytes, without a byte order mark."""
        content = self.content()
        if self.encoding is None and content.isascii():  # This spares two copies of a big file.
            return content
        return content.decode(self.encoding or "utf-8").removeprefix("\ufeff").encode()

    def kept_text(self) -> bytes:
        """Return the file's text as UTF-8 bytes, without the lines that the user asked to skip."""
        return self.skipped.from_text(self.utf8(), self.name)

    @contextmanager
    def reading(self, kind: str) -> Iterator[None]:
        """Turn any error that is raised while the file is read into a one-line `InputError`."""
        if not (self.path.is_file() or (self.path.is_dir() and kind == "parquet")):
            raise InputError(
                "There is no file ",
                CellValue(repr(str(self.path.absolute())), repr(self.path.name)),
                ". Check the path.",
            )
        try:
            yield
        except InputError:
            raise
        except UnicodeError:
            raise InputError(
                f"{self.name} is not {self.encoding or 'UTF-8'} text. Name its encoding, such as "
                f"{self.prefix}encoding=cp1252 or {self.prefix}encoding=utf-16."
            ) from None
        except ImportError:
            raise missing_extra(f"Reading {self.name}", kind) from None
        except Exception as error:  # Each format's library has its own family of errors.
            raise InputError(
                f"Cannot read {self.name} as {kind} (",
                CellValue(one_line(error)[:200], type(error).__name__),
                "). Check the file and "
                f"its options; {self.prefix}format is one of {listing(FORMATS)}.",
            ) from None


class Sheet(NamedTuple):
    """The raw cells of a file, as a DataFrame.

    `line_of` gives the line in the file for a row's position. `sep` is a text file's separator.
    """

    frame: pd.DataFrame
    line_of: Callable[[int], int]
    sep: str | None = None
