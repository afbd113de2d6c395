//! Whether each level of an absorbed factor lies within one cluster.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use polyak_table::{Block, Levels};

use crate::data::scramble;
use crate::settings::Options;

/// Watches the rows of any passes, in any order.
pub(super) struct Nesting(Vec<Pair>);

/// One factor against one kind of clusters.
struct Pair {
    factor: usize,
    is_second: bool,
    /// A hash of each level's cluster, or 0 until a row of it is seen.
    clusters: Vec<AtomicU32>,
    is_crossed: AtomicBool,
}

impl Nesting {
    pub(super) fn new(levels: &[Levels], options: &Options) -> Self {
        let ways = options
            .cluster()
            .map(|_| false)
            .into_iter()
            .chain(options.second_cluster().map(|_| true));
        let pairs = ways.flat_map(|is_second| {
            levels.iter().enumerate().map(move |(factor, levels)| Pair {
                factor,
                is_second,
                clusters: std::iter::repeat_with(AtomicU32::default)
                    .take(levels.len())
                    .collect(),
                is_crossed: AtomicBool::new(false),
            })
        });
        Self(pairs.collect())
    }

    pub(super) fn watch(&self, block: &Block, kept: &[usize]) {
        for pair in self.0.iter().filter(|it| !it.is_crossed.load(Relaxed)) {
            let labels = if pair.is_second {
                block.second_clusters()
            } else {
                block.clusters()
            };
            let (labels, codes) = (labels.unwrap_or_default(), block.codes(pair.factor));
            let differs = |&row: &usize| {
                let (known, hash) = (
                    &pair.clusters[codes[row] as usize],
                    scramble(labels[row]) as u32 | 1,
                );
                known.load(Relaxed) != hash && ![0, hash].contains(&known.swap(hash, Relaxed))
            };
            if kept.iter().any(differs) {
                pair.is_crossed.store(true, Relaxed);
            }
        }
    }

    pub(super) fn is_nested(&self, factor: usize) -> bool {
        self.0
            .iter()
            .any(|it| it.factor == factor && !it.is_crossed.load(Relaxed))
    }
}
