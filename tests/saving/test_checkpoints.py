import random
import signal
import subprocess
import sys
import time
import types

import gymnasium
import numpy as np
import pytest
from simulated import hashed, walk
from support import BACKENDS

import tabrl as tr
from tabrl.simulators.digests import digest

Q, STEPS = tr.QLearning(gamma=0.9), 30_000_000
SCRIPT = f"""
import sys, tabrl as tr
from tabrl.saving import checkpoints
checkpoints.SOONEST = checkpoints.WORK_PER_SAVE = 0.01
print(flush=True)
mdp = tr.problems.garnet(300, 4, 3, seed=0)
tr.train(mdp, tr.{Q}, steps={STEPS}, runs=3, checkpoint=sys.argv[1], threads=int(sys.argv[2]))
"""


def started(path, threads=2):
    process = subprocess.Popen([sys.executable, "-c", SCRIPT, path, str(threads)], stdout=subprocess.PIPE)
    with process.stdout:
        process.stdout.readline()
    return process


def test_a_run_killed_at_random_moments_ends_as_an_unbroken_one(tmp_path):
    path, moments, mdp = tmp_path / "run", random.Random(0), tr.problems.garnet(300, 4, 3, seed=0)
    for attempt in range(5):
        process = started(path, 1 + attempt % 2)
        while not path.exists():
            time.sleep(0.01)
        time.sleep(moments.uniform(0.02, 0.12))
        process.kill()
        process.wait()
    run = tr.train(mdp, Q, steps=STEPS, runs=3, checkpoint=path)
    whole = tr.train(mdp, Q, steps=STEPS, runs=3, seed=run.seed)
    np.testing.assert_array_equal(run.q, whole.q)
    np.testing.assert_array_equal(tr.load(path).q, whole.q)
    assert [each.name for each in tmp_path.iterdir()] == ["run"]


@pytest.mark.skipif(sys.platform == "win32", reason="there SIGTERM cannot be caught")
def test_sigterm_saves_and_then_ends_the_process(tmp_path):
    script = """
import os, signal, sys, tabrl as tr
def step(state, action, rng):
    state[0] += 1
    if state[0] == 5:
        os.kill(os.getpid(), signal.SIGTERM)
    return 0, False
simulator = tr.Simulator(lambda state, rng: None, step, 1, 1, compiled=False)
tr.train(simulator, tr.QLearning(gamma=0.9), steps=10**9, actors=1, checkpoint=sys.argv[1])
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "run"], check=False).returncode == -signal.SIGTERM
    assert tr.load(tmp_path / "run").steps >= 4


@pytest.mark.parametrize("unit", ["steps", "episodes"])
def test_the_budget_may_rise_and_the_backend_change(unit, tmp_path):
    options = {"table": hashed(), "runs": 2, "checkpoint": tmp_path / "run"}
    first = tr.train(walk(), Q, **{unit: 100}, **options)
    again = tr.train(walk(), Q, **{unit: 3000}, backend=BACKENDS[-1], **options)
    whole = tr.train(walk(), Q, **{unit: 3000}, seed=first.seed, table=hashed(), runs=2)
    np.testing.assert_equal((again.q, again.curve.returns), (whole.q, whole.curve.returns))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 2}, "another seed"),
        ({"runs": 2}, "another runs"),
        ({"learner": tr.QLearning(gamma=0.8)}, "another learner"),
        ({"table": np.ones((6, 2, 3))}, "another table"),
        ({"steps": None, "episodes": 999}, "another kind of budget"),
        ({"steps": 50}, "already at 100 steps"),
        ({"problem": tr.problems.cliff}, "another problem"),
        ({"problem": lambda: walk().with_params(slip=0)}, "differs in its params"),
    ],
)
def test_another_calls_file_is_refused_and_kept(changes, message, tmp_path):
    call = {"problem": walk, "learner": Q, "steps": 100, "seed": 1, "checkpoint": tmp_path / "run"}
    tr.train(**call | {"problem": walk()})
    before = call["checkpoint"].read_bytes()
    with pytest.raises(ValueError, match=message):
        tr.train(**call | changes | {"problem": (call | changes)["problem"]()})
    assert call["checkpoint"].read_bytes() == before


def test_a_foreign_file_is_not_overwritten(tmp_path):
    (path := tmp_path / "notes").write_text("mine")
    with pytest.raises(ValueError, match="not a tabrl file, so it is left"):
        tr.train(tr.problems.cliff(), Q, steps=1, checkpoint=path)
    assert path.read_text() == "mine"


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on the size of a file")
def test_a_full_disk_leaves_the_last_good_file_and_the_run(tmp_path):
    import resource

    call = {"problem": tr.problems.cliff(), "learner": Q, "checkpoint": tmp_path / "run"}
    tr.train(**call, steps=100)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large") as caught:
            tr.train(**call, steps=200)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (tr.load(tmp_path / "run").steps, caught.value.run.steps) == (100, 200)


class Paying(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(1)

    def __init__(self, pay):
        self.pay, self.taken = pay, 0

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        self.taken += 1
        return 0, self.pay, True, False, {}


def lake(**options):
    return gymnasium.make("FrozenLake-v1", **options)


@pytest.mark.parametrize(
    "make",
    [
        Paying,
        lambda n: lake(max_episode_steps=n),
        lambda n: lake(is_slippery=n == 1),
        lambda n: gymnasium.wrappers.TransformReward(lake(), lambda reward: reward - n),
        lambda n: gymnasium.wrappers.ClipReward(lake(), 0, 1) if n == 1 else lake(),
    ],
)
def test_a_live_environment_is_known_again(make, tmp_path):
    used, path = make(1), tmp_path / "run"
    for steps, env in (5, used), (10, used), (15, make(1)):
        assert tr.train(env, tr.QLearning(gamma=1 if steps == 5 else 1.0), steps=steps, checkpoint=path).steps == steps
    with pytest.raises(ValueError, match="differs in its"):
        tr.train(make(2), tr.QLearning(gamma=1), steps=20, checkpoint=path)


def test_whatever_a_function_reads_is_part_of_it():
    helpers, table = types.ModuleType("helpers"), {"rates": [1]}
    helpers.pay = lambda: 1

    def rule(state):
        return helpers.pay() * table["rates"][0]

    marks = [digest(rule), digest(rule)]
    helpers.pay = lambda: 2
    marks.append(digest(rule))
    table["rates"][0] = 3
    assert len({*marks, digest(rule)}) == 3
