use std::fmt;

use faer::Mat;
use polyak_engine::{Bootstrap, Interval, IntervalKind, anytime_multiplier};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::common::moved;
use crate::error::{Error, Result, require, require_length};
use crate::linalg::{Eigen, as_columns, columns, normals};
use crate::undetermined::Undetermined;
use crate::warning::Warning;
use crate::widening::Widening;

/// An estimate with its errors, its gap and its warnings. It prints as a table.
#[derive(Debug, Clone)]
pub struct Solution {
    pub(crate) theta: Vec<f64>,
    pub(crate) bootstrap: Bootstrap,
    pub(crate) widening: Widening,
    pub(crate) gap: f64,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) undetermined: Option<Undetermined>,
    pub(crate) linearisation: Option<[Mat<f64>; 2]>,
}

impl Solution {
    /// With normal replicas, whose own mean and covariance are exactly the estimate and root·rootᵀ.
    pub(crate) fn of_sandwich(
        estimate: Vec<f64>,
        root: Mat<f64>,
        widening: Widening,
        replicas: usize,
        seed: u64,
    ) -> Result<Self> {
        let rank = root.ncols();
        let count = replicas.max(2 * rank);
        let mut draws = as_columns(&normals(seed, count * rank), count).to_owned();
        for column in draws.col_iter_mut() {
            let mean = column.sum() / count as f64;
            column.iter_mut().for_each(|draw| *draw -= mean);
        }
        let scatter = Eigen::new(&(draws.transpose() * &draws / (count as f64 - 1.0)))?;
        let whitening =
            scatter.weighted(|value| value.sqrt().recip()) * scatter.vectors.transpose();
        let deviations = root * whitening * draws.transpose();
        let replicas = columns(&deviations).flat_map(|deviation| moved(&estimate, 1.0, deviation));
        let replicas = replicas.collect();
        Ok(Self::new(estimate, replicas, widening)?)
    }

    pub(crate) fn new(
        estimate: Vec<f64>,
        replicas: Vec<f64>,
        widening: Widening,
    ) -> Result<Self, Error> {
        Ok(Self {
            theta: estimate.clone(),
            bootstrap: widening.bootstrap(estimate, replicas)?,
            widening,
            gap: 0.0,
            warnings: Vec::new(),
            undetermined: None,
            linearisation: None,
        })
    }

    /// The estimate: of θ, or of the functions that were asked for.
    pub fn estimate(&self) -> &[f64] {
        self.bootstrap.estimate()
    }

    /// θ itself, also where the estimate is of functions of it.
    pub fn theta(&self) -> &[f64] {
        &self.theta
    }

    /// The measured distance from the exact optimum, in standard errors. A stream cannot measure it
    /// again, so it gives the length of its closing step, which overstates what remains.
    pub fn gap(&self) -> f64 {
        self.gap
    }

    /// What bears on the numbers. A clean fit has none.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// For each coordinate, whether the rows do not determine it.
    pub fn withheld(&self) -> Vec<bool> {
        let none = || vec![false; self.bootstrap.dim()];
        self.undetermined
            .as_ref()
            .map_or_else(none, Undetermined::coordinates)
    }

    fn unless_withheld<T>(&self, values: impl IntoIterator<Item = T>) -> Vec<Option<T>> {
        let values = values.into_iter().zip(self.withheld());
        values
            .map(|(value, withheld)| (!withheld).then_some(value))
            .collect()
    }

    /// Each coordinate's standard error, or `None` for one that the rows do not determine.
    pub fn std_errors(&self) -> Vec<Option<f64>> {
        let none = |_| vec![None; self.bootstrap.dim()];
        self.bootstrap
            .std_errors()
            .map_or_else(none, |errors| self.unless_withheld(errors))
    }

    /// An interval for each coordinate, or `None` for one that the rows do not determine. It is the
    /// estimate ± a multiple of the standard error, which grows where few rows or clusters decide.
    ///
    /// # Errors
    /// Unless 0 < `level` < 1.
    pub fn intervals(&self, level: f64) -> Result<Vec<Option<Interval>>, Error> {
        IntervalKind::Normal.replicas_needed(level)?;
        self.around(-Normal::standard().inverse_cdf(0.5 * (1.0 - level)))
    }

    /// Intervals that hold at every look at a growing stream at once, so that they may decide when to
    /// stop. Choose `tightest_at`, a number of samples, before the first look, and keep it.
    ///
    /// # Errors
    /// Unless 0 < `level` < 1, and `tightest_at` is positive and finite.
    pub fn anytime_intervals(
        &self,
        level: f64,
        tightest_at: f64,
    ) -> Result<Vec<Option<Interval>>, Error> {
        self.around(anytime_multiplier(level, self.widening.rows, tightest_at)?)
    }

    fn around(&self, z: f64) -> Result<Vec<Option<Interval>>, Error> {
        let errors = self.bootstrap.std_errors()?;
        let interval = |(j, estimate): (usize, &f64)| {
            let reach = errors[j] * self.widening.multiplier(z, j);
            Interval {
                lower: estimate - reach,
                upper: estimate + reach,
            }
        };
        Ok(self.unless_withheld(self.estimate().iter().enumerate().map(interval)))
    }

    /// The replicas, for the engine's bands, balls, ellipsoids and covariance. For rows that can be
    /// read again they are normal, with exactly the sandwich's covariance.
    ///
    /// # Errors
    /// [`Error::Undetermined`] if a coordinate is withheld: [`map`](Self::map) to what is not.
    pub fn bootstrap(&self) -> Result<&Bootstrap, Error> {
        self.undetermined
            .as_ref()
            .map_or(Ok(&self.bootstrap), |_| Err(Error::Undetermined))
    }

    /// The replicas even so, for the Python package, which withholds by itself.
    #[doc(hidden)]
    pub fn unchecked_bootstrap(&self) -> &Bootstrap {
        &self.bootstrap
    }

    /// G, the Jacobian of the mean gradient, and Σ_ξ, the covariance of a row's gradient, both at the
    /// estimate. With them `polyak-theory` says how many rows a wanted width needs.
    ///
    /// `None` unless every direction has noise, and this is a fit of θ itself.
    pub fn linearisation(&self) -> Option<(&Mat<f64>, &Mat<f64>)> {
        self.linearisation
            .as_ref()
            .map(|[jacobian, noise]| (jacobian, noise))
    }

    /// The solution for some smooth functions of the estimate. Those that change along an undetermined
    /// direction are withheld, and the others are not, whatever coordinates they use.
    ///
    /// # Errors
    /// If the function's values are none, differ in number, or are not finite at some replica.
    pub fn map(&self, mut function: impl FnMut(&[f64]) -> Vec<f64>) -> Result<Self, Error> {
        let estimate = function(self.estimate());
        let count = estimate.len();
        require(
            "the number of the function's values",
            count as f64,
            count > 0,
            "at least 1",
        )?;
        let mut checked = |theta: &[f64]| {
            let values = function(theta);
            require_length("the function's value", values.len(), count).map(|()| values)
        };
        let replicas = self
            .bootstrap
            .replicas()
            .chunks_exact(self.bootstrap.dim())
            .map(&mut checked);
        let replicas = replicas.collect::<Result<Vec<_>, _>>()?.concat();
        let bootstrap = Bootstrap::new(estimate.clone(), replicas.clone())?;
        let widening = self.widening.mapped(&self.bootstrap, &bootstrap);
        let undetermined = match &self.undetermined {
            Some(it) => {
                let withheld =
                    it.changes(self.estimate(), &self.bootstrap.std_errors()?, checked)?;
                Undetermined::of_coordinates(it.lack, &withheld, &bootstrap.std_errors()?)
            }
            None => None,
        };
        Ok(Self {
            theta: self.theta.clone(),
            gap: self.gap,
            warnings: self.warnings.clone(),
            undetermined,
            ..Self::new(estimate, replicas, widening)?
        })
    }
}

impl fmt::Display for Solution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading =
            ["estimate", "std. error", "lower 95%", "upper 95%"].map(|it| format!("{it:>13}"));
        write!(f, "{:5}{}", "", heading.concat())?;
        let intervals = self.intervals(0.95).unwrap_or_default();
        for (j, (&estimate, error)) in self.estimate().iter().zip(self.std_errors()).enumerate() {
            // Down to the standard error's third digit.
            let place = error
                .filter(|it| it.is_normal())
                .map_or(-4.0, |it| it.log10().floor() - 2.0);
            let interval = intervals.get(j).copied().flatten();
            write!(f, "\n{j:<5}")?;
            for value in [
                Some(estimate),
                error,
                interval.map(|it| it.lower),
                interval.map(|it| it.upper),
            ] {
                let cell =
                    value.map_or("-".to_owned(), |value| match (-9.0..6.0).contains(&place) {
                        true => format!("{value:.0$}", (-place).max(0.0) as usize),
                        false => format!("{value:.4e}"),
                    });
                write!(f, " {cell:>12}")?;
            }
        }
        let gap = (100.0 * self.gap).ceil().max(1.0) / 100.0;
        write!(
            f,
            "\n\nGap: within {gap} standard errors of the exact optimum"
        )?;
        (self.warnings.iter())
            .try_for_each(|warning| write!(f, "\nWarning ({}): {warning}", warning.code()))
    }
}
