"""Sutton and Barto's figure 5.2: the optimal values and policy of blackjack, exactly and by Monte Carlo."""

import matplotlib.pyplot as plt
import numpy as np

import tabrl as tr

TOTALS, SHOWN = range(12, 22), range(1, 11)


def main():
    game = tr.problems.blackjack()
    solution = tr.solve(game, gamma=1)
    learner = tr.MonteCarlo(gamma=1, exploring_starts=True, explore=tr.EpsilonGreedy(0))
    run = tr.train(game, learner, episodes=5_000_000, seed=0)
    position = {state: index for index, state in enumerate(game.states)}

    figure, axes = plt.subplots(2, 2, figsize=(8, 7), sharex=True, sharey=True, layout="constrained")
    for row, (name, result) in zip(axes, {"Exact": solution, "Monte Carlo": run}.items(), strict=True):
        for ax, ace in zip(row, (1, 0), strict=True):
            states = np.array([[position[total, shown, ace] for shown in SHOWN] for total in TOTALS])
            colours = ax.pcolormesh(SHOWN, TOTALS, result.value[states], cmap="RdBu", vmin=-1, vmax=1)
            total, shown = np.nonzero(np.asarray(result.policy)[states])
            ax.plot(shown + SHOWN[0], total + TOTALS[0], "k.")
            ax.set(title=f"{name}, {'a' if ace else 'no'} usable ace", xticks=SHOWN, yticks=TOTALS)
            ax.set(xlabel="dealer's card", ylabel="player's total")
            ax.label_outer()
    figure.colorbar(colours, ax=axes, label="value", shrink=0.6)
    figure.suptitle("Blackjack: hit on the dots")
    figure.savefig("blackjack.png")
    return {"optimal": solution.start_value, "learned": run.start_value}


if __name__ == "__main__":
    print(main())
