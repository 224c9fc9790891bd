"""Semi-gradient TD with a regressor that can learn a little at a time."""

import itertools
from typing import Any

import numpy as np

from .. import checks
from ..problems.mdp import MDP
from ..simulators.follower import Follower
from ..simulators.live import Step
from ..simulators.simulate import as_live, prepared
from ..tables.spaces import flattened
from .inputs import Inputs
from .regression import Fit, horizon_of


def semi_gradient_td(
    problem: Any,
    regressor: Any,
    *,
    gamma: float,
    steps: int,
    policy: Any = None,
    epsilon: float | None = None,
    batch: int = 32,
    features: Any = None,
    seed: int | None = None,
) -> Fit:
    """Steps `problem` in Python, and after each `batch` of steps calls `partial_fit` on their TD targets.

    With `policy` it predicts that policy's values. Without, it is Q-learning, with an `epsilon` of 0.1 by default.
    """
    if policy is not None and epsilon is not None:
        raise ValueError("with policy=, it follows that policy; it takes no epsilon=")
    gamma = checks.number("gamma", gamma, 0, 1)
    steps = checks.integer("steps", steps, 1)
    batch = checks.integer("batch", batch, 1)
    epsilon, seed = checks.number("epsilon", 0.1 if epsilon is None else epsilon, 0, 1), checks.seed_or_drawn(seed)
    live, rng, listed = as_live(problem), np.random.default_rng(seed), isinstance(problem, MDP)
    inputs = Inputs(problem._pairs.states if listed else None, live.state_size, features, box=live._box)
    actions = problem._pairs.actions if listed else live._actions
    fit = Fit(inputs, actions if policy is None else None, regressor, "partial_fit", seed)
    fit._allowed = problem.legal if listed else None

    def scores(states: Any, legal: Any) -> Any:
        untried_as_0 = np.nan_to_num(fit._scores(inputs(np.ravel(states) if listed else np.array(states))))
        return untried_as_0 if legal[0] is None or policy is not None else np.where(legal, untried_as_0, -np.inf)

    def explore(observation: Any, legal: Any) -> int:
        choices = np.ones(live.n_actions, bool) if legal is None else legal
        if rng.random() >= epsilon:
            choices = (row := scores([flattened(observation)], [legal])[0]) == row.max()
        return int(rng.choice(live._actions.values[choices]))

    followed = prepared(problem, policy, None, "step")[1] if listed and policy is not None else policy
    stream = itertools.islice(
        live._steps(explore if policy is None else Follower(live, followed, None, rng.random), seed), steps
    )
    largest, taken = 0.0, 0
    while gathered := list(itertools.islice(stream, batch)):
        columns: Any = Step._make(zip(*gathered, strict=True))
        after = [step.state if step.terminated else step.next_state for step in gathered]
        targets = columns.reward + gamma * np.where(
            columns.terminated, 0.0, scores(after, columns.next_legal).max(axis=1)
        )
        largest, taken = max(largest, np.abs(columns.reward).max()), taken + len(gathered)
        fit._check(targets, largest, horizon_of(gamma, taken))
        positions = (np.array(columns.action) - live._actions.values[0]) * (policy is None)
        fit._learn(
            inputs(np.ravel(columns.state) if listed else np.array(columns.state)), positions, targets, "partial_fit"
        )
    return fit
