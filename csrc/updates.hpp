// The updates that reach beyond one step or one table. Each returns a witness for `diverges`.
// Sections are those of Sutton and Barto.
#pragma once

#include "extras.hpp"

namespace tabrl {

constexpr double FADED = 1e-6;  // a trace below this is dropped, so that the list stays short

// Eligibility traces (12.2, 12.7): every recent cell takes its share of the error.
TABRL_INLINE double spread_error(const Work& work, const Extras& extras, Tally& tally, Lane& lane, Int cell,
                                 double alpha, double td_error) {
  Trace* traces = list_of(extras.traces, lane.actor).items;
  double* values = work.table.values;
  const bool by_visits = work.rule.alpha.clock == VISIT;
  const double step = by_visits ? td_error : alpha * td_error, rate = by_visits ? alpha : 1.0;
  const double decay = work.rule.gamma * extras.lam;
  double own = 0.0, witness = 0.0;
  Int kept = 0;
  for (Int k = 0; k < lane.held; ++k) {
    const Trace old = traces[k];
    if (old.cell == cell) {
      own = old.trace;
      continue;
    }
    values[old.cell] += step * old.rate * old.trace;
    witness = larger(witness, std::fabs(values[old.cell]));
    traces[kept] = {old.cell, old.trace * decay, old.rate};
    kept += old.trace * decay >= FADED;
  }
  own = extras.accumulate ? own + 1.0 : 1.0;
  values[cell] += step * rate * own;
  traces[kept] = {cell, own * decay, rate};
  lane.held = kept + 1;
  tally.full |= lane.held == extras.traces.room;
  return larger(witness, std::fabs(values[cell]));
}

// Monte Carlo (5.1): each step held moves towards its return, of which `future` is the part not seen.
TABRL_INLINE double settle(const Work& work, const Extras& extras, const Tally& tally, Lane& lane, double clocked,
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
    witness += 0.0 * put(work.table, &extras, step.state, step.cell, old + alpha * (step.reward - old));
  }
  return witness;
}

// Double Q-learning (6.7): the table at `own` picks the next action, and the other one values it.
TABRL_INLINE double second_opinion(const Work& work, const Cells& cells, Int own, Int state, Bits bits) {
  const auto [begin, count] = span(work.table.rows, state);
  const double* row = cells.twins + own + begin;
  return cells.twins[work.table.n_cells - own + begin + break_tie(row, count, find_leader(row, count), bits)];
}

// Dyna-Q (8.2): keeps the real transition, then learns again from some drawn from those kept.
TABRL_INLINE double plan(const Work& work, const Extras& extras, Tally& tally, Lane& lane, double clocked) {
  const Table& table = work.table;
  const Int kept = std::min(tally.steps, extras.buffer);
  extras.replay.items[(tally.steps - 1) % extras.buffer] = {std::int32_t(lane.state), std::int32_t(lane.next_state),
                                                            lane.pair, lane.reward};
  tally.full |= kept == extras.replay.room && kept < extras.buffer;
  double witness = 0.0;
  for (Int k = 0; k < extras.planning_steps; ++k) {
    const Transition& step = extras.replay.items[below(draw(lane.random), kept)];
    const double alpha = step_size(work.rule, clocked, extras.cells.updates[step.cell] - 1);
    const double future = step.next_state < 0 ? 0.0 : table.leaders[step.next_state].value;
    const double old = table.values[step.cell];
    const double value = old + alpha * (step.reward + work.rule.gamma * future - old);
    witness += 0.0 * put(table, nullptr, step.state, step.cell, value);
  }
  return witness;
}

}  // namespace tabrl
