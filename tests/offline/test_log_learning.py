import pickle

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor
from support import BACKENDS

import tabrl as tr


def log_of(*rows):
    """From rows of (state, action, reward, next_state[, terminated])."""
    names = "state", "action", "reward", "next_state", "terminated"
    return tr.Log(**dict(zip(names, zip(*rows, strict=True), strict=False)))


def replayed(log, gamma=0.5):
    return tr.train(log, tr.QLearning(gamma=gamma), steps=20_000, seed=0)


def fitted(log, gamma=0.5, **options):
    return tr.fitted_q_iteration(log, DecisionTreeRegressor(), gamma=gamma, **options)


def solved(log, gamma=0.5):
    return tr.solve(tr.MDP.from_log(log), gamma=gamma)


def test_a_model_has_the_frequencies_counts_and_starts_of_its_log():
    log = log_of(
        *[("a", "go", 1, "b", False), ("b", "go", 4, "end", True)] * 2,
        ("a", "go", 7, "end", True),
        ("b", "quit", 0, "end", True),
    )
    mdp = tr.MDP.from_log(log)
    assert mdp.states.tolist() == ["a", "b", "end"]
    assert mdp.counts.tolist() == [[3, 0], [2, 1], [0, 0]]
    assert mdp.start.tolist() == [0.75, 0.25, 0]
    assert mdp.n_outcomes == 4
    assert tr.solve(mdp, gamma=0.5).value == pytest.approx([2 / 3 * (1 + 2) + 7 / 3, 4, 0])


@pytest.mark.parametrize("learn", [replayed, fitted, solved])
def test_an_untried_action_is_neither_recommended_nor_bootstrapped_from(learn):
    result = learn(log_of((1, 1, -1, 2, False), (2, 4, -8, 2, True), (1, 2, -6, 1, True), (1, 3, -7, 1, True)))
    assert [result.policy.act(1), result.policy.act(2)] == [1, 4]
    assert result.q == pytest.approx(np.array([[-5, -6, -7, -np.inf], [-np.inf] * 3 + [-8]]), abs=1e-6)


@pytest.mark.parametrize("learn", [replayed, fitted, solved])
def test_a_dead_end_is_refused_where_nothing_flags_the_ends(learn):
    with pytest.raises(ValueError, match=r"row 1 reaches state 'c'.*dead_end="):
        learn(log_of(("a", 0, 1, "b"), ("b", 0, 1, "c")))


@pytest.mark.parametrize("value", [0, -8])
def test_a_dead_ends_value_is_discounted_like_any_other(value):
    log = log_of(("a", 0, 1, "b"), ("b", 1, 2, "c"))
    mdp, expected = tr.MDP.from_log(log, dead_end=value), [2 + value / 4, 2 + value / 2, value]
    solution = tr.solve(mdp, gamma=0.5)
    assert solution.value == pytest.approx(expected)
    assert fitted(log, dead_end=value).value[:2] == pytest.approx(expected[:2])
    assert mdp.counts.sum() == 2
    assert solution.policy.act("c", fallback="none") == "none"
    run = tr.train(mdp, tr.QLearning(gamma=0.5), steps=300, seed=0)
    assert (run.policy.act("b"), run.policy.act("c", fallback="none")) == (1, "none")


def test_a_state_that_the_log_never_left_is_named_when_the_true_model_goes_on():
    truth = tr.MDP.from_log(log_of(("a", 0, 1, "b", False), ("b", 0, 1, "c", True)))
    with pytest.raises(ValueError, match="no action for state 'b'"):
        tr.evaluate(truth, solved(log_of(("a", 0, 1, "b", True))).policy, gamma=0.5)


def test_episodes_give_the_next_states_even_when_interleaved():
    log = tr.Log(state=[1, 7, 2, 8], action=[0] * 4, reward=[1, 2, 3, 4], episode=["x", "y", "x", "y"])
    assert solved(log, gamma=1).value.tolist() == [4, 3, 6, 4]


def test_a_replayed_run_is_saved_and_resumed(tmp_path):
    run = tr.train(log_of((1, 1, -1, 2, False), (2, 3, -8, 2, True)), tr.QLearning(gamma=0.5), steps=5, seed=0)
    run.save(tmp_path / "run")
    assert tr.load(tmp_path / "run").resume(steps=20_000).value[:2] == pytest.approx([-5, -8])


@pytest.mark.parametrize("learn", [replayed, fitted])
def test_gaps_are_left_out_with_the_rows_that_they_strand(learn):
    log = log_of(
        *[(0, 0, 9, 1, False), (1, 0, 9, 2, False), (0, 1, -1, 0, True)],
        *[(3, 0, 1, 4, False), (4, 0, 1, 3, False), (4, 0, 9, 1, False)],
    )
    assert log.gaps.tolist() == [True, True, False, False, False, True]
    result = learn(log)
    assert result.policy.act(0) == 1
    assert result.value[[0, 3, 4]] == pytest.approx([-1, 2, 2], abs=0.01)
    assert result.policy.act(1, fallback="none") == "none"


def test_a_log_of_nothing_but_gaps_is_refused():
    with pytest.raises(ValueError, match="every row of the log is a gap"):
        replayed(log_of((0, 0, 1, 1, False), (1, 0, 1, 2, False)))


def test_a_model_says_which_rows_have_no_known_outcome():
    log = tr.Log(state=[0, 1, 0, 1], action=[0] * 4, reward=[0, 1, 0, 9], episode=[0, 0, 1, 1], terminated=[0, 1, 0, 0])
    with pytest.warns(UserWarning, match="leaves out 1 of 4 rows, such as row 3"):
        mdp = tr.MDP.from_log(log)
    assert mdp.counts.tolist() == [[2], [1]]
    assert tr.solve(mdp, gamma=1).start_value == pytest.approx(1)


def test_replay_finds_the_values_of_the_logs_model_and_resumes_under_any_backend():
    log = tr.collect(tr.problems.garnet(8, 3, 3, seed=0), steps=2000, seed=0)
    learner = tr.QLearning(gamma=0.5)
    whole = tr.train(log, learner, steps=400_000, seed=0)
    assert whole.q == pytest.approx(solved(log).q, abs=0.1)
    half = pickle.loads(pickle.dumps(tr.train(log, learner, steps=100_000, seed=0)))
    assert np.array_equal(half.resume(steps=300_000, backend=BACKENDS[-1]).q, whole.q)
    assert (whole.optimality_gap, whole.start_value, whole.curve) == (None, None, None)


@pytest.mark.parametrize(
    ("learner", "options", "message"),
    [
        (tr.Sarsa(gamma=1), {"steps": 9}, "one-step QLearning"),
        (tr.QLearning(gamma=1, lam=0.5), {"steps": 9}, "one-step QLearning"),
        (tr.QLearning(gamma=1), {"episodes": 9}, "budget is steps="),
        (tr.QLearning(gamma=1), {"steps": 9, "evaluate_every": 3}, "needs the true model"),
    ],
)
def test_replay_refuses_what_a_log_cannot_give(learner, options, message):
    with pytest.raises(ValueError, match=message):
        tr.train(log_of((0, 0, 1, 0, True)), learner, **options)


def test_an_agent_from_a_log_has_only_the_arms_that_were_tried():
    log = tr.Log(action=[1, 4, 4, 2], reward=[-3, -1, -2, -4])
    agent = tr.bandits.Agent.from_log(tr.bandits.UCB(c=0), log, seed=0)
    assert (agent.arms, agent.estimates.tolist(), agent.choose()) == ([1, 2, 4], [-3, -4, -1.5], 4)
    part = log.split(0.25, seed=0)[0]
    assert tr.bandits.Agent.from_log(tr.bandits.UCB(), part).arms == part.action.tolist()


def test_a_linear_agent_takes_the_states_as_contexts():
    log = tr.Log(state=np.array([[1.0, 0], [0, 1.0]]), action=["a", "b"], reward=[2, 4])
    assert tr.bandits.Agent.from_log(tr.bandits.LinUCB(), log).weights == pytest.approx(np.diag([1, 2]))


@pytest.mark.parametrize(
    ("learner", "log", "message"),
    [
        (tr.bandits.UCB(), log_of((0, 0, 1, 0)), "one-step decisions"),
        (tr.bandits.Gradient(), tr.Log(action=[0], reward=[1]), "its own choices"),
        (tr.bandits.LinUCB(), tr.Log(state=["x"], action=[0], reward=[1]), "needs contexts"),
    ],
)
def test_an_agent_refuses_a_log_that_it_cannot_learn_from(learner, log, message):
    with pytest.raises(ValueError, match=message):
        tr.bandits.Agent.from_log(learner, log)
