"""Which discount explains a subject's choices."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..backends.structures import Floats, Ints
from ..planning.verbs import solve
from ..problems.mdp import MDP, require_mdp
from ..tables.pairs import Pairs, reduce_pieces
from .log import Log, require_log

GRID = np.concatenate([np.arange(36) / 40, 1 - np.geomspace(0.1, 0.001, 13)])  # even in gamma, then in the horizon
DROP = 3.841458820694124 / 2  # of the log likelihood at the ends of a 95% interval: half a chi-squared quantile
PRECISION = 1e-5


class DiscountFit(NamedTuple):
    """`interval` holds every `gamma` that the choices do not reject at 95%, whatever the temperature."""

    gamma: float
    temperature: float
    interval: tuple[float, float]
    log_likelihood: float


def _choices(pairs: Pairs, log: Log) -> Ints:
    """How often each pair was chosen."""
    found = log._positions
    state = pairs.states.find_all(found.states)[found.state]
    action = pairs.actions.find_all(found.actions)[found.action]
    pair = np.where(state < 0, -1, pairs.find(state, action))
    if pair[row := pair.argmin()] < 0:
        raise ValueError(
            f"row {log._rows[row]}: the model has no action {found.actions[found.action[row]]!r} "
            f"in state {found.states[found.state[row]]!r}"
        )
    return np.bincount(pair, minlength=len(pairs))


def _best_temperature(pairs: Pairs, chosen: Ints, regret: Floats) -> tuple[float, float]:
    """The greatest log likelihood, and its temperature. It is concave in the inverse, so its slope has one root."""
    from scipy.optimize import brentq

    visits, given_up = reduce_pieces(np.add, chosen, pairs.first, 0), float(chosen @ regret)

    def likelihood_and_slope(beta: float) -> tuple[float, float]:
        weights = np.exp(-beta * regret)
        totals = reduce_pieces(np.add, weights, pairs.first, 1.0)
        expected = reduce_pieces(np.add, weights * regret, pairs.first, 0.0) / totals
        return float(-beta * given_up - visits @ np.log(totals)), float(visits @ expected - given_up)

    felt = regret[(regret > 0) & (visits[pairs.state] > 0)]
    if not len(felt) or likelihood_and_slope(low := 1e-9 / felt.max())[1] <= 0:
        return likelihood_and_slope(0)[0], math.inf
    high = 100 / felt.min()
    if not given_up:
        return likelihood_and_slope(high)[0], 0.0
    beta = math.exp(brentq(lambda x: likelihood_and_slope(math.exp(x))[1], math.log(low), math.log(high)))
    return likelihood_and_slope(beta)[0], 1 / beta


def _interval(likelihood: Callable[[float], float], best: float) -> tuple[float, float]:
    """From the lowest discount that is not rejected to the highest; the likelihood may have several peaks."""
    from scipy.optimize import brentq

    def excess(gamma: float) -> float:
        return likelihood(gamma) - likelihood(best) + DROP

    points = np.union1d(GRID, [best])
    first, last = np.flatnonzero([excess(gamma) >= 0 for gamma in points])[[0, -1]]
    low = 0.0 if first == 0 else brentq(excess, points[first - 1], points[first], xtol=PRECISION)
    high = 1.0 if last == len(points) - 1 else brentq(excess, points[last], points[last + 1], xtol=PRECISION)
    return low, high


def fit_discount(mdp: MDP, log: Log) -> DiscountFit:
    """The likeliest `gamma` and `temperature` of a subject who chooses in proportion to `exp(q / temperature)`.

    `q` are the model's optimal action values. Only the log's states and actions are read.
    """
    from scipy.optimize import minimize_scalar

    pairs = require_mdp("mdp", mdp)._pairs
    chosen = _choices(pairs, require_log(log))

    @functools.cache
    def profile(gamma: float) -> tuple[float, float]:
        solution = solve(mdp, gamma=gamma, progress=False)
        q = solution._scores
        regret = reduce_pieces(np.maximum, q, pairs.first, 0.0)[pairs.state] - q
        # A low enough temperature would make a preference of the solver's error.
        regret[regret <= 2 * solution.error_bound + 1e-13 * np.abs(q).max()] = 0
        return _best_temperature(pairs, chosen, regret)

    def likelihood(gamma: float) -> float:
        return profile(float(gamma))[0]

    peak = int(np.argmax([likelihood(gamma) for gamma in GRID]))
    bounds = GRID[max(peak - 1, 0)], GRID[min(peak + 1, len(GRID) - 1)]
    refined = minimize_scalar(lambda gamma: -likelihood(gamma), bounds=bounds, options={"xatol": PRECISION})
    best = float(max(GRID[peak], refined.x, key=likelihood))
    return DiscountFit(best, profile(best)[1], _interval(likelihood, best), likelihood(best))
