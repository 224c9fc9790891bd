// Random streams: Doty-Humphrey's SFC64, the generator that NumPy offers under that name.
#pragma once

#include <bit>

#include "platform.hpp"

namespace tabrl {

struct Random {
  Bits a, b, c, counter;
};

TABRL_INLINE Bits draw(Random& random) {
  const Bits bits = random.a + random.b + random.counter++;
  random.a = random.b ^ (random.b >> 11);
  random.b = random.c + (random.c << 3);
  random.c = std::rotl(random.c, 24) + bits;
  return bits;
}

// The counter keeps streams with different keys apart for 2^64 draws; the discarded draws unrelate them.
TABRL_INLINE void seed_stream(Random& random, Bits seed, Int run, Int actor) {
  random = {seed, Bits(run), Bits(actor), 1};
  for (int i = 0; i < 24; ++i) draw(random);
}

// One draw serves a whole step: its high half tests epsilon, its low half picks the outcome, and a
// multiplicative hash of both, equidistributed against either, picks among actions.
TABRL_INLINE double uniform(Bits bits) { return double(Int(bits >> 32)) * 0x1p-32; }
TABRL_INLINE Bits low_half(Bits bits) { return bits & 0xFFFFFFFF; }
TABRL_INLINE Int below(Bits bits, Int count) { return Int((((bits * 0x9E3779B97F4A7C15) >> 32) * Bits(count)) >> 32); }

}  // namespace tabrl
