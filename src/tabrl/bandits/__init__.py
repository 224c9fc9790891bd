"""Bandits: problems and learners for `train`, and an `Agent` for live decisions."""

from .agent import Agent, Decision
from .learners import UCB, ActionValue, ExploreThenCommit, GaussianThompson, Gradient, LinearThompson, LinUCB, Thompson
from .problems import Bernoulli, Gaussian, Linear, Table

__all__ = [
    "UCB",
    "ActionValue",
    "Agent",
    "Bernoulli",
    "Decision",
    "ExploreThenCommit",
    "Gaussian",
    "GaussianThompson",
    "Gradient",
    "LinUCB",
    "Linear",
    "LinearThompson",
    "Table",
    "Thompson",
]
