"""Reading the model that Gymnasium's toy-text environments keep in `P`."""

import warnings
from typing import Any

from .functions import as_columns

LIVE = "it must be learned by stepping it live, with train(env, learner)"


def make(name: str, **options: Any) -> Any:
    import gymnasium

    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return gymnasium.make(name, **options)
    except Exception as error:
        why = error if isinstance(error, gymnasium.error.Error | TypeError) else repr(error)
        hint = "; its time limit is max_episode_steps=" if "time_limit" in options else ""
        raise ValueError(f"Gymnasium cannot make {name!r}: {why}{hint}") from error


def _time_limit(env: Any) -> int | None:
    """Also refuses any wrapper that might change what `P` says."""
    import gymnasium
    from gymnasium import wrappers

    harmless = (
        wrappers.OrderEnforcing,
        wrappers.PassiveEnvChecker,
        wrappers.RecordEpisodeStatistics,
        wrappers.RecordVideo,
        wrappers.RenderCollection,
        wrappers.HumanRendering,
    )
    limits = []
    while isinstance(env, gymnasium.Wrapper):
        if type(env) is wrappers.TimeLimit:
            limits.append(env._max_episode_steps)
        elif type(env) not in harmless:
            raise ValueError(f"under the wrapper {type(env).__name__}, P may not describe the environment; {LIVE}")
        env = env.env
    return min(limits, default=None)


def columns_of_env(env: Any, options: dict[str, Any]) -> dict[str, Any]:
    import gymnasium

    if isinstance(env, str):
        env = make(env, **options)
    elif not isinstance(env, gymnasium.Env):
        raise TypeError(f"expected a Gymnasium id or environment, not {env!r}")
    elif options:
        raise TypeError(f"{', '.join(options)}: options go with an id, not with an environment already made")
    core = env.unwrapped
    name = env.spec.id if env.spec else type(core).__name__
    spaces = core.observation_space, core.action_space
    if not hasattr(core, "P") or not all(isinstance(space, gymnasium.spaces.Discrete) for space in spaces):
        ours = ", or as the ready problem blackjack" if name.startswith("Blackjack") else ""
        raise ValueError(f"{name} has no model P over discrete states and actions; {LIVE}{ours}")
    if getattr(core, "fickle_passenger", False):
        raise ValueError(f"with fickle_passenger=True, P does not describe {name}; {LIVE}")
    for parent in type(core).__mro__:
        if parent.__module__.startswith("gymnasium.envs.") and type(core).step is not getattr(parent, "step", None):
            raise ValueError(f"{name} replaces the step of {parent.__name__}, so P may not describe it; {LIVE}")
    if not hasattr(core, "initial_state_distrib"):
        raise ValueError(f"{name} has no initial_state_distrib to say where episodes start")

    states, actions = (range(space.start, space.start + space.n) for space in spaces)
    rows = []
    for state in states:
        for action in actions:
            try:
                outcomes = [(state, action, p, after, r, done) for p, after, r, done in core.P[state][action]]
            except (LookupError, TypeError, ValueError):
                raise ValueError(
                    f"{name}: P[{state}][{action}] is not a list of (probability, next_state, reward, terminated)"
                ) from None
            if strays := [row[3] for row in outcomes if int(row[3]) not in states]:
                raise ValueError(f"{name}: state {state}, action {action} leads to {strays[0]}, outside {spaces[0]}")
            rows += outcomes
    counted = {"n_states": len(states)} if states.start == 0 else {}
    return {**as_columns(rows), **counted, "start": core.initial_state_distrib, "time_limit": _time_limit(env)}
