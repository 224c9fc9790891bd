"""Models, logs and policies from users' files and data frames."""

from .logs import read_log
from .models import read_mdp
from .policies import read_policy

__all__ = ["read_log", "read_mdp", "read_policy"]
