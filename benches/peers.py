"""The command against its first release and other tools, on one logistic regression."""

import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from processes import Bench, Command, best_of, fit, print_header, print_row, run, script

TERMS = 20
VOWPAL_CONSTANT = 11_650_396
VOWPAL_SLOTS = 2**18
MODES = {"default": [], "sandwich": ["--interval", "sandwich"], "stream": ["--stream"]}


def vowpal(data: Path, model: Path, *options: str | int) -> Command:
    settings = ["--loss_function", "logistic", "--quiet", "--predict_only_model"]
    return [
        sys.executable,
        "-m",
        "vowpalwabbit",
        "-d",
        data,
        *settings,
        "--readable_model",
        model,
        *options,
    ]


def vowpal_estimates(model: Path) -> list[float]:
    pairs = (line.split(":") for line in model.read_text().split("\n:0\n")[1].splitlines())
    weights = {int(slot): float(weight.split()[0]) for slot, weight in pairs}
    return [weights[feature % VOWPAL_SLOTS] for feature in [VOWPAL_CONSTANT, *range(1, TERMS + 1)]]


def one_fit(bench: Bench, table: Path, text: Path) -> None:
    """The default fit, the sandwich and the stream, and what marginal effects add."""
    commands = {}
    for mode, options in MODES.items():
        commands[mode] = fit(bench.polyak, table, *options)
        commands[f"{mode}, release"] = fit(bench.release, table, *options)
    commands["margins"] = fit(bench.polyak, table, "--margins")
    commands["glum"] = script("jobs.py", "glum", table)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        runs = best_of(bench.rounds, {**commands, "Vowpal Wabbit": vowpal(text, model)})
        estimates = {name: runs[name].column("estimate") for name in commands}
        estimates["Vowpal Wabbit"] = vowpal_estimates(model)
    exact = runs["statsmodels"] = run(script("jobs.py", "statsmodels", table))
    estimates["statsmodels"] = exact.column("estimate")

    print(", ".join(f"{name} {version(name)}" for name in ("glum", "statsmodels", "vowpalwabbit")))
    print_header("Fit", "Seconds", "CPU seconds", "Of glum's", "Of Wabbit's", "Peak MB", "Gap")
    for name, it in runs.items():
        shares = [it.seconds / runs[peer].seconds for peer in ("glum", "Vowpal Wabbit")]
        gap = f"{exact.gap(estimates[name]):.3f}"
        print_row(name, it.seconds, it.cpu_seconds, *shares, round(it.megabytes), gap)
    print_header("Fit", "Times as fast as the release", "In CPU time")
    for mode in MODES:
        now, before = runs[mode], runs[f"{mode}, release"]
        print_row(mode, before.seconds / now.seconds, before.cpu_seconds / now.cpu_seconds)
    print(f"\n`--margins` adds {runs['margins'].seconds / runs['default'].seconds - 1:.0%}.")


def bootstrap(bench: Bench, table: Path, text: Path) -> None:
    """Against Vowpal Wabbit's own bootstrap, which is slow enough to be run once."""
    ours = best_of(bench.rounds, {"": fit(bench.polyak, table, "--replicas", 200)})[""]
    with tempfile.TemporaryDirectory() as folder:
        theirs = run(vowpal(text, Path(folder, "model"), "--bootstrap", 200))
    print_header("Replicas", "Seconds", "Vowpal Wabbit's", "Times as fast")
    print_row(200, ours.seconds, theirs.seconds, round(theirs.seconds / ours.seconds))
