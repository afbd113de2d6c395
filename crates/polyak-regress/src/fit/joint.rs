//! Tests that several coefficients are all zero.

use std::collections::BTreeSet;

use serde::Serialize;
use statrs::distribution::{ChiSquared, ContinuousCDF, FisherSnedecor};

use crate::diagnose::Withheld;
use crate::error::{Error, Result};
use crate::fit::result::Fit;
use crate::linalg::{Square, dot};
use crate::settings::IntervalKind;
use crate::variance::Correction;

/// Past this many degrees of freedom in the denominator, F is taken as χ²/q.
const MANY_DEGREES: f64 = 1e6;

/// With fewer degrees of freedom in the denominator, or fewer than half the numerator's, F has
/// little power against any alternative.
const FEWEST_DEGREES: f64 = 4.0;

/// The statistic of a [`JointTest`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TestKind {
    /// Wald's, scaled to have the F law.
    F,
    /// The t of the coefficient with the least p-value, which is multiplied by their number.
    MaxT,
}

/// The result of [`Fit::test`].
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct JointTest {
    /// The coefficients that were tested, in the table's order.
    pub terms: Vec<String>,
    /// Which statistic it is.
    pub kind: TestKind,
    /// The statistic.
    pub statistic: f64,
    /// The numerator's degrees of freedom: the number of coefficients.
    pub degrees_of_freedom: usize,
    /// The denominator's degrees of freedom, or those of the t. They may be infinite.
    pub denominator_degrees_of_freedom: f64,
    /// The chance of so large a statistic if all the coefficients were zero.
    pub p_value: f64,
}

impl Fit {
    /// Tests that some coefficients are all zero. Each name is that of a coefficient, or of a term
    /// of the formula, such as a factor, for all its coefficients that are not collinear.
    ///
    /// This is Wald's test with the fit's [`covariance`](Self::covariance). Its statistic is read
    /// as Hotelling's T², with Pustejovsky and Tipton's degrees of freedom, to allow for few
    /// replicas, rows or clusters. Where that leaves too few, the largest t is used instead. For one
    /// coefficient the p-value is that of the normal interval.
    ///
    /// # Errors
    /// For an unknown name or a withheld term.
    pub fn test(&self, names: &[impl AsRef<str>]) -> Result<JointTest> {
        let tested = self.tested_terms(names)?;
        let (q, correction) = (tested.len() as f64, self.joint_correction(&tested));
        let denominator = correction.freedom - q + 1.0;
        let has_power = tested.len() == 1 || denominator >= FEWEST_DEGREES.max(0.5 * q);
        let mut test = JointTest {
            terms: tested
                .iter()
                .map(|&term| self.names()[term].clone())
                .collect(),
            kind: TestKind::F,
            statistic: 0.0,
            degrees_of_freedom: tested.len(),
            denominator_degrees_of_freedom: denominator,
            p_value: 1.0,
        };
        let Some(wald) = self.wald_statistic(&tested)?.filter(|_| has_power) else {
            return self.largest_t(&tested, test);
        };
        test.statistic =
            wald * (1.0 - correction.shortfall) * (1.0 - (q - 1.0) / correction.freedom) / q;
        let p_value = match denominator < MANY_DEGREES {
            true => FisherSnedecor::new(q, denominator)
                .ok()
                .map(|law| law.sf(test.statistic)),
            false => ChiSquared::new(q)
                .ok()
                .map(|law| law.sf(q * test.statistic)),
        };
        test.p_value = p_value.ok_or_else(|| Error::fit("the test has no degrees of freedom"))?;
        Ok(test)
    }

    /// The correction for the covariance of the tested terms.
    fn joint_correction(&self, tested: &[usize]) -> Correction {
        let (fit, kind) = (&self.inner, self.options().interval());
        if let [term] = tested {
            return fit.corrections_for(kind)[*term];
        }
        let (own, q) = (fit.corrections(), tested.len() as f64);
        let mut each: Vec<Correction> = tested.iter().map(|&term| own[term]).collect();
        let mut least_freedom: f64 = 0.0;
        // A whole term of the formula was measured together, and a part is no noisier than the whole.
        for joint in &fit.joint {
            let run = &fit.scaling.kept[joint.columns.clone()];
            if let Some(first) = tested.windows(run.len()).position(|it| it == run) {
                let (freedom, shortfall) = (joint.freedom(run.len()), joint.shortfall.min(0.98));
                each[first..][..run.len()].fill(Correction { freedom, shortfall });
            } else if tested.iter().all(|term| run.binary_search(term).is_ok()) {
                least_freedom = least_freedom.max(joint.freedom(tested.len()));
            }
        }
        let mean = |value: fn(&Correction) -> f64| each.iter().map(value).sum::<f64>() / q;
        let of_replicas = match kind {
            IntervalKind::Sandwich => 0.0,
            _ => (1.0 - q.recip()) / (self.replica_count() - 1) as f64,
        };
        Correction {
            freedom: (mean(|it| it.freedom.recip()).min(least_freedom.recip()) + of_replicas)
                .recip(),
            shortfall: mean(|it| it.shortfall),
        }
    }

    /// Bonferroni's test, which needs no covariance between the terms.
    fn largest_t(&self, tested: &[usize], test: JointTest) -> Result<JointTest> {
        let (estimate, corrections) = (self.inner.coefficients(), self.inner.corrections());
        let std_errors = self.inner.std_errors(self.options().interval())?;
        let of_term = |&term: &usize| {
            let t = (estimate[term] / std_errors[term]).abs();
            JointTest {
                kind: TestKind::MaxT,
                statistic: t,
                denominator_degrees_of_freedom: corrections[term].freedom,
                p_value: tested.len() as f64 * corrections[term].p_value(t),
                ..test.clone()
            }
        };
        let tests = tested
            .iter()
            .filter(|&&term| std_errors[term] > 0.0)
            .map(of_term);
        let least = tests.min_by(|a, b| a.p_value.total_cmp(&b.p_value));
        let least = least
            .ok_or_else(|| Error::data("cannot test coefficients whose standard errors are 0"))?;
        Ok(JointTest {
            p_value: least.p_value.min(1.0),
            ..least
        })
    }

    /// None if the terms' covariance is singular.
    fn wald_statistic(&self, tested: &[usize]) -> Result<Option<f64>> {
        let (all, estimate) = (self.covariance()?, self.inner.coefficients());
        let std_error = |i: usize| all[(tested[i], tested[i])].sqrt();
        let correlation =
            |i: usize, j: usize| all[(tested[i], tested[j])] / std_error(i) / std_error(j);
        let Ok((inverse, 0.0)) = Square::from_fn(tested.len(), correlation).inverse() else {
            return Ok(None);
        };
        let ratios: Vec<f64> = (0..tested.len())
            .map(|i| estimate[tested[i]] / std_error(i))
            .collect();
        Ok(Some(dot(&ratios, &inverse.apply(&ratios))))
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
