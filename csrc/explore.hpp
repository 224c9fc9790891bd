// Choosing among a state's legal actions, and the value expected of that choice.
#pragma once

#include "schedules.hpp"
#include "tables.hpp"

namespace tabrl {

enum Exploration : Int { EPSILON_GREEDY, BOLTZMANN };

struct Explorer {
  Int kind;
  Schedule rate;  // epsilon, or the temperature
};

TABRL_INLINE double rate_in(const Explorer& explorer, double clocked, const Int* visits, Int count) {
  if (explorer.rate.clock != VISIT) return clocked;
  Int total = 0;
  for (Int k = 0; k < count; ++k) total += visits[k];
  return after_visits(explorer.rate, total);
}

// Relative to the best value, so that nothing overflows and a temperature of 0 is greedy.
TABRL_INLINE double softmax_weights(const double* row, Int count, double best, double temperature, double* weights) {
  const double coldness = 1.0 / larger(temperature, 1e-300);
  double total = 0.0;
  for (Int k = 0; k < count; ++k) {
    weights[k] = std::exp(larger((row[k] - best) * coldness, -500.0));
    total += weights[k];
  }
  return total;
}

TABRL_INLINE Int pick_weighted(const double* weights, Int count, double total, Bits bits) {
  const double point = (uniform(bits) + 0x1p-33) * total;
  Int position = 0;
  double passed = 0.0;
  for (Int k = 0; k < count - 1; ++k) {
    passed += weights[k];
    position += passed <= point;
  }
  return position;
}

// Returns the chosen pair. `weights` is room for one row.
TABRL_INLINE Int choose(const Explorer& explorer, double clocked, const Table& table, Int state, Bits bits,
                        double* weights) {
  const auto [begin, count] = span(table.rows, state);
  const double* row = table.values + begin;
  const Leader& leader = table.leaders[state];
  const double rate = rate_in(explorer, clocked, table.visits + begin, count);
  if (explorer.kind == BOLTZMANN) {
    const double total = softmax_weights(row, count, leader.value, rate, weights);
    return begin + pick_weighted(weights, count, total, bits);
  }
  return begin + (uniform(bits) < rate ? below(bits, count) : break_tie(row, count, leader, bits));
}

TABRL_INLINE double expected_value(const Explorer& explorer, double clocked, const Table& table, Int state,
                                   double* weights) {
  const auto [begin, count] = span(table.rows, state);
  const double* row = table.values + begin;
  const double best = table.leaders[state].value;
  const double rate = rate_in(explorer, clocked, table.visits + begin, count);
  double sum = 0.0;
  if (explorer.kind == BOLTZMANN) {
    const double total = softmax_weights(row, count, best, rate, weights);
    for (Int k = 0; k < count; ++k) sum += weights[k] * row[k];
    return sum / total;
  }
  for (Int k = 0; k < count; ++k) sum += row[k];
  return (1.0 - rate) * best + rate / double(count) * sum;
}

}  // namespace tabrl
