//! Measure a convergence rate with its Monte Carlo error, and guard it in CI.
