"""Whole processes, with their time and peak memory.

A child's peak memory starts from its parent's, so no script that measures may import NumPy.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path | int]


@dataclass(frozen=True)
class Bench:
    """The commands under test, and how often to run each short case."""

    polyak: Path
    release: Path
    rounds: int


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str

    def column(self, name: str) -> list[float]:
        return [term[name] for term in json.loads(self.output)["terms"]]

    def gap(self, estimates: Sequence[float]) -> float:
        """The largest distance of `estimates` from this fit, in its standard errors."""
        terms = zip(estimates, self.column("estimate"), self.column("std_error"), strict=True)
        return max(abs(other - own) / error for other, own, error in terms)


def script(name: str, *arguments: str | Path | int) -> Command:
    """The command for a script in this folder."""
    return [sys.executable, Path(__file__).with_name(name), *arguments]


def fit(
    polyak: Path, file: Path, *options: str | int, formula: str = "y ~ .", family: str = "logistic"
) -> Command:
    model = ["--formula", formula, "--family", family, "--format", "json"]
    return [polyak, "fit", file, *model, *options]


def run(command: Command) -> Run:
    words = [str(word) for word in command]
    # These would hold a peer's linear algebra to kernels for another processor.
    pinned = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    environment = {name: value for name, value in os.environ.items() if name not in pinned}
    start = time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=environment) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), words)
    unit = 1 if sys.platform == "darwin" else 1024
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6, output)


def best_of(rounds: int, commands: dict[str, Command]) -> dict[str, Run]:
    """Each command's fastest run. They take turns, so that a slow spell hits them all."""
    runs = [{name: run(command) for name, command in commands.items()} for _ in range(rounds)]
    return {name: min((each[name] for each in runs), key=lambda r: r.seconds) for name in commands}


def print_row(*cells: object) -> None:
    """A line of a Markdown table, with fractions to two decimals."""
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---|" + "---:|" * (len(names) - 1))
