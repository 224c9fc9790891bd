"""A progress bar on standard error, which appears only once work has lasted a while."""

import sys
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from ..checks import flag

if TYPE_CHECKING:
    from rich.progress import Progress

DELAY_SECONDS = 0.5
REDRAW_SECONDS = 0.1


class Bar:
    """`wanted=None` shows the bar on a terminal only. Any thread may call `show`."""

    def __init__(self, title: str, wanted: bool | None) -> None:
        on_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._title = title
        self._wanted = on_terminal if wanted is None else flag("progress", wanted)
        self._due = time.monotonic() + (0 if wanted else DELAY_SECONDS)
        self._lock = threading.Lock()
        self._display: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._wanted = False
            if self._display:
                self._display.stop()

    def show(self, share_done: Callable[[], float]) -> None:
        with self._lock:
            if not self._wanted or time.monotonic() < self._due:
                return
            self._due = time.monotonic() + REDRAW_SECONDS
            if self._display is None:
                from rich.console import Console
                from rich.progress import Progress

                self._display = Progress(console=Console(stderr=True), transient=True, auto_refresh=False)
                self._task = self._display.add_task(self._title, total=1.0)
                self._display.start()
            self._display.update(self._task, completed=share_done(), refresh=True)
