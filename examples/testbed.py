"""Sutton and Barto's chapter 2: the 10-armed testbed, over 2,000 runs."""

import matplotlib.pyplot as plt

import tabrl as tr
from tabrl import bandits


def compare(problem, learners):
    return {name: tr.train(problem, learner, steps=1000, runs=2000, seed=0) for name, learner in learners.items()}


def main():
    learners = {
        f"epsilon {epsilon}": bandits.ActionValue(explore=tr.EpsilonGreedy(epsilon)) for epsilon in (0, 0.01, 0.1)
    }
    plain = compare(bandits.Gaussian(), learners | {"UCB": bandits.UCB(c=2)})
    gradients = {"baseline": bandits.Gradient(alpha=0.1), "no baseline": bandits.Gradient(alpha=0.1, baseline=False)}
    raised = compare(bandits.Gaussian(centre=4), gradients)

    figure, axes = plt.subplots(2, 2, figsize=(10, 7.5), layout="constrained")
    tr.plots.curves(plain, "reward", ax=axes[0, 0]).set(title="The 10-armed testbed")
    tr.plots.curves(plain, "optimal", ax=axes[0, 1]).set(ylim=(0, 1))
    tr.plots.regret(plain, ax=axes[1, 0])
    for ax in axes[0, 1], axes[1, 0]:
        ax.get_legend().remove()
    tr.plots.curves(raised, "optimal", ax=axes[1, 1]).set(ylim=(0, 1), title="Gradient learners, with means around 4")
    figure.savefig("testbed.png")
    return {
        name: (float(runs.curve.reward[:, -1].mean()), float(runs.curve.optimal[:, -1].mean()))
        for name, runs in (plain | raised).items()
    }


if __name__ == "__main__":
    print(main())
