"""Policies for a simulator to follow: a table of actions, a rule written as a function, or both."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numba import carray, cfunc, typeof

from .. import checks
from ..backends.numba.parcels import Parcel, unpack
from ..backends.numba.platform import inline
from ..backends.numba.pointers import call, raw, raw_type
from ..backends.numba.samplers import open_uniform
from ..backends.numba.spaces import address_in, row_in, slot_of
from ..backends.structures import CONSULT, FAULT, SCENE, Floats, Ints, Positions, Records, Space
from ..errors import SimulatorError
from ..tables.spaces import NO_SPACE
from ..tables.vector_policy import TablePolicy, first_best
from .entries import SIGNATURE
from .functions import require_function
from .policies import as_vector_policy, is_rule, is_uniform
from .simulator import Simulator

FIRST_LEGAL, ANY_LEGAL = -1, -2


class Guidance(NamedTuple):
    size: int = 0
    n_actions: int = 0
    masked: int = 0
    otherwise: int = FIRST_LEGAL  # or ANY_LEGAL, or an action: where the table has none and there is no rule
    rule: int = 0
    params: int = 0
    space: Space = NO_SPACE  # of size 0 if there is no table
    choice: Positions = np.zeros(0, np.int32)
    chances: Floats = np.zeros(0)
    stochastic: int = 0


GUIDANCE = raw_type(typeof(Guidance()))


@inline
def _draw(guidance: Guidance, scene: Any, flags: Ints, row: int) -> int:
    """A legal action by the chances of a row or, for row -1, uniformly; -1 if none has a chance."""
    total, point, action = 0.0, 0.0, -1
    for picking in range(2):
        for k in range(guidance.n_actions):
            chance = 1.0 if row < 0 else guidance.chances[row * guidance.n_actions + k]
            if chance > 0 and (flags[k] if guidance.masked else 1):
                total += chance
                action = k if picking and total - chance <= point else action
        if not picking:
            total, point = 0.0, total * open_uniform(scene.random)
    return action


def _follow(scenes: Any, words: Any, _: int, context: int) -> int:
    guidance, scene, sight = unpack(context, GUIDANCE), carray(scenes, 1, SCENE)[0], raw(carray(words, 1, np.int64))
    space, flags, action = guidance.space, sight[guidance.size :], -1
    if space.size:
        address = address_in(space, sight)
        row = row_in(space, slot_of(space, address, sight)) if space.n_slots else address
        if row >= 0:
            action = _draw(guidance, scene, flags, row) if guidance.stochastic else guidance.choice[row]
        scene.untried += action < 0
    if action < 0:
        if guidance.rule:
            return call(guidance.rule, scene, sight, CONSULT, guidance.params)  # type: ignore[no-any-return]
        action = _draw(guidance, scene, flags, -1) if guidance.otherwise == ANY_LEGAL else max(guidance.otherwise, 0)
        while guidance.otherwise == FIRST_LEGAL and guidance.masked and not flags[action]:
            action += 1
    if guidance.masked and not flags[action]:
        scene.asked = CONSULT - 1 - action
        return FAULT
    return action


@functools.cache
def _following() -> Any:
    return cfunc(SIGNATURE, cache=True, error_model="numpy")(_follow)


def guide_for(simulator: Simulator, policy: Any, fallback: Any = None) -> Any:
    if hasattr(policy, "_guide"):  # a policy with a compiled form of its own
        return _same_words(simulator, policy)._guide(simulator._masked)
    return Guide(simulator, policy, fallback)


def _same_words(simulator: Simulator, policy: Any) -> Any:
    policy = as_vector_policy(simulator, policy)
    if (policy._space.floats, policy._space.edges) != (simulator._space.floats, None):
        raise ValueError(f"policy was learned on bins, or on numbers of another type than {simulator.state_dtype}")
    if not (isinstance(policy, TablePolicy) or hasattr(policy, "_guide")):
        raise ValueError(f"{policy} cannot be compiled; use it on the simulator's to_gymnasium()")
    return policy


class Guide:
    """`fallback`, an action or a rule, acts where a table has no action; by default the first legal action does."""

    def __init__(self, simulator: Simulator, policy: Any, fallback: Any = None) -> None:
        engine, self._rule = simulator._engine, None
        guidance = Guidance(simulator.state_size, simulator.n_actions, int(simulator._masked), params=engine.params)
        if is_rule(policy):
            if fallback is not None:
                raise ValueError("fallback is for the states that a table lacks, and this policy is no table")
            fallback, name = policy, "policy"
        else:
            guidance, name = _with_table(guidance, _same_words(simulator, policy)), "fallback"
        if callable(fallback):
            if hasattr(fallback, "saved"):  # a file names it, and it was not given again
                fallback()
            self._rule = engine.rule(require_function(name, fallback))
            guidance = guidance._replace(rule=self._rule.address)
        elif fallback is not None:
            action = ANY_LEGAL if is_uniform(fallback) else checks.integer(name, fallback, 0, simulator.n_actions - 1)
            guidance = guidance._replace(otherwise=action)
        self._parcel = Parcel(guidance, as_pointers=True)
        self.address, self.context = _following().address, self._parcel.address

    def explain(self, scene: Records, sight: Ints, where: str) -> BaseException:
        if self._rule and scene["asked"][0] == CONSULT:
            return self._rule.explain(scene, sight, CONSULT, where)
        return SimulatorError(f"{where}: the policy chose {CONSULT - 1 - scene['asked'][0]}, which is not legal")


def _with_table(guidance: Guidance, policy: TablePolicy) -> Guidance:
    scores, space = policy._scores, policy._index.lower() if policy._index else policy._space.lower()
    if policy._stochastic:
        return guidance._replace(space=space, chances=np.array(scores, np.float64).reshape(-1), stochastic=1)
    choice = np.where(np.isfinite(scores).any(-1), first_best(scores), -1).astype(np.int32)
    return guidance._replace(space=space, choice=choice)
