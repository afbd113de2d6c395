//! Carries the uncertainty and the diagnoses of some fits into a fit of more rows.

use faer::{Mat, MatRef};
use polyak_table::Design;

use super::basis::{Basis, mapped};
use crate::diagnose;
use crate::error::{Error, Result};
use crate::matrix::{Square, add_scaled, moved};
use crate::result::{Fit, Information};
use crate::shares::Shares;
use crate::term::Withheld;
use crate::warning::{Warning, WarningCode};

/// A term that one row or cluster decided gets its interval back once this many decide it.
const ENOUGH_ROWS: f64 = 10.0;

/// A fit as a part of a larger one.
pub(crate) struct Member<'a> {
    pub(crate) fit: &'a Fit,
    /// A, from the whole's coefficients to the member's, in the columns' own units.
    pub(crate) embedding: MatRef<'a, f64>,
    /// M, from [`Basis::maps`].
    pub(crate) map: &'a Mat<f64>,
    /// What its warnings start with.
    pub(crate) prefix: String,
}

impl Fit {
    pub(crate) fn information(&self) -> Result<&Information> {
        self.information.as_ref().ok_or_else(|| {
            Error::state("a plain fit cannot be merged, since it keeps no Hessian to weigh it by")
        })
    }

    /// Gives back the intervals that a single row or cluster once decided, where more now do.
    pub(crate) fn review_lone_terms(&mut self) {
        let effective_rows = self.effective_rows();
        let single = |warning: &&mut Warning| is_lone(warning);
        for (j, name) in self.design.names().iter().enumerate() {
            let warnings = self.warnings.iter_mut().filter(single);
            let naming: Vec<_> = warnings
                .filter(|warning| warning.terms.contains(name))
                .collect();
            let outgrown = effective_rows[j] >= ENOUGH_ROWS * naming.len() as f64;
            if outgrown && !naming.is_empty() && self.withheld[j] == Withheld::Interval {
                self.withheld[j] = Withheld::Nothing;
                naming
                    .into_iter()
                    .for_each(|warning| warning.terms.retain(|term| term != name));
            }
        }
        self.warnings.retain(|w| !is_lone(w) || !w.terms.is_empty());
    }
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
        let difference = moved(&self.fit.estimate, -1.0, &self.implied(theta));
        Ok(times(
            self.map.as_ref(),
            &self.fit.information()?.hessian.apply(&difference),
        ))
    }

    /// Adds the member to `whole`, with weight W = H⁻¹·M·H_s.
    fn join(&self, whole: &mut Fit, inverse: &Square) -> Result<()> {
        let fit = self.fit;
        let weight = inverse.view() * self.map * fit.information()?.hessian.view();
        let own = fit.scaling.dim();
        let deviations = Mat::from_fn(own, fit.replicas.len() / own, |j, replica| {
            fit.replicas[replica * own + j] - fit.estimate[j]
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
        whole
            .shares
            .absorb(&fit.shares.remap(&self.share_sources(whole, &weight)?));
        self.carry_diagnoses(whole);
        whole.fingerprints.extend(&fit.fingerprints);
        Ok(())
    }

    /// For each of the whole's terms, the member's term whose rows stand for it, and the factor c
    /// of their influence. That is the term of the same name or, failing it, the one that moves
    /// it most.
    fn share_sources(&self, whole: &Fit, weight: &Mat<f64>) -> Result<Vec<Option<(usize, f64)>>> {
        let (fit, scaling) = (self.fit, &self.fit.scaling);
        let inverse = fit.information()?.hessian.inverse()?;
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

    /// What the member withheld, the whole withholds. Collinearity alone is judged afresh.
    fn carry_diagnoses(&self, whole: &mut Fit) {
        let fit = self.fit;
        let reached = |own: usize| {
            (0..self.embedding.ncols()).filter(move |&term| self.embedding[(own, term)] != 0.0)
        };
        for &own in &fit.scaling.kept {
            for term in reached(own) {
                whole.withheld[term] = whole.withheld[term].max(fit.withheld[own]);
            }
        }
        for warning in fit
            .warnings
            .iter()
            .filter(|w| w.code != WarningCode::Collinear)
        {
            let named =
                (0..fit.names().len()).filter(|&own| warning.terms.contains(&fit.names()[own]));
            let mut terms: Vec<usize> = named.flat_map(reached).collect();
            terms.sort_unstable();
            terms.dedup();
            let terms = terms
                .into_iter()
                .map(|term| whole.names()[term].clone())
                .collect();
            let message = format!("{}{}", self.prefix, warning.message);
            whole
                .warnings
                .push(Warning::new(warning.code, terms, message));
        }
    }
}

/// The fit with this estimate and Hessian whose replicas and diagnoses are its members'. Its
/// settings, counts and path are still those of `like`.
pub(crate) fn pool(
    like: &Fit,
    members: &[Member<'_>],
    design: &Design,
    basis: &Basis,
    estimate: Vec<f64>,
    hessian: Square,
) -> Result<Fit> {
    let (scaling, inverse) = (&basis.scaling, hessian.inverse()?);
    let dropped: Vec<String> = scaling
        .dropped()
        .map(|(term, _)| design.names()[term].clone())
        .collect();
    let mut whole = Fit {
        options: like.options.clone(),
        design: design.clone(),
        counts: like.counts.clone(),
        scaling: scaling.clone(),
        criterion: like.criterion,
        replicas: estimate.repeat(like.replica_count()),
        estimate,
        information: Some(Information {
            hessian,
            gram: basis.gram.clone(),
        }),
        recursion: None,
        shares: Shares::new(
            scaling.std_errors(&inverse),
            like.options.cluster().is_some(),
        ),
        sandwich: Some(Square::zeros(scaling.dim())),
        withheld: scaling.spread(&vec![Withheld::Nothing; scaling.dim()], Withheld::All),
        warnings: (!dropped.is_empty())
            .then(|| diagnose::collinear(dropped))
            .into_iter()
            .collect(),
        convergence: None,
        path: like.path.clone(),
        fingerprints: Vec::new(),
    };
    for member in members {
        member.join(&mut whole, &inverse)?;
    }
    Ok(whole)
}

fn is_lone(warning: &Warning) -> bool {
    matches!(
        warning.code,
        WarningCode::SingleRow | WarningCode::SingleCluster
    )
}

fn times(matrix: MatRef<'_, f64>, vector: &[f64]) -> Vec<f64> {
    (matrix * faer::ColRef::from_slice(vector))
        .iter()
        .copied()
        .collect()
}
