"""Small random models against every one of their policies, each scored with dense linear algebra."""

import itertools
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import mdps

import tabrl as tr
from tabrl.planning.methods import METHODS

SMALL = mdps(max_states=5, max_actions=3, max_outcomes=3)
NOISE = 1e-11  # of the dense computations here


def limit_of(matrix):
    lazy = (np.eye(len(matrix)) + matrix) / 2
    for _ in range(30):
        lazy = lazy @ lazy
        lazy /= lazy.sum(axis=1, keepdims=True)
    return np.where(lazy < 1e-14, 0, lazy)


class Chain(NamedTuple):
    matrix: np.ndarray
    reward: np.ndarray

    def discounted(self, gamma):
        return np.linalg.solve(np.eye(len(self.reward)) - gamma * self.matrix, self.reward)

    def gain_and_bias(self):
        limit = limit_of(self.matrix)
        gain = limit @ self.reward
        return gain, np.linalg.solve(np.eye(len(gain)) - self.matrix + limit, self.reward - gain)

    def total(self):
        """The values, with -inf where there is no finite total; whether any gains; and where it swings."""
        limit, (gain, bias) = limit_of(self.matrix), self.gain_and_bias()
        recurrent, restless = limit.diagonal() > 0, limit @ np.abs(self.reward) > NOISE
        swinging = recurrent & restless & (np.abs(gain) < NOISE)
        return np.where(restless, -np.inf, bias), (gain[recurrent] > NOISE).any(), swinging


def chain_of(mdp, weights):
    transitions, rewards = mdp.to_arrays()
    padded = np.eye(mdp.n_actions)[np.zeros(len(rewards), int)]
    padded[: mdp.n_states][~mdp.terminal] = weights[~mdp.terminal]
    reward = (padded * np.where(padded > 0, rewards, 0)).sum(axis=1)
    return Chain(np.einsum("sa,sat->st", padded, transitions), reward)


def every_chain(mdp):
    transitions, rewards = mdp.to_arrays()
    states = np.arange(len(rewards))
    live = np.append(~mdp.terminal, False)
    for actions in itertools.product(
        *(np.flatnonzero(np.isfinite(rewards[s]))[: None if live[s] else 1] for s in states)
    ):
        yield Chain(transitions[states, actions], rewards[states, actions])


def followed(solution):
    mdp = solution.problem
    return chain_of(mdp, np.eye(mdp.n_actions)[np.asarray(solution.policy)])


def assert_within(solution, expected, slack=0.0):
    assert solution.error_bound <= 1e-8
    np.testing.assert_allclose(solution.value, expected[: len(solution.value)], 0, solution.error_bound + NOISE + slack)


@settings(max_examples=200)
@given(SMALL, st.sampled_from([0, 0.5, 0.9, 0.99]), st.sampled_from([None, *METHODS]))
def test_discounted(mdp, gamma, method):
    best = np.max([chain.discounted(gamma) for chain in every_chain(mdp)], axis=0)
    solution = tr.solve(mdp, gamma=gamma, method=method)
    assert_within(solution, best)
    assert_within(solution, followed(solution).discounted(gamma), 2e-8)
    transitions, rewards = mdp.to_arrays()
    expected = np.where(mdp.legal, (rewards + gamma * transitions @ best)[: mdp.n_states], -np.inf)
    np.testing.assert_allclose(solution.q, expected, 0, 2e-8)


@given(SMALL, st.sampled_from([0.9, 0.999, 1]), st.sampled_from([None, *METHODS]), st.sampled_from([1, 1e-3]))
def test_a_loose_bound_is_still_true(mdp, gamma, method, tol):
    try:
        exact = tr.solve(mdp, gamma=gamma)
    except ValueError:
        return
    rough = tr.solve(mdp, gamma=gamma, method=method, tol=tol)
    assert rough.error_bound <= tol
    np.testing.assert_allclose(rough.value, exact.value, 0, rough.error_bound + exact.error_bound)


@settings(max_examples=600)
@given(SMALL, st.sampled_from([None, *METHODS]))
def test_total(mdp, method):
    values, gains, swinging = zip(*(chain.total() for chain in every_chain(mdp)), strict=True)
    best = np.max(values, axis=0)
    if any(gains) or (best[np.any(swinging, axis=0)] < -NOISE).any():
        with pytest.raises(ValueError, match="unbounded" if any(gains) else "has no limit"):
            tr.solve(mdp, gamma=1, method=method)
        return
    solution = tr.solve(mdp, gamma=1, method=method)
    assert_within(solution, best)
    assert_within(solution, followed(solution).total()[0], 2e-8)


@settings(max_examples=300)
@given(SMALL, st.sampled_from([None, "value_iteration", "policy_iteration", "modified_policy_iteration"]))
def test_average(mdp, method):
    solution = tr.solve(mdp, average=True, method=method)
    assert_within(solution, np.max([chain.gain_and_bias()[0] for chain in every_chain(mdp)], axis=0))
    gain, bias = followed(solution).gain_and_bias()
    assert_within(solution, gain)
    np.testing.assert_allclose(solution.bias, bias[: mdp.n_states], 0, 1e-8)


@given(SMALL, st.integers(1, 6), st.sampled_from([None, 0.8]))
def test_finite_horizon(mdp, horizon, gamma):
    transitions, rewards = mdp.to_arrays()
    values = np.zeros(len(rewards))
    for _ in range(horizon):
        values = (rewards + (gamma or 1) * transitions @ values).max(axis=1)
    solution = tr.solve(mdp, horizon=horizon, gamma=gamma)
    assert_within(solution, values)
    assert_within(tr.evaluate(mdp, solution.policy, horizon=horizon, gamma=gamma), values)


@settings(max_examples=200)
@given(mdps(max_states=7, max_actions=3, max_outcomes=3), st.integers(0, 1000))
def test_stochastic_policies(mdp, seed):
    weights = np.random.default_rng(seed).integers(3, size=mdp.legal.shape) * mdp.legal
    weights = np.where(weights.any(axis=1, keepdims=True), weights, mdp.legal)
    policy = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)
    chain = chain_of(mdp, policy)
    assert_within(tr.evaluate(mdp, policy, gamma=0.9), chain.discounted(0.9))
    assert_within(tr.evaluate(mdp, policy, horizon=2), chain.reward + chain.matrix @ chain.reward)

    gain, bias = chain.gain_and_bias()
    average = tr.evaluate(mdp, policy, average=True)
    assert_within(average, gain)
    np.testing.assert_allclose(average.bias, bias[: mdp.n_states], 0, 1e-8)

    values, gains, swinging = chain.total()
    if gains or swinging.any():
        with pytest.raises(ValueError, match=r"unbounded|has no limit"):
            tr.evaluate(mdp, policy, gamma=1)
    else:
        assert_within(tr.evaluate(mdp, policy, gamma=1), values)


@given(mdps(max_states=7, max_actions=1, max_outcomes=3).filter(lambda mdp: not len(mdp._dynamics.final_states)))
def test_stationary_distribution(mdp):
    expected = mdp.start @ limit_of(chain_of(mdp, mdp.legal).matrix)
    np.testing.assert_allclose(tr.stationary_distribution(mdp, np.zeros(mdp.n_states)), expected, 0, 1e-10)
