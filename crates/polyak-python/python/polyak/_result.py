"""The result of a regression."""

from __future__ import annotations

import dataclasses
import os
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from polyak import _polyak
from polyak._data import Data
from polyak._options import Interval, Intervals, Path, Reading, level_of
from polyak._origin import Origin, Stamp
from polyak._predict import predictions
from polyak._records import Absorption, FitWarning, JointTest, Statistics, Summary, Term

if TYPE_CHECKING:
    from typing_extensions import Unpack

_NUMBERS = [field.name for field in dataclasses.fields(Term)]


def _frame(rows: list[tuple[str, list[float | None]]]) -> pd.DataFrame:
    numbers = np.array([numbers for _, numbers in rows], dtype=float).reshape(-1, len(_NUMBERS))
    return pd.DataFrame(numbers, index=[name for name, _ in rows], columns=_NUMBERS)


class Fit:
    """A fitted regression, made by `fit`, `load`, `merge` or `Stream.result`.

    It holds no rows, and can be pickled. A number that a warning withholds is NaN. Wherever a
    method takes `level` or `interval`, the default is the fit's own.
    """

    def __init__(
        self, fit: _polyak.Fit, origin: Origin | None = None, stamps: Sequence[Stamp] = ()
    ) -> None:
        self._fit = fit
        self._origin = origin or Origin()
        # A state holds its files' checksums. Those cost a second reading, so they wait for a save.
        self._stamps = stamps
        self._names = pd.Index(fit.names)

    @property
    def params(self) -> pd.Series[float]:
        """The coefficients, by term."""
        return self._coefficients()["estimate"]

    @property
    def bse(self) -> pd.Series[float]:
        """Their standard errors, which are robust, and clustered if the fit is."""
        return self._coefficients()["std_error"]

    @property
    def pvalues(self) -> pd.Series[float]:
        """Their p-values for zero, which match the intervals."""
        return self._coefficients()["p_value"]

    @property
    def degrees_of_freedom(self) -> pd.Series[float]:
        """Those of the standard errors, which are few where few rows or clusters decide a term."""
        return pd.Series(np.array(self._fit.degrees_of_freedom(), dtype=float), index=self._names)

    @property
    def replicas(self) -> pd.DataFrame:
        """The bootstrap replicas of the coefficients, one in each row."""
        replicas = self._fit.replicas()
        replicas[:, self.bse.isna()] = np.nan
        return pd.DataFrame(replicas, columns=self._names)

    @property
    def dispersion(self) -> Term | None:
        """The alpha of a negative binomial fit, whose variance is mean + alpha * mean**2."""
        rest = self.terms().iloc[len(self._names) :]
        return Term(*rest.iloc[0].tolist()) if len(rest) else None

    @property
    def statistics(self) -> Statistics:
        """R squared, the log-likelihood, the deviance and the outcome's mean."""
        return Statistics(*(np.nan if it is None else it for it in self._fit.statistics))

    @property
    def absorbed(self) -> Absorption | None:
        """The factors after the formula's bar, if it has one, and the rows that they cost."""
        found = self._fit.absorbed
        return None if found is None else Absorption(dict(found[0]), *found[1:])

    @property
    def formula(self) -> str:
        """The formula, as R prints it."""
        return self._fit.options.formula

    @property
    def family(self) -> str:
        """The family."""
        return self._fit.options.family

    @property
    def event(self) -> str | None:
        """The outcome whose probability is modelled, if it has two values."""
        return self._fit.event

    @property
    def rows_used(self) -> int:
        """The number of rows in the fit."""
        return self._fit.rows_used

    @property
    def nobs(self) -> int:
        """`rows_used`, by its name in statsmodels."""
        return self._fit.rows_used

    @property
    def rows_dropped(self) -> int:
        """The number of rows left out, for a missing value or a weight of zero."""
        return self._fit.rows_dropped

    @property
    def rows_filtered(self) -> int:
        """The number of rows that `where` left out."""
        return self._fit.rows_filtered

    @property
    def gap(self) -> float | None:
        """The distance to the exact optimum in standard errors, if it was measured or estimated."""
        return self._fit.gap

    @property
    def warnings(self) -> list[FitWarning]:
        """The warnings that were raised when the fit was made."""
        return [FitWarning(*warning) for warning in self._fit.warnings]

    def terms(
        self,
        *,
        level: float | None = None,
        interval: Interval | None = None,
        simultaneous: bool = False,
    ) -> pd.DataFrame:
        """The columns `estimate`, `std_error`, `lower`, `upper` and `p_value`, by term.

        With `simultaneous`, the intervals hold all together, and the p-values are adjusted.
        Any `dispersion` is the last row, as in the command's table. It is not among `params`.
        """
        return _frame(self._fit.terms(Intervals(level, interval, simultaneous)))

    def _coefficients(self, intervals: Intervals | None = None) -> pd.DataFrame:
        return _frame(self._fit.terms(intervals or Intervals())[: len(self._names)])

    def margins(
        self, *, level: float | None = None, interval: Interval | None = None
    ) -> pd.DataFrame:
        """The average marginal effects of a fit made with `margins=True`, laid out as `terms`.

        They are on the outcome's own scale: a column's slope through all its terms, or a level's
        difference from its baseline.
        """
        return _frame(self._fit.margins(Intervals(level, interval)))

    def effects(self) -> pd.DataFrame:
        """The absorbed effects, in the columns `factor`, `level`, `effect` and `component`.

        The first factor carries the constant. Levels of different components are connected by no
        rows, so their effects cannot be compared.
        """
        if self.absorbed is None:
            raise ValueError(
                "effects are those of the factors after a bar, as in 'y ~ x | firm', but the "
                f"formula is '{self.formula}'"
            )
        counts = self.absorbed.levels
        codes = np.repeat(np.arange(len(counts)), list(counts.values()))
        factors = pd.Categorical.from_codes(codes, pd.Index(list(counts)))
        levels, effects, components = self._fit.effects()
        return pd.DataFrame(
            {"factor": factors, "level": levels, "effect": effects, "component": components}
        )

    def conf_int(
        self,
        alpha: float | None = None,
        *,
        level: float | None = None,
        interval: Interval | None = None,
        simultaneous: bool = False,
    ) -> pd.DataFrame:
        """The intervals at the level 1 - `alpha`, in the columns 0 and 1 as in statsmodels."""
        terms = self._coefficients(Intervals(level_of(alpha, level), interval, simultaneous))
        return pd.DataFrame({0: terms["lower"], 1: terms["upper"]})

    def cov_params(self) -> pd.DataFrame:
        """The covariance of the coefficients: the replicas', or a sandwich fit's own."""
        covariance, withheld = self._fit.covariance(), self.bse.isna()
        covariance[withheld, :] = covariance[:, withheld] = np.nan
        return pd.DataFrame(covariance, index=self._names, columns=self._names)

    def summary(
        self,
        alpha: float | None = None,
        *,
        level: float | None = None,
        interval: Interval | None = None,
        simultaneous: bool = False,
        ratios: bool = False,
    ) -> Summary:
        """The table that the command prints. With `ratios`, it shows odds ratios or the like."""
        intervals = Intervals(level_of(alpha, level), interval, simultaneous)
        return Summary(*self._fit.summary(intervals, ratios))

    def report(
        self,
        path: Path,
        *,
        level: float | None = None,
        interval: Interval | None = None,
        simultaneous: bool = False,
        ratios: bool = False,
    ) -> None:
        """Write the table and its figures to one HTML page, as the command's `--report` does."""
        intervals = Intervals(level, interval, simultaneous)
        self._fit.report(self._destination(path), intervals, ratios, *self._origin)

    def estimate(
        self,
        function: str | Callable[[pd.Series[float]], float],
        *,
        level: float | None = None,
        interval: Interval | None = None,
    ) -> Term:
        """The estimate and interval of any function of the coefficients.

        It is an expression such as `"-age / (2 * I(age^2))"`, or takes a series like `params`.
        It is evaluated on every replica. Prefer `interval="percentile"` for a ratio whose
        denominator may be near zero.
        """
        intervals = Intervals(level, interval)
        if isinstance(function, str):
            numbers = self._fit.estimate(function, intervals)
        else:
            names = self._names
            numbers = self._fit.estimate_with(lambda at: function(pd.Series(at, names)), intervals)
        return Term(*(np.nan if number is None else number for number in numbers))

    def test(self, terms: str | Sequence[str]) -> JointTest:
        """Test that these terms are all zero. A factor's name stands for all its levels."""
        return JointTest(*self._fit.test([terms] if isinstance(terms, str) else list(terms)))

    def predict(self, data: Data, **reading: Unpack[Reading]) -> pd.Series[float]:
        """The fitted mean, probability or quantile of each row of `data`.

        A row with a missing value gets NaN. So does one with a level that the fit did not see,
        with a warning. A pandas frame's index is kept. `data` and `reading` are as for `fit`.
        """
        return predictions(self._fit, data, reading, Intervals())["estimate"]

    def residuals(self, data: Data, **reading: Unpack[Reading]) -> pd.Series[float]:
        """Each row's outcome less its prediction. A fit holds no rows, so it needs them again."""
        return predictions(self._fit, data, reading, Intervals(), residuals=True)["residual"]

    def predict_intervals(
        self,
        data: Data,
        *,
        level: float | None = None,
        interval: Interval | None = None,
        residuals: bool = False,
        keep: str | Sequence[str] = (),
        **reading: Unpack[Reading],
    ) -> pd.DataFrame:
        """As `predict`, in the columns `estimate`, `std_error`, `lower` and `upper`.

        The interval is for the fitted value, not for a new outcome. A fit with absorbed effects
        has none. `residuals` adds the column `residual`. The columns of `data` in `keep` come
        first: as they are from a pandas frame, and otherwise as text.
        """
        kept, intervals = (
            [keep] if isinstance(keep, str) else list(keep),
            Intervals(level, interval),
        )
        return predictions(self._fit, data, reading, intervals, residuals=residuals, keep=kept)

    def save(self, path: Path) -> None:
        """Write the fit atomically, for `polyak.load` or the command's `summary` and `predict`.

        Warns:
            FitWarning: If one of its files has changed since the fit, so that a stream which goes
                on from this state would not know that file's rows again.
        """
        self._with_checksums().save(os.path.expanduser(path))
        if changed := [stamp.path for stamp in self._stamps if not stamp.holds()]:
            message = (
                f"{changed[0]} has changed or gone since the fit, so the state does not know its "
                "files. The fit is whole, but a stream that goes on from it would count their rows "
                "twice if they came again; save before the files change."
            )
            warnings.warn(FitWarning(message, "changed-file"), stacklevel=2)

    def _with_checksums(self) -> _polyak.Fit:
        if self._stamps and all(stamp.holds() for stamp in self._stamps):
            self._fit = self._fit.remembering([stamp.path for stamp in self._stamps])
            self._stamps = ()
        return self._fit

    def _destination(self, path: Path) -> str:
        """The path to write to, which must not be one that the fit came from."""
        path = os.path.expanduser(path)
        inputs = filter(os.path.exists, [*self._origin.files, *self._origin.states])
        if os.path.exists(path) and any(os.path.samefile(path, it) for it in inputs):
            raise ValueError(f"the fit came from {path}, which would be lost; choose another name")
        return path

    def __getstate__(self) -> bytes:
        return self._with_checksums().to_bytes()

    def __setstate__(self, state: bytes) -> None:
        Fit.__init__(self, _polyak.Fit.from_bytes(state))

    def __repr__(self) -> str:
        return self.summary().as_text()

    def _repr_html_(self) -> str:
        return self.summary().as_html()


def announced(fit: _polyak.Fit, origin: Origin | None = None, stamps: Sequence[Stamp] = ()) -> Fit:
    """The result, once its warnings are raised against the line that called our caller."""
    result = Fit(fit, origin, stamps)
    for warning in result.warnings:
        warnings.warn(warning, stacklevel=3)
    return result
