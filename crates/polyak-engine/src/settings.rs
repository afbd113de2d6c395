use polyak_schedule::{Averaging, Schedule};

use crate::checks::Checks;
use crate::clock::Clock;
use crate::error::{require, require_bounded, require_length};
use crate::paths::Paths;
use crate::run::Run;
use crate::{Batches, Error, Multipliers, Optimizer, WeightLaw};

/// The most replicas that a run may have.
pub const MAX_REPLICAS: usize = 1_000_000;

/// The most coordinates over all paths. Their iterates, sums, gradients and two earlier averages
/// then fill 40 GiB.
const MAX_COORDINATES: usize = 1 << 30;

/// How to run SGD and its replicas. They are checked when the run is made.
#[derive(Debug, Clone)]
#[must_use]
pub struct Settings<S> {
    schedule: S,
    replicas: usize,
    seed: u64,
    start: Option<Vec<f64>>,
    replica_starts: Option<Vec<f64>>,
    averaging: Averaging,
    law: WeightLaw,
    checked: bool,
    methods: Methods,
}

/// The settings that only [`Sgd`](crate::Sgd) takes.
#[derive(Debug, Clone, Default)]
pub(crate) struct Methods {
    pub(crate) optimizer: Optimizer,
    pub(crate) dependent: bool,
    pub(crate) random_scaling: bool,
    pub(crate) batches: Option<Batches>,
    pub(crate) plug_in: bool,
}

impl Methods {
    /// The name of one that is on.
    pub(crate) fn any(&self) -> Option<&'static str> {
        let all = [
            (!self.optimizer.is_plain(), "the setting `optimizer`"),
            (self.dependent, "the setting `dependent`"),
            (self.random_scaling, "the setting `random_scaling`"),
            (self.batches.is_some(), "the setting `batch_means`"),
            (self.plug_in, "the setting `plug_in`"),
        ];
        all.into_iter().find_map(|(on, name)| on.then_some(name))
    }
}

impl<S: Schedule> Settings<S> {
    /// These steps from θ₀ = 0, with 1000 replicas, seed 0, equal averaging and the default weights.
    pub fn new(schedule: S) -> Self {
        Self {
            schedule,
            replicas: 1000,
            seed: 0,
            start: None,
            replica_starts: None,
            averaging: Averaging::equal(),
            law: WeightLaw::default(),
            checked: true,
            methods: Methods::default(),
        }
    }

    /// The number B of replicas, at most [`MAX_REPLICAS`]. With none, the run is plain averaged SGD.
    pub fn replicas(mut self, replicas: usize) -> Self {
        self.replicas = replicas;
        self
    }

    /// The seed of the bootstrap weights, and of the samples where the engine draws them.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// θ₀, for the main path and the replicas alike.
    pub fn start(mut self, start: &[f64]) -> Self {
        self.start = Some(start.to_vec());
        self
    }

    /// A start for each replica, one after another, to carry on the uncertainty of an earlier fit.
    pub fn replica_starts(mut self, starts: &[f64]) -> Self {
        self.replica_starts = Some(starts.to_vec());
        self
    }

    /// How the iterates are averaged.
    pub fn averaging(mut self, averaging: Averaging) -> Self {
        self.averaging = averaging;
        self
    }

    /// The law of the bootstrap weights.
    pub fn weights(mut self, law: WeightLaw) -> Self {
        self.law = law;
        self
    }

    /// How gradients become steps.
    pub fn optimizer(mut self, optimizer: Optimizer) -> Self {
        self.methods.optimizer = optimizer;
        self
    }

    /// Declares that the samples come in time order, and may depend on their neighbours.
    ///
    /// The replicas then take their weights from [`Block`](crate::Block)s, from halfway through the
    /// burn-in. The oracle gets one more point a step, after the replicas. No theorem covers this.
    pub fn dependent(mut self) -> Self {
        self.methods.dependent = true;
        self
    }

    /// Follows the main path for [`IntervalKind::RandomScaling`](crate::IntervalKind), in O(d) a step.
    pub fn random_scaling(mut self) -> Self {
        self.methods.random_scaling = true;
        self
    }

    /// Follows the main path for [`IntervalKind::BatchMeans`](crate::IntervalKind), in O(d) a step.
    pub fn batch_means(mut self, batches: Batches) -> Self {
        self.methods.batches = Some(batches);
        self
    }

    /// Follows the main path for [`IntervalKind::PlugIn`](crate::IntervalKind), in O(d²) a step.
    ///
    /// The gradient must be smooth: the oracle gets d more points a step, for forward differences.
    pub fn plug_in(mut self) -> Self {
        self.methods.plug_in = true;
        self
    }

    /// Turns off the run's checks of itself, so that it has no [warnings](crate::Bootstrap::warnings).
    /// That suits a caller with checks of its own, or one that wants only the iterates.
    pub fn unchecked(mut self) -> Self {
        self.checked = false;
        self
    }

    /// Checks the settings, and gives the parts of a run that has taken no step.
    pub(crate) fn begin(self, dim: usize) -> Result<(Run<S>, Methods), Error> {
        let Self { replicas, .. } = self;
        require("the dimension", dim as f64, dim > 0, "at least 1")?;
        require(
            "replicas",
            replicas as f64,
            replicas <= MAX_REPLICAS,
            "at most 1000000",
        )?;
        let coordinates = dim.saturating_mul(replicas + 1);
        let fits = coordinates <= MAX_COORDINATES;
        require(
            "the dimension times (replicas + 1)",
            coordinates as f64,
            fits,
            "at most 2^30",
        )?;

        let mut iterates = self.start.unwrap_or_else(|| vec![0.0; dim]);
        require_length("the start", iterates.len(), dim)?;
        let replica_starts = self
            .replica_starts
            .unwrap_or_else(|| iterates.repeat(replicas));
        require_length("the replicas' starts", replica_starts.len(), replicas * dim)?;
        iterates.extend(replica_starts);
        require_bounded("a coordinate of the start", &iterates)?;

        let checks = self
            .checked
            .then(|| Checks::new(dim, Some(&iterates[..dim])));
        let paths = Paths {
            dim,
            iterates,
            sums: vec![0.0; coordinates],
        };
        let run = Run {
            clock: Clock::new(self.schedule, self.averaging),
            multipliers: Multipliers::new(self.law, self.seed),
            paths,
            checks,
        };
        Ok((run, self.methods))
    }
}
