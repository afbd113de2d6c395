"""The peers' fits, each of which runs in a process of its own.

Each job imports only what it needs, since a peer's imports count towards its time.
"""

import json
import sys
from collections.abc import Callable, Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray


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


def glum_with_stores(path: str, outcome: str, family: str) -> None:
    from glum import GeneralizedLinearRegressor

    frame = pl.read_csv(path, columns=[outcome, "x1", "x2", "x3", "x4", "x5", "store"])
    x = frame.drop(outcome).cast({"store": pl.Enum(frame["store"].unique().sort())}).to_pandas()
    model = GeneralizedLinearRegressor(family=family, alpha=0, robust=True, drop_first=True)
    model.fit(x, frame[outcome].cast(pl.Float64).to_numpy(), store_covariance_matrix=True)
    print_fit([model.intercept_, *model.coef_], np.sqrt(np.diag(model.covariance_matrix_)))


def fereg(path: str, formula: str, family: str) -> None:
    from fereg import feols, fepois

    fit = {"linear": feols, "poisson": fepois}[family]
    result = fit(formula, pl.read_csv(path), vcov={"CRV1": "worker"})
    print_fit(result.coef(), result.se())


def statsmodels(path: str) -> None:
    from statsmodels.discrete.discrete_model import Logit

    x, y = read(path)
    model = Logit(y, np.column_stack([np.ones(len(y)), x]), check_rank=False)
    result = model.fit(cov_type="HC0", disp=False)
    print_fit(result.params, result.bse)


if __name__ == "__main__":
    jobs: list[Callable[..., None]] = [glum, glum_with_stores, fereg, statsmodels]
    {job.__name__: job for job in jobs}[sys.argv[1]](*sys.argv[2:])
