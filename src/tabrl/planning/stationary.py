"""The long-run share of each state in a Markov chain."""

import math
from typing import Any

import numpy as np

from ..backends.structures import Floats
from ..errors import ConvergenceError
from ..problems.means import EPS
from .chains import LongRun
from .linear import Entries, Linear
from .mixing import TOLERANCE

MAX_ELIMINATIONS = 3 * 10**7


def _error_bound(run: LongRun, shares: Floats, miss: float) -> float:
    """An imbalance counts for as long as the chain takes to reach the likeliest state of a closed class."""
    from scipy.sparse import eye_array

    order = np.lexsort((run.share, run.label))
    others = np.ones(len(shares), bool)
    others[run.closed[order[np.append(np.diff(run.label[order]) > 0, True)]]] = False
    if not others.any():
        return miss
    before = eye_array(int(others.sum()), format="csr") - run.matrix[others][:, others]
    steps = Linear(Entries.of(before)).solve(np.ones(before.shape[0]))
    least = (before @ steps).min() - 8 * EPS * np.abs(steps).max()
    imbalance = np.abs(shares @ run.matrix - shares).sum() + 2 * EPS
    return miss + float(2 * imbalance * steps.max() / least) if least > 0 else math.inf


def _by_elimination(matrix: Any) -> Floats | None:
    """Grassmann, Taksar and Heyman's method never subtracts, so the rarest passages count. None if too costly."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    order, work = reverse_cuthill_mckee(matrix), 0
    entries, n = matrix[order][:, order].tocoo(), len(order)
    rows: list[dict[int, float]] = [{} for _ in range(n)]
    sources: list[set[int]] = [set() for _ in range(n)]
    for source, target, chance in zip(entries.row.tolist(), entries.col.tolist(), entries.data.tolist(), strict=True):
        if source != target:
            rows[source][target] = chance
            sources[target].add(source)
    inflows = []
    for state in range(n - 1):
        earlier = [source for source in sources[state] if source > state]
        if (work := work + len(earlier) * len(rows[state])) > MAX_ELIMINATIONS or not (
            leaving := sum(rows[state].values())
        ):
            return None
        inflows.append({source: rows[source].pop(state) / leaving for source in earlier})
        for source, flow in inflows[-1].items():
            for target, chance in rows[state].items():
                if target != source:
                    rows[source][target] = rows[source].get(target, 0.0) + flow * chance
                    sources[target].add(source)
    logs = np.zeros(n)  # ratios of shares can pass the range of float64
    for state in reversed(range(n - 1)):
        logs[state] = np.logaddexp.reduce(
            [logs[source] + math.log(flow) for source, flow in inflows[state].items() if flow]
        )
    shares = np.empty(n)
    shares[order] = np.exp(logs - np.logaddexp.reduce(logs))
    return shares


def long_run_shares(matrix: Any, start: Floats) -> Floats:
    from scipy.sparse.csgraph import dijkstra

    reached = np.isfinite(dijkstra(matrix, indices=np.flatnonzero(start), min_only=True))
    run, shares = LongRun(matrix[reached][:, reached]), np.zeros(len(start))
    found, miss = run.occupancy(start[reached])
    if not (bound := _error_bound(run, found, miss)) <= TOLERANCE:
        exact = _by_elimination(run.matrix[run.closed][:, run.closed]) if len(run.heads) == 1 else None
        if exact is None:
            raise ConvergenceError(
                f"the chain mixes too slowly for float64: the error could be {min(bound, 2):.3g}", bound
            )
        found[run.closed] = exact
    shares[reached] = found
    return shares
