//! To and from the saved form of what only a fit with all its rows at hand has.

use polyak_engine::save::Floats;

use super::read::{require, vector};
use super::v2;
use crate::error::Result;
use crate::fit::{AbsorbedFactor, Absorption, Dispersion, Estimate, Margin, SecondWay, Statistics};
use crate::variance::ClusterCount;

impl From<&Estimate> for v2::Analysis {
    fn from(fit: &Estimate) -> Self {
        let Statistics {
            r_squared,
            log_likelihood,
            deviance,
            outcome_mean,
        } = fit.statistics;
        let factor = |it: &AbsorbedFactor| v2::AbsorbedFactor {
            levels: it.levels.clone(),
            effects: Floats(
                it.effects
                    .iter()
                    .map(|&it| if it.is_nan() { 0.0 } else { it })
                    .collect(),
            ),
            unused: (0..)
                .zip(&it.effects)
                .filter(|(_, it)| it.is_nan())
                .map(|(code, _)| code)
                .collect(),
            components: it.components.clone(),
        };
        let margin = |it: Margin| v2::Margin {
            name: it.name,
            estimate: it.estimate,
            gradient: it.gradient.into(),
            row_variance: it.row_variance,
            terms: it.terms,
        };
        Self {
            linearised: fit.is_linearised,
            second_way: fit.second_way.clone().map(|it| v2::SecondWay {
                clusters: it.clusters.count,
                exact: it.clusters.exact,
                std_errors: it.std_errors.into(),
            }),
            absorption: fit.absorption.as_ref().map(|it| v2::Absorption {
                factors: it.factors.iter().map(factor).collect(),
                singletons: it.singletons,
                without_variation: it.without_variation,
                bias_corrected: it.is_bias_corrected,
            }),
            dispersion: fit.dispersion.map(|it| (it.estimate, it.variance)),
            margins: fit.margins.iter().cloned().map(margin).collect(),
            r_squared,
            log_likelihood,
            deviance,
            outcome_mean,
        }
    }
}

impl v2::Analysis {
    pub(super) fn restore(self, fit: Estimate) -> Result<Estimate> {
        let (options, dim, terms) = (fit.options(), fit.scaling.dim(), fit.scaling.terms);
        let factors = self.absorption.as_ref().map(|it| it.factors.len());
        require(
            factors
                == options
                    .absorbs()
                    .then(|| options.formula().absorbed().len()),
            "absorbed effects",
        )?;
        require(
            self.second_way.is_some() == options.second_cluster().is_some(),
            "clusters",
        )?;
        let second_way = |it: v2::SecondWay| -> Result<_> {
            require(it.clusters > 1, "clusters")?;
            Ok(SecondWay {
                clusters: ClusterCount {
                    count: it.clusters,
                    exact: it.exact,
                },
                std_errors: vector(it.std_errors, dim, "clusters")?,
            })
        };
        let margin = |it: v2::Margin| {
            require(it.terms.iter().all(|&term| term < terms), "margins")?;
            Ok(Margin {
                name: it.name,
                estimate: it.estimate,
                gradient: vector(it.gradient, dim, "margins")?,
                row_variance: it.row_variance,
                terms: it.terms,
            })
        };
        let Self {
            r_squared,
            log_likelihood,
            deviance,
            outcome_mean,
            ..
        } = self;
        Ok(Estimate {
            is_linearised: self.linearised,
            second_way: self.second_way.map(second_way).transpose()?,
            absorption: self.absorption.map(absorption).transpose()?,
            dispersion: self
                .dispersion
                .map(|(estimate, variance)| Dispersion { estimate, variance }),
            statistics: Statistics {
                r_squared,
                log_likelihood,
                deviance,
                outcome_mean,
            },
            margins: self
                .margins
                .into_iter()
                .map(margin)
                .collect::<Result<_>>()?,
            ..fit
        })
    }
}

fn absorption(saved: v2::Absorption) -> Result<Absorption> {
    const PART: &str = "absorbed effects";
    let factor = |it: v2::AbsorbedFactor| {
        let mut effects = vector(it.effects, it.levels.len(), PART)?;
        require([0, effects.len()].contains(&it.components.len()), PART)?;
        require(
            it.unused
                .iter()
                .all(|&code| (code as usize) < effects.len()),
            PART,
        )?;
        it.unused
            .iter()
            .for_each(|&code| effects[code as usize] = f64::NAN);
        Ok(AbsorbedFactor {
            levels: it.levels,
            effects,
            components: it.components,
        })
    };
    Ok(Absorption {
        factors: saved
            .factors
            .into_iter()
            .map(factor)
            .collect::<Result<_>>()?,
        singletons: saved.singletons,
        without_variation: saved.without_variation,
        is_bias_corrected: saved.bias_corrected,
    })
}
