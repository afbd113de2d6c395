//! Timing whole runs on a machine that may be busy.

use std::time::Instant;

/// The steps of a timed run.
pub const STEPS: usize = 102_400;
/// The steps that are timed together. They take too little time to be often interrupted.
pub const SLICE: usize = 1024;

/// Takes the next slice of a run.
pub type Run = Box<dyn FnMut()>;

/// For each way to `start` a run, the nanoseconds a step: the sum of each slice's best time.
/// The runs take turns, slice by slice, so that a slow spell falls on all alike.
pub fn nanoseconds_a_step(repeats: usize, starts: &[&dyn Fn() -> Run]) -> Vec<f64> {
    let mut best = vec![[f64::INFINITY; STEPS / SLICE]; starts.len()];
    for _ in 0..repeats {
        let mut runs: Vec<Run> = starts.iter().map(|start| start()).collect();
        for slice in 0..STEPS / SLICE {
            for (run, best) in runs.iter_mut().zip(&mut best) {
                let start = Instant::now();
                run();
                best[slice] = best[slice].min(start.elapsed().as_secs_f64());
            }
        }
    }
    let total = |slices: &[f64; STEPS / SLICE]| slices.iter().sum::<f64>() * 1e9 / STEPS as f64;
    best.iter().map(total).collect()
}
