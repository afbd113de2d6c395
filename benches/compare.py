"""Times the command beside its first release and other tools, and prints tables in Markdown.

`cargo xtask compare` builds and installs what this needs, and then runs it.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import factors
import peers
import scaling
from processes import Bench, run, script

MILLION = 1_000_000


class Part(NamedTuple):
    """A measurement, and the name in tables.py and the rows of each file that it takes."""

    measure: Callable[..., None]
    files: list[tuple[str, int]]


PARTS = {
    "peers": Part(peers.one_fit, [("logistic.csv", MILLION), ("logistic.vw", MILLION)]),
    "serial": Part(scaling.serial_share, [("logistic.csv", MILLION)]),
    "scaling": Part(scaling.longer, [("logistic.csv", MILLION), ("logistic.csv", 10 * MILLION)]),
    "levels": Part(factors.as_terms, [("stores.csv", MILLION)]),
    "absorbed": Part(factors.absorbed, [("panel.csv", MILLION), ("ring.csv", MILLION)]),
    "large": Part(factors.large_panel, [("panel.csv", 20 * MILLION)]),
    "dask": Part(scaling.dask, [("logistic.parquet", 4 * MILLION)]),
    "bootstrap": Part(peers.bootstrap, [("logistic.csv", 100_000), ("logistic.vw", 100_000)]),
    "wide": Part(scaling.wider, [("wide.csv", 200_000)]),
}


def kept(folder: Path, name: str, rows: int) -> Path:
    """The file, which is written only if no earlier run has left it."""
    path = folder / f"{rows}-{name}"
    if not path.exists():
        unfinished = folder / f"unfinished-{path.name}"
        run(script("tables.py", name, rows, unfinished))
        unfinished.rename(path)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (all)")
    add("--polyak", type=Path, required=True, help="today's command")
    add("--release", type=Path, required=True, help="the command of release 0.1.0")
    add("--data", type=Path, required=True, help="the folder that keeps the files, 4 GB in all")
    add("--rounds", type=int, default=3, help="the runs of each short command; 0 only writes files")
    add("--shrink", type=int, default=1, help="divides the rows, for a quick trial")
    args = parser.parse_args()
    if unknown := [name for name in args.parts if name not in PARTS]:
        parser.error(f"there is no part {unknown[0]!r}: choose from {', '.join(PARTS)}")
    if args.rounds < 0 or args.shrink < 1:
        parser.error("--rounds must be at least 0, and --shrink at least 1")

    args.data.mkdir(parents=True, exist_ok=True)
    bench, failed = Bench(args.polyak, args.release, args.rounds), []
    for name in args.parts or PARTS:
        measure, files = PARTS[name]
        paths = [kept(args.data, file, rows // args.shrink) for file, rows in files]
        if args.rounds == 0:
            continue
        print(f"\n## {name}: {', '.join(path.name for path in paths)}", flush=True)
        try:
            measure(bench, *paths)
        except subprocess.CalledProcessError as error:
            print(error, file=sys.stderr)
            failed.append(name)
    if failed:
        raise SystemExit(f"these parts failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
