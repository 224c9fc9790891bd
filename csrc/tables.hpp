// Action values, with each state's best kept ready.
#pragma once

#include <cmath>
#include <limits>

#include "random.hpp"
#include "segments.hpp"

namespace tabrl {

struct Leader {
  double value;
  std::int32_t best;  // the first position in the row that has this value
  std::int32_t ties;  // how many have it
};

// A row is ranked when it is written, not when it is read. The next action then does not wait for a
// scan, and the processor overlaps the scan with the following steps.
struct Table {
  Segments rows;  // the legal pairs of each state
  double* values;
  Int* visits;
  Leader* leaders;
  Int n_states;
  Int n_pairs;
};

TABRL_INLINE Table table_of(const Table& tables, Int run) {
  return {tables.rows,
          tables.values + run * tables.n_pairs,
          tables.visits + run * tables.n_pairs,
          tables.leaders + run * tables.n_states,
          tables.n_states,
          tables.n_pairs};
}

TABRL_INLINE Leader scan(const double* row, Int count) {
  double value = row[0];
  for (Int k = 1; k < count; ++k) value = larger(value, row[k]);
  std::int32_t best = 0, ties = 0;
  for (Int k = count - 1; k >= 0; --k) {
    const bool top = row[k] >= value;
    best = top ? std::int32_t(k) : best;
    ties += top;
  }
  return {value, best, ties};
}

// A constant count lets the compiler unroll the scan.
TABRL_INLINE Leader find_leader(const double* row, Int count) {
  if (count == 4) return scan(row, 4);
  if (count == 8) return scan(row, 8);
  if (count == 6) return scan(row, 6);
  if (count == 2) return scan(row, 2);
  if (count == 3) return scan(row, 3);
  if (count == 5) return scan(row, 5);
  return scan(row, count);
}

TABRL_INLINE Int break_tie(const double* row, Int count, const Leader& leader, Bits bits) {
  if (leader.ties == 1) [[likely]]
    return leader.best;
  const Int wanted = below(bits, leader.ties);
  if (leader.ties == count) return wanted;
  Int position = 0, seen = 0;
  for (Int k = 0; k < count - 1; ++k) {
    seen += row[k] >= leader.value;
    position += seen <= wanted;
  }
  return position;
}

TABRL_INLINE void write(const Table& table, Int state, Int pair, double value) {
  const auto [begin, count] = span(table.rows, state);
  Leader& leader = table.leaders[state];
  const double old = table.values[pair];
  table.values[pair] = value;
  if (count > 8) {  // on a shorter row these branches cost more than the scan that they save
    if (value > leader.value) {
      leader = {value, std::int32_t(pair - begin), 1};
      return;
    }
    if (value == old || larger(old, value) < leader.value) return;
  }
  leader = find_leader(table.values + begin, count);
}

// `first` and `last` count through the states of all runs.
inline void rank_rows(Table tables, Int first, Int last) {
  Int run = first / tables.n_states, state = first % tables.n_states;
  for (Int index = first; index < last; ++index) {
    const auto [begin, count] = span(tables.rows, state);
    if (count) tables.leaders[index] = find_leader(table_of(tables, run).values + begin, count);
    if (++state == tables.n_states) state = 0, ++run;
  }
}

}  // namespace tabrl
