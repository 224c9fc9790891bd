"""The `rng` that a simulator's functions get. Plain Python and compiled code share its samplers."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import njit, types
from numba.extending import overload, overload_method, register_jitable

from ..backends.numba import samplers
from ..backends.numba.platform import INLINED, Bits, Float, Int, Record
from ..backends.numba.random import draw, low_half
from ..backends.structures import Ziggurat
from ..backends.ziggurat import layers

WIDTH, HEIGHT = layers()
LARGEST_COUNT = 1e12  # beyond this, the logarithms of factorials are too coarse
FEW = 10  # below this mean, counting up is quicker than rejection

small: Callable[[Any], Any] = njit(cache=True, error_model="numpy", forceinline=True)
large: Callable[[Any], Any] = njit(cache=True, error_model="numpy")


@small
def _random(stream: Record) -> Any:
    return Float(Int(draw(stream) >> Bits(11))) * 2.0**-53


@small
def _uniform(stream: Record, low: float, high: float) -> Any:
    return low + (high - low) * _random(stream)


@small
def _normal(stream: Record, loc: float, scale: float) -> Any:
    if not scale >= 0:
        raise ValueError("rng.normal: scale must not be negative or NaN")
    return loc + scale * samplers.normal(Ziggurat(WIDTH, HEIGHT), stream)


@small
def _exponential(stream: Record, scale: float) -> Any:
    if not scale >= 0:
        raise ValueError("rng.exponential: scale must not be negative or NaN")
    return -scale * math.log(samplers.open_uniform(stream))


@small
def _integers(stream: Record, low: int, high: int) -> Any:
    """Lemire's method, or for more than 32 bits a remainder; both reject the draws that would bias them."""
    if not low < high:
        raise ValueError("rng.integers: low must be below high")
    count = Bits(Int(high) - Int(low))
    if count > Bits(2**32):
        bits = draw(stream)
        while bits < (Bits(0) - count) % count:
            bits = draw(stream)
        return Int(low) + Int(bits % count)
    product = (draw(stream) >> Bits(32)) * count
    while low_half(product) < count and low_half(product) < Bits(2**32) % count:
        product = (draw(stream) >> Bits(32)) * count
    return Int(low) + Int(product >> Bits(32))


@small
def _hat(stream: Record, a: float, b: float, centre: float) -> Any:
    """A candidate for Hormann's transformed rejection (1993): the count, its distance from the edge, a uniform."""
    u = samplers.open_uniform(stream) - 0.5
    edge = 0.5 - abs(u)
    return np.floor((2 * a / edge + b) * u + centre), edge, samplers.open_uniform(stream)


@large
def _many_arrivals(stream: Record, lam: float) -> Any:
    b = 0.931 + 2.53 * math.sqrt(lam)
    a = 0.02483 * b - 0.059
    while True:
        k, edge, v = _hat(stream, a, b, lam + 0.43)
        if edge >= 0.07 and v <= 0.9277 - 3.6224 / (b - 2):
            return Int(k)
        height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / edge**2 + b)
        if k >= 0 and math.log(height) <= k * math.log(lam) - lam - math.lgamma(k + 1):
            return Int(k)


@small
def _poisson(stream: Record, lam: float) -> Any:
    if not 0 <= lam <= LARGEST_COUNT:
        raise ValueError("rng.poisson: lam must be between 0 and 1e12")
    if lam >= FEW:
        return _many_arrivals(stream, Float(lam))
    count, chance = 0, math.exp(-lam)
    left = _random(stream) - chance
    while left > 0 and chance > 1e-17:
        count += 1
        chance *= lam / count
        left -= chance
    return count


@large
def _successes(stream: Record, n: int, p: float) -> Any:
    """`p` is at most a half."""
    odds = p / (1 - p)
    if n * p < FEW:
        count, chance = 0, math.exp(n * math.log1p(-p))
        left = _random(stream) - chance
        while left > 0 and count < n and chance > 1e-17:
            chance *= odds * (n - count) / (count + 1)
            count += 1
            left -= chance
        return count
    spread, mode = math.sqrt(n * p * (1 - p)), np.floor((n + 1) * p)
    b = 1.15 + 2.53 * spread
    a = 0.0248 * b + 0.01 * p - 0.0873
    while True:
        k, edge, v = _hat(stream, a, b, n * p + 0.5)
        if not 0 <= k <= n:
            continue
        if edge >= 0.07 and v <= 0.92 - 4.2 / b:
            return Int(k)
        ways = math.lgamma(mode + 1) + math.lgamma(n - mode + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
        if math.log(v * (2.83 + 5.1 / b) * spread / (a / edge**2 + b)) <= ways + (k - mode) * math.log(odds):
            return Int(k)


@small
def _binomial(stream: Record, n: int, p: float) -> Any:
    if not (0 <= n <= LARGEST_COUNT and 0 <= p <= 1):
        raise ValueError("rng.binomial: n must be between 0 and 1e12, and p between 0 and 1")
    rarer = _successes(stream, Int(n), Float(min(p, 1 - p)))
    return rarer if p <= 0.5 else Int(n) - rarer


def _one(size: Any, dtype: Any, sampler: Any, arguments: Any) -> Any:
    return sampler(*arguments)


def _many(size: Any, dtype: Any, sampler: Any, arguments: Any) -> Any:
    drawn = np.empty(size, dtype)
    for k in range(drawn.size):
        drawn.flat[k] = sampler(*arguments)
    return drawn


def _sized(size: Any, dtype: Any, sampler: Any, arguments: Any) -> Any:
    return (_one if size is None else _many)(size, dtype, sampler, arguments)


overload(_sized, strict=False, jit_options=INLINED)(
    lambda size, dtype, sampler, arguments: _one if size == types.none else _many
)


@register_jitable(**INLINED)  # type: ignore[untyped-decorator]
def _bounds(low: Any, high: Any) -> Any:
    return (0, low) if high is None else (low, high)


class Random(NamedTuple):
    """The methods of NumPy's `Generator` of the same names, for single numbers as parameters."""

    stream: Record

    def random(self, size: Any = None) -> Any:
        return _sized(size, np.float64, _random, (self.stream,))

    def uniform(self, low: float = 0.0, high: float = 1.0, size: Any = None) -> Any:
        return _sized(size, np.float64, _uniform, (self.stream, Float(low), Float(high)))

    def normal(self, loc: float = 0.0, scale: float = 1.0, size: Any = None) -> Any:
        return _sized(size, np.float64, _normal, (self.stream, Float(loc), Float(scale)))

    def exponential(self, scale: float = 1.0, size: Any = None) -> Any:
        return _sized(size, np.float64, _exponential, (self.stream, Float(scale)))

    def integers(self, low: int, high: int | None = None, size: Any = None, endpoint: bool = False) -> Any:
        low, beyond = _bounds(low, high)
        return _sized(size, np.int64, _integers, (self.stream, Int(low), Int(beyond) + endpoint))

    def poisson(self, lam: float = 1.0, size: Any = None) -> Any:
        return _sized(size, np.int64, _poisson, (self.stream, Float(lam)))

    def binomial(self, n: int, p: float, size: Any = None) -> Any:
        return _sized(size, np.int64, _binomial, (self.stream, Int(n), Float(p)))


METHODS = "random", "uniform", "normal", "exponential", "integers", "poisson", "binomial"


def _compile_method(name: str) -> None:
    @functools.wraps(method := getattr(Random, name))
    def choose(rng: Any, *_: Any, **__: Any) -> Any:
        return method if rng.instance_class is Random else None

    overload_method(types.NamedUniTuple, name, strict=False, jit_options=INLINED)(choose)


for _name in METHODS:
    _compile_method(_name)
