//! Answers a fit's tasks from rows that are all at hand.

use polyak_table::Spool;

use crate::data::{Batch, Chunked, EntryScaling, Moments, Raw, Scaling, Split, View};
use crate::error::Result;
use crate::fit::Problem;
use crate::progress::{Monitor, Stage};
use crate::run::stages::{Answer, Concluded, Next, Stages, Task};

#[derive(Clone, Copy)]
pub(super) enum Rows<'a> {
    Dense(Raw<'a>),
    /// Of a wide design, with its sparse columns.
    Wide(&'a Spool, &'a [bool]),
    /// With absorbed effects taken out.
    Partialled(&'a dyn Chunked),
}

impl Rows<'_> {
    pub(super) fn with_view<T>(
        self,
        scaling: &Scaling,
        monitor: &Monitor,
        work: impl FnOnce(View<'_>) -> T,
    ) -> T {
        let of_entries = self.entry_scaling(scaling);
        let view = match (self, &of_entries) {
            (Self::Dense(raw), _) => raw.view(scaling),
            (Self::Wide(spool, _), Some(of_entries)) => View::of_sparse(spool, of_entries),
            (Self::Wide(spool, _), None) => Raw::Spool(spool).view(scaling),
            (Self::Partialled(chunks), _) => View::of_chunks(chunks, scaling),
        };
        work(view.monitored(monitor))
    }

    fn entry_scaling(self, scaling: &Scaling) -> Option<EntryScaling> {
        match self {
            Self::Wide(_, sparse) => EntryScaling::new(scaling, sparse),
            Self::Dense(_) | Self::Partialled(_) => None,
        }
    }

    /// Answers every task, with the first `head` rows in the pilot.
    pub(super) fn solve(
        self,
        mut stages: Box<Stages>,
        head: u64,
        monitor: &Monitor,
    ) -> Result<Concluded> {
        let Problem { options, rows, .. } = stages.problem().clone();
        let (objective, is_dense) = (&options.objective()?, matches!(self, Self::Dense(_)));
        let (mut split, no_rows) = (Split::default(), Batch::default());
        loop {
            let task = stages.task();
            let stage = task.stage();
            monitor.begin(stage, (stage != Stage::Pilot).then_some(rows));
            let next = self.with_view(task.scaling(), monitor, |all| {
                let none = View::of_batch(&no_rows);
                let answer = match &task {
                    Task::Moments(_) => Answer::Moments(match self {
                        Self::Wide(_, sparse) if all.is_sparse() => {
                            Moments::of_sparse(&all, objective, sparse)?
                        }
                        _ => Moments::of(&all, objective)?,
                    }),
                    Task::Pilot(columns) => {
                        split = match (is_dense, options.keeps_order()) {
                            (true, keeps_order) => {
                                Split::new(&all, head, keeps_order, columns, objective)?
                            }
                            // The first rows of a sorted file would miss most levels.
                            (false, true) => Split::first(rows),
                            (false, false) => Split::first(head),
                        };
                        let (pilot, rest) = split.of(&all);
                        // SGD needs dense rows in random order, so others are closed from the pilot.
                        match is_dense && !options.keeps_order() {
                            true => Answer::Pilot {
                                pilot,
                                rest,
                                sample: all,
                            },
                            false => Answer::Pilot {
                                sample: pilot.clone(),
                                pilot,
                                rest: none,
                            },
                        }
                    }
                    Task::Closing(_, evaluation) => Answer::Closing(evaluation.run(&all)?),
                    Task::Replicas(columns, plan) => {
                        let (pilot, rest) = if is_dense && !options.dependent() {
                            split.of(&all)
                        } else {
                            (all, none)
                        };
                        let rest_hessian = || {
                            let mut hessian = plan.hessian.clone();
                            hessian.add_scaled(-1.0, &plan.hessian_of(&pilot)?);
                            Ok(hessian)
                        };
                        Answer::Replicas(plan.run(&columns.scaling, &pilot, &rest, rest_hessian)?)
                    }
                };
                stages.advance(answer, monitor)
            });
            match next? {
                Next::Task(next) => stages = next,
                Next::Done(done) => return Ok(*done),
            }
        }
    }
}
