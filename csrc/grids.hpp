// Action values in the least memory: float64 or float32, 32-bit counts, and no leaders.
#pragma once

#include "segments.hpp"
#include "spaces.hpp"

namespace tabrl {

constexpr std::uint32_t MOST_VISITS = 0x7FFFFFFF;  // a count stops here
constexpr std::uint32_t ILLEGAL = 0x80000000;      // marks an action that was not offered when last seen

template <class Value>
struct Grid {
  Segments rows;
  Value* values;
  std::uint32_t* visits;
  Int n_pairs;
  Int n_cells;
  Int masked;  // whether any pair may be marked
  Space space;
  double initial;
};

template <class Value>
TABRL_INLINE Grid<Value> table_of(Grid<Value> tables, Int run) {
  tables.values += run * tables.n_cells;
  tables.visits += run * tables.n_pairs;
  tables.space = space_of(tables.space, run);
  return tables;
}

TABRL_INLINE bool is_masked(const auto& table) { return table.masked; }
TABRL_INLINE bool is_legal(const auto& table, Int pair) { return !(table.visits[pair] & ILLEGAL); }
TABRL_INLINE Int visits_to(const auto& table, Int pair) { return table.visits[pair] & MOST_VISITS; }

TABRL_INLINE Int count_visit(const auto& table, Int pair) {
  const Int earlier = visits_to(table, pair);
  table.visits[pair] += earlier < MOST_VISITS;
  return earlier;
}

TABRL_INLINE double assign(double* values, Int cell, double value, Int) { return values[cell] = value; }

// Rounding to the nearest float32 would lose every step below half a unit in the last place, and learning
// would stall. So the chance of rounding up is the share of the way up, by a sequence that follows `steps`.
TABRL_INLINE double assign(float* values, Int cell, double value, Int steps) {
  const Bits dither = (Bits(steps) * 0x9E3779B97F4A7C15) >> 35;
  return values[cell] = float(std::bit_cast<double>((std::bit_cast<Bits>(value) + dither) >> 29 << 29));
}

TABRL_INLINE void mark_legal(const auto& table, Int state, const Int* legal) {
  std::uint32_t* visits = table.visits + state * table.rows.width;
  for (Int k = 0; k < table.rows.width; ++k) visits[k] = (visits[k] & MOST_VISITS) | (std::uint32_t(!legal[k]) << 31);
}

template <class Value>
TABRL_INLINE Int address_of(const Grid<Value>& table, const Int* state) {
  return address_in(table.space, state);
}

// The state's row, made if need be; or OUTSIDE or NO_ROOM.
template <class Value>
TABRL_INLINE Int locate(const Grid<Value>& table, Int address, const Int* state, Int) {
  if (!table.space.n_slots) return address;
  const Int slot = slot_of(table.space, address, state);
  Int row = row_in(table.space, slot);
  if (row < 0 && (row = insert(table.space, slot, address, state)) >= 0) {
    for (Int k = 0; k < table.rows.width; ++k) table.values[row * table.rows.width + k] = Value(table.initial);
  }
  return row;
}

TABRL_INLINE void prefetch_span(const auto* items, Int count) {
  for (Int k = 0; k < count && k < 128; k += 64 / Int(sizeof(*items))) prefetch(items + k);
  prefetch(items + count - 1);
}

TABRL_INLINE void prefetch_row(const auto& table, Int state, bool) {
  if (!table.rows.width) return prefetch(table.rows.first + state);
  prefetch_span(table.values + state * table.rows.width, table.rows.width);
  if (table.masked) prefetch_span(table.visits + state * table.rows.width, table.rows.width);
}

}  // namespace tabrl
