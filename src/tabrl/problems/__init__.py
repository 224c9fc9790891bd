"""Ready problems."""

from .gambling import blackjack, gambler
from .grids import cliff, goal_grid, grid_world, jump_grid, maze, windy_grid
from .operations import access_control, car_rental
from .random_models import garnet
from .small import conditioning, cycle, heaven_and_hell, maximisation_bias, random_walk, short_corridor
from .tic_tac_toe import tic_tac_toe

__all__ = [
    "access_control",
    "blackjack",
    "car_rental",
    "cliff",
    "conditioning",
    "cycle",
    "gambler",
    "garnet",
    "goal_grid",
    "grid_world",
    "heaven_and_hell",
    "jump_grid",
    "maximisation_bias",
    "maze",
    "random_walk",
    "short_corridor",
    "tic_tac_toe",
    "windy_grid",
]
