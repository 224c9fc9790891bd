"""Fast tabular reinforcement learning, with exact answers to check it by."""

from . import bandits, problems, schedules
from .errors import ConvergenceError, DivergenceError, Interrupted, TooLargeError
from .learning.curve import Curve
from .learning.explorers import Boltzmann, EpsilonGreedy, Proportional
from .learning.learners import TD, Afterstates, DoubleQLearning, DynaQ, ExpectedSarsa, MonteCarlo, QLearning, Sarsa
from .learning.record import Record
from .learning.run import Run
from .learning.self_play import self_play
from .learning.train import train
from .planning.solution import Solution
from .planning.verbs import evaluate, solve, stationary_distribution
from .problems.mdp import MDP
from .tables.dense import QTable, ValueTable
from .tables.policy import Policy

__all__ = [
    "MDP",
    "TD",
    "Afterstates",
    "Boltzmann",
    "ConvergenceError",
    "Curve",
    "DivergenceError",
    "DoubleQLearning",
    "DynaQ",
    "EpsilonGreedy",
    "ExpectedSarsa",
    "Interrupted",
    "MonteCarlo",
    "Policy",
    "Proportional",
    "QLearning",
    "QTable",
    "Record",
    "Run",
    "Sarsa",
    "Solution",
    "TooLargeError",
    "ValueTable",
    "bandits",
    "evaluate",
    "problems",
    "schedules",
    "self_play",
    "solve",
    "stationary_distribution",
    "train",
]
