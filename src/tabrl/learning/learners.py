"""Learners: frozen descriptions of algorithms."""

import dataclasses
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from .. import checks
from ..backends import structures
from ..backends.structures import BEST, CRITIC, DOUBLE, EXPECTED, FOLLOW, SAMPLED, VISIT, Rule
from ..schedules import Rate, Visits, lower, lower_step_size
from .defaults import Setting, default_alpha, default_explorer
from .explorers import Boltzmann, Explorer, lower_explorer
from .method import Method

FOLLOWING = structures.Explorer(FOLLOW, lower(0.0))


def require_learner(learner: Any) -> "Learner":
    if not isinstance(learner, Learner):
        raise TypeError(f"learner must be one for states and actions, such as QLearning(gamma=0.99), not {learner!r}")
    return learner


def _same(one: Any, other: Any) -> bool:
    return (
        np.array_equal(one, other) if hasattr(one, "__array__") or hasattr(other, "__array__") else bool(one == other)
    )


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Learner:
    """`alpha=None` is a step size that decays with the visits to each value, at a pace that suits the learner."""

    gamma: float | None = None
    alpha: Rate | None = None
    initial: float = 0.0

    def __post_init__(self) -> None:
        checks.number("initial", self.initial)
        self._method()

    def __repr__(self) -> str:
        """Leaves out the defaults."""
        values = ((field.name, field.default, getattr(self, field.name)) for field in dataclasses.fields(self))
        given = [f"{name}={value!r}" for name, default, value in values if repr(value) != repr(default)]
        return f"{type(self).__name__}({', '.join(given)})"

    def __eq__(self, other: object) -> bool:
        """A policy may be an array, which the usual comparison of fields cannot take."""
        return type(other) is type(self) and all(map(_same, vars(self).values(), vars(other).values()))

    def __hash__(self) -> int:
        return hash((type(self), self.gamma, self.alpha, self.initial))

    def _method(self) -> Method:
        raise TypeError(f"{type(self).__name__} is only a base of the learners")

    def _method_for(self, setting: Setting) -> Method:
        """With the defaults that suit the setting."""
        method, traces = self._method(), getattr(self, "traces", None)
        if method.lam and not setting.binary:
            if traces == "replacing":
                raise ValueError("replacing traces need features that are 0 or 1; others can only accumulate")
            method = method._replace(accumulate=True)
        rule = method.rule
        if getattr(self, "explore", 0) is None and method.policy is None:
            rule = rule._replace(explorer=lower_explorer(default_explorer(setting)))
        if self.alpha is None and not method.gradient:
            rule = rule._replace(alpha=lower(default_alpha(method, setting)))
        return method._replace(rule=rule, normalised=self.alpha is None)

    def _gamma(self) -> float:
        if self.gamma is None:
            raise TypeError(f"{type(self).__name__} needs gamma=: the discount is part of the problem")
        return checks.number("gamma", self.gamma, 0, 1)

    def _rule(self, target: int, explorer: structures.Explorer) -> Rule:
        gamma = self._gamma()
        alpha = lower_step_size(Visits() if self.alpha is None else self.alpha)
        return Rule(target, gamma, alpha, explorer)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class _Control(Learner):
    explore: Explorer | None = None

    _target: ClassVar[int] = SAMPLED

    def _explorer(self) -> structures.Explorer:
        return lower_explorer(default_explorer(Setting()) if self.explore is None else self.explore)

    def _method(self) -> Method:
        return Method(self._rule(self._target, self._explorer()))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class _Differential(_Control):
    """With `average=True` in place of `gamma`, the gain is learned too, with a step of `eta * alpha`."""

    average: bool = False
    eta: float = 0.01

    def _gamma(self) -> float:
        if self.average and self.gamma is not None:
            raise ValueError("average=True and gamma are two objectives; give one")
        return 1.0 if self.average else super()._gamma()

    def _method(self) -> Method:
        eta = checks.positive("eta", self.eta, 1) * checks.flag("average", self.average)
        if not self.average and self.eta != _Differential.eta:
            raise ValueError("eta is the step size of the gain, and needs average=True")
        return super()._method()._replace(eta=eta)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class _Traced(Learner):
    """With `lam` above 0, each error also reaches earlier steps, fading by `gamma * lam`."""

    lam: float = 0.0
    traces: str | None = None

    def _traced(self, method: Method) -> Method:
        lam = checks.number("lam", self.lam, 0, 1)
        if lam and method.eta:
            raise ValueError(f"lam={lam} does not go with average=True: the differential forms are one-step")
        accumulate = (
            self.traces is not None
            and checks.one_of("traces", self.traces, ("replacing", "accumulating")) == "accumulating"
        )
        return method._replace(lam=lam, accumulate=accumulate)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class QLearning(_Differential, _Traced):
    """Moves q(s, a) towards `reward + gamma * max q(s', .)`: the optimal values, however it explores.

    With `lam` it is Watkins's Q(lambda), whose traces end at each exploring action.
    """

    _target = BEST

    def _method(self) -> Method:
        return self._traced(super()._method())


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Sarsa(_Differential, _Traced):
    """Moves q(s, a) towards `reward + gamma * q(s', a')`, for the action a' that it takes next."""

    _target = SAMPLED

    def _method(self) -> Method:
        return self._traced(super()._method())


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ExpectedSarsa(_Differential):
    """Moves q(s, a) towards `reward + gamma * mean q(s', .)`, the mean under its exploring policy."""

    _target = EXPECTED


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class DoubleQLearning(_Control):
    """Keeps two tables, each valuing the other's best action, so that noise does not look like gain."""

    _target = DOUBLE


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class DynaQ(_Control):
    """Q-learning that, after each step, learns again from `planning_steps` of its last `buffer` real ones."""

    planning_steps: int = 10
    buffer: int = 100_000

    _target = BEST

    def _method(self) -> Method:
        steps = checks.integer("planning_steps", self.planning_steps, 0, 10**6)
        return super()._method()._replace(planning_steps=steps, buffer=checks.integer("buffer", self.buffer, 1, 2**31))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TD(_Traced):
    """Predicts the values of `policy`, moving v(s) towards `reward + gamma * v(s')`."""

    policy: Any = None

    def _method(self) -> Method:
        if self.policy is None:
            raise TypeError("TD needs the policy= whose values it is to predict")
        return self._traced(Method(self._rule(SAMPLED, FOLLOWING), self.policy))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MonteCarlo(_Control):
    """Moves values towards whole returns, by default to their average. With `policy` it predicts; else it controls.

    With `exploring_starts`, each episode begins in any state that is not terminal, with any legal action.
    """

    policy: Any = None
    first_visit: bool = True
    exploring_starts: bool = False

    def _method(self) -> Method:
        starts = checks.flag("exploring_starts", self.exploring_starts)
        if self.policy is not None and (starts or self.explore is not None):
            raise ValueError("with policy=, MonteCarlo follows that policy; it takes no explore= or exploring_starts=")
        rule = self._rule(SAMPLED, self._explorer() if self.policy is None else FOLLOWING)
        first_visit = checks.flag("first_visit", self.first_visit)
        return Method(rule, self.policy, monte_carlo=True, first_visit=first_visit, exploring_starts=starts)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Afterstates(_Control):
    """One value for each position after the agent's move, shared by all the pairs that lead to it.

    `method` is "td" or "monte_carlo". Unless it is to `learn_from_exploration`, what follows an exploring
    move is replaced by the value of the best one.
    """

    gamma: float | None = 1.0
    initial: float = 0.5
    method: str = "td"
    learn_from_exploration: bool = False
    exploring_starts: bool = False

    def _method(self) -> Method:
        whole = checks.one_of("method", self.method, ("td", "monte_carlo")) == "monte_carlo"
        target = SAMPLED if checks.flag("learn_from_exploration", self.learn_from_exploration) else BEST
        rule, starts = (self._rule(target, self._explorer()), checks.flag("exploring_starts", self.exploring_starts))
        return Method(rule, afterstates=True, monte_carlo=whole, exploring_starts=starts)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class _Gradient(Learner):
    """A softmax policy over preferences. `critic_alpha` is the step size of the state values."""

    critic_alpha: float | None = None

    def _climbing(self, alpha: float, critic_alpha: float) -> Method:
        """Takes the default step sizes."""
        rule = self._rule(CRITIC, lower_explorer(Boltzmann(1)))
        if self.alpha is not None and rule.alpha.clock == VISIT:
            raise ValueError(
                "a step size that goes by visits would bias a policy gradient; give a number or another schedule"
            )
        if self.initial:
            raise ValueError("initial has no meaning for preferences, of which only differences count; give table=")
        critic = critic_alpha if self.critic_alpha is None else checks.positive("critic_alpha", self.critic_alpha, 1)
        return Method(rule._replace(alpha=lower(alpha)) if self.alpha is None else rule, critic_alpha=critic)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Reinforce(_Gradient):
    """After each episode, makes each action likelier by how much its return beat the `baseline`, a learned state value.

    With no baseline there is nothing to bootstrap from at a time limit, so the return ends there.
    """

    baseline: bool = True

    def _method(self) -> Method:
        if not checks.flag("baseline", self.baseline) and self.critic_alpha is not None:
            raise ValueError("critic_alpha is the step size of the baseline, and needs baseline=True")
        return self._climbing(*((0.01, 0.02) if self.baseline else (0.002, 0.0)))._replace(monte_carlo=True)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ActorCritic(_Gradient):
    """After each step, makes its action likelier by the TD error of the learned state values."""

    def _method(self) -> Method:
        return self._climbing(0.05, 0.1)
