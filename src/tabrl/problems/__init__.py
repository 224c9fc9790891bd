"""Ready problems."""

from .gambling import blackjack, gambler
from .grids import cliff, goal_grid, grid_world, jump_grid, maze, windy_grid
from .operations import access_control, car_rental
from .random_models import garnet
from .small import cycle, heaven_and_hell, short_corridor

__all__ = [
    "access_control",
    "blackjack",
    "car_rental",
    "cliff",
    "cycle",
    "gambler",
    "garnet",
    "goal_grid",
    "grid_world",
    "heaven_and_hell",
    "jump_grid",
    "maze",
    "short_corridor",
    "windy_grid",
]
