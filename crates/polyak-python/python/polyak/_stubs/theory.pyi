from polyak._arrays import Array, Schedule

__all__ = ["samples_needed", "sigma_infinity", "sigma_n"]

def sigma_n(
    hessian: Array, noise_covariance: Array, n: int, schedule: Schedule, burn_in: int
) -> Array: ...
def sigma_infinity(hessian: Array, noise_covariance: Array) -> Array: ...
def samples_needed(
    hessian: Array,
    noise_covariance: Array,
    direction: Array,
    width: float,
    level: float,
    run: tuple[Schedule, int, Array, int] | None,
) -> int | None: ...
