//! Intervals that need no replicas: the bootstrap's rivals, from the same run.

mod batch_means;
mod plug_in;
mod random_scaling;
mod scatter;

#[cfg(feature = "serde")]
pub(crate) use batch_means::Lengths;
pub use batch_means::{BatchMeans, Batches};
pub(crate) use plug_in::PlugIn;
pub use random_scaling::RandomScaling;
#[cfg(feature = "serde")]
pub(crate) use scatter::Scatter;

use crate::checks::Keys;
use crate::{Error, Interval, IntervalKind};

/// The methods that a run was asked to follow.
#[derive(Debug, Clone, Default)]
pub(crate) struct Rivals {
    pub(crate) random_scaling: Option<RandomScaling>,
    pub(crate) batch_means: Option<BatchMeans>,
    pub(crate) plug_in: Option<PlugIn>,
}

/// Intervals still without their level: each is a centre ± a critical value times a scale.
#[derive(Debug, Clone)]
pub(crate) struct Scaled {
    pub(crate) centres: Vec<f64>,
    pub(crate) scales: Vec<f64>,
}

impl Scaled {
    pub(crate) fn intervals(&self, multiplier: f64) -> Vec<Interval> {
        let around = |(centre, scale): (&f64, &f64)| Interval {
            lower: centre - multiplier * scale,
            upper: centre + multiplier * scale,
        };
        self.centres.iter().zip(&self.scales).map(around).collect()
    }
}

impl Rivals {
    /// Takes an iterate that the average keeps. The engine has checked it.
    #[inline]
    pub(crate) fn add(&mut self, iterate: &[f64]) {
        if let Some(method) = &mut self.random_scaling {
            method.add(iterate);
        }
        if let Some(method) = &mut self.batch_means {
            method.add(iterate);
        }
    }

    /// What each followed method gives, or why it is void for samples with these `keys`.
    pub(crate) fn results(
        &self,
        estimate: &[f64],
        samples_before: u64,
        keys: &Keys,
    ) -> Vec<(IntervalKind, Result<Scaled, Error>)> {
        let mut results = Vec::new();
        let mut add = |kind: IntervalKind, void: Option<&'static str>, result| {
            results.push((kind, void.map_or(result, |why| Err(kind.unavailable(why)))));
        };
        let recurring = keys.recurring.then_some(
            "the samples' keys recur, as in epochs, so it would measure the optimiser's noise and \
             not the data's",
        );
        if let Some(method) = &self.random_scaling {
            add(IntervalKind::RandomScaling, recurring, method.scaled());
        }
        if let Some(method) = &self.batch_means {
            add(IntervalKind::BatchMeans, recurring, method.scaled());
        }
        if let Some(method) = &self.plug_in {
            let void = (keys.adjacent || keys.recurring)
                .then_some("it holds for independent samples only");
            add(
                IntervalKind::PlugIn,
                void,
                method.scaled(estimate, samples_before),
            );
        }
        results
    }
}
