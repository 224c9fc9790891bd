// Whole rounds of policy iteration, for small models, where calls from Python would cost more, and for narrow ones.
#pragma once

#include <algorithm>

#include "bellman.hpp"
#include "ridge.hpp"

namespace tabrl {

struct Search {
  double* values;  // the guess
  double* fresh;   // its backup
  Int* choice;
  Int ends;         // whether anything terminates; if not, a constant added to every value changes nothing
  Int round_trips;  // of sweeps, for each policy
  double* band;     // room for a policy's equations, each with the terms within `reach` of its own state
  Int reach;
  Int exact_from;  // the round from which they are solved, in place of sweeps
};

TABRL_INLINE double pair_value(const Backups& model, Int pair, const double* values) {
  if (pair < 0) return 0.0;
  const auto [at, terms] = span(model.outcomes, pair);
  return model.reward[pair] + model.gamma * expectation(model.successor + at, model.probability + at, terms, values);
}

// In place, there and back, values travel far in one sweep. But a constant error would not stay constant.
TABRL_INLINE void sweep_policy(const Backups& model, const Search& search) {
  double* between = search.ends ? search.fresh : search.values;
  for (Int k = 0; k < search.round_trips; ++k) {
    for (Int state = model.end - 1; state >= 0; --state) {
      between[state] = pair_value(model, search.choice[state], search.fresh);
    }
    for (Int state = 0; state < model.end; ++state)
      search.fresh[state] = pair_value(model, search.choice[state], between);
  }
}

// Gaussian elimination, which needs no pivots since a discount makes I - gamma P diagonally dominant.
// It solves for the correction to the guess, so that each round also refines the last.
TABRL_INLINE void solve_policy(const Backups& model, const Search& search) {
  const Int n = model.end, reach = search.reach;
  const auto row_at = [&](Int state) { return search.band + (2 * state + 1) * reach; };  // indexed by state
  double* change = search.fresh;
  std::fill_n(search.band, n * (2 * reach + 1), 0.0);
  for (Int state = 0; state < n; ++state) {
    const auto [at, terms] = search.choice[state] < 0 ? Span{0, 0} : span(model.outcomes, search.choice[state]);
    for (Int k = at; k < at + terms; ++k) {
      if (model.successor[k] < n) row_at(state)[model.successor[k]] -= model.gamma * model.probability[k];
    }
    row_at(state)[state] += 1.0;
    change[state] -= search.values[state];
  }
  for (Int state = 0; state < n; ++state) {
    double* pivot = row_at(state);
    const Int beyond = std::min(state + reach + 1, n);
    Int last = beyond - 1;
    while (last > state && pivot[last] == 0.0) --last;
    pivot[state] = 1.0 / pivot[state];
    for (Int later = state + 1; later < beyond; ++later) {
      double* row = row_at(later);
      if (row[state] == 0.0) continue;
      const double factor = row[state] * pivot[state];
      for (Int k = state + 1; k <= last; ++k) row[k] -= factor * pivot[k];
      change[later] -= factor * change[state];
    }
  }
  for (Int state = n - 1; state >= 0; --state) {
    const double known = dot(row_at(state) + state + 1, change + state + 1, std::min(reach, n - state - 1));
    change[state] = (change[state] - known) * row_at(state)[state];
  }
  for (Int state = 0; state < n; ++state) search.fresh[state] += search.values[state];
}

// Improves the guess until its backup changes it by at most `target` or `noise` times its size, or for `rounds`.
// Returns the rounds taken, and the changes of that last backup.
inline std::tuple<Int, Changes> improve_policies(Backups model, Search search, double target, double noise,
                                                 Int rounds) {
  for (Int round = 0;; ++round) {
    const Changes changes = sweep(model, search.values, search.values, search.fresh, search.choice, 0, model.end);
    const auto [low, high, size] = changes;
    const double residual = search.ends ? larger(high, -low) : (high - low) / 2;
    if (round == rounds || !(residual > larger(target, noise * size))) return {round, changes};
    if (round < search.exact_from) {
      sweep_policy(model, search);
    } else {
      solve_policy(model, search);
    }
    const double centre = search.ends ? 0.0 : search.fresh[0];
    for (Int state = 0; state < model.end; ++state) search.values[state] = search.fresh[state] - centre;
  }
}

}  // namespace tabrl
