"""A solution's values and policy: on a grid where the problem has one, else as a list."""

from typing import Any

import numpy as np

from ..planning.solution import Solution
from ..plots.layout import find_grid
from ..tables.labels import printable
from .output import print_table, symbol
from .sources import Loaded

MAX_ROWS = 40
MAX_COLUMNS = 20
ARROWS = {"up": "↑^", "right": "→>", "down": "↓v", "left": "←<"}


def print_states(loaded: Loaded, solution: Solution, everything: bool) -> None:
    mdp, policy, title = loaded.problem, solution.policy, "policy"
    if policy._choice.ndim > 1:
        policy, title = policy[0], "first action"
    weights = mdp._pairs.to_grid(policy.weights(), 0.0)
    columns = {"value": solution.value} if solution.bias is None else {"gain": solution.value, "bias": solution.bias}
    grid = find_grid(mdp, getattr(loaded.env, "desc", None))
    if grid and (everything or (len(grid.states) <= MAX_ROWS and grid.states.shape[1] <= MAX_COLUMNS)):
        arrows = np.array([symbol(*ARROWS[direction]) for direction in grid.directions])
        cells = {name: np.char.mod("%.4g", values)[grid.states] for name, values in columns.items()}
        pictures = {name: np.where(grid.states < 0, grid.marks, drawn) for name, drawn in cells.items()}
        moves = np.array(["".join(arrows[row > 0]) for row in weights])[grid.states]
        for name, picture in {**pictures, title: np.where(grid.marks == "", moves, grid.marks)}.items():
            print(name)
            print_table(picture.tolist())
            print()
        return

    def chosen(row: Any) -> str:
        actions = [printable(action) for action in mdp.actions[row > 0]]
        return f"any of {len(actions)}" if len(actions) > 4 else " or ".join(actions) or "(terminal)"

    shown = range(mdp.n_states if everything else min(mdp.n_states, MAX_ROWS))
    rows = [(printable(mdp.states[s]), *(f"{v[s]:.6f}" for v in columns.values()), chosen(weights[s])) for s in shown]
    print_table([("state", *columns, title), *rows])
    print(f"and {mdp.n_states - len(rows):,} more, which --all prints\n" if len(rows) < mdp.n_states else "")
