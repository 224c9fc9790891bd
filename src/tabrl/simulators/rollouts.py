"""Loops that only call a simulator. It needs numba anyway, so they have no twin in C++."""

from typing import Any, NamedTuple

from ..backends.numba.platform import kernel
from ..backends.numba.pointers import call, raw
from ..backends.numba.random import seed_stream
from ..backends.numba.spaces import address_in
from ..backends.structures import CONSULT, ENDED, FAULT, LOOK, OUTSIDE, RESET, Flags, Floats, Ints, Simulation, Space


class Episodes(NamedTuple):
    returns: Floats
    totals: Floats  # undiscounted
    lengths: Ints
    ended: Ints  # one number: how many are over
    discount: Floats  # one number


class Trail(NamedTuple):
    """Room for the steps of one call, or none."""

    sights: Ints  # before and after
    actions: Ints
    rewards: Floats
    endings: Ints  # 1 for termination, and 2 for the end of an episode


@kernel
def roll_out(
    simulation: Simulation, box: Space, episodes: Episodes, trail: Trail, gamma: float, seed: Any, room: int, steps: int
) -> int:
    """Goes on for `steps` or until `room` episodes are over. Returns the steps taken, or FAULT or OUTSIDE."""
    simulation, box, (returns, totals, lengths, ended, discount) = raw((simulation, box, episodes))
    scene, sight, fresh = simulation.scenes[0], simulation.sights, simulation.sights[simulation.stride :]
    for taken in range(steps):
        episode = ended[0]
        if episode == room:
            return taken
        if not lengths[episode]:
            seed_stream(scene.random, seed, episode, -(2**32))
            if call(simulation.play, scene, fresh, RESET, simulation.params) == FAULT:
                return FAULT
            for k in range(simulation.stride):
                sight[k] = fresh[k]
            discount[0] = 1.0
        if box.size and address_in(box, sight) < 0:
            return OUTSIDE
        action = call(simulation.guide, scene, sight, CONSULT, simulation.context)
        for k in range(trail.sights.shape[2]):
            trail.sights[taken, 0, k] = sight[k]
        status = FAULT if action < 0 else call(simulation.play, scene, sight, action, simulation.params)
        if status == FAULT:
            return FAULT
        returns[episode] += discount[0] * scene.reward
        totals[episode] += scene.reward
        lengths[episode] += 1
        discount[0] = discount[0] * gamma if discount[0] > 1e-200 else 0.0
        ended[0] += status == ENDED or lengths[episode] == simulation.time_limit
        if len(trail.actions):
            trail.actions[taken], trail.rewards[taken] = action, scene.reward
            trail.endings[taken] = status + 2 * (ended[0] - episode)
            for k in range(simulation.stride):
                trail.sights[taken, 1, k] = sight[k]
    return steps


@kernel
def look_at(simulation: Simulation, states: Ints, legal: Flags) -> None:
    """Which actions are legal in each state. One that `legal` cannot judge is left alone."""
    simulation = raw(simulation)
    sight = simulation.sights
    for row in range(len(states)):
        for k in range(simulation.size):
            sight[k] = states[row, k]
        if call(simulation.play, simulation.scenes[0], sight, LOOK, simulation.params) != FAULT:
            for k in range(legal.shape[1]):
                legal[row, k] = sight[simulation.size + k]
