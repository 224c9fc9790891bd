"""How each bandit learner picks an arm, and what it keeps of a reward (Sutton and Barto, chapter 2)."""

import math
from typing import Any, NamedTuple

from ..structures import (
    ACTION_VALUE,
    BETA_THOMPSON,
    BOLTZMANN,
    COMMIT,
    GRADIENT,
    LIN_UCB,
    N_ROOTS,
    STEP,
    UCB,
    UNTRIED,
    VISIT,
    Arms,
    Batch,
    Floats,
    Ints,
    Strategy,
)
from .explore import Row, chance_of, choose, weigh
from .parcels import unpack
from .platform import Int, Record, inline, kernel, larger, smaller
from .pointers import raw, select
from .random import draw
from .ridge import observe, predict
from .samplers import gamma, gamma_spread, normal
from .schedules import after_visits, tick
from .tables import Leader, break_tie, find_leader, keep, kept, rewrite


class Offer(NamedTuple):
    arms: Ints
    length: int


@inline
def model_size(arms: Arms) -> int:
    return (arms.features + 2) * arms.features


@inline
def arms_of(every: Arms, run: int) -> Arms:
    at = run * every.length
    return Arms(
        every.length,
        every.features,
        every.minds[run:],
        every.pulls[at:],
        every.totals[at:],
        every.values[at:],
        every.spreads[at:],
        every.other_spreads[at:],
        every.models[at * model_size(every) :],
        every.scratch[run * every.n_scratch :],
        every.n_scratch,
    )


@inline
def arm_at(offer: Offer, position: int) -> int:
    return int(offer.arms[position]) if offer.length else position


@inline
def no_leader() -> Leader:
    return -math.inf, -math.inf, Int(0), Int(1)


@inline
def consider(leader: Leader, scores: Floats, position: int, score: float) -> Leader:
    value, rest, best, ties = leader
    scores[position] = score
    return larger(value, score), larger(rest, smaller(value, score)), select(score >= value, position, best), ties


@inline
def score_bounds(arms: Arms, offer: Offer, count: int, bonus: float) -> Leader:
    leader = no_leader()
    for k in range(count):
        arm = arm_at(offer, k)
        leader = consider(leader, arms.scratch, k, arms.values[arm] + bonus * arms.spreads[arm])
    return leader


@inline
def score_draws(strategy: Strategy, arms: Arms, random: Record, offer: Offer, count: int) -> Leader:
    leader = no_leader()
    for k in range(count):
        arm = arm_at(offer, k)
        if strategy.kind == BETA_THOMPSON:
            wins, losses = 1.0 + arms.totals[arm], 1.0 + (float(arms.pulls[arm]) - arms.totals[arm])
            score = gamma(strategy.layers, random, wins, arms.spreads[arm])
            score /= gamma(strategy.layers, random, losses, arms.other_spreads[arm])
        else:
            score = arms.values[arm] + strategy.scale * arms.spreads[arm] * normal(strategy.layers, random)
        leader = consider(leader, arms.scratch, k, score)
    return leader


@inline
def score_models(strategy: Strategy, arms: Arms, random: Record, offer: Offer, count: int, context: Floats) -> Leader:
    leader, room = no_leader(), arms.scratch[arms.length :]

    def model(k: int) -> Floats:
        return arms.models[arm_at(offer, min(k, count - 1)) * model_size(arms) :]

    for k in range(count):
        if k % 4 == 0:
            predict(model(k), model(k + 1), model(k + 2), model(k + 3), arms.features, context, room)
        seen = room[4 * arms.features + k % 4 :]
        spread = strategy.scale * math.sqrt(seen[4])
        score = spread * (1.0 if strategy.kind == LIN_UCB else normal(strategy.layers, random)) - seen[0]
        leader = consider(leader, arms.scratch, k, score)
    return leader


@inline
def pick_best(strategy: Strategy, arms: Arms, mind: Record, offer: Offer, context: Floats) -> int:
    mind.chance, leader = 1.0, mind.leader
    if (
        mind.ranked
        and not offer.length
        and arms.values[leader.best] + mind.bonus * arms.spreads[leader.best] > leader.rest
    ):
        return int(Int(leader.best))
    if strategy.kind == UCB:
        time = float(mind.steps + 1)
        root = strategy.roots[mind.steps] if mind.steps < N_ROOTS else math.sqrt(math.log(time))
        mind.bonus = strategy.scale * root
        mind.slope = strategy.scale / (2.0 * time * root) if mind.steps else math.inf
    count = offer.length if offer.length else arms.length
    if strategy.kind <= UCB:
        keep(leader, score_bounds(arms, offer, count, mind.bonus))
    elif strategy.kind < LIN_UCB:
        keep(leader, score_draws(strategy, arms, mind.random, offer, count))
    else:
        keep(leader, score_models(strategy, arms, mind.random, offer, count, context))
    mind.ranked = strategy.kind <= UCB and not offer.length
    if leader.rest == leader.value:
        keep(leader, find_leader(arms.scratch, count))
        mind.chance = 1.0 / float(leader.ties)
        leader.best = break_tie(arms.scratch, count, kept(leader), draw(mind.random))
        if strategy.kind == COMMIT and leader.value < UNTRIED:
            arms.values[arm_at(offer, Int(leader.best))] += abs(leader.value) * 2.0**-50 + 1e-300
    return int(Int(leader.best))


@inline
def rank_arms(strategy: Strategy, arms: Arms, mind: Record) -> None:
    keep(mind.leader, find_leader(arms.values, arms.length))
    mind.ranked = 1
    if strategy.kind == GRADIENT:
        total = weigh(Int(BOLTZMANN), Row(arms.values, Int(0), arms.length, kept(mind.leader), 1.0), arms.spreads)
        for arm in range(arms.length):
            arms.spreads[arm] *= 1.0 / total


@inline
def pick_exploring(strategy: Strategy, arms: Arms, mind: Record, offer: Offer, with_chance: bool) -> int:
    if not mind.ranked:
        rank_arms(strategy, arms, mind)
    explorer = strategy.explorer
    rate = after_visits(explorer.rate, mind.steps) if explorer.rate.clock == VISIT else mind.exploration
    row = Row(arms.spreads if strategy.kind == GRADIENT else arms.values, Int(0), arms.length, kept(mind.leader), rate)
    if offer.length:
        for k in range(offer.length):
            arms.scratch[k] = row.values[offer.arms[k]]
        row = Row(arms.scratch, Int(0), offer.length, find_leader(arms.scratch, offer.length), rate)
    weights = arms.scratch[arms.length :]
    position = choose(explorer.kind, row, draw(mind.random), weights)
    if with_chance:
        mind.chance = chance_of(explorer.kind, row, position, weights)
    return position


@inline
def pick(strategy: Strategy, arms: Arms, mind: Record, offer: Offer, context: Floats, with_chance: bool) -> int:
    if strategy.kind <= GRADIENT:
        position = pick_exploring(strategy, arms, mind, offer, with_chance)
    else:
        position = pick_best(strategy, arms, mind, offer, context)
    return arm_at(offer, position)


@inline
def credit(strategy: Strategy, arms: Arms, mind: Record, arm: int, reward: float, context: Floats) -> None:
    kind, earlier = strategy.kind, arms.pulls[arm]
    pulls, total = float(earlier + 1), arms.totals[arm] + reward
    arms.pulls[arm], arms.totals[arm] = earlier + 1, total
    mind.steps += 1
    if kind <= GRADIENT:
        alpha = after_visits(strategy.alpha, earlier) if strategy.alpha.clock == VISIT else mind.alpha
        if strategy.alpha.clock == STEP:
            mind.alpha = tick(strategy.alpha, mind.alpha, mind.steps)
        if strategy.explorer.rate.clock == STEP:
            mind.exploration = tick(strategy.explorer.rate, mind.exploration, mind.steps)
        if not mind.ranked:
            rank_arms(strategy, arms, mind)
        if kind == ACTION_VALUE:
            rewrite(arms.values, arms.length, mind.leader, arm, arms.values[arm] + alpha * (reward - arms.values[arm]))
        else:
            mind.baseline += strategy.scale * (reward - mind.baseline) / float(mind.steps)
            step = alpha * (reward - mind.baseline)
            for other in range(arms.length):
                arms.values[other] -= step * arms.spreads[other]
            arms.values[arm] += step
            mind.ranked = 0
    elif kind == BETA_THOMPSON:
        arms.spreads[arm] = gamma_spread(1.0 + total)
        arms.other_spreads[arm] = gamma_spread(1.0 + (pulls - total))
    elif kind >= LIN_UCB:
        observe(arms.models[arm * model_size(arms) :], arms.features, context, reward, arms.scratch)
    else:
        share = 1.0 / pulls
        if kind != COMMIT or pulls == strategy.scale:
            arms.values[arm] = total * share
        elif pulls < strategy.scale:
            arms.values[arm] = (strategy.scale - pulls) * UNTRIED
        arms.spreads[arm] = math.sqrt(share)
        mind.leader.rest += mind.slope
        if arm != mind.leader.best:
            mind.ranked = 0


@kernel
def choose_arms(strategy: Strategy, arms: Arms, batch: Batch) -> int:
    strategy, arms, batch = raw((strategy, arms, batch))
    arm = -1
    for k in range(batch.length):
        offer = Offer(batch.offered[1:], batch.offered[0])
        arm = batch.arms[k] = pick(strategy, arms, arms.minds[0], offer, batch.contexts[k * batch.stride :], True)
        batch.numbers[k] = arms.minds[0].chance
    return arm


@kernel
def credit_arms(strategy: Strategy, arms: Arms, batch: Batch) -> None:
    strategy, arms, batch = raw((strategy, arms, batch))
    for k in range(batch.length):
        credit(strategy, arms, arms.minds[0], batch.arms[k], batch.numbers[k], batch.contexts[k * batch.stride :])


@kernel
def choose_arms_at(address: int, kind: Any) -> Any:
    return choose_arms(*unpack(address, kind))


@kernel
def credit_arms_at(address: int, kind: Any) -> Any:
    return credit_arms(*unpack(address, kind))
