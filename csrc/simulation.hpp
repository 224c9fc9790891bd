// A user's simulator, called through function pointers.
#pragma once

#include "linear.hpp"

namespace tabrl {

enum Status : Int { FAULT = -1, GOES_ON, ENDED };
constexpr Int RESET = -1, CONSULT = -3;  // in place of an action

// What a lane shares with the simulator. Aligned, so that two threads never write to one cache line.
struct alignas(64) Scene {
  Random random;
  double reward;
  Int status;
  Int asked;    // the action that led to a FAULT
  Int untried;  // steps on which a guide's table had no action
  Int address, fresh_address;
};

// A sight is a state vector and then a flag for each action. A FAULT leaves it and the stream as they were.
using Call = Int (*)(Scene* scene, Int* sight, Int action, Int context);

struct Simulation {
  Int play, params;    // a Call that takes a step or resets, and its context
  Int guide, context;  // 0, or a Call that returns the action of a policy to follow
  Scene* scenes;
  Int* sights;  // two for each lane: where it is, and where its next episode starts
  Int size;     // of a state vector
  Int stride;   // of a sight
  Int time_limit;
};

TABRL_INLINE Simulation environment_of(Simulation simulation, Int first_lane) {
  simulation.scenes += first_lane;
  simulation.sights += 2 * first_lane * simulation.stride;
  return simulation;
}

TABRL_INLINE Int* sight_of(const Simulation& simulation, const Lane& lane, Int which) {
  return simulation.sights + (2 * lane.actor + which) * simulation.stride;
}

TABRL_INLINE bool is_over(const Simulation& simulation, const Lane& lane) {
  return simulation.scenes[lane.actor].status == ENDED || lane.age + 1 == simulation.time_limit;
}

// A reset is made ahead of time, so that nothing can fail once the update of a step has begun.
TABRL_INLINE void reset_ahead(const Simulation& simulation, const auto& table, const Lane& lane) {
  Scene& scene = simulation.scenes[lane.actor];
  Int* fresh = sight_of(simulation, lane, 1);
  if (reinterpret_cast<Call>(simulation.play)(&scene, fresh, RESET, simulation.params) == FAULT) scene.status = FAULT;
  scene.fresh_address = address_of(table, fresh);
}

TABRL_INLINE void move(const Simulation& simulation, const auto& table, Lane& lane) {
  Scene& scene = simulation.scenes[lane.actor];
  Int* sight = sight_of(simulation, lane, 0);
  Int action = lane.pair - lane.state * table.rows.width;
  if (simulation.guide) action = reinterpret_cast<Call>(simulation.guide)(&scene, sight, CONSULT, simulation.context);
  scene.status = action < 0 ? FAULT : reinterpret_cast<Call>(simulation.play)(&scene, sight, action, simulation.params);
  lane.reward = scene.reward;
  scene.address = address_of(table, sight);
  if (scene.status != FAULT && is_over(simulation, lane)) reset_ahead(simulation, table, lane);
}

TABRL_INLINE Int enter(const Simulation& simulation, const auto& table, Int address, const Int* sight, Int age) {
  const Int state = locate(table, address, sight, age);
  if (state >= 0 && table.masked) mark_legal(table, state, sight + simulation.size);
  return state;
}

TABRL_INLINE bool can_begin(const Simulation& simulation, const auto& table, const Lane& lane) {
  const Scene& scene = simulation.scenes[lane.actor];
  return scene.status != FAULT && locate(table, scene.fresh_address, sight_of(simulation, lane, 1), lane.age + 2) >= 0;
}

// Finds the row that the lane's move led to. Rows are made here, in the order of the steps, whatever the pauses.
TABRL_INLINE bool arrive(const Simulation& simulation, const auto& table, Lane& lane) {
  const Scene& scene = simulation.scenes[lane.actor];
  lane.next_state = -1;
  if (scene.status != ENDED) {
    if (scene.status == FAULT) return false;
    lane.next_state = enter(simulation, table, scene.address, sight_of(simulation, lane, 0), lane.age + 1);
    if (lane.next_state < 0) return false;
  }
  return !is_over(simulation, lane) || can_begin(simulation, table, lane);
}

TABRL_INLINE Int first_state(const Simulation& simulation, const auto& table, Lane& lane) {
  Int* sight = sight_of(simulation, lane, 0);
  for (Int k = 0; k < simulation.stride; ++k) sight[k] = sight[simulation.stride + k];
  return enter(simulation, table, simulation.scenes[lane.actor].fresh_address, sight, 0);
}

TABRL_INLINE bool prepare(const Simulation& simulation, const auto& table, Lane& lane, Bits seed, Int run) {
  seed_stream(simulation.scenes[lane.actor].random, seed, run, -1 - lane.actor);
  simulation.scenes[lane.actor].status = ENDED;
  reset_ahead(simulation, table, lane);
  return can_begin(simulation, table, lane);
}

TABRL_INLINE void prefetch_move(const Simulation&, const Lane&) {}

// The address of the state in which the lane will act next.
TABRL_INLINE Int next_address(const Simulation& simulation, const Lane& lane) {
  const Scene& scene = simulation.scenes[lane.actor];
  return is_over(simulation, lane) ? scene.fresh_address : scene.address;
}

TABRL_INLINE void move_together(const Simulation& simulation, const auto& table, Lane* lanes, Int count, Int) {
  const Space& space = table.space;
  for (Int k = 0; k < count; ++k) {
    move(simulation, table, lanes[k]);
    const Int address = std::max(next_address(simulation, lanes[k]), Int(0));
    if (space.n_slots) {
      prefetch(space.slots + home_slot(space, address));
    } else {
      prefetch_row(table, address, true);
    }
  }
  if (!space.n_slots) return;
  for (Int k = 0; k < count; ++k) {
    const Int hash = next_address(simulation, lanes[k]);
    const Int likely = std::max(row_in(space, probe(space, hash, home_slot(space, hash))), Int(0));
    prefetch_span(space.keys + likely * space.size * space.width, space.size * space.width);
    prefetch_row(table, likely, true);
  }
}

}  // namespace tabrl
