"""Whether a point is a saddle, and when SGD will leave it."""

from __future__ import annotations

import contextlib
import functools
import math
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from polyak import _polyak
from polyak._arrays import Array, Gradient, vector
from polyak._options import refuse_unknown

if TYPE_CHECKING:
    from typing_extensions import Unpack

HessianProduct: TypeAlias = Callable[[Array, Any, Array], ArrayLike]
Progress: TypeAlias = bool | Callable[[str], object] | None


class Settings(TypedDict, total=False):
    """The optional settings of `diagnose`."""

    tau: float | None
    failure_prob: float | None
    level: float | None
    batch: int | None
    samples: int | None
    lanczos_steps: int | None
    gradient_threshold: float | None
    radius: float | None
    difference_step: float | None
    runs: int | None
    max_gradients: int | None
    max_seconds: float | None


class Adam(TypedDict, total=False):
    """Adam's constants and state, under PyTorch's names. The last three go together."""

    betas: tuple[float, float]
    eps: float
    step: int
    exp_avg: ArrayLike
    exp_avg_sq: ArrayLike


class Estimate(NamedTuple):
    """A measured number, between two one-sided confidence limits."""

    estimate: float
    lower: float
    upper: float


_UNKNOWN = Estimate(math.nan, -math.inf, math.inf)


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """What `diagnose` found. It prints as a few sentences, of which the last is a next step.

    Attributes:
        verdict: `G` for a large gradient, `H` for a strict saddle, `M` for a point with neither,
            or `undecided`.
        doubt: Why the verdict is undecided, if it is.
        gradient_squared: The squared length of the risk's gradient.
        gradient_threshold: The value of that at which G begins.
        lowest_curvature: The Hessian's lowest eigenvalue.
        tau: A curvature of -tau or below makes a saddle strict.
        direction: The unit vector of lowest curvature.
        gradient_lipschitz: The largest size of an eigenvalue of the Hessian.
        noise_variance: The total variance of one sample's gradient.
        noise_along_direction: Its variance along `direction`.
        exit: The way out, wherever a negative curvature is confirmed.
        next_step: What to do, in words.
        highest_curvature: The Hessian's highest eigenvalue.
        batch_curvature: Its lowest on the batch that was searched, which is biased downwards.
        has_kinks: Whether the gradient was seen to jump. Curvatures are those between the jumps.
        gradients: The gradients of single samples that were spent. An exact product counts as two.
        undecided: What a budget left undecided, in words.
    """

    verdict: Literal["G", "H", "M", "undecided"]
    doubt: str | None
    gradient_squared: Estimate
    gradient_threshold: Estimate
    lowest_curvature: Estimate
    tau: float
    direction: Array
    gradient_lipschitz: float
    noise_variance: float
    noise_along_direction: float
    exit: _polyak.Exit | None
    next_step: str
    _text: str
    # Older pickles lack these, and so take the defaults.
    highest_curvature: Estimate = _UNKNOWN
    batch_curvature: float = math.nan
    has_kinks: bool = False
    gradients: int = 0
    undecided: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return self._text


@dataclass(frozen=True, eq=False, repr=False)
class Escape:
    """Where `escape` ended. It prints as a few sentences.

    Attributes:
        point: The last iterate.
        steps: The steps that led there.
        is_certified: Whether its verdict is M. If not, the steps ran out.
        diagnosis: The diagnosis of the point.
    """

    point: Array
    steps: int
    is_certified: bool
    diagnosis: Diagnosis
    _text: str

    def __repr__(self) -> str:
        return self._text


def diagnose(
    gradient: Gradient,
    draw: Callable[[np.random.Generator], object],
    point: ArrayLike,
    *,
    step: float,
    seed: int = 0,
    momentum: float = 0,
    nesterov: bool = False,
    adam: bool | Adam = False,
    step_scales: ArrayLike | None = None,
    hessian_product: HessianProduct | None = None,
    pool: Callable[[list[Any]], object] | None = None,
    progress: Progress = None,
    **settings: Unpack[Settings],
) -> Diagnosis:
    """Tell a saddle from a slope or a minimum, from stochastic gradients alone.

    No matrix is formed. The verdict is a statistical statement about this point.

    Args:
        gradient: As for `Sgd`. Here `thetas` has one to three rows.
        draw: `draw(rng)` returns a fresh sample: whatever one step of your SGD sees.
        point: The parameters, as one vector.
        step: The constant step size of your SGD.
        seed: The seed of `rng`, and of the search for the lowest curvature.
        momentum: As PyTorch's: `v = momentum * v + g`, then `theta -= step * v`.
        nesterov: Whether that momentum is Nesterov's.
        adam: `True` for an Adam that has taken no step, or a dictionary with any of `betas` and
            `eps`, and with its state in `step`, `exp_avg` and `exp_avg_sq`.
        step_scales: A factor on `step` for each parameter.
        hessian_product: `hessian_product(theta, sample, direction)` returns the sample's Hessian
            times the vector `direction`. Without it, gradients are differenced.
        pool: `pool(samples)` joins a list of samples into one whose gradient is the mean of
            theirs, as `numpy.concatenate` does for mini-batches. It saves most of the calls.
        progress: Whether to show a line of progress (on a terminal), or a function to give it to.

    Keyword Args:
        tau: A curvature of -tau or below makes a saddle strict (a hundredth of the largest).
        radius: The distance that counts as having left a saddle (measured).
        level: The level of each one-sided confidence limit (0.999).
        batch: The samples that are held to search for the lowest curvature (256, more if needed).
        samples: The fresh ones that measure the gradient and confirm the curvature (2000 or more).
        lanczos_steps: The most passes over the batch (100).
        gradient_threshold: The squared gradient that counts as large (from the step and noise).
        failure_prob: The probability in that threshold's formula (0.1).
        difference_step: The relative step of central differences (6e-6; 5e-3 for float32).
        runs: The most trial runs that time the exit (99).
        max_gradients: A budget of gradients. The result says what it left undecided.
        max_seconds: A budget of time. Once it binds, the seed no longer fixes the result.
    """
    refuse_unknown(settings, Settings.__annotations__)
    problem = gradient, _seeded(draw, seed), vector("point", point)
    given = {
        "seed": seed,
        "momentum": momentum,
        "nesterov": nesterov,
        "adam": _adam(adam),
        "step_scales": None if step_scales is None else vector("step_scales", step_scales),
        "hessian_product": hessian_product,
        "pool": pool,
        **settings,
    }
    return Diagnosis(**examine(*problem, step, given, progress))


def examine(
    gradient: Gradient,
    draw: Callable[[], object],
    point: Array,
    step: float,
    settings: Mapping[str, object],
    progress: Progress,
) -> dict[str, Any]:
    """The fields of a `Diagnosis`."""
    with _showing(progress) as show:
        found = _polyak.diagnose(gradient, draw, point, step, {**settings, "progress": show})
    return _fields(found)


def escape(
    gradient: Gradient,
    draw: Callable[[np.random.Generator], object],
    start: ArrayLike,
    *,
    step: float,
    seed: int = 0,
    max_steps: int | None = None,
    check_every: int | None = None,
    hessian_product: HessianProduct | None = None,
    **settings: Unpack[Settings],
) -> Escape:
    """Run SGD from `start` until `diagnose` gives the verdict M, or for `max_steps` (a million).

    Noise is injected only where a diagnosis finds SGD stuck. `check_every` is the number of steps
    between diagnoses, which by default follows the curvature. The rest is as for `diagnose`.
    """
    refuse_unknown(settings, Settings.__annotations__)
    problem = gradient, _seeded(draw, seed), vector("start", start)
    given = {"seed": seed, "max_steps": max_steps, "check_every": check_every, **settings}
    given["hessian_product"] = hessian_product
    point, steps, is_certified, text, diagnosis = _polyak.escape(*problem, step, given)
    return Escape(point, steps, is_certified, Diagnosis(**_fields(diagnosis)), text)


def _seeded(draw: Callable[[np.random.Generator], object], seed: int) -> Callable[[], object]:
    return functools.partial(draw, np.random.default_rng(seed))


def _adam(adam: bool | Adam) -> dict[str, object] | None:
    if isinstance(adam, bool):
        return {} if adam else None
    refuse_unknown(adam, Adam.__annotations__)
    state = [name for name in ("step", "exp_avg", "exp_avg_sq") if name in adam]
    if not state:
        return dict(adam)
    if len(state) < 3:
        raise ValueError(f"adam has only {' and '.join(state)} of step, exp_avg and exp_avg_sq")
    first, second = vector("exp_avg", adam["exp_avg"]), vector("exp_avg_sq", adam["exp_avg_sq"])
    return {**adam, "exp_avg": first, "exp_avg_sq": second}


@contextlib.contextmanager
def _showing(progress: Progress) -> Iterator[Callable[[str], object] | None]:
    """The function that takes each line of progress. Ours writes them over one another."""
    if progress is None:
        progress = sys.stderr is not None and sys.stderr.isatty()
    if callable(progress) or not progress:
        yield progress or None
        return
    show = functools.partial(print, end="\r", file=sys.stderr, flush=True)
    try:
        yield lambda line: show(line.ljust(72))
    finally:
        show(" " * 72)


def _fields(found: dict[str, Any]) -> dict[str, Any]:
    for name in ("gradient_squared", "gradient_threshold", "lowest_curvature", "highest_curvature"):
        found[name] = Estimate(*found[name])
    found["_text"] = found.pop("text")
    return {**found, "undecided": tuple(found["undecided"])}
