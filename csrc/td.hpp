// One step of every value learner. At its heart are Q-learning, SARSA and Expected SARSA (Sutton and Barto, 6.4
// to 6.6).
#pragma once

#include "updates.hpp"

namespace tabrl {

struct Choice {
  double taken, best;  // among the values, or the chances, that there were to choose from
};

TABRL_INLINE Choice act(const auto& work, const Extras* extras, const Tally& tally, Lane& lane, Int state) {
  const Row row = row_of(work, extras, tally, state);
  lane.bits = draw(lane.random);
  lane.state = state;
  Int position = choose(work.rule.explorer.kind, row, lane.bits, work.weights);
  if (extras && extras->exploring_starts && lane.age == 0) position = below(lane.bits, row.length);
  lane.pair = pair_at(work, row.begin, position);
  return {row.values[position], row.leader.value};
}

// Asks for what the lane's chosen pair will need.
TABRL_INLINE void prefetch_step(const auto& work, const Extras* extras, const Lane& lane) {
  const Int column = column_of(work.table, extras, lane.state, lane.pair);
  prefetch(work.table.visits + lane.pair);
  prefetch(work.table.values + column);
  if (extras) prefetch(extras->cells.updates + column);
  prefetch_move(work.environment, lane);
}

// The update from `pair`, where there are extras. SARSA has already put its next pair in the lane.
TABRL_INLINE double update(const auto& work, const Extras& extras, Tally& tally, Lane& lane, Int state, Int pair,
                           double clocked, double future, bool over) {
  const Rule& rule = work.rule;
  const Cells& cells = extras.cells;
  const Int n_cells = work.table.n_cells;
  double old = estimate_of(work, extras, state, pair);
  if (runs_away(work.table, rule, tally, lane.reward, old)) return INF;
  Int own = 0;
  if (rule.target == DOUBLE) {
    const Bits bits = draw(lane.random);
    own = Int(bits >> 63) * n_cells;
    if (lane.next_state >= 0) future = second_opinion(work, cells, own, lane.next_state, bits);
    old = cells.twins[own + pair];
  }
  const double td_error = lane.reward - tally.gain + rule.gamma * future - old;
  if (extras.record.room) {
    extras.record.items[tally.steps - 1] = {pair, tally.episodes, lane.reward, td_error};
    tally.full |= tally.steps == extras.record.room;
  }
  if (lane.age == 1) lane.fading = 1.0;
  if (extras.episode.room) {
    list_of(extras.episode, lane.actor).items[lane.held++] = {std::int32_t(state), 0, pair, lane.reward};
    tally.full |= lane.held == extras.episode.room;
    return over ? settle(work, extras, tally, lane, clocked, future) : 0.0;
  }
  if (extras.traces.room) return spread_error(work, extras, tally, lane, state, pair, clocked, td_error);
  if (rule.target == DOUBLE) {
    cells.updates[pair] += 1;
    cells.twins[own + pair] = old + step_size(rule, clocked, cells.twin_updates[own + pair]++) * td_error;
    return put(work.table, &extras, tally, state, pair, 0.5 * cells.twins[pair] + 0.5 * cells.twins[n_cells + pair]);
  }
  if (extras.eta != 0.0) tally.gain += extras.eta * step_size(rule, clocked, cells.updates[pair]) * td_error;
  const double witness = correct(work, extras, tally, lane, state, pair, clocked, td_error);
  return extras.replay.room ? witness + plan(work, extras, tally, lane, clocked) : witness;
}

// The value of a state under the learner's own way of acting.
TABRL_INLINE double expected_in(const auto& work, const Extras* extras, const Tally& tally, Int state) {
  if (extras && work.rule.target == CRITIC) return critic_at(work.table, *extras, state);
  return expected_value(work.rule.explorer.kind, row_of(work, extras, tally, state), work.weights);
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
      future = act(work, extras, tally, lane, next_state).taken;  // SARSA chooses before the update, the others after
      if (extras && rule.explorer.kind == FOLLOW) future = value_at(table, extras, next_state, lane.pair);
      if (extras && extras->traces.room) prefetch_step(work, extras, lane);  // to arrive while the error spreads
    } else if (rule.target == EXPECTED || rule.target == CRITIC) {
      future = expected_in(work, extras, tally, next_state);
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
                                   Choice choice) {
  if (extras && lane.held && work.rule.target == BEST && choice.taken < choice.best)
    cut(work, *extras, tally, lane, clocked, choice.best);
}

}  // namespace tabrl
