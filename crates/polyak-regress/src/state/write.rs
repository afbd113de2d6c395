//! From the working types to format 2.

use polyak_engine::save::Floats;

use super::v2;
use crate::diagnose::Finding;
use crate::error::{Error, Result};
use crate::fit::{Estimate, Receipt};
use crate::linalg::Square;
use crate::run::stream::Stream;
use crate::run::stream::order::Window;
use crate::run::stream::phase::Phase;
use crate::settings::{Options, Settings};
use crate::variance::{EffectiveRows, Tally};

fn floats(values: &[f64]) -> Floats {
    values.into()
}

fn matrix(square: &Square) -> Floats {
    floats(&square.values)
}

fn receipts(receipts: &[Receipt]) -> Vec<v2::Receipt> {
    let saved = |it: &Receipt| v2::Receipt {
        bytes: it.bytes,
        checksum: it.checksum,
        rows: it.rows,
        finished: it.is_finished,
    };
    receipts.iter().map(saved).collect()
}

impl From<&Options> for v2::Options {
    fn from(options: &Options) -> Self {
        // Every field is named, so that a new setting cannot be left out by oversight.
        let Settings {
            formula: _,
            cluster: _,
            weights: _,
            second_cluster: _,
            frequency: _,
            filter: _,
            power,
            baselines,
            margins,
            interval: _,
            temp_dir: _,
            threads: _,
            family,
            tau,
            threshold,
            plain,
            seed,
            replicas,
            levels,
            level,
            memory,
            dependent,
        } = options.settings.clone();
        Self {
            model: options.model.clone(),
            family: family.to_string(),
            interval: options.interval().to_string(),
            plain: plain.map(Into::into),
            levels,
            tau,
            threshold,
            replicas,
            level,
            seed,
            memory,
            dependent,
            power,
            baselines,
            margins,
        }
    }
}

impl From<&Estimate> for v2::Fit {
    fn from(fit: &Estimate) -> Self {
        let (scaling, information) = (&fit.scaling, fit.information.as_ref());
        let finding = |it: Finding| v2::Finding {
            cause: it.cause,
            terms: it.terms,
            shards: it.shards,
            first_rows: it.first_rows,
            gap: it.gap,
        };
        Self {
            options: fit.options().into(),
            design: fit.problem.design.clone(),
            counts: fit.problem.counts.clone(),
            rows: fit.rows(),
            scaling: v2::Scaling {
                kept: scaling.kept.clone(),
                centre: floats(&scaling.centre),
                scale: floats(&scaling.scale),
                aliases: floats(&scaling.aliases),
                shears: scaling
                    .shears
                    .0
                    .iter()
                    .map(|it| (it.column, it.parts.clone()))
                    .collect(),
            },
            constants: v2::Constants {
                threshold: fit.objective.threshold(),
                bandwidth: fit.objective.bandwidth,
                spread: floats(&fit.objective.spread),
                kernel_factor: fit.objective.kernel_factor,
                gamma: fit.tuning.gamma,
                floor_share: fit.tuning.floor_share,
            },
            estimate: floats(&fit.theta),
            replicas: floats(&fit.replicas),
            hessian: information.map(|it| matrix(&it.hessian)),
            gram: information.map(|it| matrix(&it.gram)),
            gradient: information
                .and_then(|it| it.gradient.as_deref())
                .map(floats),
            skew: floats(information.map_or(&[], |it| &it.skew)),
            sandwich: fit.sandwich.as_ref().map(matrix),
            recursion: fit.recursion.clone(),
            effective: (&fit.effective).into(),
            joint: fit
                .joint
                .iter()
                .map(|it| (it.columns.start, it.columns.end, it.variance, it.shortfall))
                .collect(),
            persistence: fit.persistence.as_ref().map(|it| v2::Persistence {
                part: it.part,
                parts: it.parts,
                sums: Floats(
                    it.terms
                        .iter()
                        .flat_map(|it| [it.current, it.previous, it.squares, it.products])
                        .collect(),
                ),
            }),
            withheld: fit.diagnosis.withheld.iter().map(|&it| it as u8).collect(),
            findings: fit
                .diagnosis
                .findings
                .iter()
                .cloned()
                .map(finding)
                .collect(),
            convergence: fit.convergence.map(|it| v2::Convergence {
                gap: it.gap,
                gap_before_closing: it.gap_before_closing,
                passes: it.passes,
                pilot_rows: it.pilot_rows,
            }),
            path: fit
                .path
                .iter()
                .map(|it| (it.rows, floats(&it.estimate), floats(&it.std_error)))
                .collect(),
            fingerprints: fit.fingerprints.clone(),
            receipts: receipts(&fit.receipts),
            analysis: fit.into(),
        }
    }
}

impl From<&EffectiveRows> for v2::EffectiveRows {
    fn from(effective: &EffectiveRows) -> Self {
        let (sums, clusters): (Vec<f64>, _) = match &effective.sums {
            Tally::Rows(powers) => ([&powers.first[..], &powers.second].concat(), None),
            Tally::Clusters(it) => (
                it.totals.values().flatten().copied().collect(),
                Some(v2::Clusters {
                    labels: it.totals.keys().copied().collect(),
                    bucketed: it.bucketed,
                    hashes: it.distinct.hashes(),
                }),
            ),
        };
        Self {
            units: floats(&effective.units),
            sums: sums.into(),
            clusters,
            scarcities: floats(&effective.scarcities),
            shortfalls: floats(&effective.shortfalls),
        }
    }
}

/// Fails if the fit has, so that an earlier state is not overwritten.
impl TryFrom<&Stream> for v2::Stream {
    type Error = Error;

    fn try_from(stream: &Stream) -> Result<Self> {
        stream.phase.check(&stream.options)?;
        let window = |window: &Window| {
            let numbers = window
                .columns
                .iter()
                .flat_map(|it| [it.mean, it.squares, it.low, it.high]);
            (window.rows, Floats(numbers.collect()))
        };
        Ok(Self {
            options: (&stream.options).into(),
            input: stream.input.clone(),
            counts_before: stream.counts_before.clone(),
            origin: stream.origin.as_ref().map(|it| v2::Origin {
                rows: it.rows,
                kept: it.kept.clone(),
                estimate: floats(&it.reference.estimate),
                replicas: floats(&it.reference.replicas),
            }),
            order: stream.order.as_ref().map(|it| v2::RowOrder {
                baseline: it.baseline,
                windows: [&it.earlier, &it.later].map(window),
                checks: it.checks,
                drift: it.drift.clone().map(|it| (it.columns, it.rows, it.means)),
            }),
            phase: phase(&stream.phase)?,
            receipts: receipts(&stream.receipts),
        })
    }
}

fn phase(phase: &Phase) -> Result<v2::Phase> {
    Ok(match phase {
        Phase::Failed(error) => return Err(error.clone()),
        Phase::Pilot => v2::Phase::Pilot,
        Phase::Plain(plain) => v2::Phase::Plain(Box::new((&plain.estimate()?).into())),
        Phase::Running(it) => {
            let preconditioner = &it.descent.preconditioner;
            v2::Phase::Running(Box::new(v2::Running {
                start: (&it.start).into(),
                checkpoint: it.descent.kernel.checkpoint()?,
                hessian: matrix(&preconditioner.hessian),
                floor: matrix(&preconditioner.floor),
                preconditioner: matrix(&preconditioner.matrix),
                refresh_at: preconditioner.refresh_at,
                meat: it.meat.as_ref().map(matrix),
                gradient: it.gradient.as_deref().map(floats),
                inverse_gram: matrix(&it.outliers.inverse_gram),
                outliers: it.outliers.count,
                worst_outlier: it
                    .outliers
                    .worst
                    .map(|it| (it.leverage, it.position, it.column)),
            }))
        }
        Phase::LaterPilot(it) => v2::Phase::LaterPilot(Box::new(v2::LaterPilot {
            earlier: (&it.earlier).into(),
            wanted: it.wanted,
            x: floats(&it.held.x),
            y: floats(&it.held.y),
            offsets: floats(&it.held.offsets),
            weights: floats(&it.held.weights),
            clusters: it.held.clusters.clone(),
        })),
    })
}
