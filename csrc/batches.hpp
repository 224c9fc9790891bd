// The batched operations of a table that the user holds.
#pragma once

#include "tables.hpp"

namespace tabrl {

inline void seed_table(Random* random, Bits seed) { seed_stream(random[0], seed, 0, 0); }

// Stops before a row that holds NaN, and returns how many were chosen.
inline Int choose_greedy(const double* values, Int width, const Int* states, Int* actions, Int count, Random* random) {
  for (Int i = 0; i < count; ++i) {
    if (i + 16 < count) prefetch(values + states[i + 16] * width);
    const double* row = values + states[i] * width;
    bool broken = false;
    for (Int k = 0; k < width; ++k) broken |= std::isnan(row[k]);
    if (broken) return i;
    const Leader leader = find_leader(row, width);
    const Int action = break_tie(row, width, leader, draw(random[0]));
    actions[i] = leader.value > -INF ? action : -1;
  }
  return count;
}

// In order, so that a repeated cell gets each of its updates. Stops before a result that is not finite,
// and returns how many were made; `before` keeps what they overwrote.
inline Int update_cells(double* values, const Int* cells, const double* targets, const double* alphas, double* before,
                        Int count) {
  for (Int i = 0; i < count; ++i) {
    if (i + 16 < count) prefetch(values + cells[i + 16]);
    before[i] = values[cells[i]];
    const double value = before[i] + alphas[i] * (targets[i] - before[i]);
    if (!std::isfinite(value)) return i;
    values[cells[i]] = value;
  }
  return count;
}

}  // namespace tabrl
