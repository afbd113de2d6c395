"""The covariance that averaged SGD should have."""

import numpy as np
from numpy.typing import ArrayLike

from polyak import _polyak
from polyak._arrays import Array, Schedule, matrix, vector


def sigma_n(
    hessian: ArrayLike, noise_covariance: ArrayLike, n: int, *, schedule: Schedule, burn_in: int = 0
) -> Array:
    """Σ_n: the covariance of √n times the average of n iterates, for SGD linearised at θ*.

    `hessian` and `noise_covariance` are the risk's Hessian and the gradient's covariance at θ*.
    A Jacobian that is not symmetric, such as TD learning's, may stand for the Hessian.
    The start is an iterate, so n is the number of steps plus one. After a `burn_in`, the factor
    is √(n - burn_in). `schedule` is as for `Sgd`. The time grows as n·d².
    """
    matrices = matrix("hessian", hessian), matrix("noise_covariance", noise_covariance)
    return _polyak.sigma_n(*matrices, n, schedule, burn_in)


def sigma_infinity(hessian: ArrayLike, noise_covariance: ArrayLike) -> Array:
    """Σ_∞ = G⁻¹ Σ G⁻ᵀ, the limit of `sigma_n`, for the Hessian G and the noise covariance Σ."""
    matrices = matrix("hessian", hessian), matrix("noise_covariance", noise_covariance)
    return _polyak.sigma_infinity(*matrices)


def samples_needed(
    hessian: ArrayLike,
    noise_covariance: ArrayLike,
    width: float,
    direction: int | ArrayLike = 0,
    *,
    level: float = 0.95,
    schedule: Schedule | None = None,
    burn_in: int = 0,
    offset: ArrayLike | None = None,
    most: int = 10**8,
) -> int | None:
    """The samples for which an interval `width` wide, from end to end, has this `level`.

    Args:
        hessian: As for `sigma_n`. A `Solution` of a few rows has an estimate of it,
        noise_covariance: and of this.
        width: The wanted width.
        direction: The index of a coordinate, or a vector u for the interval of u·θ.
        level: The wanted coverage.
        schedule: The steps of a hand-tuned run. Without them the answer is for an exact fit, or a
            run that tunes itself, and the other keywords have no part.
        burn_in: That run's burn-in.
        offset: Its start, less the minimiser.
        most: The search stops here, and the answer is then `None`.
    """
    matrices = matrix("hessian", hessian), matrix("noise_covariance", noise_covariance)
    along = combination("direction", direction, len(matrices[0]))
    start = np.zeros(len(along)) if offset is None else vector("offset", offset)
    run = None if schedule is None else (schedule, burn_in, start, most)
    return _polyak.samples_needed(*matrices, along, width, level, run)


def combination(name: str, given: int | ArrayLike, dim: int) -> Array:
    """The vector u of a linear function u·θ, which is given as such or as a coordinate's index."""
    if not isinstance(given, int | np.integer):
        return vector(name, given)
    if not -dim <= given < dim:
        raise ValueError(f"{name} is {given}, but there are only {dim} coordinates")
    return np.eye(1, dim, int(given) % dim).ravel()
