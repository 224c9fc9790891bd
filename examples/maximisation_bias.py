"""Sutton and Barto's example 6.7: the greatest of noisy estimates lures Q-learning into the worse move."""

import matplotlib.pyplot as plt
import numpy as np

import tabrl as tr

EPISODES, RUNS = 300, 10_000


def share_of_left(kind):
    """By episode. Each starts with one move from A, so the visits to "left" count those that took it."""
    learner = kind(gamma=1, alpha=0.1, explore=tr.EpsilonGreedy(0.1))
    runs = tr.train(tr.problems.maximisation_bias(), learner, episodes=1, runs=RUNS, seed=0, curve=False)
    so_far = [0, runs.visits[:, 0, 0].mean()]
    for _ in range(EPISODES - 1):
        so_far.append(runs.resume(episodes=1, in_place=True).visits[:, 0, 0].mean())
    return np.diff(so_far)


def main():
    shares = {"Q-learning": share_of_left(tr.QLearning), "Double Q-learning": share_of_left(tr.DoubleQLearning)}

    figure, ax = plt.subplots(layout="constrained")
    for name, share in shares.items():
        ax.plot(np.arange(1, EPISODES + 1), share, label=name)
    ax.axhline(0.05, color="grey", linestyle=":", label="least possible while exploring")
    ax.set(xlabel="episodes", ylabel='share of runs that go "left"', ylim=(0, 1), title="Maximisation bias")
    ax.legend()
    figure.savefig("maximisation_bias.png")
    return {name: float(share[-1]) for name, share in shares.items()}


if __name__ == "__main__":
    print(main())
