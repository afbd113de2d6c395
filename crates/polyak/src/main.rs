//! Fit regressions to large files by SGD, with honest intervals and no tuning.
fn main() {}
