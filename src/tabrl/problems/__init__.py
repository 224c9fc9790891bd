"""Ready problems."""

from .random_models import garnet

__all__ = ["garnet"]
