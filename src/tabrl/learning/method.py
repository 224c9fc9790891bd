"""What a learner asks of the kernels."""

from typing import Any, NamedTuple

from ..backends.structures import CRITIC, PROPORTIONAL, Rule

NEEDS_POSITIVE = "Proportional() chooses in proportion to the values, so it needs them positive"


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
    critic_alpha: float = 0.0  # above 0 for a policy gradient that learns state values
    normalised: bool = False  # whether steps are scaled to the features, and a policy gradient's to its errors

    @property
    def objective(self) -> dict[str, Any]:
        return {"average": True} if self.eta else {"gamma": self.rule.gamma}

    @property
    def one_step(self) -> bool:
        return not (self.lam or self.monte_carlo or self.planning_steps)

    @property
    def gradient(self) -> bool:
        return self.rule.target == CRITIC

    @property
    def proportional(self) -> bool:
        return self.rule.explorer.kind == PROPORTIONAL

    def check_strengths(self, least: float) -> None:
        """`least` is the lowest value to start from."""
        if self.proportional and self.eta:
            raise ValueError(f"{NEEDS_POSITIVE}, and with average=True they are relative")
        if self.proportional and least <= 0:
            raise ValueError(f"{NEEDS_POSITIVE}, but they start at {least}: give initial= above 0")
