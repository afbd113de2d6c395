//! An estimate in a design that has gained levels.

use polyak_table::Design;

use crate::data::Scaling;
use crate::diagnose::{Diagnosis, WarningCode};
use crate::fit::estimate::Estimate;

impl Estimate {
    /// Puts term j at `places[j]` of `design`. The new terms were zero in all the rows so far, so
    /// they are dropped as collinear, until a row tells them apart.
    pub(crate) fn widen(&mut self, design: &Design, places: &[usize]) {
        let (old, terms) = (&self.scaling, design.dim());
        let mut aliases = vec![Some(vec![0.0; old.dim()]); terms];
        old.kept
            .iter()
            .for_each(|&term| aliases[places[term]] = None);
        old.dropped()
            .for_each(|(term, alias)| aliases[places[term]] = Some(alias.to_vec()));
        self.scaling = Scaling {
            terms,
            kept: old.kept.iter().map(|&term| places[term]).collect(),
            aliases: aliases.into_iter().flatten().flatten().collect(),
            ..old.clone()
        };
        let mut diagnosis = Diagnosis::new(design.names(), &self.scaling);
        places
            .iter()
            .zip(&self.diagnosis.withheld)
            .for_each(|(&place, &it)| diagnosis.withheld[place] = it);
        let findings = self.diagnosis.findings.drain(..);
        diagnosis
            .findings
            .extend(findings.filter(|it| it.code() != WarningCode::Collinear));
        for point in &mut self.path {
            point.estimate = widened(&point.estimate, places, terms);
            point.std_error = widened(&point.std_error, places, terms);
        }
        (self.diagnosis, self.problem.design) = (diagnosis, design.clone());
    }
}

/// Rows of one value a term, with zeros for the new terms.
pub(crate) fn widened(rows: &[f64], places: &[usize], terms: usize) -> Vec<f64> {
    let mut wide = vec![0.0; rows.len() / places.len() * terms];
    for (row, wide) in rows
        .chunks_exact(places.len())
        .zip(wide.chunks_exact_mut(terms))
    {
        places
            .iter()
            .zip(row)
            .for_each(|(&place, &value)| wide[place] = value);
    }
    wide
}
