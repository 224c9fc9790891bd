"""The wanted columns of a source, scanned once and handed out as checked arrays."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..backends.structures import Flags, Floats
from ..tables.labels import Label, Labels, encode
from .cells import flag_in, is_vector, label_in, mark_in, number_in
from .database import connect, quoted
from .headers import Wanted
from .sources import Source, open_source
from .spelling import INTEGER, LITERALS, twins, unspell

NUMBERS = "probability", "reward", "propensity", "start_probability", "next_start_probability", "time_limit"
FLAGS = "terminated", "truncated", "tried"


class Coded(NamedTuple):
    """A column of labels, as positions among them, with -1 for an empty cell."""

    labels: Labels
    codes: NDArray[Any]

    def values(self) -> NDArray[Any]:
        values: NDArray[Any] = self.labels.values[self.codes]
        return values


class Sheet:
    def __init__(self, source: Source) -> None:
        self.source, self.found, self._run = source, source.found, source.database.execute
        self._literals = set(source.literals)
        roles = {k: role for role, columns in self.found.items() for k in columns}
        if len(roles) < sum(map(len, self.found.values())):
            raise ValueError(f"{source.name}: one column is named for two things")
        cells = ", ".join(self._cell(role, k) for k, role in roles.items())
        self._run(f"create table cells as select {cells} from source where {source.filled}")
        texts = (f"coalesce(t{k}, i{k}::varchar) c{k}" for k, role in roles.items() if role not in NUMBERS + FLAGS)
        self._run(f"create view sheet as select rowid, *, {', '.join(texts)} from cells")
        source.check()
        self.rows: int = self._one("count(*)")
        if not self.rows:
            raise ValueError(f"{source.name} has no rows")
        if not source.typed:
            self._check_marks([k for role in NUMBERS for k in self.found.get(role, [])])
        if LITERALS in self.found:
            self.require_constant(LITERALS, "but every row must spell its labels in one way")
            names = (self._one(f"any_value(c{self.found[LITERALS][0]})::varchar") or "").split()
            self._literals |= {k for k, name in enumerate(source.header) if name in names}

    def _cell(self, role: str, k: int) -> str:
        c, kind = f"c{k}", self.source.types[k]
        if role in NUMBERS:
            return (
                f"try_cast({c} as double) {c}" if self.source.typed else f"{number_in(c)} {c}, {mark_in(c)}::int1 m{k}"
            )
        if role == "truncated":  # an empty cell is false
            return f"({c} is not null and {flag_in(c)}) {c}"
        if role in FLAGS:
            return f"{flag_in(c)} {c}"
        if is_vector(kind):
            self._literals.add(k)
        whole, text = label_in(c, kind, f"i{k}")
        return f"{whole} i{k}, {text} t{k}"

    def _one(self, aggregate: str) -> Any:
        return self._run(f"select {aggregate} from sheet").fetchone()[0]

    def _fetch(self, expression: str) -> NDArray[Any]:
        column: NDArray[Any] = self._run(f"select {expression} as x from sheet").fetchnumpy()["x"]
        return column

    def error(self, index: Any, k: int, why: str) -> ValueError:
        place, cells = self.source.locate(int(index))
        shown = f"{cells[k]!r:.200}" if cells[k] and cells[k].strip() else "empty"
        return ValueError(f"{place}, column {self.source.header[k]!r} is {shown}, {why}")

    def refuse(self, role: str, wrong: Flags, why: str) -> None:
        if wrong.any():
            raise self.error(wrong.argmax(), self.found[role][0], why)

    def _refuse_where(self, k: int, condition: str, why: str) -> None:
        if (index := self._one(f"min(rowid) filter ({condition})")) is not None:
            raise self.error(index, k, why)

    def require_constant(self, role: str, why: str) -> None:
        if role in self.found:
            (k,) = self.found[role]
            self._refuse_where(k, f"c{k} is distinct from (select c{k} from sheet where rowid = 0)", why)

    def _check_marks(self, columns: list[int], mark: str = "m{}") -> None:
        marks = {k: mark.format(k) for k in columns}
        seen = {found for cell in marks.values() for found in self._one(f"list(distinct {cell})")}
        commas = 2 in seen or (3 in seen and self.source.delimiter == ";")
        for k, cell in marks.items():
            if commas and 1 in seen:
                self._refuse_where(
                    k, f"{cell} = 1", "with a point, but other numbers have decimal commas; use one mark"
                )
            elif not commas and 3 in seen:
                self._refuse_where(k, f"{cell} = 3", "where the comma could mark decimals or thousands; remove it")

    def numbers(self, role: str) -> Floats:
        (k,) = self.found[role]
        self._refuse_where(k, f"c{k} is null or not isfinite(c{k})", "not a finite number")
        return self._fetch(f"c{k}")

    def probabilities(self, role: str) -> Floats:
        column = self.numbers(role)
        self.refuse(role, (column < 0) | (column > 1 + 1e-6), "not a probability from 0 to 1")
        return column

    def flags(self, role: str) -> Flags:
        (k,) = self.found[role]
        self._refuse_where(k, f"c{k} is null", "not true or false")
        return self._fetch(f"c{k}")

    def fractional(self, *columns: int) -> list[Floats] | None:
        """Columns that may hold labels, if they hold numbers that are not all written as integers. Empty is NaN."""
        numeric = " and ".join(f"(c{k} is null or {number_in(f'c{k}')} is not null)" for k in columns)
        marked = " or ".join(f"regexp_matches(c{k}, '[.,eE]')" for k in columns)
        if not self._one(f"bool_or({marked})") or not self._one(f"bool_and({numeric})"):
            return None
        if not self.source.typed:
            self._check_marks(list(columns), mark_in("c{0}"))
        return [self._fetch(f"coalesce({number_in(f'c{k}')}, 'nan')") for k in columns]

    def labels(self, *columns: int) -> list[Coded]:
        """Some columns that share their labels."""
        kinds = [self.source.types[k] for k in columns]
        text = self.source.typed and all(kind.startswith(("VARCHAR", "ENUM")) for kind in kinds)
        others = " or ".join(f"i{k} is null or t{k} is not null" for k in columns)
        if not text and not self._run(f"select 1 from sheet where {others} limit 1").fetchone():
            labels, codes = encode(*(self._fetch(f"i{k}") for k in columns))
            return [Coded(labels, column.astype(np.int32, copy=False)) for column in codes]
        for k, kind in zip(columns, kinds, strict=True):
            if kind in ("FLOAT", "DOUBLE"):
                self._refuse_where(k, f"regexp_matches(c{k}, '[.en]')", "not a whole number, and so no label")
        # An enumeration gives each row a small code, so that Python meets each distinct text only once.
        name, cells = f"labels{columns[0]}", " union ".join(f"select c{k} as cell from sheet" for k in columns)
        self._run(f"create type {name} as enum (select cell from ({cells} union select '') where cell is not null)")
        texts = self._run(f"select enum_range(null::{name})").fetchone()[0]
        read = self._read(texts, columns, text)
        labels = Labels.of(label for label in read if label is not None)
        position = np.array([-1 if label is None else labels.find(label) for label in read], np.int32)
        return [Coded(labels, position[self._fetch(f"enum_code(coalesce(c{k}, '')::{name})")]) for k in columns]

    def _read(self, texts: list[str], columns: tuple[int, ...], text: bool) -> list[Label | None]:
        place = f"{self.source.name}, column {' or '.join(repr(self.source.header[k]) for k in columns)}"
        if not self.source.typed:
            texts = [cell.strip() for cell in texts]
        if self._literals.intersection(columns):
            try:
                return [unspell(cell) if cell else None for cell in texts]
            except ValueError as error:
                raise ValueError(f"{place}: {error}") from None
        if not text and all(INTEGER.fullmatch(cell) for cell in texts if cell):
            return [int(cell) if cell else None for cell in texts]
        if not text and (both := twins(texts)):
            for k in columns:
                self._refuse_where(k, f"trim(c{k}) = {quoted(both[1])}", f"which may or may not be {both[0]!a}")
        return [cell or None for cell in texts]

    def filled(self, *roles: str) -> list[Coded]:
        """`labels`, where no cell may be empty."""
        columns = self.labels(*(self.found[role][0] for role in roles))
        for role, column in zip(roles, columns, strict=True):
            self.refuse(role, column.codes < 0, "but it needs a label")
        return columns


@contextlib.contextmanager
def open_sheet(source: Any, wanted: Wanted) -> Iterator[Sheet]:
    import duckdb

    with connect() as database:
        try:
            yield Sheet(open_source(database, source, wanted._replace(optional=(*wanted.optional, LITERALS))))
        except duckdb.OutOfMemoryException as error:
            raise MemoryError(str(error).splitlines()[0]) from None
        except duckdb.Error as error:
            name = "the data frame" if hasattr(source, "columns") else source
            cause = str(error).splitlines()[0]
            if "state machine" in cause:
                cause = "its lines end in more than one way, or a quote is out of place; save it again as CSV"
            raise ValueError(f"{name} cannot be read: {cause}") from None
