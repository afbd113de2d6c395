//! A fit whose formula has factors after a bar.
//!
//! `polyak-absorb` finds the estimate. Its rows, with the effects taken out of each column, have
//! the same Hessian and scores, so the usual passes then measure its error.

mod nesting;
mod rows;

use polyak_absorb::Absorbed;
use polyak_table::{Levels, Spool};

use crate::diagnose::{Cause, Finding, WarningCode, Withheld};
use crate::error::{Error, Result};
use crate::fit::{AbsorbedFactor, Absorption, Estimate, Problem};
use crate::linalg::moved;
use crate::progress::{Monitor, Stage};
use crate::run::absorbed::nesting::Nesting;
use crate::run::absorbed::rows::{Panel, PartialledRows};
use crate::run::passes::Rows;
use crate::run::stages::{Concluded, Stages};
use crate::run::{clustered, margins};
use crate::settings::Options;
use crate::solve::CLOSE_ENOUGH;

/// A cluster with more of a term's information is all but alone in it, as one treated unit is among
/// six or more others. The effects hide that from its leverage.
const LONE_SHARE: f64 = 0.85;

pub(super) fn fit(spool: Spool, options: &Options, monitor: &Monitor) -> Result<Estimate> {
    let family = options.family().rules().properties().absorbing;
    let family = family.ok_or_else(|| Error::usage("this family cannot absorb effects"))?;
    // The first of equals, as `polyak-absorb` would have it.
    let largest = (0..spool.levels().len())
        .rev()
        .max_by_key(|&it| spool.levels()[it].len());
    let spool = spool.sorted_by(largest.unwrap_or(0))?;
    monitor.begin(Stage::Closing, None);
    let panel = Panel::new(&spool, monitor);
    let absorbed = polyak_absorb::fit(&panel, family)?;
    let absorption = absorption(&absorbed, spool.levels());
    let levels = absorption.factors.iter().map(|it| it.levels_used());
    let mut problem = Problem::new(options, spool.design(), spool.counts());
    problem.rows = absorbed.rows();
    check(&absorbed, &problem)?;

    let mut stages = Stages::new(problem, None)?;
    stages.start_at(absorbed.coefficients());
    let partialled = PartialledRows {
        panel,
        absorbed: &absorbed,
        nesting: Nesting::new(spool.levels(), options),
    };
    let rows = Rows::Partialled(&partialled);
    let mut done = rows.solve(stages, 0, monitor)?;
    // Effects that lie within clusters take nothing from the variation between those.
    let free = levels
        .enumerate()
        .filter(|&(factor, _)| !partialled.nesting.is_nested(factor));
    let effects = 1 + free.map(|(_, levels)| levels - 1).sum::<usize>();
    adopt(&mut done, &absorbed);
    done.estimate.absorption = Some(absorption);
    clustered::measure(&mut done, rows, effects, monitor)?;
    if options.cluster().is_none() {
        let factor = clustered::correct(
            &mut done.estimate,
            done.observations,
            done.observations,
            effects,
        );
        done.estimate.sandwich = done.estimate.sandwich.take().map(|it| it.scaled(factor));
    }
    margins::measure(&mut done, rows, &spool, monitor)?;
    done.finish()
}

fn check(absorbed: &Absorbed, problem: &Problem) -> Result<()> {
    if absorbed.collinear().contains(&false) {
        return Ok(());
    }
    Err(Error::data(format!(
        "the absorbed effects explain every term of {}, so there is nothing left to fit; a term must \
         vary within their levels",
        problem.options.formula()
    )))
}

fn absorption(absorbed: &Absorbed, levels: &[Levels]) -> Absorption {
    let factor = |(place, levels): (usize, &Levels)| AbsorbedFactor {
        levels: levels.clone(),
        effects: absorbed
            .corrected_effects(place)
            .unwrap_or(absorbed.effects(place))
            .to_vec(),
        components: absorbed.components(place).unwrap_or_default().to_vec(),
    };
    Absorption {
        factors: levels.iter().enumerate().map(factor).collect(),
        singletons: absorbed.singletons(),
        without_variation: absorbed.without_variation(),
        is_bias_corrected: absorbed.bias().is_some(),
    }
}

/// Takes the coefficients that go with the effects, and what was found on the way to them.
fn adopt(
    Concluded {
        estimate: fit,
        plan,
        ..
    }: &mut Concluded,
    absorbed: &Absorbed,
) {
    plan.estimate = fit.scaling.from_original(absorbed.coefficients());
    let corrected = moved(
        absorbed.coefficients(),
        1.0,
        absorbed.bias().unwrap_or_default(),
    );
    fit.theta = fit.scaling.from_original(&corrected);
    let collinear = fit
        .diagnosis
        .findings
        .iter_mut()
        .filter(|it| it.code() == WarningCode::Collinear);
    collinear.for_each(|it| it.cause = Cause::Explained);
    let (passes, gap) = (absorbed.passes(), absorbed.gap());
    if let Some(convergence) = &mut fit.convergence {
        (convergence.gap, convergence.passes) = (convergence.gap.max(gap), passes);
    }
    let (kept, shares) = (fit.scaling.kept.clone(), fit.effective.largest_shares());
    let mut examiner = fit.examiner();
    examiner.blame(Cause::Separation, Withheld::All, |j| {
        absorbed.separated()[kept[j]]
    });
    examiner.blame(Cause::SingleCluster, Withheld::Interval, |j| {
        shares[j] > LONE_SHARE
    });
    if gap > CLOSE_ENOUGH {
        let terms = examiner
            .standing()
            .map(|(_, term)| examiner.names[term].clone())
            .collect();
        examiner.diagnosis.note(Finding::new(
            Cause::NotConverged {
                passes,
                gap,
                limit: CLOSE_ENOUGH,
            },
            terms,
        ));
    }
}
