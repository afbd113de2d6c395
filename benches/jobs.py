"""The work that runs in a process of its own: making files, and the peers' fits.

Each job imports only what it needs, since a peer's imports count towards its time.
"""

import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

CHUNK_ROWS = 100_000


def generate(path: str, rows: str, terms: str) -> None:
    """Writes a logistic model's rows, with correlated columns and six decimals."""
    rng = np.random.default_rng(1)
    width = int(terms)
    slopes = rng.normal(size=width) / np.sqrt(width)
    with Path(path).open("wb") as file:
        for start in range(0, int(rows), CHUNK_ROWS):
            count = min(CHUNK_ROWS, int(rows) - start)
            x = rng.normal(size=(count, width)) + 0.5 * rng.normal(size=(count, 1))
            y = (rng.logistic(size=count) < x @ slopes - 0.5).astype(np.int8)
            frame = pl.DataFrame({"y": y} | {f"x{j + 1}": x[:, j] for j in range(width)})
            frame.write_csv(file, include_header=start == 0, float_precision=6)


def to_vowpal(path: str, target: str) -> None:
    """Rewrites a file in Vowpal Wabbit's own format, with its features numbered."""
    frame = pl.read_csv(path)
    features = [pl.format(f"{name[1:]}:{{}}", name) for name in frame.columns[1:]]
    lines = frame.select(pl.concat_str(2 * pl.col("y") - 1, pl.lit("|"), *features, separator=" "))
    lines.write_csv(target, include_header=False, quote_style="never")


def read(path: str) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    frame = pl.read_csv(path)
    return frame.drop("y").to_numpy(), frame["y"].cast(pl.Float64).to_numpy()


def print_fit(estimates: Iterable[float], std_errors: Iterable[float]) -> None:
    pairs = zip(estimates, std_errors, strict=True)
    print(json.dumps({"terms": [{"estimate": e, "std_error": s} for e, s in pairs]}))


def glum(path: str) -> None:
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(family="binomial", alpha=0, robust=True)
    model.fit(*read(path), store_covariance_matrix=True)
    print_fit([model.intercept_, *model.coef_], np.sqrt(np.diag(model.covariance_matrix_)))


def statsmodels(path: str) -> None:
    from statsmodels.discrete.discrete_model import Logit

    x, y = read(path)
    model = Logit(y, np.column_stack([np.ones(len(y)), x]), check_rank=False)
    result = model.fit(cov_type="HC0", disp=False)
    print_fit(result.params, result.bse)


if __name__ == "__main__":
    jobs: list[Callable[..., None]] = [generate, to_vowpal, glum, statsmodels]
    {job.__name__: job for job in jobs}[sys.argv[1]](*sys.argv[2:])
