// The updates that reach beyond one step or one table. Each returns a witness for `diverges`.
// Sections are those of Sutton and Barto.
#pragma once

#include "rows.hpp"

namespace tabrl {

constexpr double FADED = 1e-6;  // a trace below this is dropped, so that the list stays short

// Applies the fading that the lane has gathered, and drops what has faded.
TABRL_INLINE void compact(Trace* traces, Lane& lane) {
  Int kept = 0;
  for (Int k = 0; k < lane.held; ++k) {
    traces[kept] = {traces[k].cell, traces[k].trace * lane.fading, traces[k].weight * lane.fading};
    kept += traces[kept].trace >= FADED;
  }
  lane.held = kept;
  lane.fading = 1.0;
}

// Eligibility traces (12.2, 12.7): every recent cell takes its share of the error. All fade alike, so a
// step fades one number for the lane, by which each trace is still to be multiplied.
TABRL_INLINE double spread_error(const auto& work, const Extras& extras, Tally& tally, Lane& lane, Int cell,
                                 double alpha, double td_error) {
  Trace* traces = list_of(extras.traces, lane.actor).items;
  auto* values = work.table.values;
  if (lane.held == 0 || lane.fading < 0.125) compact(traces, lane);
  const bool by_visits = work.rule.alpha.clock == VISIT;
  const double step = (by_visits ? td_error : alpha * td_error) * lane.fading, old = values[cell];
  double witness = 0.0;
  Int own = lane.held;
  for (Int k = 0; k < lane.held; ++k) {
    const double value = assign(values, traces[k].cell, values[traces[k].cell] + step * traces[k].weight, tally.steps);
    witness = larger(std::fabs(value), witness);
    own = traces[k].cell == cell ? k : own;
  }
  const double trace = 1.0 / lane.fading + (extras.accumulate && own < lane.held ? traces[own].trace : 0.0);
  traces[own] = {cell, trace, by_visits ? alpha * trace : trace};
  const double value = assign(values, cell, old + step * traces[own].weight, tally.steps);
  lane.held += own == lane.held;
  lane.fading *= work.rule.gamma * extras.lam;
  tally.full |= lane.held == extras.traces.room;
  return larger(witness, std::fabs(value));
}

// Monte Carlo (5.1): each step held moves towards its return, of which `future` is the part not seen.
TABRL_INLINE double settle(const auto& work, const Extras& extras, const Tally& tally, Lane& lane, double clocked,
                           double future) {
  Transition* steps = list_of(extras.episode, lane.actor).items;
  Int count = lane.held;
  lane.held = 0;
  for (Int k = count - 1; k >= 0; --k) future = steps[k].reward = steps[k].reward + work.rule.gamma * future;
  if (extras.first_visit) {
    Int kept = 0;
    for (Int k = 0; k < count; ++k) {
      const Transition step = steps[kept] = steps[k];
      kept += extras.cells.stamps[step.cell] != tally.steps;
      extras.cells.stamps[step.cell] = tally.steps;
    }
    count = kept;
  }
  double witness = 0.0;
  for (Int k = 0; k < count; ++k) {
    const Transition& step = steps[k];
    const double alpha = step_size(work.rule, clocked, extras.cells.updates[step.cell]++);
    const double old = work.table.values[step.cell];
    witness += 0.0 * put(work.table, &extras, tally, step.state, step.cell, old + alpha * (step.reward - old));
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
    const double alpha = step_size(work.rule, clocked, extras.cells.updates[step.cell] - 1);
    const double future = step.next_state < 0 ? 0.0 : best_in(work, nullptr, step.next_state);
    const double old = table.values[step.cell];
    const double value = old + alpha * (step.reward + work.rule.gamma * future - old);
    witness += 0.0 * put(table, nullptr, tally, step.state, step.cell, value);
  }
  return witness;
}

}  // namespace tabrl
