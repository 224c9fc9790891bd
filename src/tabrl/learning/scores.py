"""Exact scores of what was learned, under the learner's own objective."""

import numpy as np

from ..backends.structures import Floats
from ..planning.solution import Solution
from ..planning.verbs import evaluate, solve
from ..problems.mdp import MDP
from ..tables.policy import Policy
from .learners import Learner


def optimum(mdp: MDP, learner: Learner, backend: str) -> Solution:
    return mdp._remember((solve, learner.gamma), lambda: solve(mdp, gamma=learner.gamma, backend=backend))


def start_values(mdp: MDP, policies: Policy, learner: Learner, backend: str) -> Floats:
    """The start value of each row of `policies`, and its error bound."""
    known: dict[bytes, tuple[float, float]] = {}
    keys = [choice.tobytes() for choice in policies._choice]
    for run, key in enumerate(keys):
        if key not in known:
            learned = evaluate(mdp, policies[run], gamma=learner.gamma, backend=backend)
            known[key] = learned.start_value, learned.error_bound
    return np.array([known[key] for key in keys]).T


def gaps(best: Solution, values: Floats, bounds: Floats) -> Floats:
    """A difference within the error bounds is 0."""
    with np.errstate(invalid="ignore"):
        return np.where(values >= best.start_value - best.error_bound - bounds, 0.0, best.start_value - values)
