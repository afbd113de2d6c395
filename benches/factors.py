"""Factors with many levels: as terms against glum, and absorbed against fereg."""

from importlib.metadata import version
from pathlib import Path

from processes import Bench, Command, best_of, fit, print_header, print_row, run, script

COLUMNS = "x1 + x2 + x3 + x4 + x5"
EFFECTS = "| worker + firm"


def against(bench: Bench, peer: str, cases: dict[str, tuple[Command, Command]]) -> None:
    """Times each case's command of ours beside the peer's."""
    print(peer, version(peer))
    print_header("Fit", "Seconds", f"{peer}'s", "Ratio", "Peak MB", f"{peer}'s", "Gap")
    for name, (own, other) in cases.items():
        ours, theirs = best_of(bench.rounds, {"polyak": own, peer: other}).values()
        times = ours.seconds, theirs.seconds, ours.seconds / theirs.seconds
        gap = f"{theirs.gap(ours.column('estimate')):.3f}"
        print_row(name, *times, round(ours.megabytes), round(theirs.megabytes), gap)


def as_terms(bench: Bench, table: Path) -> None:
    models = {"linear": ("y", "normal"), "logistic": ("event", "binomial")}
    cases = {
        f"500 levels, {family}": (
            fit(bench.polyak, table, formula=f"{outcome} ~ {COLUMNS} + store", family=family),
            script("jobs.py", "glum_with_stores", table, outcome, their_family),
        )
        for family, (outcome, their_family) in models.items()
    }
    against(bench, "glum", cases)


def absorbed(bench: Bench, panel: Path, ring: Path) -> None:
    models = {
        "absorbed, linear": (panel, f"y ~ {COLUMNS} {EFFECTS}", "linear"),
        "absorbed, Poisson": (panel, f"count ~ {COLUMNS} {EFFECTS}", "poisson"),
        "absorbed, linear, on the ring": (ring, f"y ~ x1 + x2 {EFFECTS}", "linear"),
    }
    cases = {
        name: (
            fit(bench.polyak, table, "--cluster", "worker", formula=formula, family=family),
            script("jobs.py", "fereg", table, formula, family),
        )
        for name, (table, formula, family) in models.items()
    }
    against(bench, "fereg", cases)


def large_panel(bench: Bench, panel: Path) -> None:
    options = "--cluster", "worker", "--memory", "256M"
    formula = f"y ~ {COLUMNS} {EFFECTS}"
    it = run(fit(bench.polyak, panel, *options, formula=formula, family="linear"))
    print_header("Fit", "Seconds", "Peak MB")
    print_row("absorbed, linear, `--memory 256M`", it.seconds, round(it.megabytes))
