"""The values of `features=`."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import backends, checks
from ..backends.structures import FUNCTION, TILES, Coder, Floats, Ints
from ..simulators.functions import rebuilt, require_function
from ..tables.labels import Labels, as_column, encode
from ..tables.spaces import MAX_SIZE, StateSpace, as_vectors

Sparse = Any  # a SciPy array in CSR form
MOST_TILES = 2**20  # beyond this they are hashed, unless `size` says otherwise
MAX_FEATURES = 2**31 - 1


class Basis:
    """`size` is the number of features. Either `matrix` lists them for every state, or a `Coder` computes them."""

    size: int
    matrix: Sparse = None
    binary = True  # whether each is 0 or 1

    def coder(self, space: StateSpace) -> Coder:
        return Coder()

    def space_for(self, states: Any) -> StateSpace:
        """How to read a batch of states, when no problem says."""
        array = checks.numeric("states", states)
        return StateSpace(array.shape[-1] if array.ndim > 1 else 1, array.dtype.kind == "f")

    def blank_terms(self, shape: tuple[int, ...], length: int) -> tuple[Ints, Floats]:
        """Room for the terms of some states, with the part that the coder does not write."""
        return np.tile(np.arange(length), (*shape, 1)), np.ones((*shape, length))

    def terms(self, space: StateSpace, words: Ints) -> tuple[Ints, Floats]:
        """The active features of each state, and their amounts."""
        coder = self.coder(space)
        checks.afford(f"the features of {len(words):,} states", 16 * len(words) * coder.length)
        features, amounts = self.blank_terms((len(words),), coder.length)
        flat = (array.reshape(-1) for array in (words, features, amounts))
        if (done := backends.lightest().encode_states(coder, *flat, len(words))) < len(words):
            raise self.explain(space, words[done])
        return features, amounts

    def explain(self, space: StateSpace, words: Ints) -> Exception:
        """Why a state has no features."""
        return ValueError(f"{space.name(words)} is not finite")

    def of_words(self, space: StateSpace, words: Ints) -> Sparse:
        from scipy.sparse import csr_array

        features, amounts = self.terms(space, words)
        first = np.arange(len(words) + 1) * features.shape[1]
        return csr_array((amounts.reshape(-1), features.reshape(-1), first), (len(words), self.size))

    def transform(self, states: ArrayLike) -> Sparse:
        """A sparse row for each state: a position if the features are listed, else a vector."""
        if self.matrix is not None:
            if np.shape(states)[1:] not in ((), (1,)):
                raise ValueError(f"{self} lists states by position, and these are vectors, shaped {np.shape(states)}")
            return self.matrix[checks.positions("states", states, self.matrix.shape[0]).reshape(-1)]
        space = self.space_for(states)
        return self.of_words(space, space.words("states", states).reshape(-1, space.size))

    def listing(self, n_states: int) -> Sparse:
        if self.matrix.shape[0] != n_states:
            raise ValueError(f"{self} lists {self.matrix.shape[0]:,} states, but the problem has {n_states:,}")
        return self.matrix

    def of_labels(self, states: Labels) -> Sparse:
        """For all the states of a model, whose labels are read as vectors unless the features are listed."""
        if self.matrix is not None:
            return self.listing(len(states))
        vectors = checks.numeric("the model's states", as_vectors(states.values))
        matrix = self.transform(vectors.reshape(len(states), -1))
        matrix.eliminate_zeros()
        return matrix

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.size:,} features)"


def require_features(features: Any) -> Basis:
    if not isinstance(features, Basis):
        hint = "; a regressor goes to fitted_q_iteration or semi_gradient_td" if hasattr(features, "predict") else ""
        raise TypeError(f"features must be Aggregation, TileCoding or Features, not {features!r:.200}{hint}")
    return features


class Aggregation(Basis):
    """`groups` has a label for each state, by position. The states of a group share their values."""

    def __init__(self, groups: Any) -> None:
        from scipy.sparse import csr_array

        column = as_column("groups", np.ravel(groups) if isinstance(groups, np.ndarray) else groups)
        if not len(column):
            raise ValueError("groups is empty")
        labels, (group,) = encode(column)
        self.groups, self.size = labels.values, len(labels)
        self.matrix = csr_array((np.ones(len(group)), group, np.arange(len(group) + 1)), (len(group), self.size))


class TileCoding(Basis):
    """`tilings` shifted grids over the box from `low` to `high`, each with `tiles` across: one number, or one for each.

    Beyond `size` tiles in all, by default 1,048,576, they are hashed into that many.
    """

    def __init__(
        self, low: ArrayLike, high: ArrayLike, tilings: int = 8, tiles: Any = 8, size: int | None = None
    ) -> None:
        self.low, self.high = (np.array(checks.finite(*named), ndmin=1) for named in (("low", low), ("high", high)))
        if self.low.shape != self.high.shape or self.low.ndim > 1 or not 0 < len(self.low) <= MAX_SIZE:
            raise ValueError(
                f"low and high must be vectors of one length, not shaped {self.low.shape} and {self.high.shape}"
            )
        if (wrong := ~((self.low < self.high) & (self.high / 2 - self.low / 2 < 1e30))).any():
            k = wrong.argmax()
            raise ValueError(f"low[{k}] is {self.low[k]} and high[{k}] is {self.high[k]}, which is no range to tile")
        self.tilings = checks.integer("tilings", tilings, 1, 1024)
        self.tiles = [
            checks.integer("tiles", n, 1, 10**6) for n in (tiles if np.ndim(tiles) else [tiles] * len(self.low))
        ]
        if len(self.tiles) != len(self.low):
            raise ValueError(f"tiles has {len(self.tiles)} numbers, but low has {len(self.low)}")
        across = [count + (self.tilings > 1) for count in self.tiles]  # a shifted grid needs one more
        most = (
            MOST_TILES if size is None else checks.integer("size", size, self.tilings, MAX_FEATURES)
        ) // self.tilings
        block, hashed = min(math.prod(across), most), math.prod(across) > most
        self.size, places = block * self.tilings, np.array(self.tiles, float) * self.tilings
        # Sutton and Barto's displacements: 1, 3, 5, ... places for each further tiling.
        offsets = np.outer(2 * np.arange(len(across)) + 1, np.arange(self.tilings)) % self.tilings
        if hashed:
            strides = np.array([pow(0x9E3779B97F4A7C15, k + 1, 2**64) for k in range(len(across))], np.uint64).view(
                np.int64
            )
        else:
            strides = np.cumprod([1, *across[:0:-1]])[::-1].copy()
        checks.afford(f"{self.tilings} tilings of {len(across)} numbers", 9 * len(across) * self.tilings**2)
        shifts = (np.arange(self.tilings)[:, None] + offsets[:, None] >= self.tilings) * strides[:, None, None]
        shifts[0] += np.arange(self.tilings) * block  # each tiling has features of its own
        grid = self.low, places / (self.high - self.low), places - 1, strides, shifts.reshape(-1)
        self._coder = Coder(TILES, len(across), 1, self.tilings, 0, *grid, block, int(hashed))

    def space_for(self, states: Any) -> StateSpace:
        return StateSpace(len(self.low), True)

    def coder(self, space: StateSpace) -> Coder:
        if space.size != len(self.low):
            raise ValueError(f"the tiles cover {len(self.low)} number(s), but a state has {space.size}")
        return self._coder._replace(floats=int(space.floats))


class Features(Basis):
    """From a dense or sparse matrix with a row for each state, or from a function, which numba compiles.

    `function(state)` returns `size` numbers, or `function(state, out)` writes them into zeros.
    """

    def __init__(self, source: Any, size: int | None = None) -> None:
        from scipy.sparse import csr_array, issparse

        if callable(source):
            if size is None:
                raise TypeError("Features(function) needs size=, the number of features that it gives")
            self.size, self.binary = checks.integer("size", size, 1, 2**14), False
            function = require_function("the function", source)
            self.source = function if hasattr(function, "saved") else rebuilt(function, lambda copy: copy)
            return
        given: Any = source if issparse(source) else checks.finite("matrix", source)
        if given.ndim != 2 or 0 in given.shape or size not in (None, given.shape[1]):
            raise ValueError(f"matrix must be shaped (states, {size or 'features'}), not {given.shape}")
        self.matrix = csr_array(given, dtype=np.float64, copy=True)
        self.matrix.sum_duplicates()
        self.matrix.eliminate_zeros()
        self.size, self.binary = given.shape[1], bool((checks.finite("matrix's entries", self.matrix.data) == 1).all())

    @functools.cached_property
    def _compiled(self) -> dict[tuple[int, bool], Any]:
        return {}

    def coder(self, space: StateSpace) -> Coder:
        from .functions import compile_features

        if self.matrix is not None:
            return Coder()
        if hasattr(self.source, "saved"):  # a file names it, and it was not given again
            self.source()
        if (key := (space.size, space.floats)) not in self._compiled:
            self._compiled[key] = compile_features(self.source, self.size, space)
        return Coder(FUNCTION, space.size, int(space.floats), self.size, self._compiled[key].address)

    def explain(self, space: StateSpace, words: Ints) -> Exception:
        from .functions import explain_features

        return explain_features(self.source, self.size, space, words)

    def __getstate__(self) -> bytes:
        import cloudpickle

        return bytes(cloudpickle.dumps({name: value for name, value in vars(self).items() if name != "_compiled"}))

    def __setstate__(self, state: bytes) -> None:
        import pickle

        vars(self).update(pickle.loads(state))
