import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from support import DATA

import tabrl as tr

HEADER = "state,action,next_state,probability,reward\n"
CLEAN = HEADER + "007,no,NA,0.25,1.5\n007,no,7,0.75,-2\nNA,go,7,1,3\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="given.csv"):
        data = text.encode() if isinstance(text, str) else text
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path / name

    return save


def public(name):
    if not (DATA / name).exists():
        pytest.skip(f"{name} is not here")
    return DATA / name


def assert_clean(mdp):
    assert mdp.states.tolist() == ["007", "7", "NA"]
    assert mdp.actions.tolist() == ["go", "no"]
    assert tr.solve(mdp, gamma=1).value == approx([-0.375, 0, 3])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "My model, version 2\n\n" + CLEAN,
        '"A title\non two lines",,,,\n' + CLEAN,
        CLEAN.replace("\nNA", "\n\n,,,,\n  \n,\nNA") + "\n\n",
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "Reward,Next State,note,ACTION,State,Probability\n1.5,NA,,no,007,.25\n-2,7,x,no,007,.75\n3,7,,go,NA,1",
    ],
)
def test_the_forms_that_people_save_give_one_model(saved, text):
    assert_clean(tr.read_mdp(saved(text)))


def test_gzip_parquet_and_frames_give_the_same(saved, tmp_path):
    frame = pl.read_csv(saved(CLEAN), schema_overrides={"state": pl.String})
    frame.write_parquet(tmp_path / "m.parquet")
    pandas = frame.to_pandas()
    frames = frame, pandas, pandas.astype({"state": object, "action": "category"}), pandas.set_index("state")
    for source in saved(CLEAN, "m.csv.gz"), tmp_path / "m.parquet", *frames:
        assert_clean(tr.read_mdp(source))


def test_a_path_means_that_local_file(saved, tmp_path):
    saved(HEADER + "1,1,1,1,1\n", "m1'.csv")
    for name in "m[1]'.csv", "m*.csv", "m?'.csv":
        assert_clean(tr.read_mdp(saved(CLEAN, name)))
    with pytest.raises(FileNotFoundError):
        tr.read_mdp(tmp_path / "*.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n" + HEADER + "\na,b,c,1,1\n,,,,\nb,b,c,1,oops\n", "row 6, column 'reward' is 'oops', not a finite"),
        (HEADER + "a,b,,1,1\n", "row 2, column 'next_state' is empty"),
        (HEADER + "a,b,c,1,1\nb,b,c,1,1,5\n", "row 3.*Columns"),
        (HEADER + "a,b,c,1,1\nb,b,c,1\n", "row 3.*Columns"),
        (HEADER + 'a,b,c,1,1\nb,"b,c,1,1\nc,b,c,1,1\n', "row 3.*quote"),
        (HEADER + "a,b,c,-1,1\n", "row 2, column 'probability'"),
        (HEADER + "a,b,c,0.5,1\n", "state 'a', action 'b': probabilities sum to 0.5"),
        (HEADER + 'a,b,c,1,"1,234"\n', "row 2.*decimals or thousands"),
        (HEADER.replace(",", ";") + "a;b;c;0,5;1\na;b;c;0,5;1.234\n", "row 3.*decimal commas"),
        (HEADER + "1,b,1.0,1,1\n", "row 2.*'1.0', which may or may not be '1'"),
        (HEADER + "\xe9,b,e\u0301,1,1\n", "row 2.*may or may not be"),
        (HEADER + "a,b,c,1,1\r\nb,b,c,1,1\nc,b,c,1,1\n", "more than one way"),
        (HEADER, "no rows"),
        ("", "empty"),
        ("state,action,next_state,reward\n1,1,1,1\n", "no column for probability"),
        ("r," + HEADER + "1,1,1,1,1,1\n", "could each be the reward"),
        ("terminatd," + HEADER + "1,1,1,1,1,1\n", "may be meant as terminated"),
        ("done," + HEADER + "2,1,1,1,1,1\n", "row 2, column 'done' is '2', not true or false"),
        ("idoutcome," + HEADER + "0,1,1,1,1,1\n1,1,1,1,1,1\n", "row 3.*several models"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_place(saved, text, message):
    with pytest.raises(ValueError, match=message):
        tr.read_mdp(saved(text))


@pytest.mark.parametrize("lost", [4, 8, 2000])
def test_a_gzip_file_cut_short_is_refused(tmp_path, lost):
    rows = "action,reward\n" + "".join(f"{k},{k}\n" for k in range(20_000))
    (tmp_path / "log.csv.gz").write_bytes(gzip.compress(rows.encode())[:-lost])
    with pytest.raises(ValueError, match=r"log\.csv\.gz"):
        tr.read_log(tmp_path / "log.csv.gz")


def test_a_frame_names_the_row_by_position():
    frame = pd.DataFrame({"action": [1, None, 2], "reward": [1, None, None]})
    with pytest.raises(ValueError, match="row 2, column 'reward' is empty"):
        tr.read_log(frame)


def test_a_frame_may_not_mix_7_and_its_text():
    columns = {"state": ["7", "8"], "action": 0, "next_state": ["end", 7], "probability": 1, "reward": 0}
    with pytest.raises(ValueError, match="could be terminal, or be state '7'"):
        tr.read_mdp(pd.DataFrame(columns))


def test_the_start_is_matched_by_label(saved):
    path = saved(HEADER + "7,a,end,1,0\n8,a,7,1,0\n")
    frame = pd.DataFrame({"state": ["8"], "probability": [1]})
    for start in saved("state,probability\n8,1\n", "start.csv"), frame, {"8": 1}, [0, 1, 0]:
        assert tr.read_mdp(path, start).start.tolist() == [0, 1, 0]
    with pytest.raises(ValueError, match=r"row 2.*not a state"):
        tr.read_mdp(path, saved("state,probability\n9,1\n", "start.csv"))


def test_a_log_takes_its_state_from_several_columns(saved):
    path = saved("who,x,y,colour,move,pay\nann,1,0.5,red,4,1\nbob,3,2,red,1,2\nann,2,1.5,blue,1,3\n")
    names = {"action": "move", "reward": "pay", "episode": "who"}
    log = tr.read_log(path, state=["x", "y"], **names)
    assert log.state.tolist() == [[1, 0.5], [2, 1.5], [3, 2]]
    assert (log.action.tolist(), log.terminated.tolist()) == ([4, 1, 1], [False, True, True])
    assert tr.read_log(path, state=["x", "colour"], **names).next_state[0] == (2, "blue")


def test_only_a_terminated_row_may_lack_its_next_state(saved):
    text = "s,a,r,sp,done\n1,1,0,2,no\n2,1,1,,yes\n"
    for source in saved(text), pd.read_csv(saved(text)):
        assert tr.read_log(source).next_state.tolist() == [2, 2]
    with pytest.raises(ValueError, match="row 3, column 'sp' is empty"):
        tr.read_log(saved(text.replace("yes", "no")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,r,propensity\n1,1,0.5\n\n1,1,0\n", "row 4, column 'propensity' is '0'"),
        ("a,r,propensity\n1,1,1.5\n", "row 2, column 'propensity' is '1.5'"),
        ("episode,s,a,r,done\n1,1,1,1,1\n1,2,1,1,1\n", "row 2 is flagged terminated"),
    ],
)
def test_a_mistake_in_a_log_is_named_by_the_files_row(saved, text, message):
    with pytest.raises(ValueError, match=message):
        tr.read_log(saved(text))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("007,no\n", "no action for state 'NA'"),
        ("007,no\nNA,no\n", "row 3.*not a legal action"),
        ("007,no\nNA,\n", "row 3, column 'action' is empty"),
        ("007,no\n007,no\nNA,go\n", "another row"),
        ("8,no\n", "not a state"),
    ],
)
def test_a_policy_must_fit_its_model(saved, rows, message):
    with pytest.raises(ValueError, match=message):
        tr.read_policy(saved("state,action\n" + rows, "policy.csv"), tr.read_mdp(saved(CLEAN)))


def test_public_files():
    river = tr.solve(tr.read_mdp(public("riverswim.csv")), gamma=0.9)
    assert river.value == approx([1530.9640, 2097.9877, 3064.0281, 4520.8668, 6680.8748, 9875.2755], abs=1e-4)
    sepsis = tr.read_mdp(public("icu_sepsis_transitions.csv.gz"), public("icu_sepsis_start.csv"))
    assert tr.solve(sepsis, gamma=1).start_value == approx(0.875142, abs=1e-6)
    log = tr.read_log(public("open_bandit_bts_men.csv.gz"))
    assert np.mean(log.reward / 34 / log.propensity) == approx(0.00300863, abs=1e-8)


def test_duckdb_loads_on_first_use_and_pandas_is_not_needed(tmp_path):
    script = """
import sys, tabrl as tr
assert not {"duckdb", "pandas"} & set(sys.modules)
sys.modules["pandas"] = sys.modules["pyarrow"] = None
tr.MDP.from_transitions(state=["a"], action=["x"], next_state=["b"], probability=[1], reward=[1]).write("m.csv")
assert tr.read_mdp("m.csv").states.tolist() == ["a", "b"]
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)


def test_a_truncated_episode_does_not_pass_for_a_terminated_one(saved):
    rows = "1,a,go,1,b,1,1\n2,b,go,5,c,1,0\n"
    header = "episode,state,action,reward,next_state,{},truncated\n"
    assert tr.read_log(saved(header.format("Done") + rows)).terminated.tolist() == [False, True]
    assert tr.read_log(saved(header.format("terminated") + rows)).terminated.tolist() == [True, True]
    assert tr.read_log(saved(header.format("note") + rows.replace(",0\n", ",\n"))).terminated.tolist() == [False, True]
    with pytest.raises(ValueError, match="row 3, column 'truncated' is 'maybe', not true or false"):
        tr.read_log(saved(header.format("note") + rows.replace(",0\n", ",maybe\n")))
    with pytest.raises(ValueError, match="row 2 is flagged truncated, but its episode has later rows"):
        tr.read_log(saved(header.format("note") + rows.replace("2,b", "1,b")))


@pytest.mark.parametrize("ends", [{"done": [0, 1] * 2}, {"terminated": 0}, {}])
def test_a_truncated_row_ends_its_episode_though_the_next_starts_where_it_led(ends):
    steps = {"state": [0, 1] * 2, "action": 0, "reward": 1, "next_state": [1, 0] * 2, "propensity": 1}
    log = tr.read_log(pd.DataFrame(steps | ends | {"cut": [0, 1] * 2}), truncated="cut")
    assert (log.n_episodes, log.terminated.any()) == (2, False)
    assert tr.evaluate_off_policy(log, "uniform", gamma=1).logged_value == 2


@pytest.mark.parametrize("odd", ["007", "+7", "7.5", "7e0", "0x7", "7_0", "-0", "9" * 20])
def test_a_label_that_only_casts_to_an_integer_stays_as_typed(saved, odd):
    states = tr.read_mdp(saved(f"{HEADER}7,0,{odd},1,0\n-3,0,7,1,0\n")).states.tolist()
    assert states == ([-3, 7, int(odd)] if len(odd) == 20 else sorted(["-3", "7", odd]))
