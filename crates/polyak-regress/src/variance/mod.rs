//! The estimate's error: replicas, degrees of freedom and intervals.

mod clusters;
mod correction;
mod deviations;
mod distinct;
mod effective_rows;
mod grouping;
mod influence;
mod interval;
mod joint;
mod noise;
mod persistence;
mod plan;
mod precision;
mod replicas;
mod reweighting;
mod satterthwaite;
mod scores;
mod sums;
mod two_way;

pub(crate) use correction::Correction;
pub(crate) use deviations::{Deviations, drawn};
pub use distinct::ClusterCount;
pub(crate) use distinct::DistinctCount;
pub(crate) use effective_rows::{Clusters, EffectiveRows, Tally};
pub(crate) use grouping::Grouping;
pub(crate) use interval::Quantity;
pub(crate) use joint::JointNoise;
pub(crate) use persistence::{Lagged, Persistence};
pub(crate) use plan::ReplicaPlan;
pub(crate) use precision::single_suits_stream;
pub(crate) use scores::{Scores, signed_bucket};
pub(crate) use sums::ReplicaSums;
pub(crate) use two_way::TwoWay;
