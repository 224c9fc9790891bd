"""`tr.solve` against the best method of each peer, to an error that the harness checks."""

import multiprocessing
from functools import partial, reduce

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import bicgstab, spsolve

import tabrl as tr

from . import models
from .harness import BACKENDS, Contender, duration, installed, near, note, race, timed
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
        if not installed(peer, "mdp" if peer == "mdplib" else peer):
            continue
        seconds, methods = timed(build, plain, gamma)
        results = []
        for name, fresh in methods.items():
            if result := _screened(fresh, error_of, patience):
                results.append((result[0], f"{peer}, {name}", fresh, result[1]))
                patience = min(patience, 2 * result[0] + 0.1)
        best = min(results, key=lambda result: result[0], default=None)
        outcome = f"best {duration(best[0])}" if best else "no method in time" if methods else "cannot solve this"
        note(peer, f"built in {duration(seconds)}; {outcome}", seconds=seconds)
        found += [best] if best else []
    close = [entry for entry in found if entry[0] <= 3 * min(seconds for seconds, *_ in found)]

    def contender(name, fresh, tolerance):
        return Contender(name, lambda solve: solve(tolerance), quality=error_of, prepare=lambda _: fresh())

    return [contender(*entry[1:]) for entry in close]


def solvers(name, make, settings):
    columns, gamma = make(settings)
    if columns is None:
        note(name, "skipped, since its file was not given", skipped=True)
        return
    for numbering, table in (("", columns), (", numbered at random", models.renumbered(columns))):
        seconds, mdp = timed(partial(tr.MDP.from_transitions, **table))
        note(title := f"{name}{numbering}, {mdp}, gamma {gamma}")
        note("tabrl", f"built in {duration(seconds)}", seconds=seconds)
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
        race(
            f"{title}: a first solve",
            peers + ours,
            settings.rounds,
            "error",
            max(len(peers), 1),
            lambda error, _: error.max() <= ERROR,
            bool(peers),
        )


def own(settings):
    solvers(settings.problem, lambda _: (models.own_columns(settings.problem), 0.99), settings)


def other_objectives(settings):
    """Against the few lines of SciPy that a user would write."""
    mdp = tr.problems.garnet(settings.sized(20_000, 8), 8, 8, seed=0)
    plain, uniform = Plain.of(mdp), np.full((mdp.n_states, 8), 1 / 8)
    mixing = sparse.kron(sparse.eye_array(mdp.n_states), uniform[:1], "csr")

    def backed_up(values):
        return (plain.reward + plain.transition @ values).reshape(-1, 8).max(axis=1)

    def settled(step, values, tolerance):
        while np.abs(values - (values := step(values))).max() > tolerance:
            pass
        return values

    def horizon(_):
        return reduce(lambda values, _: backed_up(values), range(100), np.zeros(mdp.n_states)).mean()

    def average(_):
        bias = settled(lambda values: (new := backed_up(values)) - new[0], np.zeros(mdp.n_states), 1e-8)
        return backed_up(bias)[0]

    def evaluation(_):
        system = sparse.eye_array(mdp.n_states) - 0.99 * mixing @ plain.transition
        return bicgstab(system, mixing @ plain.reward, rtol=1e-12)[0].mean()

    def stationary(_):
        backwards = (mixing @ plain.transition).T
        return settled(lambda shares: backwards @ shares, mdp.start, 1e-7 / mdp.n_states).max()

    jobs = {
        "a horizon of 100": (horizon, lambda _: tr.solve(mdp, horizon=100, threads=1).start_value),
        "the average reward": (average, lambda _: tr.solve(mdp, average=True, threads=1).start_value),
        "evaluating a policy": (evaluation, lambda _: tr.evaluate(mdp, uniform, gamma=0.99, threads=1).start_value),
        "the stationary distribution": (stationary, lambda _: tr.stationary_distribution(mdp, uniform).max()),
    }
    for name, (theirs, ours) in jobs.items():
        contenders = [
            Contender("SciPy by hand, with no bound", theirs, quality=float),
            Contender("tabrl", ours, quality=float),
        ]
        race(f"{mdp}: {name}", contenders, settings.rounds, "answer", right=near(1e-4))


MODELS = {
    "tiny": lambda _: (models.columns_of(tr.problems.garnet(20, 4, 3, seed=0)), 0.99),
    "cliff": lambda _: (models.own_columns("CliffWalking-v1"), 0.99),
    "lake": lambda _: (models.own_columns("FrozenLake8x8-v1"), 0.99),
    "taxi": lambda _: (models.own_columns("Taxi-v4"), 0.99),
    "random": models.random,
    "grid": partial(models.grid, step_reward=-1, goal_reward=0),
    "grid-with-holes": partial(models.grid, holes=0.02),
    "car-rental": models.car_rental,
    "inventory": models.inventory,
    "queue": models.queue,
    "icu-sepsis": models.icu_sepsis,
}
CASES = {f"solve-{name}": partial(solvers, name, make) for name, make in MODELS.items()}
CASES["solve-objectives"] = other_objectives
