"""What `tabrl train` prints of a run."""

import dataclasses
import itertools
import sys
from typing import Any

import numpy as np

from ..errors import ConvergenceError
from ..learning.curve import Curve
from ..learning.run import Run
from .output import print_fields, print_json, print_table, symbol

TITLES = {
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


def _scores(run: Run) -> dict[str, Any]:
    """The training stands even where the problem has no exact answer."""
    try:
        if run.q is None:
            return {"value_error": run.value_error, "start_value": run.start_value}
        best = run._judge.optimum.start_value
        return {"start_value": run.start_value, "optimal_start_value": best, "optimality_gap": run.optimality_gap}
    except (ValueError, ConvergenceError) as error:
        return {"not_scored": str(error)}


def as_json(problem: str, run: Run, seconds: float, stopped: bool) -> None:
    assert run.curve
    names = "backend", "seed", "actors", "steps", "episodes", "gain", "value"
    print_json(
        {
            "problem": problem,
            "learner": _learner(run),
            "gamma": run.learner.gamma,
            **{name: getattr(run, name) for name in names},
            "seconds": seconds,
            "steps_per_second": np.sum(run.steps) / seconds,
            "interrupted": stopped,
            **_scores(run),
            "curve": dataclasses.asdict(run.curve),
            "states": run.problem.states,
            "actions": run.problem.actions,
            "policy": np.asarray(run.policy),
        }
    )


def _summary(values: Any, style: str) -> str:
    if np.ndim(values) == 0:
        return format(values, style)
    low, middle, high = (format(x, style) for x in np.quantile(values, [0, 0.5, 1], method="lower"))
    return middle if low == high else f"{middle} (median; {low} to {high})"


def as_text(problem: str, run: Run, seconds: float, stopped: bool) -> None:
    assert run.curve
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
    _print_curve(run.curve)
    print()
    sys.stdout.flush()  # scoring a large model takes a while
    scores = {"gain": run.gain, **_scores(run)}
    fields = {TITLES[name]: _summary(scores[name], ".6f") for name in TITLES if scores.get(name) is not None}
    if run.q is None and "start_value" in scores:
        fields["the policy's value"] = fields.pop(TITLES["start_value"])
    note = {"not scored": scores["not_scored"]} if "not_scored" in scores else {}
    print_fields(
        {"gamma": "none: the average reward" if run.learner.gamma is None else run.learner.gamma, **fields, **note}
    )


def _print_curve(curve: Curve) -> None:
    """Each row covers twice as much as the last, since most of the learning comes early."""
    episodes = np.atleast_2d(curve.episodes).sum(0)
    totals = np.nansum(np.atleast_2d(curve.returns * curve.episodes), 0)
    edges = sorted({0, *(len(curve.x) >> halvings for halvings in range(11))})
    rows = [
        (curve.x[end - 1], totals[begin:end].sum() / episodes[begin:end].sum())
        for begin, end in itertools.pairwise(edges)
        if episodes[begin:end].any()
    ]
    if not rows:
        print("No episode ended, so there is no learning curve.")
        return
    low, high = min(mean for _, mean in rows), max(mean for _, mean in rows)
    bars = [symbol("█", "#") * (1 + round(39 * (mean - low) / (high - low or 1))) for _, mean in rows]
    lines = [(f"{x:,}", f"{mean:.4g}", bar.ljust(40)) for (x, mean), bar in zip(rows, bars, strict=True)]
    print_table([(f"up to {curve.unit}", "mean return", "(while exploring)".ljust(40)), *lines])
