"""One seed, one answer: under either backend, any threads, any chunking, and across resuming.

A new learner joins by adding a row to LEARNERS, and any other kernel by adding one to COMPUTATIONS.
"""

import functools
import itertools
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BACKENDS, mdps, model, random_rows

import tabrl as tr
from tabrl.backends import crew
from tabrl.learning import training
from tabrl.planning import methods, process
from tabrl.schedules import Exponential, Linear, Visits

RATES = [
    0.3,
    Linear(0.9, 0.05, 150),
    Linear(0.1, 0.8, 9, per="episode"),
    Exponential(1.0, 0.99, 0.02),
    Exponential(0.7, 0.9, per="episode"),
    Visits(),
    Visits(5, 0.5),
    Visits(3, 0.75),
    Visits(2, 0.6),
]
EXPLORERS = [tr.EpsilonGreedy, tr.Boltzmann]
LEARNERS = {
    "q-learning": functools.partial(tr.QLearning, gamma=0.9),
    "sarsa": functools.partial(tr.Sarsa, gamma=1.0),
    "expected-sarsa": functools.partial(tr.ExpectedSarsa, gamma=0.95, initial=2.5),
}
ACTORS = [1, 3]


@st.composite
def learners(draw):
    make, explorer = draw(st.sampled_from(list(LEARNERS.values()))), draw(st.sampled_from(EXPLORERS))
    return make(alpha=draw(st.sampled_from(RATES)), explore=explorer(draw(st.sampled_from(RATES))))


def results(run):
    names = "value", "visits", "steps", "episodes", "table", "policy"
    return [np.asarray(getattr(run, name)) for name in names] + [run.curve.x, run.curve.returns]


def assert_same_bits(first, second):
    for one, other in zip(first, second, strict=True):
        np.testing.assert_array_equal(one, other, strict=True)
        if one.dtype == float:
            assert np.nan_to_num(one).tobytes() == np.nan_to_num(other).tobytes()


def fresh(mdp):
    """Forgets the sampling tables, so that the next backend builds its own."""
    mdp._derived.clear()
    return mdp


@pytest.mark.skipif(len(BACKENDS) < 2, reason="the C++ core is not built")
@pytest.mark.parametrize("name", LEARNERS)
def test_backends_agree_on_every_combination_of_options(name):
    problems = [
        model(*random_rows(1, 9, 11, 5, 0.1, (-1, 0, 2.5)), time_limit=13),
        model(*random_rows(2, 7, 4, 3, 0.05, (0, 0, 1), ragged=False), time_limit=20),
    ]
    options = itertools.product(problems, RATES, EXPLORERS, RATES, ACTORS)
    for seed, (mdp, alpha, explorer, rate, actors) in enumerate(options):
        learner = LEARNERS[name](alpha=alpha, explore=explorer(rate))
        budget = {"steps": 400} if seed % 3 else {"episodes": 30}
        runs = [tr.train(fresh(mdp), learner, **budget, seed=seed, actors=actors, backend=b) for b in BACKENDS]
        assert_same_bits(*map(results, runs))


@settings(max_examples=300)
@given(mdps(), learners(), st.sampled_from(ACTORS), st.integers(0, 2**64 - 1), st.data())
def test_how_a_run_is_executed_changes_nothing(mdp, learner, actors, seed, data):
    unit = data.draw(st.sampled_from(["steps", "episodes"] if mdp.time_limit else ["steps"]))
    parts = data.draw(st.lists(st.integers(0, 900), min_size=1, max_size=3))
    common = {"seed": seed, "actors": actors, "runs": 3}
    whole = tr.train(mdp, learner, **{unit: sum(parts)}, **common, threads=1, backend=BACKENDS[0])

    def how():
        return {"threads": data.draw(st.integers(1, 3)), "backend": data.draw(st.sampled_from(BACKENDS[::-1]))}

    cells = data.draw(st.sampled_from([100, 700, 2**20]))
    with mock.patch.object(training, "FIRST_CALL_CELLS", cells), mock.patch.object(crew, "CALL_SECONDS", 1e-4):
        pieces = tr.train(fresh(mdp), learner, **{unit: parts[0]}, **common, **how())
        for part in parts[1:]:
            pieces = pieces.resume(**{unit: part}, in_place=data.draw(st.booleans()), **how())
    assert_same_bits(results(whole), results(pieces))


@given(mdps(), learners(), st.sampled_from(ACTORS), st.integers(0, 2**64 - 1))
def test_a_run_depends_on_its_index_and_not_on_how_many_there_are(mdp, learner, actors, seed):
    train = functools.partial(tr.train, mdp, learner, steps=300, seed=seed, actors=actors)
    many = train(runs=21)
    assert_same_bits(results(train()), results(many[0]))
    assert_same_bits(results(train(runs=5)), results(many[:5]))
    assert_same_bits(results(many[7].resume(steps=50)), results(many.resume(steps=50)[7]))


def solved(**objective):
    def compute(mdp, backend, pieces):
        small = {"THREAD_OUTCOMES": 4, "CALL_OUTCOMES": 16} if pieces > 1 else {"KEEP": process.KEEP}
        with mock.patch.multiple(process, **small):
            try:
                solution = tr.solve(mdp, **objective, backend=backend, threads=pieces)
            except ValueError as refusal:
                return [np.array(str(refusal))]
            return [solution.value, solution.q, np.asarray(solution.policy), np.array(solution.error_bound)]

    return compute


def batched(mdp, backend, pieces):
    rng = np.random.default_rng(mdp.n_outcomes)
    table = tr.QTable(mdp.n_states, mdp.n_actions, seed=5, backend=backend)
    states, actions = rng.integers(mdp.n_states, size=60), rng.integers(mdp.n_actions, size=60)
    for part in zip(*(np.split(a, pieces) for a in (states, actions, rng.integers(3, size=60))), strict=True):
        table.update(*part, alpha=0.5)
    return [table.values, np.concatenate([table.greedy(part) for part in np.split(states, pieces)])]


COMPUTATIONS = {
    "tables": batched,
    "discounted": solved(gamma=0.9),
    "total": solved(gamma=1),
    "horizon": solved(horizon=5),
    "average": solved(average=True),
    **{method: solved(gamma=0.7, method=method) for method in methods.METHODS},
}


@pytest.mark.parametrize("name", COMPUTATIONS)
@settings(max_examples=25)
@given(mdps())
def test_other_kernels_agree_across_backends_threads_and_batches(name, mdp):
    expected = COMPUTATIONS[name](mdp, BACKENDS[0], 1)
    for backend, pieces in itertools.product(BACKENDS, [1, 3]):
        assert_same_bits(expected, COMPUTATIONS[name](mdp, backend, pieces))
