import json
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from saving.things import THINGS, Q, on_walk
from simulated import hashed, legal, reset, step, walk
from support import BACKENDS, gym

import tabrl as tr
from tabrl import bandits
from tabrl.saving.archive import read_archive, write_archive
from tabrl.saving.values import summary

FORMAT_1 = Path(__file__).parent / "format_1"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved"


@pytest.mark.parametrize("name", THINGS)
def test_what_is_loaded_is_what_was_saved(name, path):
    (thing := THINGS[name]()).save(path)
    assert [each.name for each in path.parent.iterdir()] == ["saved"]
    assert summary(tr.load(path)) == summary(thing)
    with np.load(path, allow_pickle=False) as file:
        assert json.loads(file["header"].item())["tabrl"] == 1
        assert all(file[member].dtype != object for member in file)


def test_files_of_format_1_still_open():
    old = {name: tr.load(FORMAT_1 / f"{name}.npz") for name in THINGS}
    assert (old["mdp"].states.tolist(), old["mdp"].time_limit) == (["a", "end", (1, "b")], 9)
    assert tr.solve(old["mdp"], gamma=0.9).start_value == pytest.approx(3.7)
    assert old["run"].resume(steps=5000).optimality_gap.tolist() == [0, 0]
    assert old["bandit_run"].resume(steps=10).pulls.sum() == 50
    assert (old["simulator_run"].steps, old["simulator_run"].table[99, 0].tolist()) == (300, [-1] * 3)
    assert (
        old["tiled_run"].policy.act((2, 1), legal=[0, 1, 2]) == old["linear_policy"].act((2, 1), legal=[0, 1, 2]) == 2
    )
    assert (old["policy"].act("a"), old["hashed_policy"].act((0, 1))) == ("=1+1", 2)
    assert (old["table"].values.tolist(), old["hashed_table"][5, 500].tolist()) == ([[1, -np.inf], [2, 3]], [0, 2])
    old["agent"].observe((0, 0), 0, 8, (0, 0), True)
    assert old["agent"].table[5, 500].tolist() == [0, 4]
    assert old["bandit_agent"].weights.tolist() == [[0, 0], [2, 0]]


@pytest.mark.parametrize(
    ("problem", "learner", "options"),
    [
        (lambda: gym("Taxi-v4"), Q, {"actors": 3, "runs": 2, "evaluate_every": 400}),
        (lambda: gym("FrozenLake-v1"), tr.TD(gamma=1, lam=0.9, policy=dict.fromkeys(range(16), 1)), {"record": True}),
        (tr.problems.tic_tac_toe, tr.Afterstates(method="monte_carlo"), {}),
        (walk, tr.DoubleQLearning(gamma=0.9), {"table": hashed(initial=3), "runs": 2}),
        (walk, tr.DynaQ(gamma=0.9), {"table": np.ones((6, 2, 3))}),
        (walk, tr.Reinforce(gamma=0.9), {"features": tr.Aggregation(np.arange(12) // 3)}),
        (lambda: bandits.Linear(np.eye(3)), bandits.LinearThompson(), {"runs": 2}),
    ],
)
def test_a_run_resumes_under_the_other_backend_as_if_it_had_never_stopped(problem, learner, options, path):
    whole = tr.train(problem := problem(), learner, steps=1000, seed=1, **options)
    tr.train(problem, learner, steps=333, seed=1, backend=BACKENDS[0], **options).save(path)
    resumed = tr.load(path, problem).resume(steps=667, backend=BACKENDS[-1])
    for name in "q", "value", "weights", "regret", "visits":
        np.testing.assert_equal(getattr(resumed, name), getattr(whole, name))
    np.testing.assert_array_equal(resumed.curve.returns, whole.curve.returns)


def test_a_simulator_is_known_again(path):
    on_walk().save(path)
    with pytest.raises(ValueError, match=r"load\(path, problem="):
        tr.load(path).resume(steps=1)
    options = {
        "n_actions": 3,
        "shape": (6, 2),
        "legal": legal,
        "time_limit": 40,
        "params": walk().params,
        "compiled": False,
    }
    assert tr.load(path, tr.Simulator(reset, step, **options)).resume(steps=1).steps == 301
    others = {"params": walk().with_params(slip=0.3), "code": tr.Simulator(lambda s, rng, walk: None, step, **options)}
    for what, other in (others | {"time_limit": walk().with_time_limit(9), "kind": gym("Taxi-v4")}).items():
        with pytest.raises(ValueError, match=f"differs from this one in its {what}"):
            tr.load(path, other)


def test_a_live_run_and_a_function_are_given_again(path):
    tr.train(tr.Live("MountainCar-v0", bins=4), Q, steps=50).save(path)
    assert tr.load(path, gymnasium.make("MountainCar-v0")).resume(steps=5).steps == 55

    def slope(state):
        return 1.0, state[0] / 6

    (run := on_walk(features=tr.Features(slope, size=2))).save(path)
    with pytest.raises(ValueError, match=r"functions=\[slope\]"):
        tr.load(path, walk()).resume(steps=1)
    np.testing.assert_array_equal(
        tr.load(path, walk(), functions=[slope]).resume(steps=9).weights, run.resume(steps=9).weights
    )


@pytest.mark.skipif("cpp" not in BACKENDS, reason="numba is the backend")
def test_a_loaded_policy_needs_no_numba():
    script = f"""
import sys; sys.modules["numba"] = None
import tabrl as tr
for name, state in ("policy", "a"), ("hashed_policy", (0, 1)), ("linear_policy", (2, 1)):
    print(tr.load({str(FORMAT_1)!r} + f"/{{name}}.npz").act(state, legal=None if state == "a" else [0, 1, 2]))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["=1+1", "2", "2"]


@pytest.mark.parametrize("name", ["table", "hashed_table", "simulator_run", "hashed_policy"])
def test_a_mapped_file_is_read_only_and_takes_no_memory(name, path, monkeypatch):
    THINGS[name]().save(path)
    assert summary(tr.load(path, mmap=True)) == summary(tr.load(path))
    big = tr.QTable(2**22, 4, dtype=np.float32)
    big[7] = [0, 5, 0, 0]
    big.save(path)
    monkeypatch.setattr("tabrl.checks.free_memory", lambda: 10**6)
    with pytest.raises(MemoryError, match="mmap=True"):
        tr.load(path)
    table = tr.load(path, mmap=True)
    assert (table.lookup([7], [1]).tolist(), table.greedy(7)) == ([5], 1)
    with pytest.raises(ValueError, match="read-only"):
        table.update(7, 1, 0)


@given(st.sampled_from(sorted(THINGS)), st.data())
def test_damage_is_reported_or_harmless(tmp_path_factory, name, data):
    whole, path = bytearray((FORMAT_1 / f"{name}.npz").read_bytes()), tmp_path_factory.getbasetemp() / "damaged"
    at = data.draw(st.integers(0, len(whole) - 1))
    path.write_bytes(whole[:at])
    with pytest.raises(ValueError, match=r"cut short|not a tabrl file"):
        tr.load(path)
    whole[at] ^= data.draw(st.integers(1, 255))
    path.write_bytes(whole)
    try:
        found = summary(tr.load(path))
    except ValueError as error:
        found = str(error)
    assert str(path) in found or found == summary(tr.load(FORMAT_1 / f"{name}.npz"))


def test_foreign_newer_and_edited_files_are_refused(path):
    def refused(message):
        with pytest.raises(ValueError, match=message):
            tr.load(path)

    def rewrite(**arrays):
        with path.open("wb") as file:
            np.savez(file, **arrays)

    path.write_text("state,action")
    refused("is not a tabrl file")
    rewrite(q=np.zeros(3))
    refused("is not a tabrl file")
    rewrite(header=np.array(b'{"tabrl": 2}'))
    refused("format 2.*newer")
    header, arrays = read_archive(FORMAT_1 / "run.npz")
    arrays["training.arrays.lanes"]["pair"] = 10**9
    rewrite(**arrays, header=np.array(json.dumps(header).encode()))
    refused("lanes is missing or was changed")
    write_archive(path, header, arrays)
    refused("pair is out of range")


def test_a_failed_save_leaves_the_earlier_file(path, monkeypatch):
    THINGS["table"]().save(path)
    before = path.read_bytes()
    monkeypatch.setattr("os.fsync", lambda _: (_ for _ in ()).throw(OSError(28, "No space left on device")))
    with pytest.raises(OSError, match="No space"):
        THINGS["mdp"]().save(path)
    assert (path.read_bytes(), len(list(path.parent.iterdir()))) == (before, 1)
