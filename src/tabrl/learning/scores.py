"""Exact scores of what was learned."""

import numpy as np

from ..backends.structures import Floats
from ..planning.verbs import evaluate, solve
from ..problems.mdp import MDP
from ..tables.policy import Policy
from .learners import Learner


def optimality_gaps(mdp: MDP, policies: Policy, learner: Learner, backend: str) -> Floats:
    """One for each row of `policies`. A difference within the error bounds is 0."""
    gamma = learner.gamma
    best = mdp._remember((solve, gamma), lambda: solve(mdp, gamma=gamma, backend=backend))
    _, examples, kinds = np.unique(
        [hash(choice.tobytes()) for choice in policies._choice], return_index=True, return_inverse=True
    )
    gaps = np.zeros(len(examples))
    for kind, run in enumerate(examples):
        learned = evaluate(mdp, policies[run], gamma=gamma, backend=backend)
        if learned.start_value < best.start_value - best.error_bound - learned.error_bound:
            gaps[kind] = best.start_value - learned.start_value
    return gaps[kinds]
