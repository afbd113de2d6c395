//! The one list of the families.

use serde::{Deserialize, Serialize};

use crate::family::gamma::Gamma;
use crate::family::huber::Huber;
use crate::family::linear::Linear;
use crate::family::logistic::Logistic;
use crate::family::negative_binomial::NegativeBinomial;
use crate::family::poisson::Poisson;
use crate::family::probit::Probit;
use crate::family::quantile::Quantile;
use crate::family::rules::{Parameter, Rules, Shape};
use crate::family::tweedie::Tweedie;

/// The kind of regression.
// Serde may write the variants by position: add new ones at the end.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Family {
    /// Least squares.
    #[default]
    Linear,
    /// The log odds of an outcome with two values.
    Logistic,
    /// The log of the mean of a non-negative outcome.
    Poisson,
    /// The quantile `tau` of the outcome.
    Quantile,
    /// Least squares that turns linear past a threshold, and so resists outlying outcomes.
    Huber,
    /// The log of the mean of a positive outcome, whose spread grows with that mean.
    Gamma,
    /// The log of the mean μ of an amount that may be zero, with variance in proportion to μ^`power`.
    Tweedie,
    /// The log of the mean μ of a count with variance μ + αμ², whose [α](crate::Fit::dispersion) is estimated too.
    #[serde(rename = "negbin")]
    NegativeBinomial,
    /// The normal quantile of the chance of an outcome with two values.
    Probit,
}

impl Family {
    /// Every family.
    pub const ALL: &[Self] = &[
        Self::Linear,
        Self::Logistic,
        Self::Poisson,
        Self::Quantile,
        Self::Huber,
        Self::Gamma,
        Self::Tweedie,
        Self::NegativeBinomial,
        Self::Probit,
    ];

    pub(crate) fn rules(self) -> &'static dyn Rules {
        match self {
            Self::Linear => &Linear,
            Self::Logistic => &Logistic,
            Self::Poisson => &Poisson,
            Self::Quantile => &Quantile,
            Self::Huber => &Huber,
            Self::Gamma => &Gamma,
            Self::Tweedie => &Tweedie,
            Self::NegativeBinomial => &NegativeBinomial,
            Self::Probit => &Probit,
        }
    }

    pub(crate) fn shape(self) -> Shape {
        self.rules().properties().shape
    }

    pub(crate) fn parameter(self) -> Parameter {
        self.rules().properties().parameter
    }

    /// The name that [`FromStr`](std::str::FromStr) reads.
    pub fn as_str(self) -> &'static str {
        self.rules().properties().name
    }

    /// What an [exponentiated](crate::Term::exponentiated) coefficient is called, in the families
    /// where it means something: `odds ratio`, `rate ratio` or `mean ratio`.
    pub fn ratio_name(self) -> Option<&'static str> {
        self.rules().properties().ratio_name
    }
}
