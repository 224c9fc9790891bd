"""Fast tabular reinforcement learning, with exact answers to check it by."""

from . import bandits, problems, schedules
from .errors import ConvergenceError, DivergenceError, Interrupted, SimulatorError, TooLargeError
from .learning.agent import Agent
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
from .simulators.live import Live
from .simulators.simulate import Rollouts, simulate
from .simulators.simulator import Simulator
from .tables.policy import Policy
from .tables.values import QTable, ValueTable

__all__ = [
    "MDP",
    "TD",
    "Afterstates",
    "Agent",
    "Boltzmann",
    "ConvergenceError",
    "Curve",
    "DivergenceError",
    "DoubleQLearning",
    "DynaQ",
    "EpsilonGreedy",
    "ExpectedSarsa",
    "Interrupted",
    "Live",
    "MonteCarlo",
    "Policy",
    "Proportional",
    "QLearning",
    "QTable",
    "Record",
    "Rollouts",
    "Run",
    "Sarsa",
    "Simulator",
    "SimulatorError",
    "Solution",
    "TooLargeError",
    "ValueTable",
    "bandits",
    "evaluate",
    "problems",
    "schedules",
    "self_play",
    "simulate",
    "solve",
    "stationary_distribution",
    "train",
]
