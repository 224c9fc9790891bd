"""Every example in the README and the manual runs, and prints what it shows."""

import doctest
import io
import re
import shlex
from pathlib import Path

import pytest

from tabrl.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(program):
    blocks = [block for page in PAGES for block in re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.S)]
    lines = (
        [part.removeprefix(program) for part in line.split(" && ") if part.startswith(program)]
        for line in "".join(blocks).splitlines()
    )
    return [" && ".join(parts) for parts in lines if parts]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not re.search(r"```python\n(?!>>>)", page.read_text("utf-8")), "write examples with >>> so that they run"
    assert not doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed


@pytest.mark.parametrize("arguments", commands("tabrl "))
def test_commands(arguments, capsys, monkeypatch, tmp_path):
    monkeypatch.setattr("sys.stdin", io.StringIO("q\n"))
    monkeypatch.chdir(tmp_path)
    for command in arguments.split(" && "):
        with pytest.raises(SystemExit) as caught:
            main(shlex.split(command))
        assert not caught.value.code
        assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w/.-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        text = (page.parent / path if path else page).read_bytes().decode("utf-8", "ignore")
        headings = re.findall(r"^#+ (.*)", text, re.M)
        assert anchor in ["", *(heading.lower().replace(" ", "-") for heading in headings)]
