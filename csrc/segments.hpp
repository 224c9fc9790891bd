// An array cut into consecutive pieces: the pairs of each state, or the outcomes of each pair.
#pragma once

#include "platform.hpp"

namespace tabrl {

struct Segments {
  const Int* first;
  Int width;  // of every piece, which saves reading `first`; 0 if they differ
};

struct Span {
  Int begin, count;
};

TABRL_INLINE Span span(const Segments& segments, Int index) {
  if (segments.width) return {index * segments.width, segments.width};
  return {segments.first[index], segments.first[index + 1] - segments.first[index]};
}

}  // namespace tabrl
