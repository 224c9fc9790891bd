"""From columns of transitions to a checked model, grouped by pair."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..backends.crew import Crew
from ..backends.structures import Floats, Ints, Positions, Transitions
from ..tables.labels import Labels, as_column, by_label, encode
from ..tables.pairs import Pairs, offsets, piece_of

MAX_STATES = 2**31 - 2  # positions are 32 bits wide, and one more stands for termination


class Dynamics(NamedTuple):
    pairs: Pairs
    transitions: Transitions
    final_states: Positions  # the next state of each outcome that terminates, in order

    def next_states(self) -> Positions:
        """Of every outcome, whether or not it terminates."""
        reached = self.transitions.successor.copy()
        reached[reached == self.transitions.end] = self.final_states
        return reached

    def labelled(self, states: Labels, actions: Labels) -> "Dynamics":
        """For a model that was gathered from positions."""
        return self._replace(pairs=Pairs(states, actions, self.pairs.first, self.pairs.action))


def gather(columns: dict[str, Any], n_states: int | None, n_actions: int | None) -> Dynamics:
    labelled = {name: as_column(name, columns[name]) for name in ("state", "action", "next_state")}
    rows = len(labelled["state"])
    numeric = {name: checks.numeric(name, columns[name]) for name in ("probability", "reward")}
    numeric["terminated"] = checks.flags(
        "terminated", False if columns["terminated"] is None else columns["terminated"]
    )
    for name, column in (labelled | numeric).items():
        if column.shape not in ((rows,), ()):
            raise ValueError(f"{name} is shaped {column.shape}, but state has {rows} rows")
    if not rows:
        raise ValueError("there are no transitions: the columns are empty")
    checks.afford(f"a model of {rows:,} outcomes", 40 * rows)

    states, (state, next_state) = _positions("n_states", n_states, labelled, "state", "next_state")
    if n_states is not None and n_actions is None and labelled["action"].dtype != object:
        n_actions = int(labelled["action"].max()) + 1 if labelled["action"].min() >= 0 else None
    actions, (action,) = _positions("n_actions", n_actions, labelled, "action")
    pairs, first, order = _group(states, actions, state, action)

    if states.values.dtype == object and pairs.terminal.any():
        spelled = {str(label): label for label in states.values[~pairs.terminal]}
        for label in states.values[pairs.terminal]:
            if str(label) in spelled:
                raise ValueError(
                    f"next_state {label!r} could be terminal, or be state {spelled[str(label)]!r}: give both one type"
                )

    successor, ends = _arranged(next_state, order, rows, np.int32), _arranged(numeric["terminated"], order, rows, bool)
    probability, reward = (_arranged(numeric[name], order, rows, float) for name in ("probability", "reward"))
    order = None  # frees it
    _check_and_normalise(pairs, first, probability, reward)
    if not probability.all():
        possible = probability > 0
        first = offsets(np.add.reduceat(possible, first[:-1], dtype=np.int64))
        successor, ends, probability, reward = (a[possible] for a in (successor, ends, probability, reward))
    if pairs.terminal.any():
        ends |= pairs.terminal[successor]
    final_states = successor[ends]
    successor[ends] = len(states)
    return Dynamics(pairs, Transitions(first, successor, probability, reward, len(states)), final_states)


def _arranged(column: NDArray[Any], order: Ints | None, rows: int, dtype: type) -> NDArray[Any]:
    """A copy in the given order. Reordering waits on memory, so threads share it."""
    if order is None or not column.ndim:
        return np.broadcast_to(column, rows).astype(dtype)
    copy: NDArray[Any] = np.empty(rows, dtype)

    def fill(first: int, last: int) -> None:
        copy[first:last] = column[order[first:last]]

    with Crew(None) as crew:
        crew.spread(fill, count=rows, size=2**18)
    return copy


def _positions(
    count_name: str, count: int | None, columns: dict[str, NDArray[Any]], *names: str
) -> tuple[Labels, list[NDArray[Any]]]:
    if count is None:
        return encode(*(columns[name] for name in names))
    count = checks.integer(count_name, count, 1, MAX_STATES)
    checks.afford(f"a model with {count_name}={count:,}", 40 * count)
    for name in names:
        if columns[name].dtype == object:
            row = next(k for k, label in enumerate(columns[name]) if type(label) is not int or abs(label) > count)
            raise ValueError(f"{name}, row {row}, is {columns[name][row]!r}; with {count_name}, labels are positions")
    return Labels.counting(count), [checks.positions(name, columns[name], count) for name in names]


def _group(
    states: Labels, actions: Labels, state: NDArray[Any], action: NDArray[Any]
) -> tuple[Pairs, Ints, Ints | None]:
    """The pairs, where each one's rows begin, and the order that sorts the rows, if they need one."""
    cells = len(states) * len(actions)
    key: NDArray[Any] = state.astype(np.int32 if cells < 2**31 else np.int64)
    key *= len(actions)
    np.add(key, action, out=key, casting="unsafe")
    order = None
    if (key[1:] < key[:-1]).any():
        bits = len(key).bit_length()
        if cells.bit_length() + bits < 64:  # sorting values is several times faster than sorting indices
            order = np.left_shift(key, bits, dtype=np.int64)
            order |= np.arange(len(key))
            order.sort()
            np.right_shift(order, bits, out=key, casting="unsafe")
            order &= (1 << bits) - 1
        else:
            order = np.argsort(key, kind="stable")
            key = key[order]
    first = np.flatnonzero(np.concatenate([[True], key[1:] != key[:-1], [True]]))
    pair_state, pair_action = np.divmod(key[first[:-1]], len(actions))
    first_pair = offsets(np.bincount(pair_state, minlength=len(states)))
    return Pairs(states, actions, first_pair, pair_action.astype(np.int32, copy=False)), first, order


def _check_and_normalise(pairs: Pairs, first: Ints, probability: Floats, reward: Floats) -> None:
    def refuse(name: str, column: Floats, wrong: NDArray[np.bool_]) -> ValueError:
        pair = piece_of(first, wrong.argmax())
        return ValueError(f"{pairs.name(pair)}: {name} is {column[wrong.argmax()]}")

    if not probability.min() >= 0:
        raise refuse("a probability", probability, ~(probability >= 0))
    if not np.isfinite(reward).all():
        raise refuse("a reward", reward, ~np.isfinite(reward))
    totals, counts = np.add.reduceat(probability, first[:-1]), np.diff(first)
    error = totals - 1
    np.abs(error, out=error)
    if (wrong := error > checks.SUM_TOLERANCE).any():
        raise ValueError(f"{pairs.name(wrong.argmax())}: probabilities sum to {totals[wrong][0]:.8g}, not 1")
    # Sums that are right but for their own rounding are left, so that a model read back is unchanged.
    if (off := error > counts * np.finfo(float).eps).any():
        probability /= np.repeat(np.where(off, totals, 1.0), counts)


def start_distribution(pairs: Pairs, start: Any) -> Floats:
    states = pairs.states
    if start is None:
        uniform: Floats = ~pairs.terminal / np.count_nonzero(~pairs.terminal)
        return uniform
    if isinstance(start := by_label(start), Mapping):
        vector = np.zeros(len(states))
        for label, chance in start.items():
            vector[states.position("start", label)] += checks.number(f"start[{label!r}]", chance)
    elif np.ndim(start) != 1 or len(start) != len(states):
        given = f"shape {np.shape(start)}" if np.ndim(start) else repr(start)
        raise ValueError(f"start must be {len(states)} probabilities or a {{state: probability}}, not {given}")
    else:
        vector = checks.finite("start", start)
    if vector.min() < 0:
        raise ValueError(f"start: state {states[vector.argmin()]!r} has probability {vector.min()}")
    if abs(vector.sum() - 1) > checks.SUM_TOLERANCE:
        raise ValueError(f"start: probabilities sum to {vector.sum():.8g}, not 1")
    normalised: Floats = vector / vector.sum()
    return normalised
