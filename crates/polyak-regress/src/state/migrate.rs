//! From format 1 to format 2.

use polyak_estimate::common::Powers;
use polyak_table::Model;

use super::{v1, v2};
use crate::diagnose::{Cause, WarningCode};

/// What the first release applied on reading, and did not save.
const GAMMA: f64 = 0.75;
const FLOOR_SHARE: f64 = 0.1;
const LEVERAGE_SHARE: f64 = 0.4;

const FAMILIES: [&str; 5] = ["linear", "logistic", "poisson", "quantile", "huber"];
const INTERVALS: [&str; 4] = ["normal", "basic", "percentile", "sandwich"];

impl From<v1::Saved> for v2::Saved {
    fn from(saved: v1::Saved) -> Self {
        match saved {
            v1::Saved::Fit(fit) => Self::Fit(Box::new(fit.migrated(Into::into))),
            v1::Saved::Stream(stream) => Self::Stream(Box::new(stream.migrated(Into::into))),
        }
    }
}

impl From<v1::Options> for v2::Options {
    fn from(options: v1::Options) -> Self {
        options.migrated(options.model.clone(), options.levels.clone())
    }
}

impl<M, L> v1::Options<M, L> {
    pub(super) fn migrated(&self, model: Model, levels: v1::Levels) -> v2::Options {
        let Self {
            tau,
            threshold,
            replicas,
            level,
            seed,
            plain,
            memory,
            ..
        } = *self;
        let (family, interval) = (
            FAMILIES[self.family as usize].into(),
            INTERVALS[self.interval as usize].into(),
        );
        v2::Options {
            model,
            levels,
            family,
            tau,
            threshold,
            replicas,
            level,
            seed,
            interval,
            plain,
            memory,
            dependent: false,
            power: None,
            baselines: Default::default(),
            margins: false,
        }
    }
}

impl<O> v1::Fit<O> {
    pub(super) fn migrated(self, options: impl FnOnce(O) -> v2::Options) -> v2::Fit {
        let v1::Scaling {
            kept,
            centre,
            scale,
            aliases,
            ..
        } = self.scaling;
        let (hessian, gram) = self
            .information
            .map(|it| (it.hessian.values.into(), it.gram.values.into()))
            .unzip();
        let threshold = match self.criterion.loss {
            v1::Loss::Huber { threshold } => Some(threshold),
            _ => None,
        };
        let options = options(self.options);
        v2::Fit {
            effective: self.shares.migrated(options.replicas > 0),
            options,
            gradient: None,
            skew: Vec::new().into(),
            joint: Vec::new(),
            persistence: None,
            receipts: Vec::new(),
            design: self.design,
            rows: self.counts.used(),
            counts: self.counts,
            scaling: v2::Scaling {
                kept,
                centre: centre.into(),
                scale: scale.into(),
                aliases: aliases.into(),
                shears: Vec::new(),
            },
            constants: v2::Constants {
                threshold,
                bandwidth: self.criterion.bandwidth,
                spread: Vec::new().into(),
                kernel_factor: 1.0,
                gamma: GAMMA,
                floor_share: FLOOR_SHARE,
            },
            estimate: self.estimate.into(),
            replicas: self.replicas.into(),
            hessian,
            gram,
            sandwich: self.sandwich.map(|it| it.values.into()),
            recursion: self.recursion,

            withheld: self.withheld.into_iter().map(|it| it as u8).collect(),
            findings: self.warnings.into_iter().map(Into::into).collect(),
            convergence: self.convergence.map(|it| v2::Convergence {
                gap: it.gap,
                gap_before_closing: it.gap_before_closing,
                passes: it.passes,
                pilot_rows: it.pilot_rows,
            }),
            path: self
                .path
                .into_iter()
                .map(|it| (it.rows, it.estimate.into(), it.std_error.into()))
                .collect(),
            fingerprints: self.fingerprints,
            analysis: v2::Analysis::default(),
        }
    }
}

impl v1::Shares {
    /// Without replicas, the first release counted only the pilot's rows.
    fn migrated(self, is_counted: bool) -> v2::EffectiveRows {
        let mut factors = vec![f64::from(is_counted); self.units.len()];
        let (sums, clusters): (Vec<f64>, _) = match self.sums {
            v1::Sums::Rows { first, second } => ([first, second].concat(), None),
            v1::Sums::Clusters {
                totals,
                bucketed,
                census,
                used_up,
            } => {
                let mut powers = Powers::new(factors.len());
                totals
                    .values()
                    .for_each(|it| powers.add(it.iter().copied()));
                // It divided the count by this, and kept it at 2 or more.
                let divisor = |(count, used_up): (f64, f64)| {
                    (1.0 + LEVERAGE_SHARE * used_up).min(0.5 * count)
                };
                factors = powers
                    .effective_rows()
                    .into_iter()
                    .zip(used_up)
                    .map(divisor)
                    .collect();
                let clusters = v2::Clusters {
                    labels: totals.keys().copied().collect(),
                    bucketed,
                    hashes: census.labels,
                };
                (totals.into_values().flatten().collect(), Some(clusters))
            }
        };
        v2::EffectiveRows {
            units: self.units.into(),
            sums: sums.into(),
            clusters,
            scarcities: factors.clone().into(),
            shortfalls: factors.into(),
        }
    }
}

impl From<v1::Warning> for v2::Finding {
    fn from(
        v1::Warning {
            code,
            terms,
            message,
        }: v1::Warning,
    ) -> Self {
        use WarningCode::*;
        let codes = [
            Collinear,
            Separation,
            SingleRow,
            Ties,
            NotConverged,
            PerfectFit,
            RowOrder,
            Outlier,
            ShardsDisagree,
            SingleCluster,
        ];
        let cause = Cause::Recorded {
            code: codes[code as usize],
            message,
        };
        Self {
            cause,
            terms,
            shards: Vec::new(),
            first_rows: None,
            gap: None,
        }
    }
}

impl<O> v1::Stream<O> {
    pub(super) fn migrated(self, options: impl FnOnce(O) -> v2::Options) -> v2::Stream {
        let window = |window: v1::Window| {
            let numbers = window
                .columns
                .iter()
                .flat_map(|it| [it.mean, it.squares, it.low, it.high]);
            (window.rows, numbers.collect::<Vec<_>>().into())
        };
        v2::Stream {
            options: options(self.options),
            input: self.input,
            counts_before: self.counts_before,
            origin: self.origin.map(|it| v2::Origin {
                rows: it.rows,
                kept: it.kept,
                estimate: it.rival.estimate.into(),
                replicas: it.rival.replicas.into(),
            }),
            order: self.order.map(|it| v2::RowOrder {
                baseline: it.baseline,
                windows: [it.earlier, it.later].map(window),
                checks: it.checks,
                drift: it.drift.map(|it| (it.columns, it.rows, it.means)),
            }),
            phase: self.phase.into(),
            receipts: Vec::new(),
        }
    }
}

impl From<v1::Phase> for v2::Phase {
    fn from(phase: v1::Phase) -> Self {
        let of_rows = |fit: v1::Fit, rows| v2::Fit {
            rows,
            ..fit.migrated(Into::into)
        };
        match phase {
            v1::Phase::Pilot => Self::Pilot,
            v1::Phase::Plain(fit) => Self::Plain(Box::new(fit.migrated(Into::into))),
            v1::Phase::Running(it) => Self::Running(Box::new(v2::Running {
                start: of_rows(it.start, it.start_rows),
                checkpoint: it.descent.checkpoint,
                hessian: it.descent.tuning.hessian.values.into(),
                floor: it.descent.tuning.floor.values.into(),
                preconditioner: it.descent.tuning.preconditioner.values.into(),
                refresh_at: it.descent.tuning.refresh_at,
                meat: it.meat.map(|meat| meat.values.into()),
                gradient: None,
                inverse_gram: it.outliers.inverse_gram.values.into(),
                outliers: it.outliers.count,
                worst_outlier: it
                    .outliers
                    .worst
                    .map(|it| (it.leverage, it.position, it.column)),
            })),
            v1::Phase::Holding(it) => Self::LaterPilot(Box::new(v2::LaterPilot {
                earlier: of_rows(it.earlier, it.earlier_rows),
                wanted: it.wanted,
                x: it.held.x.into(),
                y: it.held.y.into(),
                offsets: it.held.offsets.into(),
                weights: it.held.weights.into(),
                clusters: it.held.clusters,
            })),
        }
    }
}
