//! Carries the uncertainty and the diagnoses of some fits into a fit of more rows.

use std::collections::BTreeSet;

use faer::{Mat, MatRef};

use crate::data::Scaling;
use crate::diagnose::WarningCode;
use crate::error::Result;
use crate::family::Objective;
use crate::fit::{Estimate, Information, Problem};
use crate::linalg::{Square, add_scaled, moved};
use crate::run::merge::basis::mapped;
use crate::variance::Grouping;

/// A fit as a part of a larger one.
pub(crate) struct Member<'a> {
    pub(crate) fit: &'a Estimate,
    /// A, from the whole's coefficients to the member's, in the columns' own units.
    pub(crate) embedding: MatRef<'a, f64>,
    /// M, from [`Basis::maps`](super::basis::Basis::maps).
    pub(crate) map: &'a Mat<f64>,
    /// The name under which its findings are carried.
    pub(crate) shard: Option<&'a str>,
}

impl Member<'_> {
    /// The member's Hessian in the whole's standardised columns.
    pub(crate) fn hessian(&self) -> Result<Square> {
        Ok(mapped(self.map, &self.fit.information()?.hessian))
    }

    /// The member's standardised coefficients that the whole's `theta` implies.
    pub(crate) fn implied(&self, theta: &[f64]) -> Vec<f64> {
        times(self.map.transpose(), theta)
    }

    /// M·H·(θ_s − Mᵀθ): how hard the member pulls the whole's `theta` toward its own estimate.
    pub(crate) fn pull(&self, theta: &[f64]) -> Result<Vec<f64>> {
        let difference = moved(&self.fit.theta, -1.0, &self.implied(theta));
        Ok(times(
            self.map.as_ref(),
            &self.fit.information()?.hessian.apply(&difference),
        ))
    }

    /// What its Hessian leaves out of the member's gradient at the whole's `theta`.
    pub(crate) fn bend(&self, theta: &[f64]) -> Result<Vec<f64>> {
        let (information, mut bend) = (self.fit.information()?, vec![0.0; theta.len()]);
        let distance = information.distance(&moved(&self.fit.theta, -1.0, &self.implied(theta)));
        add_scaled(
            &mut bend,
            distance,
            &times(self.map.as_ref(), &information.skew),
        );
        Ok(bend)
    }

    /// Adds the member to `whole`, with weight W = H⁻¹·M·H_s.
    pub(crate) fn join(&self, whole: &mut Estimate, inverse: &Square) -> Result<()> {
        let fit = self.fit;
        let weight = inverse.view() * self.map * fit.information()?.hessian.view();
        let own = fit.scaling.dim();
        let deviations = Mat::from_fn(own, fit.replicas.len() / own, |j, replica| {
            fit.replicas[replica * own + j] - fit.theta[j]
        });
        let deviations = &weight * deviations;
        for (replica, theta) in whole.replicas.chunks_exact_mut(inverse.dim()).enumerate() {
            add_scaled(theta, 1.0, deviations.col_as_slice(replica));
        }
        whole.sandwich = whole
            .sandwich
            .take()
            .zip(fit.sandwich.as_ref())
            .map(|(mut sum, own)| {
                sum.add_scaled(1.0, &mapped(&weight, own));
                sum
            });
        whole.effective.absorb(
            &fit.effective
                .remap(&self.influence_sources(whole, &weight)?),
        )?;
        self.carry_diagnoses(whole);
        whole.is_linearised |= fit.is_linearised;
        whole.fingerprints.extend(&fit.fingerprints);
        whole.receipts.extend(&fit.receipts);
        if let Some(sums) = &mut whole.information {
            let own = fit.information()?;
            // A row's leverage falls as the member's share of the information does.
            let share = (&weight * self.map.transpose())
                .diagonal()
                .column_vector()
                .sum()
                / inverse.dim() as f64;
            add_scaled(&mut sums.skew, share, &times(self.map.as_ref(), &own.skew));
            let gradients = sums.gradient.take().zip(own.gradient.as_ref());
            sums.gradient =
                gradients.map(|(sum, own)| moved(&sum, 1.0, &times(self.map.as_ref(), own)));
        }
        Ok(())
    }

    /// For each of the whole's terms, the member's term whose rows stand for it, and the factor c
    /// of their influence. That is the term of the same name or, failing it, the one that moves
    /// it most.
    fn influence_sources(
        &self,
        whole: &Estimate,
        weight: &Mat<f64>,
    ) -> Result<Vec<Option<(usize, f64)>>> {
        let (fit, scaling) = (self.fit, &self.fit.scaling);
        let inverse = fit.information()?.hessian.approximate_inverse()?;
        let own_spread = scaling.std_errors(&inverse);
        let spread = whole.scaling.std_errors(&mapped(weight, &inverse));
        let source = |(j, &term): (usize, &usize)| {
            let named = |&own: &usize| fit.names()[own] == whole.names()[term];
            let effect = |own: usize| weight[(j, own)].powi(2) * inverse.get(own, own);
            let strongest = || (0..scaling.dim()).max_by(|&a, &b| effect(a).total_cmp(&effect(b)));
            let own = scaling.kept.iter().position(named).or_else(strongest)?;
            Some((own, spread[j] / own_spread[own]))
        };
        Ok(whole.scaling.kept.iter().enumerate().map(source).collect())
    }

    /// What the member withheld, the whole withholds, but for what is judged afresh.
    fn carry_diagnoses(&self, whole: &mut Estimate) {
        let fit = self.fit;
        let findings = || fit.diagnosis.findings.iter();
        let constant = findings().filter(|it| it.code() == WarningCode::NoVariation);
        let constant: Vec<&String> = constant.flat_map(|it| &it.terms).collect();
        let reached = |own: usize| {
            (0..self.embedding.ncols()).filter(move |&term| self.embedding[(own, term)] != 0.0)
        };
        for &own in fit
            .scaling
            .kept
            .iter()
            .filter(|&&own| !constant.contains(&&fit.names()[own]))
        {
            for term in reached(own) {
                whole.diagnosis.withheld[term] =
                    whole.diagnosis.withheld[term].max(fit.diagnosis.withheld[own]);
            }
        }
        for finding in findings().filter(|it| it.code() != WarningCode::Collinear && !it.lapses()) {
            let named =
                (0..fit.names().len()).filter(|&own| finding.terms.contains(&fit.names()[own]));
            let terms: BTreeSet<usize> = named.flat_map(reached).collect();
            let mut finding = finding.clone();
            finding.terms = terms
                .into_iter()
                .map(|term| whole.names()[term].clone())
                .collect();
            finding.shards.extend(self.shard.map(str::to_owned));
            whole.diagnosis.findings.push(finding);
        }
    }
}

/// A self-tuned fit to which no rows have yet added their error. `inverse` is the Hessian's.
pub(crate) fn blank(
    problem: Problem,
    scaling: &Scaling,
    objective: Objective,
    theta: Vec<f64>,
    information: Information,
    inverse: &Square,
) -> Estimate {
    let is_independent = !Grouping::of(&problem.options).is_grouped();
    Estimate {
        information: Some(information),
        sandwich: is_independent.then(|| Square::zeros(scaling.dim())),
        ..Estimate::new(
            problem,
            scaling.clone(),
            objective,
            theta,
            scaling.std_errors(inverse),
        )
    }
}

fn times(matrix: MatRef<'_, f64>, vector: &[f64]) -> Vec<f64> {
    (matrix * faer::ColRef::from_slice(vector))
        .iter()
        .copied()
        .collect()
}
