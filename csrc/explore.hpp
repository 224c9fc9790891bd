// Choosing among a state's legal actions, and the value expected of that choice.
#pragma once

#include "schedules.hpp"
#include "tables.hpp"

namespace tabrl {

// FOLLOW is PROPORTIONAL over a given policy's chances, in place of the values.
enum Exploration : Int { EPSILON_GREEDY, BOLTZMANN, PROPORTIONAL, FOLLOW };

struct Explorer {
  Int kind;
  Schedule rate;  // epsilon, or the temperature
};

// What there is to choose from in one state.
struct Row {
  const double* values;
  Int begin, length;  // its pairs
  Leader leader;
  double rate;
};

// Returns the sum of the weights, which is never 0.
TABRL_INLINE double weigh(Int kind, const Row& row, double* weights) {
  double total = 0.0;
  if (kind == BOLTZMANN) {
    // Relative to the best value, so that nothing overflows and a temperature of 0 is greedy.
    const double coldness = 1.0 / larger(row.rate, 1e-300);
    for (Int k = 0; k < row.length; ++k) {
      weights[k] = std::exp(larger((row.values[k] - row.leader.value) * coldness, -500.0));
      total += weights[k];
    }
  } else {
    for (Int k = 0; k < row.length; ++k) {
      weights[k] = larger(row.values[k], 1e-200);  // strengths that have all died away are equal
      total += weights[k];
    }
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

// Returns a position in the row. `weights` is room for one row.
TABRL_INLINE Int choose(Int kind, const Row& row, Bits bits, double* weights) {
  if (kind != EPSILON_GREEDY) return pick_weighted(weights, row.length, weigh(kind, row, weights), bits);
  return uniform(bits) < row.rate ? below(bits, row.length) : break_tie(row.values, row.length, row.leader, bits);
}

TABRL_INLINE double chance_of(Int kind, const Row& row, Int position, double* weights) {
  if (kind != EPSILON_GREEDY) {
    const double total = weigh(kind, row, weights);
    return weights[position] / total;
  }
  const double greedy = row.values[position] >= row.leader.value ? (1.0 - row.rate) / double(row.leader.ties) : 0.0;
  return greedy + row.rate / double(row.length);
}

TABRL_INLINE double expected_value(Int kind, const Row& row, double* weights) {
  double sum = 0.0;
  if (kind != EPSILON_GREEDY) {
    const double total = weigh(kind, row, weights);
    for (Int k = 0; k < row.length; ++k) sum += weights[k] * row.values[k];
    return sum / total;
  }
  for (Int k = 0; k < row.length; ++k) sum += row.values[k];
  return (1.0 - row.rate) * row.leader.value + row.rate / double(row.length) * sum;
}

}  // namespace tabrl
