// Reading and writing the values of one state, in any store.
#pragma once

#include <type_traits>

#include "linear.hpp"

namespace tabrl {

template <class Store>
constexpr bool HAS_LEADERS = std::is_same_v<std::remove_cvref_t<Store>, Table>;

// Features always come with extras, and with one actor.
template <class Store>
constexpr bool IS_LINEAR = std::is_same_v<std::remove_cvref_t<Store>, Linear>;

TABRL_INLINE bool is_ranked(const Extras* extras) { return !extras || extras->cells.layout == RANKED; }

// The state's first pair, and how many are legal. `pair_at` then gives each of those.
TABRL_INLINE Span legal_pairs(const auto& work, Int state) {
  const auto [begin, count] = span(work.table.rows, state);
  if (!is_masked(work.table)) return {begin, count};
  Int legal = 0;
  for (Int k = 0; k < count; ++k) {
    work.offsets[legal] = k;
    legal += is_legal(work.table, begin + k);
  }
  return {begin, legal};
}

TABRL_INLINE Int pair_at(const auto& work, Int begin, Int position) {
  return begin + (is_masked(work.table) ? work.offsets[position] : position);
}

TABRL_INLINE double rate_at(const auto& work, const Tally& tally, Int state) {
  if (work.rule.explorer.rate.clock != VISIT) return tally.exploration;
  const auto [begin, count] = span(work.table.rows, state);
  Int total = 0;
  for (Int pair = begin; pair < begin + count; ++pair) total += visits_to(work.table, pair);
  return after_visits(work.rule.explorer.rate, total);
}

// Whether a row is long enough for several simple passes to beat one that waits on each value, and lies in one piece.
TABRL_INLINE bool is_wide(const auto& table, const Extras* extras, Int count) {
  return count >= 16 && !IS_LINEAR<decltype(table)> && !is_masked(table) && !(extras && extras->cells.layout == TIED);
}

TABRL_APART Leader scan_wide(const auto* row, Int count, double* gathered) {
  Leader leader{greatest(row, count), INF, 0, 0};
  TABRL_UNROLL
  for (Int k = 0; k < count; ++k) {
    if ((gathered[k] = row[k]) >= leader.value) [[unlikely]]
      leader.best = leader.ties++ ? leader.best : std::int32_t(k);
  }
  return leader;
}

TABRL_INLINE Row scan_row(const auto& work, const Extras* extras, const Tally& tally, Int state) {
  const auto& table = work.table;
  const auto [begin, count] = legal_pairs(work, state);
  const double rate = rate_at(work, tally, state);
  if (extras && work.rule.explorer.kind == FOLLOW) return {extras->cells.chances + begin, begin, count, Leader{}, rate};
  if (is_wide(table, extras, count)) {
    return {work.gathered, begin, count, scan_wide(table.values + begin, count, work.gathered), rate};
  }
  sum_columns(table, state, work.weights);
  Leader leader{-INF, INF, 0, 0};  // in one pass, since the end of each loop over a ragged row is mispredicted
  for (Int k = 0; k < count; ++k) {
    const double value = work.gathered[k] = scanned(table, extras, state, pair_at(work, begin, k), work.weights);
    const std::int32_t held = -std::int32_t(value <= leader.value);
    leader.best = (leader.best & held) | (std::int32_t(k) & ~held);
    leader.ties = (leader.ties & held) + (value >= leader.value);
    leader.value = larger(value, leader.value);
  }
  return {work.gathered, begin, count, leader, rate};
}

TABRL_INLINE double scan_best(const auto& work, const Extras* extras, Int state) {
  const auto& table = work.table;
  const auto [begin, count] = legal_pairs(work, state);
  if (is_wide(table, extras, count)) return greatest(table.values + begin, count);
  sum_columns(table, state, work.weights);
  double best = scanned(table, extras, state, pair_at(work, begin, 0), work.weights);
  for (Int k = 1; k < count; ++k)
    best = larger(best, scanned(table, extras, state, pair_at(work, begin, k), work.weights));
  return best;
}

TABRL_INLINE Row row_of(const auto& work, const Extras* extras, const Tally& tally, Int state) {
  if constexpr (HAS_LEADERS<decltype(work.table)>) {
    if (is_ranked(extras)) {
      const auto [begin, count] = span(work.table.rows, state);
      return {work.table.values + begin, begin, count, work.table.leaders[state], rate_at(work, tally, state)};
    }
  }
  return scan_row(work, extras, tally, state);
}

TABRL_INLINE double best_in(const auto& work, const Extras* extras, Int state) {
  if constexpr (HAS_LEADERS<decltype(work.table)>) {
    if (is_ranked(extras)) return work.table.leaders[state].value;
  }
  return scan_best(work, extras, state);
}

// Returns the value as it is stored.
TABRL_INLINE double put(const auto& table, const Extras* extras, const Tally& tally, Int state, Int cell,
                        double value) {
  if constexpr (HAS_LEADERS<decltype(table)>) {
    if (is_ranked(extras)) {
      write(table, state, cell, value);
      return value;
    }
  }
  return assign(table.values, cell, value, tally.steps);
}

}  // namespace tabrl
