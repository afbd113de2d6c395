"""The plain values that a fit reports."""

from collections.abc import Sequence
from dataclasses import dataclass


class FitWarning(UserWarning):
    """Something about a fit that bears on its numbers.

    Attributes:
        code: The cause, such as `collinear`, `separation`, `not-converged` or `row-order`.
        terms: The terms that it concerns.
    """

    def __init__(self, message: str, code: str = "", terms: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.code = code
        self.terms = list(terms)


@dataclass(frozen=True)
class Term:
    """An estimate with its interval, and the p-value for zero. A withheld number is NaN."""

    estimate: float
    std_error: float
    lower: float
    upper: float
    p_value: float


@dataclass(frozen=True)
class Statistics:
    """The fit of the model. One that has no meaning in the family, or was not measured, is NaN."""

    r_squared: float
    log_likelihood: float
    deviance: float
    outcome_mean: float


@dataclass(frozen=True)
class Absorption:
    """What the factors after a formula's bar did.

    Attributes:
        levels: The number of each factor's levels that have rows in the fit.
        singletons: The rows left out for being alone in a level.
        without_variation: Those left out because the outcome never varies in their level.
        bias_corrected: Whether the bias that comes of estimating the effects was taken off.
    """

    levels: dict[str, int]
    singletons: int
    without_variation: int
    bias_corrected: bool


@dataclass(frozen=True)
class JointTest:
    """The test that all these terms are zero.

    It is an F test, unless that would have too few degrees of freedom. Then `is_max_t` is true, and
    the statistic is the t of the term with the least p-value.
    """

    terms: list[str]
    statistic: float
    degrees_of_freedom: int
    denominator_degrees_of_freedom: float
    p_value: float
    is_max_t: bool = False


class Summary:
    """A fit's table. It prints as text, and a notebook shows it as HTML."""

    def __init__(self, text: str, html: str) -> None:
        self._text = text.rstrip("\n")
        self._html = html

    def as_text(self) -> str:
        """The table as the command prints it, with any warnings."""
        return self._text

    def as_html(self) -> str:
        """The table as an HTML fragment."""
        return self._html

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return self._html
