//! The effects that a fit absorbed.

use std::sync::Arc;

use polyak_table::Levels;
use serde::Serialize;

/// What the factors after the formula's bar did. See [`Fit::absorbed`](crate::Fit::absorbed).
#[derive(Debug, Clone)]
pub struct Absorption {
    pub(crate) factors: Arc<[AbsorbedFactor]>,
    pub(crate) singletons: u64,
    pub(crate) without_variation: u64,
    pub(crate) is_bias_corrected: bool,
}

/// One absorbed factor.
#[derive(Debug, Clone)]
pub struct AbsorbedFactor {
    pub(crate) levels: Levels,
    /// NaN for a level that has no rows left.
    pub(crate) effects: Vec<f64>,
    /// Empty if all the levels are connected.
    pub(crate) components: Vec<u32>,
}

/// What one level adds to the predictor.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Effect {
    /// The level.
    pub level: String,
    /// Its effect. The first factor carries the constant, and in each component one level of every
    /// other factor has 0.
    pub estimate: f64,
    /// The set of levels that rows connect it with, from 0. Effects of different sets cannot be
    /// compared.
    pub component: u32,
}

impl Absorption {
    /// The factors, in the formula's order.
    pub fn factors(&self) -> &[AbsorbedFactor] {
        &self.factors
    }

    /// The rows left out for being alone in a level, whose effect would fit them exactly.
    pub fn singletons(&self) -> u64 {
        self.singletons
    }

    /// The rows left out because all of a level's outcomes are 0, or in a logistic fit 1.
    pub fn without_variation(&self) -> u64 {
        self.without_variation
    }

    /// Whether the bias that comes of estimating the effects was taken off, as in a logistic fit.
    pub fn is_bias_corrected(&self) -> bool {
        self.is_bias_corrected
    }

    pub(crate) fn rows_left_out(&self) -> u64 {
        self.singletons.saturating_add(self.without_variation)
    }

    /// The sum of the effects of a row's levels, or why there is none.
    pub(super) fn sum(&self, code: impl Fn(usize) -> u32) -> Result<f64, String> {
        let (mut sum, first) = (0.0, &self.factors[0]);
        for (place, factor) in self.factors.iter().enumerate() {
            let named = |it: &AbsorbedFactor, code| format!("{} {}", it.name(), it.label(code));
            sum += factor.effects[code(place) as usize];
            if sum.is_nan() {
                return Err(format!(
                    "{}, whose rows the fit left out",
                    named(factor, code(place))
                ));
            }
            if factor.component(code(place)) != first.component(code(0)) {
                let (first, other) = (named(first, code(0)), named(factor, code(place)));
                return Err(format!(
                    "{first} and {other}, which no rows of the fit connect"
                ));
            }
        }
        Ok(sum)
    }
}

impl AbsorbedFactor {
    /// The factor as the formula has it, such as `firm^year`.
    pub fn name(&self) -> &str {
        self.levels.name()
    }

    /// The number of its levels that have rows in the fit.
    pub fn levels_used(&self) -> usize {
        self.effects.iter().filter(|it| !it.is_nan()).count()
    }

    /// The effect of each of those levels, in the order of their labels.
    pub fn effects(&self) -> impl Iterator<Item = Effect> {
        let all = self
            .levels
            .sorted_codes()
            .into_iter()
            .map(|code| (code, self.effects[code as usize]));
        all.filter(|(_, effect)| !effect.is_nan())
            .map(|(code, estimate)| Effect {
                level: self.label(code).to_owned(),
                estimate,
                component: self.component(code),
            })
    }

    fn label(&self, code: u32) -> &str {
        self.levels.label(code).unwrap_or_default()
    }

    fn component(&self, code: u32) -> u32 {
        self.components.get(code as usize).copied().unwrap_or(0)
    }
}
