import numpy as np
import pytest
from pytest import approx
from support import gym, model, public_columns

import tabrl as tr
from tabrl.planning.methods import METHODS

EVERY_METHOD = pytest.mark.parametrize("method", [None, *METHODS])


@EVERY_METHOD
@pytest.mark.parametrize(
    ("name", "options", "discounted", "total"),
    [
        ("FrozenLake-v1", {}, 0.542026, 0.823529),
        ("FrozenLake8x8-v1", {}, 0.414640, 1),
        ("CliffWalking-v1", {}, -12.247898, -13),
        ("CliffWalkingSlippery-v1", {}, -46.352672, -64.709176),
        ("Taxi-v4", {}, 6.327464, 7.93),
        ("Taxi-v4", {"is_rainy": True}, 2.247629, 3.954575),
    ],
)
def test_gymnasiums_optima_and_policies_that_collect_them(name, options, discounted, total, method):
    mdp = gym(name, **options)
    for gamma, expected in ((0.99, discounted), (1, total)):
        best = tr.solve(mdp, gamma=gamma, method=method)
        assert best.start_value == approx(expected, abs=1e-6)
        assert best.error_bound <= 1e-8
        assert best.method == (method or best.method)
        assert tr.evaluate(mdp, best.policy, gamma=gamma).value == approx(best.value, abs=1e-7)


@pytest.mark.parametrize(("name", "expected"), [("FrozenLake-v1", 0.744190), ("FrozenLake8x8-v1", 0.913220)])
def test_the_time_limit_counts_only_as_a_horizon(name, expected):
    mdp = gym(name)
    best = tr.solve(mdp, horizon=mdp.time_limit)
    assert best.start_value == approx(expected, abs=1e-6)
    assert np.asarray(best.policy).shape == (mdp.time_limit, mdp.n_states)
    assert tr.evaluate(mdp, np.asarray(best.policy), horizon=mdp.time_limit).value == approx(best.value)


def public_model(name, **options):
    names = "state", "action", "next_state", "probability", "reward"
    return tr.MDP.from_transitions(**dict(zip(names, public_columns(name), strict=True)), **options)


def test_riverswim():
    expected = [1530.9640, 2097.9877, 3064.0281, 4520.8668, 6680.8748, 9875.2755]
    assert tr.solve(public_model("riverswim.csv"), gamma=0.9).value == approx(expected, abs=1e-4)


def test_icu_sepsis():
    start = dict(public_columns("icu_sepsis_start.csv").T)
    mdp = public_model("icu_sepsis_transitions.csv.gz", start=start)
    assert tr.solve(mdp, gamma=1).start_value == approx(0.875142, abs=1e-6)
    uniform = mdp.legal / np.maximum(mdp.legal.sum(axis=1, keepdims=True), 1)
    assert tr.evaluate(mdp, uniform, gamma=1).start_value == approx(0.780071, abs=1e-6)


@EVERY_METHOD
def test_the_constant_is_restored_after_stopping_on_the_span(method):
    sticky = tr.MDP.from_arrays([[[0.9, 0.1]], [[0.1, 0.9]]], [10, 11])
    assert tr.solve(sticky, gamma=0.99, method=method).value == approx([1047.596, 1052.404], abs=1e-3)
    flat = tr.MDP.from_arrays(np.full((3, 2, 3), 1 / 3), np.ones(3))
    assert tr.solve(flat, gamma=0.9, method=method).value == approx(10)


@EVERY_METHOD
@pytest.mark.parametrize("names", ["ab", "ba"])
@pytest.mark.parametrize(
    ("stay", "leave", "value", "exits"), [(-1, -2, -2, True), (0, 1, 1, True), (0, -1, 0, False), (-1e-3, -1, -1, True)]
)
def test_stay_or_exit(stay, leave, value, exits, names, method):
    best = tr.solve(model((0, names[0], 1, 0, stay), (0, names[1], 1, 1, leave)), gamma=1, method=method)
    assert best.value == approx([value, 0])
    assert best.policy.act(0) == names[exits]


def test_a_loop_that_costs_next_to_nothing_is_still_left():
    best = tr.solve(model((0, "stay", 1, 0, -1e-12), (0, "exit", 1, 1, -1)), gamma=1)
    assert (best.value[0], best.policy.act(0)) == (approx(-1), "exit")


def test_unbounded_gain_is_refused():
    with pytest.raises(ValueError, match=r"state 'a' is unbounded.*average=True"):
        tr.solve(model(("a", "stay", 1, "a", 1), ("a", "exit", 1, "b", 0)), gamma=1)


def test_a_total_with_no_limit_is_refused_unless_leaving_is_better():
    swing = (0, "on", 1, 1, 1), (1, "on", 1, 0, -1)
    with pytest.raises(ValueError, match="has no limit"):
        tr.solve(model(*swing), gamma=1)
    assert tr.solve(model(*swing, (1, "off", 1, 2, 5)), gamma=1).value == approx([6, 5, 0])


def test_a_fair_bet_does_not_gain_by_rounding():
    assert tr.solve(model((0, 0, 0.1, 0, 0.9), (0, 0, 0.9, 0, -0.1), (0, 1, 1, 1, -1)), gamma=1).value[0] == 0


def test_a_state_that_loses_for_ever_is_worth_minus_infinity():
    mdp = model((0, "risk", 0.01, 1, 0), (0, "risk", 0.99, 2, 100), (0, "safe", 1, 2, 1), (1, "stay", 1, 1, -1))
    best = tr.solve(mdp, gamma=1)
    assert best.value.tolist() == [1, -np.inf, 0]
    assert best.q[0].tolist() == [-np.inf, 1, -np.inf]


@pytest.mark.parametrize("method", [None, "value_iteration", "policy_iteration", "modified_policy_iteration"])
def test_average_reward_of_periodic_and_multichain_models(method):
    assert tr.solve(tr.problems.cycle([0, 4]), average=True, method=method).gain == approx([2, 2])
    assert tr.solve(model((0, 0, 1, 0, 1), (1, 0, 1, 1, 3)), average=True, method=method).gain == approx([1, 3])
    assert tr.solve(tr.problems.access_control(), average=True, method=method).gain == approx(2.747642, abs=1e-6)


@pytest.mark.parametrize("objective", [{"gamma": 0.99}, {"gamma": 1}, {"horizon": 50}, {"average": True}])
def test_a_tolerance_out_of_reach_raises_with_the_bound_reached(objective):
    mdp = tr.problems.access_control() if "average" in objective else gym("FrozenLake-v1")
    with pytest.raises(tr.ConvergenceError, match="the error bound reached is") as caught:
        tr.solve(mdp, **objective, tol=1e-20)
    assert 1e-20 < caught.value.error_bound < 1e-9


def test_by_default_large_values_get_the_least_bound_that_float64_allows():
    best = tr.solve(tr.problems.cycle([0, 1e12]), gamma=0.5)
    assert 1e-8 < best.error_bound < 1
    assert best.value == approx([2e12 / 3, 4e12 / 3], abs=best.error_bound)


def test_a_huge_penalty_on_an_action_never_taken_costs_no_accuracy():
    best = tr.solve(model((0, 0, 0.5, 0, 1), (0, 0, 0.5, 1, 1), (0, 1, 1, 0, -1e30)), gamma=0.9)
    assert best.value[0] == approx(1 / 0.55, abs=1e-8)
    assert best.error_bound <= 1e-8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "say what to maximise"),
        ({"gamma": 0.9, "average": True}, "two objectives"),
        ({"gamma": 1.1}, "gamma must be between 0 and 1"),
        ({"gamma": np.nan}, "gamma must be finite"),
        ({"horizon": 0}, "horizon must be at least 1"),
        ({"horizon": 10**13}, r"needs [\d,.]+ GB"),
        ({"gamma": 0.9, "tol": 0}, "tol must be above 0"),
        ({"gamma": 0.9, "method": "magic"}, "method must be one of"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        tr.solve(gym("FrozenLake-v1"), **options)


def test_the_stationary_distribution_restarts_after_termination():
    mdp = model((0, 0, 1, 1, 0), (1, 0, 0.5, 1, 0), (1, 0, 0.5, 2, 0), start={0: 1})
    assert tr.stationary_distribution(mdp, [0, 0, -1]) == approx([1 / 3, 2 / 3, 0])


@pytest.mark.parametrize("exit_chance", [1e-3, 1e-4])
def test_a_rare_exit_is_certified(exit_chance):
    stays = 1 - exit_chance
    slow = [
        (s, a, p, to, 0)
        for s, a, on, off in ((0, 0, 1, 4), (1, 0, 0, 4), (3, 1, 4, 1))
        for p, to in ((stays, on), (exit_chance, off))
    ]
    sure = [(0, 1, 1, 1, 0), (2, 0, 1, 4, 0), (2, 1, 1, 2, 0), (2, 2, 1, 0, 1), (3, 0, 1, 2, 0)]
    assert tr.solve(model(*slow, *sure), gamma=1).value == approx([0, 0, 1, 1, 0], abs=1e-8)


@pytest.mark.parametrize("small", [[(0, 0, 1, 0, 1e-6)], [(0, 0, 1, 4, 2e-6), (4, 0, 1, 0, -1e-6)]])
def test_large_rewards_elsewhere_do_not_hide_a_small_gain(small):
    large = (2, 0, 1, 3, 1e9), (3, 0, 1, 2, -2e9), (3, 1, 1, 1, 0)
    with pytest.raises(ValueError, match="state 0 is unbounded"):
        tr.solve(model(*small, (0, 1, 1, 1, 1), *large), gamma=1)


@pytest.mark.parametrize(("n", "inward"), [(60, 0.25), (400, 0.4), (3000, 0.1)])
def test_two_wells_that_are_almost_never_crossed_get_equal_shares(n, inward):
    ups = [inward if state < n // 2 else 1 - inward for state in range(n)]
    rows = [
        (s, 0, p, min(max(s + step, 0), n - 1), 0) for s in range(n) for p, step in ((ups[s], 1), (ups[-1 - s], -1))
    ]
    assert tr.stationary_distribution(model(*rows), np.zeros(n))[: n // 2].sum() == approx(0.5, abs=1e-9)
