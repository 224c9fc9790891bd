"""The saved forms of runs and agents, and the checks that their arrays pass before a kernel sees them."""

from typing import Any

import numpy as np

from .. import backends, bandits
from ..backends.arrays import Arrays
from ..backends.structures import MAX_BINS
from ..bandits import memory
from ..learning.agent import Agent, AgentTraining
from ..learning.on_live import LiveTraining
from ..learning.on_model import ModelTraining
from ..learning.on_simulator import SimulatorTraining
from ..learning.run import Run
from ..learning.stepping import Stepping
from ..learning.training import Request, Training
from ..offline.replay import ReplayTraining
from ..problems.mdp import MDP
from ..tables.hashing import BY_ROW
from ..tables.values import QTable
from . import problems
from .archive import Damaged
from .values import KINDS, Fields, Kind, Reader, summary, within

TRAININGS: dict[str, Any] = {"simulator": SimulatorTraining, "live environment": LiveTraining, "loop": AgentTraining}
GROWING = "bins", "scores", "traces", "episode", "replay", "record", "features", "amounts"
STORE = "blank", "limit", "largest_start"  # what a store takes from the table that it started with


class Named(dict[str, Any]):
    """Values that are described under their own names."""


def _training_fields(training: Training) -> Fields:
    store = getattr(training, "store", None)
    options = training.request._asdict() | {"dtype": store and store.dtype.name}
    return {
        "problem": training.problem,
        "learner": training.learner,
        "options": Named({name: value for name, value in options.items() if name != "table"} | {"runs": len(training)}),
        "replays": isinstance(training, ReplayTraining),
        "origin": training.origin,
        "started": training.started,
        "store": Named({name: getattr(store, name) for name in STORE if hasattr(store, name)}),
        "arrays": Named(training.portable),
    }


def _training(
    reader: Reader,
    problem: Any,
    learner: Any,
    options: Any,
    replays: bool,
    origin: Any,
    started: bool,
    store: Any,
    arrays: Arrays,
) -> Training:
    if (
        isinstance(problem, MDP | bandits.training.Problem)
        and reader.problem is not None
        and summary(reader.problem) != summary(problem)
    ):
        raise Damaged("holds a problem of its own, which differs from the one given")
    request = Request(**options, table=QTable.hashed(1, 1, dtype=options["dtype"]) if "keys" in arrays else None)
    if len(arrays["tallies"]) != request.runs:
        raise Damaged("is damaged: it has not as many runs as it says")
    training: Training
    if isinstance(problem, bandits.training.Problem):
        training = problem._begin(learner, request, None)
    else:
        on_model = ReplayTraining if replays else ModelTraining
        kind = on_model if isinstance(problem, MDP) else TRAININGS[problems._fields(problem)["of"]]
        training = kind(problem, learner, request)
        vars(vars(training)["store"]).update({name: store[name] for name in STORE if name in store})
    training.origin = origin
    return adopted(training, arrays, started, reader.mapped)


def adopted(training: Training, arrays: Arrays, started: bool, mapped: bool = False) -> Training:
    """Gives a training the arrays of a file."""
    if isinstance(training, Stepping):
        shapes: Fields = {name: (np.dtype(dtype), tuple(shape)) for name, (dtype, *shape) in training.shapes().items()}
        shapes |= {"known": (np.dtype(bool), shapes["values"][1])} if "known" in arrays else {}
        hashed = bool(shapes.pop("slots", None))
        _check_shapes(arrays, shapes, (*GROWING, *(BY_ROW if hashed else ["visits"] * ("amounts" in shapes))))
        if hashed:
            _check_rows(arrays, shapes, training.problem.state_size)
        if not mapped:
            _check_positions(training, arrays)
    else:
        _check_minds(arrays, training.arrays)
    training.adopt(arrays, started)
    training.mapped = mapped
    return training


def _check_shapes(arrays: Arrays, shapes: dict[str, Any], growing: tuple[str, ...]) -> None:
    runs = len(arrays["tallies" if "tallies" in arrays else "minds"])
    for name in arrays.keys() | shapes.keys():
        (dtype, shape), array, fixed = shapes[name], arrays[name], slice(-1 if name in growing else None)
        right_type = array.dtype.kind == "i" if name == "keys" else array.dtype == dtype
        if not right_type or array.shape[fixed] != (runs, *shape)[fixed]:
            raise Damaged(f"is damaged: its array {name} is not of the type and shape that its learner needs")
        if array.dtype.names:
            arrays[name] = array.view(dtype)  # a file does not say that records are aligned


def _check_rows(arrays: Arrays, shapes: dict[str, Any], size: int) -> None:
    rows, first_rows = arrays["keys"].shape[1] // size, shapes["keys"][1][0] // size
    if any(arrays[name].shape[-1] * first_rows != shapes[name][1][-1] * rows for name in BY_ROW if name in arrays):
        raise Damaged("is damaged: its keys do not fit its rows")
    within("count of rows", np.r_[arrays["used"], arrays["room"]], 0, rows + 1)


def _check_positions(training: Stepping, arrays: Arrays) -> None:
    pairs, cells = arrays["visits"].shape[1], arrays["values"].shape[1]
    states = training.problem.n_states if isinstance(training.problem, MDP) else pairs // training.store.widest
    lists = [arrays[name].shape[-1] for name in ("traces", "episode") if name in arrays]
    limits = {"state": (0, states), "next_state": (-3, states), "pair": (0, pairs), "cell": (0, cells)}
    limits |= {"actor": (0, training.actors), "held": (0, max(lists, default=0) + 1), "shift": (0, 63)}
    limits |= {"best": (0, training.store.widest), "steps": (0, 2**62), "episodes": (0, 2**62), "age": (0, 2**62)}
    for name, array in arrays.items():
        for field in limits.keys() & set(array.dtype.names or ()):
            within(f"{name}' {field}", array[field], *limits[field])
    within("features", arrays.get("features", np.zeros(0)), 0, training.store.n_rows)
    within("places", arrays.get("places", np.zeros(0)), 0, 2**31)
    within("curve", np.array(arrays["bins"].shape[1]), 0, 2 * MAX_BINS + 1)


def _check_minds(arrays: Arrays, blank: Arrays) -> None:
    _check_shapes(arrays, {name: (array.dtype, array.shape[1:]) for name, array in blank.items()}, ("bins",))
    within("best arm", arrays["minds"]["leader"]["best"], 0, arrays["pulls"].shape[1])


def _bandit_agent_fields(agent: bandits.Agent) -> Fields:
    state = agent.__getstate__()
    named = {name: state[f"_{name}"] for name in ("learner", "names", "features")}
    return named | {"arms": tuple(state["_labels"]), "seed": agent.seed, "arrays": Named(state["_arrays"])}


def _bandit_agent(
    _: Reader, learner: Any, names: Any, features: Any, arms: Any, seed: int, arrays: Arrays
) -> bandits.Agent:
    agent = bandits.Agent(learner, arms, seed=seed, features=features)
    _check_minds(arrays, memory.allocate(learner, 1, len(arms), features or 1))
    agent.__setstate__(agent.__getstate__() | {"_names": names, "_arrays": arrays})
    return agent


def _agent(_: Reader, training: Training) -> Agent:
    agent = Agent.__new__(Agent)
    agent.__setstate__({"_training": training, "backend": backends.choose().name})
    return agent


KINDS.update(
    Training=Kind(Training, _training_fields, _training),
    Run=Kind(
        Run,
        lambda run: {"training": run._training, "stacked": run._stacked},
        lambda _, training, stacked: training.results(stacked, backends.choose().name),
    ),
    Agent=Kind(Agent, lambda agent: {"training": agent.__getstate__()["_training"]}, _agent),
    BanditAgent=Kind(bandits.Agent, _bandit_agent_fields, _bandit_agent),
    Named=Kind(Named, dict, lambda _, **fields: fields),
)
