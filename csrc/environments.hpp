// Sampling a model in constant time, by Walker's alias method.
#pragma once

#include <algorithm>

#include "random.hpp"
#include "segments.hpp"

namespace tabrl {

// A 32-bit draw times the number of outcomes has a slot in its high half and a fraction in its low half.
// `cut` is read the same way: its slot is the alias, and its fraction the chance of not taking the alias.
struct Outcome {
  double reward;
  std::int32_t next_state;  // -1 if the episode terminates
  std::uint32_t cut;
};

struct Model {
  Segments slots;  // of each pair
  const Outcome* outcomes;
  const Outcome* starts;
  Int n_starts;
  Int time_limit;  // 0 for none
};

// A model's exact outcomes, from which its sampling tables are derived.
struct Transitions {
  const Int* first_outcome;
  const std::int32_t* successor;
  const double* probability;
  const double* reward;
  Int end;  // the successor that stands for termination
};

TABRL_INLINE const Outcome& sample(const Outcome* outcomes, Int count, Bits bits) {
  if (count == 1) return outcomes[0];
  const Bits drawn = low_half(bits) * Bits(count);
  const Bits cut = Bits(outcomes[drawn >> 32].cut) * Bits(count);
  return outcomes[select(low_half(drawn) < low_half(cut), drawn, cut) >> 32];
}

TABRL_INLINE std::uint32_t encode_cut(Int alias, double chance, Int count) {
  const Int fraction = std::min(Int(chance * 0x1p32), (Int(1) << 32) - count);
  return std::uint32_t(((alias << 32) + fraction + count - 1) / count);
}

TABRL_INLINE Int next_slot(const Outcome* slots, Int count, Int from, bool light) {
  while (from < count && (slots[from].reward < 1.0) != light) ++from;
  return from;
}

// Tops up each light slot from a heavy one. The weights, of mean 1, are held in `reward` meanwhile.
TABRL_INLINE void pair_slots(Outcome* slots, Int count) {
  Int scanned = next_slot(slots, count, 0, true), light = scanned;
  Int heavy = next_slot(slots, count, 0, false);
  while (light < count && heavy < count) {
    slots[light].cut = encode_cut(heavy, slots[light].reward, count);
    slots[heavy].reward = (slots[heavy].reward + slots[light].reward) - 1.0;
    light = count;
    if (slots[heavy].reward < 1.0) {
      if (heavy < scanned) light = heavy;
      heavy = next_slot(slots, count, heavy + 1, false);
    }
    if (light == count) light = scanned = next_slot(slots, count, scanned + 1, true);
  }
}

// Slots beyond a pair's own outcomes repeat its first, with no weight.
inline void build_outcomes(Transitions exact, Segments layout, Outcome* outcomes, Int first, Int last) {
  for (Int pair = first; pair < last; ++pair) {
    const auto [begin, count] = span(layout, pair);
    const Int source = exact.first_outcome[pair], real = exact.first_outcome[pair + 1] - source;
    Outcome* slots = outcomes + begin;
    for (Int k = 0; k < count; ++k) {
      slots[k].reward = k < real ? exact.probability[source + k] * double(count) : 0.0;
      slots[k].cut = encode_cut(k, 0.0, count);
    }
    pair_slots(slots, count);
    for (Int k = 0; k < count; ++k) {
      const Int row = k < real ? source + k : source;
      slots[k].reward = exact.reward[row];
      slots[k].next_state = exact.successor[row] == exact.end ? -1 : exact.successor[row];
    }
  }
}

}  // namespace tabrl
