"""Features that are computed as states are met."""

from typing import Any

import numpy as np

from .. import checks
from ..approximation.policy import LinearPolicy, weighted
from ..backends import Kernels
from ..backends.arrays import Arrays, Shapes
from ..backends.structures import VISIT, Floats, Ints, Linear, Segments
from ..simulators.simulator import Simulator
from ..tables.spaces import NO_SPACE
from .linear_store import LinearStore, legal_at
from .method import Method
from .stores import Each
from .training import Request

RING = 4  # slots: a state, the next, the next episode's first, and one to make a power of 2


class CodedStore(LinearStore):
    """For features that are computed as states are met. There are no results by state, only `predict`."""

    listed = False
    n_stamps = 0  # every visit counts as a first

    def __init__(self, problem: Any, method: Method, initial: float, request: Request) -> None:
        super().__init__(problem, method, initial, request)
        if method.rule.explorer.rate.clock == VISIT:
            raise ValueError(
                f"exploring by Visits counts the visits to each state, and {self.features} keeps no states"
            )
        self.widest, self.masked = self.columns, problem._masked and bool(self.row)
        self.most_terms = getattr(self.features, "tilings", self.features.size)

    def shapes(self) -> Shapes:
        return super().shapes() | {"visits": (np.uint32, 0), "features": (np.int64, 0), "amounts": (np.float64, 0)}

    def fill(self, arrays: Arrays, table: Any, kernels: Kernels) -> float:
        self.make_room(arrays, kernels, np.zeros(0, np.int64))
        return super().fill(arrays, table, kernels)

    def make_room(self, arrays: Arrays, kernels: Kernels, coming: Ints) -> None:
        runs, slots = len(arrays["values"]), arrays["episode"].shape[-1] + RING
        if arrays["visits"].shape[1] < slots * self.columns:
            checks.afford(f"the features of an episode of {slots:,} steps", 16 * runs * slots * self.most_terms)
            blanks = (
                *self.features.blank_terms((runs, slots), self.most_terms),
                np.zeros((runs, slots, self.columns), np.uint32),
            )
            grown = {
                name: blank.reshape(runs, -1)
                for name, blank in zip(("features", "amounts", "visits"), blanks, strict=True)
            }
            for name, array in grown.items():
                array[:, : arrays[name].shape[1]] = arrays[name]
            arrays.update(grown)

    def lower(self, arrays: Arrays) -> Linear:
        self.make_room(arrays, None, np.zeros(0, np.int64))  # in case Ctrl-C came between two lists' growing
        features, amounts, none = arrays["features"], arrays["amounts"], NO_SPACE.low
        slots = features.shape[1], self.most_terms, -1 if self.method.monte_carlo else RING - 1
        terms = Segments(none, self.most_terms), features.reshape(-1), amounts.reshape(-1), *slots
        coder = self.features.coder(self.problem._space)
        return self._lower(arrays, Segments(none, self.columns), NO_SPACE, self.sharing[1], *terms, coder)

    def _at(self, states: Any, weights: Floats) -> tuple[Floats, Any]:
        space = self.problem._space
        words = space.words("states", states)
        sums = weighted(self.features, space, words.reshape(-1, space.size), weights)
        return sums.reshape(*words.shape[:-1], weights.shape[1]), legal_at(self.problem, words)

    def split(self, pairs: Ints) -> tuple[Any, Any]:
        return np.full(pairs.shape, -1), pairs % self.columns if self.row else np.full(pairs.shape, -1)

    def q(self, arrays: Arrays) -> None:
        return None

    value = visits = q

    def table(self, arrays: Arrays, each: Each, backend: str) -> None:
        return None

    def policies(self, arrays: Arrays) -> Any:
        problem = self.problem
        if not self.row:
            return (self.method.policy,) * len(arrays["values"])
        kind = self.gradient, self.needs_legal, problem if self.masked and isinstance(problem, Simulator) else None
        return tuple(
            LinearPolicy(problem._space, problem._actions, self.features, weights.copy(), *kind)
            for weights in self.weights(arrays)
        )
