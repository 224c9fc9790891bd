"""The saved forms of models, tables, policies, features and learners."""

from typing import Any

import numpy as np

from .. import bandits, schedules
from ..approximation.features import Aggregation, Features, TileCoding
from ..approximation.policy import LinearPolicy
from ..backends.arrays import Arrays
from ..backends.structures import Transitions
from ..learning import explorers, learners
from ..problems.columns import Dynamics
from ..problems.functions import Ties
from ..problems.mdp import MDP
from ..tables.hashed import HashedQTable, HashedTable, HashedValueTable
from ..tables.hashing import Index, with_index
from ..tables.labels import Labels
from ..tables.pairs import Pairs
from ..tables.policy import Policy
from ..tables.spaces import StateSpace
from ..tables.values import BaseTable, QTable, ValueTable
from ..tables.vector_policy import TablePolicy, VectorPolicy
from .archive import Damaged
from .values import KINDS, Fields, Kind, Reader, register_dataclasses, within


def _classes(module: Any, base: Any) -> list[Any]:
    found = (each for name, each in vars(module).items() if not name.startswith("_"))
    return [each for each in found if isinstance(each, type) and issubclass(each, base)]


register_dataclasses("", *_classes(learners, learners.Learner), *_classes(explorers, explorers.Explorer), StateSpace)
register_dataclasses("schedules.", schedules.Linear, schedules.Exponential, schedules.Visits)
register_dataclasses("bandits.", *_classes(bandits.learners, bandits.learners.Learner))


def _pieces(what: str, first: Any, count: int, total: int, least: int) -> Any:
    if first.dtype != np.int64 or first.shape != (count + 1,) or first[0] or first[-1] != total:
        raise Damaged(f"is damaged: its {what} do not fit together")
    within(what, np.diff(first), least, total + 1)
    return first


def _pairs_fields(pairs: Pairs) -> Fields:
    return {
        "states": pairs.states.values,
        "actions": pairs.actions.values,
        "first": pairs.first,
        "action": pairs.action,
    }


def _pairs(_: Reader, states: Any, actions: Any, first: Any, action: Any) -> Pairs:
    first, action = _pieces("pairs", first, len(states), len(action), 0), within("actions", action, 0, len(actions))
    return Pairs(Labels(states), Labels(actions), first, action.astype(np.int32))


def _model_fields(mdp: MDP) -> Fields:
    outcomes = {name: value for name, value in mdp._transitions._asdict().items() if name != "end"}
    fields = {"pairs": mdp._pairs, **outcomes, "final_states": mdp._dynamics.final_states, "start": mdp._start}
    ties = mdp._ties and (
        mdp._ties.cell,
        tuple(name if _is_plain(name) else repr(name) for name in mdp._ties.afterstates),
    )
    return fields | {
        "time_limit": mdp.time_limit,
        "ties": ties,
        "map": mdp._map,
        "counts": mdp._counts,
        "fitted_to": mdp._fitted_to,
    }


def _is_plain(value: Any) -> bool:
    return (
        all(map(_is_plain, value))
        if isinstance(value, tuple)
        else isinstance(value, int | float | str | np.number | None)
    )


def _model(_: Reader, pairs: Pairs, final_states: Any, start: Any, time_limit: Any, ties: Any, **rest: Any) -> MDP:
    end, successor = len(pairs.states), rest["successor"].astype(np.int32, copy=False)
    first = _pieces("outcomes", rest["first_outcome"], len(pairs), len(successor), 1)
    if np.append(pairs.terminal, False)[within("successors", successor, 0, end + 1)].any():
        raise Damaged("is damaged: an outcome goes on to a state with no action")
    probability, reward = (
        rest[name].astype(float, copy=False).reshape(successor.shape) for name in ("probability", "reward")
    )
    exact = Transitions(first, successor, within("probabilities", probability, 0, 1.1), reward, end)
    mdp = MDP(Dynamics(pairs, exact, within("final states", final_states, 0, end)), start, time_limit)
    mdp._start, mdp._map, mdp._counts, mdp._fitted_to = start, rest["map"], rest["counts"], rest["fitted_to"]
    if ties:
        mdp._ties = Ties(within("afterstates", ties[0].reshape(len(pairs)), 0, len(ties[1])), list(ties[1]))
    return mdp


def _hashed_fields(table: HashedTable) -> Fields:
    rows = {"keys": table._index.keys(), "values": table._values, "known": table._tried}
    return {"space": table._space, **rows, "initial": table._initial, "memory_limit": table.memory_limit}


def _indexed(keys: Any, **by_row: Any) -> Arrays:
    """A table with no rows still has room for one."""
    rows = {
        name: (array if len(keys) else np.zeros((1, *array.shape[1:]), array.dtype))
        for name, array in {"keys": keys, **by_row}.items()
    }
    if keys.dtype.kind != "i" or any(len(array) != len(keys) for array in by_row.values()):
        raise Damaged("is damaged: its keys do not fit its rows")
    arrays = {name: array.reshape(1, -1) for name, array in rows.items()}
    arrays |= {"used": np.array([len(keys)]), "room": np.array([len(keys)])}
    return with_index(arrays, keys.shape[1])


def _hashed(
    _: Reader, space: StateSpace, keys: Any, values: Any, known: Any, initial: float, memory_limit: float
) -> Any:
    kind = HashedQTable if values.ndim == 2 else HashedValueTable
    arrays = _indexed(keys.reshape(-1, space.size), values=values, known=known)
    return kind.__new__(kind)._keep(space, arrays, values.shape[1:], initial, memory_limit, None)  # type: ignore[arg-type]


def _dense_fields(table: BaseTable) -> Fields:
    rows = {"values": table._values, "known": table._tried}
    return {"by_action": isinstance(table, QTable), "space": table._space, **rows, "initial": table._initial}


def _dense(_: Reader, by_action: bool, space: StateSpace, values: Any, known: Any, initial: float) -> BaseTable:
    if (
        values.dtype not in (np.float64, np.float32)
        or values.shape[: values.ndim - by_action][-space.size :] != space.shape
    ):
        raise Damaged("is damaged: its values do not fit its states")
    kind = QTable if by_action else ValueTable
    table = kind.__new__(kind)._hold(space, values, initial, None)
    table._find_tried = lambda: known
    return table


def _vector_fields(policy: Any) -> Fields:
    fields = {"space": policy._space, "actions": policy.actions, "stochastic": policy._stochastic}
    if isinstance(policy, TablePolicy):
        return fields | {"scores": policy._scores, "keys": policy._index and policy._index.keys()}
    if not isinstance(policy, LinearPolicy):
        raise TypeError(f"{policy} holds regressors, which only a pickle could save; keep them with their own library")
    return fields | {"features": policy.features, "weights": policy.weights_by_feature, "masked": policy._masked}


def _vector_policy(reader: Reader, space: StateSpace, actions: Any, stochastic: bool, **rest: Any) -> VectorPolicy:
    if "features" in rest:
        weights = rest["weights"].reshape(rest["features"].size, len(actions))
        rules = reader.problem if rest["masked"] and hasattr(reader.problem, "in_python") else None
        return LinearPolicy(space, Labels(actions), rest["features"], weights, stochastic, rest["masked"], rules)
    index = None if rest["keys"] is None else Index(_indexed(rest["keys"].reshape(-1, space.size)), space.size)
    if rest["scores"].shape[-2:] != (len(index.keys()) if index else space.n_states, len(actions)):
        raise Damaged("is damaged: its scores do not fit its states")
    return TablePolicy(space, Labels(actions), rest["scores"], index, stochastic)


def _policy_fields(policy: Policy) -> Fields:
    return {name: getattr(policy, f"_{name}") for name in ("pairs", "choice", "scores", "stochastic", "fitted_to")}


def _policy(_: Reader, pairs: Pairs, choice: Any, scores: Any, stochastic: bool, fitted_to: Any) -> Policy:
    within(
        "choices", choice, np.where(pairs.terminal, -1, pairs.first[:-1]), np.where(pairs.terminal, 0, pairs.first[1:])
    )
    policy = Policy(pairs, choice, scores, stochastic)
    policy._fitted_to = fitted_to
    return policy


def _features_fields(features: Features) -> Fields:
    if (matrix := features.matrix) is None:
        return {"source": features.source, "size": features.size}
    return {"source": (matrix.data, matrix.indices, matrix.indptr), "size": features.size}


def _features(_: Reader, source: Any, size: int) -> Features:
    from scipy.sparse import csr_array

    if not callable(source):
        source = csr_array(source, (len(source[2]) - 1, size))
        source.check_format(full_check=True)
    return Features(source, size)


def _tile_fields(tiles: TileCoding) -> Fields:
    return {name: getattr(tiles, name) for name in ("low", "high", "tilings", "tiles", "size")}


KINDS.update(
    Pairs=Kind(Pairs, _pairs_fields, _pairs),
    MDP=Kind(MDP, _model_fields, _model),
    HashedTable=Kind(HashedTable, _hashed_fields, _hashed),
    Table=Kind(BaseTable, _dense_fields, _dense),
    VectorPolicy=Kind(VectorPolicy, _vector_fields, _vector_policy),
    Policy=Kind(Policy, _policy_fields, _policy),
    Features=Kind(Features, _features_fields, _features),
    Aggregation=Kind(
        Aggregation, lambda it: {"groups": it.groups[it.matrix.indices]}, lambda _, groups: Aggregation(groups)
    ),
    TileCoding=Kind(TileCoding, _tile_fields, lambda _, **fields: TileCoding(**fields)),
)
