"""Transitions that were logged."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..backends import Kernels
from ..backends.structures import Flags, Floats, Ints
from ..keeping import Tabular
from ..learning.training import Request, Trainable, Training
from ..tables.labels import Labels, as_column, encode
from .gaps import find_gaps
from .provenance import Origin, origin_of

BY_ROW = (
    *("state", "action", "reward", "next_state", "terminated", "propensity", "legal", "next_legal"),
    *("_rows", "_last", "_unknown"),
)


class Positions(NamedTuple):
    """The labels in a log, and its columns as positions among them."""

    states: Labels
    actions: Labels
    state: Ints
    action: Ints
    next_state: Ints  # -1 where the episode terminated or the next state is unknown


def _states(name: str, values: Any) -> NDArray[Any]:
    """A column of labels, or a matrix of numbers with a row for each state."""
    if hasattr(values, "__array__") or (isinstance(values, list) and values and isinstance(values[0], list | float)):
        array = np.asarray(values)
        if array.dtype.kind in "biuf" and (array.ndim == 2 or (array.ndim == 1 and (array != np.floor(array)).any())):
            return array.reshape(len(array), -1).astype(np.float64 if array.dtype.kind == "f" else np.int64)
    return as_column(name, values)


def _alike(one: NDArray[Any], other: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """One column of floats may happen to hold only whole numbers."""
    if one.ndim != other.ndim and object not in (one.dtype, other.dtype):
        one, other = one.reshape(len(one), -1), other.reshape(len(other), -1)
    if one.shape != other.shape:
        raise ValueError(f"next_state is shaped {other.shape}, but state is shaped {one.shape}")
    return tuple(column.astype(np.result_type(one, other), copy=False) for column in (one, other))


def sums_to_come(values: Any, decay: Any) -> Any:
    """Row t becomes `values[t] + decay[t] * (row t + 1)`. The rows may be those of a sparse matrix."""
    from scipy.sparse import diags_array

    reach = 1
    while reach < len(decay) and decay[:-reach].max() > 1e-17:
        values = values + diags_array([decay[:-reach]], offsets=[reach]) @ values
        decay = np.append(decay[:-reach] * decay[reach:], np.zeros(reach))
        reach *= 2
    return values


class Log(Tabular, Trainable):
    """Columns with a row for each decision. A state is a label, or a row of a matrix of numbers.

    `episode` gives the next states from the order of each episode's rows. Its last row terminates, unless
    `terminated` or `truncated` says that it does not: then, without `next_state`, that row's outcome is unknown. With
    neither `episode` nor `next_state`, each row is a decision of one step.
    """

    state: NDArray[Any]
    action: NDArray[Any]
    reward: Floats
    next_state: NDArray[Any]
    terminated: Flags
    episode: Ints  # counted from 0; the rows of each are together
    propensity: Floats | None = None
    legal: Flags | None = None  # masks by row and action position, where the problem gave them
    next_legal: Flags | None = None
    _box: Any = None  # the shape of the problem that it was drawn from, if that has one
    _origin: Origin | None = None  # of a part, the log that it was split from

    def __init__(
        self,
        *,
        action: Any,
        reward: Any,
        state: Any = None,
        next_state: Any = None,
        terminated: Any = None,
        truncated: Any = None,
        episode: Any = None,
        propensity: Any = None,
        legal: Any = None,
        next_legal: Any = None,
    ) -> None:
        columns = {"action": as_column("action", action), "reward": checks.numeric("reward", reward).astype(np.float64)}
        if not (rows := len(columns["action"])):
            raise ValueError("the log has no rows")
        if state is None and next_state is not None:
            raise ValueError("next_state needs state")
        columns["state"] = np.zeros(rows, np.int64) if state is None else _states("state", state)
        optional: dict[str, Any] = {"next_state": (_states, next_state), "episode": (as_column, episode)}
        optional |= {"terminated": (checks.flags, terminated), "propensity": (checks.numeric, propensity)}
        optional |= {"truncated": (checks.flags, truncated)}
        optional |= {"legal": (checks.flags, legal), "next_legal": (checks.flags, next_legal)}
        columns |= {name: read(name, given) for name, (read, given) in optional.items() if given is not None}
        for name, column in columns.items():
            if column.shape[:1] != (rows,) or column.ndim != (
                2 if "legal" in name else column.ndim if "state" in name else 1
            ):
                raise ValueError(f"{name} is shaped {column.shape}, but action has {rows} rows")
        if next_state is not None:
            columns["state"], columns["next_state"] = _alike(columns["state"], columns["next_state"])
        _check_numbers(columns)
        self._rows = np.arange(rows)  # as they were given
        if episode is not None:
            _, first, number = np.unique(encode(columns["episode"])[1][0], return_index=True, return_inverse=True)
            columns["episode"] = first[number]
            self._rows = np.argsort(columns["episode"], kind="stable")
        cut = columns.pop("truncated", np.zeros(rows, bool))[self._rows]
        vars(self).update({name: column[self._rows] for name, column in columns.items()})
        self._link(episode is not None, next_state is not None, terminated is not None, cut)
        self._labels: tuple[Labels | None, Labels | None] = None, None  # of the problem's states and actions

    def _link(self, by_episode: bool, has_next: bool, flagged: bool, truncated: Flags) -> None:
        """Fills in whichever of `episode`, `next_state` and `terminated` was not given."""
        last = np.ones(len(self), bool)
        if by_episode:
            last[:-1] = self.episode[1:] != self.episode[:-1]
        elif has_next:
            jumps = self.next_state[:-1] != self.state[1:]
            last[:-1] = (jumps if jumps.ndim == 1 else jumps.any(axis=1)) | truncated[:-1]
        elif (flagged and not self.terminated.all()) or (not flagged and truncated.any()):
            name = "terminated" if flagged else "truncated"
            raise ValueError(f"{name} says that some episodes go on, so the log needs next_state or episode")
        if not flagged:
            self.terminated = last & ~truncated if by_episode or not has_next else np.zeros(len(self), bool)
        for name, flags in ("terminated", self.terminated), ("truncated", truncated):
            if by_episode and (early := flags & ~last).any():
                raise ValueError(f"row {self._rows[early.argmax()]} is flagged {name}, but its episode has later rows")
        self._last, self._flagged = last | self.terminated, flagged
        self.episode = np.append(0, np.cumsum(self._last[:-1]))
        self._unknown = last & ~self.terminated & (not has_next)
        if not has_next:
            self.next_state = self.state[np.arange(len(self)) + ~last]

    def __len__(self) -> int:
        return len(self.action)

    @property
    def n_episodes(self) -> int:
        return int(self.episode[-1]) + 1

    def __repr__(self) -> str:
        unknown = f", {self._unknown.sum():,} unknown outcomes" if self._unknown.any() else ""
        return f"Log({len(self):,} rows, {self.n_episodes:,} episodes{unknown})"

    @functools.cached_property
    def gaps(self) -> Flags:
        """The rows that cannot be learned from: the outcome is unknown, or is a state that only gaps leave."""
        found = self._positions
        return checks.read_only(find_gaps(found.state, found.next_state, self._unknown, len(found.states)))

    def split(self, fraction: float, *, seed: int | None = None) -> tuple["Log", "Log"]:
        """A log with `fraction` of the episodes, drawn at random, and a log with the rest."""
        count = round(checks.number("fraction", fraction, 0, 1) * self.n_episodes)
        if not 0 < count < self.n_episodes:
            raise ValueError(
                f"fraction={fraction} of {self.n_episodes:,} episode(s) leaves one part empty; episodes stay whole"
            )
        chosen = (np.random.default_rng(checks.seed_or_drawn(seed)).permutation(self.n_episodes) < count)[self.episode]
        origin, labels = origin_of(self), (self._listed.states if self.state.ndim == 1 else self._labels[0])
        parts = object.__new__(Log), object.__new__(Log)
        for part, rows in zip(parts, (chosen, ~chosen), strict=True):
            vars(part).update({name: column[rows] for name in BY_ROW if (column := getattr(self, name)) is not None})
            part.episode = np.append(0, np.cumsum(part._last[:-1]))
            part._box = self._box
            part._origin, part._flagged, part._labels = origin, self._flagged, (labels, self._action_positions[0])
        return parts

    def _begin(self, learner: Any, request: Request, kernels: Kernels) -> Training:
        from .replay import begin_replay

        return begin_replay(self, learner, request, kernels)

    @property
    def _first(self) -> Flags:
        return np.append(True, self._last[:-1])

    @property
    def _one_step(self) -> bool:
        return bool(self.terminated.all())

    @property
    def _listed(self) -> Positions:
        """As a model lists them: the states that episodes terminate in count too, and every row has a next state."""
        if self.state.ndim == 2:
            found = self._positions
            return found._replace(next_state=np.where(self._goes_on, found.next_state, found.state))
        states, (state, reached) = encode(self.state, self.next_state)
        return self._among_known(states, state, reached)

    @property
    def _goes_on(self) -> Flags:
        """The rows whose next state is there to bootstrap from."""
        return ~(self.terminated | self._unknown)

    @functools.cached_property
    def _action_positions(self) -> tuple[Labels, Ints]:
        found, (action,) = encode(self.action)
        known = self._labels[1]
        return (found, action) if known is None else (known, known.find_all(found)[action])

    @functools.cached_property
    def _positions(self) -> Positions:
        onward = self._goes_on
        if self.state.ndim == 1:
            states, (state, reached) = encode(self.state, np.where(onward, self.next_state, self.state))
        else:
            together = np.concatenate([self.state, np.where(onward[:, None], self.next_state, self.state)])
            if (together != np.floor(together)).any():
                raise ValueError("the log's states are continuous, so they have no table; use fitted_q_iteration")
            vectors, which = np.unique(together.astype(np.int64), axis=0, return_inverse=True)
            labels = (
                vectors[:, 0]
                if vectors.shape[1] == 1
                else np.fromiter(map(tuple, vectors.tolist()), object, len(vectors))
            )
            states, (state, reached) = Labels(labels), np.split(which.reshape(-1), 2)
        found = self._among_known(states, state, reached)
        return found._replace(next_state=np.where(onward, found.next_state, -1))

    def _among_known(self, states: Labels, state: NDArray[Any], reached: NDArray[Any]) -> Positions:
        if (known := self._labels[0]) is not None:
            places = known.find_all(states)
            states, state, reached = known, places[state], places[reached]
        actions, action = self._action_positions
        return Positions(states, actions, *(column.astype(np.int64, copy=False) for column in (state, action, reached)))


def _check_numbers(columns: dict[str, NDArray[Any]]) -> None:
    def refuse(name: str, wrong: Flags, why: str) -> None:
        if wrong.any():
            raise ValueError(f"row {wrong.argmax()}: {name} is {columns[name][wrong.argmax()]}, {why}")

    refuse("reward", ~np.isfinite(columns["reward"]), "not a finite number")
    if (chance := columns.get("propensity")) is not None:
        refuse(
            "propensity", ~((chance > 0) & (chance <= 1)), "but the chance of an action taken is above 0 and at most 1"
        )
    for name in "state", "next_state":
        if name in columns and columns[name].ndim == 2:
            unread = columns.get("terminated", False) if name == "next_state" else False
            refuse(name, ~(np.isfinite(columns[name]).all(axis=1) | unread), "which is not finite")


def require_log(log: Any) -> Log:
    if not isinstance(log, Log):
        raise TypeError(f"log must be a Log, from read_log, collect or Log(state=, action=, ...), not {log!r:.200}")
    return log
