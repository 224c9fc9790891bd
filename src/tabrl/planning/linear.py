"""Sparse linear systems, each by the cheapest means that its structure allows."""

import functools
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..backends.structures import Floats, Ints
from ..problems.means import EPS

MAX_SEPARATOR = 4000  # sparse LU costs about the cube of this, and fills in hopelessly on random models

Solve = Callable[[Floats, bool], Any]


def patiently(call: Callable[[], Any]) -> Any:
    """Makes a long library call on another thread, so that this one answers Ctrl-C."""
    from concurrent.futures import Future

    future: Future[Any] = Future()

    def work() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future.result()


class Entries(NamedTuple):
    """A square matrix, in which repeated entries add up."""

    row: Ints
    column: Ints
    value: Floats
    n: int

    @classmethod
    def of(cls, matrix: Any) -> "Entries":
        listed = matrix.tocoo()
        return cls(listed.row, listed.col, listed.data, listed.shape[0])


class Linear:
    """Solves `matrix @ x = b` and its transpose. Callers certify the result; a failure gives a poor one.

    Narrow bands are factored. Otherwise a Krylov method goes first, since it is quick on just those
    well-mixed models whose factors are dense. `like` is an earlier system whose lessons may carry over.
    """

    def __init__(self, entries: Entries, like: "Linear | None" = None) -> None:
        self._entries = entries
        self._order: Ints | None = like._order if like else None
        self._direct: bool = like._direct if like else False
        self._factors = _banded(entries, self._order)
        if self._factors is None and not (like and like._factors is None):
            self._order, self._separator = _narrowed(entries)
            self._factors = _banded(entries, self._order)
        else:
            self._separator = like._separator if like else 0

    @functools.cached_property
    def matrix(self) -> Any:
        from scipy.sparse import csr_array

        row, column, value, n = self._entries
        return csr_array((value, (row, column)), (n, n))

    def _guess(self, b: Floats, transposed: bool, accuracy: float) -> Any:
        from scipy.sparse.linalg import bicgstab, gcrotmk, splu

        if self._factors:
            return self._factors(b, transposed)
        matrix = self.matrix.T if transposed else self.matrix
        if not self._direct:
            x: Floats = bicgstab(matrix, b, rtol=accuracy, maxiter=100)[0]
            if np.linalg.norm(matrix @ x - b) <= 1e-3 * np.linalg.norm(b):
                return x
        if self._separator > MAX_SEPARATOR and matrix.nnz > 3 * len(b):
            return gcrotmk(matrix, b, rtol=accuracy, maxiter=200)[0]
        self._direct = True
        try:
            lu = patiently(lambda: splu(self.matrix.tocsc()))
        except RuntimeError:  # singular to working precision
            return np.zeros_like(b)
        self._factors = lambda b, transposed: lu.solve(b, "T" if transposed else "N")
        return self._factors(b, transposed)

    def roughly(self, b: Floats, transposed: bool = False) -> Floats:
        """To a few digits at least."""
        scale = float(np.abs(b).max(initial=0))
        if not scale:
            return b.copy()
        with np.errstate(all="ignore"):
            x: Floats = scale * self._guess(b / scale, transposed, 1e-6)
        return x if np.isfinite(x).all() else np.zeros_like(b)

    def solve(self, b: Floats, transposed: bool = False) -> Floats:
        """Refined until rounding is all that is left."""
        matrix = self.matrix.T if transposed else self.matrix
        x = self.roughly(b, transposed)
        residual = b - matrix @ x
        while (size := np.abs(residual).max(initial=0)) > EPS * np.abs(x).max(initial=0):
            refined = x + self.roughly(residual, transposed)
            residual = b - matrix @ refined
            if not np.abs(residual).max() < size / 2:
                break
            x = refined
        return x


def _positions(order: Ints) -> Ints:
    position = np.empty(len(order), np.int64)
    position[order] = np.arange(len(order))
    return position


def _narrowed(entries: Entries) -> tuple[Ints, int]:
    """An order that brings the entries near the diagonal, and how near, not counting a few hubs."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    row, column, _, n = entries
    hub = np.bincount(row, minlength=n) + np.bincount(column, minlength=n) > 20 * n**0.5
    plain = ~(hub[row] | hub[column]) if hub.sum() < 100 else slice(None)
    row, column = row[plain], column[plain]
    order: Any = reverse_cuthill_mckee(csr_array((np.ones(len(row), bool), (row, column)), (n, n)))
    position = _positions(order)
    return order, int(np.abs(position[row] - position[column]).max(initial=0))


def _banded(entries: Entries, order: Ints | None) -> Solve | None:
    """LAPACK's band factors, if they cost no more than a Krylov solve would."""
    from scipy.linalg import lapack

    row, column, value, n = entries
    position: Any = slice(None) if order is None else _positions(order)
    if order is not None:
        row, column = position[row], position[column]
    offset = row - column
    below, above = int(offset.max(initial=0)), -int(offset.min(initial=0))
    height = 2 * below + above + 1
    if n * (below + 8) * height > 500 * len(value) + 3e7:
        return None
    cells = column.astype(np.int64) * height + (below + above + offset)
    band = np.bincount(cells, value, n * height).astype(float, copy=False).reshape(n, height).T
    if tridiagonal := below == above == 1 and n > 2:  # queues and walks, which have a far quicker routine
        *factors, _ = lapack.dgttrf(band[3, :-1], band[2], band[1, 1:])
    else:
        *factors, _ = lapack.dgbtrf(band, below, above, overwrite_ab=True)

    def solve(b: Floats, transposed: bool) -> Any:
        b = b if order is None else b[order]
        if tridiagonal:
            x: Floats = lapack.dgttrs(*factors, b, trans="T" if transposed else "N")[0]
        else:
            x = lapack.dgbtrs(factors[0], below, above, b, factors[1], trans=transposed)[0]
        return x[position]

    return solve
