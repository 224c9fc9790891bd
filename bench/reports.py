"""Result files: writing, ranking, comparing and drawing them."""

import datetime
import importlib.metadata
import json
import platform
import re
from pathlib import Path

import psutil

from tabrl.backends.crew import usable_cores

PACKAGES = "tabrl", "numpy", "numba", "scipy", "gymnasium", "duckdb", "pandas", "dask"
PEERS = "mdplib", "quantecon", "stormpy", "mdpsolver", "river"
HEADLINES = {
    "train-taxi": "Q-learning, Taxi",
    "train-large": "Q-learning, 4 million states",
    "family-monte-carlo": "Monte Carlo control",
    "simulator-small": "Your simulator, dense",
    "hashed-4": "Your simulator, hashed",
    "features-tiles": "Tile-coded SARSA(λ)",
    "bandit-ucb": "UCB",
    "bandit-thompson": "Thompson sampling",
    "solve-random": "Solving a random model",
    "solve-grid": "Solving a grid",
}


def setting():
    found = {each.name.lower(): each.version for each in importlib.metadata.distributions()}
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return {
        "date": datetime.date.today().isoformat(),
        "processor": named[1] if named else platform.processor(),
        "cores": usable_cores(),
        "memory": psutil.virtual_memory().total,
        "system": f"{platform.system()} {platform.machine()}",
        "versions": {"python": platform.python_version()} | {name: found.get(name) for name in PACKAGES + PEERS},
    }


def read(path):
    return json.loads(Path(path).read_text("utf-8"))


def entries(report):
    """Each of our contenders, by case, the race's place in it, and name."""
    return {
        (case, place, row["name"]): (race, row)
        for case, results in report["cases"].items()
        for place, race in enumerate(result for result in results if "contenders" in result)
        for row in race["contenders"]
        if row["ours"]
    }


def print_ranking(report, count=15):
    ranked = [(row["ratio"] or 0, key, race) for key, (race, row) in entries(report).items() if race["rivals"]]
    print("\nThe lowest ratios to the best peer")
    for ratio, (case, _, name), race in sorted(ranked, key=lambda entry: entry[0])[:count]:
        print(f"  {f'{ratio:.2f}' if ratio else 'none':>6}  {case}, {name}: {race['title']:.70}")


def print_comparison(before, after):
    """By ratio to the baseline of the same run, since times move with the machine."""
    old, new = entries(before), entries(after)
    both = [(key, old[key][1]["ratio"], new[key][1]["ratio"]) for key in old if key in new]
    print(f"{'change':>7}{'before':>8}{'after':>8}")
    for key, first, second in sorted(both, key=lambda each: (each[2] or 0) / (each[1] or 1)):
        figures = (
            f"{second / first - 1:>+7.0%}{first:>8.2f}{second:>8.2f}" if first and second else f"{'wrong in one':>23}"
        )
        print(f"{figures}  {key[0]}, {key[2]}: {new[key][0]['title']:.60}")
    print(f"{len(old.keys() - new.keys())} only before, {len(new.keys() - old.keys())} only after")


def draw(report, path):
    from matplotlib.figure import Figure

    found, figure = entries(report), Figure((7, 4.2), layout="constrained")
    ax, cases = figure.subplots(), [case for case in HEADLINES if case in report["cases"]]
    for shift, backend, label in (-0.2, "cpp", "C++"), (0.2, "numba", "numba"):
        firsts = (
            [row["ratio"] for key, (_, row) in found.items() if key[:2] == (case, 0) and key[2].startswith(backend)]
            for case in cases
        )
        bars = ax.barh(
            [place + shift for place in range(len(cases))],
            [next(iter(ratios), 0) or 0 for ratios in firsts],
            0.4,
            label=label,
        )
        ax.bar_label(bars, fmt="%.1f", padding=2, fontsize=8)
    ax.axvline(1, color="0.3", linewidth=1)
    ax.set_yticks(range(len(cases)), [HEADLINES[case] for case in cases])
    ax.set(xlabel="Times as fast as hand-written numba, or the best solver", ylim=(len(cases) - 0.4, -0.6))
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=110)
