"""A Markov decision process whose model is known."""

import functools
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import checks
from ..backends.structures import Flags, Floats
from ..keeping import Saveable, Tabular
from ..tables.pairs import reduce_pieces
from .arrays import arrays_of, columns_of_arrays
from .columns import Dynamics, gather, start_distribution
from .functions import Ties, tie, walk
from .means import means_of
from .toy_text import columns_of_env

Derived = TypeVar("Derived")


class MDP(Saveable, Tabular):
    """A finite model, stored sparsely and never changed. Build one with a `from_` method."""

    def __init__(self, dynamics: Dynamics, start: Any = None, time_limit: int | None = None) -> None:
        if not isinstance(dynamics, Dynamics):
            raise TypeError("build an MDP with MDP.from_transitions, from_arrays, from_function or from_gymnasium")
        self._dynamics = dynamics
        self._pairs, self._transitions, _ = dynamics
        self._start = start_distribution(self._pairs, start)
        self._time_limit = checks.time_limit(time_limit)
        self._means = means_of(self._transitions)
        self._ties: Ties | None = None
        self._map: Any = None  # the marks that a grid world was drawn with
        self._counts: NDArray[np.int64] | None = None  # by pair, if it was estimated from a log
        self._fitted_to: Any = None  # which rows of which log
        self._derived: dict[Hashable, Any] = {}

    @classmethod
    def from_transitions(
        cls,
        *,
        state: Any,
        action: Any,
        next_state: Any,
        probability: ArrayLike,
        reward: ArrayLike,
        terminated: ArrayLike | None = None,
        n_states: int | None = None,
        n_actions: int | None = None,
        start: Any = None,
        time_limit: int | None = None,
    ) -> Self:
        """From columns of the joint distribution p(next_state, reward | state, action), in any order.

        Repeated rows add up and keep their own rewards. A pair with no row is illegal, and a state with no
        row is terminal. `start` is a vector by position or a `{label: probability}`.
        """
        columns = {"state": state, "action": action, "next_state": next_state}
        columns |= {"probability": probability, "reward": reward, "terminated": terminated}
        return cls(gather(columns, n_states, n_actions), start, time_limit)

    @classmethod
    def from_arrays(
        cls,
        P: Any,
        R: Any,
        layout: str | None = None,
        legal: ArrayLike | None = None,
        terminal: Any = None,
        start: Any = None,
        time_limit: int | None = None,
    ) -> Self:
        """From a dense `P`, laid out "SAS" or "ASS", or a list of sparse matrices, one for each action.

        `R` is by state, by (state, action), or shaped like `P`. `legal` is a (state, action) mask, and
        `terminal` a mask or a list of states; the entries that they rule out are not read.
        """
        columns = columns_of_arrays(P, R, layout, legal, terminal)
        return cls.from_transitions(**columns, start=start, time_limit=time_limit)

    @classmethod
    def from_gymnasium(cls, id_or_env: Any, **make_options: Any) -> Self:
        """From a toy-text environment's `P`, start distribution and time limit."""
        return cls.from_transitions(**columns_of_env(id_or_env, make_options))

    @classmethod
    def from_function(
        cls,
        outcomes: Callable[[Any, Any], Iterable[tuple[float, Any, float, bool]]],
        actions: Callable[[Any], Iterable[Any]],
        start: Mapping[Any, float],
        afterstate: Callable[[Any, Any], Hashable] | None = None,
        *,
        time_limit: int | None = None,
        max_states: int = 1_000_000,
    ) -> Self:
        """From the states that can be reached from `start`, a `{state: probability}`.

        `actions(state)` lists the legal actions, and `outcomes(state, action)` yields
        `(probability, next_state, reward, terminated)`. `afterstate(state, action)` names the position
        after the move and before chance acts; pairs that share one must have equal outcomes.
        """
        columns = walk(outcomes, actions, start, checks.integer("max_states", max_states, 1))
        mdp = cls.from_transitions(**columns, start=start, time_limit=time_limit)
        if afterstate is not None:
            mdp._ties = tie(mdp._pairs, mdp._transitions, afterstate)
        return mdp

    @staticmethod
    def from_log(log: Any, dead_end: float | None = None) -> "MDP":
        """The model of a log's frequencies, starting where its episodes started. `counts` has the rows behind it.

        A state reached but never left, and not flagged terminated, is refused unless `dead_end` gives its value.
        """
        from ..offline.model import model_of

        return model_of(log, dead_end)

    def to_arrays(self, layout: str = "SAS", *, sparse: bool = False) -> tuple[Any, Floats]:
        """`P` and the mean rewards `R`, shaped (states, actions), with the same values as this model.

        An illegal action stays in place and pays -inf. If an episode can terminate in a state that is not
        already absorbing and worth 0, one such state is added at the end.
        """
        return arrays_of(self._dynamics, self._means.reward, layout, sparse)

    def to_gymnasium(self) -> Any:
        """As a `gymnasium.Env`, whose observations and actions are positions."""
        from ..simulators.environment import SimulatorEnv
        from ..simulators.models import as_simulator

        return SimulatorEnv(as_simulator(self, compiled=False), self.n_states)

    @property
    def states(self) -> NDArray[Any]:
        return self._pairs.states.values

    @property
    def actions(self) -> NDArray[Any]:
        return self._pairs.actions.values

    @property
    def afterstates(self) -> list[Hashable] | None:
        """What `afterstate=` named, in the order of an `Afterstates` run's table."""
        return self._ties and list(self._ties.afterstates)

    @property
    def n_states(self) -> int:
        return len(self._pairs.states)

    @property
    def n_actions(self) -> int:
        return len(self._pairs.actions)

    @property
    def n_outcomes(self) -> int:
        return len(self._transitions.successor)

    @property
    def legal(self) -> Flags:
        return self._pairs.to_grid(np.ones(len(self._pairs), bool), False)

    @property
    def counts(self) -> NDArray[np.int64] | None:
        """For a model from a log, how many rows each state and action has."""
        return None if self._counts is None else checks.read_only(self._pairs.to_grid(self._counts, 0))

    def _where_logged(self, scores: Floats) -> Floats:
        """Scores by pair, with NaN for the action that pays a dead end's value, which the log never tried."""
        return scores if self._counts is None else np.where(self._counts > 0, scores, np.nan)

    @property
    def terminal(self) -> Flags:
        return checks.read_only(self._pairs.terminal)

    @property
    def start(self) -> Floats:
        return checks.read_only(self._start)

    @property
    def time_limit(self) -> int | None:
        return self._time_limit

    def __repr__(self) -> str:
        limit = f", time limit {self.time_limit:,}" if self.time_limit else ""
        return f"MDP({self.n_states:,} states, {self.n_actions:,} actions, {self.n_outcomes:,} outcomes{limit})"

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_derived": {}}

    @property
    def _terminates(self) -> bool:
        """Whether any outcome does."""
        return len(self._dynamics.final_states) > 0

    @functools.cached_property
    def _at_rest(self) -> Flags:
        """The states that are terminal in effect: any action terminates, and pays nothing."""
        first, successor, _, reward, end = self._transitions
        if not self._terminates:
            return self._pairs.terminal
        return reduce_pieces(np.logical_and, (successor == end) & (reward == 0), first[self._pairs.first], True)

    def _live_start(self, start: Floats | None = None) -> Floats:
        """An episode that starts in a terminal state has no step, so none is started there."""
        weights = np.where(self.terminal, 0.0, self.start if start is None else start)
        if not weights.any():
            raise ValueError("start: every starting state is terminal, so there is no step to take")
        live: Floats = weights / weights[weights > 0].sum()
        return live

    def _remember(self, key: Hashable, derive: Callable[[], Derived]) -> Derived:
        """Keeps what another module derives from the model, for as long as the model lives."""
        if key not in self._derived:
            self._derived[key] = derive()
        derived: Derived = self._derived[key]
        return derived


def require_mdp(name: str, value: Any) -> MDP:
    if not isinstance(value, MDP):
        hint = "; MDP.from_gymnasium makes one" if isinstance(value, str) or hasattr(value, "unwrapped") else ""
        raise TypeError(f"{name} must be an MDP, not {value!r}{hint}")
    return value
