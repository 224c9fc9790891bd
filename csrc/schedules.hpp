// Rates that change as a run goes on.
#pragma once

#include <cmath>

#include "platform.hpp"

namespace tabrl {

enum Shape : Int { LINEAR, EXPONENTIAL };
enum Clock : Int { NEVER, STEP, EPISODE, VISIT };

struct Schedule {
  Int clock;
  Int shape;
  double start;
  double end;    // or the floor
  double scale;  // the length of a line, the rate of a decay, or the scale of visits
  double power;
};

// The rate after `count` ticks of its clock, given the rate one tick before.
TABRL_INLINE double tick(const Schedule& schedule, double rate, Int count) {
  if (schedule.shape == EXPONENTIAL) return larger(rate * schedule.scale, schedule.end);
  const double share = smaller(double(count) / schedule.scale, 1.0);
  return (1.0 - share) * schedule.start + share * schedule.end;
}

TABRL_INLINE double after_visits(const Schedule& schedule, Int visits) {
  const double ratio = schedule.scale / (schedule.scale + double(visits));
  if (schedule.power == 1.0) return schedule.start * ratio;
  if (schedule.power == 0.5) return schedule.start * std::sqrt(ratio);
  if (schedule.power == 0.75) return schedule.start * std::sqrt(ratio * std::sqrt(ratio));
  return schedule.start * std::pow(ratio, schedule.power);
}

}  // namespace tabrl
