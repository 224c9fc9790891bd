"""A linear policy as a C function, for a simulator to follow."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numba import carray, cfunc, typeof

from ..backends.numba.explore import Row, choose
from ..backends.numba.features import encode
from ..backends.numba.parcels import Parcel, unpack
from ..backends.numba.platform import Int
from ..backends.numba.pointers import on_stack, raw, raw_type
from ..backends.numba.random import draw
from ..backends.numba.tables import find_leader
from ..backends.structures import BOLTZMANN, CONSULT, FAULT, SCENE, Coder, Floats, Ints, Records
from ..simulators.entries import SIGNATURE
from .policy import LinearPolicy


class Weights(NamedTuple):
    coder: Coder = Coder()
    weights: Floats = np.zeros(0)
    n_actions: int = 0
    masked: int = 0
    stochastic: int = 0


WEIGHTS = raw_type(typeof(Weights()))


def _follow(scenes: Any, words: Any, _: int, context: int) -> int:
    (coder, weights, width, masked, stochastic), scene = unpack(context, WEIGHTS), carray(scenes, 1, SCENE)[0]
    sight = raw(carray(words, 1, np.int64))
    active, room = on_stack(coder.length + width, np.int64), on_stack(coder.length + 2 * width, np.float64)
    for k in range(coder.length):
        active[k], room[k] = k, 1.0
    if not encode(coder, sight, active, room):
        scene.asked = CONSULT
        return FAULT
    scores, count = room[coder.length :], 0
    for action in range(width):
        if not masked or sight[coder.size + action]:
            scores[count], active[coder.length + count] = 0.0, action
            for k in range(coder.length):
                scores[count] += weights[active[k] * width + action] * room[k]
            count += 1
    row = Row(scores, 0, count, find_leader(scores, count), 1.0)
    position = choose(Int(BOLTZMANN), row, draw(scene.random), scores[width:]) if stochastic else row.leader[2]
    return active[coder.length + position]  # type: ignore[no-any-return]


@functools.cache
def _following() -> Any:
    return cfunc(SIGNATURE, cache=True, error_model="numpy")(_follow)


class LinearGuide:
    def __init__(self, policy: LinearPolicy, masked: bool) -> None:
        self._policy, weights = policy, np.array(policy.weights_by_feature)
        held = Weights(
            policy.features.coder(policy._space),
            weights.reshape(-1),
            weights.shape[1],
            int(masked),
            int(policy._stochastic),
        )
        self._parcel = Parcel(held, as_pointers=True)
        self.address, self.context = _following().address, self._parcel.address

    def explain(self, scene: Records, sight: Ints, where: str) -> BaseException:
        return self._policy.features.explain(self._policy._space, sight[: self._policy._space.size])
