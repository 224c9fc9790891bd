"""Printing, for people and for programs."""

import json
import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np


def symbol(preferred: str, plain: str) -> str:
    return preferred if "utf" in (sys.stdout.encoding or "").lower() else plain


def print_fields(fields: dict[str, Any]) -> None:
    width = max(map(len, fields))
    for name, value in fields.items():
        print(f"{name:<{width}}  {value}")


def print_table(rows: Iterable[Sequence[str]]) -> None:
    listed = list(rows)
    widths = [max(map(len, column)) for column in zip(*listed, strict=True)]
    for row in listed:
        print("  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity: the first becomes null, the others "inf" and "-inf"."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def print_json(fields: dict[str, Any]) -> None:
    print(json.dumps(_plain(fields), allow_nan=False))
