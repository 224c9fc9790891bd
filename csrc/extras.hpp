// What the TD loop needs beyond one-step learning in a plain table. With none, all of this compiles away.
#pragma once

#include "lanes.hpp"

namespace tabrl {

// RANKED keeps each state's leader. Traces write too many cells for that to pay, and a TIED cell, which
// several pairs share, would upset several leaders; so those rows are scanned when they are read.
enum Layout : Int { RANKED, SCANNED, TIED };

struct Cells {
  Int layout;
  const std::int32_t* cell;  // by pair, if TIED
  const double* chances;     // by pair, for FOLLOW
  Int* updates;
  Int* stamps;    // the step at which each last had a Monte Carlo update
  double* twins;  // the two tables of Double Q-learning, of which the run's own holds the mean
  Int* twin_updates;
  Int n_stamps;
};

struct Trace {
  Int cell;
  double trace;
  double weight;  // the trace, times the cell's own step size where that goes by visits
};

struct Transition {
  std::int32_t state, next_state;
  Int pair;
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
  List<double> critic;  // a policy gradient's state values, by feature
  double critic_alpha;
  Int scaled;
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
  extras.cells.stamps += run * extras.cells.n_stamps;
  extras.cells.twins += twins;
  extras.cells.twin_updates += twins;
  extras.traces = list_of(extras.traces, run * actors);
  extras.episode = list_of(extras.episode, run * actors);
  extras.replay = list_of(extras.replay, run);
  extras.record = list_of(extras.record, run);
  extras.critic = list_of(extras.critic, run);
  return extras;
}

TABRL_INLINE Int cell_of(const Extras* extras, Int pair) {
  return extras && extras->cells.layout == TIED ? extras->cells.cell[pair] : pair;
}

}  // namespace tabrl
