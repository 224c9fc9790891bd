"""What a learner asks of the kernels, and how that meets one problem."""

from typing import Any, NamedTuple

import numpy as np

from ..backends.structures import PROPORTIONAL, RANKED, SCANNED, TIED, Floats, Positions, Rule
from ..problems.mdp import MDP
from ..tables.pairs import piece_of
from ..tables.policy import Policy, as_policy


class Method(NamedTuple):
    rule: Rule
    policy: Any = None  # to predict the values of
    afterstates: bool = False
    lam: float = 0.0
    accumulate: bool = False
    monte_carlo: bool = False
    first_visit: bool = False
    exploring_starts: bool = False
    eta: float = 0.0  # above 0 for the differential forms
    planning_steps: int = 0
    buffer: int = 0

    @property
    def objective(self) -> dict[str, Any]:
        return {"average": True} if self.eta else {"gamma": self.rule.gamma}

    @property
    def one_step(self) -> bool:
        return not (self.lam or self.monte_carlo or self.planning_steps)


class Layout(NamedTuple):
    """Where a run keeps its values: one for each pair, state or afterstate."""

    store: int
    n_cells: int
    cell: Positions | None = None  # of each pair, where pairs share cells
    followed: Policy | None = None
    chances: Floats | None = None  # with which `followed` takes each pair

    def by_pair(self, by_cell: Any) -> Any:
        return by_cell if self.cell is None else by_cell[..., self.cell]


def layout_of(method: Method, mdp: MDP) -> Layout:
    pairs = mdp._pairs
    if method.eta and mdp._terminates:
        raise ValueError("average=True needs a problem that never terminates: once it has, any policy gains 0")
    if method.monte_carlo and mdp.time_limit is None and not mdp._terminates:
        raise ValueError(
            "Monte Carlo learns when an episode ends, and here one cannot end: give the problem a time_limit"
        )
    if method.policy is not None:
        followed = as_policy(pairs, method.policy)
        return Layout(TIED, mdp.n_states, pairs.state, followed, np.array(followed.weights()))
    if not method.afterstates:
        return Layout(SCANNED if method.lam else RANKED, len(pairs))
    if mdp._ties is None:
        raise ValueError("Afterstates needs a problem that has them: build it with MDP.from_function(afterstate=)")
    return Layout(TIED, len(mdp._ties.afterstates), mdp._ties.cell)


def check_strengths(method: Method, mdp: MDP, values: Floats | float) -> None:
    if method.rule.explorer.kind != PROPORTIONAL:
        return
    need = "Proportional() chooses in proportion to the values, so it needs them positive"
    if method.eta:
        raise ValueError(f"{need}, and with average=True they are relative")
    if np.min(values) <= 0:
        raise ValueError(f"{need}, but they start at {np.min(values)}: give initial= above 0")
    first, _, _, reward, _ = mdp._transitions
    if reward.min() < 0:
        pair = piece_of(first, reward.argmin())
        raise ValueError(f"{need}, but {mdp._pairs.name(pair)} can pay {reward.min()}")
