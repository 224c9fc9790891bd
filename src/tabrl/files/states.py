"""States that take several columns, and labels that must be a model's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..tables.labels import Labels, encode
from ..tables.spaces import flattened
from .sheet import Coded, Sheet


def read_states(sheet: Sheet, several: bool, ended: Any = False) -> list[NDArray[Any]]:
    """The state and any next state, as labels or as a matrix. Where an episode `ended`, the next may be empty."""
    groups = [sheet.found[role] for role in ("state", "next_state") if role in sheet.found]
    if len(groups[0]) != len(groups[-1]):
        raise ValueError(f"state has {len(groups[0])} column(s), but next_state has {len(groups[-1])}")
    parts = []
    for columns in zip(*groups, strict=True):
        numeric = several or all(sheet.source.types[k] in ("FLOAT", "DOUBLE") for k in columns)
        part: list[NDArray[Any]] | None = sheet.fractional(*columns) if numeric else None
        coded = [] if part else sheet.labels(*columns)
        empty = [np.isnan(column) for column in part] if part else [column.codes < 0 for column in coded]
        for k, gaps, excused in zip(columns, empty, (False, ended), strict=False):
            if (wrong := gaps & np.logical_not(excused)).any():
                raise sheet.error(wrong.argmax(), k, "but only the next state of a terminated row may be missing")
        part = part or [column.values() for column in coded]
        np.copyto(part[-1], part[0], where=empty[-1])
        parts.append(part)
    if len(parts) == 1:
        return parts[0]
    if all(part[0].dtype != object for part in parts):
        return [np.stack(columns, axis=1) for columns in zip(*parts, strict=True)]
    return [_tuples(columns) for columns in zip(*parts, strict=True)]


def _tuples(columns: Any) -> NDArray[Any]:
    return np.fromiter(zip(*(column.tolist() for column in columns), strict=True), object, len(columns[0]))


def read_state_labels(sheet: Sheet) -> Coded:
    if len(sheet.found["state"]) == 1:
        return sheet.filled("state")[0]
    (states,) = read_states(sheet, several=True)
    labels, (codes,) = encode(states if states.ndim == 1 else _tuples(states.T))
    return Coded(labels, codes)


def among(known: Labels, column: Coded) -> NDArray[Any]:
    """Positions, or -1. A file with only some of the labels cannot tell 7 from "7", so spelling decides."""
    places = known.find_all(column.labels) if len(column.labels) else np.zeros(0, np.int64)
    if (places < 0).any():
        labels = known.values.tolist()
        spelled = {str(tuple(flattened(x))): k for k, x in enumerate(labels) if isinstance(x, tuple)}
        spelled |= {str(label): k for k, label in enumerate(labels)}
        places[places < 0] = [spelled.get(str(label), -1) for label in column.labels.values[places < 0].tolist()]
    positions: NDArray[Any] = np.append(places, -1)[column.codes]
    return positions
