import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import BACKENDS, gym

import tabrl as tr
from tabrl import backends
from tabrl.backends.structures import RANDOM


def test_an_argument_outranks_the_environment(monkeypatch):
    monkeypatch.setenv("TABRL_BACKEND", "numba")
    assert tr.train(gym("Taxi-v4"), tr.QLearning(gamma=0.9), steps=1).backend == "numba"
    assert backends.choose(BACKENDS[0]).name == BACKENDS[0]
    monkeypatch.setenv("TABRL_BACKEND", "gpu")
    with pytest.raises(ValueError, match=r"TABRL_BACKEND must be one of 'cpp', 'numba', not 'gpu'"):
        backends.choose()


def test_without_the_core_numba_is_used_and_the_reason_given(monkeypatch):
    monkeypatch.delenv("TABRL_BACKEND", raising=False)
    monkeypatch.setitem(backends.MODULES, "cpp", "tabrl._absent")
    monkeypatch.setattr(backends, "missing_core", backends.missing_core.__wrapped__)
    assert backends.choose() == ("numba", "the C++ core was not built (installing it needs a C++20 compiler)")
    with pytest.raises(ValueError, match="'cpp' is not available"):
        backends.choose("cpp")


def test_importing_loads_nothing_heavy():
    heavy = "{'numba', 'scipy', 'gymnasium', 'rich', 'typer', 'psutil'}"
    code = f"import sys, tabrl; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_the_generator_is_numpys_sfc64(backend):
    ours, theirs = np.zeros(1, RANDOM), np.random.SFC64()
    backends.choose(backend).kernels.seed_table(ours, np.uint64(12345))
    theirs.state = {**theirs.state, "state": {"state": np.array([12345, 0, 0, 1], np.uint64)}}
    theirs.random_raw(24)
    assert list(ours[0]) == list(theirs.state["state"]["state"])


def test_the_backends_mirror_each_other_file_for_file_and_name_for_name():
    root = Path(__file__).parents[2]
    modules = {path.stem: path for path in (root / "src/tabrl/backends/numba").glob("[a-z]*.py")}
    headers = {path.stem: path for path in (root / "csrc").glob("*.hpp")}
    assert modules.keys() - headers.keys() == {"pointers", "parcels"}  # what C++ has built in
    only_in_cpp = {"advance_kind", "advance_plain", "advance_with", "with_work"}  # they pick templates
    only_in_numba = {
        "is_linear",
        "keep",
        "kept",
        "choose_arms_at",
        "credit_arms_at",
        "take_turn_at",
    }  # C++ needs no function
    for name in headers.keys() - {"platform"}:
        cpp = re.findall(r"^(?:TABRL_INLINE|TABRL_APART|inline|void) [^(=]*?(\w+)\(", headers[name].read_text(), re.M)
        numba = re.findall(r"^def (\w+)", modules[name].read_text(), re.M)
        assert set(cpp) - only_in_cpp == set(numba) - only_in_numba, name
