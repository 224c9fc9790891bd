// The loop of every value learner. At its heart are Q-learning, SARSA and Expected SARSA (Sutton and Barto, 6.4
// to 6.6).
#pragma once

#include <optional>

#include "updates.hpp"

namespace tabrl {

// Returns the best value that there was to choose.
TABRL_INLINE double act(const Work& work, const Extras* extras, const Tally& tally, Lane& lane, Int state) {
  const Row row = row_of(work, extras, tally, state);
  lane.bits = draw(lane.random);
  lane.state = state;
  lane.pair = row.begin + choose(work.rule.explorer.kind, row, lane.bits, work.weights);
  if (extras && extras->exploring_starts && lane.age == 0) lane.pair = row.begin + below(lane.bits, row.length);
  return row.leader.value;
}

// Asks for what the lane's chosen pair will need.
TABRL_INLINE void prefetch_step(const Work& work, const Extras* extras, const Lane& lane) {
  const Int cell = cell_of(extras, lane.pair);
  prefetch(work.table.visits + lane.pair);
  prefetch(work.table.values + cell);
  if (extras) prefetch(extras->cells.updates + cell);
  if (work.model.slots.width) {
    prefetch_outcome(work.model, lane);
  } else {
    prefetch(work.model.slots.first + lane.pair);
  }
}

// The update from `pair`, where there are extras. SARSA has already put its next pair in the lane.
TABRL_INLINE double update(const Work& work, const Extras& extras, Tally& tally, Lane& lane, Int state, Int pair,
                           double clocked, double future, bool over) {
  const Rule& rule = work.rule;
  const Cells& cells = extras.cells;
  const Int cell = cell_of(&extras, pair), n_cells = work.table.n_cells;
  double old = work.table.values[cell], witness = 0.0;
  Int own = 0;
  if (rule.target == DOUBLE) {
    const Bits bits = draw(lane.random);
    own = Int(bits >> 63) * n_cells;
    if (lane.next_state >= 0) future = second_opinion(work, cells, own, lane.next_state, bits);
    old = cells.twins[own + cell];
  }
  const double td_error = lane.reward - tally.gain + rule.gamma * future - old;
  if (extras.record.room) {
    extras.record.items[tally.steps - 1] = {pair, tally.episodes, lane.reward, td_error};
    tally.full |= tally.steps == extras.record.room;
  }
  if (extras.episode.room) {
    list_of(extras.episode, lane.actor).items[lane.held++] = {std::int32_t(state), 0, cell, lane.reward};
    tally.full |= lane.held == extras.episode.room;
    return over ? settle(work, extras, tally, lane, clocked, future) : 0.0;
  }

  Int updates = cells.updates[cell]++;
  if (rule.target == DOUBLE) updates = cells.twin_updates[own + cell]++;
  const double alpha = step_size(rule, clocked, updates);
  if (extras.traces.room) return spread_error(work, extras, tally, lane, cell, alpha, td_error);
  double value = old + alpha * td_error;
  if (rule.target == DOUBLE) {
    cells.twins[own + cell] = value;
    value = 0.5 * cells.twins[cell] + 0.5 * cells.twins[n_cells + cell];
  }
  put(work.table, &extras, state, cell, value);
  if (extras.eta != 0.0) tally.gain += extras.eta * alpha * td_error;
  if (extras.replay.room) witness = plan(work, extras, tally, lane, clocked);
  return value + witness;
}

// Learns from the lane's transition, and chooses its next action.
TABRL_INLINE void learn(const Work& work, const Extras* extras, Tally& tally, Lane& lane) {
  const Rule& rule = work.rule;
  const Table& table = work.table;
  const Int state = lane.state, pair = lane.pair, visits = table.visits[pair]++;
  const double clocked = tally.alpha;
  tally.steps += 1;
  tick_rates(rule, tally, STEP, tally.steps);
  lane.age += 1;
  lane.total += lane.reward;

  Int next_state = lane.next_state;
  const bool terminated = next_state < 0, over = terminated || lane.age == work.model.time_limit;
  double future = 0.0, witness;
  if (!terminated) {
    if (rule.target == SAMPLED) {
      act(work, extras, tally, lane, next_state);  // SARSA chooses before the update, the others after it
      future = table.values[cell_of(extras, lane.pair)];
      if (extras && extras->traces.room) prefetch_step(work, extras, lane);  // to arrive while the error spreads
    } else if (rule.target == EXPECTED) {
      future = expected_value(rule.explorer.kind, row_of(work, extras, tally, next_state), work.weights);
    } else {
      future = best_in(table, extras, next_state);
    }
  }
  if (extras) {
    witness = update(work, *extras, tally, lane, state, pair, clocked, future, over);
  } else {
    const double td_error = lane.reward + rule.gamma * future - table.values[pair];
    witness = put(table, extras, state, pair, table.values[pair] + step_size(rule, clocked, visits) * td_error);
  }
  if (diverges(tally, witness)) return;

  if (over) {
    end_episode(work, tally, lane);
    next_state = begin_episode(work.model, lane);
  } else if (rule.target == SAMPLED) {
    return;
  }
  const double best = act(work, extras, tally, lane, next_state);
  // What follows an exploring action says nothing of the greedy policy (Watkins; 12.10).
  if (extras && lane.held && table.values[cell_of(extras, lane.pair)] < best) {
    if (extras->episode.room) diverges(tally, settle(work, *extras, tally, lane, clocked, best));
    lane.held = 0;
  }
}

TABRL_INLINE bool goes_on(const Extras* extras, const Tally& tally, Int pause) {
  return tally.steps < std::min(pause, tally.step_limit) && !(extras && tally.full);
}

TABRL_INLINE void advance_alone(const Work& work, const Extras* extras, Tally& tally, Lane& stored, Int pause) {
  Lane lane = stored;  // a local copy can live in registers
  while (goes_on(extras, tally, pause)) {
    learn(work, extras, tally, lane);
    move(work.model, lane);
  }
  stored = lane;
}

// Actors take turns. Each pass asks for the memory that the next one reads, so their cache misses overlap.
TABRL_INLINE void advance_together(const Work& work, const Extras* extras, Tally& tally, Lane* lanes, Int actors,
                                   Int pause) {
  const Model& model = work.model;
  const Table& table = work.table;
  while (goes_on(extras, tally, pause)) {
    const Int first = tally.steps % actors;
    Int last = first;
    for (; last < actors && goes_on(extras, tally, pause); ++last) {
      learn(work, extras, tally, lanes[last]);
      prefetch_step(work, extras, lanes[last]);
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

TABRL_INLINE void advance_run(const Work& work, const Extras* extras, const Runs& runs, Int run, Int pause) {
  Tally tally = runs.tallies[run];
  if (runs.actors == 1) {
    advance_alone(work, extras, tally, runs.lanes[run], pause);
  } else {
    advance_together(work, extras, tally, runs.lanes + run * runs.actors, runs.actors, pause);
  }
  runs.tallies[run] = tally;
}

inline void start_td(Model model, Rule rule, Table tables, Runs runs, std::optional<Extras> extras, Bits seed,
                     Int first, Int last) {
  for (Int run = first; run < last; ++run) {
    const Work work = work_of(model, rule, tables, runs, run);
    Tally& tally = runs.tallies[run];
    tally.alpha = rule.alpha.start;
    tally.exploration = rule.explorer.rate.start;
    for (Int actor = 0; actor < runs.actors; ++actor) {
      Lane& lane = runs.lanes[run * runs.actors + actor];
      lane.actor = actor;
      seed_stream(lane.random, seed, run, actor);
      act(work, extras ? &*extras : nullptr, tally, lane, begin_episode(model, lane));
      move(model, lane);
    }
  }
}

// Takes at most `quantum` steps in all, and returns the first run that could take more.
inline Int advance_td(Model model, Rule rule, Table tables, Runs runs, std::optional<Extras> extras, Int first,
                      Int last, Int quantum) {
  for (Int run = first; run < last; ++run) {
    const Work work = work_of(model, rule, tables, runs, run);
    const Tally& tally = runs.tallies[run];
    const Int pause = tally.steps + quantum;
    if (extras) {
      const Extras own = extras_of(*extras, rule, tables.n_cells, runs.actors, run);
      advance_run(work, &own, runs, run, pause);
    } else {
      advance_run(work, nullptr, runs, run, pause);
    }
    quantum = pause - tally.steps;
    if (tally.steps < tally.step_limit && !tally.full) return run;
  }
  return last;
}

}  // namespace tabrl
