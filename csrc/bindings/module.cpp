// tabrl._core: the kernels, under the names and signatures of tabrl.backends.numba.
#include "arguments.hpp"
#include "bandit.hpp"
#include "batches.hpp"
#include "graph.hpp"
#include "policies.hpp"
#include "turns.hpp"

#define KERNEL(name) bindings::define(module, #name, name)
#define BINDER(name) bindings::define_binder(module, "bind_" #name, name)

PYBIND11_MODULE(_core, module) {
  using namespace tabrl;
  PYBIND11_NUMPY_DTYPE(Random, a, b, c, counter);
  PYBIND11_NUMPY_DTYPE(Outcome, reward, next_state, cut);
  PYBIND11_NUMPY_DTYPE(Leader, value, rest, best, ties);
  PYBIND11_NUMPY_DTYPE(Mind, random, steps, alpha, exploration, baseline, leader, ranked, bonus, slope, chance);
  PYBIND11_NUMPY_DTYPE(Ledger, random, steps, step_limit, shift, regret);
  PYBIND11_NUMPY_DTYPE(Lane, random, bits, state, pair, next_state, reward, age, total, actor, held, fading);
  PYBIND11_NUMPY_DTYPE(Tally, steps, episodes, step_limit, episode_limit, alpha, exploration, gain, norm, reach, spread,
                       shift, diverged, full);
  PYBIND11_NUMPY_DTYPE(Scene, random, reward, status, asked, untried, address, fresh_address);
  PYBIND11_NUMPY_DTYPE(Trace, cell, trace, weight);
  PYBIND11_NUMPY_DTYPE(Transition, state, next_state, pair, reward);
  PYBIND11_NUMPY_DTYPE(Entry, pair, episode, reward, td_error);

  KERNEL(build_outcomes);
  KERNEL(rank_rows);
  KERNEL(seed_table);
  KERNEL(choose_greedy);
  KERNEL(update_cells);
  KERNEL(index_keys);
  KERNEL(find_rows);
  KERNEL(encode_states);
  KERNEL(start_td);
  KERNEL(advance_td);
  KERNEL(sweep);
  KERNEL(copy_pairs);
  KERNEL(renumber);
  KERNEL(improve_policies);
  KERNEL(attract);
  KERNEL(prune);
  KERNEL(start_bandits);
  KERNEL(advance_bandits);
  KERNEL(choose_arms);
  KERNEL(credit_arms);
  BINDER(take_turn);
  BINDER(choose_arms);
  BINDER(credit_arms);
}
