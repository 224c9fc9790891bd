"""Models written as functions, explored from their start."""

import collections
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from .. import checks
from ..backends.structures import Positions, Transitions
from ..tables.labels import Label, as_label
from ..tables.pairs import Pairs

COLUMNS = "state", "action", "probability", "next_state", "reward", "terminated"


class UnequalOutcomes(ValueError):
    """Two pairs share an afterstate, and should not."""


class Ties(NamedTuple):
    cell: Positions  # of each pair
    afterstates: list[Hashable]  # of each cell


def as_columns(rows: list[Any]) -> dict[str, Any]:
    return dict(zip(COLUMNS, zip(*rows, strict=True), strict=True))


def walk(
    outcomes: Callable[[Any, Any], Iterable[Any]], actions: Callable[[Any], Iterable[Any]], start: Any, limit: int
) -> dict[str, Any]:
    if not isinstance(start, Mapping) or not start:
        raise TypeError(f"start must be a {{state: probability}}, not {start!r}")
    queue = [as_label("start", state) for state in start]
    met, rows = set(queue), list[tuple[Any, ...]]()
    for count, state in enumerate(queue):
        if len(queue) > limit:
            raise ValueError(f"more than max_states={limit:,} states can be reached, such as {queue[-1]!r}")
        if count % 1024 == 0:
            checks.afford(f"a model of over {len(rows):,} outcomes", 200 * len(rows))
        for action in dict.fromkeys(
            as_label(f"actions({state!r})", action) for action in _listed(f"actions({state!r})", actions(state))
        ):
            place, before = f"state {state!r}, action {action!r}", len(rows)
            for outcome in _listed(f"{place}: outcomes", outcomes(state, action)):
                probability, following, reward, terminated = _fields(place, outcome)
                following = state if following is None and terminated else as_label(place, following)
                if probability == 0:
                    continue
                rows.append((state, action, probability, following, reward, terminated))
                if not terminated and following not in met:
                    met.add(following)
                    queue.append(following)
            if len(rows) == before:
                raise ValueError(f"{place}: probabilities sum to 0, not 1")
    if not rows:
        raise ValueError("no starting state has an action")
    # A starting state with no action has no row, so an outcome that cannot happen keeps its label.
    rows += [(*rows[0][:2], 0.0, state, 0.0, False) for state in queue[: len(start)]]
    return as_columns(rows)


def _listed(name: str, items: Any) -> Iterable[Any]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise TypeError(f"{name} must return or yield a list, not {items!r}")
    return items


def _fields(place: str, outcome: Any) -> tuple[float, Any, float, bool]:
    try:
        probability, following, reward, terminated = outcome
        if terminated in (0, 1):
            return probability + 0.0, following, reward + 0.0, bool(terminated)
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{place}: {outcome!r} is not (probability, next_state, reward, terminated)")


def tie(pairs: Pairs, exact: Transitions, afterstate: Callable[[Any, Any], Hashable]) -> Ties:
    """Two next states count as equal if they offer the same afterstates, as mirrored boards do."""
    states: list[Label] = pairs.states.values[pairs.state].tolist()
    cells: dict[Hashable, int] = {}
    moves = zip(states, pairs.actions.values[pairs.action].tolist(), strict=True)
    cell = [cells.setdefault(afterstate(state, action), len(cells)) for state, action in moves]
    kinds: dict[tuple[int, ...], int] = {}
    offers = [cell[pairs.first[state] : pairs.first[state + 1]] for state in range(len(pairs.states))]
    kind = np.array([kinds.setdefault(tuple(sorted(offer)), len(kinds)) for offer in offers] + [-1])

    results = list(zip(kind[exact.successor].tolist(), exact.reward.tolist(), strict=True))
    chances, examples = exact.probability.tolist(), dict[int, tuple[int, dict[Any, float]]]()
    for pair, own in enumerate(cell):
        law: dict[Any, float] = collections.defaultdict(float)
        for row in range(exact.first_outcome[pair], exact.first_outcome[pair + 1]):
            law[results[row]] += chances[row]
        other, expected = examples.setdefault(own, (pair, law))
        if law.keys() != expected.keys() or not all(math.isclose(law[key], expected[key]) for key in law):
            raise UnequalOutcomes(
                f"{pairs.name(other)} and {pairs.name(pair)} share the afterstate {list(cells)[own]!r}, "
                "but their outcomes differ"
            )
    return Ties(np.array(cell, np.int32), list(cells))
