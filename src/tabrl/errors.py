"""The exceptions that carry more than bad input does."""

from typing import Any


class ConvergenceError(ArithmeticError):
    """A solver could not certify the accuracy asked for. `error_bound` is the best that it reached."""

    def __init__(self, message: str, error_bound: float = float("inf")) -> None:
        super().__init__(message)
        self.error_bound = error_bound


class DivergenceError(ArithmeticError):
    """Values stopped being finite. `run` holds all the runs, and `run.diverged` marks which."""

    def __init__(self, message: str, run: Any = None) -> None:
        super().__init__(message)
        self.run = run


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during training. `run` is the work so far, and `run.resume()` finishes it."""

    def __init__(self, message: str, run: Any = None) -> None:
        super().__init__(message)
        self.run = run


class TooLargeError(MemoryError, ValueError):
    """Something would not fit in memory. Raised before it is allocated; in training, `run` is the work so far."""

    run: Any = None


class SimulatorError(ValueError, TypeError):
    """A simulator's function did not compile, or went wrong. In training, `run` is the work so far."""

    run: Any = None
