//! The estimate's error: replicas, degrees of freedom and intervals.

mod distinct;
mod effective_rows;
mod interval;
mod leverage;
mod precision;
mod replicas;

pub use distinct::ClusterCount;
pub(crate) use distinct::DistinctCount;
pub(crate) use effective_rows::{Clusters, EffectiveRows, Tally};
pub(crate) use interval::{Quantity, t_multiplier};
pub(crate) use replicas::{ReplicaPlan, ReplicaSums};
