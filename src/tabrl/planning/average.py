"""The average reward. Termination is a state that pays nothing for ever."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..backends.structures import Floats, Ints
from ..tables.labels import Labels
from .chains import Gains, gains_of
from .graph import Graph
from .howard import gain_range, howard
from .iteration import Iteration, Job
from .methods import modified_policy_iteration
from .mixing import LEAST_STATES, quick_shares
from .process import Process
from .quotient import Quotient
from .total import total


class Best(NamedTuple):
    gain: Floats
    bias: Floats
    choice: Ints
    error_bound: float
    at_floor: bool


def _relative_iteration(process: Process, job: Job) -> Iterator[tuple[Ints, Gains, Floats]]:
    """Each backup is averaged with the last, or a periodic model would oscillate for ever."""
    values, fresh, choice, due = process.zeros(), process.zeros(), process.no_choice(), 16
    for count in range(1, 2**22 + 1):
        job.iterations += 1
        job.bar.show(lambda: 1 - 0.7 ** np.log2(job.iterations))
        process.back_up(values, fresh, choice)
        if count == due:
            due *= 2
            yield choice.copy(), gains_of(process.take(choice)), values
        values = (values + fresh) / 2
        if job.method == "modified_policy_iteration":
            chain = process.take(choice)
            for _ in range(10):
                chain.back_up(values, fresh)
                values = (values + fresh) / 2
        if not process.ends:
            values[:-1] -= values[0]


def _well_mixed(process: Process, job: Job) -> Best | None:
    """Where the backup of some values raises them all alike, by that much is the best gain."""
    if job.method or process.ends or process.n_states < LEAST_STATES:
        return None
    modified_policy_iteration(it := Iteration(process, job, lambda _: job.tolerance / 100, None), patient=False)
    if not it.done or (bound := 2 * (it.residual + it.rounding)) > job.tolerance:
        return None
    chain = process.take(it.choice)
    if (shares := quick_shares(chain.matrix(), np.full(process.n_states, 1 / process.n_states), chain.terms)) is None:
        return None
    gain, bias = process.zeros(), process.zeros()
    gain[:-1], bias[:-1] = (it.changes.low + it.changes.high) / 2, it.values[:-1] - shares @ it.values[:-1]
    job.finished_by = "modified_policy_iteration"
    return Best(gain, bias, it.choice, bound, False)


def best_gain(process: Process, job: Job) -> Best:
    """A policy's own gain bounds the best from below. Every policy ends up in an end component or
    terminates, so the best chance of the components' ceilings bounds it from above.
    """
    if quick := _well_mixed(process, job):
        return quick
    job.finished_by = job.method or "policy_iteration"
    graph = Graph(process)
    loops = graph.components(graph.every_pair())
    candidates = _relative_iteration(process, job)
    if job.finished_by == "policy_iteration":
        choice, gains = howard(graph, loops, job)
        candidates = iter([(choice, gains, gains.bias)])
    for choice, gains, relative in candidates:
        ceiling, gain = gain_range(process, loops, relative)[1], gains.gain[:-1]
        floor = 64 * process.rounding(np.abs(gain).max() + np.abs(relative).max())
        excess = np.nanmax(np.append(ceiling, 0.0 if process.ends else np.nan)) - gain.min()
        if excess > floor:
            ending = Quotient(process.but(reward=np.zeros(len(process.reward))), loops, ceiling)
            above = total(ending.process, Job(job.tolerance / 4, None, job.bar), Labels.counting(process.n_states))
            excess = min(excess, (above.values[ending.node[:-1]] - gain).max() + above.error_bound)
            floor += 2 * above.error_bound if above.at_floor and np.isfinite(above.error_bound) else 0
        bound = max(float(excess), gains.error_bound)
        best = Best(gains.gain, gains.bias, choice, bound, excess <= floor + 2 * gains.error_bound)
        if bound <= job.tolerance or best.at_floor:
            break
    return best
