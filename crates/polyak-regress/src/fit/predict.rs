//! The fitted mean or quantile of new rows.

use polyak_table::{Block, Reader, Source};
use serde::Serialize;

use crate::diagnose::Withheld;
use crate::error::Result;
use crate::fit::result::Fit;
use crate::linalg::{Square, dot};
use crate::settings::IntervalKind;
use crate::variance::{Correction, Quantity};

/// The fitted value of one row, on the outcome's scale: a mean, a probability or a quantile.
///
/// All its numbers are `None` for a row that misses a value or has a [`problem`](Self::problem).
/// A row that involves a withheld term has an estimate and no interval, as does every row of a
/// fit with absorbed effects, whose own errors are not measured.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Prediction {
    /// The fitted value.
    pub estimate: Option<f64>,
    /// Its standard error, by the delta method where the family has a link.
    pub std_error: Option<f64>,
    /// The lower end of the interval for the fitted value, which is not one for a new outcome.
    pub lower: Option<f64>,
    /// Its upper end.
    pub upper: Option<f64>,
    /// Why a row that misses nothing has no estimate, such as a level that the fit did not see.
    pub problem: Option<String>,
    /// The outcome less the estimate, if [asked for](Predictions::with_residuals) and the row has both.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub residual: Option<f64>,
    /// The row's cells in the columns that are [carried along](Predictions::carrying).
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub carried: Vec<String>,
}

/// The predictions for a source, one for each row, in batches. Made by [`Fit::predict`].
///
/// A batch is empty when a pipe has been silent for a while. An error ends the batches.
pub struct Predictions<'a> {
    predictor: Predictor<'a>,
    /// None after the last row or an error.
    reader: Option<Reader>,
    block: Block,
    rows: u64,
}

impl Predictions<'_> {
    /// Also gives each row's residual. The source then needs the outcome's columns.
    #[must_use]
    pub fn with_residuals(mut self) -> Self {
        self.reader = self.reader.map(Reader::with_outcomes);
        self.predictor.has_residuals = true;
        self
    }

    /// Also gives each row's cells in these columns, as they were written.
    #[must_use]
    pub fn carrying(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.reader = self.reader.map(|it| it.carrying(columns));
        self
    }
}

struct Predictor<'a> {
    fit: &'a Fit,
    level: f64,
    kind: IntervalKind,
    covariance: Square,
    /// The half-length in standard errors that each standardised column calls for.
    multipliers: Vec<f64>,
    /// The terms that are in the fit, and withheld.
    doubtful: Vec<usize>,
    has_residuals: bool,
}

impl Fit {
    /// The fitted mean or quantile of each row of a source, with its interval, in constant memory.
    /// The rows need no outcome, weights or cluster.
    ///
    /// The interval is that of x·θ plus any offset, carried through the family's link. The normal
    /// interval takes the terms' corrections for few rows in proportion to their part in the
    /// row's variance.
    ///
    /// # Errors
    /// As [`terms_at`](Self::terms_at). A batch is an error for a missing column or a row that
    /// cannot be read.
    pub fn predict(
        &self,
        source: Source,
        level: f64,
        kind: IntervalKind,
    ) -> Result<Predictions<'_>> {
        kind.check(level, self.replica_count())?;
        let (corrections, kept) = (
            self.inner.corrections_for(kind),
            self.inner.scaling.kept.iter(),
        );
        let mut multipliers: Vec<f64> = kept
            .clone()
            .map(|&term| kind.multiplier(level, corrections[term], self.rows_used()))
            .collect::<Result<_>>()?;
        // A wide fit leaves its factors uncentred, so that its intercept is their baseline.
        let is_centred = self.inner.information.as_ref().is_none_or(|it| {
            let row = it.gram.row(0);
            row[1..].iter().all(|it| it.abs() < 1e-6 * row[0])
        });
        if self.inner.problem.design.has_intercept() && is_centred {
            // Among centred columns the intercept is the mean, which all the rows decide.
            multipliers[0] = multipliers.iter().copied().fold(f64::INFINITY, f64::min);
        }
        let factors = self.absorbed().map_or(&[][..], |it| it.factors());
        let levels: Vec<_> = factors.iter().map(|it| it.levels.clone()).collect();
        let predictor = Predictor {
            fit: self,
            has_residuals: false,
            level,
            kind,
            covariance: self.standardised_covariance(kind)?,
            multipliers,
            doubtful: kept
                .copied()
                .filter(|&term| self.inner.diagnosis.withheld[term] != Withheld::Nothing)
                .collect(),
        };
        Ok(Predictions {
            predictor,
            reader: Some(Reader::new(source).with_levels(&levels)),
            block: Block::default(),
            rows: 0,
        })
    }

    /// The covariance of the standardised coefficients, which loses no digits to a column's mean.
    fn standardised_covariance(&self, kind: IntervalKind) -> Result<Square> {
        if kind == IntervalKind::Sandwich {
            return self.inner.sandwich().cloned();
        }
        let replicas =
            polyak_engine::Bootstrap::new(self.inner.theta.clone(), self.inner.replicas.clone())?;
        Ok(Square::from_mat(replicas.covariance()?.as_ref()))
    }
}

impl Iterator for Predictions<'_> {
    type Item = Result<Vec<Prediction>>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut reader = self.reader.take()?;
        let batch = match self
            .predictor
            .fit
            .inner
            .problem
            .design
            .read_new(&mut reader, &mut self.block)
        {
            Ok(false) => return None,
            Ok(true) => self.predictor.block(&self.block, self.rows),
            Err(error) => Err(error.into()),
        };
        self.rows += self.block.rows() as u64;
        self.reader = batch.is_ok().then_some(reader);
        Some(batch)
    }
}

impl std::fmt::Debug for Predictions<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Predictions")
            .field("rows", &self.rows)
            .finish_non_exhaustive()
    }
}

impl Predictor<'_> {
    fn block(&self, block: &Block, rows_before: u64) -> Result<Vec<Prediction>> {
        let mut gaps = block.gaps().iter().peekable();
        let mut standardised = Vec::new();
        self.fit
            .inner
            .scaling
            .standardise(block.x(), &mut standardised);
        let predict = |(i, x): (usize, &[f64])| {
            let problem = |problem| {
                Ok(Prediction {
                    problem,
                    ..Prediction::default()
                })
            };
            if let Some(gap) = gaps.next_if(|gap| gap.row() == i) {
                return problem(gap.unseen().map(str::to_owned));
            }
            let (row, original) = (
                rows_before + i as u64 + 1,
                &block.x()[i * block.dim()..][..block.dim()],
            );
            let effects = match self
                .fit
                .absorbed()
                .map(|it| it.sum(|factor| block.codes(factor)[i]))
                .transpose()
            {
                Ok(effects) => effects,
                Err(cause) => return problem(Some(format!("row {row} has {cause}"))),
            };
            // A column that the effects explain lives on in them.
            if let Some(term) = self
                .fit
                .inner
                .scaling
                .undescribed(original, x)
                .filter(|_| effects.is_none())
            {
                return problem(Some(format!(
                    "row {row} needs {}, which was collinear in the fit",
                    self.fit.names()[term]
                )));
            }
            let doubtful =
                effects.is_some() || self.doubtful.iter().any(|&term| original[term] != 0.0);
            let prediction = self.row(
                x,
                block.offsets().map_or(0.0, |offsets| offsets[i]) + effects.unwrap_or(0.0),
                doubtful,
            )?;
            let Prediction {
                estimate,
                std_error,
                lower,
                upper,
                ..
            } = prediction;
            match [estimate, std_error, lower, upper]
                .iter()
                .flatten()
                .all(|v| v.is_finite())
            {
                true => Ok(prediction),
                false => problem(Some(format!(
                    "row {row} is so far from the fitted rows that its prediction overflows"
                ))),
            }
        };
        let rows = standardised
            .chunks_exact(self.fit.inner.scaling.dim())
            .enumerate();
        let mut predictions = rows.map(predict).collect::<Result<Vec<_>>>()?;
        for (i, prediction) in predictions.iter_mut().enumerate() {
            let residual = prediction
                .estimate
                .filter(|_| self.has_residuals)
                .map(|it| block.y()[i] - it);
            prediction.residual = residual.filter(|it| it.is_finite());
            prediction.carried = block
                .carried()
                .iter()
                .map(|column| column[i].clone())
                .collect();
        }
        Ok(predictions)
    }

    fn row(&self, x: &[f64], offset: f64, doubtful: bool) -> Result<Prediction> {
        let z = dot(x, &self.fit.inner.theta) + offset;
        let mean = |z: f64| self.fit.options().family().rules().mean(z);
        let mut prediction = Prediction {
            estimate: Some(mean(z)[0]),
            ..Prediction::default()
        };
        if doubtful {
            return Ok(prediction);
        }
        let (mut variance, mut parts, mut multiplied) = (0.0, 0.0, 0.0);
        for (j, multiplier) in self.multipliers.iter().enumerate() {
            let part = x[j] * dot(self.covariance.row(j), x);
            variance += part;
            parts += part.abs();
            multiplied += part.abs() * multiplier;
        }
        let std_error = variance.abs().sqrt();
        let (lower, upper) = match self.kind {
            IntervalKind::Basic | IntervalKind::Percentile if std_error.is_finite() => {
                self.ranked(x, offset, z, std_error)?
            }
            _ if parts == 0.0 => (z, z),
            _ => (
                z - std_error * multiplied / parts,
                z + std_error * multiplied / parts,
            ),
        };
        prediction.std_error = Some(std_error * mean(z)[1]);
        (prediction.lower, prediction.upper) = (Some(mean(lower)[0]), Some(mean(upper)[0]));
        Ok(prediction)
    }

    fn ranked(&self, x: &[f64], offset: f64, estimate: f64, std_error: f64) -> Result<(f64, f64)> {
        let replicas = self.fit.inner.replicas.chunks_exact(x.len());
        let replicas: Vec<f64> = replicas.map(|theta| dot(x, theta) + offset).collect();
        let quantity = Quantity {
            estimate,
            std_error,
            replicas: &replicas,
            correction: Correction::NONE,
            rows: self.fit.rows_used(),
        };
        let (lower, upper, _) = quantity.interval(self.level, self.kind)?;
        Ok((lower, upper))
    }
}
