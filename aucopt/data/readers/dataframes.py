"""Convert polars and Arrow tables to pandas."""

from typing import Any

import pandas as pd
import pyarrow as pa


def from_arrow(table: pa.Table) -> pd.DataFrame:
    """Convert an Arrow table to a pandas DataFrame, keeping long integers exact."""
    for k, column in enumerate(table.schema):
        if pa.types.is_dictionary(column.type):  # Older Arrow refuses polars' unsigned indices.
            signed = pa.dictionary(pa.int32(), column.type.value_type, column.type.ordered)
            table = table.set_column(k, column.with_type(signed), table[k].cast(signed))
    # As floats, long integers beside a null would lose their last digits.
    return table.to_pandas(integer_object_nulls=True)


def is_frame(data: Any) -> bool:
    """Tell whether an object is a pandas or polars DataFrame, or an Arrow table."""
    is_polars = type(data).__module__.startswith("polars.") and hasattr(data, "lazy")
    return is_polars or isinstance(data, pd.DataFrame | pa.Table)


def as_pandas(frame: Any, with_index: bool = True) -> pd.DataFrame:
    """Convert a table to a pandas DataFrame, with rows numbered from 0 and names as strings.

    `with_index` makes a column of each level of the index that has a name of its own.
    """
    if isinstance(frame, pa.Table):
        frame = from_arrow(frame)
    elif not isinstance(frame, pd.DataFrame):
        frame = from_arrow(frame.lazy().collect().to_arrow())
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if with_index and levels:
        frame = frame.reset_index(levels)
    return frame.reset_index(drop=True).rename(columns=str)


def as_series(values: Any) -> pd.Series:
    """Convert values to a pandas Series, keeping the order of a polars Enum."""
    if type(values).__module__.startswith("polars."):
        return as_pandas(values.to_frame()).iloc[:, 0]
    return pd.Series(values)
