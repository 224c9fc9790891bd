"""Contenders take turns within one process, so that each ratio compares neighbouring moments."""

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


class Settings(NamedTuple):
    rounds: int
    scale: float
    icu_sepsis: Path | None

    def sized(self, count, least=1):
        return max(int(count * self.scale), least)


@dataclass
class Contender:
    name: str
    run: Callable[[Any], Any]  # takes what `prepare` returns
    work: float = 1.0  # steps, games or solves in one run
    quality: Callable[[Any], float] | None = None
    prepare: Callable[[int], Any] = int  # untimed; takes the round, which is the seed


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


def race(title, contenders, rounds, quality="", baselines=1):
    """Prints each contender's median time, and its speed as a ratio to the fastest of the first `baselines`.

    A first round, which compiles and warms up, is not counted.
    """
    times, scores = np.zeros((2, rounds + 1, len(contenders)))
    for seed in range(rounds + 1):
        for index, contender in enumerate(contenders):
            seconds, result = timed(contender.run, contender.prepare(seed))
            times[seed, index] = seconds / contender.work
            scores[seed, index] = contender.quality(result) if contender.quality and seed else np.nan
    times, scores = times[1:], scores[1:]
    reference = np.median(times[:, :baselines], axis=0).argmin()
    ratios = times[:, [reference]] / times
    print(f"\n{title}\n  {'':44}{'time':>10}  {'ratio (least to most)':26}{quality}")
    for contender, time_taken, ratio, score in zip(contenders, times.T, ratios.T, scores.T, strict=True):
        spread = f"{np.median(ratio):.3g} ({ratio.min():.3g} to {ratio.max():.3g})"
        shown = "" if np.isnan(score).all() else f"{np.median(score):.3g}"
        print(f"  {contender.name:44}{duration(np.median(time_taken)):>10}  {spread:26}{shown}", flush=True)
