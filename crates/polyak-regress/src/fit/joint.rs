//! Tests that several coefficients are all zero.

use std::collections::BTreeSet;

use serde::Serialize;
use statrs::distribution::{ChiSquared, ContinuousCDF, FisherSnedecor};

use crate::diagnose::Withheld;
use crate::error::{Error, Result};
use crate::fit::result::Fit;
use crate::linalg::{Square, dot};
use crate::settings::IntervalKind;

/// Past this many degrees of freedom in the denominator, F is taken as χ²/q.
const MANY_DEGREES: f64 = 1e6;

/// The result of [`Fit::test`].
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct JointTest {
    /// The coefficients that were tested, in the table's order.
    pub terms: Vec<String>,
    /// The F statistic.
    pub statistic: f64,
    /// The numerator's degrees of freedom: the number of coefficients.
    pub degrees_of_freedom: usize,
    /// The denominator's degrees of freedom. They are infinite for the sandwich interval.
    pub denominator_degrees_of_freedom: f64,
    /// The chance of so large a statistic if all the coefficients were zero.
    pub p_value: f64,
}

impl Fit {
    /// Tests that some coefficients are all zero. Each name is that of a coefficient, or of a term
    /// of the formula, such as a factor, for all its coefficients that are not collinear.
    ///
    /// This is Wald's test with the fit's [`covariance`](Self::covariance). Its statistic is read
    /// as Hotelling's T², to allow for few replicas, rows or clusters. For one coefficient the
    /// p-value is that of the normal interval.
    ///
    /// # Errors
    /// For an unknown name or a withheld term, or if there are too few replicas, rows or clusters
    /// for so many coefficients.
    pub fn test(&self, names: &[impl AsRef<str>]) -> Result<JointTest> {
        let tested = self.tested_terms(names)?;
        let (q, wald) = (tested.len() as f64, self.wald_statistic(&tested)?);

        // A covariance from ν rows has ν − 1 degrees of freedom, and is low by a factor 1 − 1/ν.
        let rows = self.inner.effective_rows_for(self.options().interval());
        let scarcity = tested
            .iter()
            .map(|&term| (rows[term] - 1.0).recip())
            .sum::<f64>()
            / q;
        let replica_noise = match self.options().interval() {
            IntervalKind::Sandwich => 0.0,
            _ => (1.0 - q.recip()) / (self.replica_count() - 1) as f64,
        };
        let freedom = (scarcity + replica_noise).recip();
        let denominator = freedom - q + 1.0;
        if denominator <= 0.0 {
            return Err(Error::data(format!(
                "cannot test {q} coefficients together: the replicas and the rows or clusters that \
                 decide them give their covariance only {freedom:.1} degrees of freedom; test fewer"
            )));
        }
        let statistic = wald / (1.0 + scarcity) * (1.0 - (q - 1.0) / freedom) / q;
        let p_value = match denominator < MANY_DEGREES {
            true => FisherSnedecor::new(q, denominator)
                .ok()
                .map(|law| law.sf(statistic)),
            false => ChiSquared::new(q).ok().map(|law| law.sf(q * statistic)),
        };
        Ok(JointTest {
            terms: tested
                .iter()
                .map(|&term| self.names()[term].clone())
                .collect(),
            statistic,
            degrees_of_freedom: tested.len(),
            denominator_degrees_of_freedom: denominator,
            p_value: p_value.ok_or_else(|| Error::fit("the test has no degrees of freedom"))?,
        })
    }

    fn wald_statistic(&self, tested: &[usize]) -> Result<f64> {
        let (all, estimate) = (self.covariance()?, self.inner.coefficients());
        let std_error = |i: usize| all[(tested[i], tested[i])].sqrt();
        let correlation =
            |i: usize, j: usize| all[(tested[i], tested[j])] / std_error(i) / std_error(j);
        let Ok((inverse, 0.0)) = Square::from_fn(tested.len(), correlation).inverse() else {
            return Err(Error::data(
                "cannot test these coefficients together, since their covariance is singular",
            ));
        };
        let ratios: Vec<f64> = (0..tested.len())
            .map(|i| estimate[tested[i]] / std_error(i))
            .collect();
        Ok(dot(&ratios, &inverse.apply(&ratios)))
    }

    fn tested_terms(&self, names: &[impl AsRef<str>]) -> Result<Vec<usize>> {
        let mut tested = BTreeSet::new();
        for name in names {
            let named = self.terms_named(name.as_ref().trim())?;
            let kept: Vec<usize> = named
                .clone()
                .filter(|term| self.inner.scaling.kept.contains(term))
                .collect();
            let withheld = |&term: &usize| self.inner.diagnosis.withheld[term] != Withheld::Nothing;
            let unusable = if kept.is_empty() {
                named.min()
            } else {
                kept.iter().copied().find(withheld)
            };
            if let Some(term) = unusable {
                return Err(self.withheld_error("the test", term));
            }
            tested.extend(kept);
        }
        if tested.is_empty() {
            return Err(Error::usage("a test needs at least one term"));
        }
        Ok(tested.into_iter().collect())
    }

    /// A coefficient, or all those of a term of the formula. `factor(k)` also answers to `k`.
    fn terms_named(&self, name: &str) -> Result<std::ops::Range<usize>> {
        let groups = self.inner.problem.design.groups();
        let find = |name: &str| {
            let coefficient = self.names().iter().position(|known| known == name);
            let group = || {
                groups
                    .iter()
                    .find(|group| group.label() == name)
                    .map(|group| group.columns())
            };
            coefficient.map(|term| term..term + 1).or_else(group)
        };
        let bare = name.trim_matches('`');
        let spellings = [
            name.into(),
            bare.into(),
            format!("`{bare}`"),
            format!("factor({name})"),
            format!("C({name})"),
        ];
        spellings
            .iter()
            .find_map(|spelling: &String| find(spelling))
            .ok_or_else(|| {
                let known = self.names().iter().map(String::as_str);
                let nearest = polyak_table::nearest(
                    name,
                    known.chain(groups.iter().map(|group| group.label())),
                );
                let hint = nearest.map_or(
                    "name a row of the table or a term of the formula".into(),
                    |near| format!("did you mean {near}?"),
                );
                Error::usage(format!("the fit has no term {name}; {hint}"))
            })
    }
}
