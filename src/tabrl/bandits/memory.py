"""What a bandit learner keeps of each arm, in arrays whose first two axes are runs and arms."""

import math

import numpy as np

from .. import checks
from ..backends.arrays import Arrays
from ..backends.structures import (
    ACTION_VALUE,
    BETA_THOMPSON,
    COMMIT,
    GAUSSIAN_THOMPSON,
    GRADIENT,
    LIN_UCB,
    MIND,
    UCB,
    UNTRIED,
    Arms,
    Floats,
)
from ..learning.training import FIRST_CALL_CELLS
from .learners import Learner

MAX_ARMS = 10**7
MAX_FEATURES = 4096
BY_ARM = "pulls", "totals", "values", "spreads", "other_spreads", "models"


def allocate(learner: Learner, runs: int, arms: int, features: int) -> Arrays:
    strategy = learner._strategy()
    n = checks.integer("the number of features", features, 1, MAX_FEATURES) if strategy.kind >= LIN_UCB else 0
    checks.afford(f"{runs:,} run(s) of {arms:,} arms", runs * (8 * arms * (9 + (n + 2) * n) + 40 * features + 512))
    arrays: Arrays = {name: np.zeros((runs, arms), np.int64 if name == "pulls" else float) for name in BY_ARM}
    owed = {COMMIT: strategy.scale, UCB: 1, GAUSSIAN_THOMPSON: 1}.get(strategy.kind, 0)
    arrays["values"] += getattr(learner, "initial", owed * UNTRIED)
    if strategy.kind == BETA_THOMPSON:
        arrays["spreads"][:] = arrays["other_spreads"][:] = 1 / math.sqrt(6)  # for a shape of 1
    arrays["models"] = np.tile(np.vstack([np.eye(n), np.zeros(n), np.ones(n)]), (runs, arms, 1, 1))
    arrays["minds"] = np.zeros(runs, MIND)
    arrays["minds"]["alpha"], arrays["minds"]["exploration"] = strategy.alpha.start, strategy.explorer.rate.start
    return arrays


def arms_of(arrays: Arrays, features: int) -> Arms:
    """`features` is the length of a context, whether or not the learner reads it."""
    runs, arms, _, modelled = arrays["models"].shape
    room = 2 * arms + 5 * features + 24
    flat = [arrays[name].reshape(-1) for name in BY_ARM]
    return Arms(arms, modelled, arrays["minds"], *flat, np.zeros(runs * room), room)  # type: ignore[arg-type, call-arg]


def pulls_per_call(arms: int, features: int) -> int:
    """As many as take a few milliseconds."""
    return FIRST_CALL_CELLS // (max(arms, 8) * (1 + features**2 // 8)) + 1


def estimates(learner: Learner, arrays: Arrays) -> Floats:
    """Of each arm's mean reward; NaN where the learner has none yet."""
    if learner._kind == ACTION_VALUE:
        return arrays["values"].copy()
    prior = learner._kind == BETA_THOMPSON
    with np.errstate(invalid="ignore"):
        means: Floats = (arrays["totals"] + prior) / (arrays["pulls"] + 2 * prior)
    return means


def preferences(learner: Learner, arrays: Arrays) -> Floats | None:
    return arrays["values"].copy() if learner._kind == GRADIENT else None


def weights(arrays: Arrays) -> Floats | None:
    """Of each arm's regression, by back substitution."""
    models, n = arrays["models"], arrays["models"].shape[-1]
    solved: Floats = models[..., n, :].copy()
    for j in reversed(range(n)):
        solved[..., :j] -= models[..., j, :j] * solved[..., j, None]
    return solved if n else None
