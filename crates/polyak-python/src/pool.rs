//! Threads that work after `fork`, which `multiprocessing` uses on Linux.
//!
//! A forked child inherits rayon's global pool without its threads, and would wait for ever.

use std::sync::LazyLock;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

/// The number of threads for a pool of our own, if the global pool belongs to another process.
pub(crate) fn threads_after_fork() -> Option<usize> {
    static OWNER: LazyLock<u32> = LazyLock::new(std::process::id);
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    (*OWNER != std::process::id()).then(cores)
}

/// Runs `work` where its parallel parts will find threads.
pub(crate) fn install<T: Send>(work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let Some(threads) = threads_after_fork() else {
        return Ok(work());
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|error| PyOSError::new_err(error.to_string()))?;
    Ok(pool.install(work))
}
