"""Sutton and Barto's example 4.3: the chance of reaching 100 with a coin that wins 40% of the time."""

import matplotlib.pyplot as plt
import numpy as np

import tabrl as tr


def main():
    gambler = tr.problems.gambler(heads=0.4)
    solution = tr.solve(gambler, gamma=1)
    capital, stake = np.nonzero(solution.q > solution.value[:, None] - 1e-9)

    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    tr.plots.grid(solution, ax=left).set(xlabel="capital", ylabel="chance of reaching 100", title="The gambler")
    right.plot(gambler.states[capital], gambler.actions[stake], ".")
    right.set(xlabel="capital", ylabel="stake", title="Every optimal stake")
    figure.savefig("gambler.png")
    return {capital: float(solution.value[capital]) for capital in (25, 50, 75)}


if __name__ == "__main__":
    print(main())
