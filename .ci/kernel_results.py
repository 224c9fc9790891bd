"""Short runs of the C++ kernels, to compare two processors: `python kernel_results.py record|compare FILE`."""

import os
import sys
from collections.abc import Iterator

import numpy as np
from numpy._core._multiarray_umath import __cpu_features__

import tabrl as tr
from tabrl import bandits

# These results pass through exp, whose last bit in glibc depends on whether the processor has FMA.
THROUGH_LIBM = {"Boltzmann", "ActorCritic"}


def results() -> Iterator[tuple[str, np.ndarray]]:
    taxi = tr.MDP.from_gymnasium("Taxi-v4")
    learners = {
        "QLearning": tr.QLearning(gamma=0.99),
        "Sarsa with traces": tr.Sarsa(gamma=0.99, lam=0.8),
        "ExpectedSarsa": tr.ExpectedSarsa(gamma=0.99),
        "DoubleQLearning": tr.DoubleQLearning(gamma=0.99),
        "DynaQ": tr.DynaQ(gamma=0.99),
        "MonteCarlo": tr.MonteCarlo(gamma=0.99),
        "Boltzmann": tr.QLearning(gamma=0.99, explore=tr.Boltzmann(1.0)),
    }
    for name, learner in learners.items():
        yield name, np.asarray(tr.train(taxi, learner, steps=50_000, runs=2, seed=0).q)
    yield "actors", np.asarray(tr.train(taxi, learners["QLearning"], steps=50_000, actors=8, seed=0).q)
    yield "ActorCritic", np.asarray(tr.train(taxi, tr.ActorCritic(gamma=0.99), steps=50_000, seed=0).policy)

    lake = tr.MDP.from_gymnasium("FrozenLake8x8-v1")
    for method in "value_iteration", "gauss_seidel", "modified_policy_iteration":
        yield method, np.asarray(tr.solve(lake, gamma=0.99, method=method).value)

    coins = bandits.Bernoulli(np.linspace(0.1, 0.9, 10))
    for problem, agent in [
        (coins, bandits.ActionValue()),
        (coins, bandits.UCB()),
        (coins, bandits.Thompson()),
        (bandits.Gaussian(), bandits.Gradient()),
        (bandits.Linear(np.eye(4)), bandits.LinUCB()),
    ]:
        runs = tr.train(problem, agent, steps=2000, runs=8, seed=0)
        yield type(agent).__name__, np.column_stack([runs.pulls, runs.regret])


def record(path: str) -> None:
    np.savez(path, **dict(results()))


def compare(path: str) -> None:
    if __cpu_features__["AVX"]:
        sys.exit("this processor has AVX, so it is not the oldest")
    recorded, different = np.load(path), []
    for name, result in results():
        if result.tobytes() == recorded[name].tobytes():
            print(f"{name}: the same bits")
        elif name in THROUGH_LIBM and np.allclose(result, recorded[name], rtol=1e-9, atol=1e-12):
            print(f"{name}: the same but for rounding")
        else:
            different.append(name)
    if different:
        sys.exit(f"results differ: {', '.join(different)}")


if __name__ == "__main__":
    os.environ["TABRL_BACKEND"] = "cpp"
    {"record": record, "compare": compare}[sys.argv[1]](sys.argv[2])
