"""`solve`, `evaluate` and `stationary_distribution`."""

import functools
from typing import Any

import numpy as np

from .. import backends, checks
from ..backends.crew import Crew
from ..backends.progress import Bar
from ..backends.structures import Floats
from ..problems.mdp import MDP, require_mdp
from ..tables.aligning import as_policy
from ..tables.policy import Policy
from .average import best_gain
from .bounds import discounted
from .chains import closed_matrix, gains_of
from .horizon import backward
from .iteration import Job
from .methods import METHODS
from .mixing import quick_shares
from .process import Process
from .solution import Solution
from .stationary import long_run_shares
from .total import total


def solve(
    mdp: MDP,
    *,
    gamma: float | None = None,
    horizon: int | None = None,
    average: bool = False,
    tol: float | None = None,
    method: str | None = None,
    threads: int | None = None,
    backend: str | None = None,
    progress: bool | None = None,
) -> Solution:
    """The optimal values and a policy that collects them.

    Args:
        gamma: The discount; 1 is the total reward.
        horizon: A number of steps to plan for. The model's time limit counts only if it is given here.
        average: Whether to maximise the long-run reward for each step instead.
        tol: The largest absolute error to accept. By default 1e-8, or the least that float64 can
            certify if that is larger.
        method: "value_iteration", "policy_iteration", "modified_policy_iteration" or "gauss_seidel".
            By default it is chosen from the model's structure and the progress seen.

    Raises:
        ConvergenceError: If the tolerance cannot be certified.
    """
    if method is not None:
        checks.one_of("method", method, METHODS)
        if horizon is not None and method != "value_iteration":
            raise ValueError(f"a horizon is solved by backward induction, which is 'value_iteration', not {method!r}")
        if average and method == "gauss_seidel":
            raise ValueError("method 'gauss_seidel' need not converge with average=True; choose another")
    return _plan(mdp, None, gamma, horizon, average, tol, method, threads, backend, progress)


def evaluate(
    mdp: MDP,
    policy: Any,
    *,
    gamma: float | None = None,
    horizon: int | None = None,
    average: bool = False,
    tol: float | None = None,
    threads: int | None = None,
    backend: str | None = None,
    progress: bool | None = None,
) -> Solution:
    """The exact values of a policy. The keywords are those of `solve`.

    `policy` is a `Policy` or a `{state: action}`, by label, or an array of action positions or of
    probabilities shaped (states, actions). With a horizon it may have a row for each step.
    """
    aligned = as_policy(require_mdp("mdp", mdp)._pairs, policy, horizon)
    return _plan(mdp, aligned, gamma, horizon, average, tol, None, threads, backend, progress)


def _discount(gamma: float | None, horizon: int | None, average: bool) -> float:
    if checks.flag("average", average) and (gamma is not None or horizon is not None):
        raise ValueError(f"average=True and {'horizon' if gamma is None else 'gamma'} are two objectives; give one")
    if gamma is None and horizon is None and not average:
        raise ValueError("say what to maximise: gamma= (1 for the total reward), horizon= or average=True")
    return 1.0 if gamma is None else checks.number("gamma", gamma, 0, 1)


def _pair_values(mdp: MDP, gamma: float, backend: str, values: Floats, gain: Floats | None) -> Floats:
    process = Process.of(mdp, gamma, backends.choose(backend).kernels, Crew(1))
    return process.pair_values(values) - (0 if gain is None else gain[process.state])


def _plan(
    mdp: MDP,
    policy: Policy | None,
    gamma: float | None,
    horizon: int | None,
    average: bool,
    tol: float | None,
    method: str | None,
    threads: int | None,
    backend: str | None,
    progress: bool | None,
) -> Solution:
    mdp, gamma, chosen = require_mdp("mdp", mdp), _discount(gamma, horizon, average), backends.choose(backend)
    job = Job(None if tol is None else checks.positive("tol", tol), method, Bar("solving", progress))
    with job.bar, Crew(threads) as crew:
        process = Process.of(mdp, gamma, chosen.kernels, crew)
        if policy is not None and horizon is None:
            process = process.follow(policy)
        if horizon is not None:
            values, ahead, choice, bound = backward(process, checks.integer("horizon", horizon, 1), job, policy)
        elif average:
            if policy is None:
                values, ahead, choice, bound, at_floor = best_gain(process, job)
            else:
                (values, ahead, bound), choice, at_floor = gains_of(process), policy._choice, True
                job.iterations, job.finished_by = 1, "linear_solve"
            bound = job.accept(bound, process.reward, at_floor)
        else:
            found = discounted(process, job) if gamma < 1 else total(process, job, mdp._pairs.states)
            values, ahead, choice = found.values, found.values, found.choice
            bound = job.accept(found.error_bound, values, found.at_floor)
    q = functools.partial(_pair_values, mdp, gamma, chosen.name, ahead, values if average else None)
    acting, bias = choice if policy is None else policy, _by_state(ahead) if average else None
    return Solution(mdp, _by_state(values), bound, job.iterations, job.finished_by, acting, q, bias)


def _by_state(values: Floats) -> Floats:
    return checks.read_only(values[:-1] + 0.0)  # adding 0 makes -0 into 0


def stationary_distribution(mdp: MDP, policy: Any) -> Floats:
    """The long-run share of steps taken in each state, restarting from `start` after termination.

    The time limit plays no part.
    """
    mdp = require_mdp("mdp", mdp)
    start = mdp._live_start()
    chain = Process.of(mdp, 1.0, backends.choose().kernels, Crew(1)).follow(as_policy(mdp._pairs, policy))
    if (quick := quick_shares(chain.matrix(), start, chain.terms)) is not None:
        return quick
    shares = long_run_shares(closed_matrix(chain, start), np.append(start, 0))
    distribution: Floats = shares[:-1] / shares[:-1].sum()
    return distribution
