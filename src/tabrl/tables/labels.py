"""The user's names for states and actions, and the positions that they have in arrays."""

import functools
import numbers
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backends.structures import Flags, Ints
from ..checks import flags, read_only

Label = int | str | tuple["Label", ...]


def as_label(name: str, value: Any) -> Label:
    """`value` in plain Python types. Whole floats and booleans are the integers that they equal."""
    if type(value) is int or type(value) is str:
        return value
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, tuple | list):
        return tuple([as_label(name, part) for part in value])
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, numbers.Integral) or (isinstance(value, float) and value.is_integer()):
        return int(value)
    raise ValueError(f"{name}: {value!r} is not a label; labels are integers, strings or tuples of them")


def by_label(value: Any) -> Any:
    """A pandas Series or DataFrame as the mapping that its index makes it."""
    if hasattr(value, "index") and hasattr(value, "to_dict"):
        return value.to_dict("index") if value.ndim == 2 else value.to_dict()
    return value


def printable(label: Any) -> str:
    """With any control character spelled out."""
    return str(label) if str(label).isprintable() else repr(label)


def _rank(label: Label) -> tuple[int, Any]:
    """Orders labels of mixed types: integers, then strings, then tuples."""
    if isinstance(label, tuple):
        return 2, tuple(map(_rank, label))
    return int(isinstance(label, str)), label


class Labels:
    """Distinct labels, sorted."""

    def __init__(self, values: NDArray[Any]) -> None:
        self.values = read_only(values)

    @classmethod
    def counting(cls, count: int) -> "Labels":
        return cls(np.arange(count))

    @classmethod
    def of(cls, labels: Iterable[Label]) -> "Labels":
        distinct: list[Any] = list(set(labels))
        try:
            distinct.sort()
        except TypeError:
            distinct.sort(key=_rank)
        whole = all(type(label) is int and abs(label) < 2**63 for label in distinct)
        return cls(np.fromiter(distinct, np.int64 if whole else object, len(distinct)))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, position: Any) -> Label:
        label: Label = self.values.item(position)
        return label

    @functools.cached_property
    def _index(self) -> "dict[Label, int] | range":
        if self.values.dtype != object and self.values[-1] - len(self) + 1 == self.values[0]:
            return range(self.values[0], int(self.values[-1]) + 1)
        return {label: position for position, label in enumerate(self.values.tolist())}

    def find(self, label: Label) -> int:
        """The position of a label, or -1."""
        if isinstance(self._index, dict):
            return self._index.get(label, -1)
        return self._index.index(label) if isinstance(label, int) and label in self._index else -1

    def find_all(self, other: "Labels") -> Ints:
        if other is self or np.array_equal(self.values, other.values):
            return np.arange(len(self))
        return np.array([self.find(label) for label in other.values.tolist()])

    def position(self, name: str, value: Any) -> int:
        label = as_label(name, value)
        if (position := self.find(label)) < 0:
            raise ValueError(f"{name}: there is no {label!r}; the labels run from {self[0]!r} to {self[-1]!r}")
        return position

    def selection(self, name: str, chosen: Any) -> Flags:
        """A mask by position, from some labels or from a mask: booleans, or int8 as in Gymnasium."""
        if isinstance(chosen, str) or not isinstance(chosen, Iterable):
            raise TypeError(f"{name} must be a list of labels or a mask, not {chosen!r}")
        items = list(chosen)
        if items and all(isinstance(item, bool | np.bool_ | np.int8) for item in items):
            if len(items) != len(self):
                raise ValueError(f"{name}: a mask needs {len(self)} entries, not {len(items)}")
            return flags(name, items)
        labels = [as_label(name, item) for item in items]
        if len(labels) == len(self) > 1 and set(labels) <= {0, 1} and not isinstance(chosen, Set | range):
            raise ValueError(f"{name} could be a mask or a list of labels: give booleans, or a set of labels")
        mask = np.zeros(len(self), bool)
        mask[[self.position(name, label) for label in labels]] = True
        return mask


def as_column(name: str, values: Any) -> NDArray[Any]:
    """A column of labels: an array of signed integers where they allow it, else one of objects."""
    if isinstance(values, str | Mapping | Set) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a column of labels, in the order of the rows, not a {type(values).__name__}")
    if hasattr(values, "__array__"):
        values = np.asarray(values)
        if values.ndim == 0:
            raise TypeError(f"{name} must be a column of labels, not {values!r}")
        if values.shape[1:] == (1,):
            raise ValueError(
                f"{name} shaped {values.shape} could hold labels or tuples of one: flatten it, or give tuples"
            )
        if values.ndim == 1 and values.dtype.kind == "i":
            return values  # type: ignore[no-any-return]
        if values.ndim == 1 and values.dtype.kind in "buf":
            with np.errstate(invalid="ignore"):
                whole = values.astype(np.int64)
            if np.array_equal(whole, values):
                return whole  # type: ignore[no-any-return]
        values = values.tolist()
    labels = list(values)
    kinds = set(map(type, labels))
    if not kinds <= {int, str}:
        try:
            plain = {label: as_label(name, label) for label in set(labels)}
            labels = [plain[label] for label in labels]
        except (TypeError, ValueError):  # lists cannot be looked up, and an error should name its row
            labels = [as_label(f"{name}, row {row}", label) for row, label in enumerate(labels)]
        kinds = set(map(type, labels))
    small = kinds <= {int} and max(map(abs, labels), default=0) < 2**63
    return np.fromiter(labels, np.int64 if small else object, len(labels))


def encode(*columns: NDArray[Any]) -> tuple[Labels, list[NDArray[Any]]]:
    """The labels in some columns, and each column as positions among them."""
    if any(column.dtype == object for column in columns):
        lists = [column.tolist() for column in columns]
        labels = Labels.of(set().union(*lists))
        index = {label: position for position, label in enumerate(labels.values.tolist())}
        return labels, [np.fromiter(map(index.__getitem__, items), np.int32, len(items)) for items in lists]
    low, high = min(int(column.min()) for column in columns), max(int(column.max()) for column in columns)
    if high - low > 4 * len(columns[0]):
        values = np.unique(np.concatenate([np.unique(column) for column in columns])).astype(np.int64)
        return Labels(values), [np.searchsorted(values, column) for column in columns]
    offsets = [np.subtract(column, low, dtype=np.int64) if low else column for column in columns]
    seen = np.zeros(high - low + 1, bool)
    for offset in offsets:
        if not seen.all():
            seen[offset] = True
    if not seen.all():
        position = np.cumsum(seen, dtype=np.int32) - np.int32(1)
        offsets = [position[offset] for offset in offsets]
    return Labels(np.flatnonzero(seen) + low), offsets
