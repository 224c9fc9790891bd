// Walks against the direction of a model's transitions, among the pairs that are allowed.
#pragma once

#include "segments.hpp"

namespace tabrl {

struct Arrivals {
  const Int* first;           // for each state, and for termination
  const Int* pair;            // that can lead there
  const std::int32_t* state;  // of each pair
};

// Breadth first from the states in `queue`, whose distances are set; the others' are -1. Each state
// reached gets its distance and a pair that can bring it nearer. Returns the length of the queue.
inline Int attract(Arrivals arrivals, const bool* allowed, Int* distance, Int* via, Int* queue, Int tail) {
  for (Int head = 0; head < tail; ++head) {
    if (head + 16 < tail) prefetch(arrivals.first + queue[head + 16]);
    if (head + 8 < tail) {
      prefetch(arrivals.pair + arrivals.first[queue[head + 8]]);
      prefetch(arrivals.pair + arrivals.first[queue[head + 8] + 1]);
    }
    const Int target = queue[head];
    for (Int k = arrivals.first[target]; k < arrivals.first[target + 1]; ++k) {
      const Int pair = arrivals.pair[k], state = arrivals.state[pair];
      if (distance[state] < 0 && allowed[pair]) {
        distance[state] = distance[target] + 1;
        via[state] = pair;
        queue[tail++] = state;
      }
    }
  }
  return tail;
}

// Disallows every pair that can lead into a state in `queue` from another, and queues each state whose
// count of pairs `left` falls to 0.
inline void prune(Arrivals arrivals, bool* allowed, Int* left, Int* queue, Int tail) {
  for (Int head = 0; head < tail; ++head) {
    const Int target = queue[head];
    for (Int k = arrivals.first[target]; k < arrivals.first[target + 1]; ++k) {
      const Int pair = arrivals.pair[k], state = arrivals.state[pair];
      if (allowed[pair] && state != target) {
        allowed[pair] = false;
        if (--left[state] == 0) queue[tail++] = state;
      }
    }
  }
}

}  // namespace tabrl
