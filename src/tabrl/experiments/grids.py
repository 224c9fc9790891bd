"""Named learners for every combination of some settings."""

import dataclasses
import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

MAX_SETTINGS = 10**6


def grid(kind: Any, **settings: Any) -> dict[str, Any]:
    """`{name: kind(...)}` for each combination of the settings that are given as a list, a range or an array."""
    if not callable(kind):
        raise TypeError(f"grid takes a kind of learner, such as QLearning, and then its settings; not {kind!r}")
    varied = {
        name: values.tolist() if isinstance(values, np.ndarray) else list(values)
        for name, values in settings.items()
        if isinstance(values, list | range | np.ndarray) and name != "policy"
    }
    if not 0 < (count := int(np.prod([len(values) for values in varied.values()], dtype=float))) <= MAX_SETTINGS:
        raise ValueError(f"a grid must have from 1 to {MAX_SETTINGS:,} settings, not {count:,}")
    learners = {}
    for combination in itertools.product(*varied.values()):
        chosen = dict(zip(varied, combination, strict=True))
        name = " ".join(
            [
                kind.__name__,
                *(f"{key}={value:.12g}" if type(value) is float else f"{key}={value}" for key, value in chosen.items()),
            ]
        )
        if name in learners:
            raise ValueError(f"the grid has {name} twice")
        learners[name] = kind(**settings | chosen)
    return learners


def _flat(learner: Any) -> dict[str, Any]:
    """An explorer stands as its own setting, such as epsilon."""
    fields = {
        field.name: getattr(learner, field.name) for field in dataclasses.fields(learner) if field.name != "policy"
    }
    if (explorer := fields.get("explore")) is not None and vars(explorer):
        fields |= vars(fields.pop("explore"))
    return {"learner": type(learner).__name__} | fields


def settings_of(learners: Mapping[Any, Any]) -> dict[Any, dict[str, Any]]:
    """Each learner's kind, and those of its settings in which learners differ."""
    every = {name: _flat(learner) for name, learner in learners.items()}
    seen: dict[str, set[Any]] = {"learner": {0, 1}}
    for fields in every.values():
        for key, value in fields.items():
            seen.setdefault(key, set()).add(value)
    return {name: {key: value for key, value in fields.items() if len(seen[key]) > 1} for name, fields in every.items()}
