// Learning from transitions that are handed in one at a time, by a live environment or the user's own loop.
#pragma once

#include "loops.hpp"

namespace tabrl {

// OBSERVE learns from (state, action, reward, sight); ACT chooses in `sight`; FRESH first abandons any episode.
// OFFERED says that `legal` holds the flags of `sight`.
enum Wish : Int { OBSERVE = 1, ACT = 2, FRESH = 4, OFFERED = 8 };
constexpr Int DIVERGED = -4;

// Python writes a message in one call: these words, then `sight`, the action and the state. ACT leaves its own
// action and state there, so a loop that takes them need not write them back.
enum Word : Int { WISH, REWARD, TERMINATED, TRUNCATED, SIGHT };

struct Turn {
  Int* message;
  Int* legal;
  Int* last;  // the sight last observed, and then 1 more than the action that SARSA has chosen there
  Int size;
  Int run;
};

TABRL_INLINE void prefetch_move(const Turn&, const Lane&) {}

TABRL_INLINE bool same_state(const Int* one, const Int* other, Int size) {
  Int differences = 0;
  for (Int k = 0; k < size; ++k) differences |= one[k] ^ other[k];
  return !differences;
}

TABRL_INLINE void mark_offered(const auto& table, Int state, const Turn& turn) {
  if (!table.masked) return;
  for (Int k = 0; k < table.rows.width && !(turn.message[WISH] & OFFERED); ++k) turn.legal[k] = 1;
  mark_legal(table, state, turn.legal);
}

// An episode that breaks off is treated as one cut by a time limit, but is not counted.
TABRL_INLINE void abandon(const auto& work, const Extras* extras, Tally& tally, Lane& lane, const Turn& turn) {
  if (extras && lane.held) {
    const Int state = locate(work.table, address_of(work.table, turn.last), turn.last, lane.age);
    cut(work, *extras, tally, lane, tally.alpha, expected_in(work, extras, tally, state));
  }
  begin_episode(lane);
  turn.last[turn.size] = 0;
}

TABRL_INLINE Int observe(const auto& work, const Extras* extras, Tally& tally, Lane& lane, const Turn& turn) {
  const auto& table = work.table;
  const Int *message = turn.message, *sight = message + SIGHT, *from = sight + turn.size + 1;
  const Int action = sight[turn.size], width = table.rows.width;
  const double reward = std::bit_cast<double>(message[REWARD]);
  const Int address = address_of(table, from), next_address = message[TERMINATED] ? 0 : address_of(table, sight);
  if (action < 0 || action >= width || !std::isfinite(reward) || address < 0 || next_address < 0) return OUTSIDE;
  if (lane.age && !same_state(from, turn.last, turn.size)) abandon(work, extras, tally, lane, turn);
  const Int state = locate(table, address, from, lane.age);
  const Int next_state = message[TERMINATED] ? -1 : locate(table, next_address, sight, lane.age + 1);
  if (std::min(state, next_state) < -1) return std::min(state, next_state);

  lane.state = state, lane.pair = state * width + action, lane.reward = reward, lane.next_state = next_state;
  table.visits[lane.pair] &= MOST_VISITS;
  if (extras && lane.held && work.rule.target == BEST) {
    cut_if_exploring(work, extras, tally, lane, tally.alpha,
                     {value_at(table, extras, state, lane.pair), best_in(work, extras, state)});
  }
  if (next_state >= 0 && ((message[WISH] & OFFERED) || !remembers(table))) mark_offered(table, next_state, turn);
  const bool over = learn(work, extras, tally, lane, message[TRUNCATED] ? lane.age + 1 : 0);
  if (over) begin_episode(lane);
  for (Int k = 0; k < turn.size; ++k) turn.last[k] = sight[k];
  turn.last[turn.size] = !over && work.rule.target == SAMPLED ? lane.pair - next_state * width + 1 : 0;
  return 0;
}

TABRL_INLINE Int decide(const auto& work, const Extras* extras, Tally& tally, Lane& lane, const Turn& turn) {
  const auto& table = work.table;
  Int* sight = turn.message + SIGHT;
  const Int address = address_of(table, sight), width = table.rows.width;
  const bool follows_on = same_state(sight, turn.last, turn.size);
  const Int state = address < 0 ? address : locate(table, address, sight, lane.age + (follows_on || !lane.age ? 0 : 2));
  if (state < 0) return state;
  mark_offered(table, state, turn);
  Int action = turn.last[turn.size] - 1;
  if (action >= 0 && follows_on && is_legal(table, state * width + action)) {
    turn.last[turn.size] = 0;
  } else {
    act(work, extras, tally, lane, state);
    action = lane.pair - state * width;
  }
  sight[turn.size] = action;
  for (Int k = 0; k < turn.size; ++k) sight[turn.size + 1 + k] = sight[k];
  return action;
}

TABRL_INLINE Int serve(const auto& work, const Extras* extras, Tally& tally, Lane& lane, const Turn& turn) {
  const Int wish = turn.message[WISH];
  if (tally.full) return NO_ROOM;
  if (wish & FRESH) abandon(work, extras, tally, lane, turn);
  const Int status = (wish & OBSERVE) && !tally.diverged ? observe(work, extras, tally, lane, turn) : 0;
  if (tally.diverged) return DIVERGED;
  return status == 0 && (wish & ACT) ? decide(work, extras, tally, lane, turn) : status;
}

// Returns the action, or 0 if none was asked for; or OUTSIDE, NO_ROOM or DIVERGED. The first two learn nothing.
inline Int take_turn(const Rule& rule, const Store& store, const Runs& runs, const std::optional<Extras>& extras,
                     const Turn& turn) {
  return std::visit(
      [&]<class Tables>(const Tables& tables) -> Int {
        if constexpr (!HAS_LEADERS<Tables>) {
          const auto work = work_of(turn, rule, tables, runs, turn.run);
          if constexpr (!IS_LINEAR<Tables>) {
            if (!extras) return serve(work, nullptr, runs.tallies[turn.run], runs.lanes[turn.run], turn);
          }
          const Extras own = extras_of(*extras, rule, tables.n_cells, 1, turn.run);
          return serve(work, &own, runs.tallies[turn.run], runs.lanes[turn.run], turn);
        }
        return OUTSIDE;
      },
      store);
}

}  // namespace tabrl
