"""How the command's time and memory change with the rows, the terms, the threads and Dask."""

import os
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from processes import Bench, Command, best_of, fit, print_header, print_row, run, script

# The profile's samples a second on each core.
FREQUENCY = 1000


def longer(bench: Bench, short: Path, long: Path) -> None:
    """Both files spill to disk under `--memory 64M`. The long one is run once.

    A long run has its share of slow spells, so it is set against the short runs' mean.
    """
    print_header("Fit", "Seconds", "Ten times the rows", "Ratio", "Peak MB", "Ten times the rows")
    for options in (["--memory", "64M"], ["--stream"]):
        few = [run(fit(bench.polyak, short, *options)) for _ in range(bench.rounds)]
        mean = sum(it.seconds for it in few) / len(few)
        many = run(fit(bench.polyak, long, *options))
        times = mean, many.seconds, many.seconds / mean
        print_row(f"`{' '.join(options)}`", *times, round(few[0].megabytes), round(many.megabytes))


def wider(bench: Bench, table: Path) -> None:
    commands = {"200 terms": fit(bench.polyak, table), "release": fit(bench.release, table)}
    print_header("Fit", "Seconds", "Peak MB")
    for name, it in best_of(1, commands).items():
        print_row(name, it.seconds, round(it.megabytes))


def dask(_: Bench, folder: Path) -> None:
    print(run(script("dask_scaling.py", folder)).output, end="", flush=True)


def serial_share(bench: Bench, table: Path) -> None:
    """The share of the default fit that two threads cannot divide."""
    commands = {f"{count}": fit(bench.polyak, table, "--threads", count) for count in (1, 2)}
    one, two = (it.seconds for it in best_of(bench.rounds, commands).values())
    print_header("Seconds on one thread", "On two", "Serial, by Amdahl's law")
    print_row(one, two, f"{2 * two / one - 1:.0%}")
    if not shutil.which("perf"):
        print("\nThere is no profile, since perf is not installed.")
        return
    samples = profile(commands["2"])
    lone = alone(samples)
    length = (samples[-1][0] - samples[0][0]) * FREQUENCY
    shares = f"{lone.total() / len(samples):.1%} of the work, and {lone.total() / length:.1%}"
    print(f"\nIn a profile, one core runs alone for {shares} of the time.")
    print_header("Running alone", "Of the work")
    for symbol, count in lone.most_common(6):
        print_row(f"`{symbol[:80]}`", f"{count / len(samples):.1%}")


def profile(command: Command) -> list[tuple[float, str, str]]:
    """The time, the core and the function of each sample, in order."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "perf.data")
        events = ["--event", "cpu-clock", "--freq", str(FREQUENCY), "--sample-cpu"]
        run(["perf", "record", "--quiet", "--no-buildid-cache", *events, "-o", file, *command])
        listing = ["perf", "script", "-i", os.fspath(file), "--fields", "cpu,time,ip,sym"]
        lines = subprocess.check_output(listing, text=True).splitlines()
    fields = (line.split(maxsplit=3) for line in lines)
    return sorted((float(time.rstrip(":")), core, symbol) for core, time, _, symbol in fields)


def alone(samples: list[tuple[float, str, str]]) -> Counter[str]:
    """The functions of the samples that have none from another core within half a period."""
    reach, lone = 0.51 / FREQUENCY, Counter[str]()
    for index, (time, core, symbol) in enumerate(samples):
        near = samples[max(index - 2, 0) : index + 3]
        if not any(abs(when - time) <= reach and where != core for when, where, _ in near):
            lone[symbol] += 1
    return lone
