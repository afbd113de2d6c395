//! The order of a self-tuned fit's stages, and all the arithmetic between its passes.
//!
//! Whoever has the rows answers each task: this process, workers with a partition each, or a
//! stream with the rows that it holds.

use serde::{Deserialize, Serialize};

use crate::data::{Columns, Moments, Scaling, Shears, View, scramble};
use crate::error::{Error, Result};
use crate::fit::{Convergence, Dispersion, Estimate, Information, Problem, Statistics};
use crate::linalg::moved;
use crate::progress::{Monitor, Stage};
use crate::run::earlier::Earlier;
use crate::run::merge::pool::blank;
use crate::solve::{Closing, Evaluation, LossSums, Optimum, Pilot, Snapshots, descend};
use crate::variance::{ReplicaPlan, ReplicaSums, drawn};

/// A pass over the rows.
#[derive(Serialize, Deserialize)]
pub(super) enum Task {
    /// Of the columns after this scaling, which at most shears them.
    Moments(Scaling),
    Pilot(Columns),
    Closing(Scaling, Evaluation),
    Replicas(Columns, Box<ReplicaPlan>),
}

pub(super) enum Answer<'a> {
    Moments(Moments),
    Pilot {
        pilot: View<'a>,
        /// The rows for SGD to go through, if they are at hand.
        rest: View<'a>,
        /// Rows of which the first are random ones.
        sample: View<'a>,
    },
    Closing(LossSums),
    Replicas(ReplicaSums),
}

pub(super) struct Stages {
    problem: Problem,
    /// The fit of rows that are gone, if the new ones add to one.
    earlier: Option<Earlier>,
    snapshots: Snapshots,
    pilot_rows: u64,
    /// Whether the replicas are to come from the rows' scores, with no SGD.
    is_linearised: bool,
    /// Coefficients that are known to be at the optimum, so that no pilot is needed.
    solved: Option<Vec<f64>>,
    state: State,
}

enum State {
    /// With the moments of the plain columns, if sheared ones are being measured.
    Moments(Shears, Option<Box<Moments>>),
    Pilot(Columns),
    Closing(Columns, Box<Closing>),
    Replicas(Columns, Box<Optimum>, Box<ReplicaPlan>),
}

pub(super) enum Next {
    Task(Box<Stages>),
    Done(Box<Concluded>),
}

/// An estimate to which whoever has the rows may still add, as by a pass over each cluster.
pub(super) struct Concluded {
    pub(super) estimate: Estimate,
    pub(super) plan: ReplicaPlan,
    pub(super) observations: f64,
    /// None if the rows added to an earlier fit, whose path goes on.
    snapshots: Option<Snapshots>,
}

impl Concluded {
    /// Draws any replicas that come from the covariance, and ends the path.
    pub(super) fn finish(self) -> Result<Estimate> {
        let (mut fit, plan) = (self.estimate, self.plan);
        let replicas = fit.options().replicas();
        if let Some(covariance) = fit.sandwich.as_ref().filter(|_| replicas > plan.replicas) {
            let deviations = drawn(covariance, replicas, scramble(plan.seed) ^ plan.fingerprint)?;
            fit.replicas = moved(&fit.theta.repeat(replicas), 1.0, &deviations);
        }
        if let Some(snapshots) = self.snapshots {
            fit.extend_path(&snapshots.points)?;
        }
        Ok(fit)
    }
}

impl Task {
    pub(super) fn scaling(&self) -> &Scaling {
        match self {
            Self::Moments(scaling) | Self::Closing(scaling, _) => scaling,
            Self::Pilot(columns) | Self::Replicas(columns, _) => &columns.scaling,
        }
    }

    pub(super) fn stage(&self) -> Stage {
        match self {
            Self::Moments(_) => Stage::Scaling,
            Self::Pilot(_) => Stage::Pilot,
            Self::Closing(..) => Stage::Closing,
            Self::Replicas(..) => Stage::Replicas,
        }
    }
}

impl Stages {
    pub(super) fn new(problem: Problem, earlier: Option<Earlier>) -> Result<Box<Self>> {
        problem.options.check_size(problem.design.dim())?;
        let shears = earlier.as_ref().map(Earlier::shears).unwrap_or_default();
        Ok(Box::new(Self {
            is_linearised: problem.options.needs_covariance(),
            solved: None,
            problem,
            earlier,
            snapshots: Snapshots::default(),
            pilot_rows: 0,
            state: State::Moments(shears, None),
        }))
    }

    pub(super) fn linearise(&mut self) {
        self.is_linearised = true;
    }

    pub(super) fn start_at(&mut self, coefficients: &[f64]) {
        self.solved = Some(coefficients.to_vec());
    }

    pub(super) fn problem(&self) -> &Problem {
        &self.problem
    }

    pub(super) fn task(&self) -> Task {
        match &self.state {
            State::Moments(shears, _) => {
                Task::Moments(Scaling::shearing(self.problem.design.dim(), shears.clone()))
            }
            State::Pilot(columns) => Task::Pilot(columns.clone()),
            State::Closing(columns, closing) => {
                Task::Closing(columns.scaling.clone(), closing.evaluation().clone())
            }
            State::Replicas(columns, _, plan) => Task::Replicas(columns.clone(), plan.clone()),
        }
    }

    pub(super) fn advance(
        mut self: Box<Self>,
        answer: Answer<'_>,
        monitor: &Monitor,
    ) -> Result<Next> {
        let Problem {
            options, design, ..
        } = &self.problem;
        let state = std::mem::replace(&mut self.state, State::Moments(Shears::default(), None));
        self.state = match (state, answer) {
            (State::Moments(shears, plain), Answer::Moments(moments)) => {
                match (&mut self.earlier, plain) {
                    (Some(earlier), _) => {
                        State::Pilot(earlier.columns_with(&moments, &self.problem)?)
                    }
                    (None, Some(plain)) => State::Pilot(plain.to_columns(
                        Some((&moments, &shears)),
                        design,
                        options.family(),
                    )?),
                    (None, None) => match moments.shears(design)? {
                        shears if shears.is_empty() => {
                            State::Pilot(moments.to_columns(None, design, options.family())?)
                        }
                        shears => State::Moments(shears, Some(Box::new(moments))),
                    },
                }
            }
            (
                State::Pilot(columns),
                Answer::Pilot {
                    pilot,
                    rest,
                    sample,
                },
            ) => {
                self.pilot_rows = pilot.rows();
                let (first, fallback) = match &self.earlier {
                    Some(earlier) => (earlier.prior()?.first_closing_pass(&pilot, &columns)?, None),
                    None => {
                        let pilot = Pilot::fit(&pilot, &columns, options)?;
                        monitor.begin(Stage::Descent, Some(rest.rows()));
                        let average = descend(&pilot, rest, &mut self.snapshots)?;
                        (
                            pilot.first_closing_pass(average, &sample, &columns, options)?,
                            Some(pilot.evaluation.point),
                        )
                    }
                };
                // Plug-in errors and a dispersion are those of the last pass, which must then be at the optimum.
                let is_plug_in = options.replicas() == 0
                    || options.needs_covariance()
                    || first.objective.dispersion().is_some();
                let exact = self.pilot_rows == columns.rows || is_plug_in;
                State::Closing(columns, Box::new(Closing::new(first, fallback, exact)))
            }
            (State::Closing(columns, mut closing), Answer::Closing(mut sums)) => {
                if let Some(earlier) = &self.earlier {
                    earlier
                        .prior()?
                        .add_to(&mut sums, &closing.evaluation().point);
                }
                match closing.advance(sums, &columns)? {
                    None => State::Closing(columns, closing),
                    Some(optimum) => {
                        let plan = ReplicaPlan::new(
                            &optimum,
                            &columns,
                            design,
                            options,
                            self.pilot_rows,
                            self.is_linearised,
                        );
                        State::Replicas(columns, Box::new(optimum), Box::new(plan))
                    }
                }
            }
            (State::Replicas(columns, optimum, plan), Answer::Replicas(sums)) => {
                return Ok(Next::Done(Box::new(
                    self.conclude(&columns, &optimum, *plan, sums)?,
                )));
            }
            _ => return Err(Error::state("the answer is not to the current task")),
        };
        if let (State::Pilot(columns), Some(coefficients)) = (&self.state, &self.solved) {
            let point = columns.scaling.from_original(coefficients);
            let mut first =
                Evaluation::new(self.problem.options.objective()?, point).with_matrices();
            first.hessian = first.objective.has_link();
            self.state =
                State::Closing(columns.clone(), Box::new(Closing::new(first, None, false)));
        }
        Ok(Next::Task(self))
    }

    fn conclude(
        self,
        columns: &Columns,
        optimum: &Optimum,
        plan: ReplicaPlan,
        mut sums: ReplicaSums,
    ) -> Result<Concluded> {
        let (scaling, last) = (&columns.scaling, &optimum.last);
        let (options, is_whole) = (self.problem.options.clone(), self.earlier.is_none());
        let information = Information {
            hessian: plan.hessian.clone(),
            gram: columns.gram.clone(),
            gradient: Some(vec![0.0; scaling.dim()]),
            skew: sums.rows.skew.clone(),
        };
        let mut fit = blank(
            self.problem,
            scaling,
            plan.objective.clone(),
            plan.estimate.clone(),
            information,
            &plan.inverse,
        );
        match &self.earlier {
            Some(earlier) => earlier.join(&mut fit, &plan.inverse)?,
            None => fit.fingerprints.push(plan.fingerprint),
        }
        fit.is_linearised |= self.is_linearised;
        fit.dispersion = Dispersion::of(optimum);
        fit.add_deviations(&sums.deviations(&plan));
        if let Some(sandwich) = &mut fit.sandwich {
            sandwich.add_scaled(1.0, &last.sandwich);
        }
        sums.correct(&plan, scaling, is_whole);
        fit.effective.absorb(&sums.effective)?;
        fit.restore_intervals();

        let of_clusters = sums.full_cluster_shares(&plan, scaling);
        (fit.joint, fit.persistence) = (sums.joint, sums.persistence);
        let mut examiner = fit.examiner();
        examiner.examine(
            last,
            columns,
            &sums.rows.full_leverage,
            &of_clusters,
            plan.grouping,
        );
        if is_whole {
            examiner.examine_counts(last, columns, &options);
            examiner.examine_whole(optimum, &sums.rows.tied_shares());
            fit.convergence = Some(Convergence {
                gap: examiner.largest(&last.gaps),
                gap_before_closing: examiner.largest(&optimum.first_gaps),
                passes: optimum.passes,
                pilot_rows: self.pilot_rows,
            });
            fit.statistics = Statistics::of(optimum, columns, &fit.problem);
        }
        Ok(Concluded {
            estimate: fit,
            plan,
            observations: columns.outcomes.observations,
            snapshots: is_whole.then_some(self.snapshots),
        })
    }
}
