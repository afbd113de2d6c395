//! A fit whose rows are gone, as one part of a fit of those rows and new ones.

use faer::Mat;

use crate::data::{Columns, Moments, Scaling, Shears};
use crate::error::{Error, Result};
use crate::fit::{Estimate, Problem};
use crate::linalg::{Square, add_scaled};
use crate::run::merge::basis::{Basis, Part};
use crate::run::merge::pool::Member;
use crate::solve::Prior;

pub(super) struct Earlier {
    fit: Estimate,
    /// The identity, since both parts have one design.
    embedding: Mat<f64>,
    /// Known once the new rows are measured: the map to the whole's columns, and the quadratic there.
    placed: Option<(Mat<f64>, Prior)>,
}

impl Earlier {
    pub(super) fn new(fit: Estimate) -> Self {
        let embedding = Mat::identity(fit.scaling.terms, fit.scaling.terms);
        Self {
            fit,
            embedding,
            placed: None,
        }
    }

    /// What the new rows' columns are to be measured after.
    pub(super) fn shears(&self) -> Shears {
        self.fit.scaling.shears_of_terms()
    }

    /// Standardises the columns over both the earlier rows and the new ones.
    pub(super) fn columns_with(&mut self, new: &Moments, problem: &Problem) -> Result<Columns> {
        let (fit, terms, rows) = (&self.fit, problem.design.dim(), problem.rows);
        let (information, intercept) = (fit.information()?, problem.design.has_intercept());
        let (centre, gram) = new.centred(intercept);
        let scaling = Scaling {
            centre,
            ..Scaling::shearing(terms, self.shears())
        };
        let parts = [(&fit.scaling, &information.gram), (&scaling, &gram)];
        let parts = parts.map(|(scaling, gram)| Part {
            scaling,
            gram,
            embedding: self.embedding.as_ref(),
        });
        let mut basis = Basis::of(&parts, &self.shears(), terms, intercept, rows)?;

        let member = self.member(&basis.maps[0]);
        let mut objective = fit.objective.clone();
        if !objective.spread.is_empty() {
            objective.spread = basis
                .scaling
                .from_original(&fit.scaling.to_original(&objective.spread));
        }
        let mut prior = Prior {
            objective,
            centre: basis.scaling.from_original(&fit.coefficients()),
            hessian: member.hessian()?,
            ridge: basis
                .gram
                .scaled(information.hessian.trace() / information.gram.trace()),
            rows,
        };
        // Nothing, unless a column of the earlier fit has now been dropped.
        let correction = prior
            .firm_hessian()
            .approximate_inverse()?
            .apply(&member.pull(&prior.centre)?);
        add_scaled(&mut prior.centre, 1.0, &correction);
        let columns = Columns {
            fingerprint: fit.fingerprint(),
            ..new.columns(basis.gram, basis.scaling)
        };
        self.placed = Some((basis.maps.swap_remove(0), prior));
        Ok(columns)
    }

    pub(super) fn prior(&self) -> Result<&Prior> {
        Ok(&self.placed()?.1)
    }

    /// Carries the earlier replicas, findings and path into `whole`.
    pub(super) fn join(&self, whole: &mut Estimate, inverse: &Square) -> Result<()> {
        (whole.tuning, whole.path) = (self.fit.tuning, self.fit.path.clone());
        let member = self.member(&self.placed()?.0);
        member.join(whole, inverse)?;
        if let Some(gradient) = whole
            .information
            .as_mut()
            .and_then(|it| it.gradient.as_mut())
        {
            add_scaled(gradient, 1.0, &member.bend(&whole.theta)?);
        }
        Ok(())
    }

    fn placed(&self) -> Result<&(Mat<f64>, Prior)> {
        self.placed
            .as_ref()
            .ok_or_else(|| Error::state("the new rows have not been measured"))
    }

    fn member<'a>(&'a self, map: &'a Mat<f64>) -> Member<'a> {
        Member {
            fit: &self.fit,
            embedding: self.embedding.as_ref(),
            map,
            shard: None,
        }
    }
}
