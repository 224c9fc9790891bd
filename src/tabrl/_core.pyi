"""The C++ kernels have the names and signatures of the numba ones."""

from .backends.numba import *  # noqa: F403
