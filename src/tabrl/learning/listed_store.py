"""Features of states that can be listed."""

from typing import Any

import numpy as np

from ..backends.arrays import Arrays, Shapes
from ..backends.structures import Coder, Floats, Ints, Linear, Segments
from ..problems.mdp import MDP
from ..tables.pairs import segments
from ..tables.spaces import NO_SPACE
from .linear_store import LinearStore, legal_at
from .method import Method
from .pair_store import PairStore
from .row_store import RowStore
from .stores import Each
from .training import Request


class ListedStore(LinearStore):
    """For states that can be listed. Results are those of the table that the weights give."""

    def __init__(self, problem: Any, method: Method, initial: float, request: Request) -> None:
        super().__init__(problem, method, initial, request)
        bare = request._replace(table=None)
        self.inner: Any
        if isinstance(problem, MDP):
            self.inner = PairStore(problem, method, initial, bare)
            self.matrix = self.features.of_labels(problem._pairs.states)
        elif problem.shape is None:
            raise ValueError(f"{self.features} lists its states by position, which needs a problem with a shape")
        else:
            self.inner = RowStore(problem, method, initial, bare)
            self.matrix = self.features.listing(problem._space.n_states)
        self.widest = max(self.inner.widest, self.columns)
        self.masked = self.inner.masked
        self.sharing = self.inner.sharing
        self.followed, self.terms = self.inner.followed, segments(self.matrix.indptr.astype(np.int64))
        self.most_terms = max(int(np.diff(self.terms.first).max()), 1)
        self.active = self.matrix.indices.astype(np.int64)

    @property
    def n_stamps(self) -> int:
        return int(self.inner.n_cells)

    def shapes(self) -> Shapes:
        return super().shapes() | {"visits": (np.uint32, self.inner.size)}

    def _even_sum(self) -> float | None:
        sums = self.matrix.sum(axis=1)[~self.problem._at_rest if isinstance(self.problem, MDP) else slice(None)]
        return float(sums[0]) if np.allclose(sums, sums[0]) else None

    def lower(self, arrays: Arrays) -> Linear:
        terms = self.terms, self.active, self.matrix.data, 0, self.most_terms, 0, Coder()
        if isinstance(self.problem, MDP):
            return self._lower(arrays, self.problem._pairs.rows, NO_SPACE, self.problem._pairs.action, *terms)
        return self._lower(
            arrays, Segments(NO_SPACE.low, self.columns), self.problem._space.lower(), self.sharing[1], *terms
        )

    def _tabular(self, arrays: Arrays) -> Arrays:
        """Every legal action counts as tried."""
        grids = np.array([self.matrix @ weights for weights in self.weights(arrays)])
        by_cell = (
            self.problem._pairs.from_grid(grids)
            if self.row and isinstance(self.problem, MDP)
            else grids.reshape(len(grids), -1)
        )
        critic = (self.matrix @ arrays["critic"].T).T if arrays["critic"].size else arrays["critic"]
        return {
            "values": by_cell,
            "visits": arrays["visits"],
            "updates": np.ones(by_cell.shape, bool),
            "critic": critic,
        }

    def _at(self, states: Any, weights: Floats) -> tuple[Floats, Any]:
        if not isinstance(problem := self.problem, MDP):
            words = problem._space.words("states", states)
            if (outside := (positions := problem._space.positions(words)) < 0).any():
                raise ValueError(f"states has {problem._space.outside(words[outside][0])}")
            sums = self.matrix[positions.reshape(-1)] @ weights
            return sums.reshape(*positions.shape, -1), legal_at(problem, words)
        if self.features.matrix is not None:
            positions = np.array([problem._pairs.states.position("states", state) for state in states], np.int64)
            return self.matrix[positions] @ weights * ~problem._at_rest[positions, None], problem.legal[positions]
        space = self.features.space_for(states)  # features that are computed can value states that the model lacks
        vectors = space.numbers(space.words("states", states))
        rows, leading = vectors.reshape(-1, space.size), vectors.shape[:-1]
        found = np.array([problem._pairs.states.find(_label(row)) for row in rows.tolist()], np.int64)
        legal = np.where(found[:, None] < 0, True, problem.legal[found] & ~problem._at_rest[found, None])
        sums = (self.features.transform(rows) @ weights) * legal.any(axis=1, keepdims=True)
        return sums.reshape(*leading, weights.shape[1]), legal.reshape(*leading, problem.n_actions)

    def split(self, pairs: Ints) -> tuple[Any, Any]:
        return self.inner.split(pairs)  # type: ignore[no-any-return]

    def q(self, arrays: Arrays) -> Any:
        return self.inner.q(self._tabular(arrays))

    def value(self, arrays: Arrays) -> Any:
        return self.inner.value(self._tabular(arrays))

    def visits(self, arrays: Arrays) -> Any:
        return self.inner.visits(arrays)

    def table(self, arrays: Arrays, each: Each, backend: str) -> Any:
        return self.inner.table(self._tabular(arrays), each, backend)

    def policies(self, arrays: Arrays) -> Any:
        return self.inner.policies(self._tabular(arrays))


def _label(numbers: list[float]) -> Any:
    """Whole floats are equal to the integers in a label."""
    whole = [int(number) if float(number).is_integer() else number for number in numbers]
    return whole[0] if len(whole) == 1 else tuple(whole)
