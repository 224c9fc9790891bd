"""The learner and the budget that a command's options name."""

from typing import Any

from .. import checks
from ..bandits.training import Problem as BanditProblem
from ..learning import learners
from ..learning.explorers import Boltzmann, EpsilonGreedy, Proportional
from ..simulators.live import Live
from . import bandits
from .options import DEFAULT_GAMMA, count, made, rate
from .sources import read_policy

DEFAULT_STEPS, LIVE_STEPS = 10_000_000, 200_000
LEARNERS: dict[str, Any] = {
    "q-learning": learners.QLearning,
    "sarsa": learners.Sarsa,
    "expected-sarsa": learners.ExpectedSarsa,
    "double-q-learning": learners.DoubleQLearning,
    "dyna-q": learners.DynaQ,
    "monte-carlo": learners.MonteCarlo,
    "td": learners.TD,
    "afterstates": learners.Afterstates,
    "reinforce": learners.Reinforce,
    "actor-critic": learners.ActorCritic,
}
NAMES = f"{', '.join(LEARNERS)}; for a bandit, {', '.join(bandits.LEARNERS)}."
EXPLORERS: dict[str, Any] = {
    "epsilon": EpsilonGreedy,
    "temperature": Boltzmann,
    "proportional": lambda _: Proportional(),
}


def make_learner(problem: Any, name: str | None, given: dict[str, Any], option: str) -> Any:
    """`given` has the learner's keywords, with rates as typed, and a way to explore in place of `explore`."""
    bandit = isinstance(problem, BanditProblem)
    kinds = bandits.LEARNERS if bandit else LEARNERS
    name = checks.one_of("--learner", (name or next(iter(kinds))).lower().replace("_", "-"), kinds)
    given = {
        key: rate(f"--{key}", value) if key in ("alpha", "epsilon", "temperature") and isinstance(value, str) else value
        for key, value in given.items()
    }
    if len(ways := given.keys() & EXPLORERS.keys()) > 1:
        raise ValueError("--epsilon, --temperature and --proportional are three ways to explore; give one")
    for way in ways:
        if "explore" not in kinds[name].__dataclass_fields__:
            raise ValueError(f"{name} takes no --epsilon, --temperature or --proportional")
        if "policy" in given:
            raise ValueError("with --policy the learner follows that policy, and does not explore")
        given["explore"] = EXPLORERS[way](given.pop(way))
    if not (bandit or given.get("average") or name == "afterstates"):
        given.setdefault("gamma", DEFAULT_GAMMA)
    if not bandit and ("policy" in given or name == "td"):
        given["policy"] = read_policy(problem, str(given.get("policy", "uniform")))
    return made(name, kinds[name], given, option)


def read_budget(problem: Any, steps: str | None, episodes: str | None) -> dict[str, Any]:
    if steps is None and episodes is None:
        usual = LIVE_STEPS if isinstance(problem, Live) else DEFAULT_STEPS
        return {"steps": bandits.STEPS if isinstance(problem, BanditProblem) else usual}
    return {"steps": count("--steps", steps), "episodes": count("--episodes", episodes)}
