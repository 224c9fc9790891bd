"""`collect`: a log drawn from any problem."""

import itertools
import math
from typing import Any

import numpy as np

from .. import checks
from ..problems.mdp import MDP
from ..simulators.follower import Follower
from ..simulators.live import Live
from ..simulators.policies import is_uniform
from ..simulators.simulate import prepared, roll
from ..simulators.simulator import Simulator
from .log import Log


def collect(problem: Any, policy: Any = "uniform", *, steps: int, seed: int | None = None) -> Log:
    """The first `steps` transitions under `policy`, in any form that `simulate` takes.

    The log has propensities if the problem is a model or the policy is "uniform".
    """
    steps, seed = checks.integer("steps", steps, 1), checks.seed_or_drawn(seed)
    stepped, followed = prepared(problem, policy, None, "step")
    checks.afford(
        f"a log of {steps:,} steps", 32 * steps * (stepped.state_size + stepped.n_actions * stepped._masked + 2)
    )
    draw: Any = _from_simulator if isinstance(stepped, Simulator) else _from_live
    columns, over = draw(stepped, followed, steps, seed)
    columns["episode"], states, actions = np.append(0, np.cumsum(over[:-1])), None, stepped._actions
    if isinstance(problem, MDP):
        states, actions = problem._pairs.states, problem._pairs.actions
        columns["propensity"] = followed._scores[columns["state"][:, 0], columns["action"]]
        columns |= {name: states.values[columns[name][:, 0]] for name in ("state", "next_state")}
        columns["action"] = actions.values[columns["action"]]
    elif is_uniform(policy):
        columns["propensity"] = 1 / (columns["legal"].sum(axis=1) if stepped._masked else np.full(steps, len(actions)))
    log = Log(**columns)
    log._labels = states, actions
    log._box = stepped._box
    return log


def _from_simulator(simulator: Simulator, policy: Any, steps: int, seed: int) -> tuple[dict[str, Any], Any]:
    from ..simulators.rollouts import Trail

    sights, size = np.zeros((steps, 2, simulator._engine.stride), np.int64), simulator.state_size
    trail = Trail(sights, np.zeros(steps, np.int64), np.zeros(steps), np.zeros(steps, np.int64))
    roll(simulator, policy, None, 1.0, seed, math.inf, steps, trail)
    states, flags = simulator._space.numbers(sights[..., :size]), sights[..., size : size + simulator.n_actions] != 0
    columns = {"state": states[:, 0], "action": trail.actions, "reward": trail.rewards, "next_state": states[:, 1]}
    masks = {"legal": flags[:, 0], "next_legal": flags[:, 1]} if simulator._masked else {}
    return columns | masks | {"terminated": trail.endings % 2}, trail.endings > 1


def _from_live(live: Live, policy: Any, steps: int, seed: int) -> tuple[dict[str, Any], Any]:
    taken = list(
        itertools.islice(live._steps(Follower(live, policy, None, np.random.default_rng(seed).random), seed), steps)
    )
    columns = {
        name: np.array(column)
        for name, column in zip(taken[0]._fields, zip(*taken, strict=True), strict=True)
        if column[0] is not None
    }
    return columns, columns.pop("over")
