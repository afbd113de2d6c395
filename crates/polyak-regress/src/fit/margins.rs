//! Average marginal effects, and their intervals.

use crate::diagnose::Withheld;
use crate::error::Result;
use crate::fit::estimate::Estimate;
use crate::fit::term::Term;
use crate::linalg::{add_scaled, dot, moved};
use crate::settings::IntervalKind;
use crate::variance::{Correction, Quantity};

#[derive(Debug, Clone)]
pub(crate) struct Margin {
    pub(crate) name: String,
    pub(crate) estimate: f64,
    /// In the standardised coefficients.
    pub(crate) gradient: Vec<f64>,
    /// What the rows add to the variance from those, since other rows would give another mean.
    pub(crate) row_variance: f64,
    /// The terms through which its column acts.
    pub(crate) terms: Vec<usize>,
}

impl Estimate {
    pub(super) fn margins(&self, level: f64, kind: IntervalKind) -> Result<Vec<Term>> {
        kind.check(level, self.options().replicas())?;
        let all = self.corrections_for(kind);
        let corrections: Vec<Correction> =
            self.scaling.kept.iter().map(|&term| all[term]).collect();
        let row = |margin: &Margin| {
            let withheld = margin
                .terms
                .iter()
                .map(|&term| self.diagnosis.withheld[term])
                .max();
            let mut row = Term::bare(
                &margin.name,
                (withheld != Some(Withheld::All)).then_some(margin.estimate),
            );
            if withheld > Some(Withheld::Nothing) {
                return Ok(row);
            }
            let (deviations, covariances) = self.carried_to(margin, kind)?;
            let own = dot(&margin.gradient, &covariances).max(0.0);
            let std_error = (own + margin.row_variance).max(0.0).sqrt();
            let widening = if own > 0.0 {
                std_error / own.sqrt()
            } else {
                0.0
            };
            let parts = margin
                .gradient
                .iter()
                .zip(&covariances)
                .map(|(a, b)| (a * b).abs());
            let quantity = Quantity {
                estimate: margin.estimate,
                std_error,
                replicas: &Vec::from_iter(
                    deviations.iter().map(|it| margin.estimate + widening * it),
                ),
                correction: Correction::blend(corrections.iter().copied().zip(parts)),
                rows: self.rows(),
            };
            row.set_interval(&quantity, level, kind).map(|()| row)
        };
        self.margins.iter().map(row).collect()
    }

    /// How far each replica moves a margin, to first order, and its covariance with each coefficient.
    fn carried_to(&self, margin: &Margin, kind: IntervalKind) -> Result<(Vec<f64>, Vec<f64>)> {
        if kind == IntervalKind::Sandwich {
            return Ok((Vec::new(), self.sandwich()?.apply(&margin.gradient)));
        }
        let distances = || {
            self.replicas
                .chunks_exact(self.theta.len())
                .map(|it| moved(it, -1.0, &self.theta))
        };
        let deviations: Vec<f64> = distances().map(|it| dot(&it, &margin.gradient)).collect();
        let (count, mut covariances) = (deviations.len() as f64, vec![0.0; self.theta.len()]);
        let mean = deviations.iter().sum::<f64>() / count;
        for (distance, deviation) in distances().zip(&deviations) {
            add_scaled(
                &mut covariances,
                (deviation - mean) / (count - 1.0),
                &distance,
            );
        }
        Ok((deviations, covariances))
    }
}
