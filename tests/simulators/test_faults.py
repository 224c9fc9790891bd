import math
import random
import signal

import numba
import numpy as np
import pytest
from simulated import walk

import tabrl as tr

Q = tr.QLearning(gamma=0.9)
PRICES = np.arange(3.0)


def stay(state, rng):
    pass


@numba.njit
def price(level):
    return PRICES[level]


def fickle(state, action, rng, how):
    state[0] += 1
    if state[0] == 3 and how.kind == 0:
        raise RuntimeError("sold out")
    if how.kind == 1:
        return price(state[0]), False
    if how.kind == 2:
        return 1 // (3 - state[0]), False
    if how.kind == 3:
        return rng.poisson(2 - state[0]), False
    return math.nan if state[0] == 3 and how.kind == 4 else 0.0, False


@pytest.fixture(scope="module")
def faulty():
    from collections import namedtuple

    return tr.Simulator(lambda state, rng, how: None, fickle, 1, shape=(5,), params=namedtuple("How", "kind")(0))


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (0, r"in state \[2\], action 0: fickle raised RuntimeError\('sold out'\) \(.*test_faults.py, line \d+"),
        (1, r"in state \[2\], action 0: price raised IndexError"),
        (2, r"in state \[2\], action 0: .*divi"),
        (3, r"in state \[2\], action 0: .*lam must be between 0"),
        (4, r"in state \[2\], action 0: step returned a reward of nan"),
        (5, r"in state \[4\], action 0: step led to state \[5\], outside the shape \(5,\)"),
    ],
)
def test_a_fault_names_its_cause_and_state(faulty, kind, message, backend):
    simulator = faulty.with_params(kind=kind)
    for problem, actors in (simulator, 1), (simulator, 3), (simulator.in_python(), 1):
        with pytest.raises(tr.SimulatorError, match=message) as caught:
            tr.train(problem, Q, steps=100, actors=actors, backend=backend)
        assert caught.value.run.steps == actors * (4 if kind == 5 else 2)
    with pytest.raises(tr.SimulatorError, match=message if kind < 5 else r"state \[5\], outside"):
        tr.simulate(simulator, 0, steps=100, gamma=1)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (
            lambda state, action, rng: (eval("1"), False),
            r"step\(state, action, rng\) does not compile: .*eval.*line \d+",
        ),
        (lambda state, action: (0, False), r"cannot be called as step\(state, action, rng\)"),
        (lambda state, action, rng: 1.0, r"return \(reward, terminated\)"),
        (lambda state, action, rng: (False, 1.0), r"terminated true or false"),
        (lambda state, action, rng: (rng.choice(3), False), r"choice"),
        (lambda state, action, rng: (random.random(), False), r"draw random numbers from rng"),
    ],
)
def test_a_function_that_cannot_be_used_is_refused(step, message):
    with pytest.raises(tr.SimulatorError, match=message):
        tr.Simulator(stay, step, n_actions=1, state_size=1)


@pytest.mark.parametrize(
    ("reset", "options", "message"),
    [
        (lambda state, rng: state.fill(9), {"shape": 2}, r"reset gave state \[9\], outside"),
        (lambda state, rng: state.fill(np.nan), {"state_size": 1, "state_dtype": float}, "came to hold nan"),
        (stay, {"shape": 2, "legal": lambda state, action: False}, "no action is legal"),
    ],
)
def test_a_bad_start_is_reported(reset, options, message):
    simulator = tr.Simulator(reset, lambda state, action, rng: (0, False), 1, **options, compiled=False)
    with pytest.raises(tr.SimulatorError, match=message):
        tr.train(simulator, Q, steps=1)


def test_an_illegal_choice_is_reported():
    for policy in (2, lambda state: 2):
        with pytest.raises(tr.SimulatorError, match=r"in state \[\d, 0\]: the .* chose 2"):
            tr.simulate(walk(), policy, episodes=10, gamma=1)


def test_globals_are_those_of_the_moment_it_was_built(monkeypatch):
    def step(state, action, rng):
        return price(2), True

    before = tr.Simulator(stay, step, 1, 1)
    monkeypatch.setitem(globals(), "PRICES", 10 * PRICES)
    problems = before, before.in_python(), tr.Simulator(stay, step, 1, 1)
    assert [tr.simulate(problem, 0, episodes=1, gamma=1).mean for problem in problems] == [2, 2, 20]


def test_an_episode_that_never_ends_is_not_waited_for(faulty, monkeypatch):
    monkeypatch.setattr("tabrl.learning.on_simulator.LONGEST_EPISODE", 1000)
    with pytest.raises(tr.SimulatorError, match="may never end"):
        tr.train(faulty.with_params(kind=5), Q, episodes=1, table=tr.QTable.hashed(1, 1))


def test_a_helper_may_call_itself():
    def factorial(n):
        return 1 if n <= 1 else n * factorial(n - 1)

    simulator = tr.Simulator(stay, lambda state, action, rng: (factorial(action + 4), True), 1, 1)
    assert tr.simulate(simulator, 0, episodes=1, gamma=1).mean == 24


def test_a_number_that_an_integer_state_cannot_hold_is_an_error():
    def step(state, action, rng):
        if action:
            state[0] = np.nan
        state[0] += 100
        return 0, False

    simulator = tr.Simulator(stay, step, 2, 1, np.int8)
    for action, message in (0, r"state \[100\], action 0: .*(overflow|too large)"), (1, "NaN"):
        with pytest.raises(tr.SimulatorError, match=message):
            tr.simulate(simulator, action, steps=5, gamma=1)


def test_a_state_that_is_not_written_in_place_is_refused():
    def step(state, action, rng):
        state = state + 1
        return 0, False

    with pytest.raises(tr.SimulatorError, match="rebinds state"):
        tr.Simulator(stay, step, 1, 1, compiled=False)


def test_ctrl_c_in_plain_python_loses_nothing():
    def step(state, action, rng):
        state[0] += 1
        if state[0] == 50:
            signal.raise_signal(signal.SIGINT)
        return rng.random(), False

    with pytest.raises(tr.Interrupted) as caught:
        tr.train(tr.Simulator(stay, step, 1, 1, compiled=False), Q, steps=3000, actors=1)
    assert len(caught.value.run.resume().table) == 3001
