"""Sutton and Barto's figure 11.2: every true value is 0, and yet off-policy TD's weights grow without bound."""

import matplotlib.pyplot as plt
import numpy as np

import tabrl as tr


def main():
    features = tr.Features(np.c_[np.diag([2, 2, 2, 2, 2, 2, 1]), [1, 1, 1, 1, 1, 1, 2]])
    start = [1, 1, 1, 1, 1, 1, 10, 1]
    path = tr.td_sweeps(
        tr.problems.baird(), [0] * 7, features, start, gamma=0.99, alpha=0.01, sweeps=1000, weights=[1] * 7
    )

    figure, ax = plt.subplots(layout="constrained")
    ax.plot(path[:, [7, 0, 6]], label=["weight 8", "weights 1 to 6", "weight 7"])
    ax.set(xlabel="sweeps", ylabel="weight", title="Baird's counterexample")
    ax.legend()
    figure.savefig("baird.png")
    return {"weight 8": float(path[-1, 7])}


if __name__ == "__main__":
    print(main())
