"""Normal and gamma draws, by Marsaglia and Tsang's two methods of 2000."""

import math

from ..structures import Ziggurat
from .platform import Bits, Int, Record, inline, outline
from .pointers import local
from .random import draw, low_half


@inline
def open_uniform(random: Record) -> float:
    return (float(Int(draw(random) >> Bits(12))) + 0.5) * 2.0**-52


@inline
def across_layer(layers: Ziggurat, bits: int) -> float:
    return float((float(Int(bits) >> 32) + 0.5) * 2.0**-31 * layers.width[bits & Bits(255)])


@outline
def normal_edge(layers: Ziggurat, random: Record, bits: int) -> float:
    while True:
        layer, x = Int(bits & Bits(255)), across_layer(layers, bits)
        if abs(x) < layers.width[layer + 1]:
            return x
        if layer == 0:
            while True:
                beyond = -math.log(open_uniform(random)) / layers.width[1]
                if -2.0 * math.log(open_uniform(random)) > beyond * beyond:
                    return math.copysign(layers.width[1] + beyond, x)
        low, high = layers.height[layer], layers.height[layer + 1]
        if low + open_uniform(random) * (high - low) < math.exp(-0.5 * x * x):
            return x
        bits = draw(random)


@inline
def normal_from(layers: Ziggurat, random: Record, bits: int) -> float:
    x = across_layer(layers, bits)
    if abs(x) < layers.width[Int(bits & Bits(255)) + 1]:
        return x
    copy = local(random)
    edge = normal_edge(layers, copy, bits)
    random.a, random.b, random.c, random.counter = copy.a, copy.b, copy.c, copy.counter
    return edge


@inline
def normal(layers: Ziggurat, random: Record) -> float:
    return normal_from(layers, random, draw(random))


@inline
def gamma_spread(shape: float) -> float:
    return 1.0 / math.sqrt(9.0 * (shape - 1.0 / 3.0))


@inline
def gamma(layers: Ziggurat, random: Record, shape: float, spread: float) -> float:
    d = shape - 1.0 / 3.0
    while True:
        bits = draw(random)
        x = normal_from(layers, random, bits)
        y = spread * x
        cube = (1.0 + y) * (1.0 + y) * (1.0 + y)
        margin = (float(Int(low_half(bits) >> Bits(8))) + 0.5) * 2.0**-24
        if margin * (1.0 + 0.5 * (y - abs(y))) > 0.75 * d * (y * y) * (y * y):
            return d * cube
        if y > -1.0 and math.log(1.0 - margin) < 0.5 * x * x + d * (1.0 - cube + math.log(cube)):
            return d * cube
