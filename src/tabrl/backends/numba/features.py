"""The features of a state vector: its tiles, or what the user's compiled function makes of it."""

import math

import numpy as np

from ..structures import FUNCTION, Coder, Floats, Ints
from .platform import Bits, Float, Int, inline, kernel, larger, smaller
from .pointers import bit_cast, call, raw
from .random import below
from .spaces import finish_hash, stir


@inline
def is_finite(coder: Coder, state: Ints) -> bool:
    finite = True
    for k in range(coder.size * coder.floats):
        finite &= math.isfinite(bit_cast(state[k], np.float64))
    return finite


@inline
def find_tiles(coder: Coder, state: Ints, features: Ints) -> None:
    tilings = coder.length
    for k in range(coder.size):
        number = bit_cast(state[k], np.float64) if coder.floats else Float(state[k])
        place = Bits(Int(smaller(larger((number - coder.low[k]) * coder.scale[k], 0.0), coder.most[k])))
        tile, earlier = place // Bits(tilings) * Bits(coder.strides[k]), Bits(-1 if k else 0)
        shifts = coder.shifts[(k * tilings + Int(place % Bits(tilings))) * tilings :]
        for t in range(tilings):
            features[t] = Int((Bits(features[t]) & earlier) + tile + Bits(shifts[t]))
    for t in range(tilings * coder.hashed):
        features[t] = t * coder.block + below(Bits(finish_hash(stir(Bits(t), features[t]))), coder.block)


@inline
def encode(coder: Coder, state: Ints, features: Ints, amounts: Floats) -> bool:
    if coder.kind == FUNCTION:
        return call(coder.function, amounts, state, 0, 0) >= 0
    find_tiles(coder, state, features)
    return True


@kernel
def encode_states(coder: Coder, states: Ints, features: Ints, amounts: Floats, count: int) -> int:
    coder, states, features, amounts = raw((coder, states, features, amounts))
    for i in range(count):
        if not encode(coder, states[i * coder.size :], features[i * coder.length :], amounts[i * coder.length :]):
            return i
    return count
