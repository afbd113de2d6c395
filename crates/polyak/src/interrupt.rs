//! Signals: Ctrl-C and `kill` become a request to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::failure::{Failure, Result};

/// Signals that come this soon after the first are its echoes: `timeout` sends each one twice.
const ECHO: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(crate) struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// From now on the first signal only raises this flag. A later one ends the process as usual.
    pub(crate) fn catch() -> Result<Self> {
        let requested = Arc::new(AtomicBool::new(false));
        let overdue = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_default(signal, overdue.clone())
                .and_then(|_| flag::register(signal, requested.clone()))
                .map_err(|error| Failure::Failed(format!("cannot catch Ctrl-C: {error}")))?;
        }
        let interrupt = Self(requested);
        let watched = interrupt.clone();
        thread::spawn(move || {
            while !watched.is_requested() {
                thread::sleep(ECHO / 4);
            }
            thread::sleep(ECHO);
            overdue.store(true, Ordering::SeqCst);
        });
        Ok(interrupt)
    }

    pub(crate) fn is_requested(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

/// Makes a write past `ulimit -f` an error, like a full disk, and not the end of the process.
pub(crate) fn survive_size_limit() {
    #[cfg(unix)]
    let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
}
