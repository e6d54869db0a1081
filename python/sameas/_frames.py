"""Data frames, by way of Arrow."""

import datetime
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .errors import InputError


def is_of(value: object, package: str) -> bool:
    """Whether a value's type comes from a package, which is not imported to tell."""
    return any(kind.__module__.split(".")[0] == package for kind in type(value).__mro__)


def is_frame(value: object) -> bool:
    return hasattr(value, "__arrow_c_stream__") or is_of(value, "pandas")


def to_table(frame: Any) -> pa.Table:
    # A series is a frame of one column.
    frame = frame.to_frame() if hasattr(type(frame), "to_frame") else frame
    if not is_of(frame, "pandas"):
        # polars has string views, which few of Arrow's functions take.
        return frame.to_arrow() if is_of(frame, "polars") else pa.table(frame)
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    columns = [_of_series(series) for _, series in frame.items()]
    return pa.table(columns, names=[str(name) for name in frame.columns])


def _printed(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, datetime.timedelta):
        return str(datetime.timedelta(seconds=value.total_seconds()))
    return str(value)


def _of_series(series: Any) -> pa.Array:
    # Among dates, Arrow would take the year 1952 for a moment of 1970.
    is_mixed = series.dtype == object and series.dropna().map(type).nunique() > 1
    if not is_mixed and not series.dtype.name.startswith(("period", "interval")):
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(series, from_pandas=True)
    return pa.array(series.astype(object).map(_printed, na_action="ignore"), pa.string(), from_pandas=True)


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells as a person would write them in a CSV file."""
    kind = column.type
    if pa.types.is_floating(kind):
        column = pc.if_else(pc.is_nan(column), None, column)
        # Ids become floats where some are missing, and must not be written as 1e+15.
        if pc.all(pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**53))).as_py():
            column = column.cast(pa.int64())
    elif pa.types.is_timestamp(kind):
        column = pc.local_timestamp(column).cast(pa.timestamp("s"), safe=False).cast(pa.string())
        return pc.replace_substring(pc.replace_substring(column, " 00:00:00", ""), " ", "T")
    elif pa.types.is_duration(kind) or isinstance(kind, pa.BaseExtensionType):
        cells = [None if cell is None else _printed(cell) for cell in column.to_pylist()]
        return pa.chunked_array([cells], pa.string())
    elif pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        lists = column.cast(pa.list_(pa.string())).to_pylist()
        return pa.chunked_array([["; ".join(filter(None, items or [])) for items in lists]], pa.string())
    return column.cast(pa.large_string())


def to_csv(table: pa.Table, name: str) -> bytes:
    """The table reader takes it from there, so a frame is read as its file would be."""
    columns = []
    for header, column in zip(table.column_names, table.columns, strict=True):
        try:
            columns.append(_as_text(column))
        except pa.ArrowException as error:
            raise InputError(f"{name}: the column {header} holds {column.type}. Flatten it or leave it out") from error
    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(pa.table(columns, names=table.column_names), sink)
    return bytes(sink.getvalue())


def of_csv(text: bytes) -> pa.Table:
    """A table that the library wrote. All but its confidences is text, whatever it looks like."""
    header = text.decode("utf-8-sig").partition("\n")[0].split(",")
    kinds = {name: pa.float64() if name == "confidence" else pa.string() for name in header}
    options = pyarrow.csv.ConvertOptions(column_types=kinds, strings_can_be_null=True, null_values=[""])
    return pyarrow.csv.read_csv(pa.BufferReader(text), convert_options=options)


def of_rows(rows: list[Any], schema: pa.Schema) -> pa.Table:
    return pa.table([[row[at] for row in rows] for at in range(len(schema))], schema=schema)
