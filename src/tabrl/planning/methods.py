"""Ways to the fixed point. Each leaves its iteration done, unless it stalled or gave up.

A `patient` method is one that the user named. The others give up when another would do better.
"""

import collections
import contextlib
import itertools
from collections.abc import Callable

import numpy as np

from ..backends.structures import Floats, Ints
from ..tables.pairs import owners
from .compiled import compiled_policy_iteration, is_small
from .graph import Graph, made_proper
from .iteration import Iteration, Job
from .linear import Entries, Linear
from .outward import gauss_seidel
from .process import Chains, Process

MEMORY = 5  # of Anderson's method
SLOW = 0.85  # the factor by which a sweep shrinks the error, above which the model is not well mixed
SMALL_SWEEP = 2**18  # outcomes; below this, copying out a policy saves less than extrapolating


def value_iteration(it: Iteration, patient: bool) -> None:
    while not it.check() and not it.stalled:
        it.step()


def anderson(it: Iteration, patient: bool) -> None:
    """Value iteration, mixing the last few backups so that their residuals cancel (Anderson, 1965)."""
    moves, turns = np.zeros((2, MEMORY, it.process.n_states + 1))
    gram, ridge = np.zeros((MEMORY, MEMORY)), np.eye(MEMORY)
    last_values, last_change, residuals = it.values, it.values, []
    for count in itertools.count():
        if it.check():
            return
        residuals.append(it.residual)
        if count >= 9 and min(residuals[-6:]) > min(residuals[:-6]) / 2:
            return
        values = it.centred(it.fresh.copy())
        change = values - it.values
        if count:
            slot = count % MEMORY
            moves[slot], turns[slot] = values - last_values, change - last_change
            gram[slot] = gram[:, slot] = turns @ turns[slot]
        last_values, last_change, it.values = values, change, values
        if 0 < (scale := gram[count % MEMORY, count % MEMORY]) < 1e200:
            with contextlib.suppress(np.linalg.LinAlgError):
                it.values = values - np.linalg.solve(gram + 1e-10 * scale * ridge, turns @ change) @ moves


def modified_policy_iteration(it: Iteration, patient: bool) -> None:
    """After each improvement, sweeps the policy alone until its own error is the lesser one."""
    chains = Chains(it.process)
    if it.start is None:  # the backup of zeros needs no outcomes
        it.values[:-1], greedy = it.process.best_pairs(it.process.reward)
        spans = []
        for _ in range(4):
            spans.append(it.measure(chains.of(greedy).back_up(it.values, it.fresh)))
            it.step()
        if not patient and spans[-1] > spans[0] * SLOW**3:
            return
    for rounds in itertools.count():
        before = it.residual
        if it.check() or it.stalled:
            return
        # Improvements shrink faster and faster as the policy settles, so each round asks for more.
        wanted = max(it.residual * min(0.1, (it.residual / before) ** 2 or 1), it.target / 2)
        chain, residual = chains.of(it.choice), it.residual
        it.step()
        for sweeps in range(1, 100):
            residual = it.measure(chain.back_up(it.values, it.fresh))
            it.values, it.fresh = it.fresh, it.values
            slow = sweeps >= 4 and residual > it.residual * SLOW**sweeps
            if not patient and (slow or rounds > 30):
                return
            if residual <= wanted or (slow and sweeps >= 20):
                break
        it.centred(it.values)


def _equations(chain: Process) -> Entries:
    """I - gamma P."""
    states, model = np.arange(chain.n_states), chain.model
    row, goes_on = owners(chain.first_outcome), model.successor < chain.n_states
    return Entries(
        np.append(states, row),
        np.append(states, np.where(goes_on, model.successor, row)),
        np.append(np.ones(len(states)), model.probability * goes_on * -chain.gamma),
        len(states),
    )


def _with_leap(process: Process, choice: Ints, values: Floats) -> Ints:
    """In each state the better of `choice` and of heading for the best state, which may lie beyond many rounds."""
    graph = Graph(process)
    walk = graph.route([int(values[:-1].argmax())], graph.every_pair())
    heading = np.where(walk < 0, choice, walk)
    heading = made_proper(process, heading) if process.gamma == 1 else heading
    own, other = (Linear(_equations(chain)).solve(chain.reward) for chain in map(process.take, (choice, heading)))
    leap = np.where(other > own + 1e-12 * np.abs(own), heading, choice)
    return made_proper(process, leap) if process.gamma == 1 else leap


def policy_iteration(it: Iteration, patient: bool) -> None:
    """Solves for the correction to the values, so that each round also refines the last one's solution."""
    process, system, chains = it.process, None, Chains(it.process)
    seen: collections.Counter[int] = collections.Counter()
    for rounds in range(1000 + process.n_states):
        if it.check() or it.stalled:
            return
        choice = made_proper(process, it.choice) if process.gamma == 1 else it.choice
        if not patient and rounds in (8, 32) and process.has_choices:
            choice = _with_leap(process, choice, it.fresh)
        chain, key = chains.of(choice), hash(choice.tobytes())
        if not seen[key] or system is None or process.has_choices:
            system = Linear(_equations(chain), system)
        seen[key] += 1
        if seen[key] > 6:
            return
        low, high, _ = chain.back_up(it.values, it.fresh)
        change = (it.fresh - it.values)[:-1] - (0 if process.ends else (low + high) / 2)
        it.values[:-1] += system.roughly(change)
        it.centred(it.values)
        # Along a corridor each round improves one more state, which a sweep does for less.
        for _ in range(0 if patient else 4 * (rounds - 8)):
            it.check()
            it.step()
    it.check()


METHODS = {
    method.__name__: method for method in (value_iteration, policy_iteration, modified_policy_iteration, gauss_seidel)
}


def converge(process: Process, job: Job, goal: Callable[[float], float], start: Floats | None = None) -> Iteration:
    """By the job's method or else by each in turn: for small models, for well-mixed ones, for deep ones, for any."""
    it = Iteration(process, job, goal, start)
    cheap = process.shared is not None or len(process.model.successor) <= SMALL_SWEEP
    methods = (
        compiled_policy_iteration,
        anderson if cheap else modified_policy_iteration,
        gauss_seidel,
        policy_iteration,
    )
    with np.errstate(over="ignore", invalid="ignore"):
        for method in [METHODS[job.method]] if job.method else methods[not is_small(process) :]:
            method(it, job.method is not None)
            job.finished_by = method.__name__
            if it.done:
                break
    return it
