"""Weights that are computed, not learned: the best there are, those that TD leads to, and their error."""

from typing import Any, NamedTuple

import numpy as np

from .. import checks
from ..approximation.features import Sparse, require_features
from ..backends.structures import Floats
from ..planning.verbs import evaluate, stationary_distribution
from ..problems.mdp import MDP, require_mdp
from ..tables.aligning import as_policy
from .inputs import Inputs
from .log import Log, require_log, sums_to_come

MAX_UNKNOWNS = 8192


class LinearFit(NamedTuple):
    """`value` is by state, where states are labels. For vectors it is `features.transform(states) @ weights`."""

    weights: Floats
    value: Floats | None


def _emphasis(mdp: MDP, policy: Any, weights: Any) -> Floats:
    if weights is None:
        return stationary_distribution(mdp, policy)
    given = checks.finite("weights", weights)
    if given.shape != (mdp.n_states,) or given.min() < 0 or not given.any():
        raise ValueError(f"weights must be {mdp.n_states} numbers, none negative and some positive, not {given!r:.200}")
    shares: Floats = given / given.sum()
    return shares


def _true_values(mdp: MDP, policy: Any, gamma: float, shares: Floats) -> Floats:
    values = np.where(shares > 0, evaluate(mdp, policy, gamma=gamma).value, 0.0)
    if (wrong := ~np.isfinite(values)).any():
        raise ValueError(
            f"the policy's value is {values[wrong][0]} in state {mdp.states[wrong].item(0)!r}: no error is finite"
        )
    return values


def value_error(mdp: MDP, policy: Any, values: Any, *, gamma: float, weights: Any = None) -> Any:
    """The mean squared error of `values`, by state, weighted by `weights` or else by the on-policy distribution.

    Values with a leading axis of runs give an error for each.
    """
    given = checks.numeric("values", getattr(values, "value", values))
    if given.shape[-1:] != (require_mdp("mdp", mdp).n_states,):
        raise ValueError(f"values must have an entry for each of {mdp.n_states} states, not shape {given.shape}")
    shares = _emphasis(mdp, policy, weights)
    errors = np.where(shares > 0, given - _true_values(mdp, policy, gamma, shares), 0.0) ** 2 @ shares
    return errors if errors.ndim else float(errors)


def _solved(features: Sparse, matrix: Sparse, vector: Floats) -> Floats:
    """The shortest solution, so that features may be redundant, in units in which they are all of one size."""
    used = np.flatnonzero(abs(matrix).sum(axis=0) + abs(matrix).sum(axis=1))
    if len(used) > MAX_UNKNOWNS:
        raise ValueError(
            f"least squares takes at most {MAX_UNKNOWNS:,} features in use, not {len(used):,}; train TD instead"
        )
    weights = np.zeros(len(vector))
    units = 1 / np.maximum(np.sqrt((features * features).sum(axis=0))[used], 1e-150)
    scaled = units[:, None] * matrix.tocsr()[used][:, used].toarray() * units
    weights[used] = units * np.linalg.lstsq(scaled, units * vector[used], rcond=1e-13)[0]
    return weights


def _listed(mdp: MDP, features: Any) -> Sparse:
    """A state in which nothing more can happen is worth 0, whatever its features."""
    return require_features(features).of_labels(require_mdp("mdp", mdp)._pairs.states) * ~mdp._at_rest[:, None]


def best_weights(mdp: MDP, policy: Any, features: Any, *, gamma: float, weights: Any = None) -> LinearFit:
    """Those with the least `value_error`. What error is left is the features' own."""
    matrix, shares = _listed(mdp, features), _emphasis(mdp, policy, weights)
    weighed = (matrix * shares[:, None]).T
    found = _solved(matrix, weighed @ matrix, weighed @ _true_values(mdp, policy, gamma, shares))
    return LinearFit(found, matrix @ found)


def _td_system(mdp: MDP, policy: Any, matrix: Sparse, gamma: float, weights: Any) -> tuple[Sparse, Floats]:
    """A and b of Sutton and Barto's 9.11: the mean update of TD(0) is b - A w."""
    from scipy.sparse import csr_array

    (first, successor, probability, _, end), pairs = mdp._transitions, mdp._pairs
    choice = csr_array((as_policy(pairs, policy).weights(), np.arange(len(pairs)), pairs.first), (end, len(pairs)))
    moves = choice @ csr_array((probability, successor, first), (len(pairs), end + 1))[:, :end]
    weighed = (matrix * _emphasis(mdp, policy, weights)[:, None]).T
    return weighed @ (matrix - checks.number("gamma", gamma, 0, 1) * (moves @ matrix)), weighed @ (
        choice @ mdp._means.reward
    )


def td_fixed_point(mdp: MDP, policy: Any, features: Any, *, gamma: float, weights: Any = None) -> LinearFit:
    """Where semi-gradient TD(0) comes to rest, if it does, with states updated in the shares `weights`."""
    matrix = _listed(mdp, features)
    found = _solved(matrix, *_td_system(mdp, policy, matrix, gamma, weights))
    return LinearFit(found, matrix @ found)


def td_sweeps(
    mdp: MDP, policy: Any, features: Any, start: Any, *, gamma: float, alpha: float, sweeps: int, weights: Any = None
) -> Floats:
    """The weights, from `start` on, after each of some sweeps of TD(0)'s mean update. They may well diverge."""
    system, pull = _td_system(mdp, policy, _listed(mdp, features), gamma, weights)
    path, alpha = [checks.finite("start", start)], checks.positive("alpha", alpha)
    if path[0].shape != pull.shape:
        raise ValueError(f"start must be {len(pull)} weights, not shaped {path[0].shape}")
    checks.afford(f"{sweeps:,} sweeps", 16 * checks.integer("sweeps", sweeps) * len(pull))
    for _ in range(int(sweeps)):
        path.append(path[-1] + alpha * (pull - system @ path[-1]))
    return np.array(path)


def lstd(log: Log, features: Any, *, gamma: float, lam: float = 0.0) -> LinearFit:
    """Least-squares TD(lambda): the values of the policy that made the log, with no step size."""
    gamma, known = checks.number("gamma", gamma, 0, 1), ~require_log(log)._unknown
    inputs, state, after = Inputs.of_log(log, require_features(features), dense=False)
    rows = inputs(state) * known[:, None]
    decay = gamma * checks.number("lam", lam, 0, 1) * ~log._last
    changes = sums_to_come((rows - gamma * inputs(after) * log._goes_on[:, None]).tocsr(), decay)
    found = _solved(rows, rows.T @ changes, rows.T @ sums_to_come(log.reward * known, decay))
    return LinearFit(found, None if inputs.labels is None else inputs(np.arange(len(inputs.labels))) @ found)
