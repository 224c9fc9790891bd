"""What `tabrl train` prints of a run."""

import dataclasses
import itertools
import sys
from typing import Any

import numpy as np

from ..errors import ConvergenceError
from ..learning.curve import Curve
from ..learning.run import Run
from ..problems.mdp import MDP
from ..tables.policy import Policy
from .output import print_fields, print_json, print_table, symbol

TITLES = {
    "regret": "regret",
    "gain": "learned gain",
    "value_error": "error of the values (RMS)",
    "start_value": "learned policy's value",
    "optimal_start_value": "optimal value",
    "optimality_gap": "optimality gap",
}


def _learner(run: Run) -> str:
    """Without a policy, which can be long."""
    policy = getattr(run.learner, "policy", None)
    return repr(run.learner).replace(f"policy={policy!r}", "policy=...")


def _scores(run: Any) -> dict[str, Any]:
    """The training stands even where the problem has no exact answer."""
    if run.regret is not None:
        return {"regret": run.regret}
    if not hasattr(run, "_judge"):
        return {"not_scored": "that needs a model of the problem"}
    try:
        if run._predicts:
            return {"value_error": run.value_error, "start_value": run.start_value}
        best = run._judge.optimum.start_value
        return {"start_value": run.start_value, "optimal_start_value": best, "optimality_gap": run.optimality_gap}
    except (ValueError, ConvergenceError) as error:
        return {"not_scored": str(error)}


def _learned(run: Any) -> dict[str, Any]:
    if run.regret is not None:
        means = {name: np.atleast_2d(getattr(run.curve, name)).mean(axis=0) for name in ("reward", "optimal", "regret")}
        return {"pulls": run.pulls, "estimates": run.estimates, "curve": {"x": run.curve.x, **means}}
    return {
        "gamma": run.learner.gamma,
        "gain": run.gain,
        "value": run.value,
        "curve": run.curve and dataclasses.asdict(run.curve),
        "weights": run.weights,
    } | _by_state(run)


def _by_state(run: Any) -> dict[str, Any]:
    policy = run.policy
    if not isinstance(policy, Policy) or (run.q is run.preferences is None and not isinstance(run.problem, MDP)):
        return {}
    return {"states": policy.states, "actions": policy.actions, "policy": np.asarray(policy)}


def as_json(problem: str, run: Run, seconds: float, stopped: bool) -> None:
    fields = {name: getattr(run, name) for name in ("backend", "seed", "actors", "steps", "episodes")}
    timing = {"seconds": seconds, "steps_per_second": np.sum(run.steps) / seconds, "interrupted": stopped}
    print_json({"problem": problem, "learner": _learner(run), **fields, **timing, **_scores(run), **_learned(run)})


def _summary(values: Any, style: str) -> str:
    if np.ndim(values) == 0:
        return format(values, style)
    low, middle, high = (format(x, style) for x in np.quantile(values, [0, 0.5, 1], method="lower"))
    return middle if low == high else f"{middle} (median; {low} to {high})"


def as_text(problem: str, run: Run, seconds: float, stopped: bool) -> None:
    runs = f" in each of {len(run):,} runs" if np.ndim(run.steps) else ""
    print_fields(
        {
            "problem": f"{problem}, {run.problem}",
            "learner": _learner(run),
            "backend": run.backend,
            "seed": run.seed,
            "steps": _summary(run.steps, ",") + runs + (", stopped by Ctrl-C" if stopped else ""),
            "episodes": _summary(run.episodes, ","),
            "speed": f"{np.sum(run.steps) / seconds:,.0f} steps a second, for {seconds:.3g} s",
        }
    )
    print()
    if run.curve:
        _print_curve(run.curve)
        print()
    sys.stdout.flush()  # scoring a large model takes a while
    scores = {"gain": run.gain, **_scores(run)}
    fields = {TITLES[name]: _summary(scores[name], ".6f") for name in TITLES if scores.get(name) is not None}
    if "value_error" in scores:
        fields["the policy's value"] = fields.pop(TITLES["start_value"])
    if "not_scored" in scores:
        fields["not scored"] = scores["not_scored"]
    if run.regret is None:
        fields = {
            "gamma": str("none: the average reward" if run.learner.gamma is None else run.learner.gamma),
            **fields,
        }
    print_fields(fields)


def _print_curve(curve: Curve) -> None:
    """Each row covers twice as much as the last, since most of the learning comes early."""
    counts = np.atleast_2d(curve.episodes)
    edges = sorted({0, *(len(curve.x) >> halvings for halvings in range(11))})
    rows = [slice(begin, end) for begin, end in itertools.pairwise(edges) if counts[:, begin:end].any()]
    if not rows:
        print("No episode ended, so there is no learning curve.")
        return

    def means(values: Any) -> list[float]:
        return [np.nansum((values * counts)[:, row]) / counts[:, row].sum() for row in rows]

    returns = means(curve.returns)
    columns = {f"up to {curve.unit}": [f"{curve.x[row][-1]:,}" for row in rows]}
    if curve.optimal is not None:
        columns["best arm"] = [f"{share:.1%}" for share in means(curve.optimal)]
    columns["mean return" if curve.optimal is None else "mean reward"] = [f"{mean:.4g}" for mean in returns]
    lengths = (1 + round(39 * (mean - min(returns)) / (np.ptp(returns) or 1)) for mean in returns)
    columns["(while exploring)".ljust(40)] = [(symbol("█", "#") * length).ljust(40) for length in lengths]
    print_table([list(columns), *zip(*columns.values(), strict=True)])
