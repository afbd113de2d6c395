//! Shares work among the threads of rayon's current pool, if the `threads` feature is on.

/// Runs `task` on each item. Work that is not `large` stays on this thread.
pub(super) fn for_each<T: Send>(
    large: bool,
    items: impl Iterator<Item = T>,
    task: impl Fn(T) + Sync,
) {
    #[cfg(feature = "threads")]
    if large && rayon::current_num_threads() > 1 {
        use rayon::prelude::*;
        return items
            .collect::<Vec<T>>()
            .into_par_iter()
            .with_max_len(1)
            .for_each(&task);
    }
    let _ = large;
    items.for_each(task);
}

/// Runs both tasks, side by side if the work is `large`.
pub(super) fn join(large: bool, first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
    #[cfg(feature = "threads")]
    if large {
        rayon::join(first, second);
        return;
    }
    let _ = large;
    first();
    second();
}
