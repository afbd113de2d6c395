//! Long work on a thread of its own, while the caller's thread serves it.
//!
//! Only the caller's thread runs Python. Signals arrive there, and a user's iterator may be tied
//! to it, as a database cursor is.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvError, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use pyo3::prelude::*;

use crate::pool;

const POLL_EVERY: Duration = Duration::from_millis(50);

/// Tells the work when a signal's handler has raised an exception.
#[derive(Clone, Default)]
pub(crate) struct Stop(Arc<AtomicBool>);

impl Stop {
    pub(crate) fn flow(&self) -> ControlFlow<()> {
        match self.0.load(Ordering::Relaxed) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }
}

/// Where to send the next item, or `None` after the last.
type Request<I> = Sender<Option<I>>;

/// Work that takes items of type `I` from Python.
pub(crate) struct Job<I> {
    sender: Sender<Request<I>>,
    requests: Receiver<Request<I>>,
}

impl<I: Send> Job<I> {
    pub(crate) fn new() -> Self {
        let (sender, requests) = channel();
        Self { sender, requests }
    }

    /// The items, for the work to own. One is an error once Python has raised an exception.
    pub(crate) fn supplies(&self) -> impl Iterator<Item = Result<I, RecvError>> + use<I> {
        let sender = self.sender.clone();
        std::iter::from_fn(move || {
            let (reply, answer) = channel();
            // A request that nobody takes is dropped, and so fails below.
            sender.send(reply).ok();
            answer.recv().transpose()
        })
    }

    /// Runs `work` to its end. An exception from `supply` or from a signal comes back unchanged.
    pub(crate) fn run<T: Send>(
        self,
        py: Python,
        supply: impl Fn(Python) -> PyResult<Option<I>> + Send,
        work: impl FnOnce(&Stop) -> T + Send,
    ) -> PyResult<T> {
        let Self { sender, requests } = self;
        let stop = &Stop::default();
        py.detach(move || {
            std::thread::scope(|scope| {
                let worker = std::thread::Builder::new().spawn_scoped(scope, move || {
                    let _keeps_the_channel_open = sender;
                    pool::install(|| work(stop))
                })?;
                let served = serve(requests, supply, stop);
                let result = worker.join();
                served.and(result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            })
        })
    }
}

/// Runs work that needs nothing from Python.
pub(crate) fn run<T: Send>(py: Python, work: impl FnOnce(&Stop) -> T + Send) -> PyResult<T> {
    Job::<()>::new().run(py, |_| Ok(None), work)
}

fn serve<I>(
    requests: Receiver<Request<I>>,
    supply: impl Fn(Python) -> PyResult<Option<I>>,
    stop: &Stop,
) -> PyResult<()> {
    loop {
        match requests.recv_timeout(POLL_EVERY) {
            Ok(reply) => drop(reply.send(Python::attach(&supply)?)),
            Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                .inspect_err(|_| stop.0.store(true, Ordering::Relaxed))?,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}
