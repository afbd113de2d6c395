//! Rows that are held, to be added exactly to an earlier fit.
//!
//! SGD needs a start and a Hessian that know every term. A stream lacks them when it goes on from
//! a small fit, or when a term that was collinear so far begins to vary, as a declared level does
//! at its first row. It then collects a new pilot, in which the earlier rows count by the quadratic
//! ½(θ − θ₁)ᵀH₁(θ − θ₁).

use std::ops::Range;

use faer::Mat;
use polyak_table::Block;
use serde::{Deserialize, Serialize};

use crate::batch::Batch;
use crate::closing::RUNAWAY;
use crate::diagnose::{self, LONE_SHARE};
use crate::error::Result;
use crate::matrix::{Square, add_scaled, dot, moved};
use crate::merge::basis::{Basis, Part};
use crate::merge::pool::{Member, pool};
use crate::newton::{Penalty, minimise};
use crate::replicas::Plan;
use crate::result::Fit;
use crate::scaling::Scaling;
use crate::sums::Probe;
use crate::term::Withheld;
use crate::view::View;
use crate::warning::Warning;

/// The share of all the rows' Hessian that stays as a ridge, so that a separated term is finite.
const LEAST_RIDGE: f64 = 1e-10;

/// A runaway step counts against a term if that term alone moves some z this far.
const RUNAWAY_TERM: f64 = 0.1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Holding {
    earlier: Fit,
    earlier_rows: u64,
    wanted: usize,
    /// In the columns' own units.
    held: Batch,
}

impl Holding {
    pub(super) fn new(earlier: Fit, earlier_rows: u64, wanted: usize) -> Self {
        Self {
            earlier,
            earlier_rows,
            wanted,
            held: Batch::default(),
        }
    }

    pub(super) fn rows(&self) -> u64 {
        self.earlier_rows + self.held.rows() as u64
    }

    pub(super) fn is_full(&self) -> bool {
        self.held.rows() >= self.wanted
    }

    /// Takes as many of the rows as are wanted, and counts them.
    pub(super) fn take(&mut self, block: &Block, rows: Range<usize>) -> usize {
        let taken = rows.len().min(self.wanted.saturating_sub(self.held.rows()));
        let (raw, position) = (Scaling::identity(block.dim()), self.rows());
        self.held
            .append(block, rows.start..rows.start + taken, &raw, position);
        taken
    }

    /// The fit of the earlier and the held rows. Its counts are still those of the earlier fit.
    pub(super) fn fit(&self) -> Result<Fit> {
        let earlier = &self.earlier;
        if self.held.rows() == 0 {
            return Ok(earlier.clone());
        }
        let same = Mat::identity(self.held.dim, self.held.dim);
        let basis = self.basis(&same)?;
        let member = Member {
            fit: earlier,
            embedding: same.as_ref(),
            map: &basis.maps[0],
            prefix: String::new(),
        };
        let batch = self.standardised(&basis.scaling);
        let rows = View::of_batch(&batch);

        let (estimate, mut hessian) = self.solve(&member, &basis, &rows)?;
        let probe = Probe::new(earlier.criterion, estimate.clone());
        let sums = Probe {
            hessian: true,
            meat: true,
            ..probe
        }
        .run(&rows)?;
        hessian.add_scaled(1.0, &sums.hessian);
        let inverse = hessian.inverse()?;
        let step = inverse.apply(&moved(&member.pull(&estimate)?, -1.0, &sums.gradient));

        let mut fit = pool(
            earlier,
            &[member],
            &earlier.design,
            &basis,
            estimate,
            hessian,
        )?;
        if let Some(sandwich) = &mut fit.sandwich {
            sandwich.add_scaled(1.0, &inverse.sandwich(&sums.meat));
        }
        withhold_separated(&mut fit, &batch, step);
        self.add_noise(&mut fit, &rows, inverse)?;
        Ok(fit)
    }

    fn standardised(&self, scaling: &Scaling) -> Batch {
        let mut batch = Batch {
            dim: scaling.dim(),
            ..self.held.clone()
        };
        batch.x.clear();
        scaling.standardise(&self.held.x, &mut batch.x);
        batch
    }

    /// Columns for all the rows. The first part is the earlier fit.
    fn basis(&self, same: &Mat<f64>) -> Result<Basis> {
        let (earlier, held) = (&self.earlier, &self.held);
        let intercept = earlier.design.has_intercept();
        // Measured from one of the rows, a column's large level costs no digits.
        let mut scaling = Scaling::identity(held.dim);
        if intercept {
            scaling.centre[1..].copy_from_slice(&held.row(0)[1..]);
        }
        let mass = |i: usize| held.weight(i) * earlier.criterion.exposure(held.offset(i));
        let mut gram = Square::zeros(held.dim);
        gram.add_outer(
            &self.standardised(&scaling).x,
            &(0..held.rows()).map(mass).collect::<Vec<_>>(),
        );
        let parts = [
            (&earlier.scaling, &earlier.information()?.gram),
            (&scaling, &gram),
        ];
        let parts = parts.map(|(scaling, gram)| Part {
            scaling,
            gram,
            embedding: same.as_ref(),
        });
        Basis::of(&parts, held.dim, intercept, self.rows())
    }

    /// The estimate, and the Hessian of all but the held rows.
    fn solve(
        &self,
        member: &Member<'_>,
        basis: &Basis,
        rows: &View<'_>,
    ) -> Result<(Vec<f64>, Square)> {
        let earlier = &self.earlier;
        let (prior, information) = (member.hessian()?, earlier.information()?);
        let mean_curvature = information.hessian.trace() / information.gram.trace();
        let with_ridge = |share: f64| {
            let mut matrix = prior.clone();
            matrix.add_scaled(share * mean_curvature, &basis.gram);
            matrix
        };
        let (firm, faint) = (
            with_ridge((self.rows() as f64).recip()),
            with_ridge(LEAST_RIDGE),
        );
        let mut centre = basis
            .scaling
            .from_original(&earlier.scaling.to_original(&earlier.estimate));
        // Nothing, unless a column of the earlier fit has now been dropped.
        let correction = firm.inverse()?.apply(&member.pull(&centre)?);
        add_scaled(&mut centre, 1.0, &correction);

        let mut probe = Probe::new(earlier.criterion, centre.clone());
        // Newton is eased in by a ridge and, under quantile loss, by smoothing.
        for (matrix, smoothing) in [(&firm, 1.0), (&faint, 1.0), (&faint, 0.25)] {
            probe.smoothing = smoothing * earlier.criterion.bandwidth;
            probe.criterion.bandwidth = probe.smoothing;
            minimise(
                &mut probe,
                rows,
                Penalty::Quadratic {
                    matrix,
                    centre: &centre,
                },
            )?;
        }
        Ok((probe.point, faint))
    }

    /// Adds the held rows' exact part to the replicas, as a pilot's rows do.
    fn add_noise(&self, fit: &mut Fit, rows: &View<'_>, inverse: Square) -> Result<()> {
        let plan = Plan {
            criterion: fit.criterion,
            estimate: fit.estimate.clone(),
            hessian: fit.information()?.hessian.clone(),
            inverse,
            rows: self.rows(),
            pilot_rows: self.rows(),
            replicas: fit.replica_count(),
            seed: fit.options.seed,
            clustered: fit.options.cluster().is_some(),
            fingerprint: fit.fingerprint(),
            single_precision: false,
        };
        let spread = plan.run(&fit.scaling, rows, &rows.split_at(0).0, &Square::default())?;
        let mut noise = Vec::new();
        plan.inverse.apply_rows(&spread.brackets, &mut noise);
        add_scaled(&mut fit.replicas, 1.0, &noise);
        fit.shares.absorb(&spread.shares);
        fit.review_lone_terms();
        let of_clusters = spread
            .cluster_means
            .lone_shares(&plan.inverse, &fit.scaling);
        withhold(fit, Withheld::Interval, diagnose::single_rows, |j| {
            spread.lone_shares[j] > LONE_SHARE
        });
        withhold(fit, Withheld::Interval, diagnose::single_cluster, |j| {
            of_clusters[j] > LONE_SHARE
        });
        Ok(())
    }
}

/// `step` is the Newton step that remains without the ridge.
fn withhold_separated(fit: &mut Fit, batch: &Batch, mut step: Vec<f64>) {
    let rows = || (0..batch.rows()).map(|i| batch.row(i));
    if !fit.criterion.has_link() || rows().all(|x| dot(x, &step).abs() < RUNAWAY) {
        return;
    }
    fit.scaling.unscale(&mut step);
    scale_by_reach(&mut step, &fit.scaling, batch);
    withhold(fit, Withheld::All, diagnose::separation, |j| {
        step[j].abs() > RUNAWAY_TERM
    });
}

/// Turns each term's step into the most that it moves a row's z.
fn scale_by_reach(step: &mut [f64], scaling: &Scaling, batch: &Batch) {
    for (j, step) in step.iter_mut().enumerate() {
        let reach = (0..batch.rows())
            .map(|i| batch.row(i)[j].abs())
            .fold(0.0, f64::max);
        *step *= scaling.scale[j] * reach;
    }
}

/// Withholds the terms in good standing whose standardised column fails, with a warning.
fn withhold(
    fit: &mut Fit,
    what: Withheld,
    warning: fn(Vec<String>) -> Warning,
    fails: impl Fn(usize) -> bool,
) {
    let mut terms = Vec::new();
    for (j, &term) in fit.scaling.kept.iter().enumerate() {
        if fit.withheld[term] == Withheld::Nothing && fails(j) {
            fit.withheld[term] = what;
            terms.push(fit.design.names()[term].clone());
        }
    }
    if !terms.is_empty() {
        fit.warnings.push(warning(terms));
    }
}
