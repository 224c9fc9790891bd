"""`tr.solve` against the best method of each peer, to an error that the harness checks."""

import importlib.util
import multiprocessing
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

import tabrl as tr

from . import models
from .harness import BACKENDS, Contender, duration, race, timed
from .solvers import PEERS, Plain

ERROR = 1e-6
TOLERANCES = ERROR * 10.0 ** np.arange(1, -5, -1)  # each peer gets the loosest that meets ERROR
PATIENCE = 2.0  # seconds for one solve, before any peer has set a pace


def reference(mdp, plain, gamma):
    """Our values to a tighter tolerance, accepted only if SciPy finds them a fixed point."""
    values = np.zeros(plain.n_states)
    values[: mdp.n_states] = tr.solve(mdp, gamma=gamma).value
    q = plain.reward + gamma * (plain.transition @ values)
    best = np.maximum.reduceat(q, plain.first_pair[:-1])
    if gamma < 1:
        steps = 1 / (1 - gamma)
    else:
        greedy, live = np.flatnonzero(q == best[plain.state]), ~plain.at_rest
        chain = plain.transition[greedy[np.unique(plain.state[greedy], return_index=True)[1]]][live][:, live]
        steps = spsolve((sparse.eye_array(live.sum()) - chain).tocsc(), np.ones(live.sum())).max()
    if np.abs(best - values).max() * steps > ERROR / 5:
        raise AssertionError("the reference values are not accurate enough to judge by")
    return values[: mdp.n_states]


def _try_tolerances(fresh, error_of, pipe):
    def attempt(tolerance):
        solve = fresh()
        pipe.send("started")
        seconds, values = timed(solve, tolerance)
        pipe.send("finished")
        return seconds if error_of(values) <= ERROR else None

    for tolerance in TOLERANCES:
        if seconds := attempt(tolerance):
            return pipe.send((min(seconds, attempt(tolerance) or seconds), tolerance))
    return pipe.send(None)


def _screened(fresh, error_of, patience):
    """A method's time and tolerance, found in a process that can be stopped; None if it is too slow or wrong."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child, found = context.Process(target=_try_tolerances, args=(fresh, error_of, theirs)), "finished"
    child.start()
    while isinstance(found, str):
        found = ours.recv() if ours.poll(patience if found == "started" else 60) else None
    child.kill()
    child.join()
    return found


def best_peers(plain, gamma, error_of):
    """The fastest method of each peer that is within three times the fastest of all."""
    found, patience = [], PATIENCE
    for peer, build in PEERS.items():
        if importlib.util.find_spec(peer) is None:
            print(f"  {peer}: skipped, since it is not installed")
            continue
        seconds, methods = timed(build, plain, gamma)
        results = []
        for name, fresh in methods.items():
            if result := _screened(fresh, error_of, patience):
                results.append((result[0], f"{peer}, {name}", fresh, result[1]))
                patience = min(patience, 2 * result[0] + 0.1)
        best = min(results, key=lambda result: result[0], default=None)
        outcome = f"best {duration(best[0])}" if best else "no method in time" if methods else "cannot solve this"
        print(f"  {peer}: built in {duration(seconds)}; {outcome}", flush=True)
        found += [best] if best else []
    near = [entry for entry in found if entry[0] <= 3 * min(seconds for seconds, *_ in found)]

    def contender(name, fresh, tolerance):
        return Contender(name, lambda solve: solve(tolerance), quality=error_of, prepare=lambda _: fresh())

    return [contender(*entry[1:]) for entry in near]


def solvers(name, make, settings):
    columns, gamma = make(settings)
    if columns is None:
        print(f"\n{name}: skipped, since its file was not given")
        return
    for numbering, table in (("", columns), (", numbered at random", models.renumbered(columns))):
        seconds, mdp = timed(partial(tr.MDP.from_transitions, **table))
        print(f"\n{name}{numbering}, {mdp}, gamma {gamma}\n  tabrl: built in {duration(seconds)}")
        plain = Plain.of(mdp)
        truth = reference(mdp, plain, gamma)

        def error_of(values, truth=truth):
            return np.abs(values[: len(truth)] - truth).max()

        def entry(backend, threads, table=table):
            def run(fresh):
                return tr.solve(fresh, gamma=gamma, tol=ERROR, backend=backend, threads=threads).value

            title = f"{backend}, {threads} thread{'s' * (threads > 1)}"
            return Contender(title, run, quality=error_of, prepare=lambda _: tr.MDP.from_transitions(**table))

        peers = best_peers(plain, gamma, error_of)
        ours = [entry(backend, threads) for backend in BACKENDS for threads in (1, 2)]
        race("  the first solve of a new model", peers + ours, settings.rounds, "error", max(len(peers), 1))


MODELS = {
    "random": models.random,
    "grid": partial(models.grid, step_reward=-1, goal_reward=0),
    "grid-with-holes": partial(models.grid, holes=0.02),
    "car-rental": models.car_rental,
    "inventory": models.inventory,
    "queue": models.queue,
    "icu-sepsis": models.icu_sepsis,
}
CASES = {f"solve-{name}": partial(solvers, name, make) for name, make in MODELS.items()}
