"""Sutton and Barto's example 13.1: where states look alike, the best policy is random, and REINFORCE finds it."""

import matplotlib.pyplot as plt
import numpy as np

import tabrl as tr


def main():
    corridor, blind = tr.problems.short_corridor(), tr.Aggregation([0, 0, 0, 0])
    chances = np.linspace(0.05, 0.95, 181)
    values = [tr.evaluate(corridor, [[1 - right, right]] * 4, gamma=1).start_value for right in chances]
    runs = tr.train(corridor, tr.Reinforce(gamma=1), features=blind, episodes=20_000, runs=16, seed=0)
    learned = np.asarray(runs.policy)[:, 0, 1]

    figure, ax = plt.subplots(layout="constrained")
    ax.plot(chances, values, label="exact")
    ax.plot(learned, runs.start_value, "o", fillstyle="none", label="16 runs of REINFORCE")
    ax.set(xlabel='chance of "right"', ylabel="value of the start", title="The short corridor")
    ax.legend()
    figure.savefig("short_corridor.png")
    return {"best chance": float(chances[np.argmax(values)]), "value": max(values), "learned": float(learned.mean())}


if __name__ == "__main__":
    print(main())
