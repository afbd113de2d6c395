//! The errors of a clustered fit whose replicas take no steps of SGD, or that has none.

use crate::data::{Batch, View};
use crate::error::Result;
use crate::fit::{Estimate, SecondWay};
use crate::linalg::Square;
use crate::progress::{Monitor, Stage};
use crate::run::passes::Rows;
use crate::run::stages::Concluded;
use crate::variance::{ClusterCount, Correction, ReplicaPlan, Scores, TwoWay};

/// `effects` is the number of absorbed effects that use up degrees of freedom.
pub(super) fn measure(
    done: &mut Concluded,
    rows: Rows<'_>,
    effects: usize,
    monitor: &Monitor,
) -> Result<()> {
    let Concluded {
        estimate: fit,
        plan,
        observations,
        ..
    } = done;
    let (options, scaling) = (fit.options().clone(), fit.scaling.clone());
    let Some((clusters, column)) = fit.cluster_counts().next().filter(|_| plan.replicas == 0)
    else {
        return Ok(());
    };
    clusters.check(column)?;
    monitor.begin(Stage::Replicas, None);
    rows.with_view(&scaling, monitor, |view| {
        let scores = Scores { plan, rows: &view };
        if options.replicas() > 0 && !options.needs_covariance() {
            fit.add_deviations(&scores.reweighted(clusters.count, options.replicas())?);
            return Ok(());
        }
        let first = scores.covariance(clusters.count)?;
        let (mut fewest, mut two_way) = (clusters.count, None);
        if let Some(column) = options.second_cluster() {
            let crossed = view.crossed();
            let second = count_second_way(fit, plan, &crossed)?;
            second.check(column)?;
            fewest = fewest.min(second.count);
            let ways = [
                first.clone(),
                Scores {
                    plan,
                    rows: &crossed,
                }
                .covariance(second.count)?,
            ];
            two_way = Some((
                second,
                TwoWay {
                    ways,
                    pairs: scores.covariance_of_pairs()?,
                },
            ));
        }
        let factor = correct(fit, *observations, fewest as f64, effects);
        match two_way {
            Some((second, two_way)) => set_two_way(fit, second, &two_way, factor)?,
            None => set_covariance(fit, &first.scaled(factor)),
        }
        Ok(())
    })
}

/// The usual factor for the variance of a small sample. What it makes up for is taken off the
/// fit's own corrections, which know nothing of the `effects`.
pub(super) fn correct(fit: &mut Estimate, rows: f64, clusters: f64, effects: usize) -> f64 {
    let terms = fit.scaling.dim();
    let factor =
        |used: usize| clusters / (clusters - 1.0) * (rows - 1.0) / (rows - used as f64).max(1.0);
    let corrections: Vec<_> = fit
        .effective
        .corrections()
        .iter()
        .map(|it| it.after(factor(terms)))
        .collect();
    fit.effective.set_corrections(&corrections);
    for joint in &mut fit.joint {
        joint.shortfall = Correction {
            shortfall: joint.shortfall,
            ..Correction::NONE
        }
        .after(factor(terms))
        .shortfall;
    }
    factor(terms + effects)
}

/// Counts the second kind of clusters, and gives each term the worse of the two kinds' corrections.
fn count_second_way(
    fit: &mut Estimate,
    plan: &ReplicaPlan,
    crossed: &View<'_>,
) -> Result<ClusterCount> {
    let no_rows = Batch::default();
    let mut sums = plan.run(&fit.scaling, crossed, &View::of_batch(&no_rows), || {
        Ok(Square::default())
    })?;
    sums.correct(plan, &fit.scaling, true);
    let both = fit
        .effective
        .corrections()
        .into_iter()
        .zip(sums.effective.corrections());
    fit.effective.set_corrections(&Vec::from_iter(
        both.map(|(first, second)| first.worst(second)),
    ));
    let shares = sums.full_cluster_shares(plan, &fit.scaling);
    fit.examiner().examine_clusters(&shares, plan.grouping);
    for theirs in sums.joint {
        match fit.joint.iter_mut().find(|it| it.columns == theirs.columns) {
            Some(ours) => {
                ours.variance = ours.variance.max(theirs.variance);
                ours.shortfall = ours.shortfall.max(theirs.shortfall);
            }
            None => fit.joint.push(theirs),
        }
    }
    Ok(sums.effective.clusters().unwrap_or(ClusterCount {
        count: 1,
        exact: true,
    }))
}

fn set_two_way(
    fit: &mut Estimate,
    clusters: ClusterCount,
    two_way: &TwoWay,
    factor: f64,
) -> Result<()> {
    set_covariance(fit, &two_way.covariance()?.scaled(factor));
    let mut std_errors = vec![0.0; fit.scaling.dim()];
    for candidate in two_way.candidates() {
        let errors = fit
            .scaling
            .std_errors(&of_coefficients(fit, &candidate).scaled(factor));
        std_errors
            .iter_mut()
            .zip(errors)
            .for_each(|(largest, it)| *largest = it.max(*largest));
    }
    fit.second_way = Some(SecondWay {
        clusters,
        std_errors,
    });
    Ok(())
}

/// Of the coefficients, and then of any parameter of the loss.
fn set_covariance(fit: &mut Estimate, covariance: &Square) {
    fit.sandwich = Some(of_coefficients(fit, covariance));
    fit.set_dispersion_variance(covariance.diagonal().nth(fit.scaling.dim()));
}

fn of_coefficients(fit: &Estimate, covariance: &Square) -> Square {
    Square::from_fn(fit.scaling.dim(), |i, j| covariance.get(i, j))
}
