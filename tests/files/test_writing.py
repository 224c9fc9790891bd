import csv

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pytest import approx
from support import gym, mdps, model

import tabrl as tr
from tabrl.offline.log import Log
from tabrl.tables.hashing import Index
from tabrl.tables.labels import Labels
from tabrl.tables.spaces import StateSpace
from tabrl.tables.vector_policy import TablePolicy, VectorPolicy

FORMS = "csv", "csv.gz", "parquet", "frame"
FEW = settings(max_examples=12, deadline=None, suppress_health_check=list(HealthCheck))
ATOMS = (
    st.integers() | st.text(min_size=1, max_size=4) | st.sampled_from(["=1+1", "7", "007", "NA", "(1, 2)", " a", "'a'"])
)


@pytest.fixture
def out(tmp_path):
    def through(thing, form="csv"):
        if form == "frame":
            return thing.to_frame()
        thing.write(tmp_path / f"out.{form}")
        return tmp_path / f"out.{form}"

    return through


def assert_same(one, other):
    assert one.states.tolist() == other.states.tolist()
    assert one.actions[one._pairs.action].tolist() == other.actions[other._pairs.action].tolist()
    for mine, theirs in zip(one._transitions, other._transitions, strict=True):
        assert np.asarray(mine).tobytes() == np.asarray(theirs).tobytes()
    assert one._dynamics.final_states.tolist() == other._dynamics.final_states.tolist()
    assert one.start == approx(other.start, rel=1e-14)
    assert one.time_limit == other.time_limit


def ring(labels):
    return model(*((a, b, 1, b, 0.1) for a, b in zip(labels, labels[1:] + labels[:1], strict=True)))


@FEW
@given(mdps(), st.sampled_from(FORMS))
def test_a_model_reads_back_bit_for_bit(out, mdp, form):
    assert_same(tr.read_mdp(out(mdp, form)), mdp)


@FEW
@given(st.lists(ATOMS | st.tuples(ATOMS, ATOMS), min_size=1, max_size=5, unique=True), st.sampled_from(FORMS))
def test_any_labels_read_back(out, labels, form):
    assert_same(tr.read_mdp(out(ring(labels), form)), ring(labels))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("labels", [["7", "8"], [7, "7", "=1+1", (1, "a"), "(1, 'a')", ""], ["1", "1.0", 'a,"b']])
def test_labels_that_look_alike_stay_apart(out, labels, form):
    assert_same(tr.read_mdp(out(ring(labels), form)), ring(labels))


def test_the_start_may_be_on_a_terminal_state_that_nothing_reaches(out):
    mdp = model((0, 0, 1, 1, 2), n_states=3, start=[0.5, 0.125, 0.375], time_limit=9)
    assert_same(tr.read_mdp(out(mdp)), mdp)
    assert tr.read_mdp(out(mdp), {0: 1}, time_limit=3).time_limit == 3


def test_no_cell_is_a_formula(out):
    with out(ring(["=1+1", "+1", "-a", "@b", "\t=c", "plain"])).open(newline="") as file:
        states = {row["state"] for row in csv.DictReader(file)}
    assert states == {"'=1+1'", "'+1'", "'-a'", "'@b'", r"'\t=c'", "plain"}


def test_policies_of_every_form_read_back(out):
    mdp = gym("FrozenLake-v1")
    learned, mixed = (tr.train(mdp, kind(gamma=0.9), steps=20, seed=0) for kind in (tr.QLearning, tr.ActorCritic))
    best, timed = tr.solve(mdp, gamma=0.9), tr.solve(mdp, horizon=5)
    for result in learned, mixed, best, timed:
        for thing in result, result.policy:
            assert np.asarray(tr.read_policy(out(thing), mdp)) == approx(np.asarray(result.policy))
    frame = learned.to_frame()
    assert frame.action.isna().tolist() == (learned.visits.sum(1) == 0).tolist()
    assert best.to_frame().value.tolist() == best.value.tolist()


def test_a_policy_speaks_labels(out):
    mdp = model(("a", 1, 1, "end", 0), ("a", 4, 1, "end", 1))
    assert out(tr.solve(mdp, gamma=1).policy).read_text() == "state,action\na,4\nend,\n"


def test_several_runs_have_a_column_and_are_not_one_policy(out):
    mdp = gym("FrozenLake-v1")
    run = tr.train(mdp, tr.QLearning(gamma=0.9), steps=3000, runs=2, seed=0, evaluate_every=701)
    assert run.to_frame().value.tolist() == run.value.ravel().tolist()
    assert run.table.to_frame().query("run == 1").value.tolist() == run.q[1].ravel().tolist()
    curve = run.curve.to_frame().query("run == 1")
    assert curve.optimality_gap.dropna().tolist() == run.curve.optimality_gap[1].tolist()
    assert curve.episodes.sum() == run.episodes[1]
    with pytest.raises(ValueError, match="several policies"):
        tr.read_policy(out(run.policy), mdp)


def test_bandits_go_by_arm_and_prediction_by_state():
    run = tr.train(tr.bandits.Bernoulli([0.1, 0.9]), tr.bandits.UCB(1), steps=50, runs=2, seed=0)
    assert run.to_frame().pulls.tolist() == run.pulls.ravel().tolist()
    assert run.curve.to_frame().regret.iloc[-1] == approx(run.regret[1])
    run = tr.train(ring(["a", "b"]), tr.TD(gamma=0.5, policy={"a": "b", "b": "a"}), steps=50, seed=0)
    assert run.to_frame().to_dict("list") == {"state": ["a", "b"], "value": run.value.tolist()}


def test_vector_states_take_a_column_each(out):
    table = tr.QTable.hashed(2, 2)
    table[5, 6] = [1, 2]
    assert out(table).read_text() == "state_0,state_1,action,value\n5,6,0,1.0\n5,6,1,2.0\n"
    scores, actions = np.array([[1.0, 2], [np.nan, np.nan]]), Labels.counting(2)
    hashed = TablePolicy(table._space, actions, scores[:1], Index(table._index.arrays, 2))
    assert out(hashed).read_text() == "state_0,state_1,action\n5,6,1\n"
    mdp = model(*(((0, s), a, 1, (0, 0), 0) for s in (0, 1) for a in (0, 1)))
    assert np.asarray(tr.read_policy(out(TablePolicy(StateSpace.box((1, 2)), actions, scores)), mdp)).tolist() == [1, 0]
    with pytest.raises(TypeError, match="no list of states"):
        VectorPolicy.to_frame(
            type("Fitted", (VectorPolicy,), {"__repr__": lambda _: "it"})(table._space, actions, False)
        )


@pytest.mark.parametrize("form", ["csv", "parquet", "frame"])
@pytest.mark.parametrize("state", [["=a", "b", (1, 2)], np.array([[0.1, 2], [3, 4], [5, 6]]), np.array([0.5, 1, 2])])
def test_a_log_reads_back(out, state, form):
    ends = [False, form == "csv", True]
    log = Log(state=state, action=["7", "8", "7"], reward=[0.1, 2, 3], episode=[0, 0, 1], terminated=ends)
    back = tr.read_log(out(log, form))
    for name in "state", "action", "reward", "next_state", "terminated", "episode", "_unknown":
        assert getattr(back, name).tolist() == getattr(log, name).tolist()


def test_a_bad_path_leaves_nothing(tmp_path):
    with pytest.raises(ValueError, match="must end in"):
        ring([1]).write(tmp_path / "m.xlsx")
    with pytest.raises(FileNotFoundError):
        ring([1]).write(tmp_path / "absent" / "m.csv")
    assert not list(tmp_path.iterdir())
