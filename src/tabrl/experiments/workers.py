"""Training pieces on local threads or through an executor. Each yields `(index, result)` as they finish."""

import concurrent.futures as futures
import contextlib
import pickle
import secrets
import tempfile
import threading
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

from ..backends.crew import Crew, blocks
from .pieces import Plan, Result, train_piece

Piece = tuple[Any, tuple[int, int]]  # a learner, and its first and last run
MOST_TASKS = 256
ATTEMPTS = 3
BATCH_SIZE = 32

_PLANS: dict[str, Plan] = {}  # in a worker: the latest, so that a model is read, and a simulator compiled, once
_READING = threading.Lock()


def on_threads(plan: Plan, pieces: list[Piece], threads: int) -> Generator[tuple[int, Result], None, None]:
    """With fewer pieces than threads, each piece gets several."""
    crews: set[Crew] = set()
    stopped = threading.Event()

    def stop() -> None:
        raise KeyboardInterrupt

    def train(batch: tuple[int, int]) -> list[tuple[int, Result]]:
        results = []
        for index in range(*batch):
            crews.add(crew := Crew(max(threads // len(pieces), 1)))
            crew.at_deadline = stop
            if stopped.is_set():
                break
            results.append((index, train_piece(plan, *pieces[index], crew)))
            crews.discard(crew)
        return results

    if threads == 1:
        yield from ((index, train_piece(plan, *piece)) for index, piece in enumerate(pieces))
        return
    with futures.ThreadPoolExecutor(threads, "tabrl-sweep") as pool:
        try:
            for future in futures.as_completed(pool.submit(train, batch) for batch in _batches(pieces)):
                yield from future.result()
        finally:
            stopped.set()
            for crew in crews.copy():
                crew.deadline = 0


def _batches(pieces: list[Piece]) -> list[tuple[int, int]]:
    return blocks(len(pieces), min(-(-len(pieces) // MOST_TASKS), BATCH_SIZE))


def _task(token: str, source: Any, pieces: bytes) -> list[Result] | None:
    """`source` is the pickled plan, or a file of it. Returns None if this worker cannot see that file."""
    with _READING:
        if token not in _PLANS:
            if isinstance(source, Path) and not source.exists():
                return None
            _PLANS.clear()
            _PLANS[token] = pickle.loads(source.read_bytes() if isinstance(source, Path) else source)
        plan = _PLANS[token]
    return [train_piece(plan, *piece) for piece in pickle.loads(pieces)]


@contextlib.contextmanager
def _shared(executor: Any, packed: bytes) -> Iterator[tuple[Any, Any]]:
    """A standard executor, and a function that says where its workers are to find the plan, at each attempt."""
    client = getattr(executor, "_client", executor)
    if hasattr(client, "scatter"):  # Dask passes it from worker to worker; it is lost only if they all are
        scattered: list[Any] = []

        def source(_: int) -> Any:
            if not scattered or scattered[0].status != "finished":
                scattered[:] = client.scatter([packed], hash=False)
            return scattered[0]

        yield executor.get_executor(pure=False) if executor is client else executor, source
        return
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "plan").write_bytes(packed)
        yield executor, lambda attempt: packed if attempt else path


def on_executor(plan: Plan, pieces: list[Piece], executor: Any) -> Generator[tuple[int, Result], None, None]:
    import cloudpickle

    token, pending = secrets.token_hex(), dict[Any, Any]()
    with _shared(executor, cloudpickle.dumps(plan)) as (pool, source):

        def submit(first: int, last: int, attempt: int) -> None:
            pending[pool.submit(_task, token, source(attempt), cloudpickle.dumps(pieces[first:last]))] = (
                first,
                last,
                attempt,
            )

        try:
            for batch in _batches(pieces):
                submit(*batch, 0)
            while pending:
                for future in futures.wait(pending, return_when=futures.FIRST_COMPLETED).done:
                    first, last, attempt = pending.pop(future)
                    lost = future.cancelled() or isinstance(future.exception(), futures.CancelledError)
                    if (lost and attempt < ATTEMPTS) or future.result() is None:
                        submit(first, last, attempt + 1)
                    else:
                        yield from enumerate(future.result(), first)
        finally:
            for future in pending:
                future.cancel()
            _PLANS.pop(token, None)
