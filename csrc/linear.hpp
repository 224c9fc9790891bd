// Values that are sums of terms: a weight, times the amount of its feature.
// A table is the case in which each state has one term, of amount 1.
#pragma once

#include "extras.hpp"
#include "features.hpp"

namespace tabrl {

// A state is a position, where states are listed. Otherwise it is a slot that holds the terms of a recent one.
struct Linear {
  Segments rows;
  double* values;  // the weights, by feature and column
  std::uint32_t* visits;
  Int n_pairs;
  Int n_cells;
  Int masked;
  Space space;
  Int columns;                 // the actions, or 1 for prediction
  const std::int32_t* action;  // by pair, where rows differ
  Segments terms;              // of each state
  Int* features;
  double* amounts;
  Int n_terms;     // that each run has in its slots
  Int most_terms;  // of one state
  Int slot_mask;   // slots go round, unless Monte Carlo needs the whole episode
  Coder coder;
  std::int32_t* places;  // where in the list each weight's trace was last put
  Int normalised;        // whether a step is divided by the largest squared length of the features
  double largest_start;  // among the weights
};

TABRL_INLINE Linear table_of(Linear tables, Int run) {
  tables.values += run * tables.n_cells;
  tables.places += run * tables.n_cells;
  tables.visits += run * tables.n_pairs;
  tables.features += run * tables.n_terms;
  tables.amounts += run * tables.n_terms;
  return tables;
}

TABRL_INLINE Int address_of(const Linear& table, const Int* state) {
  if (table.coder.kind == LISTED) return address_in(table.space, state);
  return is_finite(table.coder, state) ? 0 : Int(OUTSIDE);
}

// `age` is the step of its episode at which the state comes.
TABRL_INLINE Int locate(const Linear& table, Int address, const Int* state, Int age) {
  if (table.coder.kind == LISTED || address < 0) return address;
  const Int slot = age & table.slot_mask, first = slot * table.coder.length;
  return encode(table.coder, state, table.features + first, table.amounts + first) ? slot : OUTSIDE;
}

TABRL_INLINE bool remembers(const auto&) { return true; }
TABRL_INLINE bool remembers(const Linear& table) { return table.coder.kind == LISTED; }

TABRL_INLINE Span terms_of(const auto&, Int state) { return {state, 1}; }
TABRL_INLINE Span terms_of(const Linear& table, Int state) { return span(table.terms, state); }

TABRL_INLINE Int most_terms(const auto&) { return 1; }
TABRL_INLINE Int most_terms(const Linear& table) { return table.most_terms; }

TABRL_INLINE Int feature_at(const auto&, Int term) { return term; }
TABRL_INLINE Int feature_at(const Linear& table, Int term) { return table.features[term]; }

TABRL_INLINE double amount_at(const auto&, Int) { return 1.0; }
TABRL_INLINE double amount_at(const Linear& table, Int term) { return table.amounts[term]; }

// What `cell_at` needs to know of a pair.
TABRL_INLINE Int column_of(const auto&, const Extras* extras, Int, Int pair) { return cell_of(extras, pair); }
TABRL_INLINE Int column_of(const Linear& table, const Extras*, Int state, Int pair) {
  if (table.columns == table.rows.width) return pair - state * table.columns;
  return table.columns == 1 ? 0 : table.action[pair];
}

TABRL_INLINE Int cell_at(const auto&, Int column, Int) { return column; }
TABRL_INLINE Int cell_at(const Linear& table, Int column, Int term) {
  return table.features[term] * table.columns + column;
}

TABRL_INLINE double value_at(const auto& table, const Extras* extras, Int, Int pair) {
  return table.values[cell_of(extras, pair)];
}

TABRL_INLINE double value_at(const Linear& table, const Extras* extras, Int state, Int pair) {
  const auto [begin, count] = terms_of(table, state);
  const Int column = column_of(table, extras, state, pair);
  double sum = 0.0;
  TABRL_UNROLL
  for (Int term = begin; term < begin + count; ++term) {
    sum += table.values[cell_at(table, column, term)] * table.amounts[term];
  }
  return sum;
}

// For a scan of one state's values. A table is read in place; weights are summed first, four columns at a time.
TABRL_INLINE void sum_columns(const auto&, Int, double*) {}
TABRL_INLINE void sum_columns(const Linear& table, Int state, double* sums) {
  const auto [begin, count] = terms_of(table, state);
  const Int last = table.columns - 1;
  for (Int a = 0; a <= last; a += 4) {
    const Int b = std::min(a + 1, last), c = std::min(a + 2, last), d = std::min(a + 3, last);
    double first = 0.0, second = 0.0, third = 0.0, fourth = 0.0;
    for (Int term = begin; term < begin + count; ++term) {
      const double *row = table.values + table.features[term] * table.columns, amount = table.amounts[term];
      first += row[a] * amount, second += row[b] * amount, third += row[c] * amount, fourth += row[d] * amount;
    }
    sums[a] = first, sums[b] = second, sums[c] = third, sums[d] = fourth;
  }
}

TABRL_INLINE double scanned(const auto& table, const Extras* extras, Int state, Int pair, const double*) {
  return value_at(table, extras, state, pair);
}

TABRL_INLINE double scanned(const Linear& table, const Extras* extras, Int state, Int pair, const double* sums) {
  return sums[column_of(table, extras, state, pair)];
}

// By how much a step in this state is scaled.
TABRL_INLINE double share_of(const auto&, Tally&, Int) { return 1.0; }
TABRL_INLINE double share_of(const Linear& table, Tally& tally, Int state) {
  const auto [begin, count] = terms_of(table, state);
  double norm = table.coder.kind == TILES ? double(count) : 0.0;
  for (Int term = begin; term < begin + count && table.coder.kind != TILES; ++term)
    norm += table.amounts[term] * table.amounts[term];
  tally.norm = larger(tally.norm, norm);
  return table.normalised && tally.norm > 0.0 ? 1.0 / tally.norm : 1.0;
}

constexpr double MARGIN = 100.0;

// Whether an estimate is far beyond any return that the rewards so far, and the first weights, could explain.
TABRL_INLINE bool runs_away(const auto&, const Rule&, Tally&, double, double) { return false; }
TABRL_INLINE bool runs_away(const Linear& table, const Rule& rule, Tally& tally, double reward, double value) {
  tally.reach = larger(tally.reach, std::fabs(reward));
  if (std::fabs(value) <= MARGIN * tally.reach) return false;
  const double horizon = smaller(1.0 / (1.0 - rule.gamma), double(tally.steps));
  const double start = table.largest_start * std::sqrt(larger(tally.norm, 1.0) * double(table.most_terms));
  return tally.norm > 0.0 && std::fabs(value) > MARGIN * (tally.reach * horizon + start);
}

// The place of a cell's trace in the list, or `held` if it has none.
TABRL_INLINE Int find_trace(const auto&, const Trace* traces, Int held, Int cell) {
  Int own = held;
  for (Int k = 0; k < held; ++k) own = traces[k].cell == cell ? k : own;
  return own;
}

TABRL_INLINE Int find_trace(const Linear& table, const Trace* traces, Int held, Int cell) {
  const Int place = table.places[cell];
  return place < held && traces[place].cell == cell ? place : held;
}

TABRL_INLINE void note_trace(const auto&, Int, Int) {}
TABRL_INLINE void note_trace(const Linear& table, Int cell, Int place) { table.places[cell] = std::int32_t(place); }

}  // namespace tabrl
