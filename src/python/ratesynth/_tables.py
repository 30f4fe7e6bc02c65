"""Data frames and sparse matrices, as the typed columns that the native reader takes."""

from typing import Any, List, NamedTuple, Optional

import numpy as np

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
MOST_KEYS = 100


class Column(NamedTuple):
    """The fields of `Column` in core/column_table.hpp."""

    name: str
    integers: Optional[np.ndarray] = None
    reals: Optional[np.ndarray] = None
    texts: Optional[List[bytes]] = None
    is_null: Optional[np.ndarray] = None
    list_offsets: Optional[np.ndarray] = None
    unit_ns: int = 0
    were_floats: bool = False


def of_numbers(name: str, values: np.ndarray) -> Column:
    if values.dtype.kind == "f":
        reals = np.ascontiguousarray(values, np.float64)
        return Column(name, reals=reals, were_floats=values.dtype.itemsize < 8)
    return Column(name, integers=np.ascontiguousarray(values, np.int64))


def of_matrix(matrix: Any) -> List[Column]:
    """A row is a user and a column an item. A stored zero is no rating."""
    rows = matrix.tocsr(copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    cells = rows.tocoo(copy=False)
    return [of_numbers("user", cells.row), of_numbers("item", cells.col),
            of_numbers("rating", cells.data)]


def as_bytes(value: Any) -> bytes:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, bytes) else str(value).encode(errors="surrogatepass")


def of_texts(name: str, series: Any) -> Column:
    try:
        codes, distinct = series.factorize()
    except (TypeError, NotImplementedError):
        # Cells that cannot be hashed, such as dictionaries.
        codes, distinct = series.astype(str).factorize()
    return of_numbers(name, codes)._replace(texts=[as_bytes(value) for value in distinct])


def is_list(cell: Any) -> bool:
    return isinstance(cell, (list, tuple)) or isinstance(cell, np.ndarray) and cell.ndim > 0


def of_lists(name: str, series: Any) -> List[Column]:
    import pandas

    rows = [row if is_list(row) else () if pandas.isna(row) else (row,) for row in series]
    entries = pandas.Series([entry for row in rows for entry in row], dtype=object)
    offsets = np.cumsum([0, *map(len, rows)], dtype=np.int64)
    return [column._replace(list_offsets=offsets) for column in of_entries(name, entries)]


def of_entries(name: str, series: Any) -> List[Column]:
    """Dictionaries give a column for each of their first keys, as a JSON object does."""
    keys = {key: None for cell in series.dropna().iloc[:300] if isinstance(cell, dict)
            for key in cell}
    if not 0 < len(keys) <= MOST_KEYS:
        return [of_scalars(name, series.infer_objects())]
    values = {key: [cell.get(key) if isinstance(cell, dict) else None for cell in series]
              for key in keys}
    return [column for key in keys
            for column in of_entries(f"{name}.{key}", type(series)(values[key], dtype=object))]


def of_scalars(name: str, series: Any) -> Column:
    kind = series.dtype.kind
    if kind == "M":
        if str(series.dtype).startswith(("date32", "date64")):
            series = series.astype("timestamp[ms][pyarrow]")
        times = (series.dt.tz_convert(None) if series.dt.tz else series).to_numpy()
        unit, _ = np.datetime_data(times.dtype)
        return of_numbers(name, times.view(np.int64))._replace(unit_ns=NANOSECONDS[unit])
    if kind not in "biuf" or (kind == "u" and (series > np.uint64(2**63 - 1)).any()):
        return of_texts(name, series)
    if isinstance(series.dtype, np.dtype):
        return of_numbers(name, series.to_numpy())
    plain = getattr(series.dtype, "numpy_dtype", series.dtype.type)
    values = series.to_numpy(plain, na_value=np.dtype(plain).type(0))
    return of_numbers(name, values)._replace(is_null=np.ascontiguousarray(series.isna(), np.uint8))


def of_series(name: str, series: Any) -> List[Column]:
    if series.dtype.kind != "O" or series.dtype.name == "category":
        return [of_scalars(name, series)]
    if len(series) > 0 and is_list(series.iloc[series.notna().to_numpy().argmax()]):
        return of_lists(name, series)
    return of_entries(name, series)


def is_frame(value: Any) -> bool:
    return hasattr(value, "reset_index") and hasattr(value, "columns")


def of_pivot(frame: Any) -> List[Column]:
    """A user is a label of its index, and an item a label of its columns."""
    rows, columns = np.nonzero(frame.notna().to_numpy())
    cells = type(frame)({"user": frame.index.to_flat_index()[rows],
                         "item": frame.columns.to_flat_index()[columns],
                         "rating": frame.to_numpy()[rows, columns]})
    return of_frame(cells)


def of_frame(frame: Any) -> List[Column]:
    """The named levels of its index count as its first columns."""
    if list(frame.columns) == [0, 1, 2, 3][:frame.shape[1]]:
        # Like a file without a header.
        frame = frame.rename(columns=dict(enumerate(["user", "item", "rating", "timestamp"])))
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if named:
        frame = frame.reset_index(named)
    return [column for name, series in frame.items() for column in of_series(str(name), series)]
