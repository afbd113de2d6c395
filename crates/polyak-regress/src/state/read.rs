//! From format 2 to the working types. Every shape is checked here, so that nothing later need.

use polyak_engine::save::Floats;
use polyak_estimate::common::Powers;
use polyak_table::Block;

use super::v2;
use crate::data::{Batch, Scaling, Shear, Shears};
use crate::diagnose::{Diagnosis, Finding, Withheld};
use crate::error::{Error, Result};
use crate::family::Objective;
use crate::fit::{
    Convergence, Estimate, Fit, Information, PathPoint, Problem, Receipt, Statistics,
};
use crate::linalg::Square;
use crate::run::merge::agreement::Reference;
use crate::run::plain::Plain;
use crate::run::stream::later_pilot::LaterPilot;
use crate::run::stream::order::{Drift, RowOrder, Summary, Window};
use crate::run::stream::origin::Origin;
use crate::run::stream::outliers::{Outlier, Outliers};
use crate::run::stream::phase::Phase;
use crate::run::stream::running::Running;
use crate::run::stream::{Stream, admitting};
use crate::settings::{Options, Settings};
use crate::solve::{Descent, Preconditioner, Tuning};
use crate::variance::{
    Clusters, DistinctCount, EffectiveRows, Grouping, JointNoise, Lagged, Persistence, Tally,
};

pub(super) fn require(holds: bool, part: &str) -> Result<()> {
    holds
        .then_some(())
        .ok_or_else(|| Error::state(format!("the state is inconsistent in its {part}")))
}

pub(super) fn vector(Floats(values): Floats, length: usize, part: &str) -> Result<Vec<f64>> {
    require(values.len() == length, part).map(|()| values)
}

fn matrix(values: Floats, dim: usize, part: &str) -> Result<Square> {
    vector(values, dim * dim, part).map(|values| Square { dim, values })
}

impl TryFrom<v2::Options> for Options {
    type Error = Error;

    fn try_from(saved: v2::Options) -> Result<Self> {
        let v2::Options {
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
            dependent,
            power,
            baselines,
            margins,
        } = saved;
        let settings = Settings {
            formula: model.formula().to_string(),
            family: family.parse()?,
            cluster: model.cluster_column().map(Into::into),
            weights: model.weights_column().map(Into::into),
            second_cluster: model.second_cluster_column().map(Into::into),
            frequency: model.frequency_column().map(Into::into),
            filter: model.filter_expression().map(Into::into),
            power,
            baselines,
            margins,
            plain: plain.map(Into::into),
            interval: Some(interval.parse()?),
            temp_dir: None,
            threads: None,
            tau,
            threshold,
            seed,
            replicas,
            levels,
            level,
            memory,
            dependent,
        };
        Ok(Self {
            model,
            ..settings.check()?
        })
    }
}

/// The fit behind a running stream holds no replicas, since its descent has them.
fn estimate(saved: v2::Fit, has_replicas: bool) -> Result<Estimate> {
    let (options, constants) = (Options::try_from(saved.options)?, saved.constants);
    let scaling = scaling(saved.scaling, saved.design.dim())?;
    let (terms, dim) = (scaling.terms, scaling.dim());
    let square = |values: Option<Floats>, part| values.map(|it| matrix(it, dim, part)).transpose();
    let information = square(saved.hessian, "Hessian")?.zip(square(saved.gram, "XᵀX")?);
    let is_plain = options.plain().is_some();
    require(information.is_none() == is_plain, "Hessian")?;
    require(saved.recursion.is_some() == is_plain, "recursion")?;
    let kinds = [Withheld::Nothing, Withheld::Interval, Withheld::All];
    let withheld: Vec<_> = saved
        .withheld
        .iter()
        .map_while(|&it| kinds.get(usize::from(it)).copied())
        .collect();
    require(withheld.len() == terms, "withheld terms")?;
    require(
        saved.effective.clusters.is_some() == Grouping::of(&options).is_grouped(),
        "clusters",
    )?;
    let point = |(rows, estimate, std_error)| {
        Ok(PathPoint {
            rows,
            estimate: vector(estimate, terms, "path")?,
            std_error: vector(std_error, terms, "path")?,
        })
    };
    let finding = |it: v2::Finding| Finding {
        cause: it.cause,
        terms: it.terms,
        shards: it.shards,
        first_rows: it.first_rows,
        gap: it.gap,
    };
    let gradient = saved
        .gradient
        .map(|it| vector(it, dim, "gradient"))
        .transpose()?;
    let (Floats(mut skew), Floats(spread)) = (saved.skew, constants.spread);
    require([0, dim].contains(&skew.len()), "skew")?;
    require([0, dim].contains(&spread.len()), "spread")?;
    skew.resize(dim, 0.0);
    let joint = |(start, end, variance, shortfall)| {
        require(start < end && end <= dim, "joint tests")?;
        Ok(JointNoise {
            columns: start..end,
            variance,
            shortfall,
        })
    };
    let (analysis, usual) = (saved.analysis, options.objective()?);
    // A dispersion of 0 stands for one that was too small to matter.
    let dispersion = analysis.dispersion.map(|(it, _)| it.max(f64::MIN_POSITIVE));
    let loss = usual.loss.with(
        constants
            .threshold
            .or(dispersion)
            .unwrap_or(usual.loss.parameter),
    )?;
    let fit = Estimate {
        is_linearised: false,
        second_way: None,
        absorption: None,
        dispersion: None,
        statistics: Statistics::default(),
        margins: Vec::new(),
        objective: Objective {
            bandwidth: constants.bandwidth,
            kernel_factor: constants.kernel_factor,
            spread,
            ..Objective::new(loss)
        },
        tuning: Tuning {
            gamma: constants.gamma,
            floor_share: constants.floor_share,
        },
        theta: vector(saved.estimate, dim, "estimate")?,
        replicas: vector(
            saved.replicas,
            dim * options.replicas() * usize::from(has_replicas),
            "replicas",
        )?,
        information: information.map(|(hessian, gram)| Information {
            hessian,
            gram,
            gradient,
            skew,
        }),
        recursion: saved.recursion,
        effective: effective_rows(saved.effective, dim)?,
        joint: saved.joint.into_iter().map(joint).collect::<Result<_>>()?,
        persistence: saved
            .persistence
            .map(|it| persistence(it, dim))
            .transpose()?,
        sandwich: square(saved.sandwich, "sandwich")?,
        diagnosis: Diagnosis {
            withheld,
            findings: saved.findings.into_iter().map(finding).collect(),
        },
        convergence: saved.convergence.map(|it| Convergence {
            gap: it.gap,
            gap_before_closing: it.gap_before_closing,
            passes: it.passes,
            pilot_rows: it.pilot_rows,
        }),
        path: saved.path.into_iter().map(point).collect::<Result<_>>()?,
        fingerprints: saved.fingerprints,
        receipts: receipts(saved.receipts),
        problem: Problem {
            options,
            design: saved.design,
            counts: saved.counts,
            rows: saved.rows,
        },
        scaling,
    };
    analysis.restore(fit)
}

impl TryFrom<v2::Fit> for Fit {
    type Error = Error;

    fn try_from(saved: v2::Fit) -> Result<Self> {
        let fit = estimate(saved, true)?;
        let left_out = fit.absorption.as_ref().map_or(0, |it| it.rows_left_out());
        require(
            fit.rows().checked_add(left_out) == Some(fit.problem.counts.used()) && fit.rows() > 0,
            "rows",
        )?;
        Self::new(fit)
    }
}

fn receipts(saved: Vec<v2::Receipt>) -> Vec<Receipt> {
    let receipt = |it: v2::Receipt| Receipt {
        bytes: it.bytes,
        checksum: it.checksum,
        rows: it.rows,
        is_finished: it.finished,
    };
    saved.into_iter().map(receipt).collect()
}

fn persistence(saved: v2::Persistence, dim: usize) -> Result<Persistence> {
    let sums = vector(saved.sums, 4 * dim, "blocks")?;
    let lagged = |&[current, previous, squares, products]: &[f64; 4]| Lagged {
        current,
        previous,
        squares,
        products,
    };
    Ok(Persistence {
        part: saved.part,
        parts: saved.parts,
        terms: sums.as_chunks().0.iter().map(lagged).collect(),
    })
}

fn scaling(saved: v2::Scaling, terms: usize) -> Result<Scaling> {
    let (kept, dim) = (&saved.kept, saved.kept.len());
    require(
        kept.is_sorted_by(|a, b| a < b) && kept.last().is_some_and(|&last| last < terms),
        "columns",
    )?;
    let shears = Shears(
        saved
            .shears
            .into_iter()
            .map(|(column, parts)| Shear { column, parts })
            .collect(),
    );
    require(
        shears.renumbered(|it| (it < dim).then_some(it)) == shears,
        "columns",
    )?;
    Ok(Scaling {
        terms,
        shears,
        centre: vector(saved.centre, dim, "columns")?,
        scale: vector(saved.scale, dim, "columns")?,
        aliases: vector(saved.aliases, (terms - dim) * dim, "columns")?,
        kept: saved.kept,
    })
}

fn effective_rows(saved: v2::EffectiveRows, dim: usize) -> Result<EffectiveRows> {
    const PART: &str = "effective rows";
    let sums = match saved.clusters {
        None => {
            let mut first = vector(saved.sums, 2 * dim, PART)?;
            Tally::Rows(Powers {
                second: first.split_off(dim),
                first,
            })
        }
        Some(it) => {
            let totals = vector(saved.sums, it.labels.len() * dim, PART)?;
            let mut distinct = DistinctCount::default();
            it.hashes.into_iter().for_each(|hash| distinct.insert(hash));
            Tally::Clusters(Clusters {
                totals: it
                    .labels
                    .into_iter()
                    .zip(totals.chunks(dim).map(Vec::from))
                    .collect(),
                bucketed: it.bucketed,
                distinct,
            })
        }
    };
    Ok(EffectiveRows {
        units: vector(saved.units, dim, PART)?,
        scarcities: vector(saved.scarcities, dim, PART)?,
        shortfalls: vector(saved.shortfalls, dim, PART)?,
        sums,
    })
}

impl TryFrom<v2::Stream> for Stream {
    type Error = Error;

    fn try_from(saved: v2::Stream) -> Result<Self> {
        let options = Options::try_from(saved.options)?;
        let terms = saved.input.design().map_or(0, |design| design.dim());
        let phase = phase(saved.phase)?;
        let problem = match &phase {
            Phase::Running(it) => Some(&it.start.problem),
            Phase::LaterPilot(it) => Some(&it.earlier.problem),
            Phase::Plain(it) => Some(&it.problem),
            Phase::Pilot | Phase::Failed(_) => None,
        };
        let agrees = |it: &Problem| {
            it.options
                .settings
                .difference("", &options.settings, "")
                .is_none()
        };
        require(
            problem.map_or(0, |it| it.design.dim()) == terms && problem.is_none_or(agrees),
            "phase",
        )?;
        let origin = |it: v2::Origin| -> Result<_> {
            let reference = Reference {
                estimate: vector(it.estimate, terms, "earlier fit")?,
                replicas: vector(it.replicas, terms * options.replicas(), "earlier fit")?,
            };
            Ok(Origin {
                rows: it.rows,
                kept: it.kept,
                reference,
            })
        };
        Ok(Self {
            input: admitting(saved.input, &options),
            receipts: receipts(saved.receipts),
            counts_before: saved.counts_before,
            origin: saved.origin.map(origin).transpose()?,
            order: saved.order.map(|it| row_order(it, terms)).transpose()?,
            phase,
            block: Block::default(),
            options,
        })
    }
}

fn row_order(saved: v2::RowOrder, terms: usize) -> Result<RowOrder> {
    let [earlier, later] = saved.windows.map(|(rows, numbers)| -> Result<_> {
        let numbers = vector(numbers, 4 * (terms + 1), "row order")?;
        let summary = |&[mean, squares, low, high]: &[f64; 4]| Summary {
            mean,
            squares,
            low,
            high,
        };
        Ok(Window {
            rows,
            columns: numbers.as_chunks().0.iter().map(summary).collect(),
        })
    });
    let drift = saved.drift.map(|(columns, rows, means)| Drift {
        columns,
        rows,
        means,
    });
    let is_known = |it: &Drift| it.columns.iter().max().is_some_and(|&last| last <= terms);
    require(drift.as_ref().is_none_or(is_known), "row order")?;
    Ok(RowOrder {
        baseline: saved.baseline,
        earlier: earlier?,
        later: later?,
        checks: saved.checks,
        drift,
    })
}

fn phase(saved: v2::Phase) -> Result<Phase> {
    Ok(match saved {
        v2::Phase::Pilot => Phase::Pilot,
        v2::Phase::Plain(fit) => Phase::Plain(Box::new(Plain::resume(estimate(*fit, true)?)?)),
        v2::Phase::Running(it) => Phase::Running(Box::new(running(*it)?)),
        v2::Phase::LaterPilot(it) => Phase::LaterPilot(Box::new(later_pilot(*it)?)),
    })
}

fn running(saved: v2::Running) -> Result<Running> {
    let start = estimate(saved.start, false)?;
    let dim = start.scaling.dim();
    let square = |values| matrix(values, dim, "descent");
    let preconditioner = Preconditioner {
        hessian: square(saved.hessian)?,
        floor: square(saved.floor)?,
        matrix: square(saved.preconditioner)?,
        refresh_at: saved.refresh_at,
    };
    let worst = saved
        .worst_outlier
        .map(|(leverage, position, column)| Outlier {
            leverage,
            position,
            column,
        });
    let rows = start.rows().saturating_add(saved.checkpoint.steps());
    require(
        saved.checkpoint.dim() == dim
            && saved.refresh_at > rows
            && worst.is_none_or(|it| it.column < dim),
        "descent",
    )?;
    let descent = Descent::resume(
        start.objective.clone(),
        start.tuning,
        start.rows(),
        saved.checkpoint,
        preconditioner,
    )?;
    let replicas = descent.bootstrap()?.replicas().len();
    require(replicas == dim * start.options().replicas(), "replicas")?;
    Ok(Running {
        descent,
        meat: saved.meat.map(square).transpose()?,
        gradient: saved
            .gradient
            .map(|it| vector(it, dim, "descent"))
            .transpose()?,
        outliers: Outliers {
            inverse_gram: square(saved.inverse_gram)?,
            count: saved.outliers,
            worst,
        },
        start,
    })
}

fn later_pilot(saved: v2::LaterPilot) -> Result<LaterPilot> {
    let earlier = estimate(saved.earlier, true)?;
    let (dim, rows) = (earlier.scaling.terms, saved.y.0.len());
    let optional = [
        saved.offsets.0.len(),
        saved.weights.0.len(),
        saved.clusters.len(),
    ];
    require(
        optional.iter().all(|length| [0, rows].contains(length)) && rows < saved.wanted,
        "rows held",
    )?;
    let held = Batch {
        dim,
        x: vector(saved.x, rows * dim, "rows held")?,
        y: saved.y.0,
        offsets: saved.offsets.0,
        weights: saved.weights.0,
        clusters: saved.clusters,
        positions: (earlier.rows()..).take(rows).collect(),
        ..Batch::default()
    };
    Ok(LaterPilot {
        earlier,
        wanted: saved.wanted,
        held,
    })
}
