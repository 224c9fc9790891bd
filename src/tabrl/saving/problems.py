"""What a file keeps of a problem. It cannot keep a simulator or an environment, only enough to know one again."""

import inspect
from typing import Any

from ..bandits import problems as bandit_problems
from ..bandits.training import Problem
from ..simulators.base import VectorProblem
from ..simulators.digests import digest
from ..simulators.live import Live, is_env
from ..simulators.simulator import Simulator
from ..tables.spaces import StateSpace
from .archive import Damaged
from .values import KINDS, Fields, Kind, Reader, fingerprint, same_code

STEPPING = "step", "reset", "action", "observation", "reward"


class Absent(VectorProblem):
    """In a loaded run, in place of a problem that was not given again. Its results can be read."""

    def __init__(self, fields: Fields) -> None:
        super().__init__(fields["space"], fields["n_actions"], fields["masked"], fields["first_action"])
        self.fields = fields

    def __repr__(self) -> str:
        return f"a saved run's {self.fields['of']}"

    def __getattr__(self, name: str) -> Any:
        if name in ("_engine", "env", "time_limit"):
            raise ValueError(f"a file cannot hold a {self.fields['of']}: pass it again, as in load(path, problem=...)")
        raise AttributeError(name)


def _environment(env: Any) -> Fields:
    """Each layer's name, the arguments that it has kept, and its code where that is the user's."""
    layers = [env]
    while hasattr(layers[-1], "env"):
        layers.append(layers[-1].env)
    layers = [layer for layer in layers if type(layer).__name__ not in ("OrderEnforcing", "PassiveEnvChecker")]
    arguments, methods = [dict(env.unwrapped.spec.kwargs) if env.unwrapped.spec else {}], []
    for layer in layers:
        names = inspect.signature(type(layer)).parameters.keys() - {"env"}
        arguments.append({name: vars(layer).get(name, vars(layer).get(f"_{name}")) for name in sorted(names)})
        own = (kind for kind in type(layer).__mro__ if not kind.__module__.startswith("gymnasium"))
        methods += [getattr(kind, name) for kind in own for name in STEPPING if name in vars(kind)]
    options = [{name: value for name, value in given.items() if name != "render_mode"} for given in arguments]
    names_given = tuple(type(layer).__name__ for layer in layers)
    return {"wrappers": names_given, "options": digest(options, code=False), "code": fingerprint(*methods, options)}


def _fields(problem: VectorProblem) -> Fields:
    if isinstance(problem, Absent):
        return problem.fields
    fields = {"of": "loop", "space": problem._space, "n_actions": problem.n_actions, "masked": problem._masked}
    fields["first_action"] = problem._actions[0]
    if isinstance(problem, Simulator):
        known = {"code": fingerprint(*problem._functions), "params": digest(problem.params)}
        return (
            fields
            | known
            | {"of": "simulator", "time_limit": problem.time_limit, "state_dtype": problem.state_dtype.name}
        )
    if isinstance(problem, Live):
        return fields | {"of": "live environment", **_environment(problem.env)}
    return fields


def difference(saved: Fields, problem: Any) -> str | None:
    """The first way in which `problem` is not the one that was saved."""
    now: Fields = _fields(problem) if isinstance(problem, VectorProblem) else {"of": None}
    for name, value in saved.items():
        if not (same_code(value, now[name]) if name == "code" else now[name] == value):
            return {"of": "kind", "space": "states", "masked": "legal actions"}.get(name, name)
    return None


def _vector_problem(reader: Reader, **fields: Any) -> VectorProblem:
    space: StateSpace = fields["space"]
    if fields["of"] == "loop":
        return VectorProblem(space, fields["n_actions"], fields["masked"])
    if (given := reader.problem) is None:
        return Absent(fields)
    if is_env(given):  # it is read as it was before
        given = Live(given, bins=space.edges, action_mask=fields["masked"])
    if what := difference(fields, given):
        raise Damaged(f"was saved from a {fields['of']} that differs from this one in its {what}")
    return given  # type: ignore[no-any-return]


def _bandit_fields(problem: Problem) -> Fields:
    return {
        "of": type(problem).__name__,
        "means": problem._means,
        "spread": problem._spread,
        **problem._bandit._asdict(),
    }


def _bandit(_: Reader, of: str, means: Any, spread: float, **fields: Any) -> Problem:
    arms, rows, features = len(means), fields["rows"], fields["features"]
    sizes = {"weights": arms * features * fields["linear"], "contexts": rows * features}
    if any(fields[name].size != size for name, size in sizes.items()) or fields["rewards"].size not in (0, rows * arms):
        raise Damaged("is damaged: the parts of its bandit do not fit together")
    kind: Any = {name: getattr(bandit_problems, name) for name in ("Gaussian", "Bernoulli", "Linear", "Table")}[of]
    Problem.__init__(problem := kind.__new__(kind), means, spread, **fields)
    return problem  # type: ignore[no-any-return]


KINDS.update(VectorProblem=Kind(VectorProblem, _fields, _vector_problem), Bandit=Kind(Problem, _bandit_fields, _bandit))
