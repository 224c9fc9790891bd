"""Contenders take turns within one process, so that each ratio compares neighbouring moments."""

import importlib.util
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import tabrl as tr

BACKENDS = ["numba"] if tr.backends.missing_core() else ["cpp", "numba"]
BRIEF = 0.005  # seconds; in a race of shorter turns, each contender has an untimed one first
RESULTS = []  # of the case under way


class Settings(NamedTuple):
    rounds: int
    scale: float
    icu_sepsis: Path | None = None
    problem: str | None = None

    def sized(self, count, least=1):
        return max(int(count * self.scale), least)


@dataclass
class Contender:
    name: str
    run: Callable[[Any], Any]  # takes what `prepare` returns
    work: float = 1.0  # steps, games or solves in one run
    quality: Callable[[Any], float] | None = None
    prepare: Callable[[int], Any] = int  # untimed; takes the round, which is the seed
    ours: bool = True  # unless it is among the baselines


class Peak:
    """The most by which the process's resident memory rises inside a `with`, sampled from another process."""

    WATCH = """
import psutil, select, sys
process = psutil.Process(int(sys.argv[1]))
first = most = process.memory_info().rss
print(flush=True)
while not select.select([sys.stdin], [], [], 0.002)[0]:
    most = max(most, process.memory_info().rss)
print(max(most, process.memory_info().rss) - first)
"""

    def __enter__(self):
        command = [sys.executable, "-c", self.WATCH, str(os.getpid())]
        self._watcher = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._watcher.stdout.readline()
        return self

    def __exit__(self, *_):
        self.bytes = int(self._watcher.communicate()[0])


def timed(function, *arguments):
    began = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - began, result


def duration(seconds):
    unit, size = next(pair for pair in (("s", 1), ("ms", 1e-3), ("us", 1e-6), ("ns", 0)) if seconds >= pair[1])
    return f"{seconds / (size or 1e-9):.3g} {unit}"


def note(title, text="", **figures):
    """A measurement with no rival."""
    RESULTS.append({"title": title, "text": text, **figures})
    print(f"  {title}: {text}" if text else f"\n{title}", flush=True)


def installed(peer, module=None):
    if not (found := importlib.util.find_spec(module or peer)):
        note(peer, "skipped, since it is not installed", skipped=True)
    return bool(found)


def near(share):
    """Judges the scores of some rounds right if their median is this near to the baseline's."""
    return lambda scores, theirs: abs(np.median(scores) - np.median(theirs)) <= share * abs(np.median(theirs))


def no_worse(margin):
    """For a loss: right unless every round is more than this above every round of the baseline."""
    return lambda scores, theirs: scores.min() <= theirs.max() + margin


def warm(size):
    """A virtual machine's host takes back idle memory, and is slow to give it again. This has it ready."""

    def prepare(seed):
        np.ones(size // 8)
        return seed

    return prepare


def race(title, contenders, rounds, quality="", baselines=1, right=None, rivals=True):
    """Prints each contender's median time, and its speed as a ratio to the fastest of the first `baselines`.

    A first round, which compiles and warms up, is not counted. A contender whose qualities fail
    `right(its, the first's)` has no speed. `rivals=False` says that the baseline does other work, for scale only.
    """
    times, scores = np.zeros((2, rounds + 1, len(contenders)))
    for seed in range(rounds + 1):
        brief = seed and np.max(times[seed - 1] * [each.work for each in contenders]) < BRIEF
        for index, contender in enumerate(contenders):
            if brief:  # or whichever follows its own code would find the caches warm, and the others not
                contender.run(contender.prepare(seed))
            seconds, result = timed(contender.run, contender.prepare(seed))
            times[seed, index] = seconds / contender.work
            scores[seed, index] = contender.quality(result) if contender.quality and seed else np.nan
            del result
    times, scores = times[1:], scores[1:].T
    judged = (right and contender.quality for contender in contenders)
    wrong = np.array([bool(check) and not right(score, scores[0]) for check, score in zip(judged, scores, strict=True)])
    times[:, wrong] = np.nan
    reference = np.nan_to_num(np.median(times[:, :baselines], axis=0), nan=np.inf).argmin()
    print(f"\n{title}\n  {'':44}{'time':>10}  {'ratio (least to most)':26}{quality}")
    rows = []
    for index, (contender, taken, score) in enumerate(zip(contenders, times.T, np.median(scores, axis=1), strict=True)):
        ratio, shown = times[:, reference] / taken, "" if np.isnan(score) else f"{score:.3g}"
        figures = {
            "seconds": np.median(taken),
            "ratio": np.median(ratio),
            "least": ratio.min(),
            "most": ratio.max(),
            "quality": score,
        }
        plain = {name: float(value) if np.isfinite(value) else None for name, value in figures.items()}
        rows.append(
            {
                "name": contender.name,
                "ours": index >= baselines and contender.ours,
                "wrong": bool(wrong[index]),
                **plain,
            }
        )
        speed = (
            f"{duration(np.median(taken)):>10}  {'{ratio:.3g} ({least:.3g} to {most:.3g})'.format(**figures):25} "
            if not wrong[index]
            else f"{'wrong':>10}{'':28}"
        )
        print(f"  {contender.name:44}{speed}{shown}", flush=True)
    RESULTS.append(
        {"title": title.strip(), "against": contenders[reference].name, "rivals": rivals, "contenders": rows}
    )
