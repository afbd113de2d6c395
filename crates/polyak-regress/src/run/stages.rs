//! The order of a self-tuned fit's stages, and all the arithmetic between its passes.
//!
//! Whoever has the rows answers each task: this process, workers with a partition each, or a
//! stream with the rows that it holds.

use serde::{Deserialize, Serialize};

use crate::data::{Columns, Moments, Scaling, View};
use crate::error::{Error, Result};
use crate::fit::{Convergence, Estimate, Information, Problem};
use crate::linalg::add_scaled;
use crate::progress::{Monitor, Stage};
use crate::run::earlier::Earlier;
use crate::run::merge::pool::blank;
use crate::solve::{Closing, Evaluation, LossSums, Optimum, Pilot, Snapshots, descend};
use crate::variance::{ReplicaPlan, ReplicaSums};

/// A pass over the rows.
#[derive(Serialize, Deserialize)]
pub(super) enum Task {
    Moments,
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
    state: State,
}

enum State {
    Moments,
    Pilot(Columns),
    Closing(Columns, Box<Closing>),
    Replicas(Columns, Box<Optimum>, Box<ReplicaPlan>),
}

pub(super) enum Next {
    Task(Box<Stages>),
    Done(Box<Estimate>),
}

impl Task {
    pub(super) fn stage(&self) -> Stage {
        match self {
            Self::Moments => Stage::Scaling,
            Self::Pilot(_) => Stage::Pilot,
            Self::Closing(..) => Stage::Closing,
            Self::Replicas(..) => Stage::Replicas,
        }
    }
}

impl Stages {
    pub(super) fn new(problem: Problem, earlier: Option<Earlier>) -> Result<Box<Self>> {
        problem.options.check_size(problem.design.dim())?;
        Ok(Box::new(Self {
            problem,
            earlier,
            snapshots: Snapshots::default(),
            pilot_rows: 0,
            state: State::Moments,
        }))
    }

    pub(super) fn problem(&self) -> &Problem {
        &self.problem
    }

    pub(super) fn task(&self) -> Task {
        match &self.state {
            State::Moments => Task::Moments,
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
        self.state = match (std::mem::replace(&mut self.state, State::Moments), answer) {
            (State::Moments, Answer::Moments(moments)) => State::Pilot(match &mut self.earlier {
                Some(earlier) => earlier.columns_with(&moments, &self.problem)?,
                None => moments.into_columns(design, options.family())?,
            }),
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
                    Some(earlier) => (earlier.prior()?.first_closing_pass(&pilot)?, None),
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
                let exact = self.pilot_rows == columns.rows || options.replicas() == 0;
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
                        let plan = ReplicaPlan::new(&optimum, &columns, options, self.pilot_rows);
                        State::Replicas(columns, Box::new(optimum), Box::new(plan))
                    }
                }
            }
            (State::Replicas(columns, optimum, plan), Answer::Replicas(sums)) => {
                let estimate = self.conclude(&columns, &optimum, &plan, sums)?;
                return Ok(Next::Done(Box::new(estimate)));
            }
            _ => return Err(Error::state("the answer is not to the current task")),
        };
        Ok(Next::Task(self))
    }

    fn conclude(
        self,
        columns: &Columns,
        optimum: &Optimum,
        plan: &ReplicaPlan,
        mut sums: ReplicaSums,
    ) -> Result<Estimate> {
        let (scaling, last) = (&columns.scaling, &optimum.last);
        let information = Information {
            hessian: plan.hessian.clone(),
            gram: columns.gram.clone(),
        };
        let mut fit = blank(
            self.problem,
            scaling,
            plan.objective,
            plan.estimate.clone(),
            information,
            &plan.inverse,
        );
        match &self.earlier {
            Some(earlier) => earlier.join(&mut fit, &plan.inverse)?,
            None => {
                fit.fingerprints.push(plan.fingerprint);
                sums.effective.allow_for(&sums.cluster_means.leverages(
                    &plan.inverse,
                    scaling,
                    plan.rows,
                ));
            }
        }
        let mut deviations = Vec::new();
        plan.inverse.apply_rows(&sums.scores, &mut deviations);
        add_scaled(&mut fit.replicas, 1.0, &deviations);
        if let Some(sandwich) = &mut fit.sandwich {
            sandwich.add_scaled(1.0, &last.sandwich);
        }
        fit.effective.absorb(&sums.effective)?;
        fit.restore_intervals();

        let of_clusters = sums
            .cluster_means
            .full_leverage_shares(&plan.inverse, scaling);
        let mut examiner = fit.examiner();
        examiner.examine(last, columns, &sums.full_leverage_shares, &of_clusters);
        if self.earlier.is_none() {
            examiner.examine_whole(optimum);
            fit.convergence = Some(Convergence {
                gap: examiner.largest(&last.gaps),
                gap_before_closing: examiner.largest(&optimum.first_gaps),
                passes: optimum.passes,
                pilot_rows: self.pilot_rows,
            });
            fit.extend_path(&self.snapshots.points)?;
        }
        Ok(fit)
    }
}
