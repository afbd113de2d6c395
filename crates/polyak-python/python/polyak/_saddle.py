"""Whether a point is a saddle, and when SGD will leave it."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from polyak import _polyak
from polyak._arrays import Array, Gradient, vector
from polyak._options import refuse_unknown

if TYPE_CHECKING:
    from typing_extensions import Unpack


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


class Estimate(NamedTuple):
    """A measured number, between two one-sided confidence limits."""

    estimate: float
    lower: float
    upper: float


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
    """
    refuse_unknown(settings, Settings.__annotations__)
    problem = gradient, _seeded(draw, seed), vector("point", point)
    return _diagnosis(_polyak.diagnose(*problem, step, {"seed": seed, **settings}))


def escape(
    gradient: Gradient,
    draw: Callable[[np.random.Generator], object],
    start: ArrayLike,
    *,
    step: float,
    seed: int = 0,
    max_steps: int | None = None,
    check_every: int | None = None,
    **settings: Unpack[Settings],
) -> Escape:
    """Run SGD from `start` until `diagnose` gives the verdict M, or for `max_steps` (a million).

    Noise is injected only where a diagnosis finds SGD stuck. `check_every` is the number of steps
    between diagnoses, which by default follows the curvature. The rest is as for `diagnose`.
    """
    refuse_unknown(settings, Settings.__annotations__)
    problem = gradient, _seeded(draw, seed), vector("start", start)
    given = {"seed": seed, "max_steps": max_steps, "check_every": check_every, **settings}
    point, steps, is_certified, text, diagnosis = _polyak.escape(*problem, step, given)
    return Escape(point, steps, is_certified, _diagnosis(diagnosis), text)


def _seeded(draw: Callable[[np.random.Generator], object], seed: int) -> Callable[[], object]:
    return functools.partial(draw, np.random.default_rng(seed))


def _diagnosis(fields: dict[str, Any]) -> Diagnosis:
    for name in ("gradient_squared", "gradient_threshold", "lowest_curvature"):
        fields[name] = Estimate(*fields[name])
    return Diagnosis(_text=fields.pop("text"), **fields)
