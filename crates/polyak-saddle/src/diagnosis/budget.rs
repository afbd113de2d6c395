//! What a diagnosis may spend, and how far it has come.

use std::cell::Cell;
use std::fmt;
use std::time::{Duration, Instant};

const REPORT_EVERY: Duration = Duration::from_millis(200);

/// A part of a diagnosis. It prints as what is being done.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Lanczos's method, on one batch.
    Search,
    /// The curvatures that it found, on fresh samples.
    Confirmation,
    /// The gradient and its noise.
    Gradient,
    /// The loss along the exit direction, and its kinks.
    Line,
    /// The trial runs.
    Runs,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Search => "searching for the lowest curvature",
            Self::Confirmation => "confirming it on fresh samples",
            Self::Gradient => "measuring the gradient",
            Self::Line => "following the loss",
            Self::Runs => "timing trial runs",
        })
    }
}

/// How far a diagnosis has come. It prints as one line.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done.
    pub stage: Stage,
    /// The gradients of single samples so far. An exact product counts as two.
    pub gradients: u64,
    /// The time so far.
    pub elapsed: Duration,
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.elapsed.as_secs();
        write!(
            f,
            "{seconds} s, {} gradients: {}",
            self.gradients, self.stage
        )
    }
}

pub(super) type Observer<'a, E> = &'a dyn Fn(Progress) -> Result<(), E>;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Budget {
    pub(super) gradients: Option<u64>,
    pub(super) time: Option<Duration>,
}

/// Counts gradients against a budget. Each stage may spend up to a share of the whole, so that
/// the later ones are never starved.
pub(super) struct Meter<'a, E> {
    budget: Budget,
    observer: Option<Observer<'a, E>>,
    /// The clock is read only if something depends on it.
    started: Option<Instant>,
    reported: Cell<Duration>,
    stage: Cell<(Stage, f64)>,
    spent: Cell<u64>,
    binding: Cell<bool>,
}

impl<'a, E> Meter<'a, E> {
    pub(super) fn new(budget: Budget, observer: Option<Observer<'a, E>>) -> Self {
        Self {
            budget,
            observer,
            started: (budget.time.is_some() || observer.is_some()).then(Instant::now),
            reported: Cell::default(),
            stage: Cell::new((Stage::Search, 1.0)),
            spent: Cell::default(),
            binding: Cell::default(),
        }
    }

    /// Begins a stage that ends, at the latest, when this share of the budget is spent.
    pub(super) fn begin(&self, stage: Stage, share: f64) -> Result<(), E> {
        self.stage.set((stage, share));
        self.report()
    }

    #[inline]
    pub(super) fn charge(&self, gradients: usize) -> Result<(), E> {
        self.spent.set(self.spent.get() + gradients as u64);
        if self.observer.is_some() && self.elapsed() >= self.reported.get() + REPORT_EVERY {
            return self.report();
        }
        Ok(())
    }

    /// How many of `wanted` tasks, at `cost` gradients each, this stage can still pay for.
    #[inline]
    pub(super) fn grant(&self, wanted: usize, cost: usize) -> usize {
        if self.budget == Budget::default() {
            return wanted;
        }
        let (share, spent) = (self.stage.get().1, self.spent.get() as f64);
        let by_count = self.budget.gradients.map(|all| share * all as f64 - spent);
        let by_time = self.budget.time.map(|all| {
            (share * all.as_secs_f64() / self.elapsed().as_secs_f64() - 1.0) * spent.max(1.0)
        });
        let left = by_count.into_iter().chain(by_time).fold(f64::MAX, f64::min);
        let granted = wanted.min((left / cost as f64) as usize);
        self.binding.set(self.binding.get() || granted < wanted);
        granted
    }

    #[inline]
    pub(super) fn allows(&self, cost: usize) -> bool {
        self.grant(1, cost) == 1
    }

    pub(super) fn spent(&self) -> u64 {
        self.spent.get()
    }

    /// Whether the budget has cut anything short.
    pub(super) fn is_binding(&self) -> bool {
        self.binding.get()
    }

    fn elapsed(&self) -> Duration {
        self.started.map_or(Duration::ZERO, |it| it.elapsed())
    }

    fn report(&self) -> Result<(), E> {
        let Some(observer) = self.observer else {
            return Ok(());
        };
        self.reported.set(self.elapsed());
        observer(Progress {
            stage: self.stage.get().0,
            gradients: self.spent(),
            elapsed: self.reported.get(),
        })
    }
}
