"""Update rules, explorers and schedules against cases worked by hand."""

import numpy as np
import pytest
from pytest import approx
from support import model

import tabrl as tr
from tabrl.schedules import Exponential, Linear, Visits

TD_LEARNERS = [tr.QLearning, tr.Sarsa, tr.ExpectedSarsa]
GREEDY = tr.EpsilonGreedy(0)
FORK = model((0, 0, 1, 1, 2), (1, 1, 1, 2, 0), (1, 2, 1, 2, 0), start={0: 1}, n_states=3)
FORK_TABLE = [[1, 0, 0], [9, 1, 5], [0, 0, 0]]  # the 9 belongs to an illegal action


def first_update(learner, backend, **options):
    return tr.train(FORK, learner, steps=1, table=FORK_TABLE, seed=0, backend=backend, **options).q[..., 0, 0]


def test_q_learning_bootstraps_from_the_best_legal_action(backend):
    assert first_update(tr.QLearning(gamma=0.5, alpha=0.25), backend) == 1 + 0.25 * (2 + 0.5 * 5 - 1)


def test_sarsa_bootstraps_from_the_action_that_it_then_takes(backend):
    learner = tr.Sarsa(gamma=0.5, alpha=1, explore=tr.EpsilonGreedy(0.5))
    runs = tr.train(FORK, learner, steps=2, table=FORK_TABLE, runs=4000, seed=0, backend=backend)
    np.testing.assert_array_equal(runs.q[:, 0, 0], 2 + 0.5 * runs.visits[:, 1] @ [9, 1, 5])
    assert runs.visits[:, 1].mean(axis=0) == approx([0, 0.25, 0.75], abs=0.025)


def test_expected_sarsa_averages_over_the_legal_actions(backend):
    soft = tr.ExpectedSarsa(gamma=1, alpha=1, explore=tr.EpsilonGreedy(0.5))
    assert first_update(soft, backend) == 2 + 0.25 * 1 + 0.75 * 5
    warm = tr.ExpectedSarsa(gamma=1, alpha=1, explore=tr.Boltzmann(4))
    assert first_update(warm, backend) == approx(2 + (1 + 5 * np.e) / (1 + np.e))


def test_q_learning_chooses_after_the_update_and_sarsa_before(backend):
    loop = model((0, 0, 1, 0, -10), (0, 1, 1, 0, 0))
    for learner, visits in ((tr.QLearning, [1, 1]), (tr.Sarsa, [2, 0])):
        run = tr.train(loop, learner(gamma=0.5, alpha=1, explore=GREEDY), steps=2, table=[[1, 0]], backend=backend)
        assert run.visits[0].tolist() == visits


@pytest.mark.parametrize("learner", TD_LEARNERS)
@pytest.mark.parametrize(("gamma", "steps"), [(0.9, 10_000), (0.999, 10_000_000)])
def test_truncation_does_not_end_the_return(backend, learner, gamma, steps):
    run = tr.train(model((0, 0, 1, 0, 1), time_limit=10), learner(gamma=gamma), steps=steps, backend=backend)
    assert run.q[0, 0] == approx(1 / (1 - gamma), rel=0.001)
    assert run.episodes == steps // 10


def arms(*values):
    return model(*[(0, arm, 1, 1, value) for arm, value in enumerate(values)])


def shares(values, explore, backend, steps=200_000):
    learner, table = tr.QLearning(gamma=1, alpha=1, explore=explore), [values, values]
    return tr.train(arms(*values), learner, steps=steps, table=table, seed=0, backend=backend).visits[0] / steps


@pytest.mark.parametrize(
    ("values", "explore", "expected"),
    [
        ([3] * 5, GREEDY, [0.2] * 5),
        ([3, 1, 3, 2, 3], GREEDY, [1 / 3, 0, 1 / 3, 0, 1 / 3]),
        ([1, 2, 0, 0], tr.EpsilonGreedy(0.4), [0.1, 0.7, 0.1, 0.1]),
        ([1000, 1001], tr.Boltzmann(1), [0.2689, 0.7311]),
        ([1000, 1001], tr.Boltzmann(1e-320), [0, 1]),
        ([5, 1, 5], tr.Boltzmann(0), [0.5, 0, 0.5]),
    ],
)
def test_explorers_choose_with_the_right_chances(backend, values, explore, expected):
    assert shares(values, explore, backend) == approx(expected, abs=0.004)


def test_the_cached_best_follows_values_that_rise_and_fall(backend):
    noisy = model(*[(0, arm, 1 / 3, 0, reward) for arm in range(12) for reward in (-1, 0, 1)])
    run = tr.train(noisy, tr.QLearning(gamma=0.5, alpha=1), steps=0, runs=20, seed=0, backend=backend)
    for _ in range(300):
        before, run = run, run.resume(steps=1, backend=backend)
        reward = run.q[run.visits > before.visits] - 0.5 * before.q.max(axis=(1, 2))
        np.testing.assert_allclose(reward, np.round(reward), atol=1e-12)


@pytest.mark.parametrize(
    ("alpha", "rates"),
    [
        (0.5, [0.5] * 3),
        (Linear(0.8, 0.2, 3), [0.8, 0.4, 0.2]),
        (Linear(0.8, 0.2, 3, per="episode"), [0.8, 0.6, 0.4]),
        (Exponential(0.8, 0.5, 0.1), [0.8, 0.2, 0.1]),
        (Exponential(0.8, 0.5, per="episode"), [0.8, 0.4, 0.2]),
    ],
)
def test_schedules_give_their_rates_on_the_first_step_of_each_episode(backend, alpha, rates):
    two_steps = model((0, 0, 1, 1, 0), (1, 0, 1, 2, 0), start={0: 1})
    learner = tr.QLearning(gamma=0, alpha=alpha, initial=1)
    left = [tr.train(two_steps, learner, episodes=n, backend=backend).q[0, 0] for n in (1, 2, 3)]
    assert left == approx(np.cumprod(1 - np.array(rates)))


@pytest.mark.parametrize("power", [1, 0.5, 0.75, 0.9])
def test_a_step_size_by_visits(backend, power):
    learner, expected = tr.QLearning(gamma=0.5, alpha=Visits(2, power)), 0.0
    for visits in range(4):
        expected += (2 / (2 + visits)) ** power * (1 + 0.5 * expected - expected)
    assert tr.train(model((0, 0, 1, 0, 1)), learner, steps=4, backend=backend).q[0, 0] == approx(expected)


def test_exploration_follows_its_schedule_too(backend):
    assert shares([1, 0], tr.EpsilonGreedy(Linear(1, 0, 100_000)), backend)[1] == approx(0.125, abs=0.003)
    assert shares([1, 0], tr.EpsilonGreedy(Visits(10_000)), backend)[1] == approx(np.log(21) / 40, abs=0.003)


def test_visit_counts_do_not_wrap(backend):
    run = tr.train(model((0, 0, 1, 0, 1)), tr.QLearning(gamma=0), steps=1)
    run._training.arrays["visits"][:] = 2**32 - 1
    assert run.resume(steps=2, backend=backend).visits[0, 0] == 2**32 + 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: tr.QLearning(gamma=1.5), "gamma must be between 0 and 1, not 1.5"),
        (lambda: tr.QLearning(gamma=0.9, alpha=0), "alpha must be above 0"),
        (lambda: tr.QLearning(gamma=0.9, alpha=Linear(2, 0, 5)), "alpha's start must be between 0 and 1"),
        (lambda: tr.QLearning(gamma=0.9, explore=0.1), r"EpsilonGreedy\(0.1\)"),
        (lambda: tr.QLearning(), "gamma"),
        (lambda: tr.EpsilonGreedy(-0.1), "epsilon must be between 0 and 1"),
        (lambda: tr.Boltzmann(np.nan), "temperature must be finite"),
        (lambda: Linear(1, 0, 0.5), "over must be a whole number"),
        (lambda: Linear(1, 0, 5, per="epoch"), "per must be one of"),
        (lambda: Exponential(1, 1.5), "rate must be between 0 and 1"),
        (lambda: Visits(0), "scale must be above 0"),
    ],
)
def test_bad_settings_are_refused(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
