"""How polyak's time and memory grow. Run it with `cargo xtask compare scaling`.

It needs 8 GB of temporary disk space.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from processes import Run, best_of, fit, job, run


def print_line(name: str, result: Run, base: Run) -> None:
    rows = json.loads(result.output)["rows_used"]
    ratio = result.seconds / base.seconds
    print(f"| {name} | {rows} | {result.seconds:.1f} | {ratio:.1f} | {result.megabytes:.0f} |")


def compare(polyak: str, shapes: dict[str, tuple[int, int]], *options: str) -> None:
    """Fits a file of each number of rows and terms, and gives its time against the first's."""
    with tempfile.TemporaryDirectory() as folder:
        files = {name: Path(folder, f"{index}.csv") for index, name in enumerate(shapes)}
        for name, shape in shapes.items():
            run(job("generate", files[name], *shape))
        runs = best_of(1, {name: fit(polyak, file, *options) for name, file in files.items()})
    for name, result in runs.items():
        print_line(name, result, next(iter(runs.values())))


def stream(polyak: str, rows: int) -> Run:
    source = [str(word) for word in job("generate", "/dev/stdout", rows, 20)]
    with subprocess.Popen(source, stdout=subprocess.PIPE) as generator:
        return run(fit(polyak, "-", "--stream"), stdin=generator.stdout)


def main(polyak: str) -> None:
    print("| Case | Rows | Seconds | Against the smaller | Peak MB |\n|---|---|---|---|---|")
    compare(polyak, {"20 terms": (1_000_000, 20), "200 terms": (1_000_000, 200)})
    spilled = {"spilled, short": (2_000_000, 20), "spilled, long": (20_000_000, 20)}
    compare(polyak, spilled, "--memory", "128M")
    short = stream(polyak, 1_000_000)
    print_line("piped stream, short", short, short)
    print_line("piped stream, long", stream(polyak, 50_000_000), short)


if __name__ == "__main__":
    main(sys.argv[1])
