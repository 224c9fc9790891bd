"""What training on a simulator, on a live environment and by an agent have in common."""

from typing import Any

from ..backends.structures import EPSILON_GREEDY
from ..simulators.base import VectorProblem
from ..tables.hashed import HashedTable
from .coded_store import CodedStore
from .hashed_store import HashedStore
from .learners import Learner
from .linear_store import setting_of
from .listed_store import ListedStore
from .method import Method
from .row_store import RowStore
from .training import Request


def method_and_store(problem: VectorProblem, learner: Learner, request: Request) -> tuple[Method, Any]:
    request.refuse(f"needs a model's exact answers, which {problem} lacks; score it with simulate", "evaluate_every")
    method = learner._method_for(setting_of(request.features, True))
    if method.afterstates:
        raise ValueError("Afterstates needs a model that names them; in a simulator, make the afterstate the state")
    if method.policy is not None:  # the policy acts inside the environment, which leaves the kernel one action
        explorer = method.rule.explorer._replace(kind=EPSILON_GREEDY)
        method = method._replace(rule=method.rule._replace(explorer=explorer))
    return method, _kind_of_store(problem, request)(problem, method, learner.initial, request)


def _kind_of_store(problem: VectorProblem, request: Request) -> Any:
    if request.features is not None:
        return CodedStore if request.features.matrix is None else ListedStore
    return RowStore if problem.shape and not isinstance(request.table, HashedTable) else HashedStore
