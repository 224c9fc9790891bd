"""Fast tabular reinforcement learning, with exact answers to check it by."""

from . import bandits, plots, problems, schedules
from .approximation.features import Aggregation, Features, TileCoding
from .errors import ConvergenceError, DivergenceError, Interrupted, SimulatorError, TooLargeError
from .experiments.grids import grid
from .experiments.results import Sweep
from .experiments.sweep import sweep
from .files.reading import read_log, read_mdp, read_policy
from .keeping import load
from .learning.agent import Agent
from .learning.curve import Curve
from .learning.explorers import Boltzmann, EpsilonGreedy, Proportional
from .learning.learners import (
    TD,
    ActorCritic,
    Afterstates,
    DoubleQLearning,
    DynaQ,
    ExpectedSarsa,
    MonteCarlo,
    QLearning,
    Reinforce,
    Sarsa,
)
from .learning.record import Record
from .learning.run import Run
from .learning.self_play import self_play
from .learning.train import train
from .offline.collect import collect
from .offline.discount import fit_discount
from .offline.fitted import fitted_q_iteration, fitted_value
from .offline.least_squares import best_weights, lstd, td_fixed_point, td_sweeps, value_error
from .offline.log import Log
from .offline.off_policy import evaluate_off_policy
from .offline.online import semi_gradient_td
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
    "ActorCritic",
    "Afterstates",
    "Agent",
    "Aggregation",
    "Boltzmann",
    "ConvergenceError",
    "Curve",
    "DivergenceError",
    "DoubleQLearning",
    "DynaQ",
    "EpsilonGreedy",
    "ExpectedSarsa",
    "Features",
    "Interrupted",
    "Live",
    "Log",
    "MonteCarlo",
    "Policy",
    "Proportional",
    "QLearning",
    "QTable",
    "Record",
    "Reinforce",
    "Rollouts",
    "Run",
    "Sarsa",
    "Simulator",
    "SimulatorError",
    "Solution",
    "Sweep",
    "TileCoding",
    "TooLargeError",
    "ValueTable",
    "bandits",
    "best_weights",
    "collect",
    "evaluate",
    "evaluate_off_policy",
    "fit_discount",
    "fitted_q_iteration",
    "fitted_value",
    "grid",
    "load",
    "lstd",
    "plots",
    "problems",
    "read_log",
    "read_mdp",
    "read_policy",
    "schedules",
    "self_play",
    "semi_gradient_td",
    "simulate",
    "solve",
    "stationary_distribution",
    "sweep",
    "td_fixed_point",
    "td_sweeps",
    "train",
    "value_error",
]
