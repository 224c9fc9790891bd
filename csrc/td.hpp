// One step of every value learner. At its heart are Q-learning, SARSA and Expected SARSA (Sutton and Barto, 6.4
// to 6.6).
#pragma once

#include "updates.hpp"

namespace tabrl {

// Returns the best value that there was to choose.
TABRL_INLINE double act(const auto& work, const Extras* extras, const Tally& tally, Lane& lane, Int state) {
  const Row row = row_of(work, extras, tally, state);
  lane.bits = draw(lane.random);
  lane.state = state;
  Int position = choose(work.rule.explorer.kind, row, lane.bits, work.weights);
  if (extras && extras->exploring_starts && lane.age == 0) position = below(lane.bits, row.length);
  lane.pair = pair_at(work, row.begin, position);
  return row.leader.value;
}

// Asks for what the lane's chosen pair will need.
TABRL_INLINE void prefetch_step(const auto& work, const Extras* extras, const Lane& lane) {
  const Int cell = cell_of(extras, lane.pair);
  prefetch(work.table.visits + lane.pair);
  prefetch(work.table.values + cell);
  if (extras) prefetch(extras->cells.updates + cell);
  prefetch_move(work.environment, lane);
}

// The update from `pair`, where there are extras. SARSA has already put its next pair in the lane.
TABRL_INLINE double update(const auto& work, const Extras& extras, Tally& tally, Lane& lane, Int state, Int pair,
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
  value = put(work.table, &extras, tally, state, cell, value);
  if (extras.eta != 0.0) tally.gain += extras.eta * alpha * td_error;
  if (extras.replay.room) witness = plan(work, extras, tally, lane, clocked);
  return value + witness;
}

// Learns from the lane's transition, and returns whether its episode is over.
TABRL_INLINE bool learn(const auto& work, const Extras* extras, Tally& tally, Lane& lane, Int time_limit) {
  const Rule& rule = work.rule;
  const auto& table = work.table;
  const Int state = lane.state, pair = lane.pair, next_state = lane.next_state, visits = count_visit(table, pair);
  const double clocked = tally.alpha;
  tally.steps += 1;
  tick_rates(rule, tally, STEP, tally.steps);
  lane.age += 1;
  lane.total += lane.reward;

  const bool terminated = next_state < 0, over = terminated || lane.age == time_limit;
  double future = 0.0, witness;
  if (!terminated) {
    if (rule.target == SAMPLED) {
      act(work, extras, tally, lane, next_state);  // SARSA chooses before the update, the others after it
      future = value_at(table, extras, lane.pair);
      if (extras && extras->traces.room) prefetch_step(work, extras, lane);  // to arrive while the error spreads
    } else if (rule.target == EXPECTED) {
      future = expected_value(rule.explorer.kind, row_of(work, extras, tally, next_state), work.weights);
    } else {
      future = best_in(work, extras, next_state);
    }
  }
  if (extras) {
    witness = update(work, *extras, tally, lane, state, pair, clocked, future, over);
  } else {
    const double old = table.values[pair], td_error = lane.reward + rule.gamma * future - old;
    witness = put(table, extras, tally, state, pair, old + step_size(rule, clocked, visits) * td_error);
  }
  if (diverges(tally, witness)) return false;
  if (over) end_episode(work, tally, lane);
  return over;
}

// Lets go of the lane's traces, or settles its Monte Carlo episode with `future` for the rest.
TABRL_INLINE void cut(const auto& work, const Extras& extras, Tally& tally, Lane& lane, double clocked, double future) {
  if (extras.episode.room) diverges(tally, settle(work, extras, tally, lane, clocked, future));
  lane.held = 0;
}

// What follows an exploring action says nothing of the greedy policy (Watkins; 12.10).
TABRL_INLINE void cut_if_exploring(const auto& work, const Extras* extras, Tally& tally, Lane& lane, double clocked,
                                   double best) {
  if (extras && lane.held && value_at(work.table, extras, lane.pair) < best)
    cut(work, *extras, tally, lane, clocked, best);
}

}  // namespace tabrl
