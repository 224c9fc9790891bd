// Learning curves of bounded size.
#pragma once

#include "platform.hpp"

namespace tabrl {

constexpr Int MAX_BINS = 1024;

struct Bin {
  double total;
  Int count;
};

struct Curves {
  Bin* bins;
  Int n_bins;  // for each run; 0 keeps no curve
  Int clock;   // STEP or EPISODE
};

// Bins are 2^shift wide. Returns the shift, which grows when `position` lies beyond the last bin.
TABRL_INLINE Int add_to_curve(Bin* bins, Int shift, Int position, double value) {
  for (; (position >> shift) >= MAX_BINS; ++shift) {
    for (Int k = 0; k < MAX_BINS / 2; ++k) {
      bins[k] = {bins[2 * k].total + bins[2 * k + 1].total, bins[2 * k].count + bins[2 * k + 1].count};
    }
    for (Int k = MAX_BINS / 2; k < MAX_BINS; ++k) bins[k] = {0.0, 0};
  }
  bins[position >> shift].total += value;
  bins[position >> shift].count += 1;
  return shift;
}

}  // namespace tabrl
