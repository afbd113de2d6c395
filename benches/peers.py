"""polyak against other tools, on one logistic regression. Run it with `cargo xtask compare`."""

import json
import statistics
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from processes import Command, Run, best_of, fit, job, run

ROWS = 1_000_000
TERMS = 20
VOWPAL_CONSTANT = 11_650_396
VOWPAL_SLOTS = 2**18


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


def vowpal_estimates(model: Path, replicas: int) -> list[float]:
    """The mean of the replicas, whose weights lie side by side in slots of a power of two."""
    pairs = (line.split(":") for line in model.read_text().split("\n:0\n")[1].splitlines())
    weights = {int(slot): float(weight.split()[0]) for slot, weight in pairs}
    stride = 1 << (replicas - 1).bit_length()
    return [
        statistics.fmean(weights[(feature * stride + b) % VOWPAL_SLOTS] for b in range(replicas))
        for feature in [VOWPAL_CONSTANT, *range(1, TERMS + 1)]
    ]


def column(result: Run, name: str) -> list[float]:
    return [term[name] for term in json.loads(result.output)["terms"]]


def main(polyak: str, folder: Path) -> None:
    table, text = folder / "rows.csv", folder / "rows.vw"
    run(job("generate", table, ROWS, TERMS))
    run(job("to_vowpal", table, text))
    models = {
        "Vowpal Wabbit, no intervals": (folder / "one.model", 1),
        "Vowpal Wabbit, 200 replicas": (folder / "many.model", 200),
    }
    one, many = models
    commands = {
        "polyak, 1000 replicas": fit(polyak, table),
        "polyak, 200 replicas": fit(polyak, table, "--replicas", 200),
        "polyak, 1000 replicas, --stream": fit(polyak, table, "--stream"),
        "polyak, 200 replicas, --stream": fit(polyak, table, "--replicas", 200, "--stream"),
        "polyak, --interval sandwich": fit(polyak, table, "--interval", "sandwich"),
        "glum, robust errors": job("glum", table),
        "statsmodels, HC0": job("statsmodels", table),
        one: vowpal(text, models[one][0]),
    }
    runs = best_of(3, commands)
    runs[many] = run(vowpal(text, models[many][0], "--bootstrap", 200))

    exact = runs["statsmodels, HC0"]
    exact_fit = list(zip(column(exact, "estimate"), column(exact, "std_error"), strict=True))
    peers = ("glum", "statsmodels", "polars", "vowpalwabbit")
    print(f"{ROWS} rows, {TERMS} terms, {table.stat().st_size / 1e6:.0f} MB")
    print(", ".join(f"{name} {version(name)}" for name in peers))
    print("\n| Tool | Seconds | Against glum | Peak MB | Gap |\n|---|---|---|---|---|")
    for name, result in runs.items():
        found = vowpal_estimates(*models[name]) if name in models else column(result, "estimate")
        gap = max(
            abs(x - centre) / error for x, (centre, error) in zip(found, exact_fit, strict=True)
        )
        ratio = result.seconds / runs["glum, robust errors"].seconds
        print(
            f"| {name} | {result.seconds:.2f} | {ratio:.2f} | {result.megabytes:.0f} | {gap:.3f} |"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
