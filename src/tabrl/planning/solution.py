"""What `solve` and `evaluate` return."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..backends.structures import Floats, Ints
from ..checks import read_only
from ..keeping import Plottable, Tabular
from ..problems.mdp import MDP
from ..tables.policy import Policy


@dataclass(frozen=True, eq=False, repr=False)
class Solution(Plottable, Tabular):
    """`value` is by state, and within `error_bound` of the truth. `iterations` counts sweeps of every pair.

    With `average=True`, `value` is the `gain`, and `bias` is the policy's, with zero long-run mean.
    """

    problem: MDP
    value: Floats
    error_bound: float
    iterations: int
    method: str
    _policy: Policy | Ints
    _pair_values: Callable[[], Floats]
    bias: Floats | None = field(default=None)

    @property
    def gain(self) -> Floats | None:
        return None if self.bias is None else self.value

    @property
    def start_value(self) -> float:
        start = self.problem.start
        return float(np.sum(start[start > 0] * self.value[start > 0]))

    @functools.cached_property
    def _scores(self) -> Floats:
        return self._pair_values()

    @functools.cached_property
    def q(self) -> Floats:
        """The value of taking each action first, with -inf for illegal ones. For a gain, relative like `bias`."""
        return read_only(self.problem._pairs.to_grid(self._scores, -np.inf))

    @functools.cached_property
    def policy(self) -> Policy:
        if isinstance(self._policy, Policy):
            return self._policy
        mdp = self.problem
        policy = Policy(mdp._pairs, self._policy, mdp._where_logged(self._scores) if self._policy.ndim == 1 else None)
        policy._fitted_to = mdp._fitted_to
        return policy

    def __repr__(self) -> str:
        return (
            f"Solution(start_value={self.start_value:.9g}, error_bound={self.error_bound:.2g}, method={self.method!r})"
        )
