// The updates that reach beyond one step or one table. Each returns a witness for `diverges`.
// Sections are those of Sutton and Barto.
#pragma once

#include "rows.hpp"

namespace tabrl {

// A trace below this is dropped, so that the list stays short. Overlapping features leave many more, and err more.
constexpr double FADED = 1e-6, FADED_OVERLAPPING = 1e-2;

// Moves a pair's value by a step towards `error` more: each weight by its feature's amount (9.3).
TABRL_INLINE double nudge(const auto& work, const Extras& extras, Tally& tally, Int state, Int pair, double clocked,
                          double error) {
  const auto& table = work.table;
  const auto [begin, count] = terms_of(table, state);
  const Int column = column_of(table, &extras, state, pair);
  const double shared = error * share_of(table, tally, state);
  double witness = 0.0;
  for (Int term = begin; term < begin + count; ++term) {
    const Int cell = cell_at(table, column, term);
    const double amount = amount_at(table, term), alpha = step_size(work.rule, clocked, extras.cells.updates[cell]);
    extras.cells.updates[cell] += amount != 0.0;
    witness += 0.0 * put(table, &extras, tally, state, cell, table.values[cell] + alpha * (shared * amount));
  }
  return witness;
}

// Applies the fading that the lane has gathered, and drops what has faded.
TABRL_INLINE void compact(const auto& table, Trace* traces, Lane& lane, double norm) {
  const double faded = most_terms(table) > 1 ? FADED_OVERLAPPING * std::sqrt(norm / double(most_terms(table))) : FADED;
  Int kept = 0;
  for (Int k = 0; k < lane.held; ++k) {
    traces[kept] = {traces[k].cell, traces[k].trace * lane.fading, traces[k].weight * lane.fading};
    note_trace(table, traces[kept].cell, kept);
    kept += std::fabs(traces[kept].trace) >= faded;
  }
  lane.held = kept;
  lane.fading = 1.0;
}

// Eligibility traces (12.2, 12.7): every recent cell takes its share of the error. All fade alike, so a
// step fades one number for the lane, by which each trace is still to be multiplied.
TABRL_INLINE double spread_error(const auto& work, const Extras& extras, Tally& tally, Lane& lane, Int state, Int pair,
                                 double clocked, double td_error) {
  const auto& table = work.table;
  Trace* traces = list_of(extras.traces, lane.actor).items;
  if (lane.held == 0 || lane.fading < 0.125) compact(table, traces, lane, tally.norm);
  const bool by_visits = work.rule.alpha.clock == VISIT;
  const auto [begin, count] = terms_of(table, state);
  const Int column = column_of(table, &extras, state, pair);
  const double fresh = 1.0 / lane.fading;
  Int held = lane.held;
  for (Int term = begin; term < begin + count; ++term) {
    const Int cell = cell_at(table, column, term), own = find_trace(table, traces, held, cell);
    const double amount = amount_at(table, term);
    const double trace = fresh * amount + (extras.accumulate && own < held ? traces[own].trace : 0.0);
    traces[own] = {cell, trace, by_visits ? step_size(work.rule, clocked, extras.cells.updates[cell]) * trace : trace};
    if (by_visits || !IS_LINEAR<decltype(table)>) extras.cells.updates[cell] += amount != 0.0;
    note_trace(table, cell, own);
    held += own == held;
  }
  const double step = (by_visits ? td_error : clocked * td_error) * lane.fading * share_of(table, tally, state);
  double witness = IS_LINEAR<decltype(table)> ? step * step : 0.0;  // weights stop far short of overflow
  TABRL_UNROLL
  for (Int k = 0; k < held; ++k) {
    const Int cell = traces[k].cell;
    const double value = assign(table.values, cell, table.values[cell] + step * traces[k].weight, tally.steps);
    if (!IS_LINEAR<decltype(table)>) witness = larger(witness, std::fabs(value));
  }
  lane.held = held;
  lane.fading *= work.rule.gamma * extras.lam;
  tally.full |= held + most_terms(table) > extras.traces.room;
  return witness;
}

TABRL_INLINE double critic_at(const auto& table, const Extras& extras, Int state) {
  const auto [begin, count] = terms_of(table, state);
  double sum = 0.0;
  for (Int term = begin; term < begin + count && extras.critic.room; ++term) {
    sum += extras.critic.items[feature_at(table, term)] * amount_at(table, term);
  }
  return sum;
}

constexpr double LEAST_DISCOUNT = 1e-3;  // below this it starts again, or an endless episode would stop teaching

// Policy gradients (13.3 to 13.5): the values are preferences, and climb the log of the chance of `pair`.
TABRL_INLINE double climb(const auto& work, const Extras& extras, Tally& tally, Lane& lane, Int state, Int pair,
                          double clocked, double error) {
  const auto& table = work.table;
  const auto [first, length] = legal_pairs(work, state);
  if (work.offsets[-1] != tally.steps) weigh(BOLTZMANN, row_of(work, &extras, tally, state), work.weights);
  double total = 0.0;
  for (Int k = 0; k < length; ++k) total += work.weights[k];
  const double shared = error * share_of(table, tally, state);
  if (extras.scaled) {  // by the recent size of the errors, lest a few large ones freeze the policy
    tally.spread = larger(0.999 * tally.spread + 0.001 * error * error, 0.1 * error * error);
    clocked /= std::sqrt(larger(tally.spread, 1.0));
  }
  const auto [begin, count] = terms_of(table, state);
  double witness = 0.0;
  for (Int k = 0; k < length; ++k) {
    const Int other = pair_at(work, first, k), column = column_of(table, &extras, state, other);
    const double step = clocked * lane.fading * shared * (one_if(other == pair) - work.weights[k] / total);
    for (Int term = begin; term < begin + count; ++term) {
      const Int cell = cell_at(table, column, term);
      witness += 0.0 * put(table, &extras, tally, state, cell, table.values[cell] + step * amount_at(table, term));
    }
  }
  for (Int term = begin; term < begin + count && extras.critic.room; ++term) {
    extras.critic.items[feature_at(table, term)] += extras.critic_alpha * shared * amount_at(table, term);
  }
  lane.fading = lane.fading * work.rule.gamma < LEAST_DISCOUNT ? 1.0 : lane.fading * work.rule.gamma;
  return witness;
}

// What the learner now expects of a step: its pair's value or, for a policy gradient, its state's.
TABRL_INLINE double estimate_of(const auto& work, const Extras& extras, Int state, Int pair) {
  return work.rule.target == CRITIC ? critic_at(work.table, extras, state) : value_at(work.table, &extras, state, pair);
}

TABRL_INLINE double correct(const auto& work, const Extras& extras, Tally& tally, Lane& lane, Int state, Int pair,
                            double clocked, double error) {
  if (work.rule.target == CRITIC) return climb(work, extras, tally, lane, state, pair, clocked, error);
  return nudge(work, extras, tally, state, pair, clocked, error);
}

// Monte Carlo (5.1): each step held moves towards its return, of which `future` is the part not seen.
TABRL_INLINE double settle(const auto& work, const Extras& extras, Tally& tally, Lane& lane, double clocked,
                           double future) {
  Transition* steps = list_of(extras.episode, lane.actor).items;
  Int count = lane.held;
  lane.held = 0;
  for (Int k = count - 1; k >= 0; --k) future = steps[k].reward = steps[k].reward + work.rule.gamma * future;
  if (extras.first_visit) {
    Int kept = 0;
    for (Int k = 0; k < count; ++k) {
      const Transition step = steps[kept] = steps[k];
      const Int cell = cell_of(&extras, step.pair);
      kept += extras.cells.stamps[cell] != tally.steps;
      extras.cells.stamps[cell] = tally.steps;
    }
    count = kept;
  }
  double witness = 0.0;
  for (Int k = 0; k < count; ++k) {
    const Transition& step = steps[k];
    const double old = estimate_of(work, extras, step.state, step.pair);
    if (runs_away(work.table, work.rule, tally, 0.0, old)) return INF;
    witness += correct(work, extras, tally, lane, step.state, step.pair, clocked, step.reward - old);
  }
  return witness;
}

// Double Q-learning (6.7): the table at `own` picks the next action, and the other one values it.
TABRL_INLINE double second_opinion(const auto& work, const Cells& cells, Int own, Int state, Bits bits) {
  const auto [begin, count] = legal_pairs(work, state);
  for (Int k = 0; k < count; ++k) work.gathered[k] = cells.twins[own + pair_at(work, begin, k)];
  const Int best = break_tie(work.gathered, count, find_leader(work.gathered, count), bits);
  return cells.twins[work.table.n_cells - own + pair_at(work, begin, best)];
}

// Dyna-Q (8.2): keeps the real transition, then learns again from some drawn from those kept.
TABRL_INLINE double plan(const auto& work, const Extras& extras, Tally& tally, Lane& lane, double clocked) {
  const auto& table = work.table;
  const Int kept = std::min(tally.steps, extras.buffer);
  extras.replay.items[(tally.steps - 1) % extras.buffer] = {std::int32_t(lane.state), std::int32_t(lane.next_state),
                                                            lane.pair, lane.reward};
  tally.full |= kept == extras.replay.room && kept < extras.buffer;
  double witness = 0.0;
  for (Int k = 0; k < extras.planning_steps; ++k) {
    const Transition& step = extras.replay.items[below(draw(lane.random), kept)];
    const double alpha = step_size(work.rule, clocked, extras.cells.updates[step.pair] - 1);
    const double future = step.next_state < 0 ? 0.0 : best_in(work, nullptr, step.next_state);
    const double old = table.values[step.pair];
    const double value = old + alpha * (step.reward + work.rule.gamma * future - old);
    witness += 0.0 * put(table, nullptr, tally, step.state, step.pair, value);
  }
  return witness;
}

}  // namespace tabrl
