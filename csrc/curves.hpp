// Learning curves of bounded size. A bin is a few sums side by side.
#pragma once

#include "platform.hpp"

namespace tabrl {

constexpr Int MAX_BINS = 1024;

struct Curves {
  double* bins;  // the returns, and the episodes
  Int n_bins;    // for each run; 0 keeps no curve
  Int clock;     // STEP or EPISODE
};

// Bins are 2^shift wide. Merges them in pairs until one holds `position`, and returns the shift.
TABRL_INLINE Int widen_bins(double* bins, Int sums, Int shift, Int position) {
  for (; (position >> shift) >= MAX_BINS; ++shift) {
    for (Int bin = 0; bin < MAX_BINS; ++bin) {
      for (Int k = 0; k < sums; ++k) {
        bins[bin * sums + k] = bin < MAX_BINS / 2 ? bins[2 * bin * sums + k] + bins[(2 * bin + 1) * sums + k] : 0.0;
      }
    }
  }
  return shift;
}

}  // namespace tabrl
