// Ridge regression, one observation at a time, by Gentleman's rotations (1973).
//
// The Gram matrix is held as L D L', which stays accurate where updating its inverse would not. With n
// features, a model is n + 2 rows of n: L below D's diagonal; then z, where L' weights = z; then 1 / D.
#pragma once

#include "platform.hpp"

namespace tabrl {

// Two sums at once, so that neither waits on each addition.
TABRL_INLINE double dot(const double* a, const double* b, Int count) {
  double even = 0.0, odd = 0.0;
  for (Int k = 0; k + 1 < count; k += 2) even += a[k] * b[k], odd += a[k + 1] * b[k + 1];
  if (count & 1) even += a[count - 1] * b[count - 1];
  return even + odd;
}

// Four models at once, which share the cost of the loops. `room` holds 4 (n + 2) numbers, and the last
// eight become each model's -x' weights, and then each one's x' inv(Gram) x.
TABRL_INLINE void predict(const double* a, const double* b, const double* c, const double* d, Int n, const double* x,
                          double* room) {
  double va = 0.0, vb = 0.0, vc = 0.0, vd = 0.0;
  for (Int j = 0; j <= n; ++j) {
    double ya = j < n ? x[j] : 0.0, yb = ya, yc = ya, yd = ya;
    for (Int i = 0; i < j; ++i) {
      const Int at = j * n + i;
      ya -= a[at] * room[4 * i], yb -= b[at] * room[4 * i + 1], yc -= c[at] * room[4 * i + 2],
          yd -= d[at] * room[4 * i + 3];
    }
    room[4 * j] = ya, room[4 * j + 1] = yb, room[4 * j + 2] = yc, room[4 * j + 3] = yd;
    if (j == n) break;
    const Int at = (n + 1) * n + j;
    va += ya * ya * a[at], vb += yb * yb * b[at], vc += yc * yc * c[at], vd += yd * yd * d[at];
  }
  room[4 * n + 4] = va, room[4 * n + 5] = vb, room[4 * n + 6] = vc, room[4 * n + 7] = vd;
}

// `room` holds n + 1 numbers.
TABRL_INLINE void observe(double* model, Int n, const double* x, double target, double* room) {
  for (Int j = 0; j < n; ++j) room[j] = x[j];
  room[n] = target;
  double weight = 1.0;
  for (Int i = 0; i < n; ++i) {
    const double lead = room[i], before = model[i * n + i], after = before + weight * lead * lead;
    const double inverse = 1.0 / after, kept = before * inverse, taken = weight * lead * inverse;
    model[i * n + i] = after;
    model[(n + 1) * n + i] = inverse;
    weight *= kept;
    for (Int j = i + 1; j <= n; ++j) {
      const double old = model[j * n + i];
      model[j * n + i] = kept * old + taken * room[j];
      room[j] -= lead * old;
    }
  }
}

}  // namespace tabrl
