"""A file or a data frame, as a DuckDB view called `source` with the columns c0, c1 and so on."""

import csv
import glob
import gzip
import itertools
import os
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..tables.labels import as_label
from .database import quoted
from .headers import Found, Wanted
from .spelling import spell

TITLE_ROWS = 100


class Source:
    typed = True  # whether it tells text from numbers
    delimiter = ""
    name: str
    header: list[str]
    found: Found
    literals: frozenset[int] = frozenset()

    def __init__(self, database: Any) -> None:
        self.database = database

    def _view(self, rows: str) -> None:
        columns = [f"c{k}" for k in range(len(self.header))]
        self.database.execute(f"create view source as from {rows} as given({', '.join(columns)})")
        self.types = [row[1] for row in self.database.execute("describe source").fetchall()]
        empty = [
            f"({c} is null or trim({c}) = '')" if kind == "VARCHAR" else f"{c} is null"
            for c, kind in zip(columns, self.types, strict=True)
        ]
        begins = (
            "c0 between '!' and '~'" if self.types[0] == "VARCHAR" else "false"
        )  # which spares most rows the trimming
        self.filled = f"case when {begins} then true else not ({' and '.join(empty)}) end"

    def check(self) -> None:
        """Raises for any row that the scan could not split."""

    def locate(self, index: int) -> tuple[str, list[Any]]:
        """The place and the cells of a row, by its index among those that are not empty."""
        texts = ", ".join(f"c{k}::varchar" for k in range(len(self.header)))
        numbered = "(select row_number() over () - 1 as n, * from source)"
        query = f"select n, {texts} from {numbered} where {self.filled} limit 1 offset {index}"
        number, *cells = self.database.execute(query).fetchone()
        return f"{self.name}, row {number}", cells


class Frame(Source):
    name = "the data frame"

    def __init__(self, database: Any, frame: Any, wanted: Wanted) -> None:
        super().__init__(database)
        pandas = hasattr(frame, "iloc")
        if pandas and (levels := [name for name in frame.index.names if name and name not in frame.columns]):
            frame = frame.reset_index(levels)
        self.header = [str(name) for name in frame.columns]
        self.found = wanted.find(self.name, self.header)
        if pandas:
            frame = frame.set_axis([f"c{k}" for k in range(len(self.header))], axis=1)
            for roles in ("state", "next_state"), ("action",), ("episode",):
                for group in itertools.zip_longest(*(self.found[role] for role in roles if role in self.found)):
                    self._spell(frame, [k for k in group if k is not None and frame[f"c{k}"].dtype.kind == "O"])
        database.register("frame", frame)
        self._view("frame")

    def _spell(self, frame: Any, group: list[int]) -> None:
        """A column of DuckDB's has one type, and columns that share their labels may have several."""
        from pandas.api.types import infer_dtype

        if all(infer_dtype(frame[f"c{k}"]) == "string" for k in group):
            return
        self.literals |= set(group)
        for k in group:
            name, column = f"{self.name}, column {self.header[k]!r}", frame[f"c{k}"].astype(object)
            codes, distinct = column.map(lambda x: tuple(x) if isinstance(x, list | np.ndarray) else x).factorize()
            frame[f"c{k}"] = np.array([*(spell(as_label(name, label)) for label in distinct), None], object)[codes]


def _pattern(path: str) -> str:
    """To DuckDB a name is a pattern, or an address."""
    return quoted(glob.escape(os.path.abspath(path)))


class Parquet(Source):
    def __init__(self, database: Any, path: str, wanted: Wanted) -> None:
        super().__init__(database)
        rows = f"read_parquet({_pattern(path)}, hive_partitioning = false)"
        self.name, self.header = path, database.sql(f"from {rows}").columns
        self.found = wanted.find(path, self.header)
        self._view(rows)


class Text(Source):
    typed = False

    def __init__(self, database: Any, path: str, wanted: Wanted) -> None:
        super().__init__(database)
        self.name, self._gzip = path, path.lower().endswith(".gz")
        tops = [(mark, *row) for mark in ",;\t|" for row in itertools.islice(self._rows(mark), TITLE_ROWS)]
        if not tops:
            raise ValueError(f"{path} is empty")
        self.delimiter, self._header_row, cells = min(
            tops, key=lambda top: (len(missing := wanted.missing(top[2])), -len(top[2]) * bool(missing), top[1])
        )
        self.header = [cell.strip() for cell in cells]
        self.found = wanted.find(path, self.header)
        columns = ", ".join(f"c{k}: 'varchar'" for k in range(len(cells)))
        self._view(
            f"""read_csv({_pattern(path)}, auto_detect = false, header = false, skip = {self._header_row},
            columns = {{{columns}}}, delim = {quoted(self.delimiter)}, quote = '"', escape = '"',
            compression = {quoted("gzip" if self._gzip else "none")}, hive_partitioning = false,
            store_rejects = true)"""
        )

    def _rows(self, delimiter: str) -> Iterator[tuple[int, list[str]]]:
        """Those that are not empty, numbered as a spreadsheet does. Only for the header and for errors."""
        with (gzip.open if self._gzip else open)(self.name, "rt", encoding="utf-8-sig", newline="") as file:
            try:
                for number, cells in enumerate(csv.reader(file, delimiter=delimiter, skipinitialspace=True), 1):
                    if "".join(cells).strip(" "):
                        yield number, cells
            except UnicodeDecodeError:
                raise ValueError(f"{self.name} is not UTF-8 text; save it as CSV in UTF-8") from None
            except (csv.Error, gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise ValueError(f"{self.name} cannot be read: {error}") from None

    def check(self) -> None:
        rejected = self.database.execute(
            "select line, error_message, csv_line from reject_errors "
            f"where trim(csv_line, {quoted(self.delimiter)} || e' \\t\\r\\n') <> '' "
            "order by line, byte_position limit 1"
        ).fetchone()
        if rejected:
            line, cause, text = rejected
            raise ValueError(f"{self.name}, row {line}, {text.strip()!r:.200}: {cause}")

    def locate(self, index: int) -> tuple[str, list[Any]]:
        below = (row for row in self._rows(self.delimiter) if row[0] > self._header_row)
        number, cells = next(itertools.islice(below, index, None))
        return f"{self.name}, row {number}", cells


def is_source(value: Any) -> bool:
    return isinstance(value, str | os.PathLike) or hasattr(value, "columns")


def open_source(database: Any, source: Any, wanted: Wanted) -> Source:
    if not is_source(source):
        raise TypeError(f"source must be a path or a data frame, not {source!r:.200}")
    if hasattr(source, "columns"):
        return Frame(database, source, wanted)
    path = os.fsdecode(source)
    open(path, "rb").close()  # for the system's own error
    return (Parquet if path.lower().endswith((".parquet", ".pq")) else Text)(database, path, wanted)
