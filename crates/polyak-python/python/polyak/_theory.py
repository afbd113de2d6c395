"""The covariance that averaged SGD should have."""

from numpy.typing import ArrayLike

from polyak import _polyak
from polyak._arrays import Array, Schedule, matrix


def sigma_n(
    hessian: ArrayLike, noise_covariance: ArrayLike, n: int, *, schedule: Schedule, burn_in: int = 0
) -> Array:
    """Σ_n: the covariance of √n times the average of n iterates, for SGD linearised at θ*.

    `hessian` and `noise_covariance` are the risk's Hessian and the gradient's covariance at θ*.
    The start is an iterate, so n is the number of steps plus one. After a `burn_in`, the factor
    is √(n - burn_in). `schedule` is as for `Sgd`. The time grows as n·d².
    """
    matrices = matrix("hessian", hessian), matrix("noise_covariance", noise_covariance)
    return _polyak.sigma_n(*matrices, n, schedule, burn_in)


def sigma_infinity(hessian: ArrayLike, noise_covariance: ArrayLike) -> Array:
    """Σ_∞ = G⁻¹ Σ G⁻¹, the limit of `sigma_n`, for the Hessian G and the noise covariance Σ."""
    matrices = matrix("hessian", hessian), matrix("noise_covariance", noise_covariance)
    return _polyak.sigma_infinity(*matrices)
