"""Fast tabular reinforcement learning, with exact answers to check it by."""

from . import problems, schedules
from .errors import ConvergenceError, DivergenceError, Interrupted, TooLargeError
from .learning.curve import Curve
from .learning.explorers import Boltzmann, EpsilonGreedy
from .learning.learners import ExpectedSarsa, QLearning, Sarsa
from .learning.run import Run
from .learning.train import train
from .planning.solution import Solution
from .planning.verbs import evaluate, solve, stationary_distribution
from .problems.mdp import MDP
from .tables.dense import QTable, ValueTable
from .tables.policy import Policy

__all__ = [
    "MDP",
    "Boltzmann",
    "ConvergenceError",
    "Curve",
    "DivergenceError",
    "EpsilonGreedy",
    "ExpectedSarsa",
    "Interrupted",
    "Policy",
    "QLearning",
    "QTable",
    "Run",
    "Sarsa",
    "Solution",
    "TooLargeError",
    "ValueTable",
    "evaluate",
    "problems",
    "schedules",
    "solve",
    "stationary_distribution",
    "train",
]
