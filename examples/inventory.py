"""Four products that share one delivery van: learn when to order which, and compare with reorder points.

A morning's order arrives the next morning. A model of this would have billions of outcomes, too many to list.
"""

import itertools
import sys
from typing import NamedTuple

import numpy as np

import tabrl as tr

PRODUCTS, SHELF = 4, 10
DAY = PRODUCTS  # the state is each product's stock, and then the day of the week


class Shop(NamedTuple):
    demand: np.ndarray  # the mean, by day and product
    van: float = 12.0
    handling: float = 1.0
    holding: float = 0.1
    lost_sale: float = 5.0
    reorder_at: np.ndarray = np.zeros(PRODUCTS)  # for the rule


def reset(state, rng, shop):
    state[:PRODUCTS] = SHELF


def step(state, action, rng, shop):
    """Bit k of the action orders enough of product k to fill its shelf."""
    cost = shop.van if action else 0.0
    for k in range(PRODUCTS):
        ordered, wanted = (action >> k) & 1, rng.poisson(shop.demand[state[DAY], k])
        left = max(state[k] - wanted, 0)
        cost += shop.handling * ordered + shop.holding * left + shop.lost_sale * max(wanted - state[k], 0)
        state[k] = left + (SHELF - state[k]) * ordered
    state[DAY] = (state[DAY] + 1) % 7
    return -cost, False


def reorder_points(state, shop):
    action = 0
    for k in range(PRODUCTS):
        action += (state[k] <= shop.reorder_at[k]) << k
    return action


def daily_cost(simulator, policy, days, **options):
    return -tr.simulate(simulator, policy, steps=days, gamma=1, seed=1, **options).average


def best_reorder_points(simulator, days):
    """Tunes one product's point at a time, until none gains by a change."""
    rule, points, least, improved = reorder_points, np.full(PRODUCTS, 3), np.inf, True
    while improved:
        improved = False
        for k, point in itertools.product(range(PRODUCTS), range(SHELF)):
            tried = np.where(np.arange(PRODUCTS) == k, point, points)
            if (cost := daily_cost(simulator.with_params(reorder_at=tried), rule, days)) < least:
                points, least, improved = tried, cost, True
    return simulator.with_params(reorder_at=points)


def main(steps=30_000_000):
    shop = Shop(np.outer([0.7, 0.7, 0.7, 0.8, 1.2, 1.8, 1.1], [2.0, 1.5, 1.0, 0.5]))
    simulator = tr.Simulator(reset, step, n_actions=2**PRODUCTS, state_size=DAY + 1, params=shop)
    tuned = best_reorder_points(simulator, steps // 1000)
    run = tr.train(simulator, tr.QLearning(gamma=0.9, initial=-70), steps=steps, seed=0)
    rule = daily_cost(tuned, reorder_points, steps // 100)
    learned = daily_cost(tuned, run.policy, steps // 100, fallback=reorder_points)
    print(f"Best reorder points, {tuned.params.reorder_at}: {rule:.2f} a day")
    print(f"Q-learning, {len(run.table):,} states met: {learned:.2f} a day")
    return rule, learned


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
