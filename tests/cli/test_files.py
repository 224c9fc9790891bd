import json

import pytest
from support import DATA

import tabrl as tr
from tabrl.cli import main

MODEL = "state,action,next_state,probability,reward\nhome,go,shop,1,2\nhome,stay,home,1,0\nshop,go,end,1,4\n"
LOG = "s,a,r,sp\n1,3,-1,2\n1,4,-5,2\n2,3,-1,1\n"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.csv").write_text(MODEL)
    (tmp_path / "log.csv").write_text(LOG)
    (tmp_path / "start.csv").write_text("state,probability\nhome,1\n")

    def call(line, status=0):
        with pytest.raises(SystemExit) as caught:
            main(line.split())
        printed = capsys.readouterr()
        assert (caught.value.code or 0, len(printed.err.splitlines())) == (status, bool(status))
        return printed.err if status else json.loads(printed.out) if "--json" in line else printed.out

    return call


@pytest.mark.skipif(not DATA.exists(), reason="the public files are not here")
def test_the_sepsis_model(run):
    assert "0.875142" in run(
        f"solve {DATA}/icu_sepsis_transitions.csv.gz --start {DATA}/icu_sepsis_start.csv --gamma 1"
    )


@pytest.mark.parametrize("command", ["solve", "train --steps 1e4"])
@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.npz"])
def test_what_one_command_writes_another_evaluates(run, command, name):
    run(f"{command} model.csv --gamma 0.5 --out {name}")
    assert run(f"evaluate model.csv --start start.csv --gamma 0.5 --policy {name} --json")[
        "start_value"
    ] == pytest.approx(4)


@pytest.mark.parametrize("command", ["solve", "train --steps 1e4"])
def test_a_log_keeps_its_labels(run, command):
    run(f"{command} log.csv --log --gamma 0.5 --out found.npz")
    policy = getattr(found := tr.load("found.npz"), "policy", found)
    assert (policy.act(1), policy.act(2)) == (3, 3)


def test_a_checkpoint_goes_on(run):
    first = run("train cliff --steps 100 --checkpoint kept --json")
    assert run("train cliff --steps 300 --checkpoint kept --json")["seed"] == first["seed"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solve missing.csv", "missing.csv"),
        ("solve log.csv", "probability"),
        ("solve model.csv --out model.csv", "would overwrite the input"),
        ("solve model.csv --out nowhere/a.csv", "folder"),
        ("train model.csv --out a.xlsx", "must end in"),
        ("evaluate cliff --policy log.csv --out log.csv", "would overwrite"),
        ("train cliff --checkpoint k.npz --out k.npz", "would overwrite"),
        ("sweep cliff --grid alpha=0.1 --grid alpha=0.5", "twice"),
        ("solve cliff --start start.csv", "--start is for a file"),
        ("solve mountain_car", "no model"),
        ("train cliff --checkpoint model.csv", "not a tabrl file"),
    ],
)
def test_a_mistake_gets_one_line(run, line, message):
    assert message in run(line, 1)
