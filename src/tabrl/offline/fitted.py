"""Fitting a regressor again and again to targets that its own predictions give."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import checks
from ..backends.structures import Flags, Floats, Ints
from ..errors import ConvergenceError
from .inputs import Inputs
from .log import Log, require_log, sums_to_come
from .model import dead_ends, learnable
from .provenance import mark_of
from .regression import Fit, horizon_of

UNDISCOUNTED_ITERATIONS = 1000
SETTLED = 1e-6  # a change of targets, as a share of the largest, that ends the iterations


def _iterate(
    fit: Fit,
    log: Log,
    rows: Any,
    actions: Ints,
    targets_of: Callable[[], Floats],
    first: Floats,
    gamma: float,
    iterations: int | None,
    usable: Flags,
) -> Fit:
    unbounded = iterations is None and gamma == 1
    if iterations is None:  # enough for the discount to fall to a thousandth
        iterations = UNDISCOUNTED_ITERATIONS if unbounded else math.ceil(math.log(1e-3) / math.log(max(gamma, 1e-9)))
    if not len(known := np.flatnonzero(usable)):
        raise ValueError("no row of the log has a known outcome")
    targets, rows, reward = first[known], rows[known], np.abs(first if fit._actions else log.reward).max()
    for done in range(checks.integer("iterations", iterations, 1)):
        fit._learn(rows, actions[known], targets)
        previous, targets = targets, targets_of()[known]
        fit._check(targets, reward, horizon_of(gamma, done + len(log)) if fit._actions is None else done + 2)
        fit.changes.append(float(np.abs(targets - previous).max()))
        if fit.changes[-1] <= SETTLED * np.abs(targets).max():
            return fit
    if unbounded:
        raise ConvergenceError(
            f"targets still change by {fit.changes[-1]:.3g} after {iterations:,} iterations at gamma 1; "
            "give iterations=, the number of steps to look ahead"
        )
    return fit


def _allowed(log: Log, known: Flags, generalises: bool) -> Flags:
    """By state and action: those tried in the state, widened by features to the masks or to a state never left."""
    found = log._positions
    allowed = np.zeros((len(found.states), len(found.actions)), bool)
    allowed[found.state[known], found.action[known]] = True
    if not generalises:
        return allowed
    allowed[~allowed.any(axis=1)] = True
    if log.legal is not None and log.next_legal is not None:
        allowed[found.next_state[log._goes_on]] = log.next_legal[log._goes_on]
        allowed[found.state] = log.legal
    return allowed


def fitted_q_iteration(
    log: Log,
    regressor: Any,
    *,
    gamma: float,
    iterations: int | None = None,
    features: Any = None,
    dead_end: float | None = None,
) -> Fit:
    """Ernst, Geurts and Wehenkel's method: fits a copy of `regressor` for each action to `reward + gamma * max q`.

    An action never tried is neither bootstrapped from nor recommended. Where states are labels and there are no
    features, that holds state by state, and the log's gaps are left out unless `dead_end` gives the value of a state
    that is never left. Otherwise the regressor generalises between states.
    """
    gamma, (actions, action) = checks.number("gamma", gamma, 0, 1), require_log(log)._action_positions
    inputs, state, after = Inputs.of_log(log, features)
    fit, onward = Fit(inputs, actions, regressor, "fit"), np.flatnonzero(log._goes_on)
    allowed = True if log.next_legal is None else log.next_legal[onward]
    usable, reward, fit._fitted_to = ~log._unknown, log.reward, mark_of(log)
    generalises = inputs.labels is None or features is not None
    if generalises and dead_end is not None:
        raise ValueError("dead_end is for labels without features; here the regressor gives every state its value")
    if dead_end is not None:
        stranded = log._goes_on & dead_ends(log, log._positions)[after]
        reward = reward + gamma * checks.number("dead_end", dead_end) * stranded
    elif not generalises:
        usable = learnable(log, "give its value as dead_end=")
    if inputs.labels is not None:
        fit._allowed = _allowed(log, usable, generalises)
        allowed = fit._allowed[after[onward]]
    distinct, which = np.unique(after[onward], axis=0, return_inverse=True)
    following = inputs(distinct) if len(onward) else None

    def targets() -> Floats:
        futures = np.zeros(len(log))
        if following is not None:
            scores = fit._scores(following)[which.reshape(-1)]
            best = np.max(scores, axis=1, where=allowed & ~np.isnan(scores), initial=-np.inf)
            futures[onward] = np.where(best > -np.inf, best, 0.0)
        return reward + gamma * futures

    return _iterate(fit, log, inputs(state), action, targets, reward, gamma, iterations, usable)


def fitted_value(
    log: Log, regressor: Any, *, gamma: float, target: str = "td", iterations: int | None = None, features: Any = None
) -> Fit:
    """The state values of the policy that made the log, from "td" or "monte_carlo" targets.

    A Monte Carlo return that was cut short bootstraps from where it was cut.
    """
    gamma, whole = checks.number("gamma", gamma, 0, 1), checks.one_of("target", target, ("td", "monte_carlo")) != "td"
    inputs, state, after = Inputs.of_log(require_log(log), features)
    ends = log._last | np.append(log._unknown[1:], False) if whole else np.ones(len(log), bool)
    fit, onward, decay = Fit(inputs, None, regressor, "fit"), np.flatnonzero(log._goes_on & ends), gamma * ~ends
    following = inputs(after[onward]) if len(onward) else None

    def targets() -> Floats:
        rewards = log.reward.copy()
        if following is not None:
            rewards[onward] += gamma * fit._scores(following)[:, 0]
        return sums_to_come(rewards, decay)  # type: ignore[no-any-return]

    first = sums_to_come(log.reward, decay)
    return _iterate(
        fit, log, inputs(state), np.zeros(len(log), np.int64), targets, first, gamma, iterations, ~log._unknown
    )
