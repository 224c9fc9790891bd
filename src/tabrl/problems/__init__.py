"""Ready problems."""

from .control import mountain_car
from .gambling import blackjack, gambler
from .grids import cliff, goal_grid, grid_world, jump_grid, maze, windy_grid
from .operations import access_control, car_rental
from .random_models import garnet
from .small import baird, conditioning, cycle, heaven_and_hell, maximisation_bias, random_walk, short_corridor
from .tic_tac_toe import tic_tac_toe

__all__ = [
    "access_control",
    "baird",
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
    "mountain_car",
    "random_walk",
    "short_corridor",
    "tic_tac_toe",
    "windy_grid",
]
