"""Sutton and Barto's example 10.1: SARSA with traces and tile coding learns to back away from the goal first."""

import matplotlib.pyplot as plt

import tabrl as tr


def main():
    car, tiles = tr.problems.mountain_car(), tr.TileCoding(low=[-1.2, -0.07], high=[0.6, 0.07])
    learners = {f"lam {lam}": tr.Sarsa(gamma=1, lam=lam) for lam in (0, 0.9)}
    runs = {
        name: tr.train(car, learner, features=tiles, episodes=500, runs=10, seed=0)
        for name, learner in learners.items()
    }

    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    tr.plots.curves(runs, points=100, ax=left).set(ylim=(-500, -80), title="The mountain car")
    tr.plots.grid(runs["lam 0.9"][0], ax=right).set(
        xlabel="position", ylabel="velocity", title="Values (0 where it never went)"
    )
    figure.savefig("mountain_car.png")
    return {name: float(run.curve.returns[:, -100:].mean()) for name, run in runs.items()}


if __name__ == "__main__":
    print(main())
