"""Values that are linear in features: a weight for each feature and action."""

from typing import Any

import numpy as np

from .. import checks
from ..approximation.features import TileCoding, require_features
from ..approximation.prediction import Prediction, greedy
from ..backends import Kernels
from ..backends.arrays import Arrays, Shapes
from ..backends.structures import BEST, DOUBLE, Floats, Ints, Linear, Segments
from ..problems.mdp import MDP
from ..simulators.base import VectorProblem
from ..simulators.simulator import Simulator
from ..tables.values import BaseTable
from ..tables.vector_policy import softmax
from .defaults import Setting
from .method import Method
from .stores import Store, read_table
from .training import Request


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
        labels = self.problem.actions if isinstance(self.problem, MDP) else self.problem._actions.values
        found: Any = greedy(sums[..., : self.columns], labels, known, legal)
        if not self.gradient:
            return found  # type: ignore[no-any-return]
        return Prediction(sums[..., -1] if critic.size else None, np.maximum(softmax(found.q), 0), found.action)


def legal_at(problem: Any, words: Ints) -> Any:
    if not (isinstance(problem, Simulator) and problem._masked):
        return None
    return problem._engine.legal_at(words.reshape(-1, words.shape[-1])).reshape(*words.shape[:-1], -1)
