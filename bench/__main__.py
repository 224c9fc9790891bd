"""Races tabrl against other ways to do the same work."""

import argparse
import json
from pathlib import Path

from . import (
    approximation,
    bandits,
    family,
    files,
    hardware,
    learning,
    models,
    overheads,
    planning,
    reports,
    results,
    saving,
    scale,
    shapes,
    sweeps,
    waiting,
)
from .harness import RESULTS, Settings

MODULES = (
    learning,
    shapes,
    family,
    waiting,
    scale,
    approximation,
    bandits,
    planning,
    files,
    sweeps,
    saving,
    results,
    overheads,
    hardware,
)
CASES = {name: case for module in MODULES for name, case in module.CASES.items()}
QUICK = (
    "train-taxi",
    "family-monte-carlo",
    "wait-taxi",
    "simulator-small",
    "hashed-4",
    "agent",
    "features-tiles",
    "bandit-ucb",
    "solve-taxi",
    "read-integers",
    "save",
)


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"the beginnings of names, from: {', '.join(CASES)}")
    parser.add_argument("--quick", action="store_true", help="a smaller set, at a fifth of the size")
    parser.add_argument("--problem", help="race on your own model: a file, or a Gymnasium id")
    parser.add_argument("--rounds", type=int, default=3, help="turns for each contender")
    parser.add_argument("--scale", type=float, help="multiplies the size of every case")
    parser.add_argument("--icu-sepsis", type=Path, help="a CSV of state, action, next_state, probability, reward")
    parser.add_argument("--json", type=Path, help="write the results here, with versions and hardware")
    parser.add_argument("--chart", type=Path, help="draw the headline ratios here")
    parser.add_argument("--compare", type=Path, nargs=2, metavar=("BEFORE", "AFTER"), help="compare two result files")
    given = parser.parse_args(arguments)
    if given.compare:
        return reports.print_comparison(*map(reports.read, given.compare))
    chosen = {
        name: case
        for name, case in CASES.items()
        if name.startswith(tuple(given.cases or (QUICK if given.quick else [""])))
    }
    if given.problem:
        try:
            models.own_model(given.problem)
        except (OSError, ValueError) as error:
            parser.error(str(error))
        chosen = {"train-own": learning.own, "solve-own": planning.own}
    if not chosen or given.rounds < 1:
        parser.error(f"no case begins with {given.cases}" if not chosen else "--rounds must be at least 1")
    settings = Settings(given.rounds, given.scale or (0.2 if given.quick else 1), given.icu_sepsis, given.problem)
    report = reports.setting() | {"rounds": settings.rounds, "scale": settings.scale, "cases": {}}
    for name, case in chosen.items():
        RESULTS.clear()
        case(settings)
        report["cases"][name] = RESULTS.copy()
        if given.json:  # after each, so that stopping loses nothing
            given.json.write_text(json.dumps(report, separators=(",", ":"), allow_nan=False) + "\n", "utf-8")
    reports.print_ranking(report)
    return given.chart and reports.draw(report, given.chart)


if __name__ == "__main__":
    main()
