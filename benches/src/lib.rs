//! What the benchmarks share: rows to fit, and the yardsticks that the kernel is held against.

mod naive;
mod peak;
mod rows;
pub mod stopwatch;

pub use naive::NaiveReplicas;
pub use peak::fma_peak;
pub use rows::Regression;

/// A pool with this many threads.
pub fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .expect("the threads start")
}
