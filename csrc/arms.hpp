// How each bandit learner picks an arm, and what it keeps of a reward (Sutton and Barto, chapter 2).
#pragma once

#include <algorithm>

#include "explore.hpp"
#include "ridge.hpp"
#include "samplers.hpp"

namespace tabrl {

enum Kind : Int { ACTION_VALUE, GRADIENT, COMMIT, UCB, BETA_THOMPSON, GAUSSIAN_THOMPSON, LIN_UCB, LINEAR_THOMPSON };

struct Strategy {
  Int kind;
  double scale;  // of the bonus or the noise; the pulls before committing; 1 if a gradient has a baseline
  Schedule alpha;
  Explorer explorer;
  Ziggurat layers;
  const double* roots;  // sqrt(ln t) for the first steps, in which UCB changes arms often
};

constexpr Int N_ROOTS = 4096;

struct Mind {
  Random random;
  Int steps;
  double alpha, exploration;  // the rates that follow a clock
  double baseline;
  Leader leader;
  Int ranked;           // whether `leader`, and a gradient's weights, are current
  double bonus, slope;  // UCB's when the arms were ranked, and the most that it then grows in a step
  double chance;        // of the last choice, where that was asked for
};

// By arm, for each run.
struct Arms {
  Int length, features;
  Mind* minds;
  Int* pulls;
  double* totals;
  double* values;         // estimates, or a gradient's preferences
  double* spreads;        // 1 / sqrt(pulls); a gradient's weights; the gamma spread of the wins
  double* other_spreads;  // and of the losses
  double* models;
  double* scratch;
  Int n_scratch;
};

// The arms on offer, or all of them if `length` is 0.
struct Offer {
  const Int* arms;
  Int length;
};

constexpr double UNTRIED = 1e200;  // above any estimate: the value of an arm for each pull that it is owed

TABRL_INLINE Int model_size(const Arms& arms) { return (arms.features + 2) * arms.features; }

TABRL_INLINE Arms arms_of(const Arms& all, Int run) {
  const Int at = run * all.length;
  return {all.length,
          all.features,
          all.minds + run,
          all.pulls + at,
          all.totals + at,
          all.values + at,
          all.spreads + at,
          all.other_spreads + at,
          all.models + at * model_size(all),
          all.scratch + run * all.n_scratch,
          all.n_scratch};
}

TABRL_INLINE Int arm_at(Offer offer, Int position) { return offer.length ? offer.arms[position] : position; }

TABRL_INLINE Leader no_leader() { return {-INF, -INF, 0, 1}; }

// Keeps a score, and the best two so far.
TABRL_INLINE void consider(Leader& leader, double* scores, Int position, double score) {
  scores[position] = score;
  leader.rest = larger(leader.rest, smaller(leader.value, score));
  leader.value = larger(leader.value, score);
  // After the others, and by a mask, or the compiler makes one unpredictable branch of all three.
  leader.best = select(score >= leader.value, std::int32_t(position), leader.best);
}

// The next three score the arms on offer, into the scratch. Kept apart, a long one has the registers to itself.
TABRL_INLINE Leader score_bounds(const Arms& arms, Offer offer, Int count, double bonus) {
  Leader leader = no_leader();
  for (Int k = 0; k < count; ++k) {
    const Int arm = arm_at(offer, k);
    consider(leader, arms.scratch, k, arms.values[arm] + bonus * arms.spreads[arm]);
  }
  return leader;
}

TABRL_APART Leader score_draws(const Strategy& strategy, const Arms& arms, Random& stream, Offer offer, Int count) {
  Leader leader = no_leader();
  Random random = stream;
  for (Int k = 0; k < count; ++k) {
    const Int arm = arm_at(offer, k);
    double score;
    if (strategy.kind == BETA_THOMPSON) {  // the odds of a beta draw rank as the draw does
      const double wins = 1.0 + arms.totals[arm], losses = 1.0 + (double(arms.pulls[arm]) - arms.totals[arm]);
      score = gamma(strategy.layers, random, wins, arms.spreads[arm]);
      score /= gamma(strategy.layers, random, losses, arms.other_spreads[arm]);
    } else {
      score = arms.values[arm] + strategy.scale * arms.spreads[arm] * normal(strategy.layers, random);
    }
    consider(leader, arms.scratch, k, score);
  }
  stream = random;
  return leader;
}

// A draw of an arm's weights matters only through its prediction, which is one normal number.
TABRL_APART Leader score_models(const Strategy& strategy, const Arms& arms, Random& random, Offer offer, Int count,
                                const double* context) {
  Leader leader = no_leader();
  double* room = arms.scratch + arms.length;
  const auto model = [&](Int k) { return arms.models + arm_at(offer, std::min(k, count - 1)) * model_size(arms); };
  for (Int k = 0; k < count; ++k) {
    if (k % 4 == 0) predict(model(k), model(k + 1), model(k + 2), model(k + 3), arms.features, context, room);
    const double* seen = room + 4 * arms.features + k % 4;
    const double spread = strategy.scale * std::sqrt(seen[4]);
    consider(leader, arms.scratch, k,
             spread * (strategy.kind == LIN_UCB ? 1.0 : normal(strategy.layers, random)) - seen[0]);
  }
  return leader;
}

// The learners that take the arm with the highest score.
TABRL_INLINE Int pick_best(const Strategy& strategy, const Arms& arms, Mind& mind, Offer offer, const double* context) {
  Leader& leader = mind.leader;
  mind.chance = 1.0;
  // Until another arm is pulled, no other bound can grow faster than the bonus.
  if (mind.ranked && !offer.length && arms.values[leader.best] + mind.bonus * arms.spreads[leader.best] > leader.rest) {
    return leader.best;
  }
  if (strategy.kind == UCB) {
    const double time = double(mind.steps + 1);
    const double root = mind.steps < N_ROOTS ? strategy.roots[mind.steps] : std::sqrt(std::log(time));
    mind.bonus = strategy.scale * root;
    mind.slope = mind.steps ? strategy.scale / (2.0 * time * root) : INF;
  }
  const Int count = offer.length ? offer.length : arms.length;
  if (strategy.kind <= UCB) {
    leader = score_bounds(arms, offer, count, mind.bonus);
  } else if (strategy.kind < LIN_UCB) {
    leader = score_draws(strategy, arms, mind.random, offer, count);
  } else {
    leader = score_models(strategy, arms, mind.random, offer, count, context);
  }
  mind.ranked = strategy.kind <= UCB && !offer.length;
  if (leader.rest == leader.value) {
    leader = find_leader(arms.scratch, count);
    mind.chance = 1.0 / double(leader.ties);
    leader.best = std::int32_t(break_tie(arms.scratch, count, leader, draw(mind.random)));
    if (strategy.kind == COMMIT && leader.value < UNTRIED) {  // a nudge makes the commitment stand
      arms.values[arm_at(offer, leader.best)] += std::fabs(leader.value) * 0x1p-50 + 1e-300;
    }
  }
  return leader.best;
}

TABRL_INLINE void rank_arms(const Strategy& strategy, const Arms& arms, Mind& mind) {
  mind.leader = find_leader(arms.values, arms.length);
  mind.ranked = 1;
  if (strategy.kind == GRADIENT) {
    const double total = weigh(BOLTZMANN, Row{arms.values, 0, arms.length, mind.leader, 1.0}, arms.spreads);
    for (Int arm = 0; arm < arms.length; ++arm) arms.spreads[arm] *= 1.0 / total;
  }
}

// The learners that have an explorer. A gradient's is proportional to its weights.
TABRL_INLINE Int pick_exploring(const Strategy& strategy, const Arms& arms, Mind& mind, Offer offer, bool with_chance) {
  if (!mind.ranked) rank_arms(strategy, arms, mind);
  const Explorer& explorer = strategy.explorer;
  const double rate = explorer.rate.clock == VISIT ? after_visits(explorer.rate, mind.steps) : mind.exploration;
  Row row{strategy.kind == GRADIENT ? arms.spreads : arms.values, 0, arms.length, mind.leader, rate};
  if (offer.length) {
    for (Int k = 0; k < offer.length; ++k) arms.scratch[k] = row.values[offer.arms[k]];
    row = {arms.scratch, 0, offer.length, find_leader(arms.scratch, offer.length), rate};
  }
  double* weights = arms.scratch + arms.length;
  const Int position = choose(explorer.kind, row, draw(mind.random), weights);
  if (with_chance) mind.chance = chance_of(explorer.kind, row, position, weights);
  return position;
}

TABRL_INLINE Int pick(const Strategy& strategy, const Arms& arms, Mind& mind, Offer offer, const double* context,
                      bool with_chance) {
  const Int position = strategy.kind <= GRADIENT ? pick_exploring(strategy, arms, mind, offer, with_chance)
                                                 : pick_best(strategy, arms, mind, offer, context);
  return arm_at(offer, position);
}

TABRL_INLINE void credit(const Strategy& strategy, const Arms& arms, Mind& mind, Int arm, double reward,
                         const double* context) {
  const Int kind = strategy.kind, earlier = arms.pulls[arm]++;
  const double pulls = double(earlier + 1), total = arms.totals[arm] += reward;
  mind.steps += 1;
  if (kind <= GRADIENT) {
    const double alpha = strategy.alpha.clock == VISIT ? after_visits(strategy.alpha, earlier) : mind.alpha;
    if (strategy.alpha.clock == STEP) mind.alpha = tick(strategy.alpha, mind.alpha, mind.steps);
    if (strategy.explorer.rate.clock == STEP)
      mind.exploration = tick(strategy.explorer.rate, mind.exploration, mind.steps);
    if (!mind.ranked) rank_arms(strategy, arms, mind);
    if (kind == ACTION_VALUE) {
      rewrite(arms.values, arms.length, mind.leader, arm, arms.values[arm] + alpha * (reward - arms.values[arm]));
    } else {
      mind.baseline += strategy.scale * (reward - mind.baseline) / double(mind.steps);
      const double step = alpha * (reward - mind.baseline);
      for (Int other = 0; other < arms.length; ++other) arms.values[other] -= step * arms.spreads[other];
      arms.values[arm] += step;
      mind.ranked = 0;
    }
  } else if (kind == BETA_THOMPSON) {
    arms.spreads[arm] = gamma_spread(1.0 + total);
    arms.other_spreads[arm] = gamma_spread(1.0 + (pulls - total));
  } else if (kind >= LIN_UCB) {
    observe(arms.models + arm * model_size(arms), arms.features, context, reward, arms.scratch);
  } else {
    const double share = 1.0 / pulls;
    if (kind != COMMIT || pulls == strategy.scale) {
      arms.values[arm] = total * share;
    } else if (pulls < strategy.scale) {
      arms.values[arm] = (strategy.scale - pulls) * UNTRIED;
    }
    arms.spreads[arm] = std::sqrt(share);
    mind.leader.rest += mind.slope;
    if (arm != mind.leader.best) mind.ranked = 0;
  }
}

// A live agent's decisions and rewards. Contexts are in rows, or one for all if `stride` is 0.
struct Batch {
  const Int* offered;  // their number, and then the arms
  const double* contexts;
  Int stride;
  Int* arms;
  double* numbers;  // chances out, or rewards in
  Int length;
};

// Returns the last arm chosen.
inline Int choose_arms(Strategy strategy, Arms arms, Batch batch) {
  Int arm = -1;
  for (Int k = 0; k < batch.length; ++k) {
    const Offer offer{batch.offered + 1, batch.offered[0]};
    arm = batch.arms[k] = pick(strategy, arms, arms.minds[0], offer, batch.contexts + k * batch.stride, true);
    batch.numbers[k] = arms.minds[0].chance;
  }
  return arm;
}

inline void credit_arms(Strategy strategy, Arms arms, Batch batch) {
  for (Int k = 0; k < batch.length; ++k) {
    credit(strategy, arms, arms.minds[0], batch.arms[k], batch.numbers[k], batch.contexts + k * batch.stride);
  }
}

}  // namespace tabrl
