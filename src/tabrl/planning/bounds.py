"""Optimal values with a bound on their error, where every policy worth having ends or is discounted."""

from typing import NamedTuple

import numpy as np

from ..backends.structures import Floats, Ints
from ..problems.means import EPS
from .graph import made_proper
from .iteration import FLOOR, Iteration, Job
from .methods import converge
from .process import Process


class Certified(NamedTuple):
    values: Floats
    choice: Ints
    error_bound: float
    at_floor: bool = True  # whether more work would not lower the bound


def _at_floor(residual: float, it: Iteration) -> bool:
    return residual <= 8 * FLOOR * it.rounding


def discounted(process: Process, job: Job) -> Certified:
    """v* lies within gamma / (1 - gamma) times the least and greatest change of a backup (MacQueen, 1966)."""
    gamma, room = process.gamma, 0.99 * job.tolerance * (1 - process.gamma)
    it = converge(process, job, lambda rounding: (room - rounding) / max(gamma, EPS))
    shift = 0.0 if process.ends else gamma / (1 - gamma) * (it.changes.low + it.changes.high) / 2
    bound = (gamma * it.residual + it.rounding) / (1 - gamma) + 4 * EPS * abs(shift)
    if bound > job.tolerance and process.ends and (closer := _bracket(it)).error_bound < bound:
        bound = closer.error_bound
        it.fresh = closer.values
    it.fresh[:-1] += shift
    return Certified(it.fresh, it.choice, bound, _at_floor(it.residual, it))


def _bracket(it: Iteration, choice: Ints | None = None) -> Certified:
    """Bounds that use the expected number of steps in place of 1 / (1 - gamma).

    From below: a policy earns the guess, less its worst shortfall in a backup on each of its steps.
    From above: any vector that a backup does not raise. Paying a small bonus on each step yields one.
    """
    process, job, values = it.process, it.job.aside(), it.values
    choice = it.choice if choice is None else choice
    chain = process.take(choice)
    slack = max(-chain.back_up(values, process.zeros()).low, it.residual) + it.rounding
    if slack == 0:
        return Certified(values, choice, 0.0)
    counting = converge(chain.but(reward=np.ones(process.n_states)), job, lambda _: 0.1)
    miss = counting.residual + counting.rounding
    if miss > 0.5:
        return Certified(values, choice, np.inf)
    steps = counting.values / (1 - miss)
    for margin in (5, 500):  # over the residual that the bonus has to outweigh
        bonus = margin * (it.residual + it.rounding)
        paid = process.but(reward=process.reward + bonus)
        job.hopeless = max(100 * job.tolerance, 1e4 * bonus * steps.max())
        above = converge(paid, job, lambda rounding: bonus - rounding, values + bonus * steps)  # noqa: B023
        if above.changes.high + above.rounding <= bonus:
            return Certified(values, choice, max(slack * steps.max(), (above.values - values).max()) * (1 + 1e-9))
        if above.residual > job.hopeless:
            break
    return Certified(values, choice, np.inf)


def _without_lingering(process: Process, job: Job, may_loop: bool) -> Certified:
    """Actions that tie to within rounding can make a policy take 1e20 steps. A slight discount rules it out."""
    values = None
    for shortening in (1e-4, 1e-7, 1e-10, 1e-13):
        it = converge(process.but(gamma=1 - shortening), job.aside(), lambda _: 0.0, values)
        values = it.values
    choice = made_proper(process, it.choice) if may_loop else it.choice
    values = converge(process.take(choice), job.aside(), lambda _: 0.0, values).values
    it = Iteration(process, job, lambda _: 0.0, values)
    it.check()
    return _bracket(it, choice)


def shortest_path(process: Process, job: Job, may_loop: bool) -> Certified:
    """Undiscounted, where every state can terminate and any policy that does not loses without bound."""
    residual, start, best = job.tolerance / 256, None, None
    for _ in range(8):
        it = converge(process, job, lambda _, wanted=residual: wanted, start)  # type: ignore[misc]
        choice = made_proper(process, it.choice) if may_loop else it.choice
        result = _bracket(it, choice)
        best = result if best is None or result.error_bound < best.error_bound else best
        settled = choice is it.choice and _at_floor(it.residual, it)
        if best.error_bound <= job.tolerance or (choice is it.choice and (settled or np.isinf(result.error_bound))):
            break
        residual, start = it.residual * min(0.25, job.tolerance / result.error_bound / 2), it.values
        if choice is not it.choice:  # a loop that costs next to nothing is holding the values up
            start = converge(process.take(choice), job.aside(), lambda _: 0.0).values
    assert best
    if best.error_bound > job.tolerance and process.has_choices:
        prompt = _without_lingering(process, job, may_loop)
        if prompt.error_bound <= best.error_bound:
            return prompt
    return best._replace(at_floor=settled)
