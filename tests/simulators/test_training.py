import pickle

import numpy as np
import pytest
from simulated import hashed, optimal_q, walk, walk_model
from support import BACKENDS

import tabrl as tr

Q = tr.QLearning(gamma=0.9)
LEARNERS = [
    Q,
    tr.Sarsa(gamma=0.9, explore=tr.EpsilonGreedy(tr.schedules.Visits(20))),
    tr.ExpectedSarsa(gamma=0.9, explore=tr.Boltzmann(0.5), initial=1),
    tr.DoubleQLearning(gamma=0.9, initial=-1),
    tr.DynaQ(gamma=0.9, planning_steps=3),
    tr.MonteCarlo(gamma=0.9, exploring_starts=True),
    tr.Sarsa(gamma=0.9, lam=0.7),
    tr.QLearning(gamma=0.9, lam=0.7, traces="accumulating"),
]


def by_state(table):
    return np.array([[table[position, lane] for lane in range(2)] for position in range(6)])


@pytest.mark.parametrize("learner", [Q, tr.DoubleQLearning(gamma=0.9), tr.DynaQ(gamma=0.9, planning_steps=1)])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_values_are_those_of_the_same_problem_as_a_model(learner, dtype):
    run = tr.train(walk(), learner, steps=2_000_000, seed=0, dtype=dtype)
    assert run.q.dtype == dtype
    np.testing.assert_allclose(run.q, optimal_q(), atol=0.06)
    assert not run.visits[:, 0, 2].any()
    best = tr.solve(walk_model(), gamma=0.9).start_value
    assert tr.evaluate(walk_model(), run.policy, gamma=0.9).start_value == pytest.approx(best)


@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
@pytest.mark.parametrize("actors", [1, 5])
def test_one_answer_whatever_the_store_backend_threads_and_pauses(learner, actors):
    options = {"runs": 3, "seed": 4, "actors": actors}
    dense = tr.train(walk(), learner, steps=3000, **options)
    for backend in BACKENDS:
        run = tr.train(walk(), learner, steps=7, table=hashed(initial=learner.initial), backend=backend, **options)
        run = run.resume(steps=2993, threads=2, backend=backend)
        np.testing.assert_array_equal([by_state(table) for table in run.table], dense.q)
        np.testing.assert_array_equal(run.curve.returns, dense.curve.returns)
        np.testing.assert_array_equal(tr.train(walk(), learner, steps=3000, backend=backend, **options).q, dense.q)
    np.testing.assert_array_equal(tr.train(walk(), learner, steps=3000, seed=4, actors=actors).q, dense.q[0])


def test_float32_is_the_same_in_both_backends():
    first, *others = (tr.train(walk(), Q, steps=5000, seed=1, dtype="float32", backend=name).q for name in BACKENDS)
    assert all(np.array_equal(first, other) for other in others)


def test_plain_python_and_a_pickled_run_go_the_same_way():
    whole = tr.train(walk(), Q, steps=600, seed=2)
    np.testing.assert_array_equal(tr.train(walk().in_python(), Q, steps=600, seed=2).q, whole.q)
    half = pickle.loads(pickle.dumps(tr.train(walk(), Q, steps=300, seed=2)))
    np.testing.assert_array_equal(half.resume(steps=300).q, whole.q)


@pytest.mark.parametrize("stride", [100, 10**4, 10**9, 2**60, -(10**17)])
def test_keys_widen_without_changing_the_result(stride, backend):
    table = tr.train(walk().with_params(stride=stride), Q, steps=4000, seed=3, table=hashed(), backend=backend).table
    plain = tr.train(walk(), Q, steps=4000, seed=3, table=hashed()).table
    np.testing.assert_array_equal(table.states, plain.states * [stride, 1])
    np.testing.assert_array_equal(table.values, plain.values)


def test_params_change_without_compiling():
    dearer = walk().with_params(step_cost=3, slip=0)
    assert dearer._engine.play.address == walk()._engine.play.address
    assert tr.train(dearer, Q, steps=20_000, seed=0).q[5, 0, 1] == -3
    assert walk().params.step_cost == 1


@pytest.fixture(scope="module")
def digits():
    def step(state, action, rng):
        state[rng.integers(25)] = rng.integers(10)
        return 1.0 * action, False

    return tr.Simulator(lambda state, rng: None, step, n_actions=2, state_size=25, state_dtype=np.int8)


def test_a_space_of_ten_to_the_25_states_has_a_row_for_each_met(digits, backend):
    run = tr.train(digits, Q, steps=50_000, seed=0, actors=1, record=True, backend=backend)
    states = run.table.states
    assert 40_000 < len(run.table) == len(np.unique(states, axis=0))
    assert (np.count_nonzero(np.diff(states[run.record.state], axis=0), axis=1) <= 1).all()
    unseen = [-1] * 25
    assert run.table[unseen].tolist() == [0, 0]
    assert unseen not in run.table
    assert len(run.table) == len(states)
    np.testing.assert_array_equal(run.table.lookup(states), run.q)
    with pytest.raises(ValueError, match="no action was tried in state"):
        run.policy.act(unseen)
    assert run.policy.act(unseen, fallback=1) == 1


def test_the_memory_limit_stops_training_and_keeps_the_run(digits):
    with pytest.raises(tr.TooLargeError, match="memory_limit of 1,000,000 bytes") as caught:
        tr.train(digits, Q, steps=10**9, seed=0, table=tr.QTable.hashed(25, 2, memory_limit=10**6))
    run = caught.value.run
    assert run.resume(steps=50_000, memory_limit=10**8).table.nbytes > 10**6
    assert 700_000 < run.table.nbytes <= 10**6
    np.testing.assert_array_equal(tr.train(digits, Q, steps=run.steps, seed=0).q, run.q)


def test_a_hashed_table_to_start_from_is_copied_and_counts_as_tried():
    table = hashed(initial=-2)
    table[4, 1] = [1, 9, 3]
    run = tr.train(walk(), tr.DoubleQLearning(gamma=0.9), steps=0, seed=0, table=table)
    assert (run.table[4, 1].tolist(), run.table[3, 1].tolist(), run.policy.act((4, 1))) == ([1, 9, 3], [-2] * 3, 1)
    run.resume(steps=1000, in_place=True)
    assert (len(table), table[4, 1].tolist()) == (1, [1, 9, 3])


@pytest.mark.parametrize("learner", [tr.TD, tr.MonteCarlo])
def test_prediction_of_a_rule_and_of_probabilities(learner):
    uniform = walk_model().legal / walk_model().legal.sum(axis=1, keepdims=True)
    for policy, exact in (lambda state: 1, [1] * 12), ("uniform", uniform), (uniform, uniform):
        run = tr.train(walk(), learner(gamma=0.8, policy=policy), steps=2_000_000, seed=0)
        assert run.q is None
        np.testing.assert_allclose(run.value.ravel(), tr.evaluate(walk_model(), exact, gamma=0.8).value, atol=0.25)
        assert run.value[0] == pytest.approx(tr.evaluate(walk_model(), exact, gamma=0.8).value[:2], abs=0.03)


def test_the_average_reward_is_learned_and_termination_is_refused(digits):
    learner = tr.QLearning(average=True, eta=0.1)
    assert tr.train(
        walk().with_params(length=-1, slip=1), learner, steps=10**5, seed=0, table=hashed()
    ).gain == pytest.approx(-0.5, abs=0.05)
    with pytest.raises(ValueError, match="never terminates"):
        tr.train(walk(), learner, steps=10**5, seed=0)


def test_float32_does_not_stall(backend):
    """Rounded to nearest, the value would stop near 970, where a step is half a unit in the last place."""
    forever = tr.MDP.from_arrays([[[1.0]]], [1.0], layout="SAS")
    learner = tr.QLearning(gamma=0.999, alpha=0.001)
    assert tr.train(forever, learner, steps=20_000_000, dtype=np.float32, backend=backend).q == pytest.approx(
        1000, abs=0.1
    )
    run = tr.train(forever, tr.QLearning(gamma=0.999), steps=20_000_000, table=tr.QTable(1, 1, dtype=np.float32))
    assert run.q == pytest.approx(1000, abs=0.1)
