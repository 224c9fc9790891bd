"""States as the rows of a matrix, for a regressor or for least squares."""

from typing import Any

import numpy as np

from .. import checks
from ..approximation.features import require_features
from ..tables.labels import Labels
from ..tables.spaces import StateSpace, flattened
from .log import Log

MOST_DENSE = 2**27  # entries; a larger matrix of features stays sparse


class Inputs:
    """With `labels`, a state is a position among them; without, a vector of `size` numbers."""

    def __init__(self, labels: Labels | None, size: int, features: Any, dense: bool = True, box: Any = None) -> None:
        self.labels, self.space, self._dense = labels, StateSpace(size, True), dense
        self.features = None if features is None else require_features(features)
        self._box = box if self.features and self.features.matrix is not None else None  # the problem's, to list by
        self._table = None if labels is None else self._of_labels(labels)

    @classmethod
    def of_log(cls, log: Log, features: Any, dense: bool = True) -> tuple["Inputs", Any, Any]:
        """Also the log's states and next states, as these inputs take them. A next state that is none is any."""
        if log.state.ndim == 2:
            after = np.where(log._goes_on[:, None], log.next_state, log.state)
            return cls(None, log.state.shape[1], features, dense, log._box), log.state, after
        found = log._positions
        return cls(found.states, 1, features, dense), found.state, np.maximum(found.next_state, 0)

    def _of_labels(self, labels: Labels) -> Any:
        from scipy.sparse import eye_array

        values, features = labels.values, self.features
        if features is not None:
            counted = values.dtype != object and values[0] >= 0 and features.matrix is not None
            return (
                features.transform(values)
                if counted and len(values) != features.matrix.shape[0]
                else features.of_labels(labels)
            )
        vectors = [flattened(label) for label in values.tolist()]
        if len({len(vector) for vector in vectors}) == 1 and not any(isinstance(n, str) for v in vectors for n in v):
            return np.array(vectors, float)
        return eye_array(len(values), format="csr")  # text has no order, so each label is a column

    def __call__(self, states: Any) -> Any:
        if self._table is not None:
            rows = self._table[states]
        elif self._box and self.features:
            rows = self.features.listing(self._box.n_states)[self._box.positions(np.asarray(states, np.int64))]
        else:
            rows = np.asarray(states, float) if self.features is None else self.features.transform(states)
        dense = self._dense and hasattr(rows, "toarray") and rows.shape[0] * rows.shape[1] <= MOST_DENSE
        return rows.toarray() if dense else rows

    def read(self, states: Any) -> Any:
        """From the user's labels or vectors."""
        if self.labels is not None:
            return np.array([self.labels.position("states", state) for state in states], np.int64)
        return checks.finite("states", self.space.numbers(self.space.words("states", states))).reshape(
            -1, self.space.size
        )
