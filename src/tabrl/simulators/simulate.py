"""`simulate`: scoring a policy by roll-outs."""

import functools
import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import checks
from ..backends.arrays import widened
from ..backends.structures import FAULT, OUTSIDE, Floats, Ints
from ..errors import SimulatorError
from ..planning.reach import endless_state
from ..problems.mdp import MDP
from ..tables.aligning import as_policy
from ..tables.spaces import NO_SPACE, StateSpace
from ..tables.vector_policy import TablePolicy, VectorPolicy
from .base import LONGEST_EPISODE, endless
from .follower import Follower
from .live import LONGEST_LIVE_EPISODE, Live, is_env
from .simulator import Simulator

STEPS_A_CALL = 2**16


@dataclass(frozen=True, eq=False)
class Rollouts:
    """The discounted `returns` and the `lengths` of the episodes.

    `average` is the mean reward of a step, and `untried` the share of steps at which a table had no action.
    """

    returns: Floats
    lengths: Ints
    average: float
    untried: float
    seed: int

    @property
    def mean(self) -> float:
        return float(self.returns.mean())

    @functools.cached_property
    def interval(self) -> tuple[float, float]:
        """Student's, for the mean return, at 95%."""
        from scipy.special import stdtrit

        if (count := len(self.returns)) < 2:
            return -math.inf, math.inf
        reach = float(stdtrit(count - 1, 0.975) * self.returns.std(ddof=1) / math.sqrt(count))
        return self.mean - reach, self.mean + reach

    def __repr__(self) -> str:
        untried = f", {self.untried:.2%} of steps in untried states" if self.untried else ""
        reach = self.interval[1] - self.mean
        return f"Rollouts({len(self.returns):,} episodes, mean return {self.mean:.6g} +- {reach:.2g}{untried})"


def simulate(
    problem: Any,
    policy: Any,
    *,
    gamma: float,
    episodes: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    fallback: Any = None,
) -> Rollouts:
    """Follows `policy` on a simulator, a model or a live environment, for some `episodes` or `steps`.

    Episode i's random numbers depend on `(seed, i)` alone, so policies that share a seed meet like chances.
    With `steps`, the episode under way at the end is left out of `returns`, unless it is the only one.

    Args:
        policy: A `Policy`, a function of the state, a `{state: action}`, an array, one action, or "uniform".
        fallback: An action or a function, for the states in which a learned policy tried nothing. By default,
            the first legal action.
    """
    gamma, seed = checks.number("gamma", gamma, 0, 1), checks.seed_or_drawn(seed)
    amount, unit = checks.budget(steps, episodes, 1)
    most = (amount, math.inf) if unit == "episode" else (math.inf, amount)
    checks.afford(f"{amount:,} episodes", 48 * amount * (unit == "episode"))
    idle = 0.0
    if isinstance(problem, MDP):
        idle = float(problem.start[problem.terminal].sum())
    problem, policy = prepared(problem, policy, fallback, unit)
    play: Any = roll if isinstance(problem, Simulator) else _on_live
    returns, totals, lengths, ended, untried = play(problem, policy, fallback, gamma, seed, *most)
    taken, average = int(lengths.sum()), float(totals.sum() / lengths.sum())
    returns, lengths = returns[: max(ended, 1)].copy(), lengths[: max(ended, 1)].copy()
    if idle:  # the episodes that start in a terminal state
        empty = np.random.default_rng(seed).random(len(returns)) < idle
        returns[empty] = lengths[empty] = 0
    return Rollouts(returns, lengths, average, untried / taken, seed)


def as_live(problem: Any) -> Live:
    if isinstance(problem, Simulator | MDP):
        return Live(problem.to_gymnasium(), action_mask=isinstance(problem, MDP) or problem._masked)
    if not (isinstance(problem, Live) or is_env(problem)):
        raise TypeError(f"problem must be a Simulator, an MDP or a Gymnasium environment, not {problem!r}")
    return problem if isinstance(problem, Live) else Live(problem)


def prepared(problem: Any, policy: Any, fallback: Any, unit: str) -> tuple[Simulator | Live, Any]:
    """A simulator if the policy can be compiled, and else a live environment."""
    if isinstance(problem, MDP):
        return _from_model(problem, policy, fallback, unit)
    compiles = not isinstance(policy, VectorPolicy) or isinstance(policy, TablePolicy) or hasattr(policy, "_guide")
    return problem if isinstance(problem, Simulator) and compiles else as_live(problem), policy


def _from_model(mdp: MDP, policy: Any, fallback: Any, unit: str) -> tuple[Simulator, TablePolicy]:
    from .models import as_simulator

    pairs, states = mdp._pairs, mdp.states[~mdp.terminal].tolist()
    if fallback is not None:
        raise ValueError("fallback is for simulators and live environments; on a model a policy covers every state")
    if callable(policy):
        policy = {state: policy(state) for state in states}
    elif isinstance(policy, int | np.integer | str) and policy != "uniform":
        policy = dict.fromkeys(states, policy)
    policy = as_policy(pairs, policy)
    if unit == "episode" and mdp.time_limit is None and (state := endless_state(mdp, policy, False)) is not None:
        raise ValueError(f"under this policy an episode that comes to state {state!r} cannot end: give steps=")
    simulator = mdp._remember(as_simulator, lambda: as_simulator(mdp, compiled=True))
    chances = pairs.to_grid(policy.weights(), 0.0)
    return simulator, TablePolicy(
        StateSpace.box((mdp.n_states,)), simulator._actions, chances, None, policy._stochastic
    )


def roll(
    simulator: Simulator,
    policy: Any,
    fallback: Any,
    gamma: float,
    seed: int,
    episodes: float,
    steps: float,
    trail: Any = None,
) -> tuple[Floats, Floats, Ints, int, int]:
    """The returns, totals and lengths, the episodes ended and the steps untried. A `Trail` takes every step."""
    from .guides import guide_for
    from .rollouts import Episodes, Trail, roll_out

    engine, guide, space = simulator._engine, guide_for(simulator, policy, fallback), simulator._space
    scene, sights = engine.lane()
    simulation = engine.lower(guide, scene, sights, simulator.time_limit)
    box = space.lower() if space.shape else NO_SPACE
    kept = Episodes(np.zeros(1), np.zeros(1), np.zeros(1, np.int64), np.zeros(1, np.int64), np.ones(1))
    trail = trail or Trail(np.zeros((0, 2, 0), np.int64), np.zeros(0, np.int64), np.zeros(0), np.zeros(0, np.int64))
    steps_a_call = STEPS_A_CALL if engine.compiled else 2**10
    while steps and (ended := int(kept.ended[0])) < episodes:
        if ended == len(kept.lengths):
            room = int(min(4 * ended, episodes))
            checks.afford(f"the returns of {room:,} episodes", 24 * room)
            kept = kept._replace(**{name: widened(getattr(kept, name), room) for name in kept._fields[:3]})
        elif steps == math.inf and not simulator.time_limit and kept.lengths[ended] >= LONGEST_EPISODE:
            raise endless()
        call = simulation, box, kept, trail, gamma, np.uint64(seed), len(kept.lengths), int(min(steps, steps_a_call))
        status = engine.guarded(roll_out)(*call)
        if status == FAULT:
            raise engine.fault(guide, scene, sights)
        if status == OUTSIDE:
            raise SimulatorError(f"the simulator came to {space.outside(sights[0, : space.size])}")
        steps, trail = steps - status, Trail._make(array[status:] for array in trail)
    return kept.returns, kept.totals, kept.lengths, int(kept.ended[0]), int(scene["untried"][0])


def _on_live(
    live: Live, policy: Any, fallback: Any, gamma: float, seed: int, episodes: float, steps: float
) -> tuple[Floats, Floats, Ints, int, int]:
    follow, rows, ended = Follower(live, policy, fallback, np.random.default_rng(seed).random), [[0.0, 0.0, 0]], 0
    for step in itertools.islice(live._steps(follow, seed), None if steps == math.inf else int(steps)):
        value, total, length = rows[-1]
        rows[-1] = [value + gamma**length * step.reward, total + step.reward, length + 1]
        if step.over:
            rows.append([0.0, 0.0, 0])
            if (ended := ended + 1) == episodes:
                break
        elif steps == math.inf and length >= LONGEST_LIVE_EPISODE:
            raise endless(LONGEST_LIVE_EPISODE)
    returns, totals, lengths = map(np.array, zip(*rows, strict=True))
    return returns, totals, lengths, ended, follow.untried
