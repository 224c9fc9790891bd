"""Reading a policy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..problems.mdp import MDP, require_mdp
from ..tables.pairs import reduce_pieces
from ..tables.policy import Policy
from .headers import Wanted
from .sheet import Sheet, open_sheet
from .states import among, read_state_labels


def read_policy(source: Any, mdp: MDP) -> Policy:
    """From rows of `state` and `action`, with `probability` if it is stochastic and `step` if it has a horizon."""
    pairs = require_mdp("mdp", mdp)._pairs
    with open_sheet(source, Wanted(("state", "action"), ("probability", "step", "run", "tried"), {}, True)) as sheet:
        sheet.require_constant("run", "unlike the first row's, so these are several policies; keep one")
        state, (actions,) = among(pairs.states, read_state_labels(sheet)), sheet.labels(*sheet.found["action"])
        sheet.refuse("state", (state < 0) & (actions.codes >= 0), "which is not a state of the model")
        live = (state >= 0) & ~pairs.terminal[state]
        untried = ~sheet.flags("tried") & (actions.codes < 0) if "tried" in sheet.found else np.zeros(len(live), bool)
        pair = np.where(untried, pairs.first[state], pairs.find(state, among(pairs.actions, actions)))
        sheet.refuse("action", live & (pair < 0), "which is not a legal action in that state")
        step, stochastic = _steps(sheet), "probability" in sheet.found
        checks.afford("the policy", 16 * (int(step.max()) + 1) * len(pairs))
        cell = np.where(live, step * len(pairs) + (pair if stochastic else state), -1) + 1
        sheet.refuse("state", live & (np.bincount(cell)[cell] > 1), "which another row also gives an action")
        weights = np.zeros((step.max() + 1, len(pairs)))
        weights[step[live], pair[live]] = sheet.probabilities("probability")[live] if stochastic else 1.0
    if stochastic:  # an untried state's probabilities are uniform
        for row in np.flatnonzero(live & untried):
            own = weights[step[row], pairs.first[state[row]] : pairs.first[state[row] + 1]]
            own[:] = 1 / len(own)
    totals = reduce_pieces(np.add, weights, pairs.first, 1.0)
    if (wrong := np.abs(totals - 1) > checks.SUM_TOLERANCE).any():
        when, where = np.argwhere(wrong)[0]
        what = f"probabilities that sum to {totals[when, where]:.8g}, not 1," if totals[when, where] else "no action"
        at = f" at step {when}" * ("step" in sheet.found)
        raise ValueError(f"{sheet.source.name} has {what} for state {pairs.states[where]!r}{at}")
    weights = weights if "step" in sheet.found else weights[0]
    return Policy.normalised(pairs, weights) if stochastic else Policy(pairs, pairs.first_best(weights))


def _steps(sheet: Sheet) -> NDArray[Any]:
    if "step" not in sheet.found:
        return np.zeros(sheet.rows, np.int64)
    ((labels, codes),) = sheet.filled("step")
    sheet.refuse("step", labels.values[codes] != codes, "but steps are counted from 0, with no gap")
    return codes.astype(np.int64)
