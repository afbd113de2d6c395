use crate::Multipliers;
use crate::checks::Checks;
use crate::clock::Clock;
use crate::paths::Paths;

/// What every run has, whether an oracle or the kernel takes its steps.
#[derive(Debug, Clone)]
pub(crate) struct Run<S> {
    pub(crate) clock: Clock<S>,
    pub(crate) multipliers: Multipliers,
    /// The kernel keeps only the main path here, and its replicas in tiles.
    pub(crate) paths: Paths,
    pub(crate) checks: Option<Checks>,
}
