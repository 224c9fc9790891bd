"""What `tabrl train` needs for a bandit problem."""

from typing import Any

from .. import bandits

PROBLEMS: dict[str, Any] = {"testbed": bandits.Gaussian, "bernoulli": bandits.Bernoulli, "linear": bandits.Linear}
LEARNERS: dict[str, Any] = {
    "action-value": bandits.ActionValue,
    "explore-then-commit": bandits.ExploreThenCommit,
    "ucb": bandits.UCB,
    "thompson": bandits.Thompson,
    "gaussian-thompson": bandits.GaussianThompson,
    "gradient": bandits.Gradient,
    "lin-ucb": bandits.LinUCB,
    "linear-thompson": bandits.LinearThompson,
}
STEPS, RUNS = 1000, 2000  # the testbed's
