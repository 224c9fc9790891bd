"""Values that are linear in features: a weight for each feature and action."""

from typing import Any, NamedTuple

import numpy as np

from .. import checks
from ..approximation.features import TileCoding, require_features
from ..approximation.policy import LinearPolicy, weighted
from ..backends import Kernels
from ..backends.arrays import Arrays, Shapes
from ..backends.structures import BEST, DOUBLE, VISIT, Coder, Floats, Ints, Linear, Segments
from ..problems.mdp import MDP
from ..simulators.base import VectorProblem
from ..simulators.simulator import Simulator
from ..tables.pairs import segments
from ..tables.spaces import NO_SPACE
from ..tables.values import BaseTable
from ..tables.vector_policy import first_best, softmax
from .defaults import Setting
from .method import Method
from .pair_store import PairStore
from .row_store import RowStore
from .stores import Each, Store, read_table
from .training import Request

RING = 4  # slots: a state, the next, the next episode's first, and one to make a power of 2


class Prediction(NamedTuple):
    """By state. `q` and `action` are None for prediction; for a policy gradient, `q` has the probabilities."""

    value: Floats | None
    q: Floats | None
    action: Any


def setting_of(features: Any, ends: bool) -> Setting:
    if features is None:
        return Setting(ends)
    matrix = require_features(features).matrix
    alone = matrix is not None and features.binary and np.diff(matrix.indptr).max() <= 1
    return Setting(ends, not alone, features.binary)


def why_features_diverge(method: Method) -> str:
    how = "as in Q-learning" if method.rule.target == BEST else "as under a short time limit"
    return (
        "They left what the rewards allow by a wide margin. Either alpha is too large for these features: lower it, "
        "or leave it out. Or states are updated off-policy, "
        f"{how}: an update then moves the very values that it bootstraps from, and nothing checks that. "
        "Use Sarsa or MonteCarlo on whole episodes, Aggregation or a table"
    )


def _refuse_pairings(method: Method, request: Request) -> None:
    tabular = {
        "Double Q-learning keeps two tables": method.rule.target == DOUBLE,
        "Dyna-Q replays the cells of a table": bool(method.buffer),
        "The differential forms are tabular": bool(method.eta),
        "Afterstates already ties cells together": method.afterstates,
        "Proportional() needs values that stay positive": method.proportional,
    }
    for why, holds in tabular.items():
        if holds:
            raise ValueError(f"{why}, so features= does not go with it; use TD, Sarsa, QLearning or MonteCarlo")
    request.refuse("hides the wait for a large table, and does not go with features", "actors")
    if request.dtype is not None and checks.float_type(request.dtype) != np.float64:
        raise ValueError("dtype= is for tables; the weights of features are float64")


class LinearStore(Store):
    needs_extras = True

    def __init__(self, problem: Any, method: Method, initial: float, request: Request) -> None:
        _refuse_pairings(method, request)
        super().__init__(method, initial, request._replace(table=None))
        self.problem, self.method, self.features = problem, method, require_features(request.features)
        self.row = () if method.policy is not None else (problem.n_actions,)
        self.columns, self.n_rows = problem.n_actions if self.row else 1, self.features.size
        self.size = self.n_cells = self.n_rows * self.columns
        self.normalised, self.largest_start = method.normalised or isinstance(self.features, TileCoding), 0.0

    def shapes(self) -> Shapes:
        return {"values": (np.float64, self.n_cells), "places": (np.int32, self.n_cells)}

    @property
    def needs_legal(self) -> bool:
        """An agent's user gives masks or not, as they please."""
        return self.masked and type(self.problem) is not VectorProblem

    def _even_sum(self) -> float | None:
        """The sum of a state's features, if it is the same for all."""
        return getattr(self.features, "tilings", None)

    def fill(self, arrays: Arrays, table: Any, kernels: Kernels) -> float:
        if isinstance(table, BaseTable):
            raise ValueError("with features, table= is their weights, such as run.weights, and no table of values")
        if table is not None:
            given, _ = read_table(table, [(self.n_rows, *self.row)], len(arrays["values"]))
            arrays["values"][:] = checks.finite("table, which with features holds their weights,", given).reshape(
                -1, self.n_cells
            )
        elif self.initial:
            if not (total := self._even_sum()):
                raise ValueError("no weights give every state the value initial=; give the weights as table=")
            arrays["values"][:] = self.initial / total
        self.largest_start = float(np.abs(arrays["values"]).max())
        return 0.0

    def _lower(self, arrays: Arrays, rows: Segments, space: Any, action: Any, *terms: Any) -> Linear:
        values, visits, places = (arrays[name].reshape(-1) for name in ("values", "visits", "places"))
        table = rows, values, visits, arrays["visits"].shape[1], self.n_cells, int(self.masked), space
        return Linear._make([*table, self.columns, action, *terms, places, int(self.normalised), self.largest_start])

    def weights(self, arrays: Arrays) -> Floats:
        return arrays["values"].reshape(-1, self.n_rows, *self.row)

    def _at(self, states: Any, weights: Floats) -> tuple[Floats, Any]:
        """The states' features times `weights`, and which actions are legal there, if that is known."""
        raise NotImplementedError

    def predict(self, arrays: Arrays, states: Any, legal: Any) -> Prediction:
        runs, critic = len(arrays["values"]), arrays["critic"]
        by_feature = [np.moveaxis(arrays["values"].reshape(runs, self.n_rows, -1), 0, 1), critic.T[..., None]]
        together = np.concatenate(by_feature[: 1 + bool(critic.size)], -1)
        sums, known = self._at(states, together.reshape(self.n_rows, -1))
        sums = np.moveaxis(sums.reshape(*sums.shape[:-1], *together.shape[1:]), -2, 0)
        if not self.row:
            return Prediction(sums[..., 0], None, None)
        if legal is None and known is None and self.needs_legal:
            raise ValueError("some actions can be illegal here, and the run cannot tell which: pass legal=")
        q = sums[..., : self.columns]
        for mask in known, None if legal is None else checks.flags("legal", legal):
            if mask is not None and mask.shape not in (q.shape[1:], self.row):
                raise ValueError(f"legal must be shaped {q.shape[1:]}, not {mask.shape}")
            q = q if mask is None else np.where(mask, q, -np.inf)
        best, labels = (
            first_best(q),
            self.problem.actions if isinstance(self.problem, MDP) else self.problem._actions.values,
        )
        action = np.where(best < 0, -1, labels[best])
        if self.gradient:
            return Prediction(sums[..., -1] if critic.size else None, np.maximum(softmax(q), 0), action)
        return Prediction(np.where(best < 0, 0.0, q.max(-1)), q, action)


class ListedStore(LinearStore):
    """For states that can be listed. Results are those of the table that the weights give."""

    def __init__(self, problem: Any, method: Method, initial: float, request: Request) -> None:
        super().__init__(problem, method, initial, request)
        bare = request._replace(table=None)
        self.inner: Any
        if isinstance(problem, MDP):
            self.inner, self.matrix = (
                PairStore(problem, method, initial, bare),
                self.features.of_labels(problem._pairs.states),
            )
        elif problem.shape is None:
            raise ValueError(f"{self.features} lists its states by position, which needs a problem with a shape")
        else:
            self.inner, self.matrix = (
                RowStore(problem, method, initial, bare),
                self.features.listing(problem._space.n_states),
            )
        self.widest, self.masked, self.sharing = (
            max(self.inner.widest, self.columns),
            self.inner.masked,
            self.inner.sharing,
        )
        self.followed, self.terms = self.inner.followed, segments(self.matrix.indptr.astype(np.int64))
        self.most_terms, self.active = (
            max(int(np.diff(self.terms.first).max()), 1),
            self.matrix.indices.astype(np.int64),
        )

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
            legal = _legal_at(problem, words)
        elif self.features.matrix is None:  # it can value states that the model lacks
            space, pairs = self.features.space_for(states), problem._pairs
            vectors = space.numbers(space.words("states", states))
            rows = vectors.reshape(-1, space.size)
            found = np.array([pairs.states.find(_label(row)) for row in rows.tolist()], np.int64)
            legal = np.where(found[:, None] < 0, True, problem.legal[found] & ~problem._at_rest[found, None])
            sums = (self.features.transform(rows) @ weights) * legal.any(axis=1, keepdims=True)
            return sums.reshape(*vectors.shape[:-1], weights.shape[1]), legal.reshape(
                *vectors.shape[:-1], problem.n_actions
            )
        else:
            positions = np.array([problem._pairs.states.position("states", state) for state in states], np.int64)
            return self.matrix[positions] @ weights * ~problem._at_rest[positions, None], problem.legal[positions]
        return (self.matrix[positions.reshape(-1)] @ weights).reshape(*positions.shape, -1), legal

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


def _legal_at(problem: Any, words: Ints) -> Any:
    if not (isinstance(problem, Simulator) and problem._masked):
        return None
    return problem._engine.legal_at(words.reshape(-1, words.shape[-1])).reshape(*words.shape[:-1], -1)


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
        return sums.reshape(*words.shape[:-1], weights.shape[1]), _legal_at(self.problem, words)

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
