"""A bandit learner for live decisions."""

import threading
from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import backends, checks
from ..backends.arrays import copied, seeded_stream
from ..backends.crew import blocks
from ..backends.structures import (
    BETA_THOMPSON,
    GAUSSIAN_THOMPSON,
    GRADIENT,
    LIN_UCB,
    LINEAR_THOMPSON,
    Batch,
    Floats,
    Ints,
)
from ..keeping import Saveable
from ..offline.log import Log, require_log
from ..tables.labels import Label, Labels, as_label, encode
from . import memory
from .learners import LARGEST, Learner, refuse_for_beta, require_learner
from .problems import bounded

SAMPLED = BETA_THOMPSON, GAUSSIAN_THOMPSON, LINEAR_THOMPSON
MAX_BATCH = 10**7
NUMBERS = float, int
FLOAT64 = np.dtype(float)


class Decision(NamedTuple):
    """What to log. `probability` is the chance that `arm` had; for Thompson sampling, None unless estimated."""

    arm: Label
    probability: float | None
    context: tuple[float, ...] | None


def _labels(name: str, given: Any) -> list[Label]:
    """A set is sorted, since its own order changes from one process to the next."""
    if isinstance(given, str | Mapping) or hasattr(given, "columns") or not isinstance(given, Iterable):
        raise TypeError(f"{name} must be a list of labels, not a {type(given).__name__}")
    items = list(given)
    if name == "offered" and any(isinstance(item, bool | np.bool_) for item in items):
        raise ValueError("offered must list the labels of arms, not a mask")
    labels = [as_label(name, item) for item in items]
    return Labels.of(labels).values.tolist() if isinstance(given, Set) else labels


class Agent(Saveable):
    """Chooses among `arms`, a count or some labels, and learns from rewards that may come in any order.

    Any thread may call it. A call that is refused changes nothing. A linear learner takes the number of
    features from `features`, or else from its first context.
    """

    def __init__(
        self,
        learner: Learner,
        arms: int | Iterable[Any],
        *,
        seed: int | None = None,
        features: int | None = None,
        backend: str | None = None,
    ) -> None:
        self._learner, self.seed = require_learner(learner), checks.seed_or_drawn(seed)
        self.backend = backends.choose(backend).name
        counted = not isinstance(arms, Iterable) or getattr(arms, "ndim", 1) == 0
        self._labels = _labels(
            "arms", range(checks.integer("arms", np.asarray(arms).item(), 1, memory.MAX_ARMS)) if counted else arms
        )
        self._names: list[Any] | None = None  # of the features, if a context came with them
        self._positions = {label: position for position, label in enumerate(self._labels)}
        if not self._labels or len(self._positions) < len(self._labels):
            raise ValueError(f"arms must be one or more labels, each given once, not {self._labels!r:.200}")
        self._linear = learner._kind >= LIN_UCB
        if features is not None and not self._linear:
            raise ValueError(f"features is for the linear learners, and {type(learner).__name__} reads no context")
        self._low, self._high = (0.0, 1.0) if learner._kind == BETA_THOMPSON else (-LARGEST, LARGEST)
        self._lock = threading.Lock()
        self._allocate(features)

    @classmethod
    def from_log(cls, learner: Learner, log: Log, *, seed: int | None = None, backend: str | None = None) -> Self:
        """An agent that has learned from a log of one-step decisions. Its arms are those that the log tried.

        A linear learner takes the log's states as its contexts; any other pools them.
        """
        if not require_log(log)._one_step:
            raise ValueError(f"a bandit takes one-step decisions, but {log} has episodes that go on; train on it")
        if require_learner(learner)._kind == GRADIENT:
            raise ValueError("Gradient cannot start from a log: its update holds only for its own choices")
        agent = cls(learner, encode(log.action)[0].values.tolist(), seed=seed, backend=backend)
        contexts = log.state.tolist() if agent._linear and log.state.dtype == object else log.state
        if agent._linear and np.ndim(contexts[0]) != 1:
            raise ValueError(f"{type(learner).__name__} needs contexts: give the log a row of numbers for each state")
        agent.update_many(log.action, log.reward, contexts if agent._linear else None)
        return agent

    def _allocate(self, features: int | None) -> None:
        self._arrays = memory.allocate(self.learner, 1, len(self._labels), 1 if features is None else features)
        self._features = features and int(features)
        self._arrays["minds"]["random"] = seeded_stream(backends.choose(self.backend).kernels, self.seed)
        self._bind()

    def _bind(self) -> None:
        """Single calls go through kernels already bound to small buffers, which costs a tenth as much."""
        self._kernels = backends.choose(self.backend).kernels
        self._context, self._offered = np.zeros(self._features or 0), np.zeros(len(self._labels) + 1, np.int64)
        self._state = self.learner._strategy(), memory.arms_of(self._arrays, self._features or 1)
        one = Batch(self._offered, self._context, 0, np.zeros(1, np.int64), np.zeros(1), 1)
        self._arm, self._count = one.arms.data, self._offered.data
        self._number: Any = one.numbers.data
        self._choose = self._kernels.bind_choose_arms(*self._state, one)
        self._credit = self._kernels.bind_credit_arms(*self._state, one)

    def __getstate__(self) -> dict[str, Any]:
        kept = "_learner", "_names", "seed", "backend", "_linear", "_low", "_high", "_features"
        with self._lock:
            own = {
                "_labels": self._labels.copy(),
                "_positions": self._positions.copy(),
                "_arrays": copied(self._arrays),
            }
            return {name: getattr(self, name) for name in kept} | own

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _lock=threading.Lock())
        self._bind()

    def __repr__(self) -> str:
        return f"Agent({self.learner}, {len(self._labels):,} arms, {self._arrays['minds']['steps'][0]:,} rewards)"

    def _position(self, name: str, arm: Any) -> int:
        if isinstance(arm, list | tuple) and len(arm) == 3 and (arm[1] is None or isinstance(arm[1], float)):
            raise ValueError(
                f"{name}: if {arm!r:.200} is a decision, rebuild it with Decision(*row), and mix it with no plain arms"
            )
        if (position := self._positions.get(as_label(name, arm))) is None:
            raise ValueError(f"{name}: there is no {arm!r} among {self._labels!r:.200}; add_arm adds one")
        return position

    def _contexts(self, name: str, given: Any, leading: tuple[int, ...]) -> Floats:
        """Checks contexts, last of all the arguments, since the first ones seen fix the number of features."""
        if (given is None) == self._linear:
            verb = "needs a" if self._linear else "reads no"
            raise ValueError(f"{name}: {type(self.learner).__name__} {verb} context")
        if given is None:
            return np.zeros(0)
        array = bounded(name, given)
        shape = (*leading, self._features or (array.shape[-1] if array.ndim > len(leading) else "features"))
        if array.shape != shape:
            raise ValueError(f"{name} must be shaped {shape}, not {array.shape}")
        if hasattr(given, "axes"):  # pandas
            names = list(given.axes[-1])
            if self._names not in (None, names):
                raise ValueError(f"{name} has the features {names}, but earlier ones had {self._names}")
            self._names = names
        if self._features is None:
            self._allocate(array.shape[-1])
        return array.reshape(-1)

    def _load(self, context: Any) -> None:
        buffer = self._context
        if (
            type(context) is np.ndarray
            and context.dtype is FLOAT64
            and context.shape == buffer.shape
            and self._features
        ):
            buffer[:] = context
            if sum(map(abs, buffer.tolist())) <= LARGEST:
                return
        checked = self._contexts("context", context, ())
        self._context[:] = checked

    def _offer(self, offered: Iterable[Any] | None) -> list[int]:
        """Called before taking the lock, since a generator of arms may itself read the agent."""
        if offered is None:
            return []
        if self.learner._kind == GRADIENT:
            raise ValueError("Gradient takes no offered=: its update is the gradient of a choice among all the arms")
        labels = _labels("offered", offered)
        positions = sorted({self._position("offered", label) for label in labels})
        if not 0 < len(positions) == len(labels):
            raise ValueError(f"offered must list one or more arms, each once, not {labels!r:.200}")
        return positions

    def _prepare(self, context: Any, positions: list[int]) -> None:
        if context is not None or self._linear:
            self._load(context)
        self._count[0] = len(positions)
        if positions:
            self._offered[1 : len(positions) + 1] = positions

    def choose(self, context: ArrayLike | None = None, offered: Iterable[Any] | None = None) -> Any:
        """An arm's label, from among those `offered` if they are given."""
        positions = None if offered is None else self._offer(offered)
        with self._lock:
            if context is None and positions is None and not self._linear:
                self._count[0] = 0
            else:
                self._prepare(context, positions or [])
            return self._labels[self._choose()]

    def decide(
        self, context: ArrayLike | None = None, offered: Iterable[Any] | None = None, *, samples: int = 0
    ) -> Decision:
        """`choose`, with what is needed to evaluate the choice later.

        Thompson sampling's probability has no formula; it is estimated from `samples` more draws, if any.
        """
        samples = samples and checks.integer("samples", samples, 0, MAX_BATCH)
        positions = self._offer(offered)
        with self._lock:
            self._prepare(context, positions)
            arm = self._choose()
            chance: float | None = self._number[0]
            if self.learner._kind in SAMPLED:
                chance = self._share_of(arm, samples) if samples else None
            return Decision(self._labels[arm], chance, tuple(self._context.tolist()) if self._linear else None)

    def _share_of(self, arm: int, samples: int) -> float:
        """The choice itself counts as a draw, so the share is never 0. The agent's own stream is put back."""
        minds = self._arrays["minds"]
        before = minds.copy()
        try:
            minds["random"]["counter"] += np.uint64(2**63)
            return float(np.count_nonzero(self._choose_batch(self._context, 0, samples) == arm) + 1) / (samples + 1)
        finally:
            minds[:] = before

    def _choose_batch(self, contexts: Floats, stride: int, count: int) -> Ints:
        """In short calls, so that Ctrl-C is seen."""
        arms, chances = np.zeros(count, np.int64), np.zeros(count)
        for first, last in blocks(count, memory.pulls_per_call(len(self._labels), self._features or 0)):
            batch = Batch(
                self._offered, contexts[first * stride :], stride, arms[first:], chances[first:], last - first
            )
            self._kernels.choose_arms(*self._state, batch)
        return arms

    def choose_many(
        self, count: int | None = None, contexts: ArrayLike | None = None, offered: Iterable[Any] | None = None
    ) -> list[Any]:
        """`count` choices, or one for each row of `contexts`, with nothing learned in between."""
        if count is None:
            if contexts is None:
                raise ValueError("give a count or, for a linear learner, contexts")
            count = len(np.atleast_1d(checks.numeric("contexts", contexts)))
        count = checks.integer("count", count, 0, MAX_BATCH)
        positions = self._offer(offered)
        with self._lock:
            rows = self._contexts("contexts", contexts, (count,))
            self._offered[: len(positions) + 1] = len(positions), *positions
            return list(map(self._labels.__getitem__, self._choose_batch(rows, self._features or 0, count).tolist()))

    def _checked_reward(self, reward: Any) -> float:
        """Returns the reward as a float, if nothing is wrong with it but its type."""
        other = not isinstance(reward, NUMBERS) and hasattr(reward, "__float__") and np.ndim(reward) == 0
        number = checks.number("reward", float(reward) if other else reward, -LARGEST, LARGEST)
        if not self._low <= number <= self._high:
            raise refuse_for_beta(f"reward is {reward}")
        return number

    def update(self, arm: Any, reward: float, context: ArrayLike | None = None) -> None:
        """Learns from the reward of an arm or of a `Decision`, however long ago it was chosen."""
        if type(arm) is Decision:
            if context is not None:
                raise ValueError("a Decision carries its own context; give no other")
            arm, _, context = arm
        if not isinstance(reward, NUMBERS) or not self._low <= reward <= self._high:
            reward = self._checked_reward(reward)
        with self._lock:
            position = self._positions.get(arm) if type(arm) is int or type(arm) is str else None
            if position is None:
                position = self._position("arm", arm)
            if context is not None or self._linear:
                self._load(context)
            self._arm[0], self._number[0] = position, reward
            self._credit()

    def update_many(self, arms: Iterable[Any], rewards: ArrayLike, contexts: ArrayLike | None = None) -> None:
        """`update` for each of some arms or decisions, in order. All are made, or none."""
        if isinstance(arms, str) or not isinstance(arms, Iterable):
            raise TypeError(f"arms must be a list of labels or decisions, not {arms!r}")
        items = arms.tolist() if isinstance(arms, np.ndarray) else list(arms)
        if items and all(type(item) is Decision for item in items):
            if contexts is not None:
                raise ValueError("decisions carry their own contexts; give no others")
            items, contexts = [item.arm for item in items], [item.context for item in items] if self._linear else None
        named = list(rewards.axes[0]) if hasattr(rewards, "axes") else items
        if named != items and all(isinstance(label, str) and label in self._positions for label in named):
            raise ValueError("rewards is indexed by arm, in another order than arms; give them in one order")
        paid = bounded("rewards", rewards)
        if paid.shape != (len(items),):
            raise ValueError(f"rewards must be shaped ({len(items)},), one for each of arms, not {paid.shape}")
        if (wrong := (paid < self._low) | (paid > self._high)).any():
            raise refuse_for_beta(f"rewards{checks.place(wrong)} is {paid[wrong][0]}")
        if not items:
            return
        with self._lock:
            try:
                positions: Ints = np.fromiter(map(self._positions.__getitem__, items), np.int64, len(items))
            except (KeyError, TypeError):
                positions = np.array([self._position(f"arms[{row}]", arm) for row, arm in enumerate(items)], np.int64)
            rows = self._contexts("contexts", contexts, (len(items),))
            self._kernels.credit_arms(
                *self._state, Batch(self._offered, rows, self._features or 0, positions, paid, len(items))
            )

    def add_arm(self, arm: Any) -> None:
        """Adds an arm that has not been tried. A `Gradient` learner gives it the mean preference."""
        label = as_label("arm", arm)
        with self._lock:
            if label in self._positions:
                raise ValueError(f"arm {label!r} is there already")
            new = memory.allocate(self.learner, 1, 1, self._features or 1)
            if self.learner._kind == GRADIENT:
                new["values"][:] = self._arrays["values"].mean()
            self._arrays |= {name: np.concatenate([self._arrays[name], new[name]], axis=1) for name in memory.BY_ARM}
            self._arrays["minds"]["ranked"] = 0
            self._positions[label] = len(self._labels)
            self._labels.append(label)
            self._bind()

    @property
    def learner(self) -> Learner:
        return self._learner

    @property
    def arms(self) -> list[Any]:
        """The labels, in the order given, which is that of the arrays below."""
        return self._labels.copy()

    @property
    def pulls(self) -> Ints:
        """The rewards that each arm has had."""
        with self._lock:
            return np.array(self._arrays["pulls"][0])

    @property
    def estimates(self) -> Floats:
        """Of each arm's mean reward; NaN where the learner has none."""
        with self._lock:
            return np.array(memory.estimates(self.learner, self._arrays)[0])

    @property
    def weights(self) -> Floats | None:
        """A linear learner's, by arm and feature."""
        with self._lock:
            found = memory.weights(self._arrays) if self._features else None
        return None if found is None else np.array(found[0])
