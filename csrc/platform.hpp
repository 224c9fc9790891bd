// The little that kernels need from the compiler.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#if defined(__GNUC__)
#define TABRL_INLINE [[gnu::always_inline]] inline
#define TABRL_APART [[gnu::noinline]] inline
#define TABRL_UNROLL _Pragma("GCC unroll 4")
#else
#define TABRL_UNROLL
#define TABRL_INLINE __forceinline
#define TABRL_APART __declspec(noinline) inline
#endif

namespace tabrl {

using Int = std::int64_t;
using Bits = std::uint64_t;

constexpr double INF = std::numeric_limits<double>::infinity();

TABRL_INLINE void prefetch([[maybe_unused]] const void* address) {
#if defined(__GNUC__)
  __builtin_prefetch(address);
#endif
}

// Written so that each is one instruction, with the same answer in both backends for zeros and NaN.
TABRL_INLINE double larger(double a, double b) { return a > b ? a : b; }
TABRL_INLINE float larger(float a, float b) { return a > b ? a : b; }
TABRL_INLINE double smaller(double a, double b) { return a < b ? a : b; }

// These two use masks, for conditions that are coin tosses: compilers make branches of the plain forms.
template <class T>
TABRL_INLINE T select(bool condition, T yes, T no) {
  return no ^ ((no ^ yes) & (T(0) - T(condition)));
}

TABRL_INLINE double one_if(bool condition) { return std::bit_cast<double>(-Bits(condition) & 0x3FF0000000000000); }

}  // namespace tabrl
