"""Sutton and Barto's example 9.1: 1,000 states in 10 groups. Monte Carlo nears the best fit; TD settles elsewhere."""

import matplotlib.pyplot as plt

import tabrl as tr


def main():
    walk = tr.problems.random_walk(1000, left_reward=-1, reach=100)
    policy, groups = [0] * walk.n_states, tr.Aggregation((walk.states - 1) // 100)
    learners = {
        "Monte Carlo": tr.MonteCarlo(gamma=1, policy=policy, first_visit=False),
        "TD(0)": tr.TD(gamma=1, policy=policy),
    }
    runs = {name: tr.train(walk, learner, features=groups, steps=10**7, seed=0) for name, learner in learners.items()}

    figure, ax = plt.subplots(layout="constrained")
    for result in (tr.evaluate(walk, policy, gamma=1), *runs.values()):
        tr.plots.grid(result, ax=ax)
    ax.legend(["true value", *runs])
    ax.set(title="The 1,000-state walk, in 10 groups")
    figure.savefig("random_walk.png")
    return {name: tr.value_error(walk, policy, run.value, gamma=1) ** 0.5 for name, run in runs.items()}


if __name__ == "__main__":
    print(main())
