// The features of a state vector: its tiles, or what the user's compiled function makes of it.
#pragma once

#include "random.hpp"
#include "spaces.hpp"

namespace tabrl {

enum Coding : Int { LISTED, TILES, FUNCTION };

struct Coder {
  Int kind;
  Int size;      // of a state vector
  Int floats;    // whether its words are the bits of doubles
  Int length;    // how many features are active: the tilings, or all that the function gives
  Int function;  // a FeatureCall
  const double* low;
  const double* scale;  // from a number to its place, which counts in tiles times tilings
  const double* most;   // the last place
  const Int* strides;
  const Int* shifts;  // what each tiling adds to the tile, by number and by its place within the tile
  Int block;          // the features of each tiling
  Int hashed;
};

// Returns less than 0 if the function failed.
using FeatureCall = Int (*)(double* amounts, const Int* state, Int, Int);

TABRL_INLINE bool is_finite(const Coder& coder, const Int* state) {
  bool finite = true;
  for (Int k = 0; k < coder.size * coder.floats; ++k) finite &= std::isfinite(std::bit_cast<double>(state[k]));
  return finite;
}

// Tile coding (9.5.4). A number beyond the range falls in the tile at the edge.
TABRL_INLINE void find_tiles(const Coder& coder, const Int* state, Int* features) {
  const Int tilings = coder.length;
  for (Int k = 0; k < coder.size; ++k) {
    const double number = coder.floats ? std::bit_cast<double>(state[k]) : double(state[k]);
    const auto place = std::uint32_t(smaller(larger((number - coder.low[k]) * coder.scale[k], 0.0), coder.most[k]));
    const Bits tile = Bits(place / std::uint32_t(tilings)) * Bits(coder.strides[k]), earlier = k ? ~Bits(0) : 0;
    const Int* shifts = coder.shifts + (k * tilings + place % std::uint32_t(tilings)) * tilings;
    TABRL_UNROLL
    for (Int t = 0; t < tilings; ++t) features[t] = Int((Bits(features[t]) & earlier) + tile + Bits(shifts[t]));
  }
  for (Int t = 0; t < tilings && coder.hashed; ++t) {
    features[t] = t * coder.block + below(Bits(finish_hash(stir(Bits(t), features[t]))), coder.block);
  }
}

// Tiles leave the amounts as they are, at 1, and a function leaves the features, which count from 0.
TABRL_INLINE bool encode(const Coder& coder, const Int* state, Int* features, double* amounts) {
  if (coder.kind == FUNCTION) return reinterpret_cast<FeatureCall>(coder.function)(amounts, state, 0, 0) >= 0;
  find_tiles(coder, state, features);
  return true;
}

// Returns how many were encoded before one failed.
inline Int encode_states(Coder coder, const Int* states, Int* features, double* amounts, Int count) {
  for (Int i = 0; i < count; ++i) {
    if (!encode(coder, states + i * coder.size, features + i * coder.length, amounts + i * coder.length)) return i;
  }
  return count;
}

}  // namespace tabrl
