"""What a policy would have earned, judged from the log of another."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import checks
from ..backends.structures import Floats, Ints
from .chances import chances_of
from .log import Log, require_log
from .provenance import rows_fitted

Interval = tuple[float, float]


@dataclass(frozen=True, repr=False)
class OffPolicyEstimate:
    """The mean return by importance sampling, plain and self-normalised, and that of the logged policy.

    Intervals are at 95%. `effective_sample_size` is in episodes; with few, they are too narrow.
    """

    ips: float
    ips_interval: Interval
    snips: float
    snips_interval: Interval
    logged_value: float
    logged_interval: Interval
    effective_sample_size: float

    def __repr__(self) -> str:
        shown = (
            ("ips", self.ips, self.ips_interval),
            ("snips", self.snips, self.snips_interval),
            ("logged_value", self.logged_value, self.logged_interval),
        )
        parts = ", ".join(f"{name}={value:.4g} +- {high - value:.2g}" for name, value, (_, high) in shown)
        return f"OffPolicyEstimate({parts}, effective_sample_size={self.effective_sample_size:,.1f})"


def _with_interval(estimate: float, influence: Any, witnesses: int) -> tuple[float, Interval]:
    """Student's, from each episode's influence on the estimate. One witness shows no spread."""
    from scipy.special import stdtrit

    count, reach = len(influence), math.inf
    if witnesses > 1:
        reach = float(stdtrit(count - 1, 0.975) * influence.std(ddof=1) / math.sqrt(count))
    return float(estimate), (float(estimate - reach), float(estimate + reach))


def _products_so_far(ratios: Floats, step: Ints) -> Floats:
    """Within each episode, by doubling the reach."""
    reach, longest = 1, step.max()
    with np.errstate(over="ignore", invalid="ignore"):
        while reach <= longest:
            ratios[reach:] *= np.where(step[reach:] >= reach, ratios[:-reach], 1.0)
            reach *= 2
    if not ratios.max() < 1e150:
        raise ValueError("the importance weights overflow: the policy is too far from the logged one to be judged")
    return ratios


def _self_normalised(log: Log, weight: Floats, reward: Floats, step: Ints) -> tuple[float, Floats]:
    """The sum over steps of a weighted mean reward, and each episode's influence on it by the delta method.

    An episode that has ended keeps its last weight, and earns 0.
    """
    final, last_step = weight[log._last], step[log._last]
    total = np.bincount(step, weight) + np.append(0, np.cumsum(np.bincount(last_step, final))[:-1])
    total[total == 0] = np.inf
    mean = np.bincount(step, weight * reward) / total
    during = np.bincount(log.episode, weight * (reward - mean[step]) / total[step])
    after = np.append(np.cumsum((mean / total)[::-1])[::-1], 0)[last_step + 1]
    return mean.sum(), log.n_episodes * (during - final * after)


def evaluate_off_policy(
    log: Log, policy: Any, gamma: float | None = None, *, fallback: Any = None, allow_fitted: bool = False
) -> OffPolicyEstimate:
    """Weighs each reward by how much likelier `policy` was than the logged one to take the actions up to it.

    Args:
        policy: A `Policy`, a `{state: action}`, a function of the state, "uniform", an array by position or, for
            one-step decisions, a probability for each action. A mapping or function may give `{action: probability}`.
        gamma: Needed if any episode has more than one step.
        fallback: The action to take in a state for which the policy has none.
        allow_fitted: Whether to accept rows that the policy was fitted to, on which it looks better than it is.
    """
    if (propensity := require_log(log).propensity) is None:
        raise ValueError("the log has no propensity column: the chance that each logged action had")
    if gamma is None and log.n_episodes < len(log):
        raise ValueError("the log has episodes of several steps, so give gamma=: the discount is part of the problem")
    gamma = 1.0 if gamma is None else checks.number("gamma", gamma, 0, 1)
    if not checks.flag("allow_fitted", allow_fitted) and (
        seen := rows_fitted(getattr(policy, "_fitted_to", None), log)
    ):
        raise ValueError(
            f"policy was fitted to {seen:,} of these {len(log):,} rows, so their noise would count in its favour. Fit "
            "it to one part of log.split(0.5, seed=0) and evaluate it on the other, or pass allow_fitted=True"
        )
    step = np.arange(len(log)) - np.flatnonzero(log._first)[log.episode]
    chance = chances_of(log, policy, fallback)
    weight = _products_so_far(chance / propensity, step)
    reached = (step == 0) | (np.roll(weight, 1) > 0)
    if (forced := reached & (propensity == 1) & (chance < 1 - checks.SUM_TOLERANCE)).any():
        raise ValueError(
            f"row {log._rows[forced.argmax()]}: the logged action had propensity 1, but policy may take another "
            "there, so the log cannot tell its value"
        )
    if not weight.any():
        raise ValueError("no episode of the log begins as the policy would, so the log cannot tell its value")
    reward, final = log.reward * gamma**step, weight[log._last]
    weighed, logged = np.bincount(log.episode, weight * reward), np.bincount(log.episode, reward)
    witnesses = int(np.count_nonzero(final))
    shares = final / final.sum() if witnesses else final
    return OffPolicyEstimate(
        *_with_interval(weighed.mean(), weighed, witnesses),
        *_with_interval(*_self_normalised(log, weight, reward, step), witnesses),
        *_with_interval(logged.mean(), logged, len(logged)),
        float(1 / np.sum(shares**2)) if witnesses else 0.0,
    )
