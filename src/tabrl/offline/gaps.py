"""The rows of a log whose future it does not show."""

import numpy as np

from ..backends.structures import Flags, Ints


def find_gaps(state: Ints, next_state: Ints, unknown: Flags, n_states: int) -> Flags:
    """Leaving out one row can strand the row before it, so a state is kept only if it leads to an end or a cycle.

    `next_state` is -1 where the episode terminated or the outcome is `unknown`.
    """
    left, onward = np.zeros(n_states, bool), next_state >= 0
    left[state[~unknown]] = True
    if left[next_state[onward]].all():
        return unknown

    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components, dijkstra

    # An end counts as a state that leads to itself.
    origin, target = state[~unknown], np.where(onward, next_state, state)[~unknown]
    edges = target.astype(np.int32), origin.astype(np.int32)
    backward = csr_array((np.ones(len(origin)), edges), shape=(n_states, n_states))
    component = connected_components(backward, connection="strong")[1]
    cyclic = (np.bincount(component)[component] > 1) | (backward.diagonal() > 0)
    distance = dijkstra(backward, indices=np.flatnonzero(cyclic), unweighted=True, min_only=True)
    gaps: Flags = unknown | (onward & np.isinf(distance)[next_state])
    return gaps
