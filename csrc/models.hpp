// Lanes that move through a model.
#pragma once

#include "environments.hpp"
#include "lanes.hpp"

namespace tabrl {

TABRL_INLINE Model environment_of(const Model& model, Int) { return model; }
TABRL_INLINE bool prepare(const Model&, const auto&, Lane&, Bits, Int) { return true; }
TABRL_INLINE bool arrive(const Model&, const auto&, Lane&) { return true; }

TABRL_INLINE Int first_state(const Model& model, const auto&, Lane& lane) {
  return sample(model.starts, model.n_starts, draw(lane.random)).next_state;
}

TABRL_INLINE void move(const Model& model, const auto&, Lane& lane) {
  const auto [begin, count] = span(model.slots, lane.pair);
  const Outcome& outcome = sample(model.outcomes + begin, count, lane.bits);
  lane.next_state = outcome.next_state;
  lane.reward = outcome.reward;
}

TABRL_INLINE void prefetch_outcome(const Model& model, const Lane& lane) {
  const auto [begin, count] = span(model.slots, lane.pair);
  prefetch(model.outcomes + begin + ((low_half(lane.bits) * Bits(count)) >> 32));
}

TABRL_INLINE void prefetch_move(const Model& model, const Lane& lane) {
  if (model.slots.width) {
    prefetch_outcome(model, lane);
  } else {
    prefetch(model.slots.first + lane.pair);
  }
}

TABRL_INLINE void move_together(const Model& model, const auto& table, Lane* lanes, Int count, Int target) {
  if (!model.slots.width) {
    for (Int k = 0; k < count; ++k) prefetch_outcome(model, lanes[k]);
  }
  for (Int k = 0; k < count; ++k) {
    move(model, table, lanes[k]);
    prefetch_row(table, std::max(lanes[k].next_state, Int(0)), target != BEST);
  }
}

}  // namespace tabrl
