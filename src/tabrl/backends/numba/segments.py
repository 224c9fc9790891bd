"""An array cut into consecutive pieces: the pairs of each state, or the outcomes of each pair."""

from ..structures import Segments
from .platform import inline


@inline
def span(segments: Segments, index: int) -> tuple[int, int]:
    if segments.width:
        return index * segments.width, segments.width
    return segments.first[index], segments.first[index + 1] - segments.first[index]
