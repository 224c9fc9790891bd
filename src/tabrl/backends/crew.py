"""Threads over kernel calls. Each call is short and releases the GIL, so Ctrl-C is seen between two."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar

from ..checks import integer

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

Piece = TypeVar("Piece")

CALL_SECONDS = 0.02
MAX_THREADS = 4096


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def blocks(count: int, size: int) -> list[tuple[int, int]]:
    size = max(size, 1)
    return [(first, min(first + size, count)) for first in range(0, count, size)]


class Crew:
    """The calling thread and, once there is work for them, `threads` - 1 others."""

    def __init__(self, threads: int | None) -> None:
        self.threads = usable_cores() if threads is None else integer("threads", threads, 1, MAX_THREADS)
        self.stopping = False
        self.deadline = math.inf  # when `drive` is to bring every thread to rest, and call `at_deadline`
        self.at_deadline: Callable[[], None] = lambda: None
        self._busy = 0
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping = True
        if self._pool:
            with self._idle:  # Ctrl-C can come while a thread starts, before the pool knows to wait for it
                self._idle.wait_for(lambda: not self._busy)
            self._pool.shutdown()

    def each(self, task: Callable[[Piece], Any], pieces: Sequence[Piece]) -> list[Any]:
        """`[task(piece) for piece in pieces]`, by whichever thread is free."""
        helpers = min(self.threads, len(pieces)) - 1
        if helpers > 0:
            helpers = min(helpers, usable_cores() - 1)  # more would only delay Ctrl-C
        if helpers <= 0:
            return [task(piece) for piece in pieces]
        if self._pool is None:
            from concurrent.futures import ThreadPoolExecutor

            self._idle = threading.Condition()
            self._pool = ThreadPoolExecutor(self.threads - 1, "tabrl")
        results: list[Any] = [None] * len(pieces)
        queue: Iterator[int] = iter(range(len(pieces)))

        def work() -> None:
            for index in queue:
                if self.stopping:
                    return
                results[index] = task(pieces[index])

        def assist() -> None:
            with self._idle:
                self._busy += 1
            try:
                work()
            finally:
                with self._idle:
                    self._busy -= 1
                    self._idle.notify()

        futures = [self._pool.submit(assist) for _ in range(helpers)]
        work()
        for future in futures:
            future.result()
        return results

    def check_in(self) -> None:
        if time.monotonic() >= self.deadline:
            self.at_deadline()

    def spread(self, kernel: Callable[..., Any], *arguments: Any, count: int, size: int) -> list[Any]:
        """Calls `kernel(*arguments, first, last)` on blocks of `size` that cover `count` items."""
        return self.each(lambda block: kernel(*arguments, *block), blocks(count, size))

    def drive(
        self, advance: Callable[[int, int, int], int], count: int, quantum: int, after_call: Callable[[], None]
    ) -> None:
        """Calls `advance(first, last, quantum)`, which returns its first unfinished run, until all are done.

        The quantum of steps follows the clock, so that a call takes about CALL_SECONDS.
        """

        def finish(block: list[int]) -> None:
            nonlocal quantum
            first, last = block
            while first < last and not self.stopping and time.monotonic() < self.deadline:
                began, given = time.perf_counter(), quantum
                first = block[0] = advance(first, last, given)
                if first < last:  # a call that ran out of runs says nothing of the pace
                    quantum = max(1, int(given * min(8, CALL_SECONDS / (time.perf_counter() - began + 1e-7))))
                after_call()

        pieces = blocks(count, count if self.threads == 1 else count // (8 * self.threads))
        # Neighbouring runs share cache lines, so blocks that run at the same time are taken far apart.
        stride = -(-len(pieces) // self.threads)
        left = [list(piece) for start in range(stride) for piece in pieces[start::stride]]
        while left:
            self.each(finish, left)
            self.check_in()
            left = [block for block in left if block[0] < block[1]]
