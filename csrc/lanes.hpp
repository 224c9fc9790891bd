// The state of runs and of their trajectories.
#pragma once

#include <algorithm>

#include "curves.hpp"
#include "explore.hpp"
#include "grids.hpp"

namespace tabrl {

enum Target : Int { BEST, SAMPLED, EXPECTED, DOUBLE, CRITIC };

struct Rule {
  Int target;
  double gamma;
  Schedule alpha;
  Explorer explorer;
};

// One trajectory. Between calls it holds a transition that has been made but not yet learned from.
struct Lane {
  Random random;
  Bits bits;  // the draw that chose `pair`, and picks its outcome
  Int state, pair, next_state;
  double reward;
  Int age;
  double total;
  Int actor;
  Int held;       // traces, or steps of a Monte Carlo episode
  double fading;  // of its traces, or the discount of a policy gradient
};

// How far one run has come, and where it is to stop.
struct Tally {
  Int steps, episodes, step_limit, episode_limit;
  double alpha, exploration;  // the rates that follow a clock
  double gain;
  double norm, reach;  // with features: their largest squared length, and the largest reward
  double spread;       // the mean square of a policy gradient's recent errors
  Int shift;           // of its curve
  Int diverged;
  Int full;  // whether Python must make room, or report a fault, before the next step
};

struct Runs {
  Tally* tallies;
  Lane* lanes;
  Int actors;
  Int first_run;  // the index that seeds run 0
  double* scratch;
  Int* offsets;
  Int widest;  // each run has scratch for two rows of this length, and offsets for one
  Curves curves;
};

// What the lanes of one run share, apart from the tally.
template <class Environment, class Store>
struct Work {
  Environment environment;
  Rule rule;
  Store table;
  Curves curve;
  double* weights;
  double* gathered;
  Int* offsets;  // of the legal pairs in a masked row; before them, the step for which `weights` were left, if any
};

template <class Environment, class Store>
TABRL_INLINE Work<Environment, Store> work_of(const Environment& environment, const Rule& rule, const Store& tables,
                                              const Runs& runs, Int run) {
  const Curves& all = runs.curves;
  const Curves curve{all.bins + 2 * run * all.n_bins, all.n_bins, all.clock};
  double* scratch = runs.scratch + 2 * run * runs.widest;
  return {environment,
          rule,
          table_of(tables, run),
          curve,
          scratch,
          scratch + runs.widest,
          runs.offsets + run * runs.widest + 1};
}

TABRL_INLINE double step_size(const Rule& rule, double clocked, Int updates) {
  return rule.alpha.clock == VISIT ? after_visits(rule.alpha, updates) : clocked;
}

TABRL_INLINE void begin_episode(Lane& lane) {
  lane.age = 0;
  lane.total = 0.0;
  lane.held = 0;
}

TABRL_INLINE void tick_rates(const Rule& rule, Tally& tally, Int clock, Int count) {
  if (rule.alpha.clock == clock) tally.alpha = tick(rule.alpha, tally.alpha, count);
  if (rule.explorer.rate.clock == clock) tally.exploration = tick(rule.explorer.rate, tally.exploration, count);
}

TABRL_INLINE void end_episode(const auto& work, Tally& tally, const Lane& lane) {
  tally.episodes += 1;
  tick_rates(work.rule, tally, EPISODE, tally.episodes);
  if (work.curve.n_bins) {
    const Int position = (work.curve.clock == STEP ? tally.steps : tally.episodes) - 1;
    tally.shift = widen_bins(work.curve.bins, 2, tally.shift, position);
    double* bin = work.curve.bins + 2 * (position >> tally.shift);
    bin[0] += lane.total, bin[1] += 1.0;
  }
  if (tally.episodes == tally.episode_limit) tally.step_limit = tally.steps;
}

// `witness` is finite only if every value just written is.
TABRL_INLINE bool diverges(Tally& tally, double witness) {
  if (std::isfinite(witness)) [[likely]]
    return false;
  tally.diverged = 1;
  tally.step_limit = tally.steps;
  return true;
}

}  // namespace tabrl
