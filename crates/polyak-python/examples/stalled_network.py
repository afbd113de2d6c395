"""Diagnose a small network that has stalled at a saddle, and check the predicted exit time.

The network is f(x) = Σ a_j·tanh(w_j·x). Its output weights start at zero, and no hidden unit
looks at the one input that matters. So the loss stays flat for hundreds of steps.
"""

import numpy as np
from numpy.typing import NDArray

import polyak

Array = NDArray[np.float64]

INPUTS, UNITS, BATCH = 4, 2, 32
STEP = 0.02
RUNS = 100


def draw(rng: np.random.Generator) -> tuple[Array, Array]:
    """One mini-batch. Only the first input bears on the outcome."""
    x = rng.standard_normal((BATCH, INPUTS))
    return x, np.tanh(2 * x[:, 0]) + 0.1 * rng.standard_normal(BATCH)


def gradient(thetas: Array, sample: tuple[Array, Array]) -> Array:
    """The gradient of the batch's mean squared error over two, at each row of `thetas`."""
    x, y = sample
    a, w = thetas[:, :UNITS, None], thetas[:, UNITS:].reshape(-1, UNITS, INPUTS)
    hidden = np.tanh(w @ x.T)
    error = (a * hidden).sum(axis=1, keepdims=True) - y
    by_a = (error * hidden).mean(axis=2)
    by_w = (error * a * (1 - hidden**2)) @ x / BATCH
    return np.hstack([by_a, by_w.reshape(len(thetas), -1)])


def steps_to_leave(saddle: Array, way_out: polyak.Exit, rng: np.random.Generator) -> int:
    """Run plain SGD until it is the exit's radius away."""
    theta, steps = saddle.copy(), 0
    while np.linalg.norm(theta - saddle) < way_out.radius:
        theta -= STEP * gradient(theta[None], draw(rng))[0]
        steps += 1
    return steps


def main() -> None:
    """Print the diagnosis, then the predicted and the measured exit times."""
    hidden = [[0.0, 0.3, 0.0, 0.0], [0.0, 0.0, 2.0, 2.0]]
    saddle = np.concatenate([np.zeros(UNITS), np.ravel(hidden)])

    diagnosis = polyak.diagnose(gradient, draw, saddle, step=STEP)
    print(diagnosis, end="\n\n")
    way_out = diagnosis.exit
    if diagnosis.verdict != "H" or way_out is None:
        raise SystemExit("expected a strict saddle")

    rng = np.random.default_rng(1)
    measured = [steps_to_leave(saddle, way_out, rng) for _ in range(RUNS)]
    print(f"Steps to leave    predicted  in {RUNS} runs")
    for share in (0.1, 0.5, 0.9):
        print(f"{share:.0%} of runs {way_out.quantile(share):15.0f}", end="")
        print(f"{np.quantile(measured, share):13.0f}")
    if not way_out.quantile(0.35) < np.median(measured) < way_out.quantile(0.65):
        raise SystemExit("the runs' median is not where the diagnosis put it")


if __name__ == "__main__":
    main()
