// Normal and gamma draws, by Marsaglia and Tsang's two methods of 2000.
#pragma once

#include "random.hpp"

namespace tabrl {

// The ziggurat's 256 layers of equal area: the widths, and the density at each.
struct Ziggurat {
  const double* width;
  const double* height;
};

TABRL_INLINE double open_uniform(Random& random) { return (double(Int(draw(random) >> 12)) + 0.5) * 0x1p-52; }

// The high half of the bits is the signed position in a layer, and the lowest 8 pick the layer.
TABRL_INLINE double across_layer(const Ziggurat& layers, Bits bits) {
  return (double(Int(bits) >> 32) + 0.5) * 0x1p-31 * layers.width[bits & 255];
}

// For the 1.5% of draws that land where a layer overhangs the one above.
inline double normal_edge(const Ziggurat& layers, Random& random, Bits bits) {
  while (true) {
    const Int layer = Int(bits & 255);
    const double x = across_layer(layers, bits);
    if (std::fabs(x) < layers.width[layer + 1]) return x;
    if (layer == 0) {
      while (true) {
        const double beyond = -std::log(open_uniform(random)) / layers.width[1];
        if (-2.0 * std::log(open_uniform(random)) > beyond * beyond) return std::copysign(layers.width[1] + beyond, x);
      }
    }
    const double low = layers.height[layer], high = layers.height[layer + 1];
    if (low + open_uniform(random) * (high - low) < std::exp(-0.5 * x * x)) return x;
    bits = draw(random);
  }
}

TABRL_INLINE double normal_from(const Ziggurat& layers, Random& random, Bits bits) {
  const double x = across_layer(layers, bits);
  if (std::fabs(x) < layers.width[(bits & 255) + 1]) [[likely]]
    return x;
  Random copy = random;  // so that the caller's stream can stay in registers
  const double edge = normal_edge(layers, copy, bits);
  random = copy;
  return edge;
}

TABRL_INLINE double normal(const Ziggurat& layers, Random& random) { return normal_from(layers, random, draw(random)); }

TABRL_INLINE double gamma_spread(double shape) { return 1.0 / std::sqrt(9.0 * (shape - 1.0 / 3.0)); }

// `shape` is at least 1. The 24 bits that the normal leaves decide acceptance. The first test bounds the
// second by the remainder of the logarithm's series, and passes nearly always once the shape is large.
TABRL_INLINE double gamma(const Ziggurat& layers, Random& random, double shape, double spread) {
  const double d = shape - 1.0 / 3.0;
  while (true) {
    const Bits bits = draw(random);
    const double x = normal_from(layers, random, bits), y = spread * x, cube = (1.0 + y) * (1.0 + y) * (1.0 + y);
    const double margin = (double(Int(low_half(bits) >> 8)) + 0.5) * 0x1p-24;
    if (margin * (1.0 + 0.5 * (y - std::fabs(y))) > 0.75 * d * (y * y) * (y * y)) [[likely]]
      return d * cube;
    if (y > -1.0 && std::log(1.0 - margin) < 0.5 * x * x + d * (1.0 - cube + std::log(cube))) return d * cube;
  }
}

}  // namespace tabrl
