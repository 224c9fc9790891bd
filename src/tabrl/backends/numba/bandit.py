"""Simulated bandits. A problem has a random stream of its own, so every learner meets the same one."""

from ..structures import Arms, Bandit, Floats, Pulls, Strategy, Ziggurat
from .arms import Offer, arms_of, credit, pick
from .curves import widen_bins
from .platform import Int, Record, inline, kernel
from .pointers import local, raw
from .random import below, draw, seed_stream, uniform
from .ridge import dot
from .samplers import normal, normal_from
from .tables import greatest


@inline
def next_round(bandit: Bandit, layers: Ziggurat, ledger: Record, means: Floats, count: int, room: Floats) -> Floats:
    context = room
    if bandit.rows:
        row = ledger.steps % bandit.rows if bandit.in_order else below(draw(ledger.random), bandit.rows)
        context = bandit.contexts[row * bandit.features :]
        if not bandit.linear:
            for arm in range(count):
                means[arm] = bandit.rewards[row * count + arm]
    else:
        for k in range(bandit.features):
            room[k] = normal(layers, ledger.random)
    if bandit.linear:
        for arm in range(count):
            means[arm] = dot(bandit.weights[arm * bandit.features :], context, bandit.features)
    if bandit.drift != 0.0 and ledger.steps:
        for arm in range(count):
            means[arm] += bandit.drift * normal(layers, ledger.random)
    return context


@kernel
def start_bandits(
    strategy: Strategy, every: Arms, pulls: Pulls, spread: float, seed: int, first_run: int, first: int, last: int
) -> None:
    strategy, every, pulls = raw((strategy, every, pulls))
    for run in range(first, last):
        seed_stream(every.minds[run].random, seed, first_run + run, 0)
        random = pulls.ledgers[run].random
        seed_stream(random, seed, first_run + run, 1)
        for arm in range(every.length):
            pulls.means[run * every.length + arm] += spread * normal(strategy.layers, random)


@kernel
def advance_bandits(
    bandit: Bandit, strategy: Strategy, every: Arms, pulls: Pulls, first: int, last: int, quantum: int
) -> int:
    bandit, strategy, every, pulls = raw((bandit, strategy, every, pulls))
    changing = bandit.rows != 0 or bandit.linear != 0 or bandit.drift != 0.0
    for run in range(first, last):
        arms = arms_of(every, run)
        mind, ledger = local(arms.minds[0]), local(pulls.ledgers[run])
        means, bins = pulls.means[run * arms.length :], pulls.bins[3 * run * pulls.n_bins :]
        room = arms.scratch[arms.n_scratch - bandit.features :]
        best, pause = greatest(means, arms.length), ledger.steps + quantum
        while ledger.steps < min(pause, ledger.step_limit):
            context = room
            if changing:
                context = next_round(bandit, strategy.layers, ledger, means, arms.length, room)
                best = greatest(means, arms.length)
            arm = pick(strategy, arms, mind, Offer(arms.pulls, Int(0)), context, False)
            bits = draw(ledger.random)
            if bandit.bernoulli:
                reward = 1.0 if uniform(bits) < means[arm] else 0.0
            else:
                reward = means[arm] + bandit.noise * normal_from(strategy.layers, ledger.random, bits)
            credit(strategy, arms, mind, arm, reward, context)
            ledger.regret += best - means[arm]
            if pulls.n_bins:
                ledger.shift = widen_bins(bins, Int(3), ledger.shift, ledger.steps)
                sums = bins[3 * (ledger.steps >> ledger.shift) :]
                sums[0] += reward
                sums[1] += 1.0 if means[arm] >= best else 0.0
                sums[2] += best - means[arm]
            ledger.steps += 1
        arms.minds[0] = mind
        pulls.ledgers[run] = ledger
        quantum = pause - ledger.steps
        if ledger.steps < ledger.step_limit:
            return run
    return last
