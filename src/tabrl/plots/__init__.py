"""Pictures of results. Each function draws on `ax`, or on a new figure, and returns the axes."""

from .choice import usual
from .learning import curves, regret
from .studies import study
from .values import grid

__all__ = ["curves", "grid", "regret", "study", "usual"]
