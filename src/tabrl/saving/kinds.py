"""`save` and `load`."""

from collections.abc import Iterable
from typing import Any

from .. import checks
from ..errors import TooLargeError
from . import parts, trainings  # noqa: F401 (they register their kinds)
from .archive import Damaged, read_archive, write_archive
from .values import Reader, Writer

MAPPED = "values", "known", "scores", "visits", "updates", "stamps", "twins", "twin_updates", "leaders", "critic"


def save(thing: Any, path: Any) -> None:
    writer = Writer()
    write_archive(path, {"content": writer.describe("", thing)}, writer.arrays)


def load(path: Any, problem: Any, mmap: bool, functions: Iterable[Any]) -> Any:
    checks.flag("mmap", mmap)
    try:
        header, arrays = read_archive(path, MAPPED if mmap else ())
        if mmap and header["content"]["type"].endswith("Agent"):
            raise Damaged("holds an agent, which learns, so it cannot be mapped read-only; save its table or policy")
        return Reader(arrays, problem, tuple(functions), mmap).make(header["content"])
    except Damaged as error:
        raise ValueError(f"{path} {error}") from None
    except TooLargeError:
        raise
    except (LookupError, AttributeError, TypeError, ValueError) as error:
        raise ValueError(
            f"{path} cannot be loaded: its header does not fit its arrays, or what was given ({error!r})"
        ) from error
