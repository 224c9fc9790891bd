// Sweeps of the Bellman operator, and copies of a model cut down or reordered to sweep faster.
#pragma once

#include <tuple>

#include "segments.hpp"

namespace tabrl {

// A model as planning sees it. Values have one more entry than there are states: 0, for termination.
struct Backups {
  Segments rows;      // the pairs of each state
  Segments outcomes;  // of each pair
  std::int32_t* successor;
  double* probability;
  double* reward;  // the mean for each pair
  double gamma;
  Int end;
};

// The least and greatest change that a sweep made, and the largest magnitude that it wrote.
using Changes = std::tuple<double, double, double>;

// Four sums at once, so that long rows do not wait on each addition.
TABRL_INLINE double expectation(const std::int32_t* successor, const double* probability, Int count,
                                const double* values) {
  const auto term = [&](Int k) { return probability[k] * values[successor[k]]; };
  if (count == 1) return term(0);
  if (count == 2) return term(0) + term(1);
  if (count == 3) return term(0) + term(1) + term(2);
  double a = term(0), b = term(1), c = term(2), d = term(3);
  Int k = 4;
  for (; k + 4 <= count; k += 4) a += term(k), b += term(k + 1), c += term(k + 2), d += term(k + 3);
  for (; k < count; ++k) a += term(k);
  return (a + b) + (c + d);
}

TABRL_INLINE Changes sweep_shaped(const Backups& model, Segments rows, Segments outcomes, const double* values,
                                  const double* old, double* fresh, Int* choice, Int first, Int last) {
  double low = INF, high = -INF, size = 0.0;
  for (Int state = first; state < last; ++state) {
    const auto [begin, count] = span(rows, state);
    double best = count ? -INF : 0.0;
    Int chosen = count ? begin : -1;
    for (Int pair = begin; pair < begin + count; ++pair) {
      const auto [at, terms] = span(outcomes, pair);
      if (terms >= 4) {  // the processor's own prefetching falls behind while it waits for scattered values
        prefetch(model.probability + at + 512);
        prefetch(model.successor + at + 512);
      }
      const double future = expectation(model.successor + at, model.probability + at, terms, values);
      const double q = model.reward[pair] + model.gamma * future;
      chosen = select(q > best, pair, chosen);
      best = larger(q, best);
    }
    const double change = best - old[state];
    low = smaller(change, low), high = larger(change, high), size = larger(std::fabs(best), size);
    fresh[state] = best;
    if (rows.width != 1) choice[state] = chosen;
  }
  return {low, high, size};
}

TABRL_INLINE Changes sweep_width(const Backups& model, Int width, const double* values, const double* old,
                                 double* fresh, Int* choice, Int first, Int last) {
  const Segments single{model.rows.first, 1}, outcomes{model.outcomes.first, width};
  if (model.rows.width == 1) return sweep_shaped(model, single, outcomes, values, old, fresh, choice, first, last);
  return sweep_shaped(model, model.rows, outcomes, values, old, fresh, choice, first, last);
}

// fresh(s) = max over a of reward + gamma * E values(s'). With one array for all three it is Gauss-Seidel.
// `choice` gets each state's first best pair, unless each has only one.
inline Changes sweep(Backups model, const double* values, const double* old, double* fresh, Int* choice, Int first,
                     Int last) {
  const Int width = model.outcomes.width;  // as a constant, it lets the compiler unroll a short sum
  if (width == 1) return sweep_width(model, 1, values, old, fresh, choice, first, last);
  if (width == 3) return sweep_width(model, 3, values, old, fresh, choice, first, last);
  if (width == 4) return sweep_width(model, 4, values, old, fresh, choice, first, last);
  if (width == 8) return sweep_width(model, 8, values, old, fresh, choice, first, last);
  return sweep_width(model, width, values, old, fresh, choice, first, last);
}

constexpr Int KEEP = -2;  // in place of a pair: leaves what the target holds

// Pair -1 terminates and pays nothing. Slots beyond a pair's own outcomes get no probability.
inline void copy_pairs(Backups source, const Int* pairs, Backups target, Int first, Int last) {
  for (Int index = first; index < last; ++index) {
    if (index + 32 < last && pairs[index + 32] >= 0) {
      const auto [ahead, terms] = span(source.outcomes, pairs[index + 32]);
      prefetch(source.successor + ahead);
      prefetch(source.probability + ahead);
      prefetch(source.probability + ahead + terms - 1);
      prefetch(source.reward + pairs[index + 32]);
    }
    const Int pair = pairs[index];
    if (pair == KEEP) continue;
    const auto [to, slots] = span(target.outcomes, index);
    const auto [from, count] = pair < 0 ? Span{0, 0} : span(source.outcomes, pair);
    for (Int k = 0; k < slots; ++k) {
      target.successor[to + k] = k < count ? source.successor[from + k] : std::int32_t(source.end);
      target.probability[to + k] = k < count ? source.probability[from + k] : 0.0;
    }
    if (pair < 0) target.probability[to] = 1.0;
    target.reward[index] = pair < 0 ? 0.0 : source.reward[pair];
  }
}

// Gives each successor its new position, and solves each pair's equation for its own state, so that
// staying put is no longer an outcome. The values of the model are the same.
inline void renumber(Backups model, const std::int32_t* position, Int first, Int last) {
  for (Int state = first; state < last; ++state) {
    const auto [begin, count] = span(model.rows, state);
    for (Int pair = begin; pair < begin + count; ++pair) {
      const auto [at, terms] = span(model.outcomes, pair);
      double stay = 0.0;
      for (Int k = at; k < at + terms; ++k) {
        model.successor[k] = position[model.successor[k]];
        if (model.successor[k] == state) stay += model.probability[k];
      }
      const double leave = 1.0 - model.gamma * stay;
      if (stay == 0.0 || leave < 1e-9) continue;
      model.reward[pair] /= leave;
      for (Int k = at; k < at + terms; ++k) {
        model.probability[k] = model.successor[k] == state ? 0.0 : model.probability[k] / leave;
      }
    }
  }
}

}  // namespace tabrl
