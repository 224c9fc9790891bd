"""Descriptions in JSON of the things that a file holds, with their arrays set aside by name."""

import dataclasses
import hashlib
import json
import math
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..backends.arrays import Arrays
from ..simulators.digests import digest
from ..simulators.functions import plain
from ..tables.labels import by_label
from .archive import Damaged

Fields = dict[str, Any]
PYTHON = "{}.{}".format(*sys.version_info)


class Kind(NamedTuple):
    """How one class is taken apart into fields, and made again from a `Reader` and those."""

    type: type
    fields: Callable[[Any], Fields]
    make: Callable[..., Any]


KINDS: dict[str, Kind] = {}  # by the name in files; a subclass comes before its base


def register_dataclasses(prefix: str, *classes: Any) -> None:
    for each in classes:

        def fields(value: Any) -> Fields:
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}

        KINDS[prefix + each.__name__] = Kind(each, fields, lambda _, each=each, **given: each(**given))


def fingerprint(*functions: Any) -> Fields:
    """Bytecode differs between versions of Python, so under another only the values that it reads can be compared."""
    return {"python": PYTHON, "code": digest(*functions), "reads": digest(*functions, code=False)}


def same_code(saved: Fields, now: Fields) -> bool:
    return bool(saved["reads"] == now["reads"] and (saved["python"] != now["python"] or saved["code"] == now["code"]))


def absent_function(name: str, marks: Fields) -> Callable[..., Any]:
    def absent(*_: Any) -> Any:
        raise ValueError(f"a file cannot hold the function {name}: pass it, as in load(path, functions=[{name}])")

    vars(absent)["saved"] = {"function": name, **marks}
    return absent


class Writer:
    def __init__(self) -> None:
        self.arrays: Arrays = {}

    def describe(self, name: str, value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if value is None or isinstance(value, bool | int | str):
            return value
        if isinstance(value, float):
            return value if math.isfinite(value) else {"float": str(value)}
        if isinstance(value, tuple | list):
            parts = [self.describe(f"{name}.{k}", part) for k, part in enumerate(value)]
            return parts if isinstance(value, tuple) else {"list": parts}
        for kind, (cls, fields, _) in KINDS.items():
            if type(value) is cls or (isinstance(value, cls) and not dataclasses.is_dataclass(cls)):
                return {"type": kind, **self.fields(name, fields(value))}
        if isinstance(value, Mapping) or hasattr(value, "to_dict"):
            return {"items": self.describe(name, tuple(by_label(value).items()))}
        if isinstance(value, np.ndarray | range):
            if (array := np.asarray(value)).dtype == object:
                return {"labels": self.describe(name, tuple(array.tolist()))}
            self.arrays[name] = array
            return {"array": name}
        if callable(value):
            marks = {"function": getattr(plain(value), "__name__", "function"), **fingerprint(value)}
            return getattr(value, "saved", marks)
        raise TypeError(f"{name} is {value!r:.200}, which has no saved form; files never hold pickles")

    def fields(self, name: str, fields: Fields) -> Fields:
        return {key: self.describe(f"{name}.{key}" if name else key, value) for key, value in fields.items()}


def summary(value: Any) -> str:
    """The same for things that would be saved alike."""
    described = (writer := Writer()).describe("", value)
    alike = json.loads(
        json.dumps(described), parse_float=lambda text: int(float(text)) if text.endswith(".0") else text
    )
    hashed = hashlib.blake2b(json.dumps(alike).encode(), digest_size=16)
    for array in writer.arrays.values():
        hashed.update(str(array.shape).encode())
        hashed.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return hashed.hexdigest()


class Reader(NamedTuple):
    """`problem` and `functions` are what the user gives again."""

    arrays: Arrays
    problem: Any = None
    functions: tuple[Any, ...] = ()
    mapped: bool = False

    def make(self, described: Any) -> Any:
        if isinstance(described, list):
            return tuple(map(self.make, described))
        if not isinstance(described, dict):
            return described
        if "type" in described:
            fields = {key: self.make(value) for key, value in described.items() if key != "type"}
            return KINDS[described["type"]].make(self, **fields)
        if "function" in described:
            return self._function(described)
        ((tag, held),) = described.items()
        makers: dict[str, Any] = {"array": self.arrays.__getitem__, "float": float, "list": list, "items": dict}
        return makers.get(tag, lambda labels: np.fromiter(labels, object, len(labels)))(self.make(held))

    def _function(self, described: Fields) -> Any:
        for function in self.functions:
            if same_code(described, fingerprint(function)):
                return function
        name = described["function"]
        if any(plain(function).__name__ == name for function in self.functions):
            raise Damaged(f"was saved with other code for the function {name}")
        return absent_function(name, described)


def within(what: str, numbers: Any, low: Any, beyond: Any) -> Any:
    if not ((numbers >= low) & (numbers < beyond)).all():
        raise Damaged(f"is damaged: its {what} is out of range")
    return numbers
