// The loops that take runs through a model or a simulator.
#pragma once

#include <optional>
#include <variant>

#include "models.hpp"
#include "simulation.hpp"
#include "td.hpp"

namespace tabrl {

// Learns from the lane's move and chooses its next action; or stops the run, if Python is needed first.
TABRL_INLINE bool take_step(const auto& work, const Extras* extras, Tally& tally, Lane& lane) {
  if (!arrive(work.environment, work.table, lane)) [[unlikely]] {
    tally.full = 1;
    tally.step_limit = tally.steps;
    return false;
  }
  const double clocked = tally.alpha;
  Int next_state = lane.next_state;
  if (learn(work, extras, tally, lane, work.environment.time_limit)) {
    begin_episode(lane);
    next_state = first_state(work.environment, work.table, lane);
  } else if (work.rule.target == SAMPLED || tally.diverged) {
    return !tally.diverged;
  }
  cut_if_exploring(work, extras, tally, lane, clocked, act(work, extras, tally, lane, next_state));
  return true;
}

TABRL_INLINE bool goes_on(const Extras* extras, const Tally& tally, Int pause) {
  return tally.steps < std::min(pause, tally.step_limit) && !(extras && tally.full);
}

TABRL_INLINE void advance_alone(const auto& work, const Extras* extras, Tally& tally, Lane& stored, Int pause) {
  Lane lane = stored;  // a local copy can live in registers
  while (goes_on(extras, tally, pause) && take_step(work, extras, tally, lane)) {
    if (extras && !extras->episode.room) work.offsets[-1] = tally.steps + 1;  // saves an actor-critic half its work
    move(work.environment, work.table, lane);
  }
  stored = lane;
}

// Actors take turns. Each pass asks for the memory that the next one reads, so their cache misses overlap.
TABRL_INLINE void advance_together(const auto& work, const Extras* extras, Tally& tally, Lane* lanes, Int actors,
                                   Int pause) {
  while (goes_on(extras, tally, pause)) {
    const Int first = tally.steps % actors;
    Int last = first;
    for (; last < actors && goes_on(extras, tally, pause) && take_step(work, extras, tally, lanes[last]); ++last) {
      prefetch_step(work, extras, lanes[last]);
    }
    move_together(work.environment, work.table, lanes + first, last - first, work.rule.target);
  }
}

TABRL_INLINE void advance_run(const auto& work, const Extras* extras, const Runs& runs, Int run, Int pause) {
  Tally tally = runs.tallies[run];
  if (IS_LINEAR<decltype(work.table)> || runs.actors == 1) {
    advance_alone(work, extras, tally, runs.lanes[run], pause);
  } else {
    advance_together(work, extras, tally, runs.lanes + run * runs.actors, runs.actors, pause);
  }
  runs.tallies[run] = tally;
}

// Each pairing is a function of its own, which keeps the compiler's time in proportion.
TABRL_APART void advance_plain(auto work, const Runs& runs, Int run, Int pause) {
  advance_run(work, nullptr, runs, run, pause);
}

TABRL_APART void advance_with(auto work, Extras extras, const Runs& runs, Int run, Int pause) {
  advance_run(work, &extras, runs, run, pause);
}

using Environment = std::variant<Model, Simulation>;
using Store = std::variant<Table, Grid<double>, Grid<float>, Linear>;

// Calls `task(work)` for one run. A model has leaders unless it is in float32, and a simulator never has.
void with_work(const Environment& environment, const Rule& rule, const Store& store, const Runs& runs, Int run,
               auto task) {
  std::visit(
      [&]<class World, class Tables>(const World& world, const Tables& tables) {
        if constexpr (std::is_same_v<World, Model> ? !std::is_same_v<Tables, Grid<double>> : !HAS_LEADERS<Tables>) {
          task(work_of(environment_of(world, run * runs.actors), rule, tables, runs, run));
        }
      },
      environment, store);
}

TABRL_INLINE void start_run(const auto& work, const Extras* extras, const Runs& runs, Bits seed, Int run) {
  Tally& tally = runs.tallies[run];
  for (Int actor = 0; actor < runs.actors; ++actor) {
    Lane& lane = runs.lanes[run * runs.actors + actor];
    lane.actor = actor;
    seed_stream(lane.random, seed, runs.first_run + run, actor);
    tally.full = !prepare(work.environment, work.table, lane, seed, runs.first_run + run);
    if (tally.full) return;
    act(work, extras, tally, lane, first_state(work.environment, work.table, lane));
    move(work.environment, work.table, lane);
  }
}

// Starting again, after Python has made room, gives the same start.
inline void start_td(Environment environment, Rule rule, Store tables, Runs runs, std::optional<Extras> extras,
                     Bits seed, Int first, Int last) {
  for (Int run = first; run < last; ++run) {
    with_work(environment, rule, tables, runs, run,
              [&](const auto& work) { start_run(work, extras ? &*extras : nullptr, runs, seed, run); });
  }
}

// Takes at most `quantum` steps in all, and returns the first run that could take more.
inline Int advance_td(Environment environment, Rule rule, Store tables, Runs runs, std::optional<Extras> extras,
                      Int first, Int last, Int quantum) {
  for (Int run = first; run < last; ++run) {
    const Tally& tally = runs.tallies[run];
    const Int pause = tally.steps + quantum;
    with_work(environment, rule, tables, runs, run, [&](const auto& work) {
      if constexpr (!IS_LINEAR<decltype(work.table)>) {
        if (!extras) return advance_plain(work, runs, run, pause);
      }
      advance_with(work, extras_of(*extras, rule, work.table.n_cells, runs.actors, run), runs, run, pause);
    });
    quantum = pause - tally.steps;
    if (tally.steps < tally.step_limit && !tally.full) return run;
  }
  return last;
}

}  // namespace tabrl
