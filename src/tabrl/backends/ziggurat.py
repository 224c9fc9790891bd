"""The layers from which kernels draw normal numbers."""

import functools
import math

import numpy as np

from .structures import Ziggurat

EDGE = 3.6541528853610088  # where the tail begins if 256 layers of equal area are to reach the peak


@functools.cache
def layers() -> Ziggurat:
    def density(x: float) -> float:
        return math.exp(-x * x / 2)

    area = EDGE * density(EDGE) + math.sqrt(math.pi / 2) * math.erfc(EDGE / math.sqrt(2))
    widths = [area / density(EDGE), EDGE]
    while len(widths) < 256:
        widths.append(math.sqrt(-2 * math.log(density(widths[-1]) + area / widths[-1])))
    widths.append(0.0)
    return Ziggurat(np.array(widths), np.array([density(width) for width in widths]))
