"""The average reward. Termination is a state that pays nothing for ever."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..backends.structures import Floats, Ints
from .chains import Gains, gains_of
from .graph import Components, Graph
from .iteration import Job
from .methods import converge
from .process import Process
from .quotient import Quotient

FAR_SIGHTED = 1 - 1e-5  # a discount whose best policy is a good first guess


class Best(NamedTuple):
    gain: Floats
    bias: Floats
    choice: Ints
    error_bound: float
    at_floor: bool


def _improved(process: Process, choice: Ints, gains: Gains) -> Ints:
    """Howard's rule for many classes: raise the gain if any state can, else the bias among equal gains."""
    gain, bias, error = gains
    ahead = process.expected(gain)
    margin = 4 * (error + process.rounding(np.abs(gain).max()))
    best, greedy = process.best_pairs(ahead)
    if not (better := best > gain[:-1] + margin).any():
        q = process.pair_values(bias)
        best, greedy = process.best_pairs(np.where(ahead >= gain[process.state] - margin, q, -np.inf))
        better = (choice >= 0) & (best > q[choice] + error + process.rounding(np.abs(bias[:-1]) + np.abs(best)))
    return np.where(better, greedy, choice)


def _policy_iteration(process: Process, job: Job) -> Iterator[tuple[Ints, Gains, Floats]]:
    choice, seen = process.best_pairs(process.reward)[1], set()
    if job.method is None:
        rough = 1e-9 * float(np.abs(process.reward[choice]).max())
        choice = converge(process.but(gamma=FAR_SIGHTED), job.aside(), lambda _: rough).choice
    while True:
        job.iterations += 1
        job.bar.show(lambda: 1 - 0.7**job.iterations)
        seen.add(hash(choice.tobytes()))
        gains = gains_of(process.take(choice))
        improved = _improved(process, choice, gains)
        if hash(improved.tobytes()) in seen:
            yield choice, gains, gains.bias
            return
        choice = improved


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
            for _ in itertools.repeat(None, 10):
                chain.back_up(values, fresh)
                values = (values + fresh) / 2
        if not process.ends:
            values[:-1] -= values[0]


def _ceiling(process: Process, loops: Components, relative: Floats) -> Floats:
    """By state, the most that any policy gains within its component: max of r + P h - h there, for any h."""
    state = process.state[loops.inside]
    q = process.pair_values(relative)[loops.inside]
    size = np.abs(q) + np.abs(relative[state]) + process.expected(np.abs(relative))[loops.inside]
    by_label = np.full(process.n_states + 1, -np.inf)
    np.maximum.at(by_label, loops.label[state], q - relative[state] + process.rounding(size))
    return np.where(loops.label >= 0, by_label[loops.label], np.nan)


def best_gain(process: Process, job: Job) -> Best:
    """A policy's own gain bounds the best from below. Every policy ends up in an end component or
    terminates, so the best chance of the components' ceilings bounds it from above.
    """
    by_policies = job.method in (None, "policy_iteration")
    job.finished_by = job.method or "policy_iteration"
    graph = Graph(process)
    loops = graph.components(graph.every_pair())
    for choice, gains, relative in (_policy_iteration if by_policies else _relative_iteration)(process, job):
        ceiling, gain = _ceiling(process, loops, relative), gains.gain[:-1]
        floor = 64 * process.rounding(np.abs(gain).max() + np.abs(relative).max())
        excess = np.nanmax(np.append(ceiling, 0.0 if process.ends else np.nan)) - gain.min()
        if excess > floor:
            ending = Quotient(process.but(reward=np.zeros(len(process.reward))), loops, ceiling)
            above = ending.solve(Job(floor, None, job.bar), may_loop=False)
            excess = min(excess, (above.values[:-1] - gain).max() + above.error_bound)
            floor += 2 * above.error_bound
        bound = max(float(excess), gains.error_bound)
        best = Best(gains.gain, gains.bias, choice, bound, excess <= floor + 2 * gains.error_bound)
        if bound <= job.tolerance or best.at_floor:
            break
    return best
