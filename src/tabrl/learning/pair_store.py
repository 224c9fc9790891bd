"""A model's values: one for each legal pair, state or afterstate."""

from typing import Any

import numpy as np

from .. import checks
from ..backends import Kernels
from ..backends.arrays import Arrays, Shapes
from ..backends.crew import Crew
from ..backends.structures import LEADER, RANKED, SCANNED, TIED, Flags, Grid, Ints, Positions, Table
from ..problems.mdp import MDP
from ..tables.aligning import as_policy
from ..tables.pairs import reduce_pieces
from ..tables.policy import Policy
from ..tables.spaces import NO_SPACE, StateSpace
from ..tables.values import QTable, ValueTable
from .method import Method
from .stores import Each, Store, read_table, start_from
from .training import FIRST_CALL_CELLS, Request


class PairStore(Store):
    def __init__(self, mdp: MDP, method: Method, initial: float, request: Request) -> None:
        super().__init__(method, initial, request)
        self.mdp, self.pairs = mdp, (pairs := mdp._pairs)
        self.n_cells, self.widest, self.size = len(pairs), pairs.widest, len(pairs)
        self.n_rows = mdp.n_states
        self.cell: Positions | None = None  # of each pair, where pairs share cells
        self.followed = None if method.policy is None else as_policy(pairs, method.policy)
        _, no_cells, chances = self.sharing
        if self.followed is not None:
            self.n_cells, self.cell, chances = mdp.n_states, pairs.state, np.array(self.followed.weights())
        elif method.afterstates:
            if mdp._ties is None:
                raise ValueError(
                    "Afterstates needs a problem that has them: build it with MDP.from_function(afterstate=)"
                )
            self.n_cells, self.cell = len(mdp._ties.afterstates), mdp._ties.cell
        layout = (
            TIED if self.cell is not None else SCANNED if method.lam or method.gradient or request.features else RANKED
        )
        self.sharing = (layout, no_cells if self.cell is None else self.cell, chances)
        self.needs_extras = layout != RANKED
        self.ranked = layout == RANKED and self.dtype == np.float64

    def shapes(self) -> Shapes:
        visits = np.int64 if self.dtype == np.float64 else np.uint32, len(self.pairs)
        return {
            "values": (self.dtype, self.n_cells),
            "visits": visits,
            "leaders": (LEADER, self.mdp.n_states * self.ranked),
        }

    def fill(self, arrays: Arrays, table: Any, kernels: Kernels) -> float:
        values, known = (self.initial, None) if table is None else self._read(table, len(arrays["values"]))
        start_from(arrays, values if self.followed is None else np.where(self.mdp._at_rest, 0.0, values), known)
        return float(values if table is None else np.min(values))

    def _read(self, table: Any, runs: int) -> tuple[Any, Any]:
        pairs = self.pairs
        given, known = read_table(table, [pairs.shape if self.cell is None else (self.n_cells,)], runs)
        if self.cell is not None:
            return checks.finite("table", given), known
        values = pairs.from_grid(given)
        if (wrong := ~np.isfinite(values)).any():
            raise ValueError(f"table: {pairs.name(np.nonzero(wrong)[-1][0])} is legal, but holds {values[wrong][0]}")
        return values, pairs.from_grid(known)

    def lower(self, arrays: Arrays) -> Any:
        pairs, values, visits = self.pairs, arrays["values"].reshape(-1), arrays["visits"].reshape(-1)
        if self.dtype == np.float32:
            return Grid(pairs.rows, values, visits, len(pairs), self.n_cells, 0, NO_SPACE, 0.0)
        return Table(
            pairs.rows, values, visits, arrays["leaders"].reshape(-1), len(pairs.states), len(pairs), self.n_cells
        )

    def start(self, arrays: Arrays, kernels: Kernels, crew: Crew) -> None:
        if self.ranked:
            rows = FIRST_CALL_CELLS // self.widest
            crew.spread(kernels.rank_rows, self.lower(arrays), count=arrays["leaders"].size, size=rows)

    def split(self, pairs: Ints) -> tuple[Any, Any]:
        return self.pairs.state[pairs], self.pairs.action[pairs]

    def _by_pair(self, by_cell: Any) -> Any:
        return by_cell if self.cell is None else by_cell[..., self.cell]

    def _tried(self, arrays: Arrays) -> Flags:
        tried: Flags = arrays["visits" if self.gradient or "updates" not in arrays else "updates"] > 0
        return tried | arrays["known"] if "known" in arrays else tried

    def q(self, arrays: Arrays) -> Any:
        return self.pairs.to_grid(self._by_pair(arrays["values"]), -np.inf)

    def value(self, arrays: Arrays) -> Any:
        if self.gradient:
            return np.where(self.mdp._at_rest, 0.0, arrays["critic"])
        by_pair = self._by_pair(arrays["values"])
        return np.where(self.mdp._at_rest, 0.0, np.take_along_axis(by_pair, self.policies(arrays)._choice, axis=1))

    def visits(self, arrays: Arrays) -> Any:
        visits = arrays["visits"].astype(np.int64, copy=False)
        return (
            self.pairs.to_grid(visits, 0)
            if self.followed is None
            else reduce_pieces(np.add, visits, self.pairs.first, 0)
        )

    def table(self, arrays: Arrays, each: Each, backend: str) -> Any:
        if self.cell is not None:
            space = StateSpace.box((self.n_cells,))
            return ValueTable._view(
                space, each(arrays["values"]), self.blank, lambda: each(self._tried(arrays)), backend
            )
        space, q = StateSpace.box((self.mdp.n_states,)), each(self.q(arrays))
        return QTable._view(space, q, self.blank, lambda: each(self.pairs.to_grid(self._tried(arrays), False)), backend)

    def policies(self, arrays: Arrays) -> Policy:
        if self.followed is not None:
            return self.followed._stacked(len(arrays["values"]))
        if self.gradient:
            top = reduce_pieces(np.maximum, arrays["values"], self.pairs.first, 0.0)[:, self.pairs.state]
            with np.errstate(invalid="ignore"):
                return Policy.normalised(self.pairs, np.exp(np.maximum(arrays["values"] - top, -500), dtype=float))
        scores = self._by_pair(np.where(self._tried(arrays), arrays["values"], np.nan))
        return Policy.greedy(self.pairs, self.mdp._where_logged(scores))
