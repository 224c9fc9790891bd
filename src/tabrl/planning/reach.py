"""Where the episodes of a model can go, and whether they can end."""

import numpy as np

from .. import backends
from ..backends.crew import Crew
from ..backends.structures import Flags
from ..problems.mdp import MDP
from ..tables.labels import Label
from ..tables.policy import Policy
from .graph import Graph
from .process import Process


def _graph_of(mdp: MDP, policy: Policy | None) -> Graph:
    process = Process.of(mdp, 1.0, backends.choose().kernels, Crew(1))
    return Graph(process if policy is None else process.follow(policy))


def reachable(mdp: MDP, policy: Policy | None) -> Flags:
    """The states that an episode can come to, under `policy` or under some."""
    return _reached(_graph_of(mdp, policy), mdp)


def _reached(graph: Graph, mdp: MDP) -> Flags:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    steps = csr_array((np.ones(len(graph.targets)), (graph.sources, graph.targets)), (graph.end + 1,) * 2)
    reached: Flags = np.isfinite(dijkstra(steps, indices=np.flatnonzero(mdp.start), min_only=True))[:-1]
    return reached


def endless_state(mdp: MDP, policy: Policy | None, start_anywhere: bool) -> Label | None:
    """A state that an episode can reach and then never end from, under `policy` or under any."""
    graph = _graph_of(mdp, policy)
    endless = (graph.attract([graph.end], graph.every_pair()).distance[:-1] < 0) & ~mdp.terminal
    if endless.any() and not start_anywhere:
        endless &= _reached(graph, mdp)
    return mdp._pairs.states[endless.argmax()] if endless.any() else None
