//! The rules that changed between releases.

/// The rules by which cells become levels and clusters, and factors become columns. A saved design
/// or pilot keeps the edition that it began with, and so its meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Edition {
    /// Labels that are equal as numbers are one level or cluster, and an outcome's two labels sort
    /// by bytes. With no intercept, the first factor that would lose its baseline keeps it.
    First,
    /// `042` and `42` differ, and an outcome's labels sort without regard to case. With no
    /// intercept, only the very first factor is sure to keep its baseline, as in R.
    Second,
}

impl Edition {
    pub(crate) const CURRENT: Self = Self::Second;
}
