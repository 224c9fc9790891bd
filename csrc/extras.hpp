// What the TD loop needs beyond one-step learning in a plain table. With none, all of this compiles away.
#pragma once

#include "lanes.hpp"

namespace tabrl {

// RANKED keeps each state's leader. Traces write too many cells for that to pay, and a TIED cell, which
// several pairs share, would upset several leaders; so those rows are scanned when they are read.
enum Store : Int { RANKED, SCANNED, TIED };

struct Cells {
  Int store;
  const std::int32_t* cell;  // by pair, if TIED
  const double* chances;     // by pair, for FOLLOW
  Int* updates;
  Int* stamps;    // the step at which each last had a Monte Carlo update
  double* twins;  // the two tables of Double Q-learning, of which the run's own holds the mean
  Int* twin_updates;
};

struct Trace {
  Int cell;
  double trace;
  double weight;  // the trace, times the cell's own step size where that goes by visits
};

struct Transition {
  std::int32_t state, next_state;
  Int cell;
  double reward;
};

struct Entry {
  Int pair, episode;
  double reward, td_error;
};

// `room` is 0 for a list that is not kept.
template <class Item>
struct List {
  Item* items;
  Int room;
};

struct Extras {
  Cells cells;
  List<Trace> traces;        // for each lane
  List<Transition> episode;  // for each lane
  List<Transition> replay;
  List<Entry> record;
  double lam;
  Int accumulate;
  Int first_visit;
  Int exploring_starts;
  double eta;  // the gain's step size, as a share of alpha
  Int planning_steps;
  Int buffer;  // the most that `replay` grows to
};

template <class Item>
TABRL_INLINE List<Item> list_of(const List<Item>& lists, Int index) {
  return {lists.items + index * lists.room, lists.room};
}

TABRL_INLINE Extras extras_of(Extras extras, const Rule& rule, Int n_cells, Int actors, Int run) {
  const Int twins = rule.target == DOUBLE ? 2 * run * n_cells : 0;
  extras.cells.updates += run * n_cells;
  extras.cells.stamps += extras.first_visit * run * n_cells;
  extras.cells.twins += twins;
  extras.cells.twin_updates += twins;
  extras.traces = list_of(extras.traces, run * actors);
  extras.episode = list_of(extras.episode, run * actors);
  extras.replay = list_of(extras.replay, run);
  extras.record = list_of(extras.record, run);
  return extras;
}

TABRL_INLINE Int cell_of(const Extras* extras, Int pair) {
  return extras && extras->cells.store == TIED ? extras->cells.cell[pair] : pair;
}

TABRL_INLINE Row row_of(const Work& work, const Extras* extras, const Tally& tally, Int state) {
  const Table& table = work.table;
  const auto [begin, count] = span(table.rows, state);
  const double rate = rate_in(work.rule.explorer, tally.exploration, table.visits + begin, count);
  if (extras && extras->cells.store != RANKED) {
    if (work.rule.explorer.kind == FOLLOW) return {extras->cells.chances + begin, begin, count, Leader{}, rate};
    Leader leader{-INF, INF, 0, 0};  // in one pass, since the end of each loop over a ragged row is mispredicted
    for (Int k = 0; k < count; ++k) {
      const double value = work.gathered[k] = table.values[cell_of(extras, begin + k)];
      const std::int32_t held = -std::int32_t(value <= leader.value);
      leader.best = (leader.best & held) | (std::int32_t(k) & ~held);
      leader.ties = (leader.ties & held) + (value >= leader.value);
      leader.value = larger(value, leader.value);
    }
    return {work.gathered, begin, count, leader, rate};
  }
  return {table.values + begin, begin, count, table.leaders[state], rate};
}

TABRL_INLINE double best_in(const Table& table, const Extras* extras, Int state) {
  if (extras && extras->cells.store != RANKED) {
    const auto [begin, count] = span(table.rows, state);
    double best = table.values[cell_of(extras, begin)];
    for (Int pair = begin + 1; pair < begin + count; ++pair) best = larger(best, table.values[cell_of(extras, pair)]);
    return best;
  }
  return table.leaders[state].value;
}

TABRL_INLINE double put(const Table& table, const Extras* extras, Int state, Int cell, double value) {
  if (extras && extras->cells.store != RANKED) {
    table.values[cell] = value;
  } else {
    write(table, state, cell, value);
  }
  return value;
}

}  // namespace tabrl
