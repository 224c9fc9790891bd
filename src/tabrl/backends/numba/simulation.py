"""A user's simulator, called through function pointers."""

from typing import Any

from ..structures import CONSULT, ENDED, FAULT, RESET, Ints, Records, Simulation
from .grids import address_of, locate, mark_legal, prefetch_row, prefetch_span
from .platform import Int, Record, inline, overloads
from .pointers import call, prefetch
from .random import seed_stream
from .spaces import home_slot, probe, row_in


@overloads(Simulation)
def environment_of(simulation: Simulation, first_lane: int) -> Simulation:
    play, params, guide, context, scenes, sights, size, stride, time_limit = simulation
    sights = sights[2 * first_lane * stride :]
    return Simulation(play, params, guide, context, scenes[first_lane:], sights, size, stride, time_limit)


@inline
def sight_of(simulation: Simulation, lane: Record, which: int) -> Ints:
    return simulation.sights[(2 * lane.actor + which) * simulation.stride :]


@inline
def is_over(simulation: Simulation, lane: Record) -> bool:
    return bool(simulation.scenes[lane.actor].status == ENDED or lane.age + 1 == simulation.time_limit)


@inline
def reset_ahead(simulation: Simulation, table: Any, lane: Record) -> None:
    scene, fresh = simulation.scenes[lane.actor], sight_of(simulation, lane, Int(1))
    if call(simulation.play, scene, fresh, RESET, simulation.params) == FAULT:
        scene.status = FAULT
    scene.fresh_address = address_of(table, fresh)


@overloads(Simulation)
def move(simulation: Simulation, table: Any, lane: Record) -> None:
    scene, sight = simulation.scenes[lane.actor], sight_of(simulation, lane, Int(0))
    action = lane.pair - lane.state * table.rows.width
    if simulation.guide:
        action = call(simulation.guide, scene, sight, CONSULT, simulation.context)
    scene.status = FAULT if action < 0 else call(simulation.play, scene, sight, action, simulation.params)
    lane.reward = scene.reward
    scene.address = address_of(table, sight)
    if scene.status != FAULT and is_over(simulation, lane):
        reset_ahead(simulation, table, lane)


@inline
def enter(simulation: Simulation, table: Any, address: int, sight: Ints, age: int) -> int:
    state: int = locate(table, address, sight, age)
    if state >= 0 and table.masked:
        mark_legal(table, state, sight[simulation.size :])
    return state


@inline
def can_begin(simulation: Simulation, table: Any, lane: Record) -> bool:
    scene = simulation.scenes[lane.actor]
    return bool(
        scene.status != FAULT
        and locate(table, scene.fresh_address, sight_of(simulation, lane, Int(1)), lane.age + 2) >= 0
    )


@overloads(Simulation)
def arrive(simulation: Simulation, table: Any, lane: Record) -> bool:
    scene = simulation.scenes[lane.actor]
    lane.next_state = -1
    if scene.status != ENDED:
        if scene.status == FAULT:
            return False
        lane.next_state = enter(simulation, table, scene.address, sight_of(simulation, lane, Int(0)), lane.age + 1)
        if lane.next_state < 0:
            return False
    return not is_over(simulation, lane) or can_begin(simulation, table, lane)


@overloads(Simulation)
def first_state(simulation: Simulation, table: Any, lane: Record) -> int:
    sight = sight_of(simulation, lane, Int(0))
    for k in range(simulation.stride):
        sight[k] = sight[simulation.stride + k]
    return enter(simulation, table, simulation.scenes[lane.actor].fresh_address, sight, Int(0))


@overloads(Simulation)
def prepare(simulation: Simulation, table: Any, lane: Record, seed: int, run: int) -> bool:
    seed_stream(simulation.scenes[lane.actor].random, seed, run, -1 - lane.actor)
    simulation.scenes[lane.actor].status = ENDED
    reset_ahead(simulation, table, lane)
    return can_begin(simulation, table, lane)


@overloads(Simulation)
def prefetch_move(simulation: Simulation, lane: Record) -> None:
    pass


@inline
def next_address(simulation: Simulation, lane: Record) -> int:
    scene = simulation.scenes[lane.actor]
    return Int(scene.fresh_address if is_over(simulation, lane) else scene.address)


@overloads(Simulation)
def move_together(simulation: Simulation, table: Any, lanes: Records, count: int, target: int) -> None:
    space = table.space
    for k in range(count):
        move(simulation, table, lanes[k])
        address = max(next_address(simulation, lanes[k]), 0)
        if space.n_slots:
            prefetch(space.slots[home_slot(space, address) :])
        else:
            prefetch_row(table, address, True)
    if not space.n_slots:
        return
    for k in range(count):
        hashed = next_address(simulation, lanes[k])
        likely = max(row_in(space, probe(space, hashed, home_slot(space, hashed))), 0)
        prefetch_span(space.keys[likely * space.size * space.width :], space.size * space.width)
        prefetch_row(table, likely, True)
