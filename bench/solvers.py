"""Other packages' solvers.

Each builder takes a model and returns `{method: fresh}`, where `fresh()` is untimed and returns a
`solve(tolerance) -> values` that knows nothing of earlier solves.
"""

import tempfile
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse


@dataclass
class Plain:
    """A model as every solver can take it: one row for each legal pair, and no termination."""

    state: np.ndarray
    action: np.ndarray
    transition: sparse.csr_array
    reward: np.ndarray

    @classmethod
    def of(cls, mdp):
        matrices, rewards = mdp.to_arrays(sparse=True)
        state, action = np.nonzero(np.isfinite(rewards))
        rows = sparse.vstack(matrices, format="csr")[action * len(rewards) + state]
        return cls(state, action, rows, rewards[state, action])

    @property
    def n_states(self):
        return self.transition.shape[1]

    @property
    def first_pair(self):
        return np.searchsorted(self.state, np.arange(self.n_states + 1))

    @property
    def at_rest(self):
        """The states that stay where they are and pay nothing."""
        idle = (self.transition[np.arange(len(self.state)), self.state] == 1) & (self.reward == 0)
        return np.logical_and.reduceat(idle, self.first_pair[:-1])


def stateless(solve, *arguments):
    return lambda: partial(solve, *arguments)


def quantecon(model, gamma):
    from quantecon.markov import DiscreteDP

    if gamma == 1:
        return {}
    for method in ("pi", "mpi", "vi"):  # compiles its numba functions
        DiscreteDP(np.ones(1), sparse.csr_matrix([[1.0]]), 0.5, model.state[:1] * 0, model.action[:1] * 0).solve(method)
    forms = {"sparse": sparse.csr_matrix(model.transition)}
    if model.transition.nnz > 0.1 * np.prod(model.transition.shape):
        forms["dense"] = model.transition.toarray()

    def solve(problem, method, k, tolerance):
        return problem.solve(method, epsilon=tolerance, max_iter=10**6, k=k).v

    problems = {form: DiscreteDP(model.reward, rows, gamma, model.state, model.action) for form, rows in forms.items()}
    methods = {"mpi k=5": ("mpi", 5), "mpi k=20": ("mpi", 20), "pi": ("pi", 0), "vi": ("vi", 0)}
    return {
        f"{name}, {form}": stateless(solve, problem, *method)
        for form, problem in problems.items()
        for name, method in methods.items()
    }


def mdpsolver(model, gamma):
    import mdpsolver

    if gamma == 1:
        return {}

    def by_state(items):
        first = model.first_pair
        return [items[first[state] : first[state + 1]] for state in range(model.n_states)]

    def by_pair(entries):
        return by_state([row.tolist() for row in np.split(entries, model.transition.indptr[1:-1])])

    lists = {
        "rewards": by_state(model.reward.tolist()),
        "tranMatProbs": by_pair(model.transition.data),
        "tranMatColumns": by_pair(model.transition.indices),
    }

    def solve(problem, algorithm, update, parallel, tolerance):
        problem.solve(algorithm=algorithm, tolerance=tolerance, update=update, parallel=parallel)
        return np.array(problem.getValueVector())

    def fresh(*method):  # a model that has been solved starts from its last answer
        problem = mdpsolver.model()
        problem.mdp(discount=gamma, **lists)
        return partial(solve, problem, *method)

    pairs = [("mpi", "standard"), ("mpi", "gs"), ("vi", "gs"), ("pi", "standard")]
    methods = {", ".join(pair): partial(fresh, *pair, False) for pair in pairs}
    return methods | {f"{name}, all threads": partial(fresh, name, "standard", True) for name in ("mpi", "pi")}


def mdplib_model(model):
    """It reads only its own CSV."""
    from mdp import MDP

    entries = model.transition.tocoo()
    columns = model.state[entries.row], model.action[entries.row], entries.col, entries.data, model.reward[entries.row]
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := f"{folder}/model.csv", np.column_stack(columns), "%d,%d,%d,%.17g,%.17g", header="s,a,s,p,r")
        return MDP(list(range(model.n_states)), list(range(model.action.max() + 1)), None, None, False, path)


def mdplib(model, gamma):
    if gamma == 1 or model.transition.nnz > 2_000_000:  # it would take minutes to read
        return {}
    problem = mdplib_model(model)

    def solve(method, tolerance):
        getattr(problem, method)(gamma, tolerance * (1 - gamma), max_iter=10**6, verbose=False, norm_type=1)
        return np.array(problem.value)

    return {method: stateless(solve, method) for method in ("VIGS", "PI", "VI")}


def _storm_model(model, transition, reward, ends):
    from stormpy import datastructures, models

    builder = datastructures.SparseMatrixBuilder(
        rows=0, columns=0, entries=0, force_dimensions=False, has_custom_row_grouping=True, row_groups=0
    )
    transition = transition.sorted_indices()
    first, columns, chances = (transition.indptr.tolist(), transition.indices.tolist(), transition.data.tolist())
    groups = set(model.first_pair.tolist())
    for row in range(transition.shape[0]):
        if row in groups:
            builder.new_row_group(row)
        for entry in range(first[row], first[row + 1]):
            builder.add_next_value(row, columns[entry], chances[entry])
    labels = models.StateLabeling(transition.shape[1])
    for name, states in {"init": [0], "end": ends}.items():
        labels.add_label(name)
        for state in states:
            labels.add_label_to_state(name, int(state))
    rewards = {"": models.SparseRewardModel(optional_state_action_reward_vector=reward.tolist())}
    parts = models.SparseModelComponents(
        transition_matrix=builder.build(), state_labeling=labels, reward_models=rewards
    )
    return models.SparseMdp(parts)


def stormpy(model, gamma):
    """Storm has a discounted operator; a discount is also a chance of stopping, which opens its other methods."""
    import stormpy
    from stormpy.environments import MinMaxMethod

    def solve(problem, formula, method, sign, tolerance):
        environment = stormpy.Environment()
        settings = environment.solver().min_max()
        settings.method, settings.precision = method, stormpy.Rational(tolerance)
        settings.relative_termination_criterion = False
        result = stormpy.model_checking(problem, stormpy.parse_properties(formula)[0], environment=environment)
        return sign * np.array(result.get_finite_value_vector())[: model.n_states]

    sign, aim = (-1, "min") if model.reward.max() <= 0 else (1, "max")
    reward, ends = sign * model.reward, np.flatnonzero(model.at_rest)
    plain = stopping = _storm_model(model, model.transition, reward, ends)
    solvers = {}
    if gamma < 1:
        stop = sparse.csr_array(np.full((len(reward), 1), 1 - gamma))
        rows = sparse.block_array([[gamma * model.transition, stop], [None, sparse.eye_array(1)]], format="csr")
        stopping = _storm_model(model, rows, np.append(reward, 0), [*ends, model.n_states])
        formula = f"R{aim}=? [Cdiscount={gamma}]"
        solvers["discounted"] = stateless(solve, plain, formula, MinMaxMethod.VALUE_ITERATION, sign)
    for name in (
        "VALUE_ITERATION",
        "TOPOLOGICAL",
        "OPTIMISTIC_VALUE_ITERATION",
        "SOUND_VALUE_ITERATION",
        "POLICY_ITERATION",
    ):
        solvers[name.lower()] = stateless(solve, stopping, f'R{aim}=? [F "end"]', getattr(MinMaxMethod, name), sign)
    return solvers


PEERS = {"quantecon": quantecon, "stormpy": stormpy, "mdpsolver": mdpsolver, "mdplib": mdplib}
