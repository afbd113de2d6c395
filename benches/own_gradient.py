"""`polyak.estimate` against SciPy's BFGS with a differenced sandwich, on one NumPy gradient.

It needs the polyak package and SciPy: `python benches/own_gradient.py [ROUNDS]`.
"""

import json
import sys
from pathlib import Path

from processes import run

METHODS = {
    "polyak": "`polyak.estimate`",
    "bfgs": "BFGS, on the same gradient",
    "summed": "BFGS, on a gradient rewritten to be summed",
}


def main(rounds: int) -> None:
    print(
        "| Columns | Method | Gradients a row | CPU seconds | Against BFGS "
        "| MB beside the data | Gap |"
    )
    print("|---|---|---:|---:|---:|---:|---:|")
    job = Path(__file__).with_name("own_gradient_job.py")
    for columns in ("standardised", "raw"):
        turns = [
            {name: json.loads(run([sys.executable, job, name, columns]).output) for name in METHODS}
            for _ in range(rounds)
        ]
        best = {
            name: min((it[name] for it in turns), key=lambda it: it["time"]) for name in METHODS
        }
        for name, it in best.items():
            print(
                f"| {columns} | {METHODS[name]} | {it['gradients']:.0f} | {it['time']:.1f} "
                f"| {it['time'] / best['bfgs']['time']:.2f} | {it['megabytes']:.0f} "
                f"| {it['gap']:.3f} |"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
