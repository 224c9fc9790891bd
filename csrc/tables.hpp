// Action values, with each state's best kept ready.
#pragma once

#include "random.hpp"
#include "segments.hpp"

namespace tabrl {

struct Leader {
  double value;
  double rest;        // no other value in the row is above this
  std::int32_t best;  // the first position in the row that has the best value
  std::int32_t ties;  // how many have it
};

// Most writes leave the same action in the lead, so a step seldom scans a row, however wide it is.
struct Table {
  Segments rows;  // the legal pairs of each state
  double* values;
  Int* visits;
  Leader* leaders;
  Int n_states;
  Int n_pairs;  // the length of `visits`
  Int n_cells;  // and of `values`, which is less where pairs share cells
};

TABRL_INLINE Table table_of(const Table& tables, Int run) {
  return {tables.rows,
          tables.values + run * tables.n_cells,
          tables.visits + run * tables.n_pairs,
          tables.leaders + run * tables.n_states,
          tables.n_states,
          tables.n_pairs,
          tables.n_cells};
}

TABRL_INLINE bool is_masked(const Table&) { return false; }
TABRL_INLINE bool is_legal(const Table&, Int) { return true; }
TABRL_INLINE Int visits_to(const Table& table, Int pair) { return table.visits[pair]; }
TABRL_INLINE Int count_visit(const Table& table, Int pair) { return table.visits[pair]++; }

TABRL_INLINE void prefetch_row(const Table& table, Int state, bool whole) {
  prefetch(table.leaders + state);
  prefetch(table.leaders + state + 1);  // a leader may span two lines
  if (!table.rows.width) prefetch(table.rows.first + state);
  if (whole) prefetch(table.values + state * table.rows.width);
}

// Four at once, so that long rows do not wait on each comparison.
template <class Value>
TABRL_INLINE double greatest(const Value* values, Int count) {
  Value a = values[0], b = a, c = a, d = a;
  Int k = 0;
  for (; k + 4 <= count; k += 4) {
    a = larger(a, values[k]), b = larger(b, values[k + 1]), c = larger(c, values[k + 2]), d = larger(d, values[k + 3]);
  }
  for (; k < count; ++k) a = larger(a, values[k]);
  return larger(larger(a, b), larger(c, d));
}

TABRL_INLINE Leader find_leader(const double* row, Int count) {
  double value = row[0], rest = -INF;
  for (Int k = 1; k < count; ++k) {
    rest = larger(rest, smaller(value, row[k]));
    value = larger(value, row[k]);
  }
  std::int32_t best = 0, ties = 0;
  for (Int k = count - 1; k >= 0; --k) {
    const bool top = row[k] >= value;
    best = top ? std::int32_t(k) : best;
    ties += top;
  }
  return {value, rest, best, ties};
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

TABRL_INLINE void rewrite(double* row, Int count, Leader& leader, Int position, double value) {
  const double old = row[position];
  row[position] = value;
  if (position == leader.best) {
    if (value > leader.rest) {
      leader.value = value;
      if (leader.ties != 1) leader.ties = 1;  // a store to half a word would stall the next load of it
      return;
    }
  } else if (larger(old, value) < leader.value) {
    leader.rest = larger(leader.rest, value);
    return;
  }
  if (value != old) leader = find_leader(row, count);
}

TABRL_INLINE void write(const Table& table, Int state, Int pair, double value) {
  const auto [begin, count] = span(table.rows, state);
  rewrite(table.values + begin, count, table.leaders[state], pair - begin, value);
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
