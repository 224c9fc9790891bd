"""A finite horizon, by backward induction."""

import numpy as np

from .. import checks
from ..backends.structures import Floats, Ints
from ..tables.policy import Policy
from .iteration import Job
from .process import Process


def backward(process: Process, horizon: int, job: Job, policy: Policy | None) -> tuple[Floats, Floats, Ints, float]:
    """The values at the first step and at the second, the best pairs for each step, and the error bound."""
    steps = horizon if policy is None else 0
    checks.afford(f"a policy for {steps:,} steps", 8 * steps * process.n_states)
    choices, spare = np.empty((steps, process.n_states), np.int64), process.no_choice()
    values, later, bound, size = process.zeros(), process.zeros(), 0.0, 0.0
    varying = policy is not None and policy._choice.ndim > 1
    now = process if policy is None or varying else process.follow(policy)
    for step in reversed(range(horizon)):
        job.bar.show(lambda: job.iterations / horizon)
        if policy is not None and varying:
            now = process.follow(policy[step])
        values, later, size_later = later, values, size
        changes = now.back_up(later, values, spare)
        changes.refuse_overflow()
        size, choices[step : step + 1] = changes.size, spare
        bound = process.gamma * bound + now.rounding(max(size, size_later))
        job.iterations += 1
    job.finished_by = "backward_induction"
    return values, later, choices, job.accept(bound, None, at_floor=True)
