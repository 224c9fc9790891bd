"""A model with a discount, as solvers see it, and the operations that they are made of."""

import dataclasses
import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .. import checks
from ..backends import Kernels
from ..backends.crew import Crew, blocks
from ..backends.structures import KEEP, Backups, Flags, Floats, Ints, Positions, Segments
from ..errors import ConvergenceError
from ..problems.mdp import MDP
from ..problems.means import EPS, Shared, zero_cancelled
from ..tables.pairs import offsets, owners, reduce_pieces, segments
from ..tables.policy import Policy

CALL_OUTCOMES = 2**23  # the most for one kernel call, which keeps Ctrl-C quick
THREAD_OUTCOMES = 2**17  # the least that repays waking a thread
UNUSED: Ints = np.zeros(1, np.int64)
SINGLE = Segments(UNUSED, 1)


class Changes(NamedTuple):
    low: float
    high: float
    size: float  # the largest magnitude among the new values

    def refuse_overflow(self) -> None:
        if not self.size < 1e300:
            raise ConvergenceError("the values overflow float64; scale the rewards down")


@dataclass(frozen=True, eq=False)
class Process:
    """Vectors of values have an entry for each state and a last one, 0, for termination."""

    kernels: Kernels
    crew: Crew
    model: Backups
    ends: bool  # whether any state or outcome is terminal
    terms: int  # the most that one expectation sums
    reward_error: float
    shared: Shared | None = None

    @classmethod
    def of(cls, mdp: MDP, gamma: float, kernels: Kernels, crew: Crew) -> "Process":
        exact, means, pairs = mdp._transitions, mdp._means, mdp._pairs
        model = Backups(pairs.rows, means.outcomes, exact.successor, exact.probability, means.reward, gamma, exact.end)
        ends = mdp._terminates or (not pairs.rows.width and bool(pairs.terminal.any()))
        return cls(kernels, crew, model, ends, means.terms, means.reward_error, means.shared)

    @property
    def n_states(self) -> int:
        return self.model.end

    @property
    def reward(self) -> Floats:
        return self.model.reward

    @property
    def gamma(self) -> float:
        return self.model.gamma

    @property
    def has_choices(self) -> bool:
        return (self.model.rows.width or int(np.diff(self.first_pair).max())) > 1

    @functools.cached_property
    def first_pair(self) -> Ints:
        return _starts(self.model.rows, self.n_states)

    @functools.cached_property
    def first_outcome(self) -> Ints:
        return _starts(self.model.outcomes, len(self.reward))

    @functools.cached_property
    def state(self) -> Positions:
        """Of each pair."""
        return owners(self.first_pair, np.int32)

    @functools.cached_property
    def _factored(self) -> Backups:
        assert self.shared
        return self.model._replace(outcomes=SINGLE, successor=self.shared.row, probability=np.ones(len(self.reward)))

    def but(self, **fields: Any) -> "Process":
        """The same, with other rewards or another discount."""
        return dataclasses.replace(self, model=self.model._replace(**fields))

    def zeros(self) -> Floats:
        return np.zeros(self.n_states + 1)

    def no_choice(self) -> Ints:
        """Room for a pair for each state. Where each has only one, sweeps leave this as it is."""
        return np.arange(self.n_states)

    @property
    def noise(self) -> float:
        """The rounding of a backup, as a share of the values' size."""
        return (2 * self.terms + 4) * EPS

    def rounding(self, size: Any) -> Any:
        """The most that rounding can move a backup, where the values read and written are within `size`.

        A reward matters only if its pair is about the best, and then it is within twice that.
        """
        return self.noise * size + self.reward_error

    def matrix(self) -> Any:
        """Probabilities by pair and successor, in which entries may repeat or be zero. It shares memory."""
        from scipy.sparse import csr_array

        first = self.first_outcome.astype(np.int32) if self.first_outcome[-1] < 2**31 else self.first_outcome
        return csr_array((self.model.probability, self.model.successor, first), (len(self.reward), self.n_states + 1))

    def spread(self, kernel: Any, *arguments: Any, count: int, outcomes: int) -> list[Any]:
        if outcomes < 2 * THREAD_OUTCOMES:
            return [kernel(*arguments, 0, count)]
        pieces = max(min(self.crew.threads, outcomes // THREAD_OUTCOMES), outcomes // CALL_OUTCOMES)
        return self.crew.spread(kernel, *arguments, count=count, size=-(-count // pieces))

    def back_up(self, values: Floats, fresh: Floats, choice: Ints = UNUSED) -> Changes:
        """Writes the Bellman operator of `values` to `fresh`, and the greedy pairs to `choice`."""
        model, read = (self._factored, self.shared.matrix @ values) if self.shared else (self.model, values)
        arguments = model, read, values, fresh, choice
        return _merge(self.spread(self.kernels.sweep, *arguments, count=model.end, outcomes=len(model.successor)))

    def sweep_in_place(self, values: Floats, choice: Ints = UNUSED, first: int = 0) -> Changes:
        """Gauss-Seidel over the states from `first` on. Each reads the last, so it takes one thread."""
        pieces = blocks(self.n_states - first, CALL_OUTCOMES * self.n_states // len(self.model.successor))
        arguments = self.model, values, values, values, choice
        return _merge([self.kernels.sweep(*arguments, first + begin, first + end) for begin, end in pieces])

    def pair_values(self, values: Floats) -> Floats:
        """reward + gamma * E values(s'), for each pair."""
        q = np.zeros(len(self.reward))
        arguments = self.model._replace(rows=SINGLE), values, q, q, UNUSED
        self.spread(self.kernels.sweep, *arguments, count=len(q), outcomes=len(self.model.successor))
        return q

    def expected(self, values: Floats | Ints) -> Floats:
        """E values(s'), for each pair."""
        return self.but(reward=np.zeros(len(self.reward)), gamma=1.0).pair_values(values.astype(float, copy=False))

    def best_pairs(self, scores: Floats) -> tuple[Floats, Ints]:
        """Each state's highest score, and its first pair with that score."""
        best, choice = self.zeros(), self.no_choice()
        # Any outcomes will do, since the discount is 0, and these cost nothing to make.
        model = self.model._replace(
            outcomes=SINGLE, successor=np.zeros(len(scores), np.int32), reward=scores, gamma=0.0
        )
        arguments = model, np.zeros(1), best, best, choice
        self.spread(self.kernels.sweep, *arguments, count=self.n_states, outcomes=len(scores))
        return best[:-1], choice

    def take(self, pairs: Ints, rows: Segments = SINGLE) -> "Process":
        """A copy with only these pairs, laid out in `rows`: by default a policy's chain. Pair -1 terminates."""
        outcomes = self.model.outcomes
        if not outcomes.width:
            counts = np.where(pairs < 0, 1, outcomes.first[pairs + 1] - outcomes.first[pairs])
            outcomes = segments(offsets(counts))
            if counts.max() * len(counts) <= 1.5 * outcomes.first[-1]:  # padding costs less than ragged loops
                outcomes = Segments(UNUSED, int(counts.max()))
        size = outcomes.width * len(pairs) or int(outcomes.first[-1])
        checks.afford("a working copy of the model", 12 * size)
        room = np.empty(size, np.int32), np.empty(size), np.empty(len(pairs))
        copy = Backups(rows, outcomes, *room, self.gamma, self.n_states)
        self.spread(self.kernels.copy_pairs, self.model, pairs, copy, count=len(pairs), outcomes=size)
        return dataclasses.replace(self, model=copy, shared=None)

    def pairs_among(self, kept: Flags) -> tuple[Ints, Ints]:
        """The pairs that are kept, with -1 for each state that is left with none; and where each state's begin."""
        counts = np.bincount(self.state[kept], minlength=self.n_states)
        return np.insert(np.flatnonzero(kept), offsets(counts)[:-1][counts == 0], -1), offsets(np.maximum(counts, 1))

    def follow(self, policy: Policy) -> "Process":
        """The chain that a policy makes of the model."""
        if not policy._stochastic:
            return self.take(policy._choice)
        weights = policy.weights()
        pairs, first = self.pairs_among(weights != 0)
        chosen = self if weights.all() and len(pairs) == len(weights) else self.take(pairs)
        share = np.where(pairs < 0, 1.0, weights[pairs])

        parts = share * chosen.reward
        reward = np.add.reduceat(parts, first[:-1])
        error = zero_cancelled(reward, parts, first[:-1], np.diff(first) + self.terms)
        probability = np.repeat(share, np.diff(chosen.first_outcome))
        probability *= chosen.model.probability
        outcomes = segments(chosen.first_outcome[first])
        model = chosen.model._replace(rows=SINGLE, outcomes=outcomes, probability=probability, reward=reward)
        terms = int(np.diff(first).max()) * (self.terms + 1)
        return Process(self.kernels, self.crew, model, self.ends, terms, self.reward_error + error)

    def by_state(self, operation: np.ufunc, values: Any, empty: Any) -> Any:
        return reduce_pieces(operation, values, self.first_pair, empty)


class Chains:
    """The chains of a series of policies. Each overwrites the last, in only the states where they differ."""

    def __init__(self, process: Process) -> None:
        self._process, self._held = process, UNUSED
        self._chain: Process | None = None

    def of(self, choice: Ints) -> Process:
        process, chain = self._process, self._chain
        if process.model.rows.width == 1:  # it is a chain already
            return process
        if chain is None or not process.model.outcomes.width:
            chain = self._chain = process.take(choice)
        else:
            changed = np.where(choice == self._held, KEEP, choice)
            arguments = process.model, changed, chain.model
            process.spread(
                process.kernels.copy_pairs, *arguments, count=len(choice), outcomes=len(chain.model.successor)
            )
        self._held = choice.copy()
        return chain


def _starts(pieces: Segments, count: int) -> Ints:
    return np.arange(count + 1) * pieces.width if pieces.width else pieces.first


def _merge(parts: list[tuple[float, float, float]]) -> Changes:
    if len(parts) == 1:
        return Changes(*parts[0])
    lows, highs, sizes = zip(*parts, strict=True)
    return Changes(min(lows), max(highs), max(sizes))
