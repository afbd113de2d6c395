//! Inequalities that hold on random cases, and single cases that break one.

use std::cell::Cell;

use polyak_rates::Band;
use polyak_report::number::significant;
use proptest::prelude::*;

use crate::{Check, Context, Outcome, Result, property};

/// Some inequalities are attained, so their two sides may differ by rounding.
const ROUNDING: f64 = 1e-9;

/// Properties of one claim, each of the form left ≤ right.
pub(super) struct Inequalities<'a> {
    cx: &'a Context<'a>,
    cases: u32,
    outcome: Outcome,
}

impl<'a> Inequalities<'a> {
    /// Each will be tried on `cases` cases in the default run.
    pub(super) fn new(cx: &'a Context, cases: u32) -> Self {
        Self {
            cx,
            cases: cx.pick(cases / 4, cases, cases * 8),
            outcome: Outcome::new(),
        }
    }

    /// Adds one, where `ratio` gives left over right. The page says how close it came.
    pub(super) fn add<S: Strategy>(
        mut self,
        name: &str,
        strategy: S,
        ratio: impl Fn(S::Value) -> Result<f64>,
    ) -> Self {
        let worst = Cell::new(0.0_f64);
        let check = property::proptest(self.cx, name, self.cases, strategy, |value| {
            let ratio = ratio(value).map_err(|error| TestCaseError::fail(error.to_string()))?;
            worst.set(worst.get().max(ratio));
            prop_assert!(ratio <= 1.0 + ROUNDING, "left over right is {ratio}");
            Ok(())
        });
        let note = format!(
            "{name}: left over right was at most {}.",
            significant(worst.get(), 3)
        );
        self.outcome = self.outcome.check(check).note(note);
        self
    }

    pub(super) fn finish(self) -> Result<Outcome> {
        Ok(self.outcome)
    }
}

/// Left over right exceeds 1 as printed, and the control shows that it does not once corrected.
pub(super) fn counterexample(name: &str, printed: f64, corrected: f64) -> Check {
    let name = format!("left over right in {name}, as printed");
    Check::new(name, printed, Band::at_least(1.01)).control("as corrected", corrected)
}

/// The greatest of some ratios. A NaN among them is kept, so that it fails.
pub(super) fn greatest(ratios: impl IntoIterator<Item = f64>) -> f64 {
    let keep = |most: f64, ratio: f64| {
        if ratio > most || ratio.is_nan() {
            ratio
        } else {
            most
        }
    };
    ratios.into_iter().fold(0.0, keep)
}

/// Numbers whose logarithm is uniform.
pub(super) fn spread(low: f64, high: f64) -> impl Strategy<Value = f64> {
    (low.ln()..=high.ln()).prop_map(f64::exp)
}
