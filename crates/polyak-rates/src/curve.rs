use crate::error::require;
use crate::jackknife::{jackknife_factor, leave_one_out, mean_and_scatter, mean_factor};
use crate::{Error, Estimate};

/// A quantity measured along a grid, with the covariance of its Monte Carlo errors.
///
/// A grid has at least two points, which are positive, finite and distinct, in rising or falling
/// order: sample sizes, step sizes or tolerances.
#[derive(Debug, Clone, PartialEq)]
pub struct Curve {
    grid: Vec<f64>,
    values: Vec<f64>,
    covariance: Vec<f64>,
    degrees_of_freedom: f64,
    floors: Vec<f64>,
    doubt: Option<&'static str>,
}

pub(crate) fn check_grid(grid: &[f64]) -> Result<(), Error> {
    let count = grid.len();
    require(count >= 2, "the grid's length", count as f64, "at least 2")?;
    for &x in grid {
        require(
            x > 0.0 && x.is_finite(),
            "a grid point",
            x,
            "positive and finite",
        )?;
    }
    let rising = grid[1] > grid[0];
    grid.windows(2).try_for_each(|pair| {
        let in_order = pair[1] != pair[0] && (pair[1] > pair[0]) == rising;
        require(
            in_order,
            "a grid point",
            pair[1],
            "in strictly rising or falling order",
        )
    })
}

pub(crate) fn check_runs(count: usize) -> Result<(), Error> {
    require(
        count >= 2,
        "the number of replications",
        count as f64,
        "at least 2",
    )
}

fn check_length(grid: &[f64], found: usize) -> Result<(), Error> {
    let expected = grid.len();
    (found == expected)
        .then_some(())
        .ok_or(Error::Length { expected, found })
}

impl Curve {
    /// Values computed without randomness.
    ///
    /// # Errors
    /// If the grid is not valid, or there is not one value for each of its points.
    pub fn exact(grid: &[f64], values: &[f64]) -> Result<Self, Error> {
        let points: Vec<_> = values.iter().copied().map(Estimate::exact).collect();
        Self::independent(grid, &points)
    }

    /// Estimates that share no randomness.
    ///
    /// # Errors
    /// If the grid is not valid, or there is not one estimate for each of its points.
    pub fn independent(grid: &[f64], points: &[Estimate]) -> Result<Self, Error> {
        check_grid(grid)?;
        check_length(grid, points.len())?;
        let mut covariance = vec![0.0; grid.len() * grid.len()];
        for (variance, point) in covariance.iter_mut().step_by(grid.len() + 1).zip(points) {
            *variance = point.std_error().powi(2);
        }
        let freedom = points.iter().map(Estimate::degrees_of_freedom);
        let values = points.iter().map(Estimate::value).collect();
        Ok(Self {
            doubt: points.iter().find_map(|point| point.doubt),
            ..Self::assemble(
                grid,
                values,
                covariance,
                freedom.fold(f64::INFINITY, f64::min),
            )
        })
    }

    /// The mean of independent runs, each read at every grid point.
    ///
    /// One run's readings may be correlated; the slope's error allows for that.
    ///
    /// # Errors
    /// If the grid is not valid, there are fewer than two runs, or a run has the wrong length.
    pub fn from_runs(grid: &[f64], runs: &[impl AsRef<[f64]>]) -> Result<Self, Error> {
        Self::from_rows(grid, runs, mean_factor(runs.len()))
    }

    /// Any smooth statistic of independent batches at each grid point, with jackknife errors.
    ///
    /// # Errors
    /// If the grid is not valid, there are fewer than two batches, or the statistic has the wrong
    /// length.
    pub fn jackknife<T>(
        grid: &[f64],
        batches: &[T],
        statistic: impl Fn(&[&T]) -> Vec<f64>,
    ) -> Result<Self, Error> {
        check_runs(batches.len())?;
        let (values, partial) = leave_one_out(batches, statistic);
        check_length(grid, values.len())?;
        let curve = Self::from_rows(grid, &partial, jackknife_factor(batches.len()))?;
        Ok(Self { values, ..curve })
    }

    fn from_rows(grid: &[f64], rows: &[impl AsRef<[f64]>], factor: f64) -> Result<Self, Error> {
        check_grid(grid)?;
        check_runs(rows.len())?;
        rows.iter()
            .try_for_each(|row| check_length(grid, row.as_ref().len()))?;
        let (values, covariance) = mean_and_scatter(rows, grid.len(), factor);
        Ok(Self::assemble(
            grid,
            values,
            covariance,
            rows.len() as f64 - 1.0,
        ))
    }

    pub(crate) fn with_covariance(
        grid: &[f64],
        values: Vec<f64>,
        covariance: impl Fn(usize, usize) -> f64,
        freedom: f64,
    ) -> Result<Self, Error> {
        check_grid(grid)?;
        let width = grid.len();
        let cells = (0..width * width).map(|cell| covariance(cell / width, cell % width));
        Ok(Self::assemble(grid, values, cells.collect(), freedom))
    }

    fn assemble(grid: &[f64], values: Vec<f64>, covariance: Vec<f64>, freedom: f64) -> Self {
        Self {
            grid: grid.to_vec(),
            values,
            covariance,
            degrees_of_freedom: freedom,
            floors: vec![0.0; grid.len()],
            doubt: None,
        }
    }

    /// Declares what the measurement reads when the true value is 0, such as rounding error or a
    /// distance between two samples of one law. If any point is under twice that, the slope is
    /// judged inconclusive.
    #[must_use]
    pub fn noise_floor(mut self, floor: f64) -> Self {
        self.floors.fill(floor);
        self
    }

    /// Each point to a power: 0.5 turns mean squares into root mean squares.
    #[must_use]
    pub fn powf(mut self, power: f64) -> Self {
        let derivatives: Vec<_> = self
            .values
            .iter()
            .map(|y| power * y.powf(power - 1.0))
            .collect();
        self.values.iter_mut().for_each(|y| *y = y.powf(power));
        self.propagated(&derivatives, |floor, _| {
            if power > 0.0 { floor.powf(power) } else { 0.0 }
        })
    }

    /// Each point over an exact value, such as its prediction. A missing value gives a point that
    /// is not a number.
    #[must_use]
    pub fn over(mut self, divisors: &[f64]) -> Self {
        let reciprocal = |j| divisors.get(j).map_or(f64::NAN, |x: &f64| x.recip());
        let factors: Vec<_> = (0..self.grid.len()).map(reciprocal).collect();
        self.values
            .iter_mut()
            .zip(&factors)
            .for_each(|(y, factor)| *y *= factor);
        self.propagated(&factors, |floor, factor| floor * factor.abs())
    }

    fn propagated(mut self, derivatives: &[f64], floor: impl Fn(f64, f64) -> f64) -> Self {
        let width = self.grid.len();
        for (cell, entry) in self.covariance.iter_mut().enumerate() {
            if *entry != 0.0 {
                *entry *= derivatives[cell / width] * derivatives[cell % width];
            }
        }
        for (old, &derivative) in self.floors.iter_mut().zip(derivatives) {
            *old = floor(*old, derivative);
        }
        self
    }

    /// The last `count` points, and never fewer than two.
    #[must_use]
    pub fn tail(self, count: usize) -> Self {
        let width = self.grid.len();
        let first = width - count.clamp(2, width);
        let rows = self.covariance.chunks(width).skip(first);
        Self {
            grid: self.grid[first..].to_vec(),
            values: self.values[first..].to_vec(),
            covariance: rows.flat_map(|row| &row[first..]).copied().collect(),
            floors: self.floors[first..].to_vec(),
            ..self
        }
    }

    /// The grid.
    pub fn grid(&self) -> &[f64] {
        &self.grid
    }

    /// The estimate at each grid point.
    pub fn points(&self) -> Vec<Estimate> {
        (0..self.grid.len()).map(|j| self.point(j)).collect()
    }

    /// The estimate at one grid point. Past the end, it is not a number.
    pub fn point(&self, index: usize) -> Estimate {
        match self.values.get(index) {
            Some(&value) => self.estimate(value, self.covariance[index * (self.grid.len() + 1)]),
            None => Estimate::exact(f64::NAN),
        }
    }

    /// The estimate at the last grid point.
    pub fn last(&self) -> Estimate {
        self.point(self.grid.len() - 1)
    }

    /// The mean of the points.
    pub fn level(&self) -> Estimate {
        let weights = vec![1.0 / self.grid.len() as f64; self.grid.len()];
        self.estimate(dot(&weights, &self.values), self.variance_along(&weights))
    }

    /// The mean of the points' logarithms: the height of the line that [`slope`](Self::slope)
    /// fits. It is judged inconclusive when the slope is.
    pub fn log_level(&self) -> Estimate {
        self.weighted_logs(&vec![1.0 / self.grid.len() as f64; self.grid.len()])
    }

    /// The least-squares slope of ln y against ln x, with its error to first order.
    ///
    /// The points weigh alike, so the slope of an exact prediction on the same grid is the value to
    /// expect even where the curve bends. It is judged inconclusive if a point is near the
    /// [noise floor](Self::noise_floor), or within three standard errors of 0, where its logarithm
    /// means little.
    pub fn slope(&self) -> Estimate {
        let log_grid = logs(&self.grid);
        let centre = log_grid.iter().sum::<f64>() / log_grid.len() as f64;
        let spread: f64 = log_grid.iter().map(|x| (x - centre).powi(2)).sum();
        let weights: Vec<_> = log_grid.iter().map(|x| (x - centre) / spread).collect();
        self.weighted_logs(&weights)
    }

    /// The correlation of two points' errors, which is 0 if either is exact.
    pub(crate) fn correlation(&self, i: usize, j: usize) -> f64 {
        let scale = self.point(i).std_error() * self.point(j).std_error();
        match scale > 0.0 {
            true => (self.covariance[i * self.grid.len() + j] / scale).clamp(-1.0, 1.0),
            false => 0.0,
        }
    }

    fn weighted_logs(&self, weights: &[f64]) -> Estimate {
        let gradient: Vec<_> = weights
            .iter()
            .zip(&self.values)
            .map(|(w, y)| w / y)
            .collect();
        let value = dot(weights, &logs(&self.values));
        let mut sum = self.estimate(value, self.variance_along(&gradient));
        sum.doubt = sum.doubt.or_else(|| self.doubt_about_logs());
        sum
    }

    fn doubt_about_logs(&self) -> Option<&'static str> {
        self.points()
            .iter()
            .zip(&self.floors)
            .find_map(|(point, &floor)| {
                let size = point.value().abs();
                if floor.is_nan() || size < 2.0 * floor {
                    Some("a point is under twice the noise floor")
                } else {
                    (size < 3.0 * point.std_error())
                        .then_some("a point is within its error of zero")
                }
            })
    }

    fn variance_along(&self, direction: &[f64]) -> f64 {
        let rows = self.covariance.chunks(self.grid.len());
        let variance: f64 = rows
            .zip(direction)
            .map(|(row, x)| x * dot(row, direction))
            .sum();
        // Perfectly correlated points leave a rounding error of either sign.
        variance.abs()
    }

    fn estimate(&self, value: f64, variance: f64) -> Estimate {
        let mut estimate = Estimate::student(value, variance.sqrt(), self.degrees_of_freedom);
        estimate.doubt = self.doubt;
        estimate
    }
}

fn logs(values: &[f64]) -> Vec<f64> {
    values.iter().map(|x| x.ln()).collect()
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(x, y)| x * y).sum()
}
