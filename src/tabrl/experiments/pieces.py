"""A piece of a sweep: some runs of one learner, trained anywhere, and joined again as if trained together."""

import contextlib
import copy
from typing import Any, NamedTuple

import numpy as np

from .. import backends
from ..backends.arrays import Arrays, aligned_zeros
from ..backends.crew import Crew, blocks
from ..backends.progress import Bar
from ..checks import Budget
from ..errors import ConvergenceError, DivergenceError
from ..learning.run import Run
from ..learning.train import begin
from ..learning.training import Request, Training
from ..simulators.live import Live

PIECE_STEPS = 2**22  # enough that sending a piece costs little beside training it
MOST_PIECES = 32  # of one learner
EPISODE_STEPS = 100  # a guess, which only sizes the pieces
CURVES = "tallies", "bins", "scores", "scored"
SCORES = "optimality_gap", "start_value", "value_error"

Result = dict[str, Any]  # the arrays of a training; or those of its curves, and its exact scores


class Plan(NamedTuple):
    """What all the pieces of a sweep share."""

    problem: Any
    request: Request
    budget: Budget
    backend: str | None
    tables: bool

    @property
    def blocks(self) -> list[tuple[int, int]]:
        """They depend on nothing that a restart may change."""
        steps = max(self.budget.amount, 1) * (1 if self.budget.unit == "step" else EPISODE_STEPS)
        runs = self.request.runs
        return blocks(runs, max(-(-runs // MOST_PIECES), -(-PIECE_STEPS // steps)))

    def begun(self, learner: Any, first: int, last: int) -> Training:
        request = self.request._replace(runs=last - first, first_run=first)
        training = begin(self.problem, learner, request, backends.choose(self.backend).kernels)
        training.check_budget(self.budget)
        training.extend(self.budget)
        return training


def train_piece(plan: Plan, learner: Any, block: tuple[int, int], crew: Crew | None = None) -> Result:
    if isinstance(plan.problem, Live):  # other pieces may be stepping theirs
        plan = plan._replace(problem=copy.deepcopy(plan.problem))
    training = plan.begun(learner, *block)
    run = training.results(True, backends.choose(plan.backend).name)
    with contextlib.suppress(DivergenceError):
        run._advance(crew or Crew(1), Bar("", False))
    if plan.tables:
        return training.portable
    kept = {name: training.arrays[name] for name in CURVES if name in training.arrays}
    return kept | {name: scores for name in SCORES if (scores := _exact(run, name)) is not None}


def _exact(run: Run, name: str) -> Any:
    """A problem may have no exact answer, and that must not cost the training."""
    with contextlib.suppress(ValueError, ConvergenceError):
        return getattr(run, name)
    return np.full(len(run), np.nan)


def _stacked(parts: list[Any], filler: Any) -> Any:
    """Lists and hashed rows have grown as far as each piece needed."""
    shape = sum(map(len, parts)), *np.max([part.shape[1:] for part in parts], axis=0).astype(int)
    whole, first = aligned_zeros(shape, max((part.dtype for part in parts), key=lambda dtype: dtype.itemsize)), 0
    if filler is not None:
        whole[:] = filler
    for part in parts:
        whole[(slice(first, first := first + len(part)), *map(slice, part.shape[1:]))] = part
    return whole


def joined(training: Training, results: list[Result], plan: Plan) -> Run:
    """`training` is any of this learner; it is given the runs of all the pieces."""
    arrays: Arrays = dict(results[0])
    if len(results) > 1:
        for name in arrays:
            parts = [result[name] for result in results]
            slots = max(parts, key=lambda part: part.shape[-1])[0] if name in ("features", "amounts") else None
            arrays[name] = _stacked(
                parts, getattr(vars(training).get("store"), "unmet", None) if name == "twins" else slots
            )
    training.request, backend = training.request._replace(runs=plan.request.runs), backends.choose(plan.backend).name
    if not plan.tables:
        return ScoredRun(training, arrays, backend)
    if "keys" in arrays:
        arrays["room"] = np.full_like(arrays["room"], arrays["keys"].shape[1] // training.problem.state_size)
    training.adopt(arrays, started=True)
    return training.results(True, backend)


class ScoredRun(Run):
    """Runs of which only the curves and the scores were kept."""

    def __init__(self, training: Training, arrays: Arrays, backend: str) -> None:
        super().__init__(training, True, backend)
        training.adopt({name: array for name, array in arrays.items() if name not in SCORES}, started=True)
        self._exact = {name: array for name, array in arrays.items() if name in SCORES}
        whole = training.results(True, backend)
        vars(self).update(
            self._exact, curve=whole.curve, gain=whole.gain, regret=whole.regret, _episodes=whole.episodes
        )

    @property
    def episodes(self) -> Any:
        return vars(self)["_episodes"]

    def __reduce__(self) -> Any:
        return ScoredRun, (copy.copy(self._training), self._training.arrays | self._exact, self.backend)

    def _lacking(self, *_: Any, **__: Any) -> Any:
        raise ValueError("the sweep kept only curves and scores; give it tables=True")

    resume = save = __getitem__ = to_frame = write = _lacking
