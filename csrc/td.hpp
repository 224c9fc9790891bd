// The temporal-difference loop: Q-learning, SARSA and Expected SARSA (Sutton and Barto, 6.4 to 6.6).
#pragma once

#include "curves.hpp"
#include "environments.hpp"
#include "explore.hpp"

namespace tabrl {

enum Target : Int { BEST, SAMPLED, EXPECTED };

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
};

// How far one run has come, and where it is to stop.
struct Tally {
  Int steps, episodes, step_limit, episode_limit;
  double alpha, exploration;  // the rates that follow a clock
  Int shift;                  // of its curve
  Int diverged;
};

struct Runs {
  Tally* tallies;
  Lane* lanes;
  Int actors;
  double* weights;
  Int n_weights;  // for each run
  Curves curves;
};

// What the lanes of one run share, apart from the tally.
struct Work {
  Model model;
  Rule rule;
  Table table;
  Curves curve;
  double* weights;
};

TABRL_INLINE Work work_of(const Model& model, const Rule& rule, const Table& tables, const Runs& runs, Int run) {
  const Curves& all = runs.curves;
  return {model, rule, table_of(tables, run), Curves{all.bins + run * all.n_bins, all.n_bins, all.clock},
          runs.weights + run * runs.n_weights};
}

TABRL_INLINE void act(const Work& work, const Tally& tally, Lane& lane, Int state) {
  lane.bits = draw(lane.random);
  lane.state = state;
  lane.pair = choose(work.rule.explorer, tally.exploration, work.table, state, lane.bits, work.weights);
}

TABRL_INLINE void move(const Model& model, Lane& lane) {
  const auto [begin, count] = span(model.slots, lane.pair);
  const Outcome& outcome = sample(model.outcomes + begin, count, lane.bits);
  lane.next_state = outcome.next_state;
  lane.reward = outcome.reward;
}

TABRL_INLINE void prefetch_outcome(const Model& model, const Lane& lane) {
  const auto [begin, count] = span(model.slots, lane.pair);
  prefetch(model.outcomes + begin + ((low_half(lane.bits) * Bits(count)) >> 32));
}

TABRL_INLINE Int begin_episode(const Model& model, Lane& lane) {
  lane.age = 0;
  lane.total = 0.0;
  return sample(model.starts, model.n_starts, draw(lane.random)).next_state;
}

TABRL_INLINE void tick_rates(const Rule& rule, Tally& tally, Int clock, Int count) {
  if (rule.alpha.clock == clock) tally.alpha = tick(rule.alpha, tally.alpha, count);
  if (rule.explorer.rate.clock == clock) tally.exploration = tick(rule.explorer.rate, tally.exploration, count);
}

TABRL_INLINE void end_episode(const Work& work, Tally& tally, const Lane& lane) {
  tally.episodes += 1;
  tick_rates(work.rule, tally, EPISODE, tally.episodes);
  if (work.curve.n_bins) {
    const Int position = (work.curve.clock == STEP ? tally.steps : tally.episodes) - 1;
    tally.shift = add_to_curve(work.curve.bins, tally.shift, position, lane.total);
  }
  if (tally.episodes == tally.episode_limit) tally.step_limit = tally.steps;
}

// Learns from the lane's transition, and chooses its next action.
TABRL_INLINE void learn(const Work& work, Tally& tally, Lane& lane) {
  const Rule& rule = work.rule;
  const Table& table = work.table;
  const Int state = lane.state, pair = lane.pair, visits = table.visits[pair]++;
  const double alpha = rule.alpha.clock == VISIT ? after_visits(rule.alpha, visits) : tally.alpha;
  tally.steps += 1;
  tick_rates(rule, tally, STEP, tally.steps);
  lane.age += 1;
  lane.total += lane.reward;

  Int next_state = lane.next_state;
  const bool terminated = next_state < 0;
  double future = 0.0;
  if (!terminated) {
    if (rule.target == BEST) {
      future = table.leaders[next_state].value;
    } else if (rule.target == SAMPLED) {
      act(work, tally, lane, next_state);  // SARSA chooses before the update, the others after it
      future = table.values[lane.pair];
    } else {
      future = expected_value(rule.explorer, tally.exploration, table, next_state, work.weights);
    }
  }
  const double td_error = lane.reward + rule.gamma * future - table.values[pair];
  const double value = table.values[pair] + alpha * td_error;
  write(table, state, pair, value);
  if (!std::isfinite(value)) [[unlikely]] {
    tally.diverged = 1;
    tally.step_limit = tally.steps;
    return;
  }

  if (terminated || lane.age == work.model.time_limit) {
    end_episode(work, tally, lane);
    next_state = begin_episode(work.model, lane);
  } else if (rule.target == SAMPLED) {
    return;
  }
  act(work, tally, lane, next_state);
}

TABRL_INLINE void advance_alone(const Work& work, Tally& tally, Lane& stored, Int pause) {
  Lane lane = stored;  // a local copy can live in registers
  while (tally.steps < std::min(pause, tally.step_limit)) {
    learn(work, tally, lane);
    move(work.model, lane);
  }
  stored = lane;
}

// Actors take turns. Each pass asks for the memory that the next one reads, so their cache misses overlap.
TABRL_INLINE void advance_together(const Work& work, Tally& tally, Lane* lanes, Int actors, Int pause) {
  const Model& model = work.model;
  const Table& table = work.table;
  while (tally.steps < std::min(pause, tally.step_limit)) {
    const Int first = tally.steps % actors;
    Int last = first;
    for (; last < actors && tally.steps < std::min(pause, tally.step_limit); ++last) {
      learn(work, tally, lanes[last]);
      const Int pair = lanes[last].pair;
      prefetch(table.visits + pair);
      prefetch(table.values + pair);
      if (model.slots.width) {
        prefetch_outcome(model, lanes[last]);
      } else {
        prefetch(model.slots.first + pair);
      }
    }
    if (!model.slots.width) {
      for (Int k = first; k < last; ++k) prefetch_outcome(model, lanes[k]);
    }
    for (Int k = first; k < last; ++k) {
      move(model, lanes[k]);
      const Int next_state = std::max(lanes[k].next_state, Int(0));
      prefetch(table.leaders + next_state);
      prefetch(table.leaders + next_state + 1);  // a leader may span two lines
      if (!table.rows.width) prefetch(table.rows.first + next_state);
      if (work.rule.target != BEST) prefetch(table.values + next_state * table.rows.width);
    }
  }
}

inline void start_td(Model model, Rule rule, Table tables, Runs runs, Bits seed, Int first, Int last) {
  for (Int run = first; run < last; ++run) {
    const Work work = work_of(model, rule, tables, runs, run);
    Tally& tally = runs.tallies[run];
    tally.alpha = rule.alpha.start;
    tally.exploration = rule.explorer.rate.start;
    for (Int actor = 0; actor < runs.actors; ++actor) {
      Lane& lane = runs.lanes[run * runs.actors + actor];
      seed_stream(lane.random, seed, run, actor);
      act(work, tally, lane, begin_episode(model, lane));
      move(model, lane);
    }
  }
}

// Takes at most `quantum` steps in all, and returns the first run that has not reached its limit.
inline Int advance_td(Model model, Rule rule, Table tables, Runs runs, Int first, Int last, Int quantum) {
  for (Int run = first; run < last; ++run) {
    const Work work = work_of(model, rule, tables, runs, run);
    Tally tally = runs.tallies[run];
    const Int pause = tally.steps + quantum;
    if (runs.actors == 1) {
      advance_alone(work, tally, runs.lanes[run], pause);
    } else {
      advance_together(work, tally, runs.lanes + run * runs.actors, runs.actors, pause);
    }
    runs.tallies[run] = tally;
    quantum = pause - tally.steps;
    if (tally.steps < tally.step_limit) return run;
  }
  return last;
}

}  // namespace tabrl
