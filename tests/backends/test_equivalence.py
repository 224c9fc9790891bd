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
ACTORS = [1, 3]


def uniform(mdp):
    return mdp.legal / np.maximum(mdp.legal.sum(axis=1, keepdims=True), 1)


def control(kind, **fixed):
    return lambda mdp, alpha, explore: kind(alpha=alpha, explore=explore, **fixed)


def prediction(kind, **fixed):
    return lambda mdp, alpha, explore: kind(alpha=alpha, policy=uniform(mdp), **fixed)


# Each row makes a learner from a problem, a step size and an explorer.
LEARNERS = {
    "q-learning": control(tr.QLearning, gamma=0.9),
    "sarsa": control(tr.Sarsa, gamma=1.0),
    "expected-sarsa": control(tr.ExpectedSarsa, gamma=0.95, initial=2.5),
    "watkins": control(tr.QLearning, gamma=0.9, lam=0.8),
    "sarsa-lambda": control(tr.Sarsa, gamma=0.9, lam=0.4, traces="accumulating"),
    "double": control(tr.DoubleQLearning, gamma=0.9, initial=-1),
    "dyna": control(tr.DynaQ, gamma=0.9, planning_steps=3, buffer=150),
    "monte-carlo": control(tr.MonteCarlo, gamma=0.9),
    "monte-carlo-exploring-starts": control(tr.MonteCarlo, gamma=1.0, first_visit=False, exploring_starts=True),
    "td": prediction(tr.TD, gamma=0.9),
    "td-lambda": prediction(tr.TD, gamma=1.0, lam=1.0),
    "monte-carlo-prediction": prediction(tr.MonteCarlo, gamma=0.9),
}


@functools.cache
def special_problems():
    continuing = model(*random_rows(3, 80, 4, 3, 0.0, (-1, 0, 2.5)), time_limit=150)
    rewarding = model(*random_rows(4, 9, 5, 3, 0.1, (0, 0, 1)), time_limit=13)
    return {"continuing": continuing, "rewarding": rewarding, "game": tr.problems.tic_tac_toe("O")}


def proportional(kind):
    return lambda mdp, alpha, explore: kind(gamma=0.9, alpha=alpha, explore=tr.Proportional(), initial=0.5)


# These need a problem of their own kind.
SPECIAL = {
    **{
        f"differential-{k.__name__}": ("continuing", control(k, average=True))
        for k in (tr.QLearning, tr.Sarsa, tr.ExpectedSarsa)
    },
    **{f"proportional-{k.__name__}": ("rewarding", proportional(k)) for k in (tr.QLearning, tr.ExpectedSarsa)},
    **{
        f"afterstates-{method}-{explores}": (
            "game",
            control(tr.Afterstates, method=method, learn_from_exploration=explores),
        )
        for method in ("td", "monte_carlo")
        for explores in (False, True)
    },
    "long-episodes": ("continuing", control(tr.MonteCarlo, gamma=0.9)),
    "long-traces": ("continuing", control(tr.Sarsa, gamma=0.99, lam=1.0)),
}


@st.composite
def trainings(draw):
    """A problem and a learner for it."""
    name = draw(st.sampled_from([*LEARNERS, *SPECIAL]))
    if name in SPECIAL:
        mdp, make = special_problems()[SPECIAL[name][0]], SPECIAL[name][1]
    else:
        mdp, make = draw(mdps(time_limits=(1, 7) if "monte-carlo" in name else (None, 1, 7))), LEARNERS[name]
    explorer = draw(st.sampled_from(EXPLORERS))(draw(st.sampled_from(RATES)))
    return mdp, make(mdp, draw(st.sampled_from(RATES)), explorer)


def results(run):
    found = [getattr(run, name) for name in ("value", "visits", "steps", "episodes", "table", "policy", "gain")]
    found += [run.curve.x, run.curve.returns, *(vars(run.record).values() if run.record else [])]
    return [np.asarray(result) for result in found if result is not None]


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
@pytest.mark.parametrize("name", [*LEARNERS, *SPECIAL])
def test_backends_agree_on_every_pair_of_options(name):
    if name in SPECIAL:
        problems, make = [special_problems()[SPECIAL[name][0]]], SPECIAL[name][1]
    else:
        ragged, regular = random_rows(1, 9, 11, 5, 0.1, (-1, 0, 2.5)), random_rows(2, 7, 4, 3, 0.05, (0, 1), False)
        problems, make = [model(*ragged, time_limit=13), model(*regular, time_limit=20)], LEARNERS[name]
    for seed, ((i, alpha), (j, rate), explorer) in enumerate(
        itertools.product(enumerate(RATES), enumerate(RATES), EXPLORERS)
    ):
        mdp, budget = problems[(i + j) % len(problems)], {"steps": 400} if (i + j) % 3 else {"episodes": 20}
        options = {"seed": seed, "actors": ACTORS[(i + j // 2) % 2], "record": (i // 2 + j) % 2 == 1, **budget}
        runs = [tr.train(fresh(mdp), make(mdp, alpha, explorer(rate)), **options, backend=b) for b in BACKENDS]
        assert_same_bits(*map(results, runs))


@settings(max_examples=500)
@given(trainings(), st.sampled_from(ACTORS), st.integers(0, 2**64 - 1), st.data())
def test_how_a_run_is_executed_changes_nothing(training_, actors, seed, data):
    mdp, learner = training_
    unit = data.draw(st.sampled_from(["steps", "episodes"] if mdp.time_limit in (1, 7) else ["steps"]))
    parts = data.draw(st.lists(st.integers(0, 900), min_size=1, max_size=3))
    common = {"seed": seed, "actors": actors, "runs": 3, "record": data.draw(st.booleans())}
    whole = tr.train(mdp, learner, **{unit: sum(parts)}, **common, threads=1, backend=BACKENDS[0])

    def how():
        return {"threads": data.draw(st.integers(1, 3)), "backend": data.draw(st.sampled_from(BACKENDS[::-1]))}

    cells = data.draw(st.sampled_from([100, 700, 2**20]))
    with mock.patch.object(training, "FIRST_CALL_CELLS", cells), mock.patch.object(crew, "CALL_SECONDS", 1e-4):
        pieces = tr.train(fresh(mdp), learner, **{unit: parts[0]}, **common, **how())
        for part in parts[1:]:
            pieces = pieces.resume(**{unit: part}, in_place=data.draw(st.booleans()), **how())
    assert_same_bits(results(whole), results(pieces))


@given(trainings(), st.sampled_from(ACTORS), st.integers(0, 2**64 - 1))
def test_a_run_depends_on_its_index_and_not_on_how_many_there_are(training_, actors, seed):
    train = functools.partial(tr.train, *training_, steps=300, seed=seed, actors=actors)
    many = train(runs=21)
    assert_same_bits(results(train()), results(many[0]))
    assert_same_bits(results(train(runs=5)), results(many[:5]))
    assert_same_bits(results(many[7].resume(steps=50)), results(many.resume(steps=50)[7]))


@given(trainings(), st.sampled_from(ACTORS), st.sampled_from(BACKENDS))
def test_watching_does_not_change_what_is_learned(training_, actors, backend):
    train = functools.partial(tr.train, *training_, steps=300, seed=0, actors=actors, backend=backend)
    plain, every = results(train()), None if training_[1].gamma == 1 else 110
    assert_same_bits(plain, results(train(record=True, evaluate_every=every))[: len(plain)])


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


def bandit_cases():
    rng, b = np.random.default_rng(0), tr.bandits
    unit = [b.Bernoulli([0.2, 0.5, 0.5]), b.Table(rng.random((9, 2)), in_order=True)]
    contextual = [
        b.Linear(rng.normal(size=(6, 3))),
        b.Linear(np.eye(2), rng.random((5, 2))),
        b.Table(rng.random((9, 3)), rng.random((9, 5))),
    ]
    every = [b.Gaussian(), b.Gaussian(arms=3, drift=0.1, noise=2), *unit, *contextual]
    rates = zip(RATES, RATES[::-1], itertools.cycle(EXPLORERS))
    plain = [b.ActionValue(alpha=alpha, explore=explorer(rate), initial=1) for alpha, rate, explorer in rates]
    plain += [b.ExploreThenCommit(3), b.UCB(1), b.GaussianThompson(), b.Gradient(RATES[1]), b.Gradient(0.2, False)]
    kinds = {**dict.fromkeys(plain, every), b.Thompson(): unit, b.LinUCB(): contextual, b.LinearThompson(): contextual}
    return [pytest.param(learner, problems, id=repr(learner)) for learner, problems in kinds.items()]


def bandit_results(run):
    found = run.regret, run.pulls, run.estimates, run.means, run.weights, run.preferences, *vars(run.curve).values()
    return [np.asarray(result) for result in found if result is not None]


@pytest.mark.parametrize(("learner", "problems"), bandit_cases())
def test_bandits_agree_across_backends_threads_chunks_and_resuming(learner, problems):
    for seed, problem in enumerate(problems):
        whole = tr.train(problem, learner, steps=5000, runs=3, seed=seed, threads=1, backend=BACKENDS[0])
        with mock.patch("tabrl.bandits.memory.FIRST_CALL_CELLS", 500), mock.patch.object(crew, "CALL_SECONDS", 1e-4):
            pieces = tr.train(problem, learner, steps=700, runs=4, seed=seed, threads=2, backend=BACKENDS[-1])
            pieces = pieces[:3].resume(episodes=4300, backend=BACKENDS[-1])
        assert_same_bits(bandit_results(whole), bandit_results(pieces))
        assert_same_bits(bandit_results(whole[0]), bandit_results(tr.train(problem, learner, steps=5000, seed=seed)))


@pytest.mark.parametrize(("learner", "problems"), bandit_cases())
def test_agents_agree_across_backends_and_batch_sizes(learner, problems):
    rng, linear = np.random.default_rng(0), isinstance(learner, tr.bandits.LinUCB | tr.bandits.LinearThompson)
    singly, batched = (tr.bandits.Agent(learner, 5, seed=1, backend=b) for b in (BACKENDS[0], BACKENDS[-1]))
    for offered in [None, None if isinstance(learner, tr.bandits.Gradient) else [4, 0, 2]] * 10:
        contexts, rewards = rng.normal(size=(7, 3)) if linear else None, rng.random(7)
        decisions = [singly.decide(context, offered) for context in (contexts if linear else [None] * 7)]
        assert batched.choose_many(7, contexts, offered) == [decision.arm for decision in decisions]
        batched.update_many(decisions, rewards)
        for decision, reward in zip(decisions, rewards, strict=True):
            singly.update(decision, reward)
    assert all(singly._arrays[name].tobytes() == array.tobytes() for name, array in batched._arrays.items())


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("actions", [15, 16, 19, 37])
@pytest.mark.parametrize("kind", [tr.QLearning, tr.Sarsa])
def test_scanning_a_wide_row_chooses_as_its_kept_leader_does(backend, actions, kind):
    """Whole steps on whole rewards are exact in float32, which scans, and leave many ties."""
    mdp = model(*random_rows(actions, 6, actions, 2, 0.3, (-2, -1, -1, 0), ragged=False), time_limit=9)
    learner = kind(gamma=1, alpha=1, explore=tr.EpsilonGreedy(0.2))
    kept, scanned = (tr.train(mdp, learner, steps=3000, seed=0, dtype=t, backend=backend) for t in (float, "float32"))
    np.testing.assert_array_equal(kept.visits, scanned.visits)
    np.testing.assert_array_equal(kept.q, scanned.q)
