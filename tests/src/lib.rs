//! The papers' claims as experiments, with snapshots and reference values.
