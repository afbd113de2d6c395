from polyak._arrays import Array, Schedule

__all__ = ["sigma_infinity", "sigma_n"]

def sigma_n(
    hessian: Array, noise_covariance: Array, n: int, schedule: Schedule, burn_in: int
) -> Array: ...
def sigma_infinity(hessian: Array, noise_covariance: Array) -> Array: ...
