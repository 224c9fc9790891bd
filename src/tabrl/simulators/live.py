"""A Gymnasium environment, to be stepped live."""

import bisect
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import checks
from ..problems.toy_text import make
from ..tables.spaces import MAX_SIZE, StateSpace, flattened
from .base import MAX_ACTIONS, VectorProblem

MOST_DENSE = 2**24  # cells; the table of a larger space is hashed
LONGEST_LIVE_EPISODE = 10**6  # under a budget of episodes
UNBOUNDED = 1e30  # some environments give the largest float32 for no bound


def is_env(value: Any) -> bool:
    return hasattr(value, "observation_space") and hasattr(value, "step")


def _ranges(space: Any) -> list[tuple[Any, Any]]:
    """The least and the greatest value of each number in an observation: floats only for a continuous one."""
    from gymnasium import spaces

    if isinstance(space, spaces.Tuple):
        return [bounds for part in space for bounds in _ranges(part)]
    if isinstance(space, spaces.Discrete):
        return [(int(space.start), int(space.start + space.n - 1))]
    if isinstance(space, spaces.MultiDiscrete):
        return list(zip(flattened(space.start), flattened(space.start + space.nvec - 1), strict=True))
    if isinstance(space, spaces.MultiBinary):
        return [(0, 1)] * math.prod(space.shape)
    if isinstance(space, spaces.Box):
        return list(zip(flattened(space.low), flattened(space.high), strict=True))
    raise ValueError(f"observations must be Discrete, MultiDiscrete, MultiBinary, Box or a Tuple of them, not {space}")


def _edges(bins: Any, ranges: list[tuple[Any, Any]], low: Any, high: Any) -> tuple[tuple[float, ...], ...]:
    given: dict[str, Any] = {"bins": bins, "low": low, "high": high}
    for name, value in given.items():
        given[name] = value if isinstance(value, Sequence) or np.ndim(value) else [value] * len(ranges)
        if len(given[name]) != len(ranges):
            raise ValueError(f"{name} has {len(value)} entries, but an observation has {len(ranges)} numbers")
    every = []
    for k, (bounds, count, *chosen) in enumerate(zip(ranges, *given.values(), strict=True)):
        if np.ndim(count):
            edges = checks.finite(f"bins[{k}]", count)
        else:
            first, last = (
                own if value is None else checks.number("low and high", value)
                for own, value in zip(bounds, chosen, strict=True)
            )
            if not -UNBOUNDED < first < last < UNBOUNDED:
                raise ValueError(
                    f"number {k} of an observation runs from {first} to {last}: give low= and high= to bin it"
                )
            edges = np.linspace(first, last, checks.integer("bins", count, 1, 10**6) + 1)[1:-1]
        if edges.ndim != 1 or (np.diff(edges) <= 0).any():
            raise ValueError(f"bins[{k}] must be a count, or edges in rising order, not {count!r}")
        every.append(tuple(edges.tolist()))
    return tuple(every)


class Step(NamedTuple):
    """States are lists of numbers. A mask is None where every action is legal."""

    state: list[Any]
    action: int
    reward: float
    next_state: list[Any]
    terminated: bool
    over: bool
    legal: Any
    next_legal: Any


class Live(VectorProblem):
    """An environment, or its id, with how to read it. `train` takes a bare environment as `Live(env)`.

    Args:
        bins: For a `Box`: how many equal bins, for all its numbers or for each; or for each, the edges between
            its bins. Values beyond the ends fall in the outer bins.
        low, high: The span of equal bins, where the space's own does not serve.
        action_mask: Whether `info["action_mask"]` says which actions are legal.
    """

    def __init__(
        self, env: Any, *, bins: Any = None, low: Any = None, high: Any = None, action_mask: bool = False
    ) -> None:
        from gymnasium import spaces

        self.env = env = make(env) if isinstance(env, str) else env
        if not is_env(env) or hasattr(env, "num_envs"):
            raise TypeError(f"env must be a single Gymnasium environment, or its id, not {env!r}")
        if not isinstance(actions := env.action_space, spaces.Discrete):
            raise ValueError(f"actions must be Discrete, not {actions}")
        ranges = _ranges(env.observation_space)
        size = checks.integer("the length of an observation", len(ranges), 1, MAX_SIZE)
        if bins is None and not (low is None and high is None):
            raise ValueError("low and high are the span of the bins, so they need bins=")
        edges = None if bins is None else _edges(bins, ranges, low, high)
        if edges:
            ranges = [(0, len(between)) for between in edges]
        floats = any(isinstance(least, float) for least, _ in ranges)
        shape = () if floats else tuple(int(most) - int(least) + 1 for least, most in ranges)
        if shape and math.prod(shape) * int(actions.n) <= MOST_DENSE:
            origin = tuple(int(least) for least, _ in ranges)
            space = StateSpace(size, False, shape, origin if any(origin) else None, edges)
        else:
            space = StateSpace(size, floats, edges=edges)
        count = checks.integer("the number of actions", actions.n, 1, MAX_ACTIONS)
        super().__init__(space, count, checks.flag("action_mask", action_mask), int(actions.start))

    def _reader(self) -> Callable[[Any], Any]:
        """From an observation to its numbers, by the quickest way that its space allows."""
        from gymnasium import spaces

        space, edges = self.env.observation_space, self._space.edges
        read: Callable[[Any], Any] = flattened
        if isinstance(space, spaces.Discrete):
            read = lambda observation: (observation,)  # noqa: E731
        elif isinstance(space, spaces.Tuple):
            read = tuple if all(isinstance(part, spaces.Discrete) for part in space) else flattened
        elif len(space.shape) == 1:
            read = lambda observation: observation.tolist() if type(observation) is np.ndarray else observation  # noqa: E731
        if not edges:
            return read

        def binned(observation: Any) -> Any:
            numbers = read(observation)
            return (
                map(bisect.bisect, edges, numbers) if len(numbers) == len(edges) and math.isfinite(sum(numbers)) else ()
            )

        return binned

    def _mask(self, info: dict[str, Any]) -> Any:
        mask = info.get("action_mask")
        if mask is None or len(mask) != len(self._actions.values):
            raise ValueError(f"action_mask=True needs {self.n_actions} flags in info['action_mask'], not {mask!r}")
        return mask

    def _steps(self, choose: Callable[[Any, Any], int], seed: int) -> Iterator[Step]:
        """Steps without end, by `choose(observation, mask)`. Each episode is seeded by its number."""
        for episode in itertools.count():
            (observation, info), over = self.env.reset(seed=checks.derived_seed(seed, episode)), False
            legal = np.array(self._mask(info), bool) if self._masked else None
            while not over:
                state, action = flattened(observation), choose(observation, legal)
                observation, reward, terminated, truncated, info = self.env.step(action)
                next_legal = np.array(self._mask(info), bool) if self._masked and not terminated else legal
                terminated = bool(terminated or (next_legal is not None and not next_legal.any()))
                reward, over = checks.number(f"the reward at {state}", reward), terminated or bool(truncated)
                yield Step(state, action, reward, flattened(observation), terminated, over, legal, next_legal)
                legal = next_legal
