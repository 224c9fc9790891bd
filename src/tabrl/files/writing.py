"""Results as data frames, and as CSV or Parquet files."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..keeping import Path
from .atomic import replacing
from .database import connect, quoted
from .layouts import Columns, columns_of
from .sheet import Coded
from .spelling import LITERALS, needs_literals, spell

PARQUET = "parquet, dictionary_size_limit 1024, write_bloom_filter false"  # a quarter faster, for 2% more bytes
FORMATS = {".csv": "csv, compression none", ".csv.gz": "csv, compression gzip", ".parquet": PARQUET}


def to_frame(thing: Any) -> Any:
    """A pandas data frame of a model, policy, solution, run, curve, table or log."""
    try:
        import pandas as pd
    except ImportError:
        raise ImportError("to_frame needs pandas: pip install pandas, or use write, which does not") from None

    def series(column: NDArray[Any] | Coded) -> Any:
        if not isinstance(column, Coded):
            return column
        values, empty = column.values(), column.codes < 0
        if values.dtype == object:
            return np.where(empty, np.array(None), values)
        return pd.arrays.IntegerArray(values, empty) if empty.any() else values

    return pd.DataFrame({name: series(column) for name, column in columns_of(thing).items()})


def write(thing: Any, path: Path) -> None:
    """Writes the rows of `to_frame` as .csv, .csv.gz or .parquet. A failure leaves any earlier file whole."""
    import duckdb

    form = next((form for ending, form in FORMATS.items() if os.fspath(path).lower().endswith(ending)), None)
    if form is None:
        raise ValueError(f"path must end in {', '.join(FORMATS)}, not {os.fspath(path)!r}")
    arrays, cells = _cells(columns_of(thing), typed=form == PARQUET)
    with replacing(path) as temporary, connect() as database:
        database.register("arrays", arrays)
        target = quoted(os.path.abspath(temporary))
        try:
            database.execute(f"copy (select {cells} from arrays) to {target} (format {form}, use_tmp_file false)")
        except duckdb.IOException as error:
            raise OSError(f"{os.fspath(path)} cannot be written: {error}") from None


def _cells(columns: Columns, typed: bool) -> tuple[dict[str, NDArray[Any]], str]:
    """The arrays for DuckDB, and what to select from them."""
    arrays, cells, literals = {}, [], []
    for name, column in columns.items():
        cell = f'"{name}"'
        if not isinstance(column, Coded):
            arrays[name] = np.ascontiguousarray(column, np.float64 if column.dtype.kind == "f" else None)
        elif column.labels.values.dtype != object:
            arrays[name], arrays[f"has_{name}"] = column.values(), column.codes >= 0
            cell = f"case when has_{name} then {cell} end"
        else:
            labels = column.labels.values.tolist()
            if needs_literals(labels, typed):
                literals.append(name)
                labels = [spell(label) for label in labels]
            arrays[name], cell = np.array([*labels, None], object)[column.codes], f"{cell}::varchar"
        cells.append(f'{cell} as "{name}"')
    if literals:
        cells.append(f"{quoted(' '.join(literals))} as {LITERALS}")
    return arrays, ", ".join(cells)
