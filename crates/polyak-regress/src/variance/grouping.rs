//! Which rows share their bootstrap weights.

use polyak_engine::Block;
use serde::{Deserialize, Serialize};

use crate::data::{Batch, scramble};
use crate::settings::Options;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Grouping {
    Rows,
    Clusters,
    /// Runs of neighbouring rows, which grow longer as the series does.
    Blocks,
}

impl Grouping {
    pub(crate) fn of(options: &Options) -> Self {
        match (options.cluster(), options.dependent()) {
            (Some(_), _) => Self::Clusters,
            (None, true) => Self::Blocks,
            (None, false) => Self::Rows,
        }
    }

    pub(crate) fn is_grouped(self) -> bool {
        self != Self::Rows
    }

    /// The key of each row's weights. A cluster's is the same in every shard, while the
    /// fingerprint keeps different shards' rows and blocks independent.
    pub(crate) fn keys(self, batch: &Batch, fingerprint: u64, out: &mut Vec<u64>) {
        out.clear();
        match self {
            Self::Rows => out.extend(
                batch
                    .positions
                    .iter()
                    .map(|&it| fingerprint.wrapping_add(it)),
            ),
            Self::Clusters => out.extend(&batch.clusters),
            Self::Blocks => out.extend(blocks(batch).map(|it| fingerprint ^ scramble(it.start()))),
        }
    }
}

/// The block of each row, in a batch whose positions rise.
pub(super) fn blocks(batch: &Batch) -> impl Iterator<Item = Block> {
    let mut block = Block::containing(batch.positions.first().map_or(1, |first| first + 1));
    batch.positions.iter().map(move |position| {
        while block.end() <= position + 1 {
            block = block.next();
        }
        block
    })
}
