"""The long run of a Markov chain, periodic or not, with any number of closed classes."""

from typing import Any, NamedTuple

import numpy as np

from ..backends.structures import Floats
from ..problems.means import EPS
from .graph import strong_components
from .linear import Entries, Linear
from .process import Process


class Gains(NamedTuple):
    gain: Floats
    bias: Floats
    error_bound: float  # on the gain


def closed_matrix(chain: Process, restart: Floats | None = None) -> Any:
    """The chain's transitions, with termination as a last state: absorbing, or leading to `restart`."""
    from scipy.sparse import csr_array, vstack

    last = chain.zeros()
    last[-1] = 1
    matrix = vstack([chain.matrix(), csr_array([last if restart is None else np.append(restart, 0)])], format="csr")
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


class LongRun:
    def __init__(self, matrix: Any) -> None:
        from scipy.sparse import csr_array, eye_array

        label, self.matrix = strong_components(matrix), matrix
        entries = matrix.tocoo()
        passing = np.isin(label, label[entries.row[label[entries.row] != label[entries.col]]])
        self.closed, self.passing = np.flatnonzero(~passing), np.flatnonzero(passing)
        _, self.heads, self.label = np.unique(label[self.closed], return_index=True, return_inverse=True)

        # I - P is singular on a closed class. Adding 1 to its first state's column mends that, and
        # makes that state's unknown the gain.
        count, generator = len(self.closed), eye_array(len(label), format="csr") - matrix
        border = csr_array((np.ones(count), (np.arange(count), self.heads[self.label])), (count, count))
        self.within = Linear(Entries.of(generator[self.closed][:, self.closed] + border))
        self.inflow = matrix[self.passing][:, self.closed]
        self.before = Linear(Entries.of(generator[self.passing][:, self.passing])) if passing.any() else None
        heads = np.zeros(count)
        heads[self.heads] = 1
        self.share = self.within.solve(heads, transposed=True)  # of each state within its class

    def _extend(self, closed: Floats, reward: Floats) -> Floats:
        """Values in the closed classes, and before them the expected value on entry plus the rewards."""
        values = np.zeros(self.matrix.shape[0])
        values[self.closed] = closed
        if self.before:
            values[self.passing] = self.before.solve(reward[self.passing] + self.inflow @ closed)
        return values

    def gains(self, chain: Process) -> Gains:
        reward = np.append(chain.reward, 0)
        relative = self.within.solve(reward[self.closed])
        by_class, reached = relative[self.heads], np.unique(self.label[self.inflow.indices])
        bias = relative - np.bincount(self.label, self.share * relative)[self.label]
        if len(reached) > 1:
            gain = self._extend(by_class[self.label], np.zeros_like(reward))
        else:
            gain = np.full(len(reward), by_class[reached].sum())
            gain[self.closed] = by_class[self.label]
        bias = self._extend(bias, reward - gain)

        # A class's gain lies between the least and the greatest of reward + P bias - bias, for any bias.
        bound = np.abs(reward + self.matrix @ bias - bias - gain)[self.closed].max()
        bound += chain.rounding(np.abs(bias[self.closed]).max() + np.abs(by_class).max())
        if len(reached) > 1:
            drift = np.abs(self.matrix @ gain - gain).max() + chain.rounding(np.abs(gain).max())
            steps = self._extend(np.zeros(len(self.closed)), np.ones_like(reward))
            least = (steps - self.matrix @ steps)[self.passing].min() - 2 * chain.terms * EPS * steps.max()
            bound += drift * steps.max() / least if least > 0 else np.inf
        return Gains(gain, bias, float(bound))

    def occupancy(self, start: Floats) -> tuple[Floats, float]:
        """The Cesàro limit of the distribution that begins as `start`, and the mass that went astray."""
        mass, astray = start[self.closed], 0.0
        if self.before and len(self.heads) > 1:
            visits = self.before.solve(start[self.passing], transposed=True)
            mass = mass + visits @ self.inflow
            astray = np.abs(visits @ self.before.matrix - start[self.passing]).sum() + 4 * EPS * np.abs(visits).sum()
        by_class = np.bincount(self.label, mass) if len(self.heads) > 1 else np.ones(1)
        shares = np.zeros(len(start))
        shares[self.closed] = np.maximum(self.share * by_class[self.label], 0)
        return shares, float(astray + abs(shares.sum() - 1))


def gains_of(chain: Process) -> Gains:
    return LongRun(closed_matrix(chain)).gains(chain)
