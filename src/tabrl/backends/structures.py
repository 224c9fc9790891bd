"""The arguments of the kernels. Each mirrors, field for field, the structure of the same name in csrc/."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Positions = NDArray[np.int32]
Flags = NDArray[np.bool_]
Records = NDArray[Any]

LINEAR, EXPONENTIAL = range(2)
NEVER, STEP, EPISODE, VISIT = range(4)
EPSILON_GREEDY, BOLTZMANN, PROPORTIONAL, FOLLOW = range(4)
BEST, SAMPLED, EXPECTED, DOUBLE, CRITIC = range(5)
LISTED, TILES, FUNCTION = range(3)
RANKED, SCANNED, TIED = range(3)
ACTION_VALUE, GRADIENT, COMMIT, UCB, BETA_THOMPSON, GAUSSIAN_THOMPSON, LIN_UCB, LINEAR_THOMPSON = range(8)
MAX_BINS = 1024
KEEP = -2
N_ROOTS = 4096
UNTRIED = 1e200
DIVERGED, NO_ROOM, OUTSIDE, ABSENT = range(-4, 0)
FAULT, GOES_ON, ENDED = range(-1, 2)
CONSULT, LOOK, RESET = range(-3, 0)
OBSERVE, ACT, FRESH, OFFERED = 1, 2, 4, 8
WISH, REWARD, TERMINATED, TRUNCATED, SIGHT = range(5)
MOST_VISITS, ILLEGAL = 2**31 - 1, 2**31


def record(size: int = 0, **fields: Any) -> np.dtype[np.void]:
    layout: Any = {"names": list(fields), "formats": list(fields.values())} | ({"itemsize": size} if size else {})
    return np.dtype(layout, align=True)  # type: ignore[no-any-return]


RANDOM = record(a="u8", b="u8", c="u8", counter="u8")
OUTCOME = record(reward="f8", next_state="i4", cut="u4")
LEADER = record(value="f8", rest="f8", best="i4", ties="i4")
MIND = record(
    random=RANDOM,
    steps="i8",
    alpha="f8",
    exploration="f8",
    baseline="f8",
    leader=LEADER,
    ranked="i8",
    bonus="f8",
    slope="f8",
    chance="f8",
)
LEDGER = record(random=RANDOM, steps="i8", step_limit="i8", shift="i8", regret="f8")
LANE = record(
    random=RANDOM,
    bits="u8",
    state="i8",
    pair="i8",
    next_state="i8",
    reward="f8",
    age="i8",
    total="f8",
    actor="i8",
    held="i8",
    fading="f8",
)
TALLY = record(
    steps="i8",
    episodes="i8",
    step_limit="i8",
    episode_limit="i8",
    alpha="f8",
    exploration="f8",
    gain="f8",
    norm="f8",
    reach="f8",
    spread="f8",
    shift="i8",
    diverged="i8",
    full="i8",
)
SCENE = record(128, random=RANDOM, reward="f8", status="i8", asked="i8", untried="i8", address="i8", fresh_address="i8")
TRACE = record(cell="i8", trace="f8", weight="f8")
TRANSITION = record(state="i4", next_state="i4", pair="i8", reward="f8")
ENTRY = record(pair="i8", episode="i8", reward="f8", td_error="f8")


class Segments(NamedTuple):
    first: Ints
    width: int


class Model(NamedTuple):
    slots: Segments
    outcomes: Records
    starts: Records
    n_starts: int
    time_limit: int

    @property
    def variant(self) -> int:
        return 0


class Simulation(NamedTuple):
    play: int
    params: int
    guide: int
    context: int
    scenes: Records
    sights: Ints
    size: int
    stride: int
    time_limit: int

    @property
    def variant(self) -> int:
        return 1


class Turn(NamedTuple):
    message: Ints
    legal: Ints
    last: Ints
    size: int
    run: int


class Transitions(NamedTuple):
    first_outcome: Ints
    successor: Positions
    probability: Floats
    reward: Floats
    end: int


class Schedule(NamedTuple):
    clock: int
    shape: int = LINEAR
    start: float = 1.0
    end: float = 0.0
    scale: float = 1.0
    power: float = 1.0


class Table(NamedTuple):
    rows: Segments
    values: Floats
    visits: Ints
    leaders: Records
    n_states: int
    n_pairs: int
    n_cells: int

    @property
    def variant(self) -> int:
        return 0


class Space(NamedTuple):
    size: int
    low: Ints
    shape: Ints
    n_slots: int
    slots: NDArray[np.uint32]
    keys: NDArray[np.int8]
    width: int
    capacity: int
    room: int
    used: Ints


class Grid(NamedTuple):
    rows: Segments
    values: NDArray[Any]
    visits: NDArray[np.uint32]
    n_pairs: int
    n_cells: int
    masked: int
    space: Space
    initial: float

    @property
    def variant(self) -> int:
        return 1 if self.values.dtype == np.float64 else 2


class Coder(NamedTuple):
    kind: int = LISTED
    size: int = 0
    floats: int = 0
    length: int = 0
    function: int = 0
    low: Floats = np.zeros(0)
    scale: Floats = np.zeros(0)
    most: Floats = np.zeros(0)
    strides: Ints = np.zeros(0, np.int64)
    shifts: Ints = np.zeros(0, np.int64)
    block: int = 0
    hashed: int = 0


class Linear(NamedTuple):
    rows: Segments
    values: Floats
    visits: NDArray[np.uint32]
    n_pairs: int
    n_cells: int
    masked: int
    space: Space
    columns: int
    action: Positions
    terms: Segments
    features: Ints
    amounts: Floats
    n_terms: int
    most_terms: int
    slot_mask: int
    coder: Coder
    places: Positions
    normalised: int
    largest_start: float

    @property
    def variant(self) -> int:
        return 3


class Explorer(NamedTuple):
    kind: int
    rate: Schedule


class Curves(NamedTuple):
    bins: Floats
    n_bins: int
    clock: int


class Rule(NamedTuple):
    target: int
    gamma: float
    alpha: Schedule
    explorer: Explorer


class Runs(NamedTuple):
    tallies: Records
    lanes: Records
    actors: int
    first_run: int
    scratch: Floats
    offsets: Ints
    widest: int
    curves: Curves


class Cells(NamedTuple):
    layout: int
    cell: Positions
    chances: Floats
    updates: Ints
    stamps: Ints
    twins: Floats
    twin_updates: Ints
    n_stamps: int


class List(NamedTuple):
    items: Records
    room: int


class Extras(NamedTuple):
    cells: Cells
    traces: List
    episode: List
    replay: List
    record: List
    critic: List
    critic_alpha: float
    scaled: int
    lam: float
    accumulate: int
    first_visit: int
    exploring_starts: int
    eta: float
    planning_steps: int
    buffer: int


class Backups(NamedTuple):
    rows: Segments
    outcomes: Segments
    successor: Positions
    probability: Floats
    reward: Floats
    gamma: float
    end: int


class Search(NamedTuple):
    values: Floats
    fresh: Floats
    choice: Ints
    ends: int
    round_trips: int
    band: Floats
    reach: int
    exact_from: int


class Arrivals(NamedTuple):
    first: Ints
    pair: Ints
    state: Positions


class Ziggurat(NamedTuple):
    width: Floats
    height: Floats


class Strategy(NamedTuple):
    kind: int
    scale: float
    alpha: Schedule
    explorer: Explorer
    layers: Ziggurat
    roots: Floats


class Arms(NamedTuple):
    length: int
    features: int
    minds: Records
    pulls: Ints
    totals: Floats
    values: Floats
    spreads: Floats
    other_spreads: Floats
    models: Floats
    scratch: Floats
    n_scratch: int


class Batch(NamedTuple):
    offered: Ints
    contexts: Floats
    stride: int
    arms: Ints
    numbers: Floats
    length: int


class Bandit(NamedTuple):
    bernoulli: int
    noise: float
    drift: float
    features: int
    weights: Floats
    linear: int
    contexts: Floats
    rewards: Floats
    rows: int
    in_order: int


class Pulls(NamedTuple):
    ledgers: Records
    means: Floats
    bins: Floats
    n_bins: int
