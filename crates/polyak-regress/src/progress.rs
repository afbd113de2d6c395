//! How far a fit has come, and the means to stop it.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use polyak_table::Source;

use crate::error::{Error, Result};

const REPORT_EVERY: Duration = Duration::from_millis(100);

/// What a fit is doing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Reading and shuffling the rows.
    #[default]
    Reading,
    /// Measuring the columns.
    Scaling,
    /// Choosing and fitting the pilot.
    Pilot,
    /// Running SGD over the rows.
    Descent,
    /// Measuring and closing the gap to the exact optimum.
    Closing,
    /// Running the bootstrap replicas.
    Replicas,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Reading => "reading",
            Self::Scaling => "scaling",
            Self::Pilot => "pilot",
            Self::Descent => "descent",
            Self::Closing => "closing",
            Self::Replicas => "replicas",
        })
    }
}

/// How far a fit has come.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Progress {
    stage: Stage,
    rows: u64,
    done: u64,
    total: Option<u64>,
}

impl Progress {
    /// What the fit is doing. The closing stage starts again with each pass.
    pub fn stage(&self) -> Stage {
        self.stage
    }

    /// The rows that this stage has been through.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The share of this stage that is done, where its length is known.
    pub fn fraction(&self) -> Option<f64> {
        let total = self.total.filter(|&total| total > 0)?;
        Some((self.done as f64 / total as f64).min(1.0))
    }
}

/// Shared between the threads that work and the one that reports.
#[derive(Debug, Default)]
pub(crate) struct Monitor {
    progress: Mutex<Progress>,
    cancelled: AtomicBool,
}

impl Monitor {
    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    pub(crate) fn begin(&self, stage: Stage, total: Option<u64>) {
        *self.progress() = Progress {
            stage,
            total,
            ..Progress::default()
        };
    }

    /// Counts rows, and fails once the fit is cancelled.
    pub(crate) fn advance(&self, rows: u64) -> Result<()> {
        let mut progress = self.progress();
        progress.rows += rows;
        progress.done += rows;
        if self.is_cancelled() {
            return Err(Error::cancelled());
        }
        Ok(())
    }

    pub(crate) fn watch(self: &Arc<Self>, source: Source) -> Source {
        let monitor = Arc::clone(self);
        source.watch(move |read: polyak_table::Progress| {
            *monitor.progress() = Progress {
                stage: Stage::Reading,
                rows: read.rows(),
                done: read.bytes(),
                total: read.total_bytes(),
            };
            match monitor.is_cancelled() {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        })
    }

    /// Runs `work` on another thread, so that the observer stays on the caller's, where Python
    /// must look for Ctrl-C.
    pub(crate) fn observe<T: Send>(
        &self,
        work: impl FnOnce() -> Result<T> + Send,
        mut observer: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<T> {
        if observer(Progress::default()).is_break() {
            return Err(Error::cancelled());
        }
        let result = std::thread::scope(|scope| {
            let (running, ended) = mpsc::channel::<()>();
            let worker = scope.spawn(move || {
                let _running = running;
                work()
            });
            while ended.recv_timeout(REPORT_EVERY) == Err(mpsc::RecvTimeoutError::Timeout) {
                let progress = *self.progress();
                if observer(progress).is_break() {
                    self.cancelled.store(true, Ordering::Relaxed);
                    break;
                }
            }
            worker
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        self.advance(0).and(result)
    }
}
