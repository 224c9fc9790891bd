"""What a sweep gives: runs by name, and their scores."""

import functools
import html
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import checks
from ..backends.structures import Floats
from ..keeping import Plottable, Tabular
from ..learning.run import Run
from ..tables.labels import printable
from .grids import settings_of
from .statistics import Estimate, estimate

WORST = {"optimality_gap": np.inf, "value_error": np.inf, "regret": np.inf}
WORST |= {"start_value": -np.inf, "return": -np.inf, "final_return": -np.inf}
SHOWN = 30


def _mean_return(run: Run, share: float) -> Any:
    """Over the episodes that ended in the last `share` of each run's curve."""
    if (curve := run.curve) is None:
        return None
    returns, counts = np.atleast_2d(curve.returns), np.atleast_2d(curve.episodes)
    counts = counts * (curve.x > (1 - share) * np.atleast_1d(getattr(run, f"{curve.unit}s"))[:, None])
    with np.errstate(invalid="ignore"):
        return np.nansum(returns * counts, axis=1) / counts.sum(axis=1)


def _score(run: Run, metric: str) -> Any:
    if metric.endswith("return"):
        return _mean_return(run, 1 if metric == "return" else 0.1)
    return getattr(run, metric)


@dataclass(frozen=True, repr=False)
class Summary:
    metric: str
    rows: dict[Any, Estimate]

    def _cells(self, most: int | None = SHOWN) -> list[list[str]]:
        def shown(centre: float, interval: tuple[float, float]) -> str:
            return f"{centre:.4g} ({interval[0]:.4g} to {interval[1]:.4g})"

        cells = [[self.metric, "mean (95%)", "interquartile mean (95%)", "runs", "diverged", "infinite"]]
        for name, row in list(self.rows.items())[:most]:
            label = printable(name)
            cells.append([label, shown(row.mean, row.interval), shown(row.iqm, row.iqm_interval), *map(str, row[4:])])
        more = len(self.rows) + 1 - len(cells)
        return cells + [[f"and {more:,} more", *[""] * 5]] * bool(more)

    def text(self, most: int | None = None) -> str:
        cells = self._cells(most)
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)

    def __repr__(self) -> str:
        return self.text(SHOWN)

    def _repr_html_(self) -> str:
        head, *body = ([html.escape(cell).replace("$", "<span>$</span>") for cell in row] for row in self._cells())
        rows = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in body)
        return f"<table><tr><th>{'</th><th>'.join(head)}</th></tr>{rows}</table>"


class Sweep(Mapping[Any, Run], Plottable, Tabular):
    """`{name: run}`. `settings[name]` has the kind of learner, and the settings in which the learners differ."""

    def __init__(self, runs: dict[Any, Run], learners: Mapping[Any, Any]) -> None:
        self._runs, self._learners = runs, dict(learners)

    def __getitem__(self, name: Any) -> Run:
        return self._runs[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._runs)

    def __len__(self) -> int:
        return len(self._runs)

    @functools.cached_property
    def settings(self) -> dict[Any, dict[str, Any]]:
        return settings_of(self._learners)

    @property
    def seed(self) -> int:
        return next(iter(self.values())).seed

    @property
    def diverged(self) -> dict[Any, int]:
        """How many runs of each learner did, where any did."""
        return {name: count for name, run in self.items() if (count := int(np.sum(run.diverged)))}

    def _metric(self, metric: str | None) -> str:
        if metric is not None:
            return checks.one_of("metric", metric, WORST)
        exact = ("regret", "value_error", "optimality_gap")
        shared = (name for name in exact if all(getattr(run, name) is not None for run in self.values()))
        return next(shared, "final_return")

    def _scores_of(self, name: Any, metric: str) -> Floats:
        if name not in self:
            raise ValueError(f"there is no learner {name!r} among {list(self)!r:.300}")
        if (scores := _score(run := self[name], metric)) is None:
            raise ValueError(f"the runs of {name!r} have no {metric}")
        return np.where(run.diverged | np.isnan(scores), WORST[metric], np.atleast_1d(scores))

    def scores(self, metric: str | None = None) -> dict[Any, Floats]:
        """By name and run. A run that diverged, or has no score, gets the worst: an infinity."""
        chosen = self._metric(metric)
        return {name: self._scores_of(name, chosen) for name in self}

    def summary(self, metric: str | None = None) -> Summary:
        """By default of the regret, value error or optimality gap; where there is none, of the final return."""
        diverged = self.diverged
        rows = {name: estimate(scores, diverged.get(name, 0)) for name, scores in self.scores(metric).items()}
        return Summary(self._metric(metric), rows)

    def difference(self, one: Any, other: Any, metric: str | None = None) -> Estimate:
        """`one`'s score less `other`'s, in pairs of runs that share a seed. Two that both failed are level."""
        ours, theirs = (self._scores_of(name, self._metric(metric)) for name in (one, other))
        differences = np.subtract(ours, theirs, out=np.zeros(len(ours)), where=ours != theirs)
        diverged = np.atleast_1d(self[one].diverged | self[other].diverged)
        found = estimate(differences, int(diverged.sum()))
        return found._replace(infinite=int((~(np.isfinite(ours) & np.isfinite(theirs) | diverged)).sum()))

    def __repr__(self) -> str:
        first, diverged = next(iter(self.values())), sum(self.diverged.values())
        lost = f", {diverged:,} diverged in {len(self.diverged):,} learner(s)" if diverged else ""
        return f"Sweep({len(self):,} learners, {np.size(first.steps):,} run(s) each{lost}, seed={self.seed})"
