//! Joins fits of separate rows into one.

pub(crate) mod agreement;
pub(crate) mod basis;
mod bias;
pub(crate) mod pool;

use std::collections::HashMap;

use faer::MatRef;

use polyak_table::{Counts, Design};

use crate::data::{Shear, Shears};
use crate::diagnose::{Cause, Finding};
use crate::error::{Error, Result};
use crate::family::Objective;
use crate::fit::{Estimate, Fit, Information, Problem};
use crate::linalg::{Square, add_scaled};
use crate::run::merge::agreement::{Departure, Reference, departures};
use crate::run::merge::basis::{Basis, Part};
use crate::run::merge::bias::Bias;
use crate::run::merge::pool::{Member, blank};
use crate::settings::Method;

/// Merges the fits of separate shards of rows, each given with a name for messages.
///
/// The estimate is θ = (ΣH_s)⁻¹·ΣH_s·θ_s, with H_s the Hessian of shard s, and each replica is
/// merged likewise. Shards may differ in their levels and may share clusters. For least squares
/// the estimate is that of all the rows; for other families it is near it if the rows were dealt
/// to the shards at random, and the shards' biases are taken off. The result carries the shards' warnings, and has one more if they
/// disagree. Its level and interval are the first shard's.
///
/// # Errors
/// If there is no shard, if a shard is a plain fit, if two differ in their model, seed or number
/// of replicas, or if two hold the same shard.
pub fn merge(shards: &[(impl AsRef<str>, Fit)]) -> Result<Fit> {
    let shards: Vec<(&str, &Estimate)> = shards
        .iter()
        .map(|(name, fit)| (name.as_ref(), &fit.inner))
        .collect();
    let first = check(&shards)?;
    let design = Design::unite(
        &shards
            .iter()
            .map(|(_, fit)| &fit.problem.design)
            .collect::<Vec<_>>(),
    )
    .map_err(|error| Error::state(format!("cannot merge the shards: {error}")))?;
    first.options().check_size(design.dim())?;
    let mut counts = Counts::default();
    let mut embeddings = Vec::new();
    for (_, fit) in &shards {
        counts.add(&fit.problem.counts);
        embeddings.push(fit.problem.design.embedding(&design)?);
    }
    let mut parts = Vec::new();
    for ((_, fit), embedding) in shards.iter().zip(&embeddings) {
        parts.push(Part {
            scaling: &fit.scaling,
            gram: &fit.information()?.gram,
            embedding: MatRef::from_row_major_slice(
                embedding,
                fit.problem.design.dim(),
                design.dim(),
            ),
        });
    }
    let basis = Basis::of(
        &parts,
        &shears(&shards, &design),
        design.dim(),
        design.has_intercept(),
        counts.used(),
    )?;
    let member = |s: usize| Member {
        fit: shards[s].1,
        embedding: parts[s].embedding,
        map: &basis.maps[s],
        shard: Some(shards[s].0),
    };
    let members: Vec<Member<'_>> = (0..shards.len()).map(member).collect();

    let mut hessian = Square::zeros(basis.scaling.dim());
    for member in &members {
        hessian.add_scaled(1.0, &member.hessian()?);
    }
    let (inverse, jitter) = hessian.inverse()?;
    let problem = Problem::new(first.options(), &design, &counts);
    let information = Information {
        hessian,
        gram: basis.gram.clone(),
        gradient: Some(vec![0.0; inverse.dim()]),
        skew: vec![0.0; inverse.dim()],
    };
    let (objective, mut theta) = (mean_objective(&shards)?, solve(&members, &inverse)?);
    let bias = Bias::of(&members, &theta, &inverse)?;
    bias.take_from(&mut theta);
    let mut merged = blank(
        problem,
        &basis.scaling,
        objective,
        theta,
        information,
        &inverse,
    );
    for member in &members {
        member.join(&mut merged, &inverse)?;
    }
    merged.tuning = first.tuning;
    merged.restore_intervals();
    merged.diagnosis.note_jitter(jitter);
    let disagreement = disagreement(&merged, &shards, &members)?;
    match disagreement {
        Some(finding) => merged.diagnosis.findings.push(finding),
        None => bias.examine(&mut merged)?,
    }
    merged.extend_path(&[])?;
    Fit::new(merged)
}

/// The first shard, if all can be merged with it.
fn check<'a>(shards: &[(&str, &'a Estimate)]) -> Result<&'a Estimate> {
    let Some(&(first_name, first)) = shards.first() else {
        return Err(Error::usage("a merge needs at least one shard"));
    };
    let mut holders = HashMap::new();
    for &(name, fit) in shards {
        if let Some(difference) =
            first
                .options()
                .settings
                .difference(first_name, &fit.options().settings, name)
        {
            return Err(Error::state(format!(
                "cannot merge: {difference}; shards must be fitted with the same settings"
            )));
        }
        fit.options().check_method(Method::Merge)?;
        fit.information()
            .map_err(|error| Error::state(format!("{name}: {error}")))?;
        for fingerprint in &fit.fingerprints {
            if let Some(earlier) = holders.insert(fingerprint, name) {
                return Err(Error::state(format!(
                    "cannot merge: {earlier} and {name} hold the same shard, whose rows would \
                     count twice; give each shard once"
                )));
            }
        }
    }
    Ok(first)
}

/// The merged estimate, given the inverse of the merged Hessian.
fn solve(members: &[Member<'_>], inverse: &Square) -> Result<Vec<f64>> {
    let dim = inverse.dim();
    let mut estimate = vec![0.0; dim];
    // The second round mends the first one's rounding.
    for _ in 0..2 {
        let mut pull = vec![0.0; dim];
        for member in members {
            add_scaled(&mut pull, 1.0, &member.pull(&estimate)?);
        }
        add_scaled(&mut estimate, 1.0, &inverse.apply(&pull));
    }
    Ok(estimate)
}

/// The shards' bandwidths and, unless it was given, Huber's threshold, averaged over their rows.
fn mean_objective(shards: &[(&str, &Estimate)]) -> Result<Objective> {
    let rows: f64 = shards.iter().map(|(_, fit)| fit.rows() as f64).sum();
    let mean = |read: fn(&Estimate) -> f64| -> f64 {
        shards
            .iter()
            .map(|(_, fit)| read(fit) * (fit.rows() as f64 / rows))
            .sum()
    };
    let (_, first) = shards[0];
    let loss = match (first.objective.threshold(), first.options().threshold()) {
        (Some(_), None) => first
            .objective
            .loss
            .with(mean(|fit| fit.objective.loss.parameter))?,
        _ => first.objective.loss,
    };
    Ok(Objective {
        loss,
        bandwidth: mean(|fit| fit.objective.bandwidth),
        spread: Vec::new(),
        kernel_factor: first
            .objective
            .tau()
            .map_or(1.0, |_| mean(|fit| fit.objective.kernel_factor)),
        shape: first.objective.shape,
    })
}

/// For each of the whole's terms, the first shard's shear of it.
fn shears(shards: &[(&str, &Estimate)], design: &Design) -> Shears {
    let mut all: Vec<Shear> = Vec::new();
    for (_, fit) in shards {
        let place = |own: usize| design.names().iter().position(|it| *it == fit.names()[own]);
        all.extend(fit.scaling.shears_of_terms().renumbered(place).0);
    }
    all.sort_by_key(|it| it.column);
    all.dedup_by_key(|it| it.column);
    Shears(all)
}

/// Compares each shard with the merged fit, in the shard's own terms.
fn disagreement(
    merged: &Estimate,
    shards: &[(&str, &Estimate)],
    members: &[Member<'_>],
) -> Result<Option<Finding>> {
    let mut found: Vec<(&str, &String, f64)> = Vec::new();
    for (&(name, fit), member) in shards.iter().zip(members) {
        let implied = |theta: &[f64]| fit.scaling.to_original(&member.implied(theta));
        let reference = Reference {
            estimate: implied(&merged.theta),
            replicas: merged
                .replicas
                .chunks_exact(merged.scaling.dim())
                .flat_map(implied)
                .collect(),
        };
        let named = |Departure { term, distance }| (name, &fit.names()[term], distance);
        found.extend(
            departures(fit, &reference, shards.len())?
                .into_iter()
                .map(named),
        );
    }
    let Some(&(shard, term, distance)) = found.iter().max_by(|a, b| a.2.total_cmp(&b.2)) else {
        return Ok(None);
    };
    let disputed = |name: &&String| found.iter().any(|(_, term, _)| term == name);
    let terms: Vec<String> = merged.names().iter().filter(disputed).cloned().collect();
    let (shard, term) = (shard.to_owned(), term.clone());
    Ok(Some(Finding::new(
        Cause::ShardsDisagree {
            shard,
            term,
            distance,
        },
        terms,
    )))
}
