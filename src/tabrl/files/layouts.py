"""The columns in which each kind of thing is written."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..bandits.results import BanditRun
from ..experiments.results import Sweep
from ..learning.curve import Curve
from ..learning.run import Run
from ..offline.log import Log
from ..planning.solution import Solution
from ..problems.columns import start_distribution
from ..problems.mdp import MDP
from ..tables.hashed import HashedTable
from ..tables.labels import Labels, encode
from ..tables.pairs import owners
from ..tables.policy import Policy
from ..tables.values import BaseTable, QTable
from ..tables.vector_policy import TablePolicy, VectorPolicy, first_best
from .sheet import Coded

Columns = dict[str, NDArray[Any] | Coded]
NO_STATES = "has no list of states, and so no rows; ask it about yours with policy.act_batch or run.predict"


def _take(columns: Columns, rows: Any) -> Columns:
    return {name: Coded(c.labels, c.codes[rows]) if isinstance(c, Coded) else c[rows] for name, c in columns.items()}


def _stack(axis: str, parts: list[Columns]) -> Columns:
    """One below another, after a column that counts them. The parts have the same labels."""
    plain = [{name: c.codes if isinstance(c, Coded) else c for name, c in part.items()} for part in parts]
    sizes = [len(next(iter(part.values()))) for part in plain]
    stacked: Columns = {axis: np.repeat(np.arange(len(parts)), sizes)}
    for name, column in max(parts, key=len).items():  # only `tried` may be absent from some
        joined = np.concatenate([part.get(name, np.ones(size, bool)) for part, size in zip(plain, sizes, strict=True)])
        stacked[name] = Coded(column.labels, joined) if isinstance(column, Coded) else joined
    return stacked


def _vectors(name: str, states: NDArray[Any]) -> Columns:
    if states.shape[1] == 1 and states.dtype.kind != "f":
        return {name: states[:, 0]}
    return {f"{name}_{k}": column for k, column in enumerate(states.T)}


def _all(labels: Labels) -> Coded:
    return Coded(labels, np.arange(len(labels)))


@functools.singledispatch
def columns_of(thing: Any) -> Columns:
    raise TypeError(f"only a model, policy, solution, run, curve, table or log has rows, not {thing!r:.200}")


@columns_of.register
def _model(mdp: MDP) -> Columns:
    pairs, (first, successor, probability, reward, end), _ = mdp._dynamics
    ends, next_state = successor == end, mdp._dynamics.next_states()
    # A state that no outcome mentions is kept by an outcome that cannot happen.
    unseen = np.flatnonzero(pairs.terminal & (np.bincount(next_state, minlength=mdp.n_states) == 0))
    pair = np.pad(owners(first), (0, len(unseen)), "edge")
    state, next_state = pairs.state[pair], np.append(next_state, unseen)
    columns: Columns = {
        "state": Coded(pairs.states, state),
        "action": Coded(pairs.actions, pairs.action[pair]),
        "next_state": Coded(pairs.states, next_state),
        "probability": np.pad(probability, (0, len(unseen))),
        "reward": np.pad(reward, (0, len(unseen))),
        "terminated": np.pad(ends, (0, len(unseen)), constant_values=True),
    }
    if not np.array_equal(mdp.start, start_distribution(pairs, None)):
        columns["start_probability"] = mdp.start[state]
        if mdp.start[pairs.terminal].any():
            columns["next_start_probability"] = mdp.start[next_state]
    if mdp.time_limit:
        columns["time_limit"] = np.broadcast_to(mdp.time_limit, len(state))
    return columns


def _decisions(policy: Policy, by_state: Columns) -> Columns:
    """One policy, with more columns by state. A stochastic one has a row for each action that it may take."""
    tried: Any
    state: NDArray[Any]
    action: NDArray[Any]
    if isinstance(policy, TablePolicy):
        states, actions, scores = _vectors("state", policy.states), policy._actions, policy._scores
        tried = np.isfinite(scores).any(-1) | ~np.isnan(scores).any(-1)
        chosen = np.where(tried, first_best(scores), -1)
        state, action = np.nonzero((scores > 0) & policy._stochastic)
        chances = scores[state, action]
    elif isinstance(policy, VectorPolicy):
        raise TypeError(f"{policy!r} {NO_STATES}")
    else:
        pairs, choice = policy._pairs, policy._choice
        states, actions = {"state": _all(pairs.states)}, pairs.actions
        scores = np.zeros(len(pairs)) if policy._scores is None else policy._scores
        tried = (choice < 0) | ~np.isnan(scores[choice])
        chosen = np.where(tried & (choice >= 0), pairs.action[choice], -1)
        taken = np.flatnonzero((scores > 0) & policy._stochastic)
        state, action, chances = pairs.state[taken], pairs.action[taken], scores[taken]
    columns = states | by_state | {"action": Coded(actions, chosen)}
    if policy._stochastic:
        idle = np.flatnonzero(chosen < 0)
        order = np.argsort(state := np.append(state, idle), kind="stable")
        columns, tried = _take(columns, state[order]), tried[state[order]]
        columns["action"] = Coded(actions, np.append(action, chosen[idle])[order])
        columns["probability"] = np.pad(chances, (0, len(idle)))[order]
    return columns if tried.all() else columns | {"tried": tried}


def _layers(policy: Policy) -> list[Policy] | None:
    """The policy of each run or step, if there are several."""
    if isinstance(policy, VectorPolicy):
        stacked = isinstance(policy, TablePolicy) and policy._scores.ndim > 2
    else:
        stacked = policy._choice.ndim > 1
    return [policy[k] for k in range(len(policy))] if stacked else None


@columns_of.register
def _policy(policy: Policy) -> Columns:
    if (layers := _layers(policy)) is None:
        return _decisions(policy, {})
    # Runs have scores, or share the one policy that they followed. Steps of a plan do neither.
    planned = policy._scores is None and policy._choice.strides[0] > 0
    return _stack("step" if planned else "run", [_decisions(layer, {}) for layer in layers])


@columns_of.register
def _solution(solution: Solution) -> Columns:
    by_state: Columns = {"value": solution.value}
    if solution.bias is not None:
        by_state["bias"] = solution.bias
    if (layers := _layers(solution.policy)) is None:
        return _decisions(solution.policy, by_state)
    later: Columns = {"value": np.full(len(solution.value), np.nan)}  # only the first step's value is kept
    return _stack("step", [_decisions(layer, later if k else by_state) for k, layer in enumerate(layers)])


@columns_of.register
def _run(run: Run) -> Columns:
    if not run._stacked:
        return _learned(run.value, run.policy if run.q is not None or run.preferences is not None else None, run)
    return _stack("run", [_run(one) for one in run])


def _learned(value: Any, policy: Policy | None, run: Run) -> Columns:
    by_state: Columns = {} if value is None else {"value": np.ravel(value)}
    if policy is not None:
        return _decisions(policy, by_state)
    if isinstance(run.problem, MDP) and by_state:
        return {"state": _all(run.problem._pairs.states)} | by_state
    if run.table is None:
        raise TypeError(f"{run!r} {NO_STATES}")
    return _table(run.table)


@columns_of.register
def _bandit(run: BanditRun) -> Columns:
    results = {"estimate": run.estimates, "preference": run.preferences, "pulls": run.pulls, "mean": run.means}
    return _grid(run._stacked, {"arm": np.arange(run.pulls.shape[-1])}, results)


def _grid(stacked: bool, keys: Columns, results: dict[str, Any]) -> Columns:
    """Results along the keys, each with a leading axis of runs if `stacked`."""
    present = {name: array for name, array in results.items() if array is not None}
    if not stacked:
        return keys | present
    by_run = zip(*present.values(), strict=True)
    return _stack("run", [keys | dict(zip(present, arrays, strict=True)) for arrays in by_run])


@columns_of.register
def _curve(curve: Curve) -> Columns:
    x, stacked = curve.x, curve.returns.ndim > 1
    results: dict[str, Any] = {"returns": curve.returns, "episodes": curve.episodes}
    if curve.reward is not None:
        results = {"reward": curve.reward, "optimal": curve.optimal, "regret": curve.regret}
    if curve.evaluated_at is not None:
        x = np.union1d(x, curve.evaluated_at)

        def spread(values: Any, at: Any) -> Any:
            full = np.full((*values.shape[:-1], len(x)), np.nan if values.dtype.kind == "f" else 0)
            full[..., np.searchsorted(x, at)] = values
            return full

        exact = {"optimality_gap": curve.optimality_gap, "value_error": curve.value_error}
        results = {name: spread(values, curve.x) for name, values in results.items()}
        results |= {name: spread(values, curve.evaluated_at) for name, values in exact.items() if values is not None}
    return _grid(stacked, {curve.unit: x}, results)


@columns_of.register
def _table(table: BaseTable) -> Columns:
    hashed, space = isinstance(table, HashedTable), table._space
    keys = _vectors("state", table.states if isinstance(table, HashedTable) else space.states_at(range(space.n_states)))
    if isinstance(table, QTable):
        rows = len(table) if hashed else space.n_states
        state, action = np.divmod(np.arange(rows * table.shape[-1]), table.shape[-1])
        keys = _take(keys, state) | {"action": action}
    stacked = not hashed and table._stacked
    return _grid(stacked, keys, {"value": table.values.reshape((len(table), -1) if stacked else -1)})


def _logged(**columns: NDArray[Any]) -> Columns:
    if next(iter(columns.values())).ndim == 2:
        return {key: part for name, states in columns.items() for key, part in _vectors(name, states).items()}
    labels, codes = encode(*columns.values())
    return {name: Coded(labels, column) for name, column in zip(columns, codes, strict=True)}


@columns_of.register
def _log(log: Log) -> Columns:
    # Where an outcome is unknown, the order of the rows says all that is known.
    states = _logged(state=log.state) if log._unknown.any() else _logged(state=log.state, next_state=log.next_state)
    columns: Columns = {"episode": log.episode} | {name: c for name, c in states.items() if name.startswith("state")}
    columns |= _logged(action=log.action) | {"reward": log.reward} | states | {"terminated": log.terminated}
    return columns if log.propensity is None else columns | {"propensity": log.propensity}


@columns_of.register
def _sweep(sweep: Sweep) -> Columns:
    """A row for each learner and run."""
    runs, settings = len(next(iter(sweep.scores().values()))), list(sweep.settings.values())

    def by_learner(values: list[Any]) -> Any:
        if all(value is None or type(value) in (int, float) for value in values):
            return np.repeat(np.array(values, float), runs)
        labels = Labels.of(str(value) for value in values if value is not None)
        return Coded(labels, np.repeat([-1 if value is None else labels.find(str(value)) for value in values], runs))

    columns = {"name": by_learner(list(map(str, sweep)))}
    columns |= {
        key: by_learner([own.get(key) for own in settings]) for key in dict.fromkeys(k for own in settings for k in own)
    }
    columns["run"] = np.tile(np.arange(runs), len(sweep))
    columns |= {
        key: np.hstack([getattr(run, key) for run in sweep.values()]) for key in ("steps", "episodes", "diverged")
    }
    for metric in dict.fromkeys(
        [sweep._metric(None), *["return", "final_return"] * all(run.curve for run in sweep.values())]
    ):
        columns[metric] = np.hstack(list(sweep.scores(metric).values()))
    return columns
