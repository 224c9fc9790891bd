"""Sutton and Barto's example 4.2: how many cars to move between two lots each night."""

import matplotlib.pyplot as plt
import numpy as np

import tabrl as tr


def main():
    rental = tr.problems.car_rental()
    solution = tr.solve(rental, gamma=0.9)
    moved = rental.actions[np.asarray(solution.policy)]

    figure, axes = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
    tr.plots.grid(solution, moved, ax=axes[0]).set(title="Cars moved from the first lot to the second")
    axes[0].images[0].set(cmap="RdBu", clim=(-5, 5))
    tr.plots.grid(solution, ax=axes[1]).set(title="Optimal value")
    for ax in axes:
        ax.set(xlabel="cars on the first lot", ylabel="cars on the second lot")
    figure.savefig("car_rental.png")
    return {(cars, cars): float(solution.value.reshape(21, 21)[cars, cars]) for cars in (0, 10, 20)}


if __name__ == "__main__":
    print(main())
