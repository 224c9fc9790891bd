"""After Sutton and Barto's figure 6.3: on the cliff, a large step size hurts SARSA and not Expected SARSA."""

import matplotlib.pyplot as plt

import tabrl as tr


def main():
    settings = {"gamma": 1, "alpha": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9], "explore": tr.EpsilonGreedy(0.1)}
    learners = tr.grid(tr.ExpectedSarsa, **settings) | tr.grid(tr.Sarsa, **settings) | tr.grid(tr.QLearning, **settings)
    sweep = tr.sweep(tr.problems.cliff(), learners, runs=50, episodes=500, seed=0)

    figure, ax = plt.subplots(layout="constrained")
    tr.plots.study(sweep, "alpha", "return", ax=ax).set(title="The cliff: the first 500 episodes")
    figure.savefig("parameter_study.png")
    return {
        (sweep.settings[name]["learner"], sweep.settings[name]["alpha"]): float(runs.curve.returns[:, 400:].mean())
        for name, runs in sweep.items()
    }


if __name__ == "__main__":
    print(main())
