"""What an approximation says of a batch of states."""

from typing import Any, NamedTuple

import numpy as np

from .. import checks
from ..backends.structures import Floats
from ..tables.vector_policy import first_best


class Prediction(NamedTuple):
    """By state. `q` and `action` are None for prediction; for a policy gradient, `q` has the probabilities."""

    value: Floats | None
    q: Floats | None
    action: Any


def greedy(q: Floats, actions: Any, known: Any, legal: Any) -> Prediction:
    """`known` and `legal` are masks or None: what the problem rules out, and what the user does."""
    if legal is not None:
        legal = checks.flags("legal", legal)
        if legal.shape != q.shape[q.ndim - max(legal.ndim, 1) :]:
            raise ValueError(f"legal must be a mask with {q.shape[-1]} flags for each state, not shaped {legal.shape}")
    for mask in known, legal:
        q = q if mask is None else np.where(mask, q, -np.inf)
    best = first_best(q)
    return Prediction(np.where(best < 0, 0.0, q.max(-1)), q, np.where(best < 0, -1, actions[best]))
