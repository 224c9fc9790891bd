"""Sutton and Barto's example 6.6: Q-learning finds the shortest path, and falls off it while exploring."""

import matplotlib.pyplot as plt

import tabrl as tr


def main():
    cliff = tr.MDP.from_gymnasium("CliffWalking-v1")
    kinds = {"Expected SARSA": tr.ExpectedSarsa, "SARSA": tr.Sarsa, "Q-learning": tr.QLearning}
    runs = {
        name: tr.train(cliff, kind(gamma=1, alpha=0.5, explore=tr.EpsilonGreedy(0.1)), episodes=500, runs=100, seed=0)
        for name, kind in kinds.items()
    }

    figure, axes = plt.subplot_mosaic(
        [["curves", "Q-learning"], ["curves", "Expected SARSA"]], figsize=(10, 3.8), layout="constrained"
    )
    tr.plots.curves(runs, points=100, ax=axes["curves"]).set(ylim=(-110, -10), title="The cliff, over 100 runs")
    for name, path in {"Q-learning": "along the edge", "Expected SARSA": "away from it"}.items():
        tr.plots.grid(runs[name][0], ax=axes[name]).set(title=f"{name} walks {path}", xlabel="", ylabel="")
        axes[name].set(xticks=[], yticks=[])
    figure.savefig("cliff.png")
    return {name: float(run.curve.returns[:, 400:].mean()) for name, run in runs.items()}


if __name__ == "__main__":
    print(main())
