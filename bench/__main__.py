"""Races tabrl against other ways to do the same work."""

import argparse
from pathlib import Path

from . import approximation, bandits, family, learning, overheads, planning, scale
from .harness import Settings

CASES = (
    learning.CASES | family.CASES | scale.CASES | approximation.CASES | bandits.CASES | planning.CASES | overheads.CASES
)


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"the beginnings of names, from: {', '.join(CASES)}")
    parser.add_argument("--rounds", type=int, default=7, help="turns for each contender")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the size of every case")
    parser.add_argument("--icu-sepsis", type=Path, help="a CSV of state, action, next_state, probability, reward")
    given = parser.parse_args(arguments)
    chosen = [name for name in CASES if name.startswith(tuple(given.cases or [""]))]
    if not chosen:
        parser.error(f"no case begins with {given.cases}")
    for name in chosen:
        CASES[name](Settings(given.rounds, given.scale, given.icu_sepsis))


if __name__ == "__main__":
    main()
