// Simulated bandits. A problem has a random stream of its own, so every learner meets the same one.
#pragma once

#include <algorithm>

#include "arms.hpp"
#include "curves.hpp"

namespace tabrl {

struct Bandit {
  Int bernoulli;
  double noise, drift;
  Int features;
  const double* weights;  // by arm and feature, if `linear`
  Int linear;
  const double* contexts;  // by row
  const double* rewards;   // by row and arm, unless `linear`
  Int rows;                // 0 for standard normal contexts, or none
  Int in_order;
};

struct Ledger {
  Random random;
  Int steps, step_limit;
  Int shift;
  double regret;
};

struct Pulls {
  Ledger* ledgers;
  double* means;  // by run and arm
  double* bins;   // sums of the reward, of best pulls and of regret
  Int n_bins;
};

// Sets the means for the next pull, and returns its context. `room` holds one.
TABRL_INLINE const double* next_round(const Bandit& bandit, const Ziggurat& layers, Ledger& ledger, double* means,
                                      Int count, double* room) {
  const double* context = room;
  if (bandit.rows) {
    const Int row = bandit.in_order ? ledger.steps % bandit.rows : below(draw(ledger.random), bandit.rows);
    context = bandit.contexts + row * bandit.features;
    if (!bandit.linear) std::copy_n(bandit.rewards + row * count, count, means);
  } else {
    for (Int k = 0; k < bandit.features; ++k) room[k] = normal(layers, ledger.random);
  }
  if (bandit.linear) {
    for (Int arm = 0; arm < count; ++arm)
      means[arm] = dot(bandit.weights + arm * bandit.features, context, bandit.features);
  }
  if (bandit.drift != 0.0 && ledger.steps) {
    for (Int arm = 0; arm < count; ++arm) means[arm] += bandit.drift * normal(layers, ledger.random);
  }
  return context;
}

// Adds `spread` times a standard normal to each mean.
inline void start_bandits(Strategy strategy, Arms all, Pulls pulls, double spread, Bits seed, Int first_run, Int first,
                          Int last) {
  for (Int run = first; run < last; ++run) {
    seed_stream(all.minds[run].random, seed, first_run + run, 0);
    Random& random = pulls.ledgers[run].random;
    seed_stream(random, seed, first_run + run, 1);
    for (Int arm = 0; arm < all.length; ++arm)
      pulls.means[run * all.length + arm] += spread * normal(strategy.layers, random);
  }
}

TABRL_INLINE Int advance_kind(const Bandit& bandit, Strategy strategy, Int kind, const Arms& all, const Pulls& pulls,
                              Int first, Int last, Int quantum) {
  strategy.kind = kind;
  const bool changing = bandit.rows || bandit.linear || bandit.drift != 0.0;
  for (Int run = first; run < last; ++run) {
    const Arms arms = arms_of(all, run);
    Mind mind = arms.minds[0];
    Ledger ledger = pulls.ledgers[run];
    double *means = pulls.means + run * arms.length, *bins = pulls.bins + 3 * run * pulls.n_bins;
    double* room = arms.scratch + arms.n_scratch - bandit.features;
    double best = greatest(means, arms.length);
    const Int pause = ledger.steps + quantum;
    for (; ledger.steps < std::min(pause, ledger.step_limit); ++ledger.steps) {
      const double* context = room;
      if (changing) {
        context = next_round(bandit, strategy.layers, ledger, means, arms.length, room);
        best = greatest(means, arms.length);
      }
      const Int arm = pick(strategy, arms, mind, Offer{nullptr, 0}, context, false);
      const Bits bits = draw(ledger.random);
      const double reward = bandit.bernoulli
                                ? one_if(uniform(bits) < means[arm])
                                : means[arm] + bandit.noise * normal_from(strategy.layers, ledger.random, bits);
      credit(strategy, arms, mind, arm, reward, context);
      ledger.regret += best - means[arm];
      if (pulls.n_bins) {
        ledger.shift = widen_bins(bins, 3, ledger.shift, ledger.steps);
        double* bin = bins + 3 * (ledger.steps >> ledger.shift);
        bin[0] += reward, bin[1] += one_if(means[arm] >= best), bin[2] += best - means[arm];
      }
    }
    arms.minds[0] = mind;
    pulls.ledgers[run] = ledger;
    quantum = pause - ledger.steps;
    if (ledger.steps < ledger.step_limit) return run;
  }
  return last;
}

// Takes at most `quantum` steps in all, and returns the first run that could take more.
inline Int advance_bandits(Bandit bandit, Strategy strategy, Arms all, Pulls pulls, Int first, Int last, Int quantum) {
  // The cheapest learners' pulls are short enough for a constant kind to matter.
  const Int kind = strategy.kind;
  if (kind == ACTION_VALUE) return advance_kind(bandit, strategy, ACTION_VALUE, all, pulls, first, last, quantum);
  if (kind == COMMIT) return advance_kind(bandit, strategy, COMMIT, all, pulls, first, last, quantum);
  if (kind == UCB) return advance_kind(bandit, strategy, UCB, all, pulls, first, last, quantum);
  return advance_kind(bandit, strategy, kind, all, pulls, first, last, quantum);
}

}  // namespace tabrl
